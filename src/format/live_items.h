/* The items in a live file's CONTEXT, ITEMS and SITES blocks.
 *
 * An item starts with a 64-bit key, which is stored before block->used covers it. Zero words
 * between items are padding. The `ref` of an item is its offset, in units of UCSPROF_REF_UNIT, in
 * the concatenation of its thread context's blocks. */
#ifndef UCSPROF_FORMAT_LIVE_ITEMS_H
#define UCSPROF_FORMAT_LIVE_ITEMS_H

#include "format/live.h"

constexpr unsigned UCSPROF_REF_UNIT = 64;
constexpr unsigned UCSPROF_REFS_PER_BLOCK = UCSPROF_BLOCK_SIZE / UCSPROF_REF_UNIT;

/* Per thread context: as many as a 24-bit ref can address. */
constexpr unsigned UCSPROF_MAX_ITEM_BLOCKS = (UCSPROF_SITE_MASK + 1) / UCSPROF_REFS_PER_BLOCK;

/* A key has a kind, a size class and two 24-bit fields: `site` and `other`. */
typedef enum {
    /* 1 to 7 are a ucsprof_accumulator_kind_t, and `other` is the stage. */
    UCSPROF_ITEM_NODE = 8,  /* other: the parent's ref, or 0 */
    UCSPROF_ITEM_GROUP = 9, /* site: the accumulator's ref; other: the group's index */
    UCSPROF_ITEM_SLOWEST_CALL = 10,
    /* In the remaining kinds, `site` is the item's size in bytes. */
    UCSPROF_ITEM_CONTEXT = 11,
    UCSPROF_ITEM_FRAME = 12, /* in order of depth */
    UCSPROF_ITEM_SITE = 13,
    UCSPROF_ITEM_PRIVATE = 14,
    UCSPROF_ITEM_SAMPLING = 15, /* see live_sampling.h */
    UCSPROF_ITEM_SAMPLER = 16,  /* other: the site */
    UCSPROF_ITEM_CURSOR = 17,   /* see live_history.h */
    /* These two have a fixed size. */
    UCSPROF_ITEM_FLUSHED_GROUP = 18, /* site: the cursor's ref; other: the group's index */
    UCSPROF_ITEM_PERIOD_CALL = 19,
    UCSPROF_ITEM_TRAFFIC = 20, /* see message.h; its key has no size */
    UCSPROF_ITEM_ENVELOPE = 21
} ucsprof_item_kind_t;

static inline uint64_t ucsprof_make_key(unsigned kind, unsigned size_class, uint32_t site,
                                        uint32_t other)
{
    return (uint64_t)kind << 56 | (uint64_t)size_class << 48 | (uint64_t)other << 24 | site;
}

#define UCSPROF_KEY_KIND(key)  ((unsigned)((key) >> 56))
#define UCSPROF_KEY_CLASS(key) ((unsigned)((key) >> 48) & 0xffU)
#define UCSPROF_KEY_OTHER(key) ((uint32_t)((key) >> 24) & UCSPROF_SITE_MASK)
#define UCSPROF_KEY_SITE(key)  ((uint32_t)(key) & UCSPROF_SITE_MASK)

static inline bool ucsprof_key_is_accumulator(uint64_t key)
{
    return UCSPROF_KEY_KIND(key) >= UCSPROF_ACCUMULATOR_OF_SITE &&
           UCSPROF_KEY_KIND(key) <= UCSPROF_ACCUMULATOR_OF_UNSIGNED;
}

static inline bool ucsprof_key_is_counter(uint64_t key)
{
    return ucsprof_accumulator_kind_is_counter(UCSPROF_KEY_KIND(key));
}

/* The first item of a thread context. Times are in ticks. */
typedef struct {
    uint64_t key;
    uint64_t last; /* the time of the latest record */
    uint64_t start;
    uint64_t end;       /* 0 while it runs */
    uint64_t log_block; /* offset of the ring's open block */
    uint64_t records;   /* valid without a ring; otherwise the open block has the count */
    uint64_t streamed;  /* chunks with a lower sequence number are in the stream */
    uint64_t dropped;
    uint64_t mismatched;
    uint64_t threads;
    uint32_t kind;
    uint32_t tid;
    uint32_t finish_order; /* see `retired` in the control block */
    uint32_t epoch;
    char name[UCSPROF_CONTEXT_NAME_SIZE];
    char group[UCSPROF_CONTEXT_NAME_SIZE];
    /* These two are valid with UCSPROF_FEATURE_HISTORY. */
    uint64_t history_ticket; /* of its latest flush */
    uint32_t history_second; /* in which its latest record lies */
    uint32_t reserved;
    uint64_t untimed_calls; /* see UCSPROF_CONTEXT_UNTIMED_CALLS; invalid if the site key is 0 */
} ucsprof_live_context_t;

typedef struct {
    uint64_t key;
    uint32_t site; /* 0 while no scope is open at this depth */
    uint32_t flags;
    uint64_t begin; /* the true begin time plus `suspended` */
    uint64_t suspended;
} ucsprof_live_frame_t;

