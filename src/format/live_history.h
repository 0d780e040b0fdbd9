/* What the history adds to a live file with UCSPROF_FEATURE_HISTORY. It has three parts:
 *
 * - Each accumulator's cursor says how much of it has been flushed. The rest is its open interval.
 * - A flush appends one interval of one accumulator to the process's journal.
 * - Compaction merges journal entries into HISTORY blocks, and those into wider intervals.
 *
 * Each flush takes a ticket from the control block, and takes effect when it stores that as its
 * thread context's `history_ticket`. Each compaction takes effect when it increments the control
 * block's `history_generation`. So the parts add up to the accumulators at every instruction. */
#ifndef UCSPROF_FORMAT_LIVE_HISTORY_H
#define UCSPROF_FORMAT_LIVE_HISTORY_H

#include "format/history.h"
#include "format/live_items.h"

/* --- Cursors --- */

/* The word `history` of an accumulator is 0 without a history, the address of its cursor, or a
 * tag: an odd value that holds the interval in which all of its data lie. */
constexpr uint32_t UCSPROF_UNBOUNDED_WIDTH = INT32_MAX;

static inline uint64_t ucsprof_history_make_tag(uint32_t begin, uint32_t width)
{
    return (uint64_t)begin << 32 | (uint32_t)(width << 1) | 1;
}

#define UCSPROF_IS_TAG(word)   (((word) & 1) != 0)
#define UCSPROF_TAG_BEGIN(tag) ((uint32_t)((tag) >> 32))
#define UCSPROF_TAG_WIDTH(tag) ((uint32_t)(tag) >> 1)

/* An accumulator's fields at one time. A counter has the range of its open interval. */
typedef struct {
    uint64_t count;
    uint64_t total;
    union {
        struct {
            uint64_t self;
            uint64_t weight_excess;
        };
        struct {
            uint64_t min;
            uint64_t max;
            uint64_t last;
        };
    };
} ucsprof_history_values_t;

typedef enum : uint32_t {
    UCSPROF_INTERVAL_NONE, /* the accumulator has no data since a reset */
    UCSPROF_INTERVAL_OPEN,
    UCSPROF_INTERVAL_CLOSED /* its time has passed, and the next record flushes it */
} ucsprof_interval_state_t;

/* The state of a cursor from one flush to the next. */
typedef struct {
    uint64_t ticket; /* of that flush, or 0 */
    ucsprof_history_values_t flushed;
    ucsprof_history_values_t closed; /* valid in UCSPROF_INTERVAL_CLOSED */
    uint64_t max;                    /* the longest duration in the interval */
    uint32_t begin;                  /* with `end`, the interval after the flush, in seconds */
    uint32_t end;
    ucsprof_interval_state_t state;
    uint32_t reserved;
} ucsprof_checkpoint_t;

/* A flush writes the older checkpoint. The valid one has the highest ticket that is not above the
 * thread context's, or index 0 if the tickets are equal. */
typedef struct {
    uint64_t key;
    uint64_t accumulator_ref; /* stored last */
    ucsprof_checkpoint_t checkpoints[2];
} ucsprof_live_cursor_t;

/* One group of an accumulator's histogram, as far as it has been flushed. */
typedef struct ucsprof_flushed_group {
    uint64_t key;
    UCSPROF_PRIVATE(struct ucsprof_flushed_group *, next);
    uint64_t counts[2][UCSPROF_GROUP_BUCKETS]; /* by the index of the checkpoint */
} ucsprof_flushed_group_t;

ucsprof_history_values_t ucsprof_history_get_values(const ucsprof_accumulator_t *accumulator);

/* Sets the numbers of `entry`, but for its interval and a duration's maximum, to what the
 * accumulator with `key` has recorded between *flushed and `current`. Advances *flushed. */
void ucsprof_history_subtract(uint64_t key, const ucsprof_history_values_t *current,
                              ucsprof_history_values_t *flushed, ucsprof_history_entry_t *entry);

/* --- The journal and the compacted history --- */

/* A JOURNAL or HISTORY block. `bytes` has journal records, or else entries up to block.used. */
typedef struct {
    ucsprof_block_t block;
    uint64_t created; /* the first generation of which it is part */
    uint64_t removed; /* the first of which it no longer is, or 0 */
    uint32_t epoch;   /* the remaining fields are valid in a HISTORY block */
    uint32_t entry_count;
    uint64_t end; /* of its latest interval */
    uint8_t bytes[UCSPROF_BLOCK_SIZE - sizeof(ucsprof_block_t) - 32];
} ucsprof_history_block_t;

/* Followed by an entry, and padding to 8 bytes. A `size` of 0 ends the block. */
typedef struct {
    uint32_t size; /* of the entry */
    uint32_t context;
    uint64_t epoch;
    uint64_t ticket; /* stored last */
} ucsprof_journal_record_t;

static_assert(sizeof(ucsprof_history_block_t) == UCSPROF_BLOCK_SIZE, "file layout");

static inline size_t ucsprof_journal_get_span(size_t entry_size)
{
    return sizeof(ucsprof_journal_record_t) + ucsprof_align(entry_size, sizeof(uint64_t));
}

/* Returns the record at *offset in block->bytes, and advances *offset. Returns nullptr at the end.
 */
const ucsprof_journal_record_t *ucsprof_journal_next_record(const ucsprof_history_block_t *block,
                                                            size_t *offset);

#endif
