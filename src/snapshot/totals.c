/* Writes a thread context's accumulators, call tree, slowest calls and open scopes. */
#include "snapshot/history.h"

#include <sys/param.h>

static void put_entry(const ucsprof_item_copy_t *copy, ucsprof_chunk_kind_t kind,
                      const ucsprof_entry_t *entry)
{
    ucsprof_writer_put_entry(copy->snapshot->writer, kind, copy->serial, entry);
}

/* An estimate of self time can be negative. */
static uint64_t clamp_to_zero(uint64_t ticks)
{
    return (int64_t)ticks < 0 ? 0 : ticks;
}

/* --- Accumulators --- */

/* Leaves snapshot->counts zeroed again. */
static ucsprof_text_t encode_histogram(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;
    uint8_t *end = snapshot->histogram;
    uint64_t group_mask = ucsprof_item_copy_load_histogram(copy, ref);
    unsigned previous = 0;

    for (; group_mask != 0; group_mask &= group_mask - 1) {
        unsigned first = (unsigned)__builtin_ctzll(group_mask) * UCSPROF_GROUP_BUCKETS;

        for (unsigned bucket = first; bucket < first + UCSPROF_GROUP_BUCKETS; bucket++) {
            if (snapshot->counts[bucket] != 0) {
                end = ucsprof_varint_put(ucsprof_varint_put(end, bucket - previous),
                                         snapshot->counts[bucket]);
                snapshot->counts[bucket] = 0;
                previous = bucket;
            }
        }
    }
    return (ucsprof_text_t){(const char *)snapshot->histogram, (size_t)(end - snapshot->histogram)};
}

/* By Newton's method: the runtime does not link libm. */
static uint64_t get_standard_error(double variance)
{
    double root = 0x1p62;

    if (!(variance > 0 && variance < 0x1p124)) {
        return 0;
    }
    while (root * root > 1.001 * variance && root > 1) {
        root = (root + variance / root) / 2;
    }
    return (uint64_t)root + 1;
}

/* Returns the effective sample size of an estimate, or 0 for an exact total. */
static uint64_t get_sample_count(const ucsprof_accumulator_t *accumulator)
{
    double count = (double)accumulator->count;

    return accumulator->variance > 0 && accumulator->weight_excess > 0
               ? (uint64_t)MAX(
                     MIN(count * count / (count + (double)accumulator->weight_excess), 0x1p62), 1)
               : 0;
}

