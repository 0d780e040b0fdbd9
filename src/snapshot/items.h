/* A snapshot's private copy of one thread context's items. */
#ifndef UCSPROF_SNAPSHOT_ITEMS_H
#define UCSPROF_SNAPSHOT_ITEMS_H

#include "format/live_sampling.h"
#include "format/message.h"
#include "snapshot/context.h"

/* What is known about the item at one ref. */
typedef struct {
    /* UCSPROF_ITEM_NODE or _CURSOR, UCSPROF_ACCUMULATOR_OF_SITE for any accumulator, or else 0. */
    uint32_t kind;
    /* An accumulator, a cursor or a group: the offset of the next group. A node: its id in the
     * section. */
    uint32_t link;
} ucsprof_item_note_t;

typedef struct {
    ucsprof_snapshot_context_t *snapshot;
    uint32_t serial;
    char *bytes; /* the blocks, concatenated */
    size_t block_count;
    ucsprof_item_note_t *notes; /* by ref */
    bool has_estimates;
    bool has_traffic;
    const ucsprof_envelope_t *envelope;      /* or nullptr */
    const ucsprof_live_sampling_t *sampling; /* or nullptr */
    /* Valid after ucsprof_item_copy_read_countdowns(). */
    const ucsprof_countdown_table_t *table;
    uint32_t countdown_limit;
} ucsprof_item_copy_t;

/* Starts zeroed. */
typedef struct {
    size_t block_index;
    uint32_t next_offset; /* within the block */
    uint32_t offset;      /* of the item last returned, within the copy */
    uint32_t damaged_count;
} ucsprof_item_cursor_t;

/* Reads the chain of blocks at `offset`, and fills in the notes. The caller has set `snapshot` and
 * `serial`. Returns the number of damaged items, or -1 if there is no copy. */
int64_t ucsprof_item_copy_load(ucsprof_item_copy_t *copy, uint64_t offset);

/* Reads the countdown table. Returns false if the thread context has none. */
bool ucsprof_item_copy_read_countdowns(ucsprof_item_copy_t *copy);

/* Returns the next item, or nullptr. */
void *ucsprof_item_copy_next(const ucsprof_item_copy_t *copy, ucsprof_item_cursor_t *cursor);

/* Returns the next item of `kind`, or nullptr. */
void *ucsprof_item_copy_next_of_kind(const ucsprof_item_copy_t *copy, ucsprof_item_cursor_t *cursor,
                                     ucsprof_item_kind_t kind);

static inline uint32_t ucsprof_item_copy_get_ref_count(const ucsprof_item_copy_t *copy)
{
    return (uint32_t)copy->block_count * UCSPROF_REFS_PER_BLOCK;
}

/* Returns the item at `ref` if its note has `kind`, or else nullptr. */
static inline void *ucsprof_item_copy_get(const ucsprof_item_copy_t *copy, uint32_t ref,
                                          unsigned kind)
{
    // NOLINTBEGIN(clang-analyzer-core.NullPointerArithm): a copy with refs has bytes.
    if (ref >= ucsprof_item_copy_get_ref_count(copy) || copy->notes[ref].kind != kind) {
        return nullptr;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a copy with refs has bytes.
    return copy->bytes + (size_t)ref * UCSPROF_REF_UNIT;
    // NOLINTEND(clang-analyzer-core.NullPointerArithm)
}

/* Format 1, which has no site key, has other data in accumulator->reset_state. */
static inline ucsprof_reset_state_t
ucsprof_item_copy_get_reset_state(const ucsprof_item_copy_t *copy,
                                  const ucsprof_accumulator_t *accumulator)
{
    return copy->snapshot->control.site_key != 0 ? accumulator->reset_state : UCSPROF_RESET_NONE;
}

/* Copies the histogram of the accumulator at `ref` to snapshot->counts, which the caller zeroes
 * again. Returns a bit for each group that it has written. */
uint64_t ucsprof_item_copy_load_histogram(const ucsprof_item_copy_t *copy, uint32_t ref);

/* PROFILE_CLOCK=fast: adds the untimed calls to the copy. */
void ucsprof_item_copy_add_untimed(ucsprof_item_copy_t *copy);

/* After that, adjusts the estimates so that no node's children take longer than it does. */
void ucsprof_item_copy_adjust_estimates(const ucsprof_item_copy_t *copy);

#endif
