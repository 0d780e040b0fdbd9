/* What the results say of the fast clock's uncertainty, and of the profiler's own cost. */
#include "analysis/ranks.h"
#include "analysis/summary.h"
#include "analysis/tree.h"
#include "profile_files.h"
#include "report/summary_notes.h"
#include "unit.h"

enum {
    LOOP = 2,
    BODY,
    CALLS = 1000,
    ERROR_NS = 300
};

static ucsprof_writer_t *start_file(file_process_t process)
{
    ucsprof_writer_t *file = file_create("f");

    file_write_process(file, process);
    file_write_site(file, LOOP, UCS_PROFILE_TYPE_SCOPE, "loop");
    file_write_site(file, BODY, UCS_PROFILE_TYPE_SCOPE, "body");
    file_write_context(file, 1, 0);
    return file;
}

static profile_t *end_file(ucsprof_writer_t *file)
{
    file_write_end(file, FIRST_TICK + 10000);
    file_close(file);
    return OPEN_FILES("f");
}

/* 4 us in the body, as an estimate; with `in_loop`, inside one exact call of 10 us. */
static profile_t *write_totals(ucsprof_clock_t clock, uint64_t scope_cost, bool in_loop)
{
    ucsprof_writer_t *file = start_file(
        (file_process_t){.mode = UCSPROF_MODE_ACCUM, .clock = clock, .scope_cost = scope_cost});

    if (in_loop) {
        FILE_ENTRY(file, ACCUMULATOR, 1,
                   .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, LOOP, [UCSPROF_ACCUMULATOR_COUNT] = 1,
                               10000, 6000});
        FILE_ENTRY(file, NODES, 1, .numbers = {1, 0, LOOP, 1, 10000, 6000});
    }
    FILE_ENTRY(file, ACCUMULATOR, 1,
               .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, BODY, [UCSPROF_ACCUMULATOR_COUNT] = CALLS,
                           4000, 4000, [UCSPROF_ACCUMULATOR_ERROR] = ERROR_NS});
    FILE_ENTRY(file, NODES, 1, .numbers = {2, in_loop, BODY, CALLS, 4000, 4000});
    return end_file(file);
}

static void assert_notes(profile_t *profile, const char *expected)
{
    g_autoptr(analysis_t) analysis = analysis_new(profile, nullptr, nullptr);
    g_autoptr(summary_t) summary = summary_compute(analysis, GROUP_BY_SITE);
    g_autoptr(notes_t) notes = notes_new();
    g_autofree char *text = nullptr;

    notes_add_summary(notes, analysis, summary);
    g_ptr_array_add(notes, nullptr);
    text = g_strjoinv(" ", (char **)notes->pdata);
    ck_assert_str_eq(text, expected);
    profile_free(profile);
}

START_TEST(the_fast_clock_has_a_share_too_and_only_a_filter_helps)
{
    assert_notes(write_totals(UCSPROF_CLOCK_FAST, 5, true),
                 "The profiler's own cost is about 5.01 us, or 50.1% of the time in scopes. "
                 "It distorts \"loop\", of which 50.0% is the timing of inner scopes. Switch off "
                 "the hottest scopes with PROFILE_FILTER, first \"body\" (1,000 calls).");
}
END_TEST

START_TEST(hot_scopes_get_advice_with_no_scope_around_them)
{
    assert_notes(write_totals(UCSPROF_CLOCK_CYCLES, 8, false),
                 "The profiler's own cost is about 8.00 us, or more than the time in scopes. Use "
                 "PROFILE_CLOCK=fast, or switch off the hottest scopes with PROFILE_FILTER, first "
                 "\"body\" (1,000 calls).");
}
END_TEST

