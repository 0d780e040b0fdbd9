/* The layout of a live file: a control block, then extents of equal blocks. The process records
 * directly into this memory, so a reader finds whatever was stored last. live_items.h describes the
 * contents of the blocks that hold items. */
#ifndef UCSPROF_FORMAT_LIVE_H
#define UCSPROF_FORMAT_LIVE_H

#include "common/clock.h"
#include "common/filter.h"
#include "format/chunk.h"
#include "format/entry.h"
#include "format/fields.h"
#include "format/histogram.h"
#include "format/record.h"

/* Where a live file lies, under the same name, if it cannot be next to its output. */
#define UCSPROF_SHARED_MEMORY_DIRECTORY "/dev/shm"

constexpr unsigned UCSPROF_BLOCK_SIZE = 16384;
constexpr unsigned UCSPROF_CONTROL_SIZE = 20480;
constexpr unsigned UCSPROF_MAX_SYNC_POINTS = 48;
constexpr unsigned UCSPROF_CONTEXT_NAME_SIZE = 128;
constexpr uint64_t UCSPROF_NO_VALUE = UINT64_MAX;

/* A pointer that is meaningful only inside the process. It takes 64 bits on any machine. */
#define UCSPROF_PRIVATE(type, name) \
    union {                         \
        type name;                  \
        uint64_t name##_word;       \
    }

/* Bytes of the file that serve as open-file-description locks. */
enum {
    UCSPROF_LOCK_RUNNING,  /* held by the process for as long as it records */
    UCSPROF_LOCK_TAKEOVER, /* held by one that replaces a finished file with its own */
    UCSPROF_LOCK_READING   /* shared by readers: the process retires no thread context meanwhile */
};

enum {
    UCSPROF_GENERATION_PAUSED = 1,
    UCSPROF_GENERATION_STEP = 2
};

/* The control block's extent ends with this many bytes of a robust mutex, which start with its
 * futex word. If `death_is_stamped`, the kernel sets FUTEX_OWNER_DIED there when the process dies.
 */
constexpr unsigned UCSPROF_EXIT_MUTEX_SIZE = 8;

constexpr unsigned UCSPROF_MAX_PAUSES = 32;

/* In ticks. `end` is 0 until recording resumes. */
typedef struct {
    uint64_t begin;
    uint64_t end;
} ucsprof_pause_t;

typedef struct {
    ucsprof_header_t header;
    ucsprof_chunk_t extent; /* spans the rest of this structure and a page after it */
    uint64_t first_extent;
    uint64_t first_sites; /* block */
    uint64_t device;      /* with the inode, tells the file from a copy of it */
    uint64_t inode;
    uint32_t death_is_stamped; /* the kernel sets the file's time when the process dies */
    uint32_t exited;

    /* Every record reads this cache line, and only a pause, filter or reset writes it. */
    uint32_t generation;           /* the paused bit, plus a step for each change of the filter */
    uint32_t control_change_count; /* counts pauses and filters, which let records go unseen */
    uint32_t epoch;  /* counts resets; a thread context of an older one has no totals or log */
    uint32_t cycles; /* ticks are the cycle counter's, not monotonic nanoseconds */
    uint64_t start;
    uint64_t scope_cost;
    uint64_t request_cost;
    /* What the macros compare their state words with: `generation` in the high half and, during a
     * pause, `pause_count` in the low half. Format 1 has 0 here. */
    uint64_t site_key;
    uint64_t max_tick_delay; /* see UCSPROF_PROCESS_TICK_DELAY */
    uint64_t reserved;

    uint64_t dropped;
    uint64_t last_fork;
    uint64_t alive;      /* a time at which the process still lived */
    uint64_t stream_end; /* offset */
    /* The retired thread context that is whole in the high half. Thread contexts whose finish_order
     * is from 1 to the low half are part of it. */
    uint64_t retired;
    uint32_t retiring;
    uint32_t point_count;
    ucsprof_sync_point_t points[UCSPROF_MAX_SYNC_POINTS];
    char filters[2][UCSPROF_FILTER_MAX]; /* `generation` says which is in force */
    ucsprof_chunk_t process_info;        /* a PROCESS chunk with what never changes */
    uint8_t process_info_payload[5120];
    char output[4096]; /* the path of the output */

    uint32_t pause_count;
    uint32_t first_pause; /* pause_count at the last reset, less a pause that was in effect */
    ucsprof_pause_t pauses[UCSPROF_MAX_PAUSES]; /* a ring: pause n is at n % UCSPROF_MAX_PAUSES */

    uint64_t history_ticket; /* with history_generation: see live_history.h */
    uint64_t history_generation;

    uint64_t command_id; /* if not 0, equal in the runs that can be one crash loop */
} ucsprof_control_t;

static inline const char *ucsprof_control_get_filter(const ucsprof_control_t *control,
                                                     uint32_t generation)
{
    return control->filters[generation / UCSPROF_GENERATION_STEP % 2];
}

