/* The external sort behind the Paraver export, against an in-memory stable sort. */
#include "export/paraver/record_sorter.h"
#include "model/numbers.h"
#include "unit.h"

#include <string.h>

typedef struct {
    uint64_t time;
    uint32_t serial;
    uint32_t size;
} sample_t;

typedef struct {
    const GArray *expected;
    guint count;
    guint mismatch_count;
} comparison_t;

static const struct {
    guint record_count;
    size_t max_late_records;
    int late_percent;
    uint32_t max_step;
} cases[] = {
    {0, 16, 0, 10},         /* empty */
    {1000, 16, 0, 10},      /* in order */
    {1000, 7, 50, 2},       /* many runs in memory, many equal times */
    {100000, 5000, 10, 3},  /* a temporary file */
    {100000, 10, 50, 1000}, /* so many runs that each gets the smallest buffer */
};

static void fill_record(uint8_t *bytes, const sample_t *sample)
{
    memset(bytes, (int)(sample->serial % 251), MAX_SORTED_RECORD_SIZE);
    memcpy(bytes, &sample->serial, sizeof(sample->serial));
}

static int compare_samples(const void *left, const void *right)
{
    const sample_t *a = left;
    const sample_t *b = right;

    return ORDER(a->time, b->time) ?: ORDER(a->serial, b->serial);
}

static bool compare_record(uint64_t time, const uint8_t *bytes, size_t size, void *data)
{
    comparison_t *comparison = data;
    uint8_t expected_bytes[MAX_SORTED_RECORD_SIZE];

    if (comparison->count < comparison->expected->len) {
        const sample_t *sample = &g_array_index(comparison->expected, sample_t, comparison->count);

        fill_record(expected_bytes, sample);
        comparison->mismatch_count += time != sample->time || size != sample->size ||
                                      memcmp(bytes, expected_bytes, size) != 0;
    }
    comparison->count++;
    return true;
}

static void add_sample(record_sorter_t *sorter, GArray *samples, uint64_t time, uint32_t size)
{
    sample_t sample = {time, samples->len, size};
    uint8_t bytes[MAX_SORTED_RECORD_SIZE];

    fill_record(bytes, &sample);
    g_array_append_val(samples, sample);
    record_sorter_add(sorter, time, bytes, size);
}

static void assert_sorted(record_sorter_t *sorter, GArray *samples)
{
    comparison_t comparison = {.expected = samples};

    g_array_sort(samples, compare_samples);
    ck_assert(record_sorter_visit(sorter, compare_record, &comparison, nullptr));
    ck_assert_uint_eq(comparison.count, samples->len);
    ck_assert_uint_eq(comparison.mismatch_count, 0);
}

START_TEST(test_order_is_by_time_and_then_by_arrival)
{
    g_autoptr(record_sorter_t) sorter = record_sorter_new(cases[_i].max_late_records);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(sample_t));
    g_autoptr(GRand) rng = g_rand_new_with_seed((guint32)_i);
    uint64_t now = 0;

    for (guint i = 0; i < cases[_i].record_count; i++) {
        bool is_late = g_rand_int_range(rng, 0, 100) < cases[_i].late_percent;

        now += g_rand_int(rng) % cases[_i].max_step;
        add_sample(sorter, samples, is_late ? g_rand_int(rng) % (now + 1) : now,
                   (uint32_t)g_rand_int_range(rng, 4, MAX_SORTED_RECORD_SIZE + 1));
    }
    assert_sorted(sorter, samples);
}
END_TEST

START_TEST(test_sequences_are_interleaved)
{
    g_autoptr(record_sorter_t) sorter = record_sorter_new(16);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(sample_t));

    for (uint64_t sequence = 0; sequence < 50; sequence++) {
        record_sorter_start_sequence(sorter);
        for (uint64_t i = 0; i < 1000; i++) {
            add_sample(sorter, samples, (i << 50) + 49 - sequence, 40);
        }
    }
    assert_sorted(sorter, samples);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_order_is_by_time_and_then_by_arrival, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, test_sequences_are_interleaved);
}
