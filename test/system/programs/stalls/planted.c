/* `planted CAUSE ROUNDS MS [FAST_CALLS]` plants ROUNDS stalls of about MS in the scope "work". */
#include "stalls/planting.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static uint64_t duration;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t request;
static sem_t reply;
static int fds[2];
static char *region;
static size_t region_size;

static uint64_t start_planting(void)
{
    become_ordinary_user();
    duration = parse_argument(1) * MS;
    sem_init(&request, 0, 0);
    sem_init(&reply, 0, 0);
    return parse_argument(0);
}

static void make_fast_calls(void)
{
    warm_up(arguments[2] ? parse_argument(2) : FAST_CALLS_PER_STALL);
}

static void plant(void (*stall)(void))
{
    REPEAT(start_planting(), make_fast_calls(); do_work(stall));
}

/* For each round, a new thread runs helper(). The stall begins when that has posted `reply`. */
static void plant_with_helper(uint64_t rounds, void *(*helper)(void *), void (*stall)(void))
{
    for (uint64_t round = 0; round < rounds; round++) {
        pthread_t thread = start_thread(helper, round);

        wait_for_semaphore(&reply);
        make_fast_calls();
        do_work(stall);
        join_thread(thread);
    }
}

/* Returns once the stat file of the main thread of `pid` contains `state`. */
static void wait_for_state(pid_t pid, const char *state)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);
    for (;; sleep_ns(100 * US)) {
        char text[256] = "";
        int fd = open(path, O_RDONLY);

        REQUIRE(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
        if (strstr(text, state) != nullptr) {
            return;
        }
    }
}

/* A helper's side of a round: returns `duration` after the stall has posted `request` and blocked.
 */
static void let_stall_last(void)
{
    sem_post(&reply);
    wait_for_semaphore(&request);
    wait_for_state(getpid(), ") S ");
    sleep_ns(duration);
}

/* --- lock --- */

static void *hold_mutex(void *)
{
    UCS_PROFILE_SCOPE("maintenance");
    report_value("holder", (uint64_t)gettid());
    pthread_mutex_lock(&mutex);
    UCS_PROFILE_CODE ("rebuild_index") {
        let_stall_last();
    }
    pthread_mutex_unlock(&mutex);
    return nullptr;
}

