/* The decoder completes the BEGIN of a scope that ends within its batch. For the other scopes, a
 * clone of the cursor reads ahead. The clone ends its batches at the same records, so a batch
 * serial and an event index identify a scope for both cursors. */
#include "reader/log/lookahead.h"

#include "model/path.h"

/* One scan waits for this many scopes, or twice the stack's height, to amortize cloning. */
constexpr size_t MIN_AWAITED_SCOPES = 512;
/* It also decodes a batch for each this many stack elements that it had to copy. */
constexpr size_t STACK_ELEMENTS_PER_BATCH = 64;
/* It also saves the ends of scopes that span this many batches; each would need a long scan. */
constexpr uint32_t LONG_SCOPE_BATCHES = 256;
constexpr guint MAX_SAVED_ENDS = 1 << 16;

typedef struct {
    uint64_t key; /* first, for g_int64_hash() */
    const site_t *site;
    uint64_t duration;
    uint64_t suspended;
    uint16_t flags;
} scope_end_t;

/* One run of a cloned cursor. */
typedef struct {
    GHashTable *scope_ends;
    decoder_t *decoder;   /* the clone's */
    size_t awaited_count; /* of its open scopes that have SCOPE_AWAITED */
} scan_t;

void lookahead_clear(lookahead_t *lookahead)
{
    g_clear_pointer(&lookahead->scope_ends, g_hash_table_unref);
    g_clear_pointer(&lookahead->hidden_depths, g_array_unref);
}

static uint64_t get_scope_key(const stack_scope_t *scope)
{
    /* g_int64_hash() uses only the low half, or XORs the two halves. */
    return (uint64_t)scope->event_index << 32 |
           (uint32_t)(scope->batch_serial * 509U + scope->event_index);
}

static scope_end_t *find_scope_end(GHashTable *scope_ends, const stack_scope_t *scope)
{
    uint64_t key = get_scope_key(scope);

    return g_hash_table_lookup(scope_ends, &key);
}

/* Returns the outermost open scope whose BEGIN may be in the current batch, or top + 1. */
static stack_scope_t *find_first_scope_of_batch(const decoder_t *decoder)
{
    stack_scope_t *scope = decoder->stack.top;

    while (scope > decoder->stack.root &&
           (scope->batch_serial == decoder->batch.serial || scope->unknown_count != 0)) {
        scope--;
    }
    return scope + 1;
}

static void save_scope_end(const stack_scope_t *scope, const event_t *end, void *data)
{
    scan_t *scan = data;
    bool is_awaited = scope->flags & SCOPE_AWAITED;

    if (is_awaited || (scan->decoder->batch.serial - scope->batch_serial > LONG_SCOPE_BATCHES &&
                       scope_needs_end(scope, scan->decoder->with_durations) &&
                       g_hash_table_size(scan->scope_ends) < MAX_SAVED_ENDS)) {
        scope_end_t saved = {get_scope_key(scope), end->site, end->duration, end->suspended,
                             end->flags};

        g_hash_table_add(scan->scope_ends, g_memdup2(&saved, sizeof(saved)));
        scan->awaited_count -= is_awaited;
    }
}

/* Marks the incomplete open scopes of the clone's current batch, and returns their number. */
static size_t await_scopes_of_batch(scan_t *scan)
{
    const decoder_t *decoder = scan->decoder;
    size_t count = 0;

    for (stack_scope_t *scope = find_first_scope_of_batch(decoder); scope <= decoder->stack.top;
         scope++) {
        if (scope_needs_end(scope, decoder->with_durations) &&
            find_scope_end(scan->scope_ends, scope) == nullptr) {
            scope->flags |= SCOPE_AWAITED;
            count++;
        }
    }
    scan->awaited_count += count;
    return count;
}