static void write_accumulator(const ucsprof_item_copy_t *copy,
                              const ucsprof_accumulator_t *accumulator, uint32_t ref)
{
    bool is_stage = UCSPROF_KEY_KIND(accumulator->key) == UCSPROF_ACCUMULATOR_OF_STAGE;
    ucsprof_entry_t entry = {
        .numbers = {
            [UCSPROF_ACCUMULATOR_KIND] = UCSPROF_KEY_KIND(accumulator->key),
            [UCSPROF_ACCUMULATOR_SITE] = UCSPROF_KEY_SITE(accumulator->key),
            [UCSPROF_ACCUMULATOR_STAGE] = UCSPROF_KEY_OTHER(accumulator->key),
            [UCSPROF_ACCUMULATOR_CLASS] = UCSPROF_KEY_CLASS(accumulator->key),
            [UCSPROF_ACCUMULATOR_COUNT] = accumulator->count,
            [UCSPROF_ACCUMULATOR_TOTAL] = accumulator->total,
            [UCSPROF_ACCUMULATOR_SELF] = clamp_to_zero(accumulator->self),
            [UCSPROF_ACCUMULATOR_MISMATCHED] = accumulator->mismatched,
            [UCSPROF_ACCUMULATOR_VOLUME] = accumulator->amounts.volume,
            [UCSPROF_ACCUMULATOR_SUSPENDED] = is_stage ? 0 : accumulator->suspended,
            [UCSPROF_ACCUMULATOR_ALLOCATIONS] = accumulator->amounts.allocations,
            [UCSPROF_ACCUMULATOR_ALLOCATED] = accumulator->amounts.allocated,
            [UCSPROF_ACCUMULATOR_ERROR] = get_standard_error(accumulator->variance),
            [UCSPROF_ACCUMULATOR_SAMPLES] = get_sample_count(accumulator),
            [UCSPROF_ACCUMULATOR_PREVIOUS_STAGE] = is_stage ? accumulator->previous_stage : 0,
        }};
    uint64_t *numbers = entry.numbers;

    if (ucsprof_snapshot_has_history(copy->snapshot) && UCSPROF_IS_TAG(accumulator->history_word)) {
        numbers[UCSPROF_ACCUMULATOR_BEGIN] = UCSPROF_TAG_BEGIN(accumulator->history_word);
        numbers[UCSPROF_ACCUMULATOR_WIDTH] = UCSPROF_TAG_WIDTH(accumulator->history_word);
    }
    if (ucsprof_key_is_counter(accumulator->key)) {
        numbers[UCSPROF_ACCUMULATOR_SELF] = 0;
        numbers[UCSPROF_ACCUMULATOR_MIN] = accumulator->min;
        numbers[UCSPROF_ACCUMULATOR_MAX] = accumulator->max;
        numbers[UCSPROF_ACCUMULATOR_LAST] = accumulator->last;
    } else {
        if (accumulator->last != UCSPROF_NO_VALUE) {
            numbers[UCSPROF_ACCUMULATOR_MIN] = MIN(accumulator->min, accumulator->last);
            numbers[UCSPROF_ACCUMULATOR_MAX] = MAX(accumulator->max, accumulator->last);
            numbers[UCSPROF_ACCUMULATOR_LAST] = accumulator->last;
        }
        entry.strings[UCSPROF_ACCUMULATOR_HISTOGRAM] = encode_histogram(copy, ref);
    }
    put_entry(copy, UCSPROF_CHUNK_ACCUMULATOR, &entry);
}

static void write_accumulators(const ucsprof_item_copy_t *copy)
{
    for (uint32_t ref = 0; ref < ucsprof_item_copy_get_ref_count(copy); ref++) {
        const ucsprof_accumulator_t *accumulator =
            ucsprof_item_copy_get(copy, ref, UCSPROF_ACCUMULATOR_OF_SITE);

        if (accumulator != nullptr &&
            ucsprof_item_copy_get_reset_state(copy, accumulator) != UCSPROF_RESET_PENDING &&
            (accumulator->count | accumulator->mismatched | accumulator->amounts.volume |
             accumulator->amounts.allocations) != 0) {
            write_accumulator(copy, accumulator, ref);
        }
    }
}

/* --- The call tree and the slowest calls --- */

static uint32_t get_node_id(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    return ucsprof_item_copy_get(copy, ref, UCSPROF_ITEM_NODE) ? copy->notes[ref].link : 0;
}

/* Marks the node at `ref` and its ancestors for writing. */
static void mark_path(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    const ucsprof_node_t *node;

    while ((node = ucsprof_item_copy_get(copy, ref, UCSPROF_ITEM_NODE)) != nullptr &&
           copy->notes[ref].link == 0) {
        copy->notes[ref].link = UINT32_MAX;
        ref = UCSPROF_KEY_OTHER(node->key);
    }
}

static void mark_used_nodes(const ucsprof_item_copy_t *copy)
{
    ucsprof_item_cursor_t cursor = {};
    const void *item;

    while ((item = ucsprof_item_copy_next(copy, &cursor)) != nullptr) {
        const ucsprof_node_t *node = item;
        const ucsprof_slowest_call_t *call = item;

        if (UCSPROF_KEY_KIND(node->key) == UCSPROF_ITEM_NODE && (node->count | node->total) != 0) {
            mark_path(copy, cursor.offset / UCSPROF_REF_UNIT);
        } else if ((UCSPROF_KEY_KIND(call->key) == UCSPROF_ITEM_SLOWEST_CALL ||
                    UCSPROF_KEY_KIND(call->key) == UCSPROF_ITEM_PERIOD_CALL) &&
                   call->is_valid) {
            mark_path(copy, call->node);
        }
    }
}

