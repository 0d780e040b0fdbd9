/* The reader's hot loop. The inlined functions take `now` by value: GCC would reload it from the
 * decoder as half of a vector, and stall on the preceding store. */
#include "reader/log/decoder.h"

#include "format/message.h"
#include "format/record.h"
#include "model/path.h"

#define ALWAYS_INLINE [[gnu::always_inline]] static inline

void decoder_init(decoder_t *decoder, const thread_context_t *context, const timebase_t *timebase,
                  bool with_durations, uint64_t start_time)
{
    *decoder = (decoder_t){.context = context,
                           .timebase = timebase,
                           .with_durations = with_durations,
                           .now = start_time,
                           .tid = context->tid,
                           .cpu = -1};
    scope_stack_init(&decoder->stack, context->process->profile->sites[SITE_OTHER]);
}

void decoder_init_copy(decoder_t *decoder, const decoder_t *source)
{
    *decoder = *source;
    decoder->batch = (event_batch_t){.serial = source->batch.serial};
    scope_stack_init_copy(&decoder->stack, &source->stack);
}

void decoder_clear(decoder_t *decoder)
{
    g_clear_pointer(&decoder->batch.events, g_free);
    scope_stack_clear(&decoder->stack);
}

void decoder_set_kinds(decoder_t *decoder, uint32_t kinds)
{
    decoder->kinds = kinds;
    decoder->emits_scopes = (kinds & EVENTS_OF_SCOPES) != 0;
}

/* Initializes the event at batch.end, without adding it to the batch. Fields are set one by one:
 * for a compound literal, GCC clears the event with a slow string instruction. */
ALWAYS_INLINE event_t *init_event(const decoder_t *decoder, event_kind_t kind, const site_t *site,
                                  uint64_t now)
{
    event_t *event = decoder->batch.end;

    event->context = decoder->context;
    event->site = site;
    event->time = now;
    event->begin = 0;
    event->duration = 0;
    event->self = 0;
    event->suspended = 0;
    event->volume = 0;
    event->param64 = 0;
    event->bytes = nullptr;
    event->size = 0;
    event->param32 = 0;
    event->depth = decoder->stack.depth;
    event->tid = decoder->tid;
    event->cpu = decoder->cpu;
    event->kind = (uint16_t)kind;
    event->flags = 0;
    return event;
}

event_t *decoder_emit_event(decoder_t *decoder, event_kind_t kind)
{
    event_t *event = init_event(decoder, kind, decoder->stack.root->site, decoder->now);

    decoder->batch.end += (decoder->kinds >> kind) & 1;
    return event;
}

static event_t *emit_record(decoder_t *decoder, event_kind_t kind, const ucsprof_record_t *record)
{
    event_t *event = decoder_emit_event(decoder, kind);

    event->site = site_map_find(decoder->sites, record->site);
    event->param32 = record->param32;
    event->param64 = record->param64;
    return event;
}

ALWAYS_INLINE event_t *emit_begin(decoder_t *decoder, stack_scope_t *scope, uint32_t depth,
                                  uint64_t now)
{
    event_t *event = init_event(decoder, EVENT_BEGIN, scope->site, now);

    event->begin = scope->begin;
    event->depth = depth;
    scope->batch_serial = decoder->emits_scopes ? decoder->batch.serial : 0;
    scope->event_index = (uint32_t)(event - decoder->batch.events);
    decoder->batch.end += decoder->emits_scopes;
    return event;
}

void decoder_emit_earlier_begin(decoder_t *decoder, stack_scope_t *scope, uint32_t depth)
{
    uint64_t running_time = decoder_get_running_time(decoder);

    scope->unseen_time += running_time - scope->first_seen;
    scope->first_seen = running_time;
    scope->children_time = 0;
    scope->volume = 0;
    scope->flags = EVENT_EARLIER | EVENT_PARTIAL;
    if (scope->unknown_count == 0) {
        emit_begin(decoder, scope, depth, decoder->now)->flags = EVENT_EARLIER;
    }
}

