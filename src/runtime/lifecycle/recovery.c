/* Handles a fault in the live file. If a page has no disk space, the file moves to shared memory,
 * and the access is repeated. If the file was truncated, the pointers in it are gone as well as the
 * records. Each call that is working on it is then abandoned, and lifecycle.c starts over. */
#include "runtime/lifecycle/recovery.h"

#include "format/control.h"
#include "runtime/base/bus_handler.h"
#include "runtime/base/memory.h"
#include "runtime/base/private_stack.h"
#include "runtime/base/unwind.h"
#include "runtime/base/warn.h"
#include "runtime/buffers/context_cache.h"
#include "runtime/stalls/proxy.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/storage/liveness.h"
#include "runtime/storage/mapping_table.h"
#include "runtime/thread/thread.h"

#include <stdio.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* The time that other threads get to leave the runtime, before its state is wiped. */
constexpr uint64_t RESTART_DELAY_NS = UCSPROF_SECOND;

/* More than the generation can have advanced since it was last seen. */
constexpr uint32_t GENERATION_MARGIN = 1U << 20;

/* A thread may have faulted on a mapping that another thread has replaced since. */
static uint32_t remap_count;
static thread_local uint32_t seen_remap_count;

/* The state of a thread that calls fork(). */
static thread_local struct {
    bool may_be_in_handler; /* found in the parent, where that takes no page fault */
    bool is_in_record;
    ucsprof_thread_slot_t *slot;
    ucsprof_thread_slot_t slot_copy;
} forking_thread;

/* What the latest recovery did. The watchdog has no stderr, and leaves this to another thread. */
static struct UCSPROF_PAGE_ALIGNED {
    bool is_pending;
    char text[1024];
} warning;
UCSPROF_WIPE_ON_FORK(warning);

static void print_pending_warning(void)
{
    if (ACQUIRE(warning.is_pending) && ucsprof_stderr_is_original() &&
        __atomic_exchange_n(&warning.is_pending, false, __ATOMIC_ACQUIRE)) {
        ucsprof_warn("%s", warning.text);
    }
}

static intptr_t return_to_host(void)
{
    int result = ucsprof_abandoned_result;

    ucsprof_abandoned_result = 0;
    ucsprof_background_thread_note_exit();
    ucsprof_unlock_all();
    return result;
}

/* Gives the macros, and a child that is forked before the restart, a control block to read. */
static void replace_control(ucsprof_control_t *control)
{
    uint32_t generation = LOAD(ucsprof_process.seen_generation) + GENERATION_MARGIN;

    if (ucsprof_map_zeros_at(control, UCSPROF_CONTROL_SIZE)) {
        control->header.run = ucsprof_files.run;
        control->generation = generation;
        control->point_count = 1;
        memcpy((char *)ucsprof_control_get_filter(control, generation), ucsprof_config.filter,
               UCSPROF_FILTER_MAX - 1);
    }
}

static void give_up_live_file(ucsprof_live_file_t *live, const char *cause)
{
    bool is_exiting = ucsprof_process.is_exiting;

    STORE(ucsprof_process.retry_time_ns, ucsprof_read_clock_ns(CLOCK_MONOTONIC_COARSE) +
                                             (__libc_single_threaded ? 0 : RESTART_DELAY_NS));
    RELEASE(ucsprof_process.state, is_exiting ? UCSPROF_STATE_FAILED : UCSPROF_STATE_LOST);
    ucsprof_publish_site_key(!is_exiting, &ucsprof_closed_site_key);
    ucsprof_cache_invalidate();
    (void)ucsprof_mapping_table_revoke(live->first_mapping);
    replace_control(live->control);
    ucsprof_liveness_detach(&ucsprof_liveness);
    (void)snprintf(warning.text, sizeof(warning.text),
                   "the live file %.800s %s; the records in it are lost%s", live->file->path, cause,
                   is_exiting ? "" : ", and recording starts again");
    ucsprof_file_discard(live->file);
    ucsprof_writer_thread_wake();
    ucsprof_proxy_stop();
}

/* Notes for a restart what profile_ctl has changed, unless the program has changed it since. */
static void note_external_settings(ucsprof_live_file_t *live)
{
    int fd = ucsprof_file_get_fd(live->file);
    ucsprof_setting_backup_t backup;

    if (ucsprof_control_read_backup(fd, UCSPROF_PAUSED_ATTRIBUTE, LOAD(ucsprof_process.pause_time),
                                    &backup)) {
        ucsprof_note_paused(backup.text[0] == '1');
    }
    if (ucsprof_control_read_backup(fd, UCSPROF_FILTER_ATTRIBUTE, ucsprof_process.filter_time,
                                    &backup)) {
        memcpy(ucsprof_config.filter, backup.text, sizeof(backup.text));
    }
}

static void recover_live_file(ucsprof_live_file_t *live)
{
    char old_path[PATH_MAX];

    note_external_settings(live);
    memcpy(old_path, live->file->path, sizeof(old_path));
    if (ucsprof_live_file_is_damaged(live)) {
        give_up_live_file(live, "was truncated or overwritten");
    } else if (ucsprof_live_file_move(live, UCSPROF_SHARED_MEMORY_DIRECTORY "/") != 0) {
        give_up_live_file(live, "cannot be written, nor moved to " UCSPROF_SHARED_MEMORY_DIRECTORY);
    } else {
        (void)snprintf(warning.text, sizeof(warning.text),
                       "cannot write to the live file %.800s, as on a full disk after a reflink "
                       "copy; recording continues in %.100s",
                       old_path, live->file->path);
    }
    STORE(ucsprof_process.warned_no_space, true);
    RELEASE(warning.is_pending, true);
    print_pending_warning();
    remap_count++;
}

