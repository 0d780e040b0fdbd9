/* Calls that leave the CPU, for PROFILE_EXTRA. */
#include "cases.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void *record_one_call(void *unused)
{
    record_call(0);
    return unused;
}

CASE(blocked)
{
    record_call(0);
    OUTER("sleeper", UCS_PROFILE_CODE ("sleeper", spin(10 * MS); usleep(40000)));
}

/* More switches in one call than a small perf ring holds. */
CASE(many_sleeps)
{
    record_call(0);
    OUTER("sleeper", UCS_PROFILE_CODE ("sleeper", REPEAT(1000, usleep(100))));
}

/* As `blocked`, in a container that allows no perf events. */
CASE(refused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};

    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    join_thread(start_thread(record_one_call, 0));
    blocked();
}

static void *spin_until_stopped(void *unused)
{
    while (!is_stopped()) {
    }
    return unused;
}

static void pin_to_cpu(int cpu)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
}

CASE(preempted)
{
    uint64_t cpu_time;
    pthread_t competitor;

    pin_to_cpu(sched_getcpu());
    record_call(0);
    competitor = start_thread(spin_until_stopped, 0);
    cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    OUTER("preempted", UCS_PROFILE_CODE ("preempted", spin(200 * MS)));
    report_value("cpu", read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
    stop_and_join(competitor);
}

/* Moves to the next CPU in its affinity mask between bursts of short calls. */
CASE(migrating)
{
    cpu_set_t allowed;

    REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    for (int moves = 0, cpu = 0; moves < 20; cpu = (cpu + 1) % CPU_SETSIZE) {
        if (CPU_ISSET(cpu, &allowed)) {
            pin_to_cpu(cpu);
            REPEAT(3000, record_call(0));
            report_value("cpu", cpu);
            moves++;
        }
    }
}
