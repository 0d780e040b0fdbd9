/* Initializes and frees a thread context, and runs its tasks between records. */
#include "runtime/buffers/thread_context.h"

#include "runtime/buffers/context_cache.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/storage/liveness.h"

#include <sys/param.h>
#include <sys/prctl.h>

/* Later threads arm the exit timestamp only once they have recorded for a while. Where threads are
 * short-lived, arming and disarming it would double their cost. */
constexpr unsigned EARLY_CONTEXT_COUNT = 64;

/* A younger context has had one incident at most, and saves the space for more. */
constexpr unsigned MIN_INCIDENT_AGE_MS = 250;

/* A thread changes its CPU only in a context switch, and that takes longer than 0.5 us, so both
 * extras need the slow path only after such a gap. */
static uint64_t get_max_gap(void)
{
    uint64_t ticks_per_ms = LOAD(ucsprof_timebase.ticks_per_ms);
    bool has_log = ucsprof_config.mode & UCSPROF_MODE_LOG;

    if (ucsprof_config.extra &
        (UCSPROF_EXTRA_CONTEXT_SWITCHES | (has_log ? UCSPROF_EXTRA_CPU : 0))) {
        return MIN(ticks_per_ms / 2000 + 1, UCSPROF_DELTA_LIMIT);
    }
    return has_log ? UCSPROF_DELTA_LIMIT : ticks_per_ms;
}

ucsprof_thread_context_t *ucsprof_context_init(ucsprof_block_t *block, uint32_t serial)
{
    ucsprof_thread_context_t *context = (void *)(block + 1);

    block->used = sizeof(*block) + sizeof(*context);
    block->context = context->serial = context->inflight.serial = serial;
    context->live.key = ucsprof_make_key(UCSPROF_ITEM_CONTEXT, 0, sizeof(*context), 0);
    context->live.start = context->live.last = ucsprof_read_ticks();
    context->has_accumulators = ucsprof_config.mode & UCSPROF_MODE_ACCUM;
    context->is_sampled = ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED;
    context->has_fast_path = ucsprof_hot.cycles && !context->is_sampled;
    context->tracks_requests = context->has_accumulators || ucsprof_config.trigger_count > 0;
    context->clock.max_gap = get_max_gap();
    context->clock.next_maintenance_time =
        context->live.start + LOAD(ucsprof_timebase.ticks_per_ms);
    context->sampling.random_state = (context->live.start ^ serial) * UCSPROF_GOLDEN_RATIO;
    context->stack.top = &context->stack.root;
    context->stack.root.token_address = UINTPTR_MAX;
    context->stack.root.node = &context->tree.root;
    ucsprof_items_init(&context->items, block);
    ucsprof_call_tree_init(&context->tree, &context->items);
    if (context->has_accumulators) {
        context->history = (ucsprof_history_t){.live = &context->live,
                                               .items = &context->items,
                                               .countdowns = &context->countdowns,
                                               .serial = serial};
    }
    ucsprof_ring_init(&context->ring, &context->live, &context->stack, serial);
    return context;
}

void ucsprof_context_destroy(ucsprof_thread_context_t *context)
{
    ASSERT_LOCK_HELD();
    ucsprof_block_publish(context->items.first_block, UCSPROF_BLOCK_FREE);
    ucsprof_ring_stop(&context->ring);
    ucsprof_countdowns_destroy(&context->countdowns);
    ucsprof_call_tree_destroy(&context->tree);
    ucsprof_items_destroy(&context->items);
}

uint32_t ucsprof_context_get_block_count(const ucsprof_thread_context_t *context)
{
    return ucsprof_items_get_block_count(&context->items) + context->ring.block_count +
           context->ring.pinned.block_count + context->countdowns.block_count;
}

void ucsprof_context_count_mismatch(ucsprof_thread_context_t *context, uint32_t site)
{
    ucsprof_accumulator_t *accumulator =
        site ? ucsprof_accumulator_get(&context->items, ucsprof_make_site_key(site)) : nullptr;

    context->live.mismatched++;
    if (accumulator != nullptr) {
        accumulator->mismatched++;
    }
}