ALWAYS_INLINE void begin_scope(decoder_t *decoder, const ucsprof_record_t *record, uint64_t now)
{
    stack_scope_t *scope = scope_stack_push(&decoder->stack, 1);
    event_t *event;

    scope->site = site_map_find(decoder->sites, record->site);
    scope->begin_ticks = record->time;
    scope->begin = now;
    scope->first_seen = now - decoder->suspended_time;
    scope->unseen_time = 0;
    scope->children_time = 0;
    scope->volume = 0;
    scope->unknown_count = 0;
    scope->flags = 0;
    event = emit_begin(decoder, scope, decoder->stack.depth - 1, now);
    event->param32 = record->param32;
    event->param64 = record->param64;
}

/* Ends the top scope, whose unknown_count must be 0. */
ALWAYS_INLINE event_t *end_scope(decoder_t *decoder, const site_t *site, uint32_t flags,
                                 uint64_t now)
{
    stack_scope_t *scope = decoder->stack.top--;
    uint64_t seen_time = now - decoder->suspended_time - scope->first_seen;
    event_t *event;

    flags |= scope->flags & ~(uint32_t)(SCOPE_RESOLVED | SCOPE_AWAITED);
    decoder->stack.depth--;
    /* As in the totals, the self time of an uncounted scope is part of its parent's self time. */
    decoder->stack.top->children_time +=
        G_UNLIKELY(flags & (SCOPE_HIDDEN | EVENT_ABANDONED)) ? scope->children_time : seen_time;
    event = init_event(decoder, EVENT_END, site, now);
    event->begin = scope->begin;
    event->duration = scope->unseen_time + seen_time;
    event->self = subtract_saturating(seen_time, scope->children_time);
    event->suspended = now - scope->begin - event->duration;
    event->volume = scope->volume;
    event->flags = (uint16_t)flags;
    if (scope->batch_serial == decoder->batch.serial) {
        complete_begin_event(&decoder->batch.events[scope->event_index], event,
                             decoder->with_durations);
    } else if (decoder->on_late_end != nullptr) {
        decoder->on_late_end(scope, event, decoder->on_late_end_data);
    }
    decoder->batch.end += decoder->emits_scopes;
    return event;
}

/* Ends `count` of the unknown scopes that the top element stands for. */
static void end_unknown_scopes(decoder_t *decoder, uint32_t count)
{
    stack_scope_t *scope = decoder->stack.top;

    decoder->stack.depth -= count;
    scope->unknown_count -= count;
    if (scope->unknown_count == 0) {
        decoder->stack.top--;
        decoder->stack.top->children_time += decoder_get_running_time(decoder) - scope->first_seen;
    }
}

void decoder_pop_scope(decoder_t *decoder, uint32_t flags)
{
    const stack_scope_t *top = decoder->stack.top;

    if (top->unknown_count != 0) {
        end_unknown_scopes(decoder, top->unknown_count);
    } else {
        end_scope(decoder, top->site, flags, decoder->now);
    }
}

void decoder_pop_to_height(decoder_t *decoder, size_t height, uint32_t flags)
{
    event_batch_reserve(&decoder->batch, scope_stack_get_height(&decoder->stack) + 1);
    while (scope_stack_get_height(&decoder->stack) > height) {
        decoder_pop_scope(decoder, flags);
    }
}

/* An ABANDON, a DISCARD, or an END for which the stack has no known scope. */
static void end_scope_slow(decoder_t *decoder, const ucsprof_record_t *record)
{
    const stack_scope_t *top = decoder->stack.top;

    if (top == decoder->stack.root) {
        if (record->op == UCSPROF_OP_END) {
            emit_record(decoder, EVENT_STRAY, record);
        }
    } else if (top->unknown_count != 0) {
        end_unknown_scopes(decoder, 1);
        if (record->op != UCSPROF_OP_DISCARD) {
            emit_record(decoder, EVENT_LOST_END, record);
        }
    } else if (record->op == UCSPROF_OP_DISCARD && scope_is_unnamed(top)) {
        decoder->batch.has_hidden_events = true;
        decoder_pop_scope(decoder, SCOPE_HIDDEN);
    } else {
        decoder_pop_scope(decoder, EVENT_ABANDONED);
    }
}

