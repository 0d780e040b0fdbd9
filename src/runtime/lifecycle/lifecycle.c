/* Drives the runtime through the process's life cycle: load, first record, fork and exit. */
#include "runtime/state/process.h"

#include "format/control.h"
#include "runtime/base/host_libc.h"
#include "runtime/base/private_stack.h"
#include "runtime/buffers/thread_slots.h"
#include "runtime/buffers/ticker.h"
#include "runtime/lifecycle/recovery.h"
#include "runtime/output/children.h"
#include "runtime/output/create.h"
#include "runtime/output/trigger_snapshot.h"
#include "runtime/output/update.h"
#include "runtime/output/writer_thread.h"
#include "runtime/record/cost.h"
#include "runtime/record/variant.h"
#include "runtime/stack/preemption.h"
#include "runtime/stalls/watchdog.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/state/process_info.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/thread/thread.h"
#include "runtime/thread/thread_exit.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CONFIG_UNREAD,
    CONFIG_READING,
    CONFIG_OFF,
    CONFIG_ON
};

constexpr uint64_t OPEN_RETRY_INTERVAL_NS = UCSPROF_SECOND / 10;

constexpr long RESTART_POLL_INTERVAL_NS = 10'000'000;
constexpr unsigned MAX_RESTART_POLLS = 400;

static int config_state = CONFIG_UNREAD;
static bool has_process_hooks;
static uint32_t last_generation;       /* the parent's; no site has seen a later one */
static ucsprof_control_t *own_control; /* in a new child, still the parent's */
static thread_local bool is_configuring;

/* Each page that a new child writes to, and each libc function that it calls, costs a page fault.
 * So this stores only what differs. */
static void inherit_settings(const ucsprof_control_t *control, uint32_t generation)
{
    const char *filter = ucsprof_control_get_filter(control, generation);

    if (!(ucsprof_config.mode & UCSPROF_MODE_PAUSED) != !(generation & UCSPROF_GENERATION_PAUSED)) {
        ucsprof_config.mode ^= UCSPROF_MODE_PAUSED;
    }
    if (filter[0] != '\0' || ucsprof_config.filter[0] != '\0') {
        memcpy(ucsprof_config.filter, filter, UCSPROF_FILTER_MAX - 1);
    }
}

/* A child starts paused and filtered as its parent was, and keeps nothing else of its file. */
static void detach_from_parent(void)
{
    if (own_control != nullptr) {
        last_generation = LOAD(own_control->generation);
        inherit_settings(own_control, last_generation);
        ucsprof_publish_site_key(true, &ucsprof_closed_site_key);
        ucsprof_output_close_inherited();
        own_control = nullptr;
    }
}

static void prepare_fork(void)
{
    int saved_errno = errno;

    ucsprof_children_prepare_fork();
    errno = saved_errno;
    ucsprof_recovery_prepare_fork();
    if (ucsprof_is_open()) {
        ucsprof_live_file_verify(&ucsprof_allocator.live_file);
        STORE(ucsprof_process.control->last_fork, ucsprof_read_clock_ns(CLOCK_REALTIME));
    }
    ucsprof_watchdog_begin_fork((uintptr_t)__builtin_return_address(0),
                                (uintptr_t)__builtin_dwarf_cfa());
}

static void reset_child(void)
{
    ucsprof_control_t *parent_control = own_control;
    int saved_errno = errno;

    detach_from_parent();
    ucsprof_fork_locals_wipe();
    ucsprof_slots_wipe();
    if (parent_control != nullptr && !ucsprof_recovery_adopt_interrupted_record(parent_control)) {
        munmap(parent_control, UCSPROF_CONTROL_SIZE);
    }
    errno = saved_errno;
}

static bool install_process_hooks(void)
{
    int error;

    ucsprof_host_libc_init();
    error = ucsprof_threads_prepare()
                ?: ucsprof_host_libc.register_atfork(prepare_fork, ucsprof_watchdog_end_fork,
                                                     reset_child, nullptr);
    if (error != 0) {
        ucsprof_warn("cannot start: %s; profiling is off", ucsprof_get_error_text(error));
        return false;
    }
    ucsprof_fork_locals_init();
    ucsprof_process_set_original();
    has_process_hooks = true;
    return true;
}

/* Does in advance what is unsafe at a first record, which may come from a signal handler or
 * malloc(). */
static bool apply_settings(void)
{
    ucsprof_signal_guard_t guard;

    if (ucsprof_config.mode == 0 || (!has_process_hooks && !install_process_hooks())) {
        return false;
    }
    ucsprof_stderr_init();
    ucsprof_clock_select();
    ucsprof_select_variant();
    ucsprof_cost_measure();
    ucsprof_preemption_init();
    ucsprof_process_info_init(&ucsprof_process_info);
    ucsprof_lock(&guard);
    ucsprof_writer_thread_start(ucsprof_output_needs_remote_live_file());
    ucsprof_unlock(&guard);
    ucsprof_ticker_start(&ucsprof_ticker);
    ucsprof_watchdog_start();
    return true;
}

