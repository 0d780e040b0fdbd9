/* Resets: of everything, from inside or outside the process, and of one name.
 *
 * A reset begins in the control block, where it increments the epoch. From then on readers skip the
 * thread contexts, whose epochs are old. The first thread that notices applies it to the process,
 * and each context clears itself at its next record. */
#include "format/control.h"
#include "runtime/base/private_stack.h"
#include "runtime/record/path.h"
#include "runtime/site/pin.h"
#include "runtime/site/registry.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/storage/snapshot_exclusion.h"
#include "runtime/thread/retire.h"
#include "runtime/thread/thread.h"
#include "runtime/thread/used_ids.h"

#include <errno.h>
#include <stdlib.h>

/* A thread may have looked up a name just before the reset. It has this long to record with it. */
constexpr unsigned SWEEP_DELAY_MS = 1000;
constexpr unsigned MAX_SWEEP_DELAY_MS = 600'000;

/* Makes the periodic tasks call ucsprof_sweep_names(). Each attempt doubles the delay, because a
 * pin that siglongjmp() has left makes all of them fail. */
static void schedule_sweep(bool is_retry)
{
    static unsigned delay_ms;

    STORE(delay_ms, is_retry ? MIN(2 * LOAD(delay_ms), MAX_SWEEP_DELAY_MS) : SWEEP_DELAY_MS);
    STORE(ucsprof_process.sweep_time,
          ucsprof_read_ticks() + LOAD(delay_ms) * LOAD(ucsprof_timebase.ticks_per_ms));
}

static void sweep_unpinned(void)
{
    ucsprof_id_set_t *used_ids = ucsprof_registry_get_used_ids();

    if (ucsprof_snapshot_exclusion_begin() && used_ids != nullptr) {
        ucsprof_contexts_add_used_ids(&ucsprof_contexts, used_ids);
        ucsprof_paths_add_used_ids(used_ids);
        ucsprof_registry_sweep();
    }
    ucsprof_snapshot_exclusion_end();
    if (ucsprof_registry_get_used_ids() == nullptr) {
        STORE(ucsprof_process.sweep_time, 0);
    }
}

static void sweep_names(void *)
{
    schedule_sweep(true);
    ucsprof_registry_run_unpinned(sweep_unpinned);
}

void ucsprof_sweep_names(void)
{
    ucsprof_call_on_private_stack(sweep_names, nullptr);
}

static void rotate_names(void)
{
    ucsprof_id_set_t *used_ids;

    if (ucsprof_registry_get_used_ids() == nullptr && ucsprof_registry_should_rotate()) {
        ucsprof_registry_rotate();
        /* A site of the previous table now registers again, which moves it to the current one. */
        ucsprof_control_invalidate_sites(ucsprof_process.control);
    }
    used_ids = ucsprof_registry_get_used_ids();
    if (used_ids != nullptr) {
        ucsprof_contexts_add_used_ids(&ucsprof_contexts, used_ids);
        schedule_sweep(false);
    }
}

/* If *begins_reset, it also does the part in the control block. */
static void apply_reset(void *begins_reset)
{
    ucsprof_control_t *control = ucsprof_process.control;
    ucsprof_signal_guard_t guard;
    uint32_t epoch;
    bool must_sweep;

    /* The previous table must be gone before the current one can replace it. */
    ucsprof_lock(&guard);
    must_sweep = ucsprof_registry_get_used_ids() != nullptr && ucsprof_registry_should_rotate();
    ucsprof_unlock(&guard);
    if (must_sweep) {
        sweep_names(nullptr);
    }
    ucsprof_lock(&guard);
    if (*(bool *)begins_reset) {
        ucsprof_control_reset(control);
    }
    epoch = ACQUIRE(control->epoch);
    if (epoch != ucsprof_process.applied_epoch) {
        ucsprof_cache_invalidate();
        rotate_names();
        ucsprof_pinned_clear_requests();
        ucsprof_contexts_discard_finished(&ucsprof_contexts);
        /* A track switch rewrites its cache entry with no fence. By now that store is visible. */
        ucsprof_cache_invalidate();
        RELEASE(ucsprof_process.applied_epoch, epoch);
    }
    ucsprof_unlock(&guard);
}

void ucsprof_apply_reset(void)
{
    ucsprof_call_on_private_stack(apply_reset, &(bool){false});
}

/* True if no other thread has a context. */
static bool is_only_thread(const ucsprof_thread_t *thread)
{
    ucsprof_signal_guard_t guard;
    bool is_only;

    ucsprof_lock(&guard);
    is_only = ucsprof_contexts.running.count == (thread->own != nullptr);
    ucsprof_unlock(&guard);
    return is_only;
}

int ucsprof_reset(void)
{
    if (!ucsprof_is_open()) {
        return ucsprof_configure() ? 0 : -ENODATA;
    }
    ucsprof_call_on_private_stack(apply_reset, &(bool){true});
    if (LOAD(ucsprof_process.sweep_time) != 0 && is_only_thread(ucsprof_thread_get_self())) {
        ucsprof_sweep_names();
    }
    return 0;
}

/* The sites of one name. */
typedef struct {
    uint32_t *ids;
    size_t count;
    int result; /* -ENOENT until a site is found */
} site_list_t;

static void append_site(const ucsprof_registered_t *entry, void *user_data)
{
    site_list_t *sites = user_data;
    uint32_t id = ucsprof_registered_get_id(entry);
    uint32_t *grown;

    sites->result = sites->result == -ENOENT ? 0 : sites->result;
    if (id == 0) {
        return;
    }
    grown = reallocarray(sites->ids, sites->count + 1, sizeof(*grown));
    if (grown == nullptr) {
        sites->result = -ENOMEM;
        return;
    }
    sites->ids = grown;
    sites->ids[sites->count++] = id;
}

int ucsprof_reset_name(const char *name)
{
    site_list_t sites = {.result = -ENOENT};
    int saved_errno = errno;

    if (name == nullptr) {
        return -EINVAL;
    }
    if (!ucsprof_is_open() && !ucsprof_configure()) {
        return -ENODATA;
    }
    ucsprof_registry_pin();
    ucsprof_registry_visit(name, append_site, &sites);
    if (sites.result == 0 && sites.count > 0) {
        ucsprof_contexts_reset_sites(&ucsprof_contexts, sites.ids, sites.count);
    }
    ucsprof_registry_unpin();
    free(sites.ids);
    errno = saved_errno;
    return sites.result;
}
