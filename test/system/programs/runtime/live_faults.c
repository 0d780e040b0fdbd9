/* Hosts whose live file is destroyed, and hosts that use SIGBUS themselves. */
#include "cases.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/uio.h>

constexpr uint64_t LATE_SCOPES = 1000;

/* Waits until recording has started again, and records the scopes that the test counts. */
static void record_late_scopes(void)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};

    do {
        record_scopes("probe", 1);
        usleep(1000);
    } while (ucsprof_measure("probe", &measurement) != 0);
    record_scopes("late", LATE_SCOPES);
}

/* The test destroys the live file while a scope, a request and a span are open. */
CASE(idle)
{
    ucsprof_span_t span = {};
    int request;

    record_scopes("early", 100'000);
    UCS_PROFILE_REQUEST_NEW(&request, "request", 0);
    UCS_PROFILE_SPAN_START(&span, "span", 0);
    {
        UCS_PROFILE_SCOPE("open");
        await_test();
        record_late_scopes();
    }
    UCS_PROFILE_SPAN_STOP(&span, 0);
    UCS_PROFILE_REQUEST_FREE(&request);
}

CASE(exit_after_wait)
{
    record_scopes("early", 1);
    await_test();
}

CASE(call_after_wait)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};

    record_scopes("early", 1);
    ucsprof_filter("-filtered");
    ucsprof_pause();
    await_test();
    if (argument_is(0, "measure")) {
        report_value("error", (uint64_t)-ucsprof_measure("early", &measurement));
    } else if (argument_is(0, "dump")) {
        report_value("error", (uint64_t)-ucsprof_dump("dump.prof"));
    }
    if (!argument_is(0, "resume")) {
        record_scopes("paused", 1);
    }
    ucsprof_resume();
    record_scopes("filtered", 1);
    record_late_scopes();
}

/* The test pauses and filters the process from outside. With "own", the program then undoes both.
 */
CASE(controlled)
{
    record_scopes("early", 1);
    await_test();
    if (argument_is(0, "own")) {
        ucsprof_resume();
        ucsprof_filter("");
    }
    REQUIRE(truncate(find_live_file(), 0) == 0);
    record_scopes("unless_paused", 2);
    ucsprof_resume();
    record_scopes("unless_filtered", 1);
    record_late_scopes();
}

static const char *path_to_truncate;
static off_t truncated_size;

/* Replaces libc's, to truncate a file after the runtime's last check of it. */
ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
    const char *path = __atomic_load_n(&path_to_truncate, __ATOMIC_ACQUIRE);
    struct stat written;
    struct stat status;
    ssize_t result;

    if (path == nullptr || stat(path, &status) != 0 || fstat(fd, &written) != 0 ||
        status.st_ino != written.st_ino) {
        return pwritev2(fd, iovec, count, offset, 0);
    }
    __atomic_store_n(&path_to_truncate, nullptr, __ATOMIC_RELAXED);
    REQUIRE(truncate(path, truncated_size) == 0);
    result = pwritev2(fd, iovec, count, offset, 0);
    REQUIRE(fstat(fd, &status) == 0);
    report_value("size_after_write", (uint64_t)status.st_size);
    return result;
}

static void record_until_truncated(void)
{
    while (__atomic_load_n(&path_to_truncate, __ATOMIC_RELAXED) != nullptr) {
        record_scopes("busy", 1);
    }
}

CASE(truncate_before_growth)
{
    record_scopes("early", 1);
    path_to_truncate = find_live_file();
    record_until_truncated();
    record_late_scopes();
}

/* Truncates a stream to parse_argument(0) bytes, before a "chunk" or at "exit". */
CASE(truncate_before_append)
{
    record_scopes("early", 10'000);
    truncated_size = (off_t)parse_argument(0);
    __atomic_store_n(&path_to_truncate, "run.prof", __ATOMIC_RELEASE);
    if (argument_is(1, "chunk")) {
        record_until_truncated();
    }
}

/* Keeps values in callee-saved registers across records of each kind. Returns a value that depends
 * only on `seed`. */
static NOINLINE uint64_t compute(uint64_t seed, bool should_record)
{
    uint64_t a = seed, b = seed * 3, c = seed * 5, d = seed * 7, e = seed * 11;
    double sum = 0;

    for (int i = 0; i < 100; i++) {
        if (should_record) {
            UCS_PROFILE_SCOPE("busy");
            UCS_PROFILE_REQUEST_NEW(&seed, "request", 0);
            UCS_PROFILE_COUNTER("counter", i);
            UCS_PROFILE_REQUEST_FREE(&seed);
        }
        a += e, b ^= a, c += b, d ^= c, e += d;
        sum += (double)(e % 8);
    }
    return a + b + c + d + e + (uint64_t)sum;
}

/* An abandoned call must leave the registers, errno, the signal mask and cancellation intact. */
static void *record_until_stopped(void *unused)
{
    sigset_t mask = {};
    sigset_t final_mask = {};
    int cancel_state;

    /* Fills the ring, so that the live file is not growing when the test truncates it. */
    REPEAT(100, compute(0, true));
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    report_value("ready", 1);
    for (uint64_t seed = 0; !is_stopped(); seed++) {
        errno = EDOM;
        REQUIRE(compute(seed, true) == compute(seed, false) && errno == EDOM);
    }
    pthread_sigmask(SIG_BLOCK, nullptr, &final_mask);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
    REQUIRE(memcmp(&mask, &final_mask, sizeof(mask)) == 0 && cancel_state == PTHREAD_CANCEL_ENABLE);
    return unused;
}

/* Three threads record with every signal blocked, as worker threads often do. */
CASE(busy)
{
    pthread_t threads[3];
    sigset_t all_signals;

    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    record_scopes("early", 1);
    for (int i = 0; i < 3; i++) {
        threads[i] = start_thread(record_until_stopped, 0);
    }
    REQUIRE(getchar() == EOF);
    record_late_scopes();
    for (int i = 0; i < 3; i++) {
        stop_and_join(threads[i]);
    }
}

static const char *live_path;
static volatile sig_atomic_t has_signal;

static void truncate_live_file(int)
{
    has_signal = truncate(live_path, 0) == 0;
}

static void start_timer(void (*handler)(int), uint64_t delay_us)
{
    has_signal = false;
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = (suseconds_t)delay_us}, nullptr);
}