/* Acquires the exclusive right to configure, spinning if needed. Returns the previous state. */
static int begin_configuring(ucsprof_signal_guard_t *guard)
{
    int state;

    ucsprof_signal_guard_enter(guard);
    while ((state = __atomic_exchange_n(&config_state, CONFIG_READING, __ATOMIC_ACQUIRE)) ==
           CONFIG_READING) {
        sched_yield();
    }
    is_configuring = true;
    return state;
}

static void end_configuring(const ucsprof_signal_guard_t *guard, bool is_on)
{
    is_configuring = false;
    ucsprof_publish_site_key(is_on, LOAD(ucsprof_hot.site_key));
    RELEASE(config_state, is_on ? CONFIG_ON : CONFIG_OFF);
    ucsprof_signal_guard_exit(guard);
}

static bool configure_once(void)
{
    ucsprof_signal_guard_t guard;
    int state = ACQUIRE(config_state);

    if (state >= CONFIG_OFF || is_configuring) {
        return state == CONFIG_ON;
    }
    state = begin_configuring(&guard);
    if (state == CONFIG_UNREAD) {
        ucsprof_settings_read(nullptr, &ucsprof_config);
        state = apply_settings() ? CONFIG_ON : CONFIG_OFF;
    }
    end_configuring(&guard, state == CONFIG_ON);
    return state == CONFIG_ON;
}

/* Two modules may each hold a copy of the runtime and share the site of an inline function. Their
 * generations start far apart, so that neither accepts the other's site state. The result is not 0.
 */
static uint32_t get_initial_generation(void)
{
    return (uint32_t)(ucsprof_mix(0, (uintptr_t)&last_generation) >> 33) | UCSPROF_GENERATION_STEP;
}

static void init_control(ucsprof_control_t *control)
{
    /* Such a process, like a child, has missed earlier records. */
    bool is_late = ucsprof_process.retry_time_ns != 0 || ucsprof_process.has_restarted;

    control->generation =
        (last_generation ?: get_initial_generation()) & ~(uint32_t)UCSPROF_GENERATION_PAUSED;
    control->control_change_count = ucsprof_process.is_child || is_late;
    if (is_late) {
        control->start = ucsprof_read_ticks();
    }
    ucsprof_control_set_filter(control, ucsprof_config.filter);
    ucsprof_process.first_generation = control->generation;
    ucsprof_control_set_paused(control, ucsprof_config.mode & UCSPROF_MODE_PAUSED);
    control->pauses[0].begin = control->start;
}

/* Stores 0 or a negative errno in the int at `result`. */
static void open_files(void *result)
{
    int *error = result;

    detach_from_parent();
    ucsprof_process.pid = getpid();
    ucsprof_process.is_child = ucsprof_is_child();
    *error = ucsprof_output_create(init_control);
    if (ucsprof_is_disk_full(*error)) {
        STORE(ucsprof_process.retry_time_ns,
              ucsprof_read_clock_ns(CLOCK_MONOTONIC_COARSE) + OPEN_RETRY_INTERVAL_NS);
        RELEASE(ucsprof_process.state, UCSPROF_STATE_CLOSED);
        return;
    }
    if (*error != 0) {
        ucsprof_publish_site_key(false, &ucsprof_closed_site_key);
        RELEASE(ucsprof_process.state, UCSPROF_STATE_FAILED);
        return;
    }
    own_control = ucsprof_process.control;
    ucsprof_recovery_start();
    ucsprof_publish_site_key(true, &ucsprof_process.control->site_key);
    RELEASE(ucsprof_process.state, UCSPROF_STATE_OPEN);
    ucsprof_writer_thread_start(ucsprof_files.is_live_file_remote);
    ucsprof_ticker_start(&ucsprof_ticker);
    ucsprof_watchdog_start();
}

/* Forgets the lost live file and all that refers to it, as a forked child forgets its parent's. */
static void prepare_restart(void *)
{
    ucsprof_output_discard_if_empty();
    ucsprof_fork_locals_restart();
    ucsprof_process.has_restarted = true;
}

