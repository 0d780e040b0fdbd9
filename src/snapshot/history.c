/* Writes the history: each thread context's open intervals, the journal, and the compacted blocks.
 */
#include "snapshot/history.h"

#include "format/live_history.h"

#include <sys/param.h>

/* --- The tickets of the thread contexts that the snapshot holds --- */

typedef struct {
    uint64_t serial; /* 0 in a free slot */
    uint64_t ticket;
} context_ticket_t;

/* Returns the slot of `serial` in the non-empty hash table `table`, or the free slot for it. */
static context_ticket_t *find_ticket(const ucsprof_buffer_t *table, uint64_t serial)
{
    context_ticket_t *slots = (void *)table->bytes;
    size_t slot_count = table->size / sizeof(*slots);
    size_t index = serial % slot_count;

    while (slots[index].serial != serial && slots[index].serial != 0) {
        index = (index + 1) % slot_count;
    }
    return &slots[index];
}

static void add_ticket(ucsprof_snapshot_context_t *snapshot, uint32_t serial, uint64_t ticket)
{
    ucsprof_buffer_t *table = &snapshot->history_tickets;

    if (2 * ++snapshot->history_ticket_count * sizeof(context_ticket_t) > table->size) {
        const context_ticket_t *slots = (void *)table->bytes;
        ucsprof_buffer_t grown = {};

        if (!ucsprof_snapshot_grow_buffer(snapshot, &grown, 2 * table->size + 1)) {
            return;
        }
        for (size_t i = 0; i < table->size / sizeof(*slots); i++) {
            if (slots[i].serial != 0) {
                *find_ticket(&grown, slots[i].serial) = slots[i];
            }
        }
        ucsprof_buffer_free(table);
        *table = grown;
    }
    *find_ticket(table, serial) = (context_ticket_t){serial, ticket};
}

/* A thread context that is not in the snapshot was retired before it, or started during it. */
static bool is_committed(const ucsprof_snapshot_context_t *snapshot,
                         const ucsprof_journal_record_t *record)
{
    const context_ticket_t *slot = snapshot->history_tickets.size > 0
                                       ? find_ticket(&snapshot->history_tickets, record->context)
                                       : nullptr;

    return record->ticket != 0 && record->epoch == snapshot->control.epoch &&
           record->ticket <=
               (slot && slot->serial ? slot->ticket : snapshot->control.history_ticket);
}

/* --- Open intervals --- */

/* One valid cursor in a copy of items. */
typedef struct {
    const ucsprof_item_copy_t *copy;
    ucsprof_accumulator_t *accumulator;
    uint32_t accumulator_ref;
    uint32_t ref;
    unsigned index; /* of the valid checkpoint */
    ucsprof_checkpoint_t *checkpoint;
} cursor_t;

static void put_entry(const ucsprof_item_copy_t *copy, const ucsprof_history_entry_t *source)
{
    ucsprof_entry_t entry = {.strings[UCSPROF_HISTORY_HISTOGRAM] = {(const char *)source->histogram,
                                                                    source->histogram_size}};

    memcpy(entry.numbers, source->numbers, sizeof(source->numbers));
    ucsprof_writer_put_entry(copy->snapshot->writer, UCSPROF_CHUNK_OPEN_HISTORY, copy->serial,
                             &entry);
}

