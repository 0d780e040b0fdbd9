/* Reads another thread's frames and shadow stack. The lock keeps its context from being freed. The
 * thread writes without it, so these reads race by design and are hidden from TSan. */
#include "runtime/stalls/call_view.h"

#include "format/live_sampling.h"
#include "runtime/buffers/thread_context.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"

#include <sys/param.h>

/* Adds the untimed calls that have no frame yet. They will get `last` as their begin. */
UCSPROF_RACY static void add_shadow_calls(ucsprof_call_view_t *view,
                                          const ucsprof_countdown_table_t *table)
{
    for (uint32_t index = LOAD(table->top);
         index < UCSPROF_SHADOW_DEPTH_ && view->count < UCSPROF_MAX_VIEWED_CALLS; index++) {
        uint32_t entry = LOAD(table->stack[index]);

        if (entry & UCSPROF_SHADOW_FRAMED) {
            return;
        }
        if (entry == UCSPROF_SHADOW_PLACEHOLDER) {
            continue;
        }
        view->calls[view->count++] =
            (ucsprof_open_call_t){{view->serial, entry & UCSPROF_SITE_MASK,
                                   UCSPROF_SHADOW_DEPTH_ - index, view->last_record_time},
                                  true};
    }
}

UCSPROF_RACY static void add_frames(ucsprof_call_view_t *view, const ucsprof_frame_t *frame)
{
    view->scope_sp =
        view->count == 0 && frame->stack_pointer != 0 ? (LOAD(frame->stack_pointer) | 1) + 1 : 0;
    for (unsigned i = 0; frame->depth > 0 && view->count < UCSPROF_MAX_VIEWED_CALLS &&
                         i < 2 * UCSPROF_MAX_VIEWED_CALLS;
         i++, frame = frame->outer) {
        /* A push stores `site` last, so `begin` is this call's or a later one's. */
        uint32_t site = ACQUIRE(frame->live.site);

        if (site != 0) {
            view->calls[view->count++] =
                (ucsprof_open_call_t){{view->serial, site, frame->depth, LOAD(frame->live.begin)},
                                      LOAD(frame->live.flags) & UCSPROF_FRAME_UNTIMED};
        }
    }
}

UCSPROF_RACY void ucsprof_call_view_read(ucsprof_call_view_t *view, const ucsprof_watch_t *watch)
{
    const ucsprof_thread_context_t *context;
    ucsprof_signal_guard_t guard;

    memset(view, 0, offsetof(ucsprof_call_view_t, calls));
    ucsprof_lock(&guard);
    context = ACQUIRE(watch->current);
    view->has_exited = context == nullptr;
    if (context != nullptr) {
        /* Within a record the guard is a stack address, which is odd. */
        view->is_in_record = LOAD(context->reentrancy_guard) & 1;
        view->has_switches = LOAD(watch->own->switches.page) != nullptr;
        view->serial = context->serial;
        view->own_serial = watch->own->serial;
        view->last_record_time = LOAD(context->live.last);
        view->stack_top = watch->own->stack_top;
        if (context->countdowns.table != nullptr) {
            add_shadow_calls(view, context->countdowns.table);
        }
        add_frames(view, LOAD(context->stack.top));
    }
    ucsprof_unlock(&guard);
    /* A reset moves the begin of an open call, but only at the thread's next record. */
    for (uint32_t i = 0; i < view->count; i++) {
        view->calls[i].call.begin =
            MAX(view->calls[i].call.begin, LOAD(ucsprof_process.control->start));
    }
}

bool ucsprof_call_view_contains(const ucsprof_call_view_t *view, const ucsprof_call_t *call)
{
    if (view->serial != call->serial) {
        return false;
    }
    for (uint32_t i = 0; i < view->count; i++) {
        if (view->calls[i].call.depth <= call->depth) {
            return view->calls[i].call.depth == call->depth &&
                   view->calls[i].call.begin == call->begin;
        }
    }
    return view->count == UCSPROF_MAX_VIEWED_CALLS;
}

ucsprof_scope_list_t ucsprof_call_view_list_scopes(const ucsprof_call_view_t *view, uint32_t first)
{
    ucsprof_scope_list_t list = {.count = MIN(view->count - first, UCSPROF_MAX_LISTED_SCOPES)};

    for (uint32_t i = 0; i < list.count; i++) {
        list.sites[list.count - 1 - i] = view->calls[first + i].call.site;
    }
    return list;
}

/* The thread may overwrite the flag, or a later call may inherit it. Either only changes whether an
 * end takes the slow path. */
UCSPROF_RACY void ucsprof_watch_mark_call(const ucsprof_watch_t *watch, const ucsprof_call_t *call)
{
    ucsprof_signal_guard_t guard;
    ucsprof_frame_t *frame;

    ucsprof_lock(&guard);
    frame = watch->current ? LOAD(LOAD(watch->current)->stack.top) : nullptr;
    while (frame != nullptr && frame->depth > call->depth) {
        frame = frame->outer;
    }
    if (frame != nullptr && LOAD(frame->live.begin) == call->begin) {
        __atomic_fetch_or(&frame->live.flags, UCSPROF_FRAME_HAS_EXTRA, __ATOMIC_RELAXED);
    }
    ucsprof_unlock(&guard);
}

uint64_t ucsprof_watch_read_blocked_since(const ucsprof_watch_t *watch)
{
    ucsprof_signal_guard_t guard;
    uint64_t monotonic_ns;

    ucsprof_lock(&guard);
    monotonic_ns = watch->own ? ucsprof_context_switches_peek_blocked(&watch->own->switches) : 0;
    ucsprof_unlock(&guard);
    return monotonic_ns ? ucsprof_timebase_to_ticks(&ucsprof_timebase, monotonic_ns) : 0;
}