START_TEST(an_exact_total_less_an_estimate_is_an_estimate)
{
    g_autoptr(profile_t) profile = write_totals(UCSPROF_CLOCK_FAST, 0, true);
    g_autoptr(analysis_t) analysis = analysis_new(profile, nullptr, nullptr);
    g_autoptr(summary_t) summary = summary_compute(analysis, GROUP_BY_SITE);
    g_autoptr(tree_t) tree = tree_compute(analysis);
    const call_stats_t *loop = &((const summary_row_t *)summary->rows->pdata[0])->stats;

    ck_assert_uint_eq(call_stats_get_timing(loop).total.error, VALUE_UNKNOWN);
    ck_assert_uint_eq(call_stats_get_timing(loop).self.error, ERROR_NS);
    ck_assert(loop->lacks_overhead);
    ck_assert_uint_eq(get_standard_error(tree->root->child->variance), VALUE_UNKNOWN);
    ck_assert_uint_eq(get_standard_error(tree->root->child->inner_variance), ERROR_NS);
}
END_TEST

START_TEST(a_percentile_needs_samples_beyond_it)
{
    static const char all_10_ns[] = {10, (char)0x90, 0x4e}; /* 10,000 of them */
    ucsprof_writer_t *file =
        start_file((file_process_t){.mode = UCSPROF_MODE_ACCUM, .clock = UCSPROF_CLOCK_FAST});
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(analysis_t) analysis = nullptr;
    g_autoptr(summary_t) summary = nullptr;
    timing_t timing;

    /* One part of 300 samples, or two. */
    for (int part = 0; part <= _i; part++) {
        FILE_ENTRY(file, ACCUMULATOR, 1,
                   .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, BODY,
                               [UCSPROF_ACCUMULATOR_COUNT] = 10000, [UCSPROF_ACCUMULATOR_MAX] = 10,
                               [UCSPROF_ACCUMULATOR_SAMPLES] = 300},
                   .strings = {{all_10_ns, sizeof(all_10_ns)}});
    }
    profile = end_file(file);
    analysis = analysis_new(profile, nullptr, nullptr);
    summary = summary_compute(analysis, GROUP_BY_SITE);
    timing = call_stats_get_timing(&((const summary_row_t *)summary->rows->pdata[0])->stats);
    ck_assert_uint_eq(timing.p50, 10);
    ck_assert_uint_eq(timing.p99, _i ? 10 : VALUE_UNKNOWN);
    ck_assert_uint_eq(timing.p999, VALUE_UNKNOWN);
}
END_TEST

START_TEST(calls_that_no_tick_fell_into_may_have_taken_a_tick)
{
    ucsprof_writer_t *file =
        start_file((file_process_t){.mode = UCSPROF_MODE_LOG, .clock = UCSPROF_CLOCK_FAST});
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(analysis_t) analysis = nullptr;
    g_autoptr(tree_t) tree = nullptr;
    g_autoptr(ranks_t) ranks = nullptr;

    FILE_LOG(file, LOG, 1, (ucsprof_log_t){.time = FIRST_TICK},
             {.op = UCSPROF_OP_BEGIN, .site = LOOP}, {.op = UCSPROF_OP_BEGIN, .site = BODY},
             {.op = UCSPROF_OP_END});
    profile = end_file(file);
    analysis = analysis_new(profile, nullptr, nullptr);
    tree = tree_compute(analysis);
    ranks = ranks_compute(analysis);
    ck_assert_uint_eq(get_standard_error(tree->root->child->child->variance), UCSPROF_FAST_TICK_NS);
    ck_assert_uint_eq(get_standard_error(tree->root->child->variance), UCSPROF_FAST_TICK_NS);
    ck_assert_uint_eq(((const ranks_row_t *)ranks->rows->pdata[0])->error, UCSPROF_FAST_TICK_NS);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_test(tests, the_fast_clock_has_a_share_too_and_only_a_filter_helps);
    tcase_add_test(tests, hot_scopes_get_advice_with_no_scope_around_them);
    tcase_add_test(tests, an_exact_total_less_an_estimate_is_an_estimate);
    tcase_add_loop_test(tests, a_percentile_needs_samples_beyond_it, 0, 2);
    tcase_add_test(tests, calls_that_no_tick_fell_into_may_have_taken_a_tick);
}
