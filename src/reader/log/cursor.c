/* Moves a cursor through chunks: seeks to the range, and ends the scopes that outlast it. */
#include "reader/log/cursor.h"

#include "reader/log/resync.h"

/* Returns the first index from `index` on of a chunk that `options` selects, or logs->len. */
static guint find_selected_index(const GPtrArray *logs, const replay_options_t *options,
                                 guint index)
{
    while (index < logs->len && !options->pinned &&
           ((const log_ref_t *)logs->pdata[index])->is_pinned) {
        index++;
    }
    return index;
}

/* Returns nullptr if `index` is past the last chunk. */
static const log_ref_t *get_log(const indexed_context_t *context, guint index)
{
    return index < context->logs->len ? context->logs->pdata[index] : nullptr;
}

static guint get_index_after(const cursor_t *cursor, guint index)
{
    return find_selected_index(cursor->context->logs, &cursor->options, index + 1);
}

static const log_ref_t *get_next_log(const cursor_t *cursor)
{
    return get_log(cursor->context, cursor->next_index);
}

static uint64_t get_start_time(const indexed_context_t *context, const log_ref_t *log)
{
    return timebase_get_time(context->timebase, log->log.time);
}

static uint64_t find_first_record(const cursor_t *cursor)
{
    const thread_context_t *model = &cursor->context->model;
    uint64_t available = model->logged + (cursor->options.pinned ? model->pinned : 0);
    uint64_t skip_count =
        cursor->options.last != 0 ? subtract_saturating(available, cursor->options.last) : 0;
    const log_ref_t *log;

    for (guint i = cursor->next_index; skip_count > 0 && (log = get_log(cursor->context, i));
         i = get_index_after(cursor, i)) {
        if (skip_count <= log_ref_get_record_count(log)) {
            return log->first_record + skip_count;
        }
        skip_count -= log_ref_get_record_count(log);
    }
    return 0;
}

/* `log` may be nullptr. */
static bool starts_before_range(const cursor_t *cursor, const log_ref_t *log)
{
    return log != nullptr && (log->first_record < cursor->first_record ||
                              get_start_time(cursor->context, log) < cursor->options.from);
}

/* Skips to the last chunk before the range from which a replay knows as many open scopes as a
 * replay from the first chunk would. */
static void seek_to_range(cursor_t *cursor)
{
    const log_ref_t *previous = nullptr;
    const log_ref_t *log;

    for (guint i = cursor->next_index;
         starts_before_range(cursor, log = get_log(cursor->context, i));
         previous = log, i = get_index_after(cursor, i)) {
        if (log->lists_all_open_scopes || !log_ref_follows(log, previous)) {
            cursor->next_index = i;
            decoder_advance_time(&cursor->decoder, get_start_time(cursor->context, log));
        }
    }
}

uint64_t cursor_get_earliest_time(const thread_context_t *context, const replay_options_t *options)
{
    const indexed_context_t *indexed = get_indexed_context(context);
    const log_ref_t *log = get_log(indexed, find_selected_index(indexed->logs, options, 0));

    return log != nullptr ? MIN(get_start_time(indexed, log), options->to) : 0;
}

cursor_t *cursor_new(const thread_context_t *context, const replay_options_t *options)
{
    const indexed_context_t *indexed = get_indexed_context(context);
    uint64_t earliest_time = cursor_get_earliest_time(context, options);
    cursor_t *cursor = g_new(cursor_t, 1);

    *cursor = (cursor_t){.context = indexed,
                         .options = *options,
                         .is_before_range = true,
                         .reports_progress = true,
                         .next_index = find_selected_index(indexed->logs, options, 0),
                         .buffer = g_byte_array_new()};
    cursor->is_done =
        get_next_log(cursor) == nullptr || options->from > MIN(options->to, context->end);
    decoder_init(&cursor->decoder, context, indexed->timebase, options->durations,
                 MIN(context->start, earliest_time));
    cursor->first_record = find_first_record(cursor);
    seek_to_range(cursor);
    return cursor;
}

cursor_t *cursor_clone(const cursor_t *cursor)
{
    cursor_t *clone = g_memdup2(cursor, sizeof(*cursor));

    clone->options.to = UINT64_MAX;
    clone->reports_progress = false;
    clone->stop = clone->end;
    clone->buffer = g_byte_array_new();
    decoder_init_copy(&clone->decoder, &cursor->decoder);
    return clone;
}

void cursor_free(cursor_t *cursor)
{
    decoder_clear(&cursor->decoder);
    g_byte_array_unref(cursor->buffer);
    g_free(cursor);
}

/* Ends all open scopes at `time` with `flags`, or at the end of the range if that is earlier. */
static void finish_at(cursor_t *cursor, uint64_t time, uint32_t flags)
{
    decoder_advance_time(&cursor->decoder, MIN(time, cursor->options.to));
    decoder_pop_to_height(&cursor->decoder, 0, time > cursor->options.to ? EVENT_LATER : flags);
    cursor->is_done = true;
}

/* Returns the chunk's first record in the range if the cursor is before the range, and else its
 * first record after the range. Returns cursor->end if the chunk has no such record. */
