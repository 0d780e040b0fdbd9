/* Tracks: contexts that threads take turns to run. While none does, the time of their scopes stops.
 */
#include "runtime/stack/sample_interval.h"
#include "runtime/stack/ticks.h"
#include "runtime/state/lock.h"
#include "runtime/thread/retire.h"
#include "runtime/thread/thread.h"

#include <bsd/string.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* Unlike its context, a track can be created before profiling starts, and survives a fork. */
struct ucsprof_track {
    uint32_t first_generation; /* of the process that the next two fields belong to */
    bool is_running;
    ucsprof_thread_context_t *context;
    char group[UCSPROF_CONTEXT_NAME_SIZE];
    char name[UCSPROF_CONTEXT_NAME_SIZE];
};

ucsprof_track_t *ucsprof_track_create(const char *group, const char *name)
{
    int saved_errno = errno;
    ucsprof_track_t *track = calloc(1, sizeof(*track));

    errno = saved_errno;
    if (track != nullptr) {
        strlcpy(track->group, group ? group : "", sizeof(track->group));
        strlcpy(track->name, name ? name : "", sizeof(track->name));
    }
    return track;
}

ucsprof_track_t *ucsprof_track_current(void)
{
    return ucsprof_is_open() ? ucsprof_thread_get_self()->track : nullptr;
}

static bool has_context(const ucsprof_track_t *track)
{
    return ACQUIRE(track->first_generation) == ucsprof_process.first_generation;
}

[[gnu::noinline]] static bool create_context(ucsprof_track_t *track)
{
    ucsprof_thread_context_t *context;
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    if (!has_context(track) &&
        (context = ucsprof_contexts_create(&ucsprof_contexts, UCSPROF_CONTEXT_IS_TRACK,
                                           ucsprof_thread_get_self()->tid)) != nullptr) {
        memcpy(context->live.name, track->name, sizeof(track->name));
        memcpy(context->live.group, track->group, sizeof(track->group));
        track->context = context;
        track->is_running = false;
        RELEASE(track->first_generation, ucsprof_process.first_generation);
    }
    ucsprof_unlock(&guard);
    return has_context(track);
}

UCSPROF_HOT bool try_lock_track(ucsprof_track_t *track)
{
    return !__atomic_exchange_n(&track->is_running, true, __ATOMIC_ACQUIRE);
}

/* Returns 0 if the calling thread may now run `track`, or else a negative errno. */
UCSPROF_HOT int acquire_track(ucsprof_track_t *track)
{
    if (UNLIKELY(!has_context(track)) && !create_context(track)) {
        return -ENOSPC;
    }
    return try_lock_track(track) ? 0 : -EBUSY;
}

/* With no timed scope open, a switch matters only to the log. It is left out during a pause, and
 * once the track is hot under the fast clock. */
UCSPROF_HOT bool is_switch_untimed(ucsprof_thread_context_t *context)
{
    if (context->is_sampled && ucsprof_stack_get_logged_depth(&context->stack) == 0 &&
        ++context->sampling.call_count > UCSPROF_COLD_CALL_COUNT) {
        ucsprof_context_count_untimed_call(context);
        return true;
    }
    return UNLIKELY(ucsprof_is_paused()) && ucsprof_stack_is_empty(&context->stack);
}

/* *now is 0 until the clock has been read for this switch. */
UCSPROF_HOT void suspend_context(ucsprof_thread_context_t *context, uint64_t *now)
{
    if (!is_switch_untimed(context)) {
        *now = *now ?: ucsprof_read_ticks();
        ucsprof_context_put(context,
                            &(ucsprof_record_t){.time = ucsprof_context_prepare(context, *now, 0),
                                                .op = UCSPROF_OP_SUSPEND});
    }
    context->clock.suspend_time = context->live.last;
}

/* Takes the time from the track's suspension until `now` out of its open scopes. */
UCSPROF_HOT void add_suspension(ucsprof_thread_context_t *context, uint64_t now)
{
    for (ucsprof_frame_t *frame = context->stack.top; frame->depth > 0; frame = frame->outer) {
        uint64_t start = MAX(frame->live.begin, context->clock.suspend_time);
        uint64_t suspended = now > context->live.last && now > start ? now - start : 0;

        frame->live.suspended += suspended;
        frame->live.begin += suspended;
        frame->live.flags |= UCSPROF_FRAME_HAS_EXTRA;
    }
}

