/* Applies MADV_WIPEONFORK to the variables that UCSPROF_WIPE_ON_FORK() lists. */
#include "runtime/base/fork_local.h"

#include "runtime/base/memory.h"

#include <string.h>
#include <sys/mman.h>

/* The linker defines the bounds of the section. */
[[gnu::visibility("hidden")]] extern ucsprof_fork_local_t
    fork_locals_begin[] __asm__("__start_ucsprof_fork_locals");
[[gnu::visibility("hidden")]] extern ucsprof_fork_local_t
    fork_locals_end[] __asm__("__stop_ucsprof_fork_locals");

/* Still set in a child if the kernel did not wipe the variables. */
static struct UCSPROF_PAGE_ALIGNED {
    bool is_set;
} canary;
UCSPROF_WIPE_ON_FORK(canary);

void ucsprof_fork_locals_init(void)
{
    for (const ucsprof_fork_local_t *local = fork_locals_begin; local != fork_locals_end;) {
        char *begin = local->address;
        char *end = begin;

        /* The linker usually puts them all in one range. */
        for (; local != fork_locals_end && local->address == end; local++) {
            end += local->size;
        }
        (void)madvise(begin, (size_t)(end - begin), MADV_WIPEONFORK);
    }
    canary.is_set = true;
}

/* Unlike memset(), a new mapping does not make untouched pages resident. */
static void wipe_variables(bool is_restart)
{
    for (const ucsprof_fork_local_t *local = fork_locals_begin; local != fork_locals_end; local++) {
        if (!(is_restart && local->survives_restart) &&
            !ucsprof_map_zeros_at(local->address, local->size)) {
            memset(local->address, 0, local->size);
        }
    }
    ucsprof_fork_locals_init();
}

void ucsprof_fork_locals_wipe(void)
{
    /* A load before the store would take a second page fault. */
    if (__atomic_exchange_n(&canary.is_set, true, __ATOMIC_RELAXED)) {
        wipe_variables(false);
    }
}

void ucsprof_fork_locals_restart(void)
{
    wipe_variables(true);
}
