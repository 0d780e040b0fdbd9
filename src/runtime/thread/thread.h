/* Gives each thread a context at its first record, and enters that context for the slow path. */
#ifndef UCSPROF_RUNTIME_THREAD_THREAD_H
#define UCSPROF_RUNTIME_THREAD_THREAD_H

#include "runtime/buffers/context_cache.h"
#include "runtime/stack/shadow_stack.h"
#include "runtime/thread/name_reset.h"

#pragma GCC visibility push(hidden)

/* Thread-local. */
typedef struct ucsprof_thread {
    uint32_t first_generation; /* of the process that the other fields belong to */
    uint32_t tid;
    uint32_t finished_serial; /* of its context, once a destructor has finished that */
    bool is_attaching;
    ucsprof_thread_context_t *own;
    ucsprof_thread_context_t *current; /* `own`, or that of `track` */
    ucsprof_track_t *track;
    ucsprof_thread_slot_t *slot;
    ucsprof_watch_t *watch;
} ucsprof_thread_t;

/* A stack pointer that says that no record of the thread can be in progress. */
constexpr uintptr_t UCSPROF_AT_THREAD_EXIT = UINTPTR_MAX;

/* Makes each thread that has recorded call `destructor` as it exits. Returns 0 or an errno. */
int ucsprof_threads_set_destructor(void (*destructor)(void *));

ucsprof_thread_t *ucsprof_thread_get_self(void);

ucsprof_thread_context_t *ucsprof_acquire_context_slow(uintptr_t stack_pointer, bool counts_drop);

/* Enters the calling thread's context for one record. Returns nullptr, and counts a dropped record,
 * if the thread is in another record or there is no space. The live file must be open. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_acquire_context(uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (UNLIKELY(context == nullptr) || ucsprof_context_is_outdated(context)) {
        return ucsprof_acquire_context_slow(stack_pointer, true);
    }
    ucsprof_context_enter(context, stack_pointer);
    if (context->countdowns.table != nullptr) {
        ucsprof_shadow_stack_sync(context);
    }
    return context;
}

UCSPROF_HOT void ucsprof_release_context(ucsprof_thread_context_t *context)
{
    if (context->countdowns.table != nullptr) {
        ucsprof_shadow_stack_publish(context);
    }
    if (context->is_sampled) {
        ucsprof_library_time_stop(&context->sampling.library_time);
    }
    ucsprof_context_exit(context);
}

ucsprof_thread_context_t *ucsprof_find_context_slow(void);

/* Like ucsprof_cache_find(), but also finds a context that is not cached. It changes nothing, so it
 * suits calls that record nothing. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_find_context(void)
{
    return ucsprof_cache_find() ?: ucsprof_find_context_slow();
}

/* Makes the entered `context` the current one of `thread`, which is the calling thread. */
UCSPROF_HOT void ucsprof_thread_run(ucsprof_thread_t *thread, ucsprof_thread_context_t *context)
{
    ucsprof_thread_context_t **entry = ucsprof_cache_get_entry();
    ucsprof_thread_context_t *cached = LOAD(*entry);
    uint32_t epoch;

    /* After an invalidation the thread owns an empty copy, which hides its entry. */
    ucsprof_cache_remove_copy(thread->current);
    /* The first thread to use a cache entry keeps it. An exiting thread takes none, because a new
     * thread may get its thread pointer before it could give the entry up. */
    if (cached == nullptr && thread->finished_serial == 0) {
        __atomic_store_n(entry, context, __ATOMIC_SEQ_CST);
    } else if (cached != nullptr && cached == thread->current) {
        STORE(*entry, context);
    }
    thread->current = context;
    context->thread = thread;
    context->sampling.slot = thread->slot;
    if (UNLIKELY(context->watch != thread->watch)) {
        ucsprof_watch_set_context(thread->watch, context);
    }
    if (context->countdowns.table != nullptr) {
        ucsprof_shadow_stack_sync(context);
    }
    /* A reset increments the epoch and then clears the cache, so this sees one or the other. */
    epoch = __atomic_load_n(&ucsprof_process.control->epoch, __ATOMIC_SEQ_CST);
    if (UNLIKELY(context->live.epoch != epoch)) {
        ucsprof_apply_pending_reset();
        ucsprof_context_reset(context, epoch);
    }
    if (UNLIKELY(__atomic_load_n(&context->has_pending_name_reset, __ATOMIC_SEQ_CST))) {
        ucsprof_context_apply_name_reset(context);
    }
}

#pragma GCC visibility pop

#endif
