/* Under the fast clock, detects a receive with a wildcard that gets a later sequence number than a
 * receive of its channel that was posted after it. A sampled log cannot be renumbered, so the tools
 * then say that messages may be matched to a neighboring receive. */
#ifndef UCSPROF_ADAPTERS_MPI_WILDCARDS_H
#define UCSPROF_ADAPTERS_MPI_WILDCARDS_H

#include "adapters/mpi/channels.h"

#pragma GCC visibility push(hidden)

/* Set by the first non-blocking receive with a wildcard. No earlier receive matters. */
extern bool wildcards_are_used;

/* Call these only for non-blocking receives, and without the lock. */

void wildcards_note_post_slow(const ucsprof_message_t *receive);

/* `receive` has just been posted. It has its sequence number, unless it has a wildcard. */
ADAPTER_INLINE void wildcards_note_post(const ucsprof_message_t *receive)
{
    if (receive->sequence == 0 || __atomic_load_n(&wildcards_are_used, __ATOMIC_RELAXED)) {
        wildcards_note_post_slow(receive);
    }
}

/* `receive` had a wildcard, and has just got its channel and sequence number. `post_count` is the
 * post_order of the latest receive of any kind. */
void wildcards_note_completion(const ucsprof_message_t *receive, uint64_t post_count);

#pragma GCC visibility pop

#endif