/* Truncates the live file parse_argument(0) times, each at an arbitrary instruction. */
CASE(truncate_repeatedly)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        record_scopes("busy", 2);
        live_path = find_live_file();
        start_timer(truncate_live_file, 20 + i * 37 % 400);
        while (!has_signal) {
            REQUIRE(compute(i, true) == compute(i, false));
        }
        record_scopes("busy", 2);
    }
    record_late_scopes();
}

static pid_t child;

static void fork_and_return(int)
{
    child = fork();
    has_signal = true;
}

/* Forks parse_argument(0) children from a handler, each at an arbitrary instruction. */
CASE(fork_in_handler)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        record_scopes("parent", 1);
        start_timer(fork_and_return, 20 + i * 37 % 100);
        while (!has_signal) {
            REQUIRE(compute(i, true) == compute(i, false));
        }
        if (child == 0) {
            record_scopes("child", 1);
            exit(0);
        }
        await_child(child);
    }
}

/* --- The host's own SIGBUS --- */

static void access_empty_file(void)
{
    volatile char *page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

    (void)*page;
}

static sigjmp_buf jump_buffer;
static struct sigaction previous_action;

static void jump_out(int, siginfo_t *info, void *)
{
    sigset_t mask;

    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    REQUIRE(info->si_code == BUS_ADRERR && sigismember(&mask, SIGUSR1));
    report_value("host_faults", 1);
    siglongjmp(jump_buffer, 1);
}

static void chain_to_previous(int signal_number, siginfo_t *info, void *context)
{
    report_value("host_faults", 1);
    previous_action.sa_sigaction(signal_number, info, context);
}

static void return_to_fault(int, siginfo_t *, void *)
{
    report_value("host_faults", 1);
}

/* Records for long enough that the runtime notices a new handler. */
static void record_for_a_while(void)
{
    record_scopes("early", 1);
    usleep(30'000);
    record_scopes("early", 1);
}

static void install_handler(void (*handler)(int, siginfo_t *, void *), unsigned flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = (int)(SA_SIGINFO | flags)};

    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGBUS, &action, &previous_action);
}

/* The host installs a handler "before" or "after" its first record, and recovers from a fault. */
CASE(own_handler)
{
    if (argument_is(0, "after")) {
        record_scopes("early", 1);
    }
    install_handler(jump_out, 0);
    record_for_a_while();
    REQUIRE(truncate(find_live_file(), 0) == 0);
    record_late_scopes();
    if (sigsetjmp(jump_buffer, 1) == 0) {
        access_empty_file();
    }
}

/* Must die of SIGBUS, as it does without profiling. */
CASE(fatal_signal)
{
    sigset_t all_signals;

    record_scopes("early", 1);
    sigfillset(&all_signals);
    if (argument_is(0, "chained")) {
        install_handler(chain_to_previous, 0);
    } else if (argument_is(0, "once")) {
        install_handler(return_to_fault, SA_RESETHAND);
    } else if (argument_is(0, "ignored")) {
        signal(SIGBUS, SIG_IGN);
    } else if (argument_is(0, "blocked")) {
        install_handler(return_to_fault, 0);
        pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    }
    record_for_a_while();
    if (argument_is(0, "sent")) {
        kill(getpid(), SIGBUS);
    } else {
        access_empty_file();
    }
}

/* A host that takes all its signals by sigwait() still gets this one. */
CASE(wait_for_signal)
{
    sigset_t all_signals;
    int signal_number;

    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    record_scopes("early", 1);
    kill(getpid(), SIGBUS);
    REQUIRE(sigwait(&all_signals, &signal_number) == 0 && signal_number == SIGBUS);
}
