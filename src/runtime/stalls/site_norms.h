/* Decides how long is unusually long for a site, from its calls in all threads so far. */
#ifndef UCSPROF_RUNTIME_STALLS_SITE_NORMS_H
#define UCSPROF_RUNTIME_STALLS_SITE_NORMS_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_SITE_NORM_COUNT = 1024;

/* Durations are in ticks. */
typedef struct {
    uint32_t site;
    /* So many threads are in long calls of the site right now that those are usual. */
    bool is_crowded;
    /* A quarter of the calls, and at least five, took this long. 0 if there are fewer calls. */
    uint64_t usual;
    uint64_t time; /* at which it was computed */
    uint64_t cost; /* of computing it */
} ucsprof_site_norm_t;

/* A direct-mapped cache. Starts zeroed. */
typedef struct {
    ucsprof_site_norm_t entries[UCSPROF_SITE_NORM_COUNT];
} ucsprof_site_norms_t;

/* The share of the watchdog's time that recomputing one site's norm may take, as its inverse. */
typedef enum {
    UCSPROF_NORM_FRESH = 100,
    UCSPROF_NORM_CACHED = 5000
} ucsprof_norm_age_t;

/* Takes the lock. */
ucsprof_site_norm_t ucsprof_site_norms_get(ucsprof_site_norms_t *norms, uint32_t site,
                                           ucsprof_norm_age_t max_age);

/* Returns the norm of `site` if it is in the cache, however old, or else nullptr. */
static inline const ucsprof_site_norm_t *ucsprof_site_norms_peek(const ucsprof_site_norms_t *norms,
                                                                 uint32_t site)
{
    const ucsprof_site_norm_t *norm = &norms->entries[site % UCSPROF_SITE_NORM_COUNT];

    return norm->site == site ? norm : nullptr;
}

/* The duration from which a call is a stall. */
uint64_t ucsprof_site_norm_get_stall_threshold(const ucsprof_site_norm_t *norm);

/* The age from which the watchdog collects evidence, so that it sees a large part of any stall. */
uint64_t ucsprof_site_norm_get_watch_threshold(const ucsprof_site_norm_t *norm);

#pragma GCC visibility pop

#endif
