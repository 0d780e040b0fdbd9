/* Every macro, as C and as C++. The program behaves the same on, off and compiled out. */
#include "cases.h"

static int evaluated;

static int busy(int a, int b)
{
    spin(MS);
    return a + b;
}

static void busy_void(void)
{
    spin(MS);
}

static UCS_PROFILE_FUNC(int, func, (a, b), int a, char b)
{
    UCS_PROFILE_SAMPLE("in_func");
    return busy(a, b);
}

static UCS_PROFILE_FUNC_VOID(func_void, (out), int *out)
{
    *out = busy(2, 3);
}

static UCS_PROFILE_FUNC_VOID(func_empty, ())
{
    spin(MS);
}

UCS_PROFILE_FUNC_VOID(func_extern, (), void)
{
    spin(MS);
}

static void function(void)
{
    UCS_PROFILE_FUNCTION();
    spin(MS);
}

static void begin_pair(void)
{
    UCS_PROFILE_SCOPE_BEGIN();
}

static void run_timed_forms(void)
{
    int value = 0;

    OUTER("block", UCS_PROFILE_CODE ("block") { spin(MS); });
    OUTER("code", UCS_PROFILE_CODE ("code", int a = 1, b = 2; value = busy(a, b)));
    REQUIRE(value == 3);
    OUTER("func", REQUIRE(func(3, 4) == 7));
    OUTER("func_void", func_void(&value));
    REQUIRE(value == 5);
    OUTER("func_empty", func_empty());
    OUTER("func_extern", func_extern());
    OUTER("busy", REQUIRE(UCS_PROFILE_CALL(busy, 4, 5) == 9));
    OUTER("named", REQUIRE(1 + UCS_PROFILE_NAMED_CALL("named", busy, 5, 6) == 12));
    OUTER("busy_void", UCS_PROFILE_CALL_VOID(busy_void));
    OUTER("named_void", UCS_PROFILE_NAMED_CALL_VOID("named_void", busy, 1, 1));
    OUTER("scope", {
        UCS_PROFILE_SCOPE("scope");
        spin(MS);
    });
    OUTER("function", function());
    OUTER("pair", begin_pair(); spin(MS); UCS_PROFILE_SCOPE_END("pair"));
    OUTER("raw", UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_BEGIN, "", 1, 2); spin(MS);
          UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_END, "raw", 3, 4));
}

static int leave_by_return(void)
{
    UCS_PROFILE_CODE ("returned") {
        return busy(1, 0);
    }
    return 0;
}

static void leave_by_goto(void)
{
    UCS_PROFILE_CODE ("jumped") {
        spin(MS);
        goto out;
    }
    REQUIRE(false);
out:;
}

static void check_early_exits(void)
{
    int passes = 0;
    int i;

    OUTER("returned", REQUIRE(leave_by_return() == 1));
    OUTER("jumped", leave_by_goto());
    for (i = 0; i < 4; i++) {
        UCS_PROFILE_CODE ("block_left") {
            if (i % 2) {
                continue;
            }
            break;
        }
        passes++;
    }
    REQUIRE(passes == 4);
    for (i = 0; i < 9; i++) {
        UCS_PROFILE_CODE ("code_left", if (i == 2) break; continue)
            ;
        REQUIRE(false);
    }
    REQUIRE(i == 2);
}

/* `value`, counted in the 4 bits of `evaluated` at `position`. */
#define ONCE(position, value) (count_evaluation(position), value)
static void count_evaluation(int position)
{
    evaluated += 1 << (4 * position);
}

/* Runs a macro as an unbraced branch, once taken and once not. */
#define STATEMENT(...)                        \
    for (int taken = 0; taken < 2; taken++) { \
        evaluated = 0;                        \
        errno = EDOM;                         \
        if (taken)                            \
            __VA_ARGS__;                      \
        else                                  \
            skipped++;                        \
        REQUIRE(errno == EDOM);               \
        report_value("evaluated", evaluated); \
    }                                         \
    REQUIRE(skipped-- == 1)

static void nothing(int unused)
{
    (void)unused;
}

