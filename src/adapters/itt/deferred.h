/* Copies of arguments that wait for their task to be the innermost scope of its thread, because the
 * library attaches arguments only to that scope. */
#ifndef UCSPROF_ADAPTERS_ITT_DEFERRED_H
#define UCSPROF_ADAPTERS_ITT_DEFERRED_H

#include "adapters/itt/instances.h"
#include "adapters/itt/value.h"

typedef struct {
    struct deferred_argument *first;
    struct deferred_argument *last;
    size_t count;
} deferred_list_t;

/* Appends a copy of `value` to a list that only the calling thread uses. */
void deferred_list_add(deferred_list_t *list, ucsprof_site_t *site, itt_value_t value);

/* Records the arguments in `list` for the open scope, and empties it. */
void deferred_list_record(deferred_list_t *list);

/* The number of deferred_post() calls so far. */
[[gnu::visibility("hidden")]] extern uint64_t deferred_post_count;

/* Offers a copy of `value` to a task with `key` that may be open on another thread. */
void deferred_post(const instance_key_t *key, ucsprof_site_t *site, itt_value_t value);

/* Records, for the open scope, the arguments for `key` that were posted since deferred_post_count
 * was `first_serial`. */
void deferred_record_posted(const instance_key_t *key, uint64_t first_serial);

#endif