static void write_nodes(const ucsprof_item_copy_t *copy)
{
    uint32_t node_count = 0;

    for (uint32_t ref = 0; ref < ucsprof_item_copy_get_ref_count(copy); ref++) {
        const ucsprof_node_t *node = ucsprof_item_copy_get(copy, ref, UCSPROF_ITEM_NODE);

        if (node != nullptr && copy->notes[ref].link != 0) {
            copy->notes[ref].link = ++node_count;
            put_entry(copy, UCSPROF_CHUNK_NODES,
                      &(ucsprof_entry_t){.numbers = {
                                             [UCSPROF_NODE_ID] = node_count,
                                             [UCSPROF_NODE_PARENT] =
                                                 get_node_id(copy, UCSPROF_KEY_OTHER(node->key)),
                                             [UCSPROF_NODE_SITE] = UCSPROF_KEY_SITE(node->key),
                                             [UCSPROF_NODE_COUNT] = node->count,
                                             [UCSPROF_NODE_TOTAL] = node->total,
                                             [UCSPROF_NODE_SELF] = clamp_to_zero(node->self),
                                         }});
        }
    }
}

static void write_calls(const ucsprof_item_copy_t *copy, ucsprof_item_kind_t item_kind,
                        ucsprof_chunk_kind_t chunk_kind)
{
    ucsprof_item_cursor_t cursor = {};
    const ucsprof_slowest_call_t *call;

    while ((call = ucsprof_item_copy_next_of_kind(copy, &cursor, item_kind)) != nullptr) {
        if (call->is_valid) {
            put_entry(
                copy, chunk_kind,
                &(ucsprof_entry_t){.numbers = {
                                       [UCSPROF_SLOWEST_CALL_SITE] = UCSPROF_KEY_SITE(call->key),
                                       [UCSPROF_SLOWEST_CALL_BEGIN] = call->begin,
                                       [UCSPROF_SLOWEST_CALL_DURATION] = call->duration,
                                       [UCSPROF_SLOWEST_CALL_NODE] = get_node_id(copy, call->node),
                                       [UCSPROF_SLOWEST_CALL_TID] = call->tid,
                                       [UCSPROF_SLOWEST_CALL_PARAM32] = call->param32,
                                       [UCSPROF_SLOWEST_CALL_PARAM64] = call->param64,
                                       [UCSPROF_SLOWEST_CALL_BLOCKED] = call->blocked,
                                       [UCSPROF_SLOWEST_CALL_PREEMPTED] = call->preempted,
                                       [UCSPROF_SLOWEST_CALL_ESTIMATED] = call->is_split_estimated,
                                   }});
        }
    }
}

static void write_traffic(const ucsprof_item_copy_t *copy)
{
    ucsprof_item_cursor_t cursor = {};
    const ucsprof_traffic_t *traffic;

    while (copy->has_traffic && (traffic = ucsprof_item_copy_next_of_kind(
                                     copy, &cursor, UCSPROF_ITEM_TRAFFIC)) != nullptr) {
        if ((traffic->count | traffic->wait) != 0) {
            put_entry(copy, UCSPROF_CHUNK_TRAFFIC,
                      &(ucsprof_entry_t){
                          .numbers = {
                              [UCSPROF_TRAFFIC_KIND] = UCSPROF_KEY_CLASS(traffic->key),
                              [UCSPROF_TRAFFIC_ID] = traffic->key & UCSPROF_TRAFFIC_ID_MASK,
                              [UCSPROF_TRAFFIC_COUNT] = traffic->count,
                              [UCSPROF_TRAFFIC_BYTES] = traffic->bytes,
                              [UCSPROF_TRAFFIC_WAIT] = traffic->wait,
                              [UCSPROF_TRAFFIC_MEMBER_COUNT] = traffic->member_count,
                              [UCSPROF_TRAFFIC_MEMBER_INDEX] = traffic->member_index,
                          }});
        }
    }
}

/* Loads the copy, and sets *context to the thread context's state before that. An accumulator is
 * flushed once in a second, so within one the copy holds the checkpoints that were valid then. */