static void scan_ahead(GHashTable *scope_ends, const cursor_t *cursor)
{
    size_t height = scope_stack_get_height(&cursor->decoder.stack);
    cursor_t *clone = cursor_clone(cursor);
    scan_t scan = {.scope_ends = scope_ends, .decoder = &clone->decoder};
    size_t marked_count = await_scopes_of_batch(&scan);

    clone->decoder.on_late_end = save_scope_end;
    clone->decoder.on_late_end_data = &scan;
    for (size_t batch_count = 0;
         (scan.awaited_count > 0 || batch_count < height / STACK_ELEMENTS_PER_BATCH) &&
         cursor_decode_batch(clone);
         batch_count++) {
        if (marked_count < MAX(MIN_AWAITED_SCOPES, 2 * height)) {
            marked_count += await_scopes_of_batch(&scan);
        }
    }
    cursor_free(clone);
}

static void resolve_scope(lookahead_t *lookahead, cursor_t *cursor, stack_scope_t *scope)
{
    decoder_t *decoder = &cursor->decoder;
    const scope_end_t *saved;

    if (lookahead->scope_ends == nullptr) {
        lookahead->scope_ends = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    }
    saved = find_scope_end(lookahead->scope_ends, scope);
    if (saved == nullptr) {
        scan_ahead(lookahead->scope_ends, cursor);
        saved = find_scope_end(lookahead->scope_ends, scope);
    }
    scope->flags |= SCOPE_RESOLVED;
    if (saved != nullptr) {
        event_t end = {.site = saved->site,
                       .duration = saved->duration,
                       .suspended = saved->suspended,
                       .flags = saved->flags};

        complete_begin_event(&decoder->batch.events[scope->event_index], &end,
                             decoder->with_durations);
        scope->site = end.site;
        scope->flags |= end.flags & SCOPE_HIDDEN;
        decoder->batch.has_hidden_events |= (end.flags & SCOPE_HIDDEN) != 0;
        g_hash_table_remove(lookahead->scope_ends, saved);
    }
}

/* Whether `event` is the BEGIN, END, argument or volume of a hidden scope. Updates `depths`. */
static bool track_hidden_event(GArray *depths, const event_t *event)
{
    if (event->flags & SCOPE_HIDDEN) {
        if (event->kind == EVENT_BEGIN) {
            g_array_append_val(depths, event->depth);
        } else {
            g_array_set_size(depths, depths->len - 1);
        }
        return true;
    }
    return ((event->kind == EVENT_ARG && event->span_id == 0) || event->kind == EVENT_VOLUME) &&
           depths->len > 0 && g_array_index(depths, uint32_t, depths->len - 1) + 1 == event->depth;
}

static void filter_batch(lookahead_t *lookahead, event_batch_t *batch, uint32_t kinds)
{
    event_t *output = batch->events;

    if (lookahead->hidden_depths == nullptr) {
        lookahead->hidden_depths = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    for (const event_t *event = batch->events; event < batch->end; event++) {
        if (!track_hidden_event(lookahead->hidden_depths, event) &&
            (kinds & EVENT_BIT(event->kind))) {
            *output = *event;
            output++->depth -= lookahead->hidden_depths->len;
        }
    }
    batch->end = output;
}

static void hide_paths(event_batch_t *batch)
{
    for (event_t *event = batch->events; event < batch->end; event++) {
        if (site_is_path(event->site) && (EVENT_BIT(event->kind) & EVENTS_OF_SCOPES)) {
            event->flags |= SCOPE_HIDDEN;
            batch->has_hidden_events = true;
        }
    }
}

void lookahead_complete_batch(lookahead_t *lookahead, cursor_t *cursor)
{
    decoder_t *decoder = &cursor->decoder;

    if (!decoder->emits_scopes) {
        return;
    }
    for (stack_scope_t *scope = find_first_scope_of_batch(decoder); scope <= decoder->stack.top;
         scope++) {
        if (scope_needs_end(scope, decoder->with_durations)) {
            resolve_scope(lookahead, cursor, scope);
        }
    }
    if (!cursor->options.paths && decoder->context->process->profile->path_links != nullptr) {
        hide_paths(&decoder->batch);
    }
    if (decoder->batch.has_hidden_events ||
        (lookahead->hidden_depths != nullptr && lookahead->hidden_depths->len > 0) ||
        (decoder->kinds & EVENTS_OF_SCOPES) != EVENTS_OF_SCOPES) {
        filter_batch(lookahead, &decoder->batch, decoder->kinds);
    }
}
