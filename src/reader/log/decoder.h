/* Turns the records of one thread context into events, and maintains its stack of open scopes. */
#ifndef UCSPROF_READER_LOG_DECODER_H
#define UCSPROF_READER_LOG_DECODER_H

#include "reader/base/site_map.h"
#include "reader/base/timebase.h"
#include "reader/log/event_batch.h"
#include "reader/log/scope_stack.h"

/* Called for the END of a scope whose BEGIN was in an earlier batch. */
typedef void late_end_callback_t(const stack_scope_t *scope, const event_t *end, void *data);

typedef struct {
    const thread_context_t *context;
    const timebase_t *timebase;
    const site_map_t *sites;          /* of the current chunk's section */
    uint32_t kinds;                   /* the EVENT_BIT()s to emit */
    bool emits_scopes;                /* if `kinds` has BEGIN or END, both are emitted */
    bool with_durations;              /* replay_options_t.durations */
    late_end_callback_t *on_late_end; /* or nullptr */
    void *on_late_end_data;

    clock_segment_t clock_cache;
    uint64_t ticks;          /* of the latest record */
    uint64_t now;            /* never decreases */
    uint64_t suspended_time; /* now - suspended_time is the running time */
    bool is_suspended;
    uint32_t tid;
    int32_t cpu;

    scope_stack_t stack;
    event_batch_t batch;
} decoder_t;

/* The decoder emits no events until decoder_set_kinds() is called. */
void decoder_init(decoder_t *decoder, const thread_context_t *context, const timebase_t *timebase,
                  bool with_durations, uint64_t start_time);

/* Continues from the state of `source`, with an empty batch of the same serial. */
void decoder_init_copy(decoder_t *decoder, const decoder_t *source);
void decoder_clear(decoder_t *decoder);

void decoder_set_kinds(decoder_t *decoder, uint32_t kinds);

static inline uint64_t decoder_get_running_time(const decoder_t *decoder)
{
    return decoder->now - decoder->suspended_time;
}

/* Decodes the records from `at` until `end`, or until the batch is full. Returns the position of
 * the next record, or nullptr at a malformed one. */
const uint8_t *decoder_decode_records(decoder_t *decoder, const uint8_t *at, const uint8_t *end);

/* Has no effect unless `time` is later than decoder->now. */
void decoder_advance_time(decoder_t *decoder, uint64_t time);

/* The next three functions need one reserved event in the batch. */

/* Returns an event with default fields, which is writable even if `kind` is filtered out. */
event_t *decoder_emit_event(decoder_t *decoder, event_kind_t kind);

/* Emits a BEGIN with EVENT_EARLIER for `scope`, which is on the stack at `depth`. */
void decoder_emit_earlier_begin(decoder_t *decoder, stack_scope_t *scope, uint32_t depth);

/* Pops the top element, and emits an END with `flags` unless its scopes are unknown. */
void decoder_pop_scope(decoder_t *decoder, uint32_t flags);

/* Pops elements as above until the stack is at most `height` high. Reserves one more event. */
void decoder_pop_to_height(decoder_t *decoder, size_t height, uint32_t flags);

/* Copies to `begin` what only the scope's `end` tells: its site, and on request its duration. */
static inline void complete_begin_event(event_t *begin, const event_t *end, bool with_durations)
{
    begin->site = end->site;
    if (G_UNLIKELY(end->site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN)) {
        begin->flags |= end->flags & (SCOPE_HIDDEN | EVENT_UNFINISHED);
    }
    if (with_durations) {
        begin->duration = end->duration;
        begin->suspended = end->suspended;
        begin->flags |= end->flags & EVENT_UNFINISHED;
    }
}

#endif