NOINLINE static void take_mutex(void)
{
    sem_post(&request);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void plant_mutex_wait(const pthread_mutexattr_t *attributes)
{
    uint64_t rounds = start_planting();

    REQUIRE(pthread_mutex_init(&mutex, attributes) == 0);
    report_value("address", (uintptr_t)&mutex);
    plant_with_helper(rounds, hold_mutex, take_mutex);
}

CASE(lock)
{
    plant_mutex_wait(nullptr);
}

#define MUTEX_CASE(name, setter, value)      \
    CASE(name)                               \
    {                                        \
        pthread_mutexattr_t attributes;      \
        pthread_mutexattr_init(&attributes); \
        setter(&attributes, value);          \
        plant_mutex_wait(&attributes);       \
    }

MUTEX_CASE(recursive_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE)
MUTEX_CASE(adaptive_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_ADAPTIVE_NP)
MUTEX_CASE(robust_mutex, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST)
MUTEX_CASE(shared_mutex, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED)
MUTEX_CASE(inheriting_mutex, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT)

/* Where a mutex has its owner, the memory after this futex has the id of a live thread. */
static struct {
    alignas(pthread_mutex_t) uint32_t word;
    uint32_t count;
    uint32_t tid;
    uint32_t rest[7];
} decoy;

static void *wake_decoy(void *)
{
    __atomic_store_n(&decoy.word, 2, __ATOMIC_SEQ_CST);
    decoy.tid = (uint32_t)gettid();
    let_stall_last();
    __atomic_store_n(&decoy.word, 0, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &decoy.word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
    return nullptr;
}

static void wait_for_decoy(void)
{
    sem_post(&request);
    while (__atomic_load_n(&decoy.word, __ATOMIC_SEQ_CST) == 2) {
        syscall(SYS_futex, &decoy.word, FUTEX_WAIT_PRIVATE, 2, nullptr, nullptr, 0);
    }
}

CASE(futex)
{
    uint64_t rounds = start_planting();

    report_value("address", (uintptr_t)&decoy.word);
    plant_with_helper(rounds, wake_decoy, wait_for_decoy);
}

static void *hold_file_lock(void *)
{
    REQUIRE(flock(fds[1], LOCK_EX) == 0);
    let_stall_last();
    REQUIRE(flock(fds[1], LOCK_UN) == 0);
    return nullptr;
}

static void take_file_lock(void)
{
    sem_post(&request);
    REQUIRE(flock(fds[0], LOCK_EX) == 0 && flock(fds[0], LOCK_UN) == 0);
}

CASE(file_lock)
{
    uint64_t rounds = start_planting();

    for (int i = 0; i < 2; i++) {
        REQUIRE((fds[i] = open("locked.db", O_RDWR | O_CREAT, 0600)) >= 0);
    }
    plant_with_helper(rounds, hold_file_lock, take_file_lock);
}

/* --- io --- */

static void *write_late(void *)
{
    let_stall_last();
    REQUIRE(write(fds[1], "x", 1) == 1);
    return nullptr;
}

NOINLINE static void read_byte(void)
{
    char byte;

    sem_post(&request);
    REQUIRE(read(fds[0], &byte, 1) == 1);
}

CASE(io)
{
    uint64_t rounds = start_planting();
    struct stat status;

    REQUIRE(pipe(fds) == 0 && fstat(fds[0], &status) == 0);
    report_value("fd", (uint64_t)fds[0]);
    report_value("inode", status.st_ino);
    plant_with_helper(rounds, write_late, read_byte);
}

static void report_port(const char *key, int fd, struct sockaddr_in *address)
{
    REQUIRE(getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof(*address)}) == 0);
    report_value(key, ntohs(address->sin_port));
}

CASE(tcp)
{
    uint64_t rounds = start_planting();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    REQUIRE(listener >= 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0);
    REQUIRE(listen(listener, 1) == 0 && (fds[0] = socket(AF_INET, SOCK_STREAM, 0)) >= 0);
    report_port("server_port", listener, &address);
    REQUIRE(connect(fds[0], (struct sockaddr *)&address, sizeof(address)) == 0);
    REQUIRE((fds[1] = accept(listener, nullptr, nullptr)) >= 0);
    report_port("client_port", fds[0], &address);
    plant_with_helper(rounds, write_late, read_byte);
}

/* --- sleep, cpu, and several causes --- */

NOINLINE static void take_nap(void)
{
    sleep_ns(duration);
}

CASE(sleeping)
{
    plant(take_nap);
}

static void take_short_naps(void)
{
    for (uint64_t end = now_ns() + duration; now_ns() < end;) {
        sleep_ns(200 * US);
    }
}

CASE(short_sleeps)
{
    plant(take_short_naps);
}

static void compute(void)
{
    burn_cpu(duration);
}

CASE(cpu)
{
    report_value("function", (uintptr_t)burn_cpu);
    plant(compute);
}

static void compute_sleep_and_lock(void)
{
    uint64_t start = now_ns();

    burn_cpu(duration);
    report_value("cpu", now_ns() - start);
    OUTER("sleep", sleep_ns(2 * duration));
    OUTER("lock", take_mutex());
}

CASE(mixed)
{
    plant_with_helper(start_planting(), hold_mutex, compute_sleep_and_lock);
}

/* --- page_faults and syscall --- */

static void map_region(size_t size, int flags)
{
    region_size = size;
    region =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    REQUIRE(region != MAP_FAILED);
}

