/* Adds untimed calls to the totals, for a snapshot and for a thread context that is retired. */
#include "format/live_sampling.h"

/* The table's thread may be running, and a file may be damaged. */
[[gnu::no_sanitize("thread")]] uint32_t
ucsprof_shadow_stack_find_framed(const ucsprof_countdown_table_t *table)
{
    uint64_t index = table->top;

    while (index < UCSPROF_SHADOW_DEPTH_ && table->stack[index] != UCSPROF_SHADOW_FRAMED) {
        index++;
    }
    return index < UCSPROF_SHADOW_DEPTH_ ? (uint32_t)index : UCSPROF_SHADOW_DEPTH_;
}

[[gnu::no_sanitize("thread")]] uint64_t
ucsprof_countdown_table_get_call_count(const ucsprof_countdown_table_t *table, uint32_t site)
{
    uint64_t count = ucsprof_countdown_get_used(table->countdowns[site]);

    for (uint32_t i = ucsprof_shadow_stack_find_framed(table); i > table->top && count > 0; i--) {
        count -= (table->stack[i - 1] & UCSPROF_SITE_MASK) == site;
    }
    return count;
}

void ucsprof_sampler_add_untimed(const ucsprof_live_sampler_t *sampler, uint64_t untimed_count,
                                 double uncertainty, ucsprof_accumulator_t *counted,
                                 ucsprof_accumulator_t *estimated, ucsprof_node_t *node)
{
    uint64_t remainder =
        untimed_count > sampler->estimated_count ? untimed_count - sampler->estimated_count : 0;
    double product = sampler->mean * (double)remainder;
    /* The comparison also rejects the values of a damaged file. */
    uint64_t ticks = product > 0 && product < 0x1p62 ? (uint64_t)product : 0;
    /* A recursive call adds nothing to the total, and so nothing to its error. */
    double systematic_error =
        uncertainty * (double)untimed_count * (1 - (double)sampler->recursive_share);

    if (counted != nullptr) {
        counted->count += untimed_count;
    }
    if (estimated != nullptr && untimed_count > 0) {
        if (UCSPROF_KEY_KIND(estimated->key) == UCSPROF_ACCUMULATOR_OF_LIFETIME) {
            estimated->count += remainder;
        }
        estimated->total += ticks;
        estimated->self += ticks;
        estimated->variance += systematic_error * systematic_error + (double)ticks * sampler->mean;
    }
    if (node != nullptr) {
        node->count += remainder;
        node->total += ticks;
        node->self += ticks;
    }
}
