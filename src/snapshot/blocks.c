/* Visits the blocks of a live file to find thread contexts, pinned blocks and requests in flight.
 */
#include "snapshot/history.h"

#include <sys/param.h>

typedef void (*visit_t)(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                        uint64_t offset);

static void visit_blocks(ucsprof_snapshot_context_t *snapshot, visit_t visit)
{
    uint64_t extent_offset = snapshot->control.first_extent;
    uint64_t block_offset = sizeof(snapshot->control);
    ucsprof_extent_t extent;
    ucsprof_block_t block;

    for (; extent_offset != 0 &&
           ucsprof_snapshot_read(snapshot, &extent, sizeof(extent), extent_offset);
         extent_offset = extent.next) {
        if (extent_offset < block_offset || !ucsprof_chunk_is_valid(&extent.chunk) ||
            extent.first_block <= extent_offset ||
            extent.blocks > extent.chunk.size / UCSPROF_BLOCK_SIZE) {
            snapshot->damaged_count++;
            return;
        }
        for (block_offset = extent.first_block; extent.blocks > 0; extent.blocks--) {
            if (!ucsprof_snapshot_read(snapshot, &block, sizeof(block), block_offset)) {
                return;
            }
            snapshot->damaged_count += block.kind >= UCSPROF_BLOCK_KIND_COUNT;
            visit(snapshot, &block, block_offset);
            block_offset += UCSPROF_BLOCK_SIZE;
        }
    }
}

/* False if the block starts no thread context, or one that is no part of the profile. */
static bool read_context(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                         uint64_t offset, ucsprof_live_context_t *context)
{
    uint64_t retired = snapshot->control.retired;

    if (block->kind != UCSPROF_BLOCK_CONTEXT ||
        !ucsprof_snapshot_read(snapshot, context, sizeof(*context), offset + sizeof(*block))) {
        return false;
    }
    snapshot->end_time = MAX(snapshot->end_time, context->last);
    if (context->kind == UCSPROF_CONTEXT_IS_RETIRED) {
        return block->context == retired >> 32 && context->epoch >= snapshot->control.epoch;
    }
    return (context->finish_order == 0 || context->finish_order > (uint32_t)retired) &&
           (context->end == 0 || context->epoch >= snapshot->control.epoch);
}

static void write_context(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                          uint64_t offset)
{
    ucsprof_live_context_t context;
    ucsprof_entry_t entry;
    bool is_reset;

    if (!read_context(snapshot, block, offset, &context)) {
        return;
    }
    /* A thread context clears itself only at its first record after a reset. */
    is_reset = context.epoch < snapshot->control.epoch;
    if (is_reset) {
        context.records = context.dropped = context.mismatched = 0;
    } else {
        context.records =
            ucsprof_snapshot_write_ring(snapshot, offset + sizeof(*block), block->context, false);
    }
    if (is_reset || snapshot->control.site_key == 0) {
        context.untimed_calls = 0;
    }
    entry = ucsprof_context_to_entry(&context);
    ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_CONTEXT, block->context, &entry);
    if (!is_reset) {
        ucsprof_snapshot_write_totals(snapshot, offset, block->context);
    }
    snapshot->last_context = MAX(snapshot->last_context, block->context);
}

static void write_ring(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                       uint64_t offset)
{
    ucsprof_live_context_t context;

    if (block->context <= snapshot->last_context &&
        read_context(snapshot, block, offset, &context) &&
        context.epoch >= snapshot->control.epoch) {
        ucsprof_snapshot_write_ring(snapshot, offset + sizeof(*block), block->context, true);
    }
}

