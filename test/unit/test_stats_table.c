/* Statistics survive being packed. */
#include "analysis/stats_table.h"
#include "unit.h"

constexpr uint32_t SITE_COUNT = 100000;

static void add_call(call_stats_t *stats, uint32_t index, uint32_t round)
{
    stats->count++;
    stats->volume += (uint64_t)index << 40;
    stats->variance += index % 3 * 0.5;
    stats->is_partial |= index % 2;
    call_stats_add_interval(stats, (uint64_t)index * round);
}

START_TEST(a_large_table_packs_its_entries_without_loss)
{
    stats_table_t table;
    uint32_t packed_count = 0;

    stats_table_init(&table, SITE_COUNT);
    for (uint32_t round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < SITE_COUNT; i++) {
            add_call(stats_table_get(&table, &(site_t){.index = i}), i, round);
        }
    }
    ck_assert_uint_eq(table.used_indices->len, SITE_COUNT);
    for (uint32_t i = 0; i < SITE_COUNT; i += 97) {
        g_auto(call_stats_t) expected = {};
        g_auto(call_stats_t) buffer = {};
        const call_stats_t *actual = stats_handle_read(table.handles[i], &buffer);
        timing_t actual_timing = call_stats_get_timing(actual);
        timing_t expected_timing;

        for (uint32_t round = 0; round < 3; round++) {
            add_call(&expected, i, round);
        }
        expected_timing = call_stats_get_timing(&expected);
        ck_assert_mem_eq(&actual_timing, &expected_timing, sizeof(timing_t));
        ck_assert_uint_eq(actual->count, 3);
        ck_assert_uint_eq(actual->volume, expected.volume);
        ck_assert_int_eq(actual->is_partial, i % 2);
        packed_count += !stats_handle_is_unpacked(table.handles[i]);
    }
    ck_assert_uint_ge(packed_count, SITE_COUNT / 97 * 2 / 3);
    stats_table_clear(&table);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_large_table_packs_its_entries_without_loss);
}
