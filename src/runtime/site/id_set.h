/* A set of site ids. It is large and mostly zero, so it is mapped with ucsprof_map_private(). */
#ifndef UCSPROF_RUNTIME_SITE_ID_SET_H
#define UCSPROF_RUNTIME_SITE_ID_SET_H

#include "runtime/state/process.h"

constexpr unsigned UCSPROF_ID_SET_WORDS = UCSPROF_MAX_IDS / 64;

typedef struct {
    uint64_t words[UCSPROF_ID_SET_WORDS];
} ucsprof_id_set_t;

/* Ignores an `id` that is out of range. Threads may call it concurrently. */
static inline void ucsprof_id_set_add(ucsprof_id_set_t *set, uint32_t id)
{
    if (id < UCSPROF_MAX_IDS) {
        __atomic_fetch_or(&set->words[id / 64], UINT64_C(1) << id % 64, __ATOMIC_RELAXED);
    }
}

static inline bool ucsprof_id_set_contains(const ucsprof_id_set_t *set, uint32_t id)
{
    return id < UCSPROF_MAX_IDS && LOAD(set->words[id / 64]) >> id % 64 & 1;
}

#endif
