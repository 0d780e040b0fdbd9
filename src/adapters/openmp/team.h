/* Records parallel regions and what happens in them, whichever runtime reports that.
 *
 * The primary thread calls team_begin() and team_end(). Between these, each thread of the team
 * calls member_begin(), and member_join() when it reaches the region's final barrier. */
#ifndef UCSPROF_ADAPTERS_OPENMP_TEAM_H
#define UCSPROF_ADAPTERS_OPENMP_TEAM_H

#include "adapters/openmp/constructs.h"

constexpr size_t CACHE_LINE_SIZE = 64;

/* A thread's state in its innermost region. */
typedef struct {
    struct team *team; /* nullptr outside any; it may be freed once the final barrier is over */
    ucsprof_site_t *worksharing; /* the open loop or sections, or nullptr */
    uint32_t index;              /* in the team; 0 for the primary thread */
    uint32_t task_depth;         /* the explicit tasks that are open */
    bool has_joined;
    bool is_in_barrier;        /* OMPT: a scope is open for a barrier other than the final one */
    uint32_t unrecorded_depth; /* OMPT: the open regions that have no team_t */
} member_t;

/* No runtime tells a worker in time that the final barrier is over. So its wait is a span, which
 * the primary thread stops. It stops a copy, and all untimed spans of a site are equal. So under
 * the fast clock, neither thread writes this line in most regions. */
typedef struct {
    alignas(CACHE_LINE_SIZE) ucsprof_span_t span;
} join_wait_t;

/* What libgomp would have passed to each thread. */
typedef struct {
    void *reductions; /* libgomp reads this from the first word of a region's argument */
    void (*function)(void *);
    void *argument;
    const struct gomp *runtime;
} region_body_t;

/* A primary thread reuses one for each level of nesting. */
typedef struct team {
    /* The workers read the first cache line. It is written only when a value changes, so that it
     * stays in their caches. */
    alignas(CACHE_LINE_SIZE) region_body_t body;
    ucsprof_path_t *path;
    ucsprof_site_t *implicit_task_site;
    ucsprof_site_t *join_site;
    join_wait_t *waits; /* by member index */
    uint32_t capacity;  /* of `waits` */
    const void *address;

    alignas(CACHE_LINE_SIZE) ucsprof_site_t *parallel_site;
    uint32_t size; /* set by the primary thread's member_begin() */
    member_t outer_member;
    struct team *outer;
    struct team *inner;
} team_t;

#define STORE_IF_CHANGED(field, value)  \
    do {                                \
        typeof(field) value_ = (value); \
        if ((field) != value_) {        \
            (field) = value_;           \
        }                               \
    } while (0)

[[gnu::visibility("hidden")]] ADAPTER_THREAD_LOCAL extern member_t current_member;

/* Begins the region at `address`, of at most `max_size` threads. Returns nullptr without memory. */
team_t *team_begin(const void *address, uint32_t max_size);

/* Ends the calling thread's innermost region. */
void team_end(void);

/* `size` is read only if `index` is 0. */
void member_begin(team_t *team, uint32_t index, uint32_t size);

/* Does nothing outside a region, or if the thread has joined already. */
void member_join(void);

/* `construct` is a loop or sections. Ends the previous one, which a cancellation may have left. */
void member_begin_worksharing(construct_t construct, const void *address);

/* Does nothing unless one is open. */
void member_end_worksharing(void);

void member_begin_task(ucsprof_site_t *site);

/* Ends the innermost tasks until `depth` remain. */
void member_end_tasks(uint32_t depth);

#endif
