/* Hosts that restrict themselves or have unusual process state. */
#include "cases.h"

#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define NOBODY 65534

static void *record_many_scopes(void *unused)
{
    record_scopes("after", 1'000'000);
    return unused;
}

/* Applies each of the arguments closefrom, chroot and setuid, then makes the live file grow. */
CASE(restrict_self)
{
    record_scopes("before", 1);
    for (char **action = arguments; *action != nullptr; action++) {
        if (strcmp(*action, "closefrom") == 0) {
            closefrom(STDERR_FILENO + 1);
        } else if (strcmp(*action, "chroot") == 0) {
            REQUIRE(chroot("jail") == 0 && chdir("/") == 0);
        } else {
            REQUIRE(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        }
    }
    join_thread(start_thread(record_many_scopes, 0));
}

/* Fills a ring after mlockall(), then needs 1 MiB of locked memory for itself. */
CASE(lock_memory)
{
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    record_many_scopes(nullptr);
    REQUIRE(mmap(nullptr, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static uintptr_t handler_frame;

static void measure_frame(int)
{
    handler_frame = (uintptr_t)__builtin_frame_address(0);
}

static void record_in_handler(int)
{
    REPEAT(100'000, UCS_PROFILE_SCOPE("handler"));
    /* Until the history has been flushed. */
    for (time_t second = time(nullptr); time(nullptr) == second;) {
        UCS_PROFILE_SCOPE("flushed");
    }
    UCS_PROFILE_REQUEST_NEW(&handler_frame, "request", 1);
    UCS_PROFILE_REQUEST_FREE(&handler_frame);
    UCS_PROFILE_COUNTER("counter", 1);
}

static void raise_on_stack(void (*handler)(int), char *stack, size_t size)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, nullptr) == 0);
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                      nullptr) == 0);
    raise(SIGUSR1);
}

/* The first record comes from a handler on a sigaltstack. Reports how much of the stack the handler
 * used, which excludes the kernel's signal frame. */
CASE(first_record_on_signal_stack)
{
    static char stack[1 << 17];
    size_t unused = 0;

    /* Binds the symbol, and leaves less than 0.1 s of the current second. */
    while (time(nullptr) > 0 && read_clock(CLOCK_REALTIME) % (1000 * MS) < 900 * MS) {
        usleep(10'000);
    }
    raise_on_stack(measure_frame, stack, sizeof(stack));
    memset(stack, 0xa5, sizeof(stack));
    raise_on_stack(record_in_handler, stack, sizeof(stack));
    while (stack[unused] == (char)0xa5) {
        unused++;
    }
    report_value("stack_used", handler_frame - (uintptr_t)&stack[unused]);
}

static void *record_every_kind(void *unused)
{
    int request;

    for (uint64_t start = now_ns(); now_ns() - start < 20 * MS;) {
        UCS_PROFILE_SCOPE("scope");
        UCS_PROFILE_REQUEST_NEW(&request, "request", 1);
        UCS_PROFILE_REQUEST_EVENT(&request, "stage", 1);
        UCS_PROFILE_REQUEST_FREE(&request);
        UCS_PROFILE_COUNTER("integer", 7);
        UCS_PROFILE_COUNTER("double", 0.1);
    }
    record_call(6 * MS);
    return unused;
}

static void use_whole_interface(void)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};

    record_every_kind(nullptr);
    join_thread(start_thread(record_every_kind, 0));
    ucsprof_pause();
    ucsprof_resume();
    REQUIRE(ucsprof_filter("-none") == 0);
    REQUIRE(ucsprof_measure("scope", &measurement) == 0);
    REQUIRE(ucsprof_report(open("/dev/null", O_WRONLY)) == 0);
    REQUIRE(ucsprof_dump("dump.prof") == 0);
    REQUIRE(ucsprof_reset() == 0);
    record_every_kind(nullptr);
}

/* With the argument "trap", every floating-point exception traps where the processor can. */
CASE(floating_point)
{
    REQUIRE(fesetround(FE_UPWARD) == 0 && feclearexcept(FE_ALL_EXCEPT) == 0);
    if (argument_is(0, "trap")) {
        feenableexcept(FE_ALL_EXCEPT);
    }
    use_whole_interface();
    REPEAT(1000, UCS_PROFILE_COUNTER("ratio", remaining_ % 3 ? __builtin_nans("") : 1.0));
    report_value("raised", (uint64_t)fetestexcept(FE_ALL_EXCEPT));
    report_value("rounds_upward", fegetround() == FE_UPWARD);
}

static void report_forbidden_call(int, siginfo_t *info, void *)
{
    report_value("forbidden", (uint64_t)info->si_syscall);
    _exit(0);
}

/* The arguments are the numbers of the allowed system calls. The runtime starts under the filter.
 */
CASE(seccomp)
{
    struct sock_filter filter[512] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog program = {1, filter};
    pid_t child;

    for (int i = 0; arguments[i] != nullptr; i++) {
        filter[program.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                                             (uint32_t)parse_argument(i), 0, 1);
        filter[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    filter[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
    sigaction(SIGSYS,
              &(struct sigaction){.sa_sigaction = report_forbidden_call, .sa_flags = SA_SIGINFO},
              nullptr);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    REQUIRE(ucsprof_start(&(ucsprof_settings_t){.size = sizeof(ucsprof_settings_t),
                                                .mode = getenv("START_MODE")}) == 0);
    use_whole_interface();
    REPEAT(2, {
        if ((child = fork()) == 0) {
            record_call(0);
            _exit(0);
        }
        await_child(child);
    });
    report_value("finished", 1);
}

/* Prints the report of one scope per argument. */
CASE(report_names)
{
    for (char **name = arguments; *name != nullptr; name++) {
        record_scopes(*name, 1);
    }
}