static void write_inflight_entries(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *,
                                   uint64_t offset)
{
    const size_t count =
        sizeof(snapshot->scratch.inflight_entries) / sizeof(snapshot->scratch.inflight_entries[0]);

    if (!ucsprof_snapshot_read_block(snapshot, &snapshot->scratch, offset)) {
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const ucsprof_inflight_entry_t *inflight_entry = &snapshot->scratch.inflight_entries[i];

        if (inflight_entry->site != 0) {
            ucsprof_entry_t entry = {.numbers = {
                                         [UCSPROF_INFLIGHT_SITE] = inflight_entry->site,
                                         [UCSPROF_INFLIGHT_BEGIN] = inflight_entry->begin,
                                         [UCSPROF_INFLIGHT_STAGE] = inflight_entry->stage,
                                         [UCSPROF_INFLIGHT_STAGE_TIME] = inflight_entry->stage_time,
                                         [UCSPROF_INFLIGHT_TID] = inflight_entry->tid,
                                         [UCSPROF_INFLIGHT_PARAM32] = inflight_entry->param32,
                                         [UCSPROF_INFLIGHT_PARAM64] = inflight_entry->param64,
                                     }};

            ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_INFLIGHT, 0, &entry);
        }
    }
}

static void write_pinned_block(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                               uint64_t offset)
{
    if (block->kind == UCSPROF_BLOCK_PINNED) {
        ucsprof_snapshot_write_pinned_block(snapshot, offset);
    }
}

typedef struct {
    uint64_t offset;
    ucsprof_block_kind_t kind;
} listed_block_t;

static void list_if_unfinished(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                               uint64_t offset)
{
    bool is_needed = block->kind == UCSPROF_BLOCK_INFLIGHT || block->kind == UCSPROF_BLOCK_STALLS
                         ? !snapshot->options->totals_only
                         : block->kind == UCSPROF_BLOCK_CONTEXT;

    if (is_needed &&
        ucsprof_snapshot_grow_buffer(snapshot, &snapshot->unfinished_blocks,
                                     (snapshot->unfinished_count + 1) * sizeof(listed_block_t))) {
        listed_block_t *blocks = (void *)snapshot->unfinished_blocks.bytes;

        blocks[snapshot->unfinished_count++] = (listed_block_t){offset, block->kind};
    }
}

void ucsprof_snapshot_find_unfinished(ucsprof_snapshot_context_t *snapshot)
{
    if (!snapshot->options->accumulators_only) {
        visit_blocks(snapshot, list_if_unfinished);
    }
}

static void visit_listed_blocks(ucsprof_snapshot_context_t *snapshot, ucsprof_block_kind_t kind,
                                visit_t visit)
{
    const listed_block_t *blocks = (void *)snapshot->unfinished_blocks.bytes;
    ucsprof_block_t block;

    for (size_t i = 0; i < snapshot->unfinished_count; i++) {
        if (blocks[i].kind == kind &&
            ucsprof_snapshot_read(snapshot, &block, sizeof(block), blocks[i].offset) &&
            block.kind == kind) {
            visit(snapshot, &block, blocks[i].offset);
        }
    }
}

static void write_open_scopes(ucsprof_snapshot_context_t *snapshot, const ucsprof_block_t *block,
                              uint64_t offset)
{
    ucsprof_live_context_t context;

    if (block->context <= snapshot->last_context &&
        read_context(snapshot, block, offset, &context) && context.end == 0) {
        ucsprof_snapshot_write_open_scopes(snapshot, offset, block->context);
    }
}

/* The requests come first. If one is replaced before it is read, so is each scope inside it, which
 * therefore never shows as older than its request. */
void ucsprof_snapshot_write_unfinished(ucsprof_snapshot_context_t *snapshot)
{
    visit_listed_blocks(snapshot, UCSPROF_BLOCK_INFLIGHT, write_inflight_entries);
    visit_listed_blocks(snapshot, UCSPROF_BLOCK_CONTEXT, write_open_scopes);
    visit_listed_blocks(snapshot, UCSPROF_BLOCK_STALLS, ucsprof_snapshot_write_stalls);
}

void ucsprof_snapshot_write_contexts(ucsprof_snapshot_context_t *snapshot)
{
    visit_blocks(snapshot, write_context);
    if (ucsprof_snapshot_has_history(snapshot)) {
        visit_blocks(snapshot, ucsprof_snapshot_write_history_block);
    }
    if (!snapshot->options->totals_only) {
        visit_blocks(snapshot, write_ring);
        visit_blocks(snapshot, write_pinned_block);
    }
}
