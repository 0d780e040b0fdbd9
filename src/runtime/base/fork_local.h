/* Fork-local state: static variables that are zero again in a forked child, also after _Fork() or
 * clone(), which run no fork handlers. A module declares its state like this:
 *
 *     typedef struct UCSPROF_PAGE_ALIGNED { ... } ucsprof_example_t;
 *
 *     ucsprof_example_t ucsprof_example;
 *     UCSPROF_WIPE_ON_FORK(ucsprof_example);
 *
 * The variable must have no initializer: the kernel wipes only anonymous pages, as those of .bss
 * are. Its size counts against mlockall() even when profiling is off, so map a large array on
 * demand with ucsprof_map_private(size, MADV_DONTFORK) and keep only the pointer in the struct. Use
 * MADV_WIPEONFORK instead if a record reads the array before it enters its context, since a signal
 * handler may fork at that moment. */
#ifndef UCSPROF_RUNTIME_BASE_FORK_LOCAL_H
#define UCSPROF_RUNTIME_BASE_FORK_LOCAL_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#ifdef __x86_64__
#define UCSPROF_MAX_PAGE_SIZE 4096
#else
#define UCSPROF_MAX_PAGE_SIZE 65536
#endif

#define UCSPROF_PAGE_ALIGNED [[gnu::aligned(UCSPROF_MAX_PAGE_SIZE)]]

/* Between other variables, each would split the mapping of .bss, and every piece slows fork(). The
 * prefix makes compilers emit a section of zeros, and means nothing else on these processors. */
#if defined(__x86_64__) || defined(__aarch64__)
#define UCSPROF_FORK_LOCAL_SECTION __attribute__((section(".sbss.ucsprof")))
#else
#define UCSPROF_FORK_LOCAL_SECTION
#endif

/* The macros below add that attribute after the definition, which clang honours. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wsection"
#endif

typedef struct {
    void *address;
    uint32_t size;
    bool survives_restart;
} ucsprof_fork_local_t;

#define UCSPROF_DECLARE_FORK_LOCAL(variable, survives_restart)                                    \
    extern typeof(variable) variable UCSPROF_FORK_LOCAL_SECTION;                                  \
    static_assert(alignof(typeof(variable)) == UCSPROF_MAX_PAGE_SIZE);                            \
    [[gnu::used, gnu::retain,                                                                     \
      gnu::section("ucsprof_fork_locals")]] static ucsprof_fork_local_t variable##_fork_local = { \
        &(variable), sizeof(variable), survives_restart}

/* A process that has lost its live file restarts as a child does. The second form survives that. */
#define UCSPROF_WIPE_ON_FORK(variable)      UCSPROF_DECLARE_FORK_LOCAL(variable, false)
#define UCSPROF_WIPE_ON_FORK_ONLY(variable) UCSPROF_DECLARE_FORK_LOCAL(variable, true)

/* Marks every fork-local variable MADV_WIPEONFORK. Call it before the first store to any. */
void ucsprof_fork_locals_init(void);

/* For the child's fork handler: zeroes the variables if the kernel has not, as under an emulator.
 */
void ucsprof_fork_locals_wipe(void);

/* Zeroes the variables for a restart. Other threads may be reading them. */
void ucsprof_fork_locals_restart(void);

#pragma GCC visibility pop

#endif