/* The histogram buckets of one power of two. */
typedef struct {
    uint64_t key;
    uint64_t counts[UCSPROF_GROUP_BUCKETS];
} ucsprof_group_t;

typedef struct {
    uint64_t key;
    uint64_t begin;
    uint64_t duration;
    uint32_t node; /* ref */
    uint32_t tid;
    uint32_t param32;
    uint16_t is_valid;
    uint16_t is_split_estimated; /* of the time off the CPU, into `blocked` and `preempted` */
    uint64_t param64;
    uint64_t blocked;
    uint64_t preempted;
} ucsprof_slowest_call_t;

typedef struct {
    uint64_t volume;
    uint64_t allocations;
    uint64_t allocated;
} ucsprof_amounts_t;

constexpr unsigned UCSPROF_SLOWEST_CALL_COUNT = 5;

/* The effect of ucsprof_reset_name() on an accumulator. */
typedef enum {
    UCSPROF_RESET_NONE,
    UCSPROF_RESET_PENDING, /* its data is discarded, but its thread has not cleared it yet */
    UCSPROF_RESET_APPLIED  /* its nodes have calls that it lacks */
} ucsprof_reset_state_t;

/* The fast path touches only the first cache line. */
typedef struct ucsprof_accumulator {
    uint64_t key;
    uint64_t count;
    uint64_t total;
    union {
        uint64_t self;
        int64_t interval_min; /* a counter: the sort key of the open interval's minimum */
    };
    uint64_t min;
    union {
        uint64_t threshold; /* a duration of at least this takes the slow path */
        int64_t interval_max;
    };
    /* The latest duration, which is not in the histogram yet. The next call adds it, so that the
     * bucket arithmetic does not depend on a clock read. */
    uint64_t last;
    UCSPROF_PRIVATE(ucsprof_group_t **, groups);

    uint64_t max;
    uint64_t mismatched;
    union {
        uint64_t suspended;
        /* STAGE: the site of the preceding stage when this one first occurred; 0 in format 1. */
        uint64_t previous_stage;
    };
    ucsprof_amounts_t amounts;
    double variance; /* of `total`; not 0 if that is an estimate */
    UCSPROF_PRIVATE(struct ucsprof_cursor *, history); /* see live_history.h */

    union {
        ucsprof_slowest_call_t *slowest_calls[UCSPROF_SLOWEST_CALL_COUNT];
        uint64_t slowest_call_words[UCSPROF_SLOWEST_CALL_COUNT];
    };
    /* The state of the module that records this kind of site. */
    union {
        struct ucsprof_nested_time *nested_time; /* scope: see stack/unnamed.c */
        struct ucsprof_accumulator *tail;        /* STAGE: its TAIL accumulator, once known */
        struct ucsprof_stage_link *stage_links;  /* LIFETIME: see record/request_totals.c */
        uint64_t frame_begin;                    /* FRAME: 0 unless a timed frame is open */
        uint64_t stall_duration;                 /* SPAN: see record/span.c */
    };
    uint64_t weight_excess; /* if variance > 0: the sum of w(w - 1) over the sample weights w */
    uint32_t ref;
    uint16_t control_change_count; /* FRAME: the control block's count at frame_begin */
    uint16_t reset_state;          /* a ucsprof_reset_state_t; not valid in format 1 */
} ucsprof_accumulator_t;

/* The totals of one call path. */
typedef struct ucsprof_node {
    uint64_t key;
    uint64_t count;
    uint64_t total;
    uint64_t self; /* an estimate can be negative */
    UCSPROF_PRIVATE(ucsprof_accumulator_t *, accumulator);
    UCSPROF_PRIVATE(struct ucsprof_node *, first_child); /* of those that have data */
    UCSPROF_PRIVATE(struct ucsprof_node *, next_sibling);
    uint32_t ref;
    uint32_t accumulator_ref : 24; /* valid in a thread context that has a SAMPLING item */
    uint32_t flags : 8;
} ucsprof_node_t;

/* Followed by the name, file, function and domain, each with a terminator. */
typedef struct {
    uint64_t key;
    uint32_t id;       /* stored last */
    uint32_t checksum; /* from `line` to the end of the item */
    uint64_t line;
    uint64_t kind; /* with the site's flags in the high half */
} ucsprof_live_site_t;

static_assert(sizeof(ucsprof_node_t) == 64, "file layout");
static_assert(sizeof(ucsprof_accumulator_t) == 192, "file layout");
static_assert(offsetof(ucsprof_accumulator_t, weight_excess) == 176, "file layout");

/* Returns the entry of a CONTEXT or PAST_CONTEXT chunk. Its strings point into `context`. */
ucsprof_entry_t ucsprof_context_to_entry(const ucsprof_live_context_t *context);

/* Iterates over the items of `block`; *offset starts as 0. Returns nullptr at the end, where
 * *offset exceeds UCSPROF_BLOCK_SIZE if an item was malformed. */
void *ucsprof_block_next_item(ucsprof_block_t *block, uint32_t *offset);

#endif