static void touch_pages(void)
{
    uint64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + duration;
    size_t page_size = (size_t)getpagesize();
    size_t count = 0;

    for (; count < region_size / page_size &&
           (count % 256 != 0 || read_clock(CLOCK_THREAD_CPUTIME_ID) < end);
         count++) {
        ((volatile char *)region)[count * page_size] = 1;
    }
    report_value("faults", count);
}

CASE(page_faults)
{
    REQUIRE(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    REPEAT(start_planting(), map_region(1U << 30, MAP_NORESERVE); make_fast_calls();
           do_work(touch_pages); munmap(region, region_size));
}

/* Maps one small file many times, which makes many page table entries from little memory. It takes
 * about `duration` to unmap them, or to copy them in fork(). */
static void map_many_pages(void)
{
    constexpr size_t FILE_SIZE = 8 << 20;
    static int fd;

    if (fd == 0) {
        REQUIRE((fd = memfd_create("pages", 0)) > 0 && ftruncate(fd, FILE_SIZE) == 0);
    }
    map_region(duration / MS * 16 * FILE_SIZE, MAP_NORESERVE);
    for (char *at = region; at < region + region_size; at += FILE_SIZE) {
        REQUIRE(mmap(at, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0) == at);
        /* fork() copies the page tables only of a mapping that has a private page. */
        REQUIRE(madvise(at, FILE_SIZE, MADV_POPULATE_READ) == 0);
        *at = 1;
    }
}

#ifdef __x86_64__
/* Reaches munmap() as glibc's free() does: by a tail call that is not its last instruction. */
int unmap_pages(void *address, size_t size);
__asm__(".pushsection .text; unmap_pages: .cfi_startproc; test %rdi, %rdi; jz 1f;"
        "jmp munmap@PLT; 1: ret; .cfi_endproc; .popsection");
#else
#define unmap_pages munmap
#endif

NOINLINE static void unmap_region(bool should_unmap)
{
    UCS_PROFILE_SCOPE("work");
    REQUIRE(!should_unmap || unmap_pages(region, region_size) == 0);
}

CASE(unmapping)
{
    for (uint64_t rounds = start_planting(); rounds > 0; rounds--) {
        map_many_pages();
        REPEAT(FAST_CALLS_PER_STALL, unmap_region(false));
        unmap_region(true);
    }
}

static pid_t child;

NOINLINE static void start_child(void)
{
    if ((child = fork()) == 0) {
        _exit(0);
    }
}

CASE(forking)
{
    uint64_t rounds = start_planting();

    map_many_pages();
    REPEAT(rounds, make_fast_calls(); do_work(start_child); await_child(child));
}

/* --- preempted and stopped --- */

static void *compete_for_cpu(void *)
{
    while (!is_stopped()) {
    }
    return nullptr;
}

static void yield_repeatedly(void)
{
    for (uint64_t end = now_ns() + duration; now_ns() < end;) {
        sched_yield();
    }
}

CASE(preempted)
{
    cpu_set_t cpus;
    pthread_t competitor;

    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    REQUIRE(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
    competitor = start_thread(compete_for_cpu, 0);
    plant(yield_repeatedly);
    stop_and_join(competitor);
}

static void stop_process(void)
{
    REQUIRE(write(fds[1], "x", 1) == 1 && raise(SIGSTOP) == 0);
}

CASE(stopping)
{
    uint64_t rounds = start_planting();
    char byte;

    REQUIRE(pipe(fds) == 0);
    if ((child = fork()) == 0) {
        for (close(fds[1]); read(fds[0], &byte, 1) == 1; kill(getppid(), SIGCONT)) {
            wait_for_state(getppid(), ") T ");
            sleep_ns(duration);
        }
        _exit(0);
    }
    /* On a busy core the watchdog needs some milliseconds to run between two stops. */
    REPEAT(rounds, make_fast_calls(); sleep_ns(MS); do_work(stop_process); sleep_ns(10 * MS));
    close(fds[1]);
    await_child(child);
}
