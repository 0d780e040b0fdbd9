/* The steps that the records other than scopes share.
 *
 * Each such record has one inline body, which takes a constant `is_fast`. With it, a step calls no
 * function, and returns false where it would have to. The body has then changed nothing, and runs
 * again on the slow path. */
#ifndef UCSPROF_RUNTIME_RECORD_STEPS_H
#define UCSPROF_RUNTIME_RECORD_STEPS_H

#include "runtime/record/site_word.h"
#include "runtime/stack/sampler.h"
#include "runtime/thread/thread.h"

#pragma GCC visibility push(hidden)

/* Enters the calling thread's context for the fast path, or returns nullptr. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_try_enter_fast(uint64_t check,
                                                             uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY(ucsprof_check_is_plain(check)) ? ucsprof_cache_find() : nullptr;

    if (UNLIKELY(context == nullptr) || UNLIKELY(!context->has_fast_path)) {
        return nullptr;
    }
    ucsprof_context_enter(context, stack_pointer);
    return context;
}

/* Exits the context, and returns `result`. */
UCSPROF_HOT bool ucsprof_exit_fast(ucsprof_thread_context_t *context, bool result)
{
    ucsprof_context_exit(context);
    return LIKELY(result);
}

/* Acquires the calling thread's context for the slow path, and sets *state to that of `site`.
 * Returns nullptr if the site records nothing now. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_acquire_for_site(uint64_t *word, ucsprof_site_t *site,
                                                               uintptr_t stack_pointer,
                                                               uint64_t *state)
{
    *state = ucsprof_refresh_site(word, site);
    return *state == 0 || *state & UCSPROF_STATE_DISABLED ? nullptr
                                                          : ucsprof_acquire_context(stack_pointer);
}

/* True if the open scope suppresses its children, and a site with `state` does not override that.
 */
UCSPROF_HOT bool ucsprof_is_suppressed(const ucsprof_thread_context_t *context, uint64_t state)
{
    return UNLIKELY(context->stack.top->live.flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN) &&
           !(state & UCSPROF_STATE_FORCED);
}

/* Sets *now to the time for a record with `data_size` bytes of data, and prepares the context.
 * Lookups go before this step, where their latency overlaps with the clock read. */
UCSPROF_HOT bool ucsprof_step_get_time(bool is_fast, ucsprof_thread_context_t *context,
                                       uint32_t data_size, uint64_t *now)
{
    if (!is_fast) {
        *now = ucsprof_context_prepare(context, ucsprof_read_ticks(), data_size);
        return true;
    }
    if (!ucsprof_context_has_space(context, data_size)) {
        return false;
    }
    *now = ucsprof_read_cycles();
    return ucsprof_context_is_on_time(context, *now);
}

/* Sets *accumulator as ucsprof_context_get_accumulator() does. */
UCSPROF_HOT bool ucsprof_step_get_accumulator(bool is_fast, ucsprof_thread_context_t *context,
                                              uint64_t key, ucsprof_accumulator_t **accumulator)
{
    if (!is_fast) {
        *accumulator = ucsprof_context_get_accumulator(context, key);
        return true;
    }
    *accumulator =
        LIKELY(context->has_accumulators) ? ucsprof_items_find(&context->items, key) : nullptr;
    return LIKELY(*accumulator != nullptr) || !context->has_accumulators;
}

/* Returns the sampler of the site with `state`, or nullptr if all its calls are timed. */
UCSPROF_HOT ucsprof_sampler_t *ucsprof_get_site_sampler(ucsprof_thread_context_t *context,
                                                        uint64_t state)
{
    return context->is_sampled && !(state & UCSPROF_STATE_FLAGS)
               ? ucsprof_sampler_get(context, UCSPROF_STATE_ID(state))
               : nullptr;
}

#pragma GCC visibility pop

#endif
