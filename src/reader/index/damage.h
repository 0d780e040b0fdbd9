/* What could not be read of a section, and the message that describes it. */
#ifndef UCSPROF_READER_INDEX_DAMAGE_H
#define UCSPROF_READER_INDEX_DAMAGE_H

#include <stdint.h>

/* For bytes whose chunk header is unreadable. */
constexpr uint32_t CHUNK_KIND_UNKNOWN = 0;

typedef struct {
    uint64_t region_count; /* unreadable chunks, and runs of bytes that are no chunk */
    uint64_t first_offset;
    uint32_t first_kind; /* of the chunk at first_offset */
    uint32_t lost_kinds; /* bit i is set if a chunk of kind i is lost */
    bool is_truncated;
} damage_t;

/* Records that the chunk of `kind` at `offset` is unreadable. */
void damage_add(damage_t *damage, uint32_t kind, uint64_t offset);

/* Records that the section has no valid chunk of `kind`, although it needs one. */
void damage_add_missing(damage_t *damage, uint32_t kind);

static inline bool damage_exists(const damage_t *damage)
{
    return damage->lost_kinds != 0;
}

bool damage_may_affect_logs(const damage_t *damage);

/* Returns a new string that says where the damage is and what is lost. */
char *damage_describe(const damage_t *damage);

/* The name that docs/format.md gives to a ucsprof_chunk_kind_t. */
const char *get_chunk_kind_name(uint32_t kind);

#endif