/* Encodes the part of the histogram that is not flushed into snapshot->histogram. */
static size_t encode_histogram(const cursor_t *cursor)
{
    const ucsprof_item_copy_t *copy = cursor->copy;
    uint64_t *counts = copy->snapshot->counts;
    uint64_t group_mask = ucsprof_item_copy_load_histogram(copy, cursor->accumulator_ref);
    ucsprof_bucket_writer_t writer = {.bytes = copy->snapshot->histogram};

    for (uint32_t offset = copy->notes[cursor->ref].link; offset != 0;
         offset = copy->notes[offset / UCSPROF_REF_UNIT].link) {
        const ucsprof_flushed_group_t *group = (void *)(copy->bytes + offset);
        uint64_t *count = &counts[(size_t)UCSPROF_KEY_OTHER(group->key) * UCSPROF_GROUP_BUCKETS];

        for (unsigned i = 0; i < UCSPROF_GROUP_BUCKETS; i++) {
            count[i] -= MIN(count[i], group->counts[cursor->index][i]);
        }
    }
    for (; group_mask != 0; group_mask &= group_mask - 1) {
        unsigned first = (unsigned)__builtin_ctzll(group_mask) * UCSPROF_GROUP_BUCKETS;

        for (unsigned bucket = first; bucket < first + UCSPROF_GROUP_BUCKETS; bucket++) {
            ucsprof_bucket_writer_put(&writer, bucket, counts[bucket]);
            counts[bucket] = 0;
        }
    }
    return writer.size;
}

/* Writes what the accumulator has recorded since checkpoint->flushed, up to `values`. */
static void write_interval(const cursor_t *cursor, const ucsprof_history_values_t *values,
                           ucsprof_history_entry_t entry)
{
    ucsprof_history_subtract(cursor->accumulator->key, values, &cursor->checkpoint->flushed,
                             &entry);
    if (entry.numbers[UCSPROF_HISTORY_COUNT] != 0 || entry.histogram_size != 0 ||
        (entry.numbers[UCSPROF_HISTORY_TOTAL] != 0 &&
         !ucsprof_key_is_counter(cursor->accumulator->key))) {
        put_entry(cursor->copy, &entry);
    }
}

static void write_cursor(const cursor_t *cursor, uint32_t second)
{
    const ucsprof_checkpoint_t *checkpoint = cursor->checkpoint;
    ucsprof_history_values_t values = ucsprof_history_get_values(cursor->accumulator);
    bool has_later_calls =
        checkpoint->state == UCSPROF_INTERVAL_CLOSED && values.count > checkpoint->closed.count;
    bool is_counter = ucsprof_key_is_counter(cursor->accumulator->key);
    ucsprof_history_entry_t entry = {
        .numbers = {[UCSPROF_HISTORY_BEGIN] = checkpoint->begin,
                    [UCSPROF_HISTORY_WIDTH] = checkpoint->end - checkpoint->begin,
                    [UCSPROF_HISTORY_MAX] = checkpoint->max},
        .histogram = cursor->copy->snapshot->histogram};

    if (checkpoint->ticket == 0 && !has_later_calls) {
        cursor->accumulator->history_word =
            ucsprof_history_make_tag(checkpoint->begin, checkpoint->end - checkpoint->begin);
        return;
    }
    cursor->accumulator->history_word = 0;
    entry.histogram_size = is_counter ? 0 : encode_histogram(cursor);
    if (has_later_calls || (is_counter && checkpoint->state == UCSPROF_INTERVAL_CLOSED)) {
        ucsprof_history_values_t closed = checkpoint->closed;

        /* The copy of the accumulator is older than that of its cursor. */
        closed.count = MIN(closed.count, values.count);
        write_interval(cursor, &closed, entry);
        entry = (ucsprof_history_entry_t){
            .numbers = {[UCSPROF_HISTORY_BEGIN] = second, [UCSPROF_HISTORY_WIDTH] = 1}};
    }
    write_interval(cursor, &values, entry);
}

static unsigned get_valid_index(const ucsprof_checkpoint_t *checkpoints, uint64_t ticket)
{
    return checkpoints[0].ticket > ticket ||
           (checkpoints[1].ticket <= ticket && checkpoints[1].ticket > checkpoints[0].ticket);
}