/* `has_ticked` says that a tick has come while the track was suspended. */
UCSPROF_HOT void resume_context(ucsprof_thread_context_t *context, uint32_t tid, uint64_t now,
                                bool has_ticked)
{
    bool has_moved = context->live.tid != tid;

    context->live.tid = tid;
    if (is_switch_untimed(context) && !(context->is_sampled && (has_moved || has_ticked))) {
        return;
    }
    now = now ?: ucsprof_read_ticks();
    /* The frames come first, because the record may open a block that lists them. */
    add_suspension(context, now);
    /* Another thread may have run it a moment ago, on another CPU. */
    now = UNLIKELY(has_moved) ? ucsprof_context_prepare_slow(context, now, 0)
                              : ucsprof_context_prepare(context, now, 0);
    ucsprof_context_put(context,
                        &(ucsprof_record_t){.time = now, .op = UCSPROF_OP_RESUME, .param32 = tid});
}

/* Leaves `source`, the calling thread's current context, which is entered. `track` is acquired.
 * `now` is a clock reading, or 0. Returns 0. */
UCSPROF_HOT int switch_context(ucsprof_thread_context_t *source, ucsprof_track_t *track,
                               uint64_t now, uintptr_t stack_pointer)
{
    ucsprof_thread_t *thread = source->thread;
    ucsprof_track_t *old_track = thread->track;
    ucsprof_thread_context_t *destination;
    bool has_ticked;

    if (old_track != nullptr) {
        suspend_context(source, &now);
    }
    if (source->countdowns.table != nullptr) {
        ucsprof_countdowns_set_depth(source->countdowns.table, source->stack.top->depth);
        ucsprof_ticks_suspend(&source->sampling);
    }
    destination = track ? track->context : thread->own;
    ucsprof_context_enter(destination, stack_pointer);
    has_ticked = track != nullptr && destination->countdowns.table != nullptr &&
                 ucsprof_ticks_resume(&destination->sampling);
    thread->track = track;
    ucsprof_thread_run(thread, destination);
    STORE(source->reentrancy_guard, 0);
    if (old_track != nullptr) {
        RELEASE(old_track->is_running, false);
    }
    if (track != nullptr) {
        resume_context(destination, thread->tid, now, has_ticked);
    }
    ucsprof_release_context(destination);
    return 0;
}

[[gnu::noinline]] static int switch_slow(ucsprof_track_t *track, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *source = ucsprof_acquire_context(stack_pointer);
    int result;

    if (source == nullptr) {
        return -EAGAIN;
    }
    result = track != nullptr && track != source->thread->track ? acquire_track(track) : 0;
    if (result != 0 || track == source->thread->track) {
        ucsprof_release_context(source);
        return result;
    }
    return switch_context(source, track, 0, stack_pointer);
}

/* A switch to no track opens no file, and one that changes nothing creates no context. */
[[gnu::noinline]] static int switch_uncached(ucsprof_track_t *track, uintptr_t stack_pointer)
{
    return (track != nullptr ? !ucsprof_open() : !ucsprof_is_open()) ||
                   ucsprof_thread_get_self()->track == track
               ? 0
               : switch_slow(track, stack_pointer);
}

[[gnu::noinline]] static int continue_switch(ucsprof_thread_context_t *source,
                                             ucsprof_track_t *track, uint64_t now,
                                             uintptr_t stack_pointer)
{
    return switch_context(source, track, now, stack_pointer);
}

/* --- The fast path, which calls no function. `now` is 0 if the switch may be untimed. --- */

UCSPROF_HOT bool has_pending_work(const ucsprof_thread_context_t *context)
{
    return UNLIKELY(context->live.epoch !=
                    __atomic_load_n(&ucsprof_process.control->epoch, __ATOMIC_SEQ_CST)) ||
           UNLIKELY(__atomic_load_n(&context->has_pending_name_reset, __ATOMIC_SEQ_CST));
}

