/* Records in signal handlers, at old and new sites, while the thread is in the middle of others. */
#include "cases.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static volatile uint64_t handled;

static void record_in_handler(int)
{
    char name[] = {'h', (char)('a' + handled % 26), (char)('a' + handled / 26 % 26), '\0'};
    int saved = errno;

    UCS_PROFILE_CODE ("handler") {
        UCS_PROFILE_SAMPLE(name);
    }
    REQUIRE(errno == saved);
    handled++;
}

static void install_handler(int signal, int flags)
{
    struct sigaction action = {.sa_handler = record_in_handler, .sa_flags = SA_RESTART | flags};

    REQUIRE(sigaction(signal, &action, nullptr) == 0);
}

static void work(uint64_t round)
{
    char name[32];

    UCS_PROFILE_SCOPE("work");
    snprintf(name, sizeof(name), "new%" PRIu64, round % 3000);
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_REQUEST_NEW(name, "request", 0);
    UCS_PROFILE_SAMPLE(name);
    UCS_PROFILE_REQUEST_FREE(name);
    UCS_PROFILE_SCOPE_END("pair");
    free(malloc(1 + round % 5000));
}

CASE(frequent_signals)
{
    struct itimerval timer = {{0, (long)parse_argument(1)}, {0, (long)parse_argument(1)}};
    uint64_t rounds = 0;

    install_handler(SIGALRM, 0);
    setitimer(ITIMER_REAL, &timer, nullptr);
    OUTER("wall", while (handled < parse_argument(0)) { work(rounds++); });
    signal(SIGALRM, SIG_IGN);
    report_value("rounds", rounds);
    report_value("handled", handled);
}

static sigjmp_buf jump_target;

static void jump_from_handler(int signal)
{
    siglongjmp(jump_target, signal);
}

static NOINLINE void work_until_timeout(void)
{
    static const struct itimerval soon = {.it_value.tv_usec = 30};
    static uint64_t round;

    if (sigsetjmp(jump_target, 1) == 0) {
        setitimer(ITIMER_REAL, &soon, nullptr);
        for (;;) {
            UCS_PROFILE_SCOPE("work");
            UCS_PROFILE_SCOPE_BEGIN();
            UCS_PROFILE_REQUEST_NEW(++round % 8 + 1, "request", 0);
            record_scopes("inner", 2);
            UCS_PROFILE_REQUEST_FREE(round % 8 + 1);
            UCS_PROFILE_SCOPE_END("pair");
        }
    }
}

/* Timeouts by a jump out of the handler, mostly from the middle of a record. */
CASE(timeouts)
{
    signal(SIGALRM, jump_from_handler);
    OUTER("outer", REPEAT(parse_argument(0), UCS_PROFILE_CODE ("outer", work_until_timeout())));
    record_scopes("after", 5);
}

/* The very first record, which creates the file, on a small stack of its own. */
CASE(first_on_small_stack)
{
    static char memory[1 << 16];
    stack_t stack = {.ss_sp = memory + sizeof(memory) - parse_argument(0),
                     .ss_size = parse_argument(0)};

    REQUIRE(sigaltstack(&stack, nullptr) == 0);
    install_handler(SIGUSR1, SA_ONSTACK);
    raise(SIGUSR1);
    for (char *below = memory; below < (char *)stack.ss_sp; below++) {
        REQUIRE(*below == 0);
    }
}

/* The handler's stack is above the interrupted scope's, as it would after a longjmp. */
static NOINLINE void interrupted(void)
{
    OUTER("outer", UCS_PROFILE_CODE ("outer", raise(SIGUSR1); spin(MS)));
}

CASE(on_higher_stack)
{
    char memory[1 << 16];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof(memory)};
    stack_t before;

    REQUIRE(sigaltstack(&stack, &before) == 0);
    install_handler(SIGUSR1, SA_ONSTACK);
    interrupted();
    sigaltstack(&before, nullptr);
}

/* Reports the dispositions and the mask before and after recording. */
CASE(untouched)
{
    for (int pass = 0; pass < 2; pass++) {
        uint64_t changed = 0;
        sigset_t mask;

        pthread_sigmask(SIG_BLOCK, nullptr, &mask);
        for (int signal = 1; signal < 32; signal++) {
            struct sigaction action;

            sigaction(signal, nullptr, &action);
            changed |= (uint64_t)(action.sa_handler != SIG_DFL) << signal;
            changed |= (uint64_t)sigismember(&mask, signal) << (32 + signal);
        }
        report_value("changed", changed);
        record_scopes("work", 100000);
    }
}
