/* The external sort of model/record_array.h, on a shuffled range of numbers. */
#include "model/numbers.h"
#include "model/record_array.h"
#include "unit.h"

#include <signal.h>
#include <sys/resource.h>

static const struct {
    size_t record_size;
    size_t record_count;
    const char *directory; /* TMPDIR */
    rlim_t max_file_size;
} cases[] = {
    {8, 0, nullptr, 0},
    {8, 1000, nullptr, 0},
    {8, 1 << 17, nullptr, 0},  /* exactly one run */
    {24, 200000, nullptr, 0},  /* one merge pass */
    {8192, 16500, nullptr, 0}, /* two passes */
    {24, 200000, "/nonexistent", 0},
    {24, 200000, nullptr, 2500000}, /* the file fails in the middle of a run */
};

/* A record starts and ends with its number. */
static int compare_numbers(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

START_TEST(records_come_back_whole_and_in_order)
{
    size_t count = cases[_i].record_count;
    size_t last_word = cases[_i].record_size / sizeof(uint64_t) - 1;
    g_autoptr(record_array_t) array = record_array_new(cases[_i].record_size, compare_numbers);
    g_autofree uint64_t *added = g_malloc0(cases[_i].record_size);
    size_t mismatch_count = 0;
    size_t read_count = 0;
    const uint64_t *record;

    if (cases[_i].directory != nullptr) {
        g_setenv("TMPDIR", cases[_i].directory, true);
    }
    if (cases[_i].max_file_size != 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){cases[_i].max_file_size, cases[_i].max_file_size});
    }
    for (size_t i = 0; i < count; i++) {
        added[0] = added[last_word] = 2 * (i * 7919 % count); /* a prime, so a permutation */
        record_array_add(array, added);
    }
    record_array_sort(array);
    RECORD_ARRAY_FOR_EACH (record, array) {
        mismatch_count += record[0] != 2 * read_count || record[last_word] != 2 * read_count;
        read_count++;
    }
    ck_assert_uint_eq(read_count, count);
    ck_assert_uint_eq(mismatch_count, 0);
    for (uint64_t key = 0; key <= 2 * count; key += 2 * (count / 10) + 1) {
        size_t index = record_array_search(array, &key);
        g_auto(record_cursor_t) cursor = record_cursor_create(array, index, index + 1);

        ck_assert_uint_eq(index, (key + 1) / 2);
        if (index < count) {
            ck_assert_uint_eq(*(const uint64_t *)cursor.record, 2 * index);
            record_cursor_advance(&cursor);
        }
        ck_assert_ptr_null(cursor.record);
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, records_come_back_whole_and_in_order, 0, G_N_ELEMENTS(cases));
}