static const uint8_t *find_stop(const cursor_t *cursor)
{
    ucsprof_record_t record = {.time = cursor->decoder.ticks};
    clock_segment_t clock_cache = cursor->decoder.clock_cache;
    uint64_t record_number = cursor->log->first_record;
    const uint8_t *at = cursor->at;

    if (!cursor->is_before_range && cursor->options.to == UINT64_MAX) {
        return cursor->end;
    }
    for (const uint8_t *next; (next = ucsprof_record_get(at, cursor->end, &record)); at = next) {
        uint64_t time =
            timebase_get_time_cached(cursor->context->timebase, record.time, &clock_cache);

        if (cursor->is_before_range
                ? time >= cursor->options.from && record_number >= cursor->first_record
                : time > cursor->options.to) {
            return at;
        }
        record_number += record.op < UCSPROF_OP_UNCOUNTED;
    }
    return cursor->end;
}

static bool range_starts_in_gap(const cursor_t *cursor)
{
    const log_ref_t *next = get_next_log(cursor);

    return cursor->at == cursor->end && cursor->options.from > cursor->decoder.now &&
           next != nullptr && !log_ref_follows(next, cursor->log);
}

static void enter_range(cursor_t *cursor)
{
    decoder_t *decoder = &cursor->decoder;
    uint32_t depth = 0;

    /* The open scopes may have ended in the gap. The next chunk lists those that have not. */
    if (range_starts_in_gap(cursor)) {
        decoder_pop_to_height(decoder, 0, EVENT_CUT);
    }
    cursor->is_before_range = false;
    decoder_set_kinds(decoder, cursor->options.kinds);
    decoder_advance_time(decoder, cursor->options.from);
    if (decoder->now > cursor->options.to && cursor->log != nullptr) {
        cursor->is_done = true;
        return;
    }
    event_batch_reserve(&decoder->batch, scope_stack_get_height(&decoder->stack));
    for (stack_scope_t *scope = decoder->stack.root + 1; scope <= decoder->stack.top; scope++) {
        decoder_emit_earlier_begin(decoder, scope, depth);
        depth += MAX(scope->unknown_count, 1);
    }
    cursor->stop = cursor->log && cursor->at != cursor->end ? find_stop(cursor) : cursor->end;
}

static void enter_next_chunk(cursor_t *cursor)
{
    const log_ref_t *previous = cursor->log;
    const log_ref_t *log = get_next_log(cursor);
    const uint8_t *payload = section_load_chunk(log->section, &log->chunk, cursor->buffer);
    decoder_t *decoder = &cursor->decoder;
    chunk_start_t start;

    cursor->next_index = get_index_after(cursor, cursor->next_index);
    cursor->at = cursor->stop = cursor->end = nullptr;
    if (payload == nullptr) {
        return;
    }
    if (cursor->reports_progress) {
        diagnostics_report_replay_progress(log->section->services->diagnostics,
                                           log->chunk.header.size);
    }
    cursor->log = log;
    cursor->at = payload + sizeof(log->log);
    cursor->end = cursor->at + (uint32_t)log->log.head;
    start = (chunk_start_t){cursor->at, cursor->end, get_start_time(cursor->context, log),
                            log->log.depth};
    decoder->sites = &log->section->sites;
    decoder->ticks = log->log.time;
    if (!log_ref_follows(log, previous)) {
        log_gap_t gap = {subtract_saturating(log->first_record, log_ref_get_end_record(previous)),
                         previous != nullptr && !log_ref_is_same_epoch(log, previous)};

        decoder->tid = log->log.tid;
        resync_after_gap(decoder, &start, gap, cursor->options.to);
    } else if (start.depth != decoder->stack.depth) {
        resync_depth(decoder, &start, cursor->options.to);
    }
    if (start.time > cursor->options.to) {
        finish_at(cursor, start.time, EVENT_LATER);
    } else {
        cursor->stop = find_stop(cursor);
    }
}

static void finish_log(cursor_t *cursor)
{
    const thread_context_t *model = &cursor->context->model;
    log_gap_t gap = {.record_count =
                         subtract_saturating(model->records, log_ref_get_end_record(cursor->log))};
    uint64_t last_record_time = cursor->decoder.now;

    if (gap.record_count > 0 || cursor->context->is_log_end_unknown) {
        decoder_pop_to_height(&cursor->decoder, 0, EVENT_CUT);
    }
    finish_at(cursor, model->end, EVENT_OPEN);
    resync_emit_gap(&cursor->decoder, last_record_time, gap, cursor->options.to);
}

bool cursor_decode_batch(cursor_t *cursor)
{
    if (cursor->is_done) {
        return false;
    }
    event_batch_start(&cursor->decoder.batch);
    if (cursor->at != cursor->stop) {
        cursor->at = decoder_decode_records(&cursor->decoder, cursor->at, cursor->stop);
        if (cursor->at == nullptr) {
            section_report_read_error(cursor->log->section, &cursor->log->chunk,
                                      "malformed record");
            cursor->at = cursor->stop;
        }
    } else if (cursor->is_before_range && (cursor->stop != cursor->end ||
                                           !starts_before_range(cursor, get_next_log(cursor)))) {
        enter_range(cursor);
    } else if (cursor->stop != cursor->end) {
        finish_at(cursor, UINT64_MAX, EVENT_LATER);
    } else if (get_next_log(cursor) != nullptr) {
        enter_next_chunk(cursor);
    } else {
        finish_log(cursor);
    }
    return true;
}