void decoder_advance_time(decoder_t *decoder, uint64_t time)
{
    if (time > decoder->now) {
        decoder->suspended_time += decoder->is_suspended ? time - decoder->now : 0;
        decoder->now = time;
    }
}

static event_t *emit_interval(decoder_t *decoder, event_kind_t kind, const ucsprof_record_t *record)
{
    event_t *event = emit_record(decoder, kind, record);
    ucsprof_span_data_t span = {record->time, record->time, 0};

    if (record->size >= sizeof(span)) {
        memcpy(&span, record->bytes, sizeof(span));
    }
    event->begin = timebase_get_time(decoder->timebase, span.begin);
    event->duration =
        timebase_get_duration(decoder->timebase, subtract_saturating(span.end, span.begin));
    if (event->site->kind == UCS_PROFILE_TYPE_SCOPE && kind == EVENT_SPAN) {
        /* As for an END, so that the call's begin and end equal those in its slowest_call_t. */
        event->duration =
            subtract_saturating(timebase_get_time(decoder->timebase, span.end), event->begin);
    }
    event->volume = span.volume;
    return event;
}

static void emit_span(decoder_t *decoder, const ucsprof_record_t *record)
{
    event_t *event = emit_interval(decoder, EVENT_SPAN, record);

    event->span_id = record->param32;
    event->param32 = 0;
}

static void emit_frame(decoder_t *decoder, const ucsprof_record_t *record)
{
    event_t *event = emit_record(decoder, EVENT_FRAME, record);

    if (record->param32 != 0) {
        uint64_t begin_ticks = subtract_saturating(record->time, record->param64);
        uint64_t begin = timebase_get_time(decoder->timebase, begin_ticks);

        event->begin = MIN(begin, event->time);
        event->duration = event->time - event->begin;
    }
    event->param64 = 0;
}

static void emit_volume(decoder_t *decoder, uint64_t volume)
{
    stack_scope_t *top = decoder->stack.top;

    top->volume += volume;
    if (top->site->kind == UCS_PROFILE_TYPE_PHASE) {
        top[-1].volume += volume;
    }
    decoder_emit_event(decoder, EVENT_VOLUME)->volume = volume;
}

static void emit_argument(decoder_t *decoder, const ucsprof_record_t *record)
{
    event_t *event = emit_record(decoder, EVENT_ARG, record);

    event->bytes = record->bytes;
    event->size = record->size;
    if (record->op == UCSPROF_OP_SPAN_ARG) {
        event->span_id = record->param32 >> UCSPROF_TYPE_BITS;
        event->param32 %= 1U << UCSPROF_TYPE_BITS;
    }
}

static void emit_message(decoder_t *decoder, const ucsprof_record_t *record)
{
    event_t *event = emit_record(decoder, EVENT_MESSAGE, record);
    uint64_t begin_ticks = subtract_saturating(record->time, record->param32 + record->param64);
    ucsprof_message_t message;
    uint64_t poll_ticks;

    ucsprof_message_get(record->bytes, record->size, &message, &poll_ticks);
    event->begin = MIN(timebase_get_time(decoder->timebase, begin_ticks), event->time);
    event->duration = event->time - event->begin;
    event->param32 = 0;
    event->param64 = timebase_get_duration(decoder->timebase, poll_ticks);
    event->bytes = record->bytes;
    event->size = record->size;
}

/* The ops that map directly to an event. EVENT_BEGIN, which is 0, marks the others. */
static const event_kind_t event_kinds[] = {
    [UCSPROF_OP_SAMPLE] = EVENT_SAMPLE,
    [UCSPROF_OP_REQUEST_NEW] = EVENT_REQUEST_NEW,
    [UCSPROF_OP_REQUEST_EVENT] = EVENT_REQUEST_EVENT,
    [UCSPROF_OP_REQUEST_FREE] = EVENT_REQUEST_FREE,
    [UCSPROF_OP_COUNTER] = EVENT_COUNTER,
    [UCSPROF_OP_MARKER] = EVENT_MARKER,
    [UCSPROF_OP_STRAY] = EVENT_STRAY,
};

