/* Hot scopes, for the fast clock. */
#include "cases.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>

/* Two scopes in a strict rhythm with a period of parse_argument(1) ns, a quarter of it in "minor".
 */
static void *keep_rhythm(void *unused)
{
    uint64_t period = parse_argument(1);
    uint64_t inner[2] = {};
    uint64_t calls = 0;

    for (uint64_t start = now_ns(); now_ns() - start < 2100 * MS; calls++) {
        UCS_PROFILE_CODE ("minor", inner[0] += spin(period / 4))
            ;
        UCS_PROFILE_CODE ("major", inner[1] += spin(period * 3 / 4))
            ;
    }
    report_value("minor", inner[0]);
    report_value("major", inner[1]);
    report_value("calls", calls);
    return unused;
}

CASE(rhythm)
{
    run_threads(keep_rhythm, parse_argument(0));
}

static NOINLINE void compute(unsigned steps)
{
    for (uint64_t value = 1; steps > 0; steps--) {
        value *= value | 3;
        __asm__ volatile("" : "+r"(value));
    }
}

/* The same work on every run: one call in twenty is four times as long. */
CASE(hot)
{
    unsigned seed = 1;

    REPEAT(400000, unsigned steps = rand_r(&seed) % 20 ? 400 : 1600;
           UCS_PROFILE_CODE ("hot", compute(steps)));
}