typedef struct {
    ucsprof_chunk_t chunk;
    uint64_t next; /* extent, or 0 */
    uint64_t first_block;
    uint64_t blocks;
} ucsprof_extent_t;

typedef enum {
    UCSPROF_BLOCK_FREE,    /* all zero */
    UCSPROF_BLOCK_CONTEXT, /* the first block of a thread context's items */
    UCSPROF_BLOCK_ITEMS,   /* a later one */
    UCSPROF_BLOCK_LOG,
    UCSPROF_BLOCK_PINNED,
    UCSPROF_BLOCK_SITES,
    UCSPROF_BLOCK_INFLIGHT,
    UCSPROF_BLOCK_COUNTDOWNS, /* see live_sampling.h */
    UCSPROF_BLOCK_STALLS,     /* see live_stalls.h */
    UCSPROF_BLOCK_JOURNAL,    /* with HISTORY: see live_history.h */
    UCSPROF_BLOCK_HISTORY,
    UCSPROF_BLOCK_KIND_COUNT
} ucsprof_block_kind_t;

/* What protects a log block from damage. */
enum {
    UCSPROF_SEAL_NONE,     /* it is open */
    UCSPROF_SEAL_CHUNK,    /* `chunk` is valid */
    UCSPROF_SEAL_QUICK_SUM /* the snapshot checks `quick_sum`, and fills in `chunk` */
};

typedef struct ucsprof_block {
    uint32_t kind;
    uint32_t context; /* the serial of the thread context that owns it */
    uint64_t link;    /* offset of the next block of items or sites, or of the previous log block */
    uint64_t offset;  /* of this block in the file */
    uint32_t used;    /* bytes, including this header; not updated in the open block of a ring */
    uint32_t sealed;  /* a log block: a UCSPROF_SEAL_ constant */
    uint64_t index;   /* of a block of items or sites in its chain */
    UCSPROF_PRIVATE(struct ucsprof_block *, next);
    UCSPROF_PRIVATE(struct ucsprof_block *, previous);
    uint64_t quick_sum; /* with UCSPROF_SEAL_QUICK_SUM */
} ucsprof_block_t;

/* From `chunk` on, a block with UCSPROF_SEAL_CHUNK is a LOG chunk. */
typedef struct {
    ucsprof_block_t block;
    ucsprof_chunk_t chunk;
    ucsprof_log_t log;
    uint8_t records[UCSPROF_BLOCK_SIZE - sizeof(ucsprof_block_t) - sizeof(ucsprof_chunk_t) -
                    sizeof(ucsprof_log_t)];
} ucsprof_log_block_t;

constexpr unsigned UCSPROF_STAGES_PER_ENTRY = 5;

/* An unfreed request or a started span. An INFLIGHT block is an array of these, whose first element
 * is overlaid by the block header. */
typedef struct ucsprof_inflight_entry {
    uint32_t site;  /* 0 if the entry is free, or only continues another entry's stages */
    uint32_t stage; /* the site of the latest record */
    uint64_t param64;
    uint64_t begin;
    uint64_t stage_time;
    uint32_t param32;
    uint32_t tid;

    /* The rest is private to the process. */
    uint32_t index; /* of this entry in the in-flight table */
    union {
        uint32_t next;       /* index, in an overflow chain */
        uint32_t next_batch; /* index, in the stack of free lists */
    };
    union {
        struct ucsprof_inflight_entry *next_free;
        uint64_t stage_mask; /* has bit `site % 64` of each site in stage_sites */
    };
    uint32_t serial;      /* counts the spans that have stopped in this entry */
    uint32_t next_stages; /* index of the entry that holds further stages, or 0 */
    union {
        uint16_t stage_count;
        uint16_t has_arguments; /* a span */
    };
    uint16_t weight; /* the requests that this one stands for; 0 for a span */
    uint32_t stage_sites[UCSPROF_STAGES_PER_ENTRY];
    uint64_t stage_ticks[UCSPROF_STAGES_PER_ENTRY];
} ucsprof_inflight_entry_t;

static_assert(sizeof(ucsprof_control_t) <= UCSPROF_CONTROL_SIZE, "file layout");
static_assert(offsetof(ucsprof_control_t, generation) == 128, "file layout");
static_assert(offsetof(ucsprof_control_t, dropped) == 192, "file layout");
static_assert(sizeof(ucsprof_block_t) == 64, "file layout");
static_assert(sizeof(ucsprof_log_block_t) == UCSPROF_BLOCK_SIZE, "file layout");
static_assert(sizeof(ucsprof_inflight_entry_t) == 128, "file layout");

/* Fills in block->chunk for the records in `block`. `end_time` is the time of the last one. */
void ucsprof_log_block_seal(ucsprof_log_block_t *block, uint64_t run, uint64_t end_time);

/* Returns a checksum of block->log and the records. It takes a third of the time of a chunk's. */
uint64_t ucsprof_log_block_get_quick_sum(const ucsprof_log_block_t *block);

#endif
