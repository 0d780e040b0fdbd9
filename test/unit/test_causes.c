/* Attribution of stalls to intervals, and deadlock detection, on constructed stall sets. */
#include "analysis/causes.h"
#include "analysis/deadlocks.h"
#include "unit.h"

constexpr uint64_t MS = 1'000'000;
constexpr uint32_t TID = 7;

static const site_t site = {.kind = UCS_PROFILE_TYPE_SCOPE, .name = "work"};
static const thread_context_t context = {.kind = UCSPROF_CONTEXT_IS_THREAD, .tid = TID};
static const stall_part_t parts[] = {{.cause = UCSPROF_CAUSE_LOCK, .time = 70 * MS},
                                     {.cause = UCSPROF_CAUSE_CPU, .time = 30 * MS}};

/* The stall lasts from 100 ms to 200 ms. All values are in ms. */
static const struct {
    uint32_t tid;
    uint64_t begin, end, lock, cpu;
} intervals[] = {
    {TID, 50, 400, 70, 30}, {TID, 110, 200, 60, 20}, {TID, 140, 300, 30, 0},
    {TID, 120, 140, 0, 0},  {TID, 200, 300, 0, 0},   {TID + 1, 50, 400, 0, 0},
};

START_TEST(an_interval_gets_only_the_time_that_must_lie_inside_it)
{
    stall_t stall = {.tid = TID,
                     .site = &site,
                     .begin = 100 * MS,
                     .end = 200 * MS,
                     .duration = 100 * MS,
                     .parts = parts,
                     .part_count = G_N_ELEMENTS(parts)};
    slow_call_t call = {.site = &site,
                        .context = &context,
                        .tid = intervals[_i].tid,
                        .begin = intervals[_i].begin * MS,
                        .end = intervals[_i].end * MS,
                        .duration = (intervals[_i].end - intervals[_i].begin) * MS};
    g_autoptr(causes_t) causes =
        causes_compute_for_call(&(stall_set_t){.stalls = &stall, .stall_count = 1}, &call);

    ck_assert_uint_eq(causes->cause_times[UCSPROF_CAUSE_LOCK], intervals[_i].lock * MS);
    ck_assert_uint_eq(causes->cause_times[UCSPROF_CAUSE_CPU], intervals[_i].cpu * MS);
    ck_assert_uint_eq(causes->cause_times[UCSPROF_CAUSE_UNKNOWN],
                      call.duration - (intervals[_i].lock + intervals[_i].cpu) * MS);
}
END_TEST

START_TEST(each_cycle_is_found_once_without_the_threads_behind_it)
{
    /* The holder that each of the tids 1 to 9 waits for. 0 is none, and 20 is running. */
    static const uint32_t holders[] = {4, 4, 2, 3, 5, 7, 0, 20, 1};
    thread_wait_t waits[G_N_ELEMENTS(holders)];
    g_autoptr(GPtrArray) cycles = nullptr;
    g_autoptr(GString) text = g_string_new(nullptr);

    for (uint32_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        waits[i] = (thread_wait_t){.tid = i + 1, .part = {.holder_tid = holders[i]}};
    }
    cycles = deadlocks_find(&(stall_set_t){.waits = waits, .wait_count = G_N_ELEMENTS(waits)});
    for (guint i = 0; i < cycles->len; i++) {
        const GPtrArray *cycle = cycles->pdata[i];

        for (guint k = 0; k < cycle->len; k++) {
            g_string_append_printf(text, "%u", ((const thread_wait_t *)cycle->pdata[k])->tid);
        }
        g_string_append_c(text, ';');
    }
    ck_assert_str_eq(text->str, "243;5;");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_interval_gets_only_the_time_that_must_lie_inside_it, 0,
                        G_N_ELEMENTS(intervals));
    tcase_add_test(tests, each_cycle_is_found_once_without_the_threads_behind_it);
}
