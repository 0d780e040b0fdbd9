/* Data and phases in scopes that are filtered out, and macros that make no call while disabled. */
#include "cases.h"

#include <setjmp.h>
#include <signal.h>

/* Enough calls for the fast clock to sample the sites. */
constexpr unsigned HOT_CALL_COUNT = 200'000;

NOINLINE static void record_child(void)
{
    UCS_PROFILE_SCOPE("child");
    UCS_PROFILE_VOLUME(100);
    UCS_PROFILE_CODE ("inner", UCS_PROFILE_VOLUME(10'000))
        ;
}

NOINLINE static void record_inner(jmp_buf *target)
{
    UCS_PROFILE_SCOPE("inner");
    UCS_PROFILE_VOLUME(10'000);
    UCS_PROFILE_ARG("inner_argument", 1);
    record_child();
    UCS_PROFILE_PHASE("inner_phase");
    UCS_PROFILE_VOLUME(10'000);
    if (target != nullptr) {
        longjmp(*target, 1);
    }
}

NOINLINE static void record_outer(void)
{
    UCS_PROFILE_SCOPE("outer");
    UCS_PROFILE_PHASE("outer_phase");
    record_inner(nullptr);
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_SCOPE_END("inner_pair");
    UCS_PROFILE_VOLUME(1);
}

/* The first argument is the number of calls. Each further one is a filter to make them under. */
CASE(nested_data)
{
    for (char **filter = arguments + 1; *filter != nullptr; filter++) {
        REQUIRE(ucsprof_filter(*filter) == 0);
        REPEAT(strtoull(arguments[0], nullptr, 10), record_outer());
    }
}

/* The scope after each jump finds the placeholder stale, so the volume is its parent's again. */
CASE(jump_out_of_placeholder)
{
    static jmp_buf target;
    static unsigned jump_count;

    REPEAT(HOT_CALL_COUNT, record_outer());
    UCS_PROFILE_SCOPE("loop");
    setjmp(target);
    record_inner(jump_count++ < 1000 ? &target : nullptr);
    UCS_PROFILE_VOLUME(7);
}

CASE(killed_in_placeholder)
{
    for (unsigned i = 0; i <= HOT_CALL_COUNT; i++) {
        UCS_PROFILE_SCOPE("outer");
        UCS_PROFILE_SCOPE("inner");
        UCS_PROFILE_VOLUME(1);
        if (i == HOT_CALL_COUNT) {
            raise(SIGKILL);
        }
    }
}

static unsigned evaluation_count;

static const char *count_evaluation(const char *name)
{
    evaluation_count++;
    return name;
}

static void record_run_time_names(void)
{
    UCS_PROFILE_SCOPE(count_evaluation("scope"));
    UCS_PROFILE_VOLUME(strlen(count_evaluation("12345")));
    UCS_PROFILE_SAMPLE(count_evaluation("sample"));
    UCS_PROFILE_COUNTER(count_evaluation("counter"), 1);
    UCS_PROFILE_REQUEST_NEW(&evaluation_count, count_evaluation("request"), 0);
    UCS_PROFILE_REQUEST_FREE(&evaluation_count);
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_SCOPE_END(count_evaluation("pair"));
}

/* A macro evaluates no argument once it makes no call. */
CASE(enabled_later)
{
    REPEAT(2, record_run_time_names());
    evaluation_count = 0;
    REPEAT(100, record_run_time_names());
    report_value("evaluations", evaluation_count);
    REQUIRE(ucsprof_filter("") == 0);
    ucsprof_resume();
    REPEAT(3, record_run_time_names());
}

static UCS_PROFILE_FUNC_VOID(poll_queue, (has_message), bool has_message)
{
    if (has_message && argument_is(0, "volume")) {
        UCS_PROFILE_VOLUME(1000);
    } else if (has_message && argument_is(0, "argument")) {
        UCS_PROFILE_ARG("rare", 1);
    } else if (has_message) {
        UCS_PROFILE_PHASE("rare");
    }
}

/* The data comes in 50 calls, each after 99 without any. */
CASE(rare_data)
{
    UCS_PROFILE_SCOPE("loop");
    for (unsigned i = 1; i <= 5000; i++) {
        poll_queue(i % 100 == 0);
    }
}
