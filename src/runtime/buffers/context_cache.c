/* The cache of thread contexts. */
#include "runtime/buffers/context_cache.h"

#include "runtime/buffers/thread_slots.h"

ucsprof_context_cache_t ucsprof_context_cache;
UCSPROF_WIPE_ON_FORK(ucsprof_context_cache);

void ucsprof_cache_add_copy(ucsprof_thread_context_t *context)
{
    size_t index = ucsprof_cache_get_stack_index(LOAD(context->reentrancy_guard));
    ucsprof_thread_context_t **copy = &ucsprof_context_cache.copies[index];
    uintptr_t *owner = &ucsprof_context_cache.owners[index];

    if (LOAD(*copy) == context || LOAD(*ucsprof_cache_get_entry()) != context) {
        return;
    }
    if (LOAD(*owner) != ucsprof_get_thread_pointer() &&
        (LOAD(*owner) != 0 ||
         !COMPARE_EXCHANGE(*owner, &(uintptr_t){0}, ucsprof_get_thread_pointer()))) {
        return;
    }
    if (context->cache_copy != copy) {
        ucsprof_cache_remove_copy(context);
        context->cache_copy = copy;
    }
    /* An invalidation clears the entries first, so it finds the copy, or else this finds none. */
    __atomic_store_n(copy, context, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(ucsprof_cache_get_entry(), __ATOMIC_SEQ_CST) != context) {
        STORE(*copy, nullptr);
    }
}

static void clear_contexts(ucsprof_thread_context_t *contexts[static UCSPROF_CONTEXT_CACHE_SIZE])
{
    for (size_t i = 0; i < UCSPROF_CONTEXT_CACHE_SIZE; i++) {
        if (__atomic_load_n(&contexts[i], __ATOMIC_SEQ_CST) != nullptr) {
            __atomic_store_n(&contexts[i], nullptr, __ATOMIC_SEQ_CST);
        }
    }
}

void ucsprof_cache_invalidate(void)
{
    clear_contexts(ucsprof_context_cache.entries);
    clear_contexts(ucsprof_context_cache.copies);
    ucsprof_slots_invalidate(nullptr);
}