static void check_statements(void)
{
    static const short numbers[] = {1, 2};
    ucsprof_span_t span = {{0}};
    uint64_t start = now_ns();
    int skipped = 0;

    STATEMENT(UCS_PROFILE_SAMPLE(ONCE(0, "sample")));
    STATEMENT(UCS_PROFILE(ONCE(0, UCS_PROFILE_TYPE_SAMPLE), "any", ONCE(1, 5), ONCE(2, 6)));
    STATEMENT(UCS_PROFILE_SCOPE_BEGIN());
    STATEMENT(UCS_PROFILE_PHASE(ONCE(0, "phase")));
    STATEMENT(UCS_PROFILE_VOLUME(ONCE(0, 1)));
    STATEMENT(UCS_PROFILE_ARG(ONCE(0, "arg"), ONCE(1, 1)));
    STATEMENT(UCS_PROFILE_ARRAY("array", ONCE(0, &numbers[0]), ONCE(1, 2)));
    STATEMENT(UCS_PROFILE_BLOB("blob", ONCE(0, numbers), ONCE(1, 2)));
    STATEMENT(UCS_PROFILE_SCOPE_END(ONCE(0, "ended")));
    STATEMENT(UCS_PROFILE_CODE (ONCE(0, "one_block")) nothing(0));
    STATEMENT(UCS_PROFILE_CODE (ONCE(0, "one_code"), nothing(0)));
    STATEMENT(UCS_PROFILE_NAMED_CALL_VOID(ONCE(0, "one_call"), nothing, 0));
    STATEMENT(UCS_PROFILE_REQUEST_NEW(ONCE(0, &span), ONCE(1, "new"), ONCE(2, 1)));
    STATEMENT(UCS_PROFILE_REQUEST_EVENT(ONCE(0, &span), ONCE(1, "event"), ONCE(2, 1)));
    STATEMENT(UCS_PROFILE_REQUEST_EVENT_CHECK_STATUS(&span, "good", 1, ONCE(0, 1)));
    STATEMENT(UCS_PROFILE_REQUEST_EVENT_CHECK_STATUS(&span, "failed", 1, ONCE(0, -1)));
    STATEMENT(UCS_PROFILE_REQUEST_FREE(ONCE(0, &span)));
    STATEMENT(UCS_PROFILE_COUNTER(ONCE(0, "counter"), ONCE(1, 1.5)));
    STATEMENT(UCS_PROFILE_MARKER(ONCE(0, "marker"), ONCE(1, UCS_PROFILE_REACH_THREAD)));
    STATEMENT(UCS_PROFILE_FRAME(ONCE(0, "frame")));
    STATEMENT(UCS_PROFILE_SPAN_START(ONCE(0, &span), ONCE(1, "span"), ONCE(2, 1)));
    STATEMENT(UCS_PROFILE_SPAN_STOP(ONCE(0, &span), ONCE(1, 2)));
    STATEMENT(UCS_PROFILE_SPAN_SUBMIT(ONCE(0, "past"), ONCE(1, start), ONCE(2, now_ns()), 1));
    STATEMENT(UCS_PROFILE_THREAD_NAME(ONCE(0, "main")));
    STATEMENT(UCS_PROFILE_COLOR(ONCE(0, "block"), ONCE(1, 0xff0000)));
    STATEMENT(UCS_PROFILE_EVENT_TYPE(ONCE(0, "counter"), ONCE(1, 7)));
    STATEMENT(UCS_PROFILE_LABEL(ONCE(0, "counter"), ONCE(1, 1), ONCE(2, "one")));
}

static int plain(int value)
{
    return value;
}

/* The timed code runs exactly once, and its errno reaches the caller. */
static void check_timed_arguments(void)
{
    evaluated = 0;
    UCS_PROFILE_CALL(plain, ONCE(0, 1));
    UCS_PROFILE_CALL_VOID(nothing, ONCE(1, 1));
    REQUIRE(evaluated == 0x11);
    REQUIRE(UCS_PROFILE_CALL(close, -1) == -1 && errno == EBADF);
}

#ifndef WITHOUT_ALWAYS
static UCS_PROFILE_FUNC_ALWAYS(int, always_func, (a), int a)
{
    return a;
}

static UCS_PROFILE_FUNC_VOID_ALWAYS(always_func_void, ())
{
}

static int always_call(void)
{
    return 2;
}

static void always_call_void(void)
{
}

static void run_always_forms(void)
{
    UCS_PROFILE_SAMPLE_ALWAYS("always_sample");
    UCS_PROFILE_CODE_ALWAYS ("always_block") {
        always_func_void();
    }
    UCS_PROFILE_CODE_ALWAYS ("always_code", REQUIRE(always_func(1) == 1))
        ;
    REQUIRE(UCS_PROFILE_CALL_ALWAYS(always_call) == 2);
    REQUIRE(UCS_PROFILE_NAMED_CALL_ALWAYS("always_named", plain, 3) == 3);
    UCS_PROFILE_CALL_VOID_ALWAYS(always_call_void);
    UCS_PROFILE_NAMED_CALL_VOID_ALWAYS("always_named_void", nothing, 4);
    UCS_PROFILE_REQUEST_EVENT_ALWAYS(&evaluated, "always_event", 5);
}
#endif

CASE(all)
{
    check_statements();
    run_timed_forms();
    check_early_exits();
    check_timed_arguments();
#ifndef WITHOUT_ALWAYS
    run_always_forms();
#endif
}
