/* What PROFILE_EXTRA=stalls adds to the live file.
 *
 * After its header, a STALLS block is an array of slots of block->index bytes. A slot holds
 * consecutive finished chunks, up to the first invalid one, so a snapshot only has to copy them.
 * The watchdog invalidates a slot's first chunk before it rewrites the slot, and stores that
 * chunk's header last. */
#ifndef UCSPROF_FORMAT_LIVE_STALLS_H
#define UCSPROF_FORMAT_LIVE_STALLS_H

#include "format/live.h"
#include "format/stall_fields.h"

constexpr unsigned UCSPROF_MAX_SLOT_SIZE = UCSPROF_BLOCK_SIZE - sizeof(ucsprof_block_t);

static inline bool ucsprof_chunk_kind_is_of_stalls(uint32_t kind)
{
    return kind >= UCSPROF_CHUNK_STALL && kind <= UCSPROF_CHUNK_WATCHDOG;
}

#endif
