/* The entry points for scopes under PROFILE_CLOCK=fast. An untimed call changes only the countdown
 * table. Any other takes the slow path. */
#include "runtime/record/filtered.h"
#include "runtime/record/scope_slow.h"
#include "runtime/record/untimed.h"
#include "runtime/record/variant.h"
#include "runtime/site/sites.h"
#include "runtime/stack/preemption.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/token.h"

/* After a signal or a short preemption, calls stay untimed. A handler's record would otherwise give
 * frames to the calls that it has interrupted, also in the middle of their inline code. */
UCSPROF_HOT ucsprof_thread_slot_t *find_slot(const ucsprof_thread_context_t *context,
                                             uint64_t check)
{
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, check);

    return slot != nullptr && ucsprof_was_preempted_() &&
                   ucsprof_preemption_was_long(context->live.last)
               ? nullptr
               : slot;
}

/* `kind` is a UCSPROF_SHADOW_ constant. */
UCSPROF_HOT bool try_begin(ucsprof_thread_slot_t *slot, uint64_t check, uint32_t kind)
{
    if (UNLIKELY(slot == nullptr)) {
        return false;
    }
    if (LIKELY(ucsprof_push_untimed_(slot->table, check, (uint32_t)check | kind))) {
        return true;
    }
    ucsprof_restore_countdown(slot, check);
    return false;
}

UCSPROF_HOT bool is_kind(uint32_t entry, uint32_t kind)
{
    return (entry & ~UCSPROF_SITE_MASK) == kind;
}

/* Pops the innermost scope and its phase, if the bits of its entry in `mask` equal `entry`. */
UCSPROF_HOT bool try_end(ucsprof_thread_slot_t *slot, uint32_t entry, uint32_t mask)
{
    ucsprof_countdown_table_t *table = slot ? slot->table : nullptr;
    uint64_t top = slot ? table->top : 0;

    if (UNLIKELY(slot == nullptr)) {
        return false;
    }
    top += UNLIKELY(is_kind(table->stack[top], UCSPROF_SHADOW_PHASE));
    if (UNLIKELY((table->stack[top] & mask) != entry)) {
        return false;
    }
    STORE(table->top, top + 1);
    return true;
}

/* Reads the clock before the slow path, whose code is rarely cached. `context` may be nullptr.
 * Only the slow path discards the reading, so the fast paths of filtered.h must come first. */
UCSPROF_HOT void read_entry_time(ucsprof_thread_context_t *context)
{
    if (context != nullptr) {
        ucsprof_library_time_start(&context->sampling.library_time);
    }
}

ucsprof_scope_t ucsprof_sampled_begin_scope(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                            ucsprof_scope_t *token)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (try_begin(find_slot(context, check), check, UCSPROF_SHADOW_SCOPE)) {
        return check;
    }
    if (ucsprof_try_begin_placeholder(site, token, UCSPROF_CALLER_STACK())) {
        return UCSPROF_TOKEN_PLACEHOLDER;
    }
    read_entry_time(context);
    return ucsprof_scope_begin_slow(UCSPROF_CALLER_STACK(), word, site, token);
}

void ucsprof_sampled_end_scope(ucsprof_scope_t *token)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (*token & UCSPROF_TOKEN_TIMED) {
        read_entry_time(context);
    } else if (try_end(find_slot(context, *token), (uint32_t)*token, UINT32_MAX)) {
        return;
    }
    ucsprof_scope_end_slow(token, UCSPROF_CALLER_STACK());
}

UCSPROF_ENTRY_POINT void ucsprof_sampled_enter_scope(ucsprof_site_t *site)
{
    uint64_t check = ucsprof_site_get_check(site);

    if (!try_begin(find_slot(ucsprof_cache_find(), check), check, UCSPROF_SHADOW_ENTERED)) {
        ucsprof_enter_slow(site, UCSPROF_CALLER_STACK());
    }
}

UCSPROF_ENTRY_POINT void ucsprof_sampled_leave_scope(ucsprof_site_t *site)
{
    uint32_t id = site ? UCSPROF_STATE_ID(LOAD(site->state)) : 0;
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (!try_end(find_slot(context, id), id | UCSPROF_SHADOW_ENTERED,
                 site ? UINT32_MAX : ~UCSPROF_SITE_MASK)) {
        read_entry_time(context);
        ucsprof_leave_slow(site, UCSPROF_CALLER_STACK());
    }
}

void ucsprof_sampled_begin_unnamed(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                   uint32_t param32, uint64_t param64)
{
    if (!try_begin(find_slot(ucsprof_cache_find(), check), check, UCSPROF_SHADOW_UNNAMED)) {
        ucsprof_unnamed_begin_slow(UCSPROF_CALLER_STACK(), word, site, param32, param64);
    }
}

/* The begin's countdown could not count the call for this site. */
void ucsprof_sampled_end_unnamed(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                 uint32_t param32, uint64_t param64)
{
    ucsprof_thread_context_t *context =
        ucsprof_check_is_plain(check) ? ucsprof_cache_find() : nullptr;
    bool has_ended = false;

    if (context != nullptr) {
        ucsprof_accumulator_t *accumulator;

        ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
        accumulator = ucsprof_items_find(&context->items, ucsprof_make_site_key((uint32_t)check));
        has_ended = accumulator != nullptr && !ucsprof_sampler_is_name_rare(accumulator) &&
                    try_end(find_slot(context, 0), UCSPROF_SHADOW_UNNAMED, ~UCSPROF_SITE_MASK);
        if (has_ended) {
            accumulator->count++;
            ucsprof_context_count_untimed_call(context);
        }
        ucsprof_context_exit(context);
    }
    if (!has_ended && !ucsprof_try_discard_unnamed(site, UCSPROF_CALLER_STACK())) {
        read_entry_time(context);
        ucsprof_unnamed_end_slow(UCSPROF_CALLER_STACK(), word, site, param32, param64);
    }
}

void ucsprof_sampled_record_phase(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                  uint32_t param32, uint64_t param64)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = find_slot(context, check);

    if (slot != nullptr) {
        ucsprof_countdown_table_t *table = slot->table;
        uint64_t top = table->top;

        if (is_kind(table->stack[top], UCSPROF_SHADOW_PHASE)) {
            STORE(table->top, ++top);
        }
        if (table->stack[top] == UCSPROF_SHADOW_PLACEHOLDER) {
            return;
        }
        if ((table->stack[top] != UCSPROF_SHADOW_FRAMED ||
             !(context->stack.top->live.flags &
               (UCSPROF_FRAME_PHASE | UCSPROF_FRAME_PLACEHOLDER))) &&
            try_begin(slot, check, UCSPROF_SHADOW_PHASE)) {
            return;
        }
    }
    if (!ucsprof_can_skip_phase(site)) {
        read_entry_time(context);
        ucsprof_phase_slow(UCSPROF_CALLER_STACK(), word, site, param32, param64, 0);
    }
}
