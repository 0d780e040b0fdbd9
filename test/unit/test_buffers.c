/* The pure parts of a thread context's buffers: block scores and histograms. */
#include "runtime/buffers/accumulator.h"
#include "runtime/buffers/block_score.h"
#include "unit.h"

alignas(64) static char arena[UCSPROF_BLOCK_SIZE];
static ucsprof_items_t items;

static ucsprof_accumulator_t *create_accumulator(void)
{
    ucsprof_block_t *block = memset(arena, 0, sizeof(arena));

    block->used = sizeof(*block);
    items = (ucsprof_items_t){};
    ucsprof_items_init(&items, block);
    return ucsprof_accumulator_create(&items, ucsprof_make_site_key(2));
}

static const uint64_t *get_count(const ucsprof_accumulator_t *accumulator, uint64_t value)
{
    unsigned bucket = ucsprof_get_bucket(value);

    return &accumulator->groups[bucket / UCSPROF_GROUP_BUCKETS]
                ->counts[bucket % UCSPROF_GROUP_BUCKETS];
}

START_TEST(the_fast_lookup_finds_the_bucket_that_the_slow_path_counts_in)
{
    ucsprof_accumulator_t *accumulator = create_accumulator();

    for (unsigned shift = 0; shift < 40; shift++) {
        for (uint64_t step = 0; step <= UCSPROF_SHORT_LIMIT; step++) {
            uint64_t value = (step << shift) - (step & 1);

            ucsprof_histogram_add(&items, accumulator, value, 1);
            if (ucsprof_histogram_find_bucket(accumulator, value) !=
                get_count(accumulator, value)) {
                ck_abort_msg("wrong bucket for the value %llu", (unsigned long long)value);
            }
        }
    }
}
END_TEST

START_TEST(a_first_short_value_keeps_the_long_ones)
{
    ucsprof_accumulator_t *accumulator = create_accumulator();

    ucsprof_histogram_add(&items, accumulator, 1'000'000, 3);
    ck_assert(!ucsprof_histogram_has_short_groups(accumulator));
    ucsprof_histogram_add(&items, accumulator, 40, 2);
    ck_assert_uint_eq(*ucsprof_histogram_find_bucket(accumulator, 1'000'000), 3);
    ck_assert_uint_eq(*ucsprof_histogram_find_bucket(accumulator, 40), 2);
}
END_TEST

/* The fast path would add it to short groups that do not exist. */
START_TEST(a_first_short_duration_takes_the_slow_path)
{
    ucsprof_accumulator_t *accumulator = create_accumulator();

    ucsprof_accumulator_add(&items, accumulator, 50'000, 1);
    ucsprof_accumulator_add(&items, accumulator, 60'000, 1);
    accumulator->threshold = ucsprof_accumulator_update_max(accumulator, 60'000);
    ck_assert(ucsprof_accumulator_is_usual(accumulator, 55'000));
    ck_assert(!ucsprof_accumulator_is_usual(accumulator, 40));

    accumulator = create_accumulator();
    ucsprof_accumulator_add(&items, accumulator, 40, 1);
    ck_assert_uint_eq(ucsprof_accumulator_update_max(accumulator, 40), 0);
    ucsprof_accumulator_add(&items, accumulator, 40, 1);
    ck_assert_uint_eq(ucsprof_accumulator_update_max(accumulator, 40), 41);
}
END_TEST

START_TEST(a_stall_in_one_block_outranks_a_longer_call_that_fills_many)
{
    ck_assert_uint_gt(ucsprof_get_outlier_score(1000, 1050, 0, 1),
                      ucsprof_get_outlier_score(0, 10000, 0, 1000));
    /* Only the part that the ring still holds counts. */
    ck_assert_uint_eq(ucsprof_get_outlier_score(0, 1000, 900, 2), 51);
}
END_TEST

START_TEST(only_blocks_that_overlap_a_call_get_its_score)
{
    ucsprof_outlier_t call = {.begin = 100, .duration = 50, .score = 7};

    for (uint64_t time = 0; time < 200; time++) {
        ucsprof_log_t log = {.time = time, .end = time + 10};

        ck_assert_uint_eq(ucsprof_score_block_for_call(&log, &call),
                          time + 10 >= 100 && time <= 150 ? 7 : 0);
    }
}
END_TEST

START_TEST(the_ends_of_a_request_outrank_its_middle)
{
    static const uint64_t times[] = {50, 95, 500, 1095, 1200};
    static const uint64_t scores[] = {0, 501, 10, 501, 0};
    ucsprof_log_t log = {.time = times[_i], .end = times[_i] + 10};

    ck_assert_uint_eq(ucsprof_score_block_for_request(&log, 100, 1000), scores[_i]);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, the_fast_lookup_finds_the_bucket_that_the_slow_path_counts_in);
    tcase_add_test(tests, a_first_short_value_keeps_the_long_ones);
    tcase_add_test(tests, a_first_short_duration_takes_the_slow_path);
    tcase_add_test(tests, a_stall_in_one_block_outranks_a_longer_call_that_fills_many);
    tcase_add_test(tests, only_blocks_that_overlap_a_call_get_its_score);
    tcase_add_loop_test(tests, the_ends_of_a_request_outrank_its_middle, 0, 5);
}
