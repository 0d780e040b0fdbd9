/* How the watchdog turns readings into causes, and which stall a full store evicts. */
#include "runtime/stalls/stall_store.h"
#include "runtime/stalls/time_split.h"
#include "runtime/state/clock.h"
#include "unit.h"

constexpr uint64_t MS = 1'000'000;
constexpr uint64_t SECOND = 1000 * MS;

static ucsprof_observation_t observation;
static ucsprof_time_split_t split;

/* Makes a tick last 1 ns. */
static void init_observation(void)
{
    static ucsprof_control_t control;

    ucsprof_timebase_init(&ucsprof_timebase, &control);
    ucsprof_observation_init(&observation, 1);
}

/* Adds an interval of `duration` in which a runnable thread had `usage`, without stack samples. */
static void add_usage(uint64_t duration, ucsprof_usage_t usage)
{
    ucsprof_reading_t first = {.state = UCSPROF_THREAD_RUNNABLE};
    ucsprof_reading_t last = {.time = duration, .usage = usage, .state = UCSPROF_THREAD_RUNNABLE};

    ucsprof_observation_add_interval(
        &observation, &(ucsprof_interval_t){.first = &first, .last = &last, .max_length = 2 * MS});
}

static void assert_only_cause(ucsprof_call_times_t times, ucsprof_cause_t expected)
{
    times.has_switches = times.blocked + times.preempted > 0;
    ucsprof_time_split_compute(&split, &observation, &times);
    ck_assert_uint_eq(split.count, 1);
    ck_assert_uint_eq(split.shares[0].cause, expected);
    ck_assert_uint_eq(split.shares[0].time, times.duration);
}

START_TEST(a_few_page_faults_do_not_explain_a_long_time_in_the_kernel)
{
    init_observation();
    add_usage(40 * MS,
              (ucsprof_usage_t){.cpu_ns = 40 * MS, .kernel_ns = 40 * MS, .minor_faults = 3});
    assert_only_cause((ucsprof_call_times_t){.duration = 40 * MS}, UCSPROF_CAUSE_SYSCALL);
}

START_TEST(many_page_faults_do)
{
    init_observation();
    add_usage(40 * MS,
              (ucsprof_usage_t){.cpu_ns = 40 * MS, .kernel_ns = 40 * MS, .minor_faults = 200});
    assert_only_cause((ucsprof_call_times_t){.duration = 40 * MS}, UCSPROF_CAUSE_PAGE_FAULTS);
}

START_TEST(major_faults_have_their_time_on_and_off_the_cpu_in_one_share)
{
    init_observation();
    for (int i = 0; i < 20; i++) {
        add_usage(MS, (ucsprof_usage_t){.cpu_ns = MS / 4, .kernel_ns = MS / 4, .major_faults = 9});
    }
    assert_only_cause((ucsprof_call_times_t){.duration = 20 * MS, .blocked = 15 * MS},
                      UCSPROF_CAUSE_PAGE_FAULTS);
    ck_assert_uint_eq(observation.major_faults, 180);
}

START_TEST(blocked_time_without_evidence_has_no_cause)
{
    init_observation();
    add_usage(20 * MS, (ucsprof_usage_t){.cpu_ns = MS / 100, .major_faults = 1});
    ucsprof_time_split_compute(
        &split, &observation,
        &(ucsprof_call_times_t){.duration = 20 * MS, .blocked = 20 * MS, .has_switches = true});
    ck_assert_uint_eq(split.count, 0);
}

/* After an overflow, the buffer of switches takes a late sleep for more of the earlier preemption.
 */
START_TEST(an_observed_wait_outranks_the_switches)
{
    ucsprof_reading_t asleep = {.state = UCSPROF_THREAD_BLOCKED,
                                .evidence = {.cause = UCSPROF_CAUSE_SLEEP}};
    ucsprof_reading_t later = asleep;

    init_observation();
    later.time = 20 * MS;
    ucsprof_observation_add_interval(&observation,
                                     &(ucsprof_interval_t){.first = &asleep, .last = &later});
    assert_only_cause((ucsprof_call_times_t){.duration = 20 * MS, .preempted = 20 * MS},
                      UCSPROF_CAUSE_SLEEP);
}

/* The scheduler counts a wait for a CPU only when it ends, which here is in the second interval. */
START_TEST(a_wait_for_a_cpu_is_whole_without_switches)
{
    ucsprof_reading_t readings[] = {
        {.run_count = 1},
        {.time = 10 * MS, .usage = {.cpu_ns = 1}, .run_count = 1},
        {.time = 20 * MS, .usage = {.cpu_ns = 2}, .run_count = 2, .run_delay_ns = 20 * MS - 2}};

    init_observation();
    for (int i = 0; i < 2; i++) {
        readings[i].state = readings[i + 1].state = UCSPROF_THREAD_RUNNABLE;
        ucsprof_observation_add_interval(
            &observation, &(ucsprof_interval_t){.first = &readings[i], .last = &readings[i + 1]});
    }
    assert_only_cause((ucsprof_call_times_t){.duration = 20 * MS}, UCSPROF_CAUSE_PREEMPTED);
}

/* An hour of short stalls, one a second, and then a flood of long ones. Those displace only the
 * stalls that share the first period with them. */
START_TEST(every_period_keeps_stalls_through_a_flood)
{
    static ucsprof_stored_stall_t stalls[UCSPROF_MAX_STORED_STALLS + 1];
    constexpr uint64_t FIRST_PERIOD = 10 * SECOND;
    constexpr uint64_t HOUR = 3600 * SECOND;
    uint32_t count = 0;
    uint64_t now = 0;

    while (now < HOUR + 5 * SECOND) {
        now += now < HOUR ? SECOND : MS;
        stalls[count++] = (ucsprof_stored_stall_t){
            .site = 1, .begin = now - SECOND / 2, .duration = (now < HOUR ? 5 : 400) * MS};
        if (count > UCSPROF_MAX_STORED_STALLS) {
            uint32_t index = ucsprof_choose_stall_to_evict(stalls, count, now, FIRST_PERIOD);

            stalls[index] = stalls[--count];
        }
    }
    for (uint64_t age = 2 * FIRST_PERIOD; age < HOUR; age *= 2) {
        uint32_t period_count = 0;

        for (uint32_t i = 0; i < count; i++) {
            period_count += now - stalls[i].begin >= age && now - stalls[i].begin < 2 * age;
        }
        ck_assert_msg(period_count >= 8, "%u stalls from the age of %lu s", period_count,
                      age / SECOND);
    }
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_few_page_faults_do_not_explain_a_long_time_in_the_kernel);
    tcase_add_test(tests, many_page_faults_do);
    tcase_add_test(tests, major_faults_have_their_time_on_and_off_the_cpu_in_one_share);
    tcase_add_test(tests, blocked_time_without_evidence_has_no_cause);
    tcase_add_test(tests, an_observed_wait_outranks_the_switches);
    tcase_add_test(tests, a_wait_for_a_cpu_is_whole_without_switches);
    tcase_add_test(tests, every_period_keeps_stalls_through_a_flood);
}
