/* Finds the calling thread's context faster than a shared library's thread-local variable would.
 * One test of the result also catches a forked child, a reset, and a signal handler that has
 * interrupted a record.
 *
 * All of a record waits for this lookup, so each cycle of its latency counts. The first level is
 * indexed by the stack pointer, and takes one load. Threads with small stacks and fibers share its
 * elements, and fall back on the second level, which hashes the thread pointer. */
#ifndef UCSPROF_RUNTIME_BUFFERS_CONTEXT_CACHE_H
#define UCSPROF_RUNTIME_BUFFERS_CONTEXT_CACHE_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

constexpr int UCSPROF_CONTEXT_CACHE_BITS = 12;
constexpr size_t UCSPROF_CONTEXT_CACHE_SIZE = 1U << UCSPROF_CONTEXT_CACHE_BITS;

/* Fork-local. A thread whose entry is empty, or belongs to another thread, takes the slow path. */
typedef struct UCSPROF_PAGE_ALIGNED {
    /* By stack: a copy of the entry of the thread whose pointer is in `owners`, or nullptr. */
    ucsprof_thread_context_t *copies[UCSPROF_CONTEXT_CACHE_SIZE];
    uintptr_t owners[UCSPROF_CONTEXT_CACHE_SIZE];
    ucsprof_thread_context_t *entries[UCSPROF_CONTEXT_CACHE_SIZE];
} ucsprof_context_cache_t;

extern ucsprof_context_cache_t ucsprof_context_cache;

UCSPROF_HOT ucsprof_thread_context_t **ucsprof_cache_get_entry(void)
{
    uint32_t hash = (uint32_t)ucsprof_get_thread_pointer() * 0x9e3779b1U;

    return &ucsprof_context_cache.entries[hash >> (32 - UCSPROF_CONTEXT_CACHE_BITS)];
}

UCSPROF_HOT size_t ucsprof_cache_get_stack_index(uintptr_t stack_pointer)
{
    return (uint32_t)stack_pointer >> (32 - UCSPROF_CONTEXT_CACHE_BITS);
}

UCSPROF_HOT bool ucsprof_context_is_available(const ucsprof_thread_context_t *context)
{
    return LIKELY(context != nullptr) &&
           LIKELY(LOAD(context->reentrancy_guard) == ucsprof_get_thread_pointer());
}

/* Returns the calling thread's context if it is cached and not entered, or else nullptr. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_cache_find(void)
{
    size_t index = ucsprof_cache_get_stack_index((uintptr_t)__builtin_stack_address());
    ucsprof_thread_context_t *context = LOAD(ucsprof_context_cache.copies[index]);

    /* Reading another thread's guard would take its cache line away at every record. */
    if (UNLIKELY(LOAD(ucsprof_context_cache.owners[index]) != ucsprof_get_thread_pointer())) {
        context = LOAD(*ucsprof_cache_get_entry());
    }
    /* Or GCC would compute the guard's address on both paths, and keep it in a register. */
    __asm__("" : "+r"(context));
    return ucsprof_context_is_available(context) ? context : nullptr;
}

/* If the entered `context` is in the calling thread's entry, copies it to the first level. */
void ucsprof_cache_add_copy(ucsprof_thread_context_t *context);

/* Call it before `context` leaves the calling thread's entry. */
UCSPROF_HOT void ucsprof_cache_remove_copy(ucsprof_thread_context_t *context)
{
    ucsprof_thread_context_t **copy = context->cache_copy;

    if (UNLIKELY(copy != nullptr)) {
        STORE(*copy, nullptr);
        context->cache_copy = nullptr;
        RELEASE(ucsprof_context_cache.owners[copy - ucsprof_context_cache.copies], 0);
    }
}

/* Call it when `destination` replaces `source` in the calling thread's entry. */
UCSPROF_HOT void ucsprof_cache_move_copy(ucsprof_thread_context_t *source,
                                         ucsprof_thread_context_t *destination)
{
    ucsprof_thread_context_t **copy = source->cache_copy;

    if (LIKELY(copy != nullptr)) {
        STORE(*copy, destination);
        source->cache_copy = nullptr;
        destination->cache_copy = copy;
    }
}

/* Sends every thread's next record down the slow path. */
void ucsprof_cache_invalidate(void);

#pragma GCC visibility pop

#endif
