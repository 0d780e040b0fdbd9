/* Ends the scopes that a chunk does not list, and begins those that the stack lacks. */
#include "reader/log/resync.h"

#include "format/record.h"

/* The runtime's limit. Views size arrays by depth, so a corrupt depth is clamped to this. */
constexpr unsigned MAX_STATED_DEPTH = 1 << 20;

/* What an OPEN record says of a scope. */
typedef struct {
    const site_t *site;
    uint64_t begin_ticks;
    uint64_t suspended_time;
} listed_scope_t;

/* Returns a new array of listed_scope_t, outermost first. */
static GArray *read_listed_scopes(const decoder_t *decoder, const chunk_start_t *chunk)
{
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(listed_scope_t));
    ucsprof_record_t record = {};

    for (const uint8_t *at = chunk->records; (at = ucsprof_record_get(at, chunk->end, &record)) &&
                                             record.op >= UCSPROF_OP_UNCOUNTED &&
                                             scopes->len < chunk->depth;) {
        if (record.op == UCSPROF_OP_OPEN) {
            listed_scope_t scope = {site_map_find(decoder->sites, record.site), record.param64, 0};
            uint64_t suspended_ticks;

            if (record.size >= sizeof(suspended_ticks)) {
                memcpy(&suspended_ticks, record.bytes, sizeof(suspended_ticks));
                scope.suspended_time = timebase_get_duration(decoder->timebase, suspended_ticks);
            }
            g_array_append_val(scopes, scope);
        }
    }
    return scopes;
}

/* A track is suspended at the start of a chunk if the first counted record resumes it. */
static bool starts_suspended(const chunk_start_t *chunk)
{
    ucsprof_record_t record = {};
    const uint8_t *at = chunk->records;

    do {
        at = ucsprof_record_get(at, chunk->end, &record);
    } while (at != nullptr && record.op >= UCSPROF_OP_UNCOUNTED);
    return at != nullptr && record.op == UCSPROF_OP_RESUME;
}

/* The number of outermost scopes that are both on `stack` and in `listed`. */
static size_t count_common_scopes(const scope_stack_t *stack, const GArray *listed)
{
    const stack_scope_t *scopes = stack->root + 1;
    size_t count = 0;

    while (count < MIN(listed->len, scope_stack_get_height(stack)) &&
           scopes[count].unknown_count == 0 &&
           scopes[count].begin_ticks == g_array_index(listed, listed_scope_t, count).begin_ticks) {
        count++;
    }
    return count;
}

/* Advances to `time`. If scopes stay open across the gap, the outermost one tells how long the
 * track was suspended in it. The rest of the gap counts as self time of no scope. */
static void advance_across_gap(decoder_t *decoder, const GArray *listed, uint64_t time)
{
    scope_stack_t *stack = &decoder->stack;
    uint64_t gap_time = subtract_saturating(time, decoder->now);
    uint64_t suspended_time = 0;

    if (scope_stack_get_height(stack) > 0) {
        const stack_scope_t *outermost = &stack->root[1];
        uint64_t duration =
            outermost->unseen_time + (decoder_get_running_time(decoder) - outermost->first_seen);
        uint64_t suspended_before = decoder->now - outermost->begin - duration;

        suspended_time = subtract_saturating(
            g_array_index(listed, listed_scope_t, 0).suspended_time, suspended_before);
        suspended_time = MIN(suspended_time, gap_time);
    }
    for (stack_scope_t *scope = stack->root + 1; scope <= stack->top; scope++) {
        scope->flags |= EVENT_PARTIAL;
    }
    stack->top->children_time += gap_time - suspended_time;
    decoder->suspended_time += suspended_time;
    decoder->now += gap_time;
    decoder->cpu = -1;
}

void resync_emit_gap(decoder_t *decoder, uint64_t begin, log_gap_t gap, uint64_t range_end)
{
    if ((gap.record_count > 0 || gap.spans_reset) &&
        MAX(begin, decoder->context->start) <= range_end) {
        event_t *event = decoder_emit_event(decoder, EVENT_GAP);

        event->time = MIN(event->time, range_end);
        event->begin = begin;
        event->param32 = gap.spans_reset;
        event->param64 = gap.record_count;
    }
}

/* Pushes the listed scopes that the stack lacks, then one element for any unlisted ones. */
static void push_missing_scopes(decoder_t *decoder, const GArray *listed, uint32_t stated_depth)
{
    scope_stack_t *stack = &decoder->stack;
    uint32_t unknown_count;

    event_batch_reserve(&decoder->batch, listed->len);
    for (size_t i = scope_stack_get_height(stack); i < listed->len; i++) {
        const listed_scope_t *source = &g_array_index(listed, listed_scope_t, i);
        uint64_t begin = timebase_get_time(decoder->timebase, source->begin_ticks);
        stack_scope_t *scope = scope_stack_push(stack, 1);

        begin = MIN(begin, decoder->now);
        *scope = (stack_scope_t){
            .site = source->site,
            .begin_ticks = source->begin_ticks,
            .begin = begin,
            .first_seen = decoder_get_running_time(decoder),
            .unseen_time = subtract_saturating(decoder->now - begin, source->suspended_time),
        };
        decoder_emit_earlier_begin(decoder, scope, stack->depth - 1);
    }
    unknown_count =
        (uint32_t)subtract_saturating(MIN(stated_depth, MAX_STATED_DEPTH), stack->depth);
    if (unknown_count > 0) {
        stack_scope_t *scope = scope_stack_push(stack, unknown_count);

        *scope = (stack_scope_t){.site = stack->root->site,
                                 .first_seen = decoder_get_running_time(decoder),
                                 .unknown_count = unknown_count};
    }
}

void resync_after_gap(decoder_t *decoder, const chunk_start_t *chunk, log_gap_t gap,
                      uint64_t range_end)
{
    g_autoptr(GArray) listed = read_listed_scopes(decoder, chunk);
    uint64_t gap_begin = decoder->now;

    decoder_pop_to_height(decoder, count_common_scopes(&decoder->stack, listed), EVENT_CUT);
    advance_across_gap(decoder, listed, MIN(chunk->time, range_end));
    decoder->is_suspended = starts_suspended(chunk);
    resync_emit_gap(decoder, gap_begin, gap, range_end);
    if (chunk->time <= range_end) {
        push_missing_scopes(decoder, listed, chunk->depth);
    }
}

/* A signal handler that calls longjmp() during a record can leave a BEGIN or END in the log that
 * the process never applied to its own stack. The next chunk states the real stack. */
void resync_depth(decoder_t *decoder, const chunk_start_t *chunk, uint64_t range_end)
{
    g_autoptr(GArray) listed = read_listed_scopes(decoder, chunk);
    size_t common_count = count_common_scopes(&decoder->stack, listed);

    decoder_pop_to_height(decoder,
                          common_count < listed->len ? common_count
                                                     : scope_stack_get_height(&decoder->stack),
                          EVENT_ABANDONED);
    while (decoder->stack.depth > chunk->depth) {
        decoder_pop_scope(decoder, EVENT_ABANDONED);
    }
    if (chunk->time <= range_end) {
        decoder_advance_time(decoder, chunk->time);
        push_missing_scopes(decoder, listed, chunk->depth);
    }
}
