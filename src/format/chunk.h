/* The outer layer of a profile file: its header, and the checksummed chunks that follow.
 * docs/format.md describes the whole format. */
#ifndef UCSPROF_FORMAT_CHUNK_H
#define UCSPROF_FORMAT_CHUNK_H

#include <stddef.h>
#include <stdint.h>

#define UCSPROF_MAGIC "\211UCSPROF"
constexpr unsigned UCSPROF_BYTE_ORDER = 0x01020304;
constexpr int UCSPROF_FORMAT_VERSION = 1;
constexpr int UCSPROF_CHUNK_ALIGN = 8;
constexpr unsigned UCSPROF_CHUNK_MAX = 1 << 20; /* payload bytes; an EXTENT may have more */

enum {
    /* The file was created as a live file. It still is one while header.section is 0. */
    UCSPROF_FEATURE_LIVE = 1U << 0,
    /* LOG and PAST_CONTEXT chunks up to UCSPROF_END_STREAM belong to the file's one process. */
    UCSPROF_FEATURE_STREAM = 1U << 1,
    /* A live file has the blocks and items of format/live_history.h. */
    UCSPROF_FEATURE_HISTORY = 1U << 2,
    /* A reader refuses a file with a bit outside these. */
    UCSPROF_FEATURES_KNOWN = UCSPROF_FEATURE_LIVE | UCSPROF_FEATURE_STREAM | UCSPROF_FEATURE_HISTORY
};

typedef struct {
    char magic[8];
    uint32_t byte_order;
    uint32_t version;
    uint64_t features;
    uint64_t run;      /* the process's random id; 0 in a merged file */
    uint64_t checksum; /* of the fields above; those below change while a process runs */
    uint64_t section;  /* offset of the first process's first chunk, or 0 while live */
    uint64_t length;   /* offset at which the chunks end, or 0 for the end of the file */
    uint64_t reserved;
} ucsprof_header_t;

typedef enum {
    UCSPROF_CHUNK_PROCESS = 1, /* starts a process's section */
    UCSPROF_CHUNK_CLOCK = 2,
    UCSPROF_CHUNK_CONTEXT = 3,
    UCSPROF_CHUNK_ACCUMULATOR = 4,
    UCSPROF_CHUNK_NODES = 5,
    UCSPROF_CHUNK_SLOWEST_CALL = 6,
    UCSPROF_CHUNK_OPEN = 7,
    UCSPROF_CHUNK_LOG = 8,
    UCSPROF_CHUNK_PINNED = 9, /* as LOG, but removed from the ring to retain an outlier */
    UCSPROF_CHUNK_INFLIGHT = 10,
    UCSPROF_CHUNK_SITES = 11,
    UCSPROF_CHUNK_END = 12,    /* ends the section */
    UCSPROF_CHUNK_EXTENT = 13, /* live data, which a scan skips; its payload has no checksum */
    /* A CONTEXT entry in the stream, written when the context is retired. It describes the
     * context's log if the section has no CONTEXT entry for it. */
    UCSPROF_CHUNK_PAST_CONTEXT = 14,
    UCSPROF_CHUNK_PAUSES = 15,
    UCSPROF_CHUNK_HISTORY = 16,
    UCSPROF_CHUNK_OPEN_HISTORY = 17, /* as HISTORY: the latest intervals of one thread context */
    UCSPROF_CHUNK_PERIOD_CALL = 18,
    UCSPROF_CHUNK_TRAFFIC = 20,
    /* See stall_fields.h. */
    UCSPROF_CHUNK_STALL = 24,
    UCSPROF_CHUNK_PART = 25,
    UCSPROF_CHUNK_STACK = 26,
    UCSPROF_CHUNK_WAIT = 27,
    UCSPROF_CHUNK_MODULE = 28,
    UCSPROF_CHUNK_WATCHDOG = 29
} ucsprof_chunk_kind_t;

typedef struct {
    uint32_t kind;
    uint32_t size;    /* of the payload; the next chunk starts at the next multiple of 8 */
    uint32_t run;     /* the low half of the process's run id */
    uint32_t context; /* the serial of its thread context, or 0 */
    uint32_t payload_checksum;
    uint32_t header_checksum; /* of the fields above; a scan resynchronizes by it */
} ucsprof_chunk_t;

static_assert(sizeof(ucsprof_header_t) == 64, "file layout");
static_assert(sizeof(ucsprof_chunk_t) == 24, "file layout");

static inline uint64_t ucsprof_align(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* The size of the chunk with its header and padding. */
static inline uint64_t ucsprof_chunk_get_span(const ucsprof_chunk_t *chunk)
{
    return sizeof(*chunk) + ucsprof_align(chunk->size, UCSPROF_CHUNK_ALIGN);
}

/* Mixes `word` into `hash`. */
static inline uint64_t ucsprof_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 32);
}

uint32_t ucsprof_checksum(const void *data, size_t size);

void ucsprof_header_init(ucsprof_header_t *header, uint64_t run, uint64_t features);

/* Checks the magic, byte order and checksum, but not the version and features. */
bool ucsprof_header_is_valid(const ucsprof_header_t *header);

/* Sets both checksums of `chunk`. `payload` is nullptr for an EXTENT. */
void ucsprof_chunk_seal(ucsprof_chunk_t *chunk, const void *payload);

/* Returns the header, with checksums, for `size` bytes of `payload`. */
static inline ucsprof_chunk_t ucsprof_chunk_create(ucsprof_chunk_kind_t kind, uint64_t run,
                                                   uint32_t context, const void *payload,
                                                   size_t size)
{
    ucsprof_chunk_t chunk = {
        .kind = kind, .size = (uint32_t)size, .run = (uint32_t)run, .context = context};

    ucsprof_chunk_seal(&chunk, payload);
    return chunk;
}

/* Changes chunk->kind. The header checksum stays valid or invalid, as it was. */
void ucsprof_chunk_relabel(ucsprof_chunk_t *chunk, ucsprof_chunk_kind_t kind);

bool ucsprof_chunk_is_valid(const ucsprof_chunk_t *chunk);
bool ucsprof_payload_is_valid(const ucsprof_chunk_t *chunk, const void *payload);

#endif
