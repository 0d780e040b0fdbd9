/* Scopes whose counts and durations the program knows. */
#include "cases.h"

#include <sched.h>

CASE(idle)
{
    report_value("threads", read_status_bytes("Threads") / 1024);
}

CASE(loop)
{
    report_value("pid", (uint64_t)getpid());
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        UCS_PROFILE_SCOPE("step");
    }
    idle();
}

CASE(numbered)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "number", UINT32_MAX - i, UINT64_MAX - i);
    }
}

CASE(sleep_ms)
{
    record_scopes("warm", 1);
    OUTER(
        "sleep", UCS_PROFILE_CODE ("sleep") { OUTER("inner", usleep(parse_argument(0) * 1000)); });
}

/* Durations from 10 us to 1 ms, each between the "inner" and "outer" that are reported for it. */
CASE(varied_durations)
{
    unsigned seed = 1;

    for (int i = 0; i < 3000; i++) {
        uint64_t duration = (10 * US + rand_r(&seed) % (10 * US)) * (i % 40 ? 1 : 1 + i / 60);
        uint64_t inner = 0;

        OUTER("outer", UCS_PROFILE_CODE ("call", inner = spin(duration)));
        report_value("inner", inner);
    }
}

static void record_child(void)
{
    OUTER("child", UCS_PROFILE_CODE ("child") { report_value("inner", spin(MS)); });
}

CASE(parent_and_child)
{
    OUTER(
        "parent", UCS_PROFILE_CODE ("parent") {
            report_value("own", spin(3 * MS));
            REPEAT(2, record_child());
        });
    record_child();
}

static NOINLINE void recurse_in_scope(uint64_t depth)
{
    UCS_PROFILE_SCOPE("deep");
    depth > 1 ? recurse_in_scope(depth - 1) : (void)spin(5 * MS);
}

static NOINLINE void recurse_in_pair(uint64_t depth)
{
    UCS_PROFILE_SCOPE_BEGIN();
    depth > 1 ? recurse_in_pair(depth - 1) : (void)spin(5 * MS);
    UCS_PROFILE_SCOPE_END("deep");
}

static NOINLINE void recurse_alternating(uint64_t depth)
{
    if (depth % 2) {
        UCS_PROFILE_SCOPE("deep");
        depth > 1 ? recurse_alternating(depth - 1) : (void)spin(5 * MS);
    } else {
        UCS_PROFILE_SCOPE_BEGIN();
        recurse_alternating(depth - 1);
        UCS_PROFILE_SCOPE_END("other");
    }
}

static void *recurse(void *unused)
{
    void (*form)(uint64_t) = argument_is(0, "scope")  ? recurse_in_scope
                             : argument_is(0, "pair") ? recurse_in_pair
                                                      : recurse_alternating;

    OUTER("deep", REPEAT(2, form(parse_argument(1))));
    return unused;
}

CASE(recursion)
{
    pthread_attr_t large;

    pthread_attr_init(&large);
    pthread_attr_setstacksize(&large, 128 << 20);
    pthread_setattr_default_np(&large);
    join_thread(start_thread(recurse, 0));
}

/* One begin, whose scope gets either of two names. Only "rare" ever encloses itself. */
static void recurse_with_two_ends(int depth, bool rare)
{
    UCS_PROFILE_SCOPE_BEGIN();
    spin(MS);
    if (depth > 0) {
        recurse_with_two_ends(depth - 1, true);
    }
    if (rare) {
        UCS_PROFILE_SCOPE_END("rare");
    } else {
        UCS_PROFILE_SCOPE_END("usual");
    }
}

CASE(two_ends)
{
    OUTER("usual", recurse_with_two_ends(2, false); recurse_with_two_ends(0, false));
}

CASE(migrate)
{
    cpu_set_t allowed;
    cpu_set_t one;

    REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    for (int moves = 0, cpu = 0; moves < 100; cpu = (cpu + 1) % CPU_SETSIZE) {
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            OUTER(
                "move", UCS_PROFILE_CODE ("move") {
                    REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
                    spin(10 * US);
                });
            UCS_PROFILE_SAMPLE("arrived");
            report_value("cpu", (uint64_t)cpu);
            moves++;
        }
    }
}

/* For stepping_clock.c, so it does not read the clock itself. */
CASE(mixed)
{
    ucsprof_span_t span;

    UCS_PROFILE_SCOPE("all");
    for (int i = 0; i < 1000; i++) {
        UCS_PROFILE_SCOPE("outer");
        UCS_PROFILE_REQUEST_NEW(&span, "request", 0);
        UCS_PROFILE_SPAN_START(&span, "span", 0);
        record_scopes("inner", 2);
        UCS_PROFILE_REQUEST_EVENT(&span, "stage", 0);
        UCS_PROFILE_SPAN_STOP(&span, 0);
        UCS_PROFILE_REQUEST_FREE(&span);
        UCS_PROFILE_FRAME("frame");
    }
    usleep(20000);
}