/* True if a track's `context` can be suspended or resumed on the fast path. */
UCSPROF_HOT bool is_ready(const ucsprof_thread_context_t *context, uint64_t now)
{
    if (now != 0) {
        return LIKELY(ucsprof_context_is_prepared(context, now, 0));
    }
    return LIKELY(ucsprof_stack_is_empty(&context->stack)) &&
           LIKELY(ucsprof_is_paused() || context->sampling.call_count > UCSPROF_COLD_CALL_COUNT);
}

/* As switch_context(). */
UCSPROF_HOT int switch_fast(ucsprof_thread_context_t *source, ucsprof_track_t *track, uint64_t now,
                            uintptr_t stack_pointer)
{
    ucsprof_thread_t *thread = source->thread;
    ucsprof_track_t *old_track = thread->track;
    ucsprof_thread_context_t *destination = track ? track->context : thread->own;
    ucsprof_thread_context_t **entry = ucsprof_cache_get_entry();

    if (UNLIKELY(destination->thread != thread) || UNLIKELY(destination->live.tid != thread->tid) ||
        UNLIKELY(destination->countdowns.table != nullptr) || UNLIKELY(LOAD(*entry) != source) ||
        has_pending_work(destination) || (old_track != nullptr && !is_ready(source, now)) ||
        (track != nullptr && !is_ready(destination, now))) {
        return continue_switch(source, track, now, stack_pointer);
    }
    if (old_track != nullptr && now != 0) {
        ucsprof_context_put(source, &(ucsprof_record_t){.time = now, .op = UCSPROF_OP_SUSPEND});
    }
    if (now == 0 && !ucsprof_is_paused()) {
        ucsprof_context_count_untimed_call(source);
    }
    source->clock.suspend_time = source->live.last;
    ucsprof_context_enter(destination, stack_pointer);
    STORE(*entry, destination);
    ucsprof_cache_move_copy(source, destination);
    thread->track = track;
    thread->current = destination;
    STORE(source->reentrancy_guard, 0);
    if (old_track != nullptr) {
        RELEASE(old_track->is_running, false);
    }
    if (track != nullptr && now != 0) {
        add_suspension(destination, now);
        ucsprof_context_put(
            destination,
            &(ucsprof_record_t){.time = now, .op = UCSPROF_OP_RESUME, .param32 = thread->tid});
    }
    /* A reset may have cleared the entry just before the store. */
    if (has_pending_work(destination)) {
        ucsprof_cache_remove_copy(destination);
        STORE(*entry, nullptr);
    }
    ucsprof_context_exit(destination);
    return 0;
}

int ucsprof_track_switch(ucsprof_track_t *track)
{
    uintptr_t stack_pointer = UCSPROF_CALLER_STACK();
    ucsprof_thread_context_t *source = ucsprof_cache_find();
    uint64_t now;

    if (UNLIKELY(source == nullptr)) {
        return switch_uncached(track, stack_pointer);
    }
    if (UNLIKELY(source->watch != nullptr) || UNLIKELY(source->countdowns.table != nullptr) ||
        UNLIKELY(source->thread->track == track) || ucsprof_context_is_outdated(source) ||
        (track != nullptr && UNLIKELY(!has_context(track)))) {
        return switch_slow(track, stack_pointer);
    }
    ucsprof_context_enter(source, stack_pointer);
    if (track != nullptr && UNLIKELY(!try_lock_track(track))) {
        ucsprof_context_exit(source);
        return -EBUSY;
    }
    now = LIKELY(source->has_fast_path && !ucsprof_is_paused()) ? ucsprof_read_cycles() : 0;
    return now == 0 ? switch_fast(source, track, 0, stack_pointer)
                    : switch_fast(source, track, now, stack_pointer);
}

int ucsprof_track_destroy(ucsprof_track_t *track)
{
    int saved_errno = errno;

    if (track != nullptr && ucsprof_is_open() && has_context(track)) {
        int result = ucsprof_track_current() == track ? ucsprof_track_switch(nullptr) : 0;
        ucsprof_signal_guard_t guard;

        result = result ? result : acquire_track(track);
        if (result != 0) {
            return result;
        }
        ucsprof_signal_guard_enter(&guard);
        ucsprof_contexts_finish(&ucsprof_contexts, track->context);
        ucsprof_signal_guard_exit(&guard);
    }
    free(track);
    errno = saved_errno;
    return 0;
}