typedef struct {
    void *address;
    bool is_handled;
} fault_t;

static void resolve_fault(void *argument)
{
    ucsprof_live_file_t *live = &ucsprof_allocator.live_file;
    fault_t *fault = argument;
    size_t page_size = (size_t)getpagesize();
    ucsprof_signal_guard_t guard;
    bool is_remapped;
    bool is_lost;

    ucsprof_lock(&guard);
    if (ucsprof_is_open() && ucsprof_live_file_contains(live, fault->address) &&
        seen_remap_count == remap_count) {
        recover_live_file(live);
    }
    is_lost = !ucsprof_is_open() || !ucsprof_live_file_contains(live, fault->address);
    is_remapped = seen_remap_count != remap_count;
    seen_remap_count = remap_count;
    ucsprof_unlock(&guard);
    /* The code that the macros compile into the host cannot be abandoned. It finds no pointer in
     * the file, so it can go on with zeros. */
    fault->is_handled =
        (is_lost && ucsprof_abandon_interrupted_call(return_to_host)) || is_remapped ||
        (is_lost && ucsprof_map_zeros_at(
                        (char *)fault->address - (uintptr_t)fault->address % page_size, page_size));
}

static bool handle_fault(void *address)
{
    fault_t fault = {.address = address};

    /* The host's faults must not wait for the lock. */
    if (ucsprof_mapping_table_find(address) >= 0 ||
        ucsprof_live_file_contains(&ucsprof_allocator.live_file, address)) {
        ucsprof_call_on_private_stack(resolve_fault, &fault);
    }
    return fault.is_handled;
}

void ucsprof_recovery_start(void)
{
    ucsprof_bus_handler_install(handle_fault);
    ucsprof_note_generation();
}

void ucsprof_recovery_refresh(void)
{
    ucsprof_signal_guard_t guard;

    ucsprof_note_generation();
    print_pending_warning();
    ucsprof_bus_handler_unblock();
    if (!ucsprof_bus_handler_is_installed()) {
        ucsprof_lock(&guard);
        ucsprof_bus_handler_install(handle_fault);
        ucsprof_unlock(&guard);
    }
}

void ucsprof_recovery_check_live_file(void)
{
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    if (ucsprof_is_open() && ucsprof_live_file_is_damaged(&ucsprof_allocator.live_file)) {
        recover_live_file(&ucsprof_allocator.live_file);
    }
    print_pending_warning();
    ucsprof_unlock(&guard);
}

bool ucsprof_recovery_can_restart(void)
{
    uint64_t now_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC_COARSE);

    print_pending_warning();
    if (now_ns < ucsprof_process.retry_time_ns) {
        return false;
    }
    if (!ucsprof_background_threads_have_exited()) {
        ucsprof_proxy_stop();
        STORE(ucsprof_process.retry_time_ns, now_ns + RESTART_DELAY_NS / 10);
        return false;
    }
    return true;
}

/* The kernel blocks a signal while its handler runs. */
static bool may_be_in_signal_handler(void)
{
    sigset_t blocked = {};

    return pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && !sigisemptyset(&blocked);
}

void ucsprof_recovery_prepare_fork(void)
{
    const ucsprof_thread_t *thread = ucsprof_is_open() ? ucsprof_thread_get_self() : nullptr;

    forking_thread.is_in_record = false;
    forking_thread.may_be_in_handler = may_be_in_signal_handler();
    forking_thread.slot = thread ? thread->slot : nullptr;
    if (forking_thread.slot != nullptr) {
        forking_thread.slot_copy =
            (ucsprof_thread_slot_t){.table = thread->slot->table, .watched = thread->slot->watched};
    }
    if (thread != nullptr && thread->current != nullptr) {
        forking_thread.is_in_record =
            LOAD(thread->current->reentrancy_guard) != ucsprof_get_thread_pointer();
    }
}

static void abandon_record(void *)
{
    ucsprof_abandon_interrupted_call(return_to_host);
}

bool ucsprof_recovery_adopt_interrupted_record(ucsprof_control_t *parent_control)
{
    if (!forking_thread.is_in_record && !forking_thread.may_be_in_handler) {
        return false;
    }
    /* Walking the stack of a fiber can crash, so that needs certainty. A record that has not
     * entered its context instead finds an empty control block and no space, or faults on its
     * context. */
    (void)ucsprof_map_zeros_at(parent_control, UCSPROF_CONTROL_SIZE);
    ucsprof_process.control = ucsprof_allocator.live_file.control = parent_control;
    ucsprof_allocator.retry_time = UINT64_MAX;
    ucsprof_mapping_table_inherit();
    if (forking_thread.slot != nullptr) {
        *forking_thread.slot = forking_thread.slot_copy;
    }
    if (forking_thread.is_in_record) {
        ucsprof_call_on_private_stack(abandon_record, nullptr);
    }
    return true;
}