static int64_t load_within_second(ucsprof_item_copy_t *copy, uint64_t offset,
                                  ucsprof_live_context_t *context)
{
    constexpr int MAX_ATTEMPTS = 8;
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;
    uint64_t context_offset = offset + sizeof(ucsprof_block_t);
    ucsprof_live_context_t after;
    int64_t damaged_count;

    ucsprof_snapshot_read(snapshot, &after, sizeof(after), context_offset);
    for (int attempt = 1;; attempt++) {
        *context = after;
        *copy = (ucsprof_item_copy_t){.snapshot = snapshot, .serial = copy->serial};
        damaged_count = ucsprof_item_copy_load(copy, offset);
        ucsprof_item_copy_add_untimed(copy);
        if (attempt == MAX_ATTEMPTS || !snapshot->is_running ||
            !ucsprof_snapshot_has_history(snapshot) ||
            !ucsprof_snapshot_read(snapshot, &after, sizeof(after), context_offset) ||
            after.history_second == context->history_second) {
            return damaged_count;
        }
    }
}

void ucsprof_snapshot_write_totals(ucsprof_snapshot_context_t *snapshot, uint64_t offset,
                                   uint32_t serial)
{
    ucsprof_item_copy_t copy = {.snapshot = snapshot, .serial = serial};
    ucsprof_live_context_t context;
    int64_t damaged_count = load_within_second(&copy, offset, &context);

    if (damaged_count >= 0) {
        snapshot->damaged_count += (uint64_t)damaged_count;
        ucsprof_item_copy_write_history(&copy, &context);
        ucsprof_item_copy_adjust_estimates(&copy);
        write_accumulators(&copy);
    }
    if (damaged_count >= 0 && !snapshot->options->accumulators_only) {
        mark_used_nodes(&copy);
        write_nodes(&copy);
        write_calls(&copy, UCSPROF_ITEM_SLOWEST_CALL, UCSPROF_CHUNK_SLOWEST_CALL);
        if (ucsprof_snapshot_has_history(snapshot) &&
            (context.history_ticket != 0 || context.kind == UCSPROF_CONTEXT_IS_RETIRED)) {
            write_calls(&copy, UCSPROF_ITEM_PERIOD_CALL, UCSPROF_CHUNK_PERIOD_CALL);
        }
        write_traffic(&copy);
    }
}

/* --- Open scopes --- */

static void write_open_scope(const ucsprof_item_copy_t *copy, uint32_t site, uint64_t begin)
{
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_OPEN_SITE] = site, [UCSPROF_OPEN_BEGIN] = begin}};

    if (copy->envelope != nullptr && copy->envelope->site == site) {
        entry.numbers[UCSPROF_OPEN_PEER] = ucsprof_encode_peer(copy->envelope->peer);
        entry.numbers[UCSPROF_OPEN_TAG] = ucsprof_encode_peer(copy->envelope->tag);
    }
    put_entry(copy, UCSPROF_CHUNK_OPEN, &entry);
}

void ucsprof_snapshot_write_open_scopes(ucsprof_snapshot_context_t *snapshot, uint64_t offset,
                                        uint32_t serial)
{
    ucsprof_item_copy_t copy = {.snapshot = snapshot, .serial = serial};
    ucsprof_item_cursor_t cursor = {};
    const ucsprof_live_context_t *context;
    const ucsprof_live_frame_t *frame;

    if (ucsprof_item_copy_load(&copy, offset) < 0) {
        return;
    }
    context = ucsprof_item_copy_next_of_kind(&copy, &cursor, UCSPROF_ITEM_CONTEXT);
    while ((frame = ucsprof_item_copy_next_of_kind(&copy, &cursor, UCSPROF_ITEM_FRAME)) !=
           nullptr) {
        if (frame->site != 0) {
            write_open_scope(&copy, frame->site, frame->begin - frame->suspended);
        }
    }
    /* An untimed scope began less than one tick after the thread context's latest record. */
    if (context != nullptr && ucsprof_item_copy_read_countdowns(&copy)) {
        for (uint32_t i = ucsprof_shadow_stack_find_framed(copy.table); i > copy.table->top; i--) {
            uint32_t entry = copy.table->stack[i - 1];

            if (entry != UCSPROF_SHADOW_PLACEHOLDER) {
                write_open_scope(&copy, entry & UCSPROF_SITE_MASK, context->last);
            }
        }
    }
}
