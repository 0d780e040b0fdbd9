/* The destructor of a thread that has recorded. */
#include "runtime/thread/thread_exit.h"

#include "runtime/base/signal_guard.h"
#include "runtime/buffers/thread_slots.h"
#include "runtime/storage/liveness.h"
#include "runtime/thread/retire.h"
#include "runtime/thread/thread.h"

/* A later destructor may record again. That revives the context, and this runs once more. */
static void finish_thread(void *)
{
    ucsprof_thread_t *thread = ucsprof_is_open() ? ucsprof_thread_get_self() : nullptr;
    ucsprof_thread_context_t *context;
    ucsprof_signal_guard_t guard;

    if (thread == nullptr || thread->own == nullptr) {
        return;
    }
    ucsprof_signal_guard_enter(&guard);
    ucsprof_release_context(ucsprof_acquire_context_slow(UCSPROF_AT_THREAD_EXIT, false));
    ucsprof_track_switch(nullptr);
    thread->finished_serial = thread->own->serial;
    context = ucsprof_acquire_context_slow(UCSPROF_CALLER_STACK(), false);
    context->is_exiting = true;
    ucsprof_context_refresh_thread(context);
    ucsprof_exit_timestamp_disarm(&ucsprof_liveness);
    ucsprof_cache_remove_copy(context);
    COMPARE_EXCHANGE(*ucsprof_cache_get_entry(), &(ucsprof_thread_context_t *){context}, nullptr);
    ucsprof_slot_detach(thread->slot);
    thread->slot = context->sampling.slot = nullptr;
    ucsprof_watch_detach(thread->watch);
    thread->watch = nullptr;
    thread->own = thread->current = nullptr;
    thread->is_attaching = true;
    ucsprof_contexts_finish(&ucsprof_contexts, context);
    thread->is_attaching = false;
    ucsprof_signal_guard_exit(&guard);
}

int ucsprof_threads_prepare(void)
{
    return ucsprof_threads_set_destructor(finish_thread);
}