static NOINLINE unsigned fibonacci(unsigned n)
{
    UCS_PROFILE_SCOPE("fibonacci");

    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CASE(recursive)
{
    OUTER("fibonacci", REQUIRE(fibonacci(27) == 196418));
}

static void ping(unsigned depth);

static NOINLINE void pong(unsigned depth)
{
    UCS_PROFILE_CODE ("pong", ping(depth))
        ;
}

static NOINLINE void ping(unsigned depth)
{
    UCS_PROFILE_CODE ("ping", depth > 0 ? pong(depth - 1) : compute(200))
        ;
}

CASE(mutual)
{
    OUTER("ping", REPEAT(1'000'000, ping(4)));
    report_value("cpu", read_clock(CLOCK_THREAD_CPUTIME_ID));
}

/* Up to 255 deep, as far as untimed scopes nest. */
CASE(deep)
{
    REPEAT(20000, ping(100 + remaining_ % 28));
}

/* Calls that are shorter than a clock read, in one that is timed, and parse_argument(0) of 5 ms. */
CASE(tiny)
{
    UCS_PROFILE_SCOPE("parent");

    for (uint64_t round = 0; round < 20; round++) {
        REPEAT(300000, record_call(0));
        record_call(round < parse_argument(0) ? 5 * MS : 0);
    }
}

/* Returns `ns`, or 0 if the thread was preempted at the end of the spin. */
static uint64_t spin_on_cpu(uint64_t ns)
{
    return spin(ns) < ns + 5 * US ? ns : 0;
}

/* One call in 2,000 takes most of the time, and is still too short for a tick to be sure of. */
CASE(spiky)
{
    unsigned seed = 1;
    uint64_t spikes = 0;

    for (uint64_t start = now_ns(); spikes < 600 * MS;) {
        UCS_PROFILE_CODE ("call",
                          spikes += rand_r(&seed) % 2000 ? 0 : spin_on_cpu(parse_argument(0)))
            ;
        if (spikes >= 600 * MS) {
            report_value("wall", now_ns() - start);
        }
    }
    report_value("spikes", spikes);
}

/* If not 0, every so many sleeps of the ticker take `ticker_delay_ns`. */
static unsigned ticker_delay_period;
static long ticker_delay_ns;

static void delay_ticker(unsigned period, long delay_ns)
{
    __atomic_store_n(&ticker_delay_ns, delay_ns, __ATOMIC_RELAXED);
    __atomic_store_n(&ticker_delay_period, period, __ATOMIC_RELEASE);
}

/* Replaces libc's, in which the ticker sleeps. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int nanosleep(const struct timespec *duration, struct timespec *remaining)
{
    static unsigned sleep_count;
    unsigned period = __atomic_load_n(&ticker_delay_period, __ATOMIC_ACQUIRE);
    struct timespec delay = {.tv_nsec = __atomic_load_n(&ticker_delay_ns, __ATOMIC_RELAXED)};
    bool is_delayed = period != 0 && ++sleep_count % period == 0;

    errno = clock_nanosleep(CLOCK_MONOTONIC, 0, is_delayed ? &delay : duration, remaining);
    return errno == 0 ? 0 : -1;
}

/* On one CPU, a child's bursts preempt this thread while the ticker is late, as under cgroup
 * throttling. Reports the time of the calls that they hit. */
CASE(throttled)
{
    uint64_t stalled = 0;
    pid_t child;

    REPEAT(100'000, record_call(0));
    child = fork();
    if (child == 0) {
        REPEAT(25, spin(8 * MS), usleep(4000));
        _exit(0);
    }
    delay_ticker(1, 30 * MS);
    REQUIRE(setpriority(PRIO_PROCESS, 0, 19) == 0);
    while (waitpid(child, nullptr, WNOHANG) == 0) {
        for (int i = 0; i < 1000; i++) {
            UCS_PROFILE_SCOPE("throttled");
            uint64_t elapsed = spin(300);

            stalled += elapsed > 2 * MS ? elapsed : 0;
        }
    }
    report_value("stalled", stalled);
}

/* Calls of 0.9 ms take half of the time, and the ticker is overdue for most of it. */
CASE(spiky_with_late_ticker)
{
    unsigned seed = 1;
    uint64_t total = 0;

    delay_ticker(4, 12 * MS);
    for (uint64_t start = now_ns(); total < 600 * MS;) {
        UCS_PROFILE_CODE ("call", total += spin(rand_r(&seed) % 500 ? 2 * US : 900 * US))
            ;
        if (total >= 600 * MS) {
            report_value("wall", now_ns() - start);
        }
    }
    report_value("total", total);
}

/* A track with some slow calls is suspended for most of the time, and the ticker is often late. */
CASE(track_with_late_ticker)
{
    ucsprof_track_t *track = ucsprof_track_create("track", nullptr);
    uint64_t total = 0;

    delay_ticker(4, 3 * MS);
    for (int round = 0; round < 60; round++) {
        uint64_t start = now_ns();

        REQUIRE(ucsprof_track_switch(track) == 0);
        REPEAT(5000, record_call(remaining_ == 2500 ? 900 * US : 0));
        REQUIRE(ucsprof_track_switch(nullptr) == 0);
        total += now_ns() - start;
        spin(4 * MS);
    }
    report_value("total", total);
}

/* Calls of 6 ms among short ones, most of them between two ticks. */
CASE(needles_with_late_ticker)
{
    REPEAT(100'000, record_call(0));
    delay_ticker(1, 30 * MS);
    for (int i = 0; i < 5; i++) {
        REPEAT(10'000, record_call(0));
        record_call(6 * MS);
    }
    REPEAT(10'000, record_call(0));
}

CASE(cold_with_late_ticker)
{
    delay_ticker(1, 30 * MS);
    REPEAT(5, record_call(6 * MS));
}

static void record_span(uint64_t ns)
{
    ucsprof_span_t span;

    UCS_PROFILE_SPAN_START(&span, "span", 0);
    compute(20);
    if (ns > 0) {
        spin(ns);
    }
    UCS_PROFILE_SPAN_STOP(&span, 0);
}

static void record_span_needles(void)
{
    for (uint64_t round = 1; round <= 3; round++) {
        REPEAT(200'000, record_span(0));
        OUTER("needle", record_span(round * 40 * MS));
    }
}

CASE(span_needles)
{
    OUTER("wall", record_span_needles());
}

/* One site takes turns to start spans of 2 us and to submit ones of 1 us. With an argument of 1, it
 * submits first. */
CASE(started_and_submitted)
{
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SPAN, "mixed", "", 0, "", nullptr);
    uint64_t total = 0;
    ucsprof_span_t span;

    for (uint64_t i = 0; i < 40'000; i++) {
        uint64_t now = now_ns();

        if (i / 5000 % 2 == parse_argument(0)) {
            ucsprof_span_start(site, &span, 0);
            spin(2 * US);
            ucsprof_span_stop(&span, 0);
            total += now_ns() - now;
        } else {
            ucsprof_span_submit(site, now - US, now, 0);
            total += US;
        }
    }
    report_value("total", total);
}

/* One call in 200 has a name of its own, and so do the last ten, which take longer. */
CASE(shared_begin)
{
    unsigned seed = (unsigned)parse_argument(0);
    uint64_t totals[3] = {};

    for (int i = 0; i < 100'000; i++) {
        int index = i >= 99'990 ? 2 : rand_r(&seed) % 200 == 0;

        UCS_PROFILE_SCOPE_BEGIN();
        totals[index] += spin(index == 2 ? 20 * US : 500);
        UCS_PROFILE_SCOPE_END(((const char *[]){"common", "rare", "last"}[index]));
    }
    report_value("rare", totals[1]);
    report_value("last", totals[2]);
}

/* A pair's children move to their path at its end, also when they are untimed. */
CASE(in_pairs)
{
    for (int pair = 0; pair < 1000; pair++) {
        UCS_PROFILE_SCOPE_BEGIN();
        REPEAT(pair % 10 ? 3 : 5000, record_call(0));
        UCS_PROFILE_SCOPE_END(pair % 10 ? "short" : "long");
    }
}

/* Three long calls among millions, and the longest that any thousand of the others took. */
CASE(needles)
{
    uint64_t longest = 0;

    for (int batch = 1; batch <= 4000; batch++) {
        uint64_t start = now_ns();

        REPEAT(1000, record_call(0); UCS_PROFILE_SCOPE("neighbour"));
        longest = now_ns() - start > longest ? now_ns() - start : longest;
        if (batch % 1300 == 0) {
            OUTER("needle", record_call(batch / 1300 * 5 * MS));
            UCS_PROFILE_SCOPE("next");
        }
    }
    report_value("batch", longest);
}

CASE(idle)
{
    uint64_t cpu_time;

    REPEAT(100000, record_call(0));
    if (argument_is(0, "paused")) {
        ucsprof_pause();
    }
    cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    OUTER("idle", usleep(1'000'000));
    report_value("cpu", read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_time);
    ucsprof_resume();
    OUTER("woken", UCS_PROFILE_CODE ("woken", spin(20 * MS)));
}

CASE(forked)
{
    pid_t pid;

    REPEAT(100000, record_call(0));
    pid = fork();
    if (pid != 0) {
        await_child(pid);
        return;
    }
    REPEAT(100000, record_call(0));
    OUTER("child", record_call(50 * MS));
}

static void *record_every_kind(void *unused)
{
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, "entered", "", 0, "", nullptr);
    ucsprof_span_t span;

    for (int i = 0; i < 200000; i++) {
        UCS_PROFILE_SCOPE("scope");
        UCS_PROFILE_VOLUME(8);
        UCS_PROFILE_ARG("argument", i);
        UCS_PROFILE_SPAN_START(&span, "span", 0);
        UCS_PROFILE_REQUEST_NEW(&span, "request", 0);
        UCS_PROFILE_PHASE("phase");
        UCS_PROFILE_SCOPE_BEGIN();
        ucsprof_enter(site);
        UCS_PROFILE_SAMPLE("sample");
        ucsprof_leave(site);
        UCS_PROFILE_SCOPE_END("pair");
        UCS_PROFILE_REQUEST_EVENT(&span, "stage", 0);
        UCS_PROFILE_MARKER("marker", UCS_PROFILE_REACH_THREAD);
        UCS_PROFILE_COUNTER("counter", i);
        UCS_PROFILE_FRAME("frame");
        UCS_PROFILE_REQUEST_FREE(&span);
        UCS_PROFILE_SPAN_STOP(&span, 0);
    }
    return unused;
}

CASE(every_kind)
{
    run_threads(record_every_kind, parse_argument(0));
}

CASE(kill_in_scope)
{
    for (int i = 0;; i++) {
        UCS_PROFILE_SCOPE("outer");
        UCS_PROFILE_SCOPE("inner");

        if (i == 1000000) {
            raise(SIGKILL);
        }
    }
}

CASE(requests)
{
    uint64_t totals[2] = {};

    for (int i = 0; i < 100000; i++) {
        UCS_PROFILE_REQUEST_NEW(totals, "request", 0);
        totals[0] += spin(2 * US);
        UCS_PROFILE_REQUEST_EVENT(totals, "stage", 0);
        totals[1] += spin(6 * US);
        UCS_PROFILE_REQUEST_FREE(totals);
    }
    report_value("stage", totals[0]);
    report_value("free", totals[1]);
}

static jmp_buf target;

static NOINLINE void call_or_jump(bool should_jump)
{
    UCS_PROFILE_SCOPE("left");

    record_call(0);
    if (should_jump) {
        longjmp(target, 1);
    }
}

/* The jumps begin once the site is hot, and no enclosing scope ends after them. */
CASE(jump_from_untimed)
{
    for (volatile int i = 0; i < 300000; i++) {
        if (setjmp(target) == 0) {
            call_or_jump(i >= 200000 && i % 1000 == 0);
        }
    }
}

/* With an argument of 1, the last call of "left" jumps. */
CASE(jump_once)
{
    REPEAT(100'000, call_or_jump(false));
    if (setjmp(target) == 0) {
        call_or_jump(parse_argument(0));
    }
    REPEAT(5, UCS_PROFILE_CODE ("later", spin(MS)));
}