void ucsprof_item_copy_write_history(const ucsprof_item_copy_t *copy,
                                     const ucsprof_live_context_t *context)
{
    if (!ucsprof_snapshot_has_history(copy->snapshot) ||
        context->kind == UCSPROF_CONTEXT_IS_RETIRED) {
        return;
    }
    add_ticket(copy->snapshot, copy->serial, context->history_ticket);
    /* After siglongjmp(), an accumulator may have two cursors. It uses the later one. */
    for (uint32_t ref = ucsprof_item_copy_get_ref_count(copy); ref-- > 0;) {
        ucsprof_live_cursor_t *live = ucsprof_item_copy_get(copy, ref, UCSPROF_ITEM_CURSOR);
        cursor_t cursor = {.copy = copy, .ref = ref};

        if (live == nullptr) {
            continue;
        }
        cursor.accumulator_ref = (uint32_t)live->accumulator_ref;
        cursor.accumulator =
            ucsprof_item_copy_get(copy, cursor.accumulator_ref, UCSPROF_ACCUMULATOR_OF_SITE);
        cursor.index = get_valid_index(live->checkpoints, context->history_ticket);
        cursor.checkpoint = &live->checkpoints[cursor.index];
        if (cursor.accumulator != nullptr && cursor.accumulator->history_word != 0 &&
            !UCSPROF_IS_TAG(cursor.accumulator->history_word) &&
            cursor.accumulator->reset_state != UCSPROF_RESET_PENDING &&
            cursor.checkpoint->state != UCSPROF_INTERVAL_NONE) {
            write_cursor(&cursor, context->history_second);
        }
    }
}

/* --- The journal and the compacted blocks --- */

static bool is_in_generation(const ucsprof_history_block_t *block, uint64_t generation)
{
    return block->created <= generation && (block->removed == 0 || block->removed > generation);
}

/* A block that is not part of the generation may be freed and reused during the read. */
static bool read_block(ucsprof_snapshot_context_t *snapshot, uint64_t offset, uint32_t kind)
{
    ucsprof_history_block_t *block = &snapshot->scratch.history;
    struct {
        ucsprof_block_t block;
        uint64_t created;
    } after;

    return ucsprof_snapshot_read_block(snapshot, block, offset) && block->block.kind == kind &&
           is_in_generation(block, snapshot->control.history_generation) &&
           ucsprof_snapshot_read(snapshot, &after, sizeof(after), offset) &&
           after.block.kind == kind && after.created == block->created;
}

/* Moves the committed entries to the start of block->bytes, and returns their size. */
static size_t pack_journal(const ucsprof_snapshot_context_t *snapshot,
                           ucsprof_history_block_t *block)
{
    const ucsprof_journal_record_t *record;
    size_t offset = 0;
    size_t size = 0;

    while ((record = ucsprof_journal_next_record(block, &offset)) != nullptr) {
        if (is_committed(snapshot, record)) {
            size_t entry_size = record->size;

            memmove(block->bytes + size, record + 1, entry_size);
            size += entry_size;
        }
    }
    return size;
}

void ucsprof_snapshot_write_history_block(ucsprof_snapshot_context_t *snapshot,
                                          const ucsprof_block_t *header, uint64_t offset)
{
    constexpr size_t HEADER_SIZE = offsetof(ucsprof_history_block_t, bytes);
    ucsprof_history_block_t *block = &snapshot->scratch.history;
    size_t size = 0;

    if ((header->kind != UCSPROF_BLOCK_JOURNAL && header->kind != UCSPROF_BLOCK_HISTORY) ||
        !read_block(snapshot, offset, header->kind)) {
        return;
    }
    if (header->kind == UCSPROF_BLOCK_JOURNAL) {
        size = pack_journal(snapshot, block);
    } else if (block->block.used - HEADER_SIZE > sizeof(block->bytes)) {
        snapshot->damaged_count++;
    } else if (block->epoch == snapshot->control.epoch) {
        size = block->block.used - HEADER_SIZE;
    }
    if (size > 0) {
        ucsprof_chunk_t chunk = ucsprof_chunk_create(UCSPROF_CHUNK_HISTORY, snapshot->writer->run,
                                                     0, block->bytes, size);

        ucsprof_writer_put_chunk(snapshot->writer, &chunk, block->bytes);
    }
}
