/* Subtraction and scaling of statistics, and subsets of an analysis. */
#include "analysis/interval_stats.h"
#include "analysis/summary.h"
#include "profile_files.h"
#include "unit.h"

static void add_calls(call_stats_t *stats, uint64_t count, uint64_t duration)
{
    for (uint64_t i = 0; i < count; i++) {
        stats->count++;
        call_stats_add_interval(stats, duration);
    }
}

START_TEST(subtraction_leaves_only_the_new_calls)
{
    call_stats_t earlier = {};
    call_stats_t later = {};
    call_stats_t difference;

    add_calls(&earlier, 100, 10);
    add_calls(&later, 103, 10);
    add_calls(&later, 7, 200);
    difference = call_stats_subtract(&later, &earlier);
    ck_assert_uint_eq(difference.count, 10);
    ck_assert_uint_eq(difference.total, 1430);
    ck_assert_uint_eq(histogram_get_weight(&difference.histogram, 10), 3);
    ck_assert_uint_eq(call_stats_get_timing(&difference).p50, 200);
    call_stats_clear(&difference);

    difference = call_stats_subtract(&earlier, &later);
    ck_assert_uint_eq(difference.count + difference.total + difference.histogram.weight, 0);
    call_stats_clear(&difference);
    call_stats_clear(&earlier);
    call_stats_clear(&later);
}
END_TEST

START_TEST(old_calls_that_moved_to_an_adjacent_bucket_are_not_new)
{
    g_auto(histogram_t) earlier = {};
    g_auto(histogram_t) later = {};
    g_auto(histogram_t) difference = {};

    histogram_add(&earlier, 100, 50);
    histogram_add(&later, _i == 0 ? 99 : 101, 50);
    histogram_add(&later, 200, 2);
    difference = histogram_subtract(&later, &earlier);
    ck_assert_uint_eq(difference.weight, 2);
    ck_assert_uint_eq(difference.min, 200);
}
END_TEST

START_TEST(scaling_keeps_the_distribution_and_the_relative_error)
{
    call_stats_t stats = {.variance = 100};
    timing_t timing;

    add_calls(&stats, 6, 10);
    add_calls(&stats, 2, 90);
    call_stats_scale(&stats, 2.5);
    timing = call_stats_get_timing(&stats);
    ck_assert_uint_eq(stats.count, 20);
    ck_assert_uint_eq(stats.histogram.weight, 20);
    ck_assert_uint_eq(timing.total.value, 600);
    ck_assert_uint_eq(timing.total.error, 25);
    ck_assert_uint_eq(timing.p50, 10);
    ck_assert_uint_eq(timing.max, 90);
    call_stats_clear(&stats);
}
END_TEST

START_TEST(a_bucket_that_scales_to_zero_leaves_the_others_reachable)
{
    g_auto(histogram_t) histogram = {};

    for (uint32_t value = 1; value <= 100; value++) {
        histogram_add(&histogram, value, value % 2 == 0 ? 100 : 1);
    }
    histogram_scale(&histogram, 0.1);
    for (uint32_t value = 1; value <= 100; value++) {
        ck_assert_uint_eq(histogram_get_weight(&histogram, value), value % 2 == 0 ? 10 : 0);
    }
}
END_TEST

static uint64_t count_subset_calls(const analysis_t *parent, subset_t subset)
{
    g_autoptr(analysis_t) analysis = analysis_create_subset(parent, &subset);
    g_autoptr(summary_t) summary = summary_compute(analysis, GROUP_BY_SITE);
    uint64_t count = 0;

    for (guint i = 0; i < summary->rows->len; i++) {
        count += ((const summary_row_t *)summary->rows->pdata[i])->stats.count;
    }
    return count;
}

/* Each of three threads has a sample of "a" at 100 ns and one of "b" at 200 ns. */
START_TEST(a_subset_is_the_intersection_with_its_parent)
{
    ucsprof_writer_t *file = file_create("f");
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(analysis_t) parent = nullptr;

    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_LOG});
    file_write_site(file, 2, UCS_PROFILE_TYPE_SAMPLE, "a");
    file_write_site(file, 3, UCS_PROFILE_TYPE_SAMPLE, "b");
    for (uint32_t serial = 1; serial <= 3; serial++) {
        file_write_context(file, serial, 2);
        FILE_LOG(file, LOG, serial, (ucsprof_log_t){.time = FIRST_TICK},
                 {.op = UCSPROF_OP_SAMPLE, .site = 2, .time = FIRST_TICK + 100},
                 {.op = UCSPROF_OP_SAMPLE, .site = 3, .time = FIRST_TICK + 200});
    }
    file_write_end(file, FIRST_TICK + 1000);
    file_close(file);
    profile = OPEN_FILES("f");
    parent = analysis_new(profile, &(selection_t){.threads = (char *[]){(char[]){"1,2"}, nullptr}},
                          nullptr);

    ck_assert_uint_eq(count_subset_calls(parent, (subset_t){}), 4);
    ck_assert_uint_eq(
        count_subset_calls(parent, (subset_t){profile->contexts + 1, .context_count = 2}), 2);
    ck_assert_uint_eq(count_subset_calls(parent, (subset_t){.from = 150}), 2);
    ck_assert_uint_eq(count_subset_calls(parent, (subset_t){profile->contexts, 1, .to = 150}), 1);
    ck_assert_uint_eq(
        count_subset_calls(parent, (subset_t){.is_site_selected = (bool[]){0, 0, 1, 0}}), 2);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_test(tests, subtraction_leaves_only_the_new_calls);
    tcase_add_loop_test(tests, old_calls_that_moved_to_an_adjacent_bucket_are_not_new, 0, 2);
    tcase_add_test(tests, scaling_keeps_the_distribution_and_the_relative_error);
    tcase_add_test(tests, a_bucket_that_scales_to_zero_leaves_the_others_reachable);
    tcase_add_test(tests, a_subset_is_the_intersection_with_its_parent);
}