/* A name that a race has torn is replaced at the next refresh. */
[[gnu::no_sanitize("thread")]] void ucsprof_context_set_name(ucsprof_thread_context_t *context,
                                                             ucsprof_text_t name)
{
    volatile char *destination = context->live.name;
    size_t size = MIN(name.size, UCSPROF_CONTEXT_NAME_SIZE - 1);

    for (size_t i = 0; i < size; i++) {
        destination[i] = name.data[i];
    }
    destination[size] = '\0';
}

void ucsprof_context_refresh_thread(ucsprof_thread_context_t *context)
{
    char name[16] = "";

    ucsprof_recovery_refresh();
    if (context->live.kind != UCSPROF_CONTEXT_IS_THREAD) {
        return;
    }
    if (!LOAD(context->has_own_name) && prctl(PR_GET_NAME, name) == 0) {
        ucsprof_context_set_name(context, ucsprof_text_from_string(name));
    }
    if (!context->is_exiting &&
        (context->serial <= EARLY_CONTEXT_COUNT || context->live.last != context->live.start ||
         context->live.tid == (uint32_t)ucsprof_process.pid)) {
        ucsprof_exit_timestamp_arm(&ucsprof_liveness);
    }
}

/* Returns the time for a reading that is before `last`. The step itself takes no time, and later
 * readings advance from there. */
static uint64_t clamp_clock_step(ucsprof_context_clock_t *clock, uint64_t last, uint64_t reading)
{
    bool is_same_step = last == clock->step_time && reading >= clock->step_reading;

    clock->step_time = last + (is_same_step ? reading - clock->step_reading : 0);
    clock->step_reading = reading;
    return clock->step_time;
}

/* Adds a clock sync point and refreshes the thread's state. The interval is the context's age plus
 * 1 ms, and at most 1 s. */
static void run_periodic_tasks(ucsprof_thread_context_t *context, uint64_t now)
{
    uint64_t ticks_per_ms = LOAD(ucsprof_timebase.ticks_per_ms);
    uint64_t sweep_time = LOAD(ucsprof_process.sweep_time);
    ucsprof_signal_guard_t guard;

    ucsprof_signal_guard_enter(&guard);
    context->clock.next_maintenance_time =
        now + MIN(now - context->live.start + ticks_per_ms, 1000 * ticks_per_ms);
    ucsprof_timebase_sync(&ucsprof_timebase, now);
    ucsprof_context_refresh_thread(context);
    if (sweep_time != 0 && now >= sweep_time) {
        ucsprof_sweep_names();
    }
    if (context->has_accumulators && context->ring.log != nullptr &&
        now - context->live.start > MIN_INCIDENT_AGE_MS * ticks_per_ms) {
        ucsprof_pinned_track_incidents(&context->ring.pinned, &context->items);
    }
    ucsprof_signal_guard_exit(&guard);
}

uint64_t ucsprof_context_prepare_slow(ucsprof_thread_context_t *context, uint64_t now,
                                      uint32_t data_size)
{
    ucsprof_cache_add_copy(context);
    if (now < context->live.last) {
        now = clamp_clock_step(&context->clock, context->live.last, now);
    }
    if (now >= context->clock.next_maintenance_time) {
        run_periodic_tasks(context, now);
    }
    if (now >= context->clock.deadline) {
        context->clock.deadline = ucsprof_history_advance(&context->history, now);
    }
    if (context->watch != nullptr) {
        ucsprof_watch_notify(context->watch);
    }
    if (context->switches.page != nullptr) {
        ucsprof_context_switches_drain(&context->switches, &context->stack, &context->ring, now);
    }
    if (context->ring.log != nullptr) {
        ucsprof_ring_reserve(&context->ring, now, data_size);
        ucsprof_ring_log_cpu(&context->ring, now);
    }
    return now;
}
