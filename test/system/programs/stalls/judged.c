/* Long calls that are or are not stalls, and stalls in unusual hosts. */
#include "stalls/planting.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

/* On a loaded machine the watchdog can wait some 30 ms for a CPU. */
static uint64_t nap_ns = 100 * MS;

static void take_nap(void)
{
    sleep_ns(nap_ns);
}

static void compute(void)
{
    burn_cpu(60 * MS);
}

static void plant(void (*stall)(void))
{
    warm_up(FAST_CALLS_PER_STALL);
    do_work(stall);
}

CASE(first_call)
{
    do_work(take_nap);
}

CASE(always_slow)
{
    nap_ns = 20 * MS;
    REPEAT(12, do_work(take_nap));
    nap_ns = 150 * MS;
    do_work(take_nap);
}

CASE(event_loop)
{
    UCS_PROFILE_SCOPE("main");
    REPEAT(60, record_scopes("event", 1); sleep_ns(5 * MS));
}

static void handle_request(bool has_slow_child, bool is_slow)
{
    UCS_PROFILE_SCOPE("request");
    do_work(has_slow_child ? take_nap : nullptr);
    if (is_slow) {
        burn_cpu(60 * MS);
    }
}

CASE(nested)
{
    REPEAT(FAST_CALLS_PER_STALL, handle_request(false, false));
    handle_request(true, parse_argument(0));
}

static void flush_if_due(bool is_due)
{
    UCS_PROFILE_SCOPE("request");
    if (is_due) {
        do_work(take_nap);
    }
}

CASE(rare_slow_child)
{
    nap_ns = 50 * MS;
    REPEAT(
        8, for (unsigned i = 1; i <= FAST_CALLS_PER_STALL;
                i++) { flush_if_due(i == FAST_CALLS_PER_STALL); });
}

static void *park(void *)
{
    do_work(take_nap);
    return nullptr;
}

CASE(parked)
{
    nap_ns = 400 * MS;
    run_threads(park, parse_argument(0));
}

/* A short stall at a rare site and a long one, and then more short ones than fit. */
CASE(flood)
{
    UCS_PROFILE_CODE ("rare") {
        sleep_ns(3 * MS);
    }
    nap_ns = 100 * MS;
    plant(take_nap);
    nap_ns = 2100 * US;
    REPEAT(340, plant(take_nap));
}

CASE(reset)
{
    plant(compute);
    REQUIRE(ucsprof_reset() == 0);
    plant(take_nap);
}

CASE(dump)
{
    plant(take_nap);
    REQUIRE(ucsprof_dump("dump.prof") == 0);
}

CASE(on_track)
{
    ucsprof_track_t *track = ucsprof_track_create("fibers", "fiber");

    REQUIRE(ucsprof_track_switch(track) == 0);
    plant(take_nap);
    REQUIRE(ucsprof_track_destroy(track) == 0);
}

CASE(in_child)
{
    pid_t pid;

    plant(compute);
    if ((pid = fork()) == 0) {
        plant(take_nap);
        exit(0); // NOLINT(concurrency-mt-unsafe): the child has one thread of its own.
    }
    report_value("child", (uint64_t)pid);
    await_child(pid);
}

static void *plant_nap(void *)
{
    plant(take_nap);
    return nullptr;
}

/* The buffered line is written only if the exit handlers have the program's descriptors. */
CASE(main_exits_first)
{
    printf("buffered 1\n");
    start_thread(plant_nap, 0);
    pthread_exit(nullptr);
}

/* While the watchdog reads /proc, every open() must return the lowest free descriptor. */
static void reuse_descriptors(void)
{
    for (uint64_t end = now_ns() + 100 * MS; now_ns() < end;) {
        closefrom(3);
        REQUIRE(open("/dev/null", O_RDONLY) == 3 && fcntl(3, F_GETFD) == 0);
    }
}

CASE(closing_descriptors)
{
    plant(reuse_descriptors);
    plant(take_nap);
}

static void take_nap_with_secret(void)
{
    volatile char secret[32];

    for (size_t i = 0; i < sizeof(secret); i++) {
        secret[i] = (char)('a' + i % 8);
    }
    take_nap();
    REQUIRE(secret[0] == 'a');
}

CASE(secret)
{
    plant(take_nap_with_secret);
}

/* The first plugin sleeps. The second then takes its addresses, for the rest of the stall. */
static void replace_plugin(void)
{
    void *plugin = dlopen(arguments[0], RTLD_NOW);

    REQUIRE(plugin != nullptr);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    REQUIRE(dlclose(plugin) == 0 && dlopen(arguments[1], RTLD_NOW) != nullptr);
    take_nap();
}

CASE(replacing_plugin)
{
    plant(replace_plugin);
}

static void run_both_plugins(void)
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);

        REQUIRE(plugin != nullptr);
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
        REQUIRE(dlclose(plugin) == 0);
    }
}

CASE(two_plugins)
{
    plant(run_both_plugins);
}

CASE(nap_and_compute)
{
    plant(take_nap);
    plant(compute);
}

/* Runs nap_and_compute where the system call that the argument names fails with EPERM. */
CASE(refusing)
{
    unsigned number = argument_is(0, "perf_event_open")    ? SYS_perf_event_open
                      : argument_is(0, "process_vm_readv") ? SYS_process_vm_readv
                                                           : SYS_close_range;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

    REQUIRE(setenv("PROFILE_EXTRA", "stalls", 1) == 0); // NOLINT(concurrency-mt-unsafe)
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
    REQUIRE(execl("/proc/self/exe", "judged", "nap_and_compute", nullptr) == 0);
}

/* The kernel then gives the files in /proc/self to root. */
CASE(not_dumpable)
{
    become_ordinary_user();
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    nap_and_compute();
}

static void write_cpu_stat(uint64_t throttled_us)
{
    FILE *file = fopen(arguments[0], "w");

    REQUIRE(file != nullptr);
    fprintf(file, "nr_throttled 1\nthrottled_usec %" PRIu64 "\n", throttled_us);
    fclose(file);
}

static void *compete_for_cpu(void *)
{
    while (!is_stopped()) {
    }
    return nullptr;
}

static void wait_for_cpu(void)
{
    for (uint64_t end = now_ns() + 80 * MS; now_ns() < end;) {
        sched_yield();
    }
    write_cpu_stat(30'000);
}

/* The argument is the path of a mock of the cgroup's cpu.stat. */
CASE(throttled)
{
    cpu_set_t cpus;
    pthread_t competitor;

    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    REQUIRE(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
    competitor = start_thread(compete_for_cpu, 0);
    plant(wait_for_cpu);
    stop_and_join(competitor);
}