/* Returns 0 if the files are open afterwards, whichever thread opened them. */
static int open_once(void)
{
    ucsprof_signal_guard_t guard;
    int error;

    ucsprof_lock(&guard);
    error = ucsprof_process.state == UCSPROF_STATE_OPEN ? 0 : -EIO;
    if (ucsprof_process.state == UCSPROF_STATE_LOST && ucsprof_recovery_can_restart()) {
        ucsprof_call_on_private_stack(prepare_restart, nullptr);
    }
    if (ucsprof_process.state == UCSPROF_STATE_CLOSED) {
        RELEASE(ucsprof_process.state, UCSPROF_STATE_OPENING);
        ucsprof_call_on_private_stack(open_files, &error);
    }
    ucsprof_unlock(&guard);
    return error;
}

static bool may_open(void)
{
    uint64_t retry_time_ns = LOAD(ucsprof_process.retry_time_ns);

    return ACQUIRE(ucsprof_process.state) != UCSPROF_STATE_FAILED &&
           (retry_time_ns == 0 || ucsprof_read_clock_ns(CLOCK_MONOTONIC_COARSE) >= retry_time_ns);
}

bool ucsprof_initialize(ucsprof_init_level_t level)
{
    return configure_once() && (level == UCSPROF_INIT_SETTINGS || (may_open() && open_once() == 0));
}

/* The settings change only under the lock and with no file open, so no record sees them change. */
static int replace_settings(const ucsprof_settings_t *settings)
{
    static ucsprof_config_t config;

    if (ucsprof_is_open() || ucsprof_process.state == UCSPROF_STATE_LOST) {
        return -EALREADY;
    }
    if (!ucsprof_settings_read(settings, &config) || config.mode == 0) {
        return -EINVAL;
    }
    detach_from_parent();
    ucsprof_config = config;
    ucsprof_process.warned_no_space = false;
    STORE(ucsprof_process.retry_time_ns, 0);
    RELEASE(ucsprof_process.state, UCSPROF_STATE_CLOSED);
    return apply_settings() ? 0 : -ENOMEM;
}

int ucsprof_start(const ucsprof_settings_t *settings)
{
    ucsprof_signal_guard_t config_guard;
    ucsprof_signal_guard_t lock_guard;
    bool was_on;
    int result;

    ucsprof_configure();
    was_on = begin_configuring(&config_guard) == CONFIG_ON;
    ucsprof_lock(&lock_guard);
    result = replace_settings(settings);
    ucsprof_unlock(&lock_guard);
    end_configuring(&config_guard, was_on || result == 0);
    if (result == 0) {
        int saved_errno = errno;

        ucsprof_pin_module();
        errno = saved_errno;
    }
    return result ? result : open_once();
}

[[gnu::constructor(101)]] static void initialize_at_load(void)
{
    int saved_errno = errno;

    if (ucsprof_configure()) {
        ucsprof_pin_module();
        /* profile_ctl needs the live file to resume a process that starts paused. */
        if (ucsprof_config.mode & UCSPROF_MODE_PAUSED) {
            ucsprof_open();
        }
    }
    errno = saved_errno;
}

/* Restarts if the live file is lost, so that there is a profile to say so. */
static bool open_for_exit(void)
{
    ucsprof_recovery_check_live_file();
    for (unsigned i = 0; i < MAX_RESTART_POLLS &&
                         ACQUIRE(ucsprof_process.state) == UCSPROF_STATE_LOST && open_once() != 0;
         i++) {
        nanosleep(&(struct timespec){.tv_nsec = RESTART_POLL_INTERVAL_NS}, nullptr);
    }
    return ucsprof_is_open();
}

/* A signal handler can leave a frame for an untimed call that has ended. The next record in the
 * library counts that call, but there is none. */
static void count_ended_calls(void)
{
    const ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (context != nullptr && context->stack.untimed_count > 0) {
        ucsprof_release_context(ucsprof_acquire_context(UCSPROF_CALLER_STACK()));
    }
}

static void finish_files(void *)
{
    /* A child of vfork() shares the parent's state, and must not finish the parent's files. */
    if (LOAD(ucsprof_process.pid) == getpid() && open_for_exit()) {
        count_ended_calls();
        ucsprof_watchdog_flush();
        if (ucsprof_config.report && ucsprof_stderr_is_original()) {
            ucsprof_report(STDERR_FILENO);
        }
        ucsprof_trigger_save_pending();
        ucsprof_output_finish(&ucsprof_files);
    }
    ucsprof_children_finish();
}

/* exit() may be called from a handler on a small sigaltstack. */
static void finish_process(int, void *)
{
    ucsprof_call_on_private_stack(finish_files, nullptr);
}

/* A handler registered now runs after every other destructor, so their scopes still count. */
[[gnu::destructor(101)]] static void register_exit_handler(void)
{
    if (ACQUIRE(config_state) == CONFIG_ON &&
        ucsprof_host_libc.on_exit(finish_process, nullptr) != 0) {
        finish_process(0, nullptr);
    }
}
