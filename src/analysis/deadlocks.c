/* A thread waits for at most one holder, so following the holders finds every cycle. */
#include "analysis/deadlocks.h"

#include <stdlib.h>

static int compare_tid_with_wait(const void *tid, const void *wait)
{
    return ORDER(*(const uint32_t *)tid, ((const thread_wait_t *)wait)->tid);
}

const thread_wait_t *stall_set_find_wait(const stall_set_t *set, uint32_t tid)
{
    return set->wait_count > 0 ? bsearch(&tid, set->waits, set->wait_count, sizeof(*set->waits),
                                         compare_tid_with_wait)
                               : nullptr;
}

static const thread_wait_t *find_holder_wait(const stall_set_t *set, const thread_wait_t *wait)
{
    return wait->part.holder_tid != 0 ? stall_set_find_wait(set, wait->part.holder_tid) : nullptr;
}

static GPtrArray *collect_cycle(const stall_set_t *set, const thread_wait_t *member)
{
    GPtrArray *cycle = g_ptr_array_new();
    const thread_wait_t *first = member;

    for (const thread_wait_t *wait = find_holder_wait(set, member); wait != member;
         wait = find_holder_wait(set, wait)) {
        first = MIN(first, wait);
    }
    member = first;
    do {
        g_ptr_array_add(cycle, (void *)member);
        member = find_holder_wait(set, member);
    } while (member != first);
    return cycle;
}

GPtrArray *deadlocks_find(const stall_set_t *set)
{
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    /* For each wait, the number of the walk that reached it first, or 0. */
    g_autofree size_t *walks = g_new0(size_t, set->wait_count);

    for (size_t walk = 1; walk <= set->wait_count; walk++) {
        const thread_wait_t *wait = &set->waits[walk - 1];

        for (; wait != nullptr && walks[wait - set->waits] == 0;
             wait = find_holder_wait(set, wait)) {
            walks[wait - set->waits] = walk;
        }
        if (wait != nullptr && walks[wait - set->waits] == walk) {
            g_ptr_array_add(cycles, collect_cycle(set, wait));
        }
    }
    return cycles;
}