/* Emits `record` if its op is in event_kinds. Returns whether it is. */
ALWAYS_INLINE bool decode_simple_record(decoder_t *decoder, const ucsprof_record_t *record,
                                        uint64_t now)
{
    event_kind_t kind =
        record->op < G_N_ELEMENTS(event_kinds) ? event_kinds[record->op] : EVENT_BEGIN;

    if (kind != EVENT_BEGIN && (decoder->kinds >> kind & 1)) {
        event_t *event =
            init_event(decoder, kind, site_map_find(decoder->sites, record->site), now);

        event->param32 = record->param32;
        event->param64 = record->param64;
        decoder->batch.end++;
    }
    return kind != EVENT_BEGIN;
}

/* Any record but a BEGIN, a matched END or a simple one. Ops from a later format version are
 * skipped. */
[[gnu::noinline]] static void decode_record_slow(decoder_t *decoder, const ucsprof_record_t *record)
{
    switch (record->op) {
    case UCSPROF_OP_END:
    case UCSPROF_OP_ABANDON:
    case UCSPROF_OP_DISCARD:
        end_scope_slow(decoder, record);
        break;
    case UCSPROF_OP_SPAN:
        if (!site_is_path(site_map_find(decoder->sites, record->site))) {
            emit_span(decoder, record);
        }
        break;
    case UCSPROF_OP_CONTEXT_SWITCH:
        emit_interval(decoder, EVENT_CONTEXT_SWITCH, record);
        break;
    case UCSPROF_OP_ARG:
    case UCSPROF_OP_SPAN_ARG:
        emit_argument(decoder, record);
        break;
    case UCSPROF_OP_FRAME:
        emit_frame(decoder, record);
        break;
    case UCSPROF_OP_VOLUME:
        emit_volume(decoder, record->param64);
        break;
    case UCSPROF_OP_MESSAGE:
        emit_message(decoder, record);
        break;
    case UCSPROF_OP_SUSPEND:
        decoder->is_suspended = true;
        decoder_emit_event(decoder, EVENT_SUSPEND);
        break;
    case UCSPROF_OP_RESUME:
        decoder->is_suspended = false;
        decoder->tid = record->param32;
        decoder_emit_event(decoder, EVENT_RESUME);
        break;
    case UCSPROF_OP_CPU:
        decoder->cpu = (int32_t)MIN(record->param32, INT32_MAX);
        break;
    default:
        break;
    }
}

const uint8_t *decoder_decode_records(decoder_t *decoder, const uint8_t *at, const uint8_t *end)
{
    const timebase_t *timebase = decoder->timebase;
    const event_t *min_end = decoder->batch.events + BATCH_MIN_EVENTS;
    const event_t *max_end = decoder->batch.events + BATCH_MAX_EVENTS;
    ucsprof_record_t record = {.time = decoder->ticks};
    clock_segment_t clock_cache = decoder->clock_cache;

    while (at < end && (decoder->batch.end < min_end ||
                        (decoder->batch.end < max_end &&
                         decoder->stack.top->batch_serial == decoder->batch.serial))) {
        const stack_scope_t *top = decoder->stack.top;
        uint64_t now;

        at = ucsprof_record_get(at, end, &record);
        if (G_UNLIKELY(at == nullptr)) {
            break;
        }
        decoder_advance_time(decoder,
                             timebase_get_time_cached(timebase, record.time, &clock_cache));
        now = decoder->now;
        if (record.op == UCSPROF_OP_BEGIN) {
            begin_scope(decoder, &record, now);
        } else if (record.op == UCSPROF_OP_END && top->unknown_count == 0) {
            const site_t *site = record.site != 0 && scope_is_unnamed(top)
                                     ? site_map_find(decoder->sites, record.site)
                                     : top->site;
            event_t *event = end_scope(decoder, site, 0, now);

            event->param32 = record.param32;
            event->param64 = record.param64;
        } else if (!decode_simple_record(decoder, &record, now)) {
            /* The callee gets a copy, so that `record` can stay in registers. */
            ucsprof_record_t copy = record;

            decode_record_slow(decoder, &copy);
        }
    }
    decoder->ticks = record.time;
    decoder->clock_cache = clock_cache;
    return at;
}
