/* Starts, wakes and ends the runtime's own threads. */
#include "runtime/state/background_thread.h"

#include "runtime/base/warn.h"
#include "runtime/state/process.h"
#include "runtime/state/process_info.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The last thread of a process runs the exit handlers, and that can be a background thread. */
constexpr size_t MIN_STACK_SIZE = 512 << 10;

constexpr int TIME_SLICE_NS = 100000;

/* The writer, the ticker, and the watchdog with its proxy. */
constexpr unsigned MAX_THREADS = 4;

typedef struct {
    void *(*run)(void *); /* nullptr if the slot is free */
    void *argument;
} thread_slot_t;

static thread_local thread_slot_t *own_slot;

static struct UCSPROF_PAGE_ALIGNED {
    thread_slot_t slots[MAX_THREADS];
    uint32_t count;
    uint32_t writer_has_work; /* futex */
} background_threads;
UCSPROF_WIPE_ON_FORK(background_threads);

static int add_tls_size(struct dl_phdr_info *module, size_t, void *stack_size)
{
    for (int i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS) {
            *(size_t *)stack_size += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
        }
    }
    return 0;
}

/* The default stack of 8 MiB would exceed the default limit of mlockall(). glibc takes a thread's
 * TLS out of its stack. The result is cached, because a forked child must not take the loader's
 * lock. */
static size_t get_stack_size(void)
{
    static size_t stack_size;

    if (stack_size == 0) {
        stack_size = MIN_STACK_SIZE;
        dl_iterate_phdr(add_tls_size, &stack_size);
    }
    return stack_size;
}

void ucsprof_background_thread_note_exit(void)
{
    if (own_slot != nullptr) {
        RELEASE(own_slot->run, nullptr);
        own_slot = nullptr;
    }
}

bool ucsprof_background_threads_have_exited(void)
{
    for (unsigned i = 0; i < MAX_THREADS; i++) {
        if (ACQUIRE(background_threads.slots[i].run) != nullptr) {
            return false;
        }
    }
    return true;
}

static void *run_thread(void *slot)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    own_slot = slot;
    LOAD(own_slot->run)(own_slot->argument);
    ucsprof_background_thread_note_exit();
    return nullptr;
}

/* Returns nullptr if all slots are in use. */
static thread_slot_t *claim_slot(void *(*run)(void *), void *argument)
{
    for (unsigned i = 0; i < MAX_THREADS; i++) {
        thread_slot_t *slot = &background_threads.slots[i];

        if (COMPARE_EXCHANGE(slot->run, &(typeof(run)){nullptr}, run)) {
            slot->argument = argument;
            return slot;
        }
    }
    return nullptr;
}

bool ucsprof_background_thread_start(void *(*run)(void *), void *argument, const char *purpose)
{
    thread_slot_t *slot = claim_slot(run, argument);
    pthread_attr_t attributes;
    pthread_t thread;
    int error;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, get_stack_size());
    error = slot ? pthread_create(&thread, &attributes, run_thread, slot) : EAGAIN;
    pthread_attr_destroy(&attributes);
    if (error == EINVAL) {
        /* The TLS of another link namespace is not counted, and can leave the stack too small. */
        error = pthread_create(&thread, nullptr, run_thread, slot);
    }
    if (error != 0) {
        if (slot != nullptr) {
            RELEASE(slot->run, nullptr);
        }
        ucsprof_warn("cannot start a thread for %s: %s", purpose, ucsprof_get_error_text(error));
        return false;
    }
    pthread_detach(thread);
    ADD(background_threads.count, 1);
    return true;
}

void ucsprof_background_thread_request_short_slice(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {};

    prctl(PR_SET_TIMERSLACK, 1000);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0 &&
        (attributes.policy == SCHED_OTHER || attributes.policy == SCHED_BATCH)) {
        attributes.policy = SCHED_OTHER;
        attributes.runtime = TIME_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

bool ucsprof_background_thread_should_exit(void)
{
    /* The main thread stays a zombie, and is counted, until the process exits. */
    bool should_exit =
        ACQUIRE(ucsprof_process.state) == UCSPROF_STATE_LOST ||
        (ucsprof_read_stat_field(UCSPROF_STAT_STATE) == 'Z' &&
         ucsprof_read_stat_field(UCSPROF_STAT_THREAD_COUNT) <= 1 + LOAD(background_threads.count));

    ADD(background_threads.count, -(uint32_t)should_exit);
    return should_exit;
}

void ucsprof_futex_wait(uint32_t *futex, uint32_t value, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / UCSPROF_SECOND),
                               (long)(timeout_ns % UCSPROF_SECOND)};

    syscall(SYS_futex, futex, FUTEX_WAIT_PRIVATE, value, &timeout, nullptr, 0);
}

void ucsprof_futex_wake(uint32_t *futex)
{
    int saved_errno = errno;

    syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
    errno = saved_errno;
}

void ucsprof_writer_thread_wake(void)
{
    if (__atomic_exchange_n(&background_threads.writer_has_work, 1, __ATOMIC_SEQ_CST) == 0) {
        ucsprof_futex_wake(&background_threads.writer_has_work);
    }
}

bool ucsprof_writer_thread_wait(uint64_t timeout_ns)
{
    ucsprof_futex_wait(&background_threads.writer_has_work, 0, timeout_ns);
    return __atomic_exchange_n(&background_threads.writer_has_work, 0, __ATOMIC_SEQ_CST);
}
