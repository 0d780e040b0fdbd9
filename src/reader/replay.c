/* Implements model/replay.h: merges the events of thread contexts by time, with a binary min-heap.
 * Events are not copied: each refill returns consecutive events of one context's batch. */
#include "model/replay.h"

#include "reader/log/lookahead.h"

#include <stdlib.h>

/* It exists only from a context's first event to its last, which bounds the memory of a replay. */
typedef struct {
    cursor_t *cursor;
    lookahead_t lookahead;
    const event_batch_t *batch; /* the cursor's */
} log_reader_t;

/* The events of one thread context. */
typedef struct {
    uint64_t time; /* of its next event; a lower bound while `reader` is nullptr */
    size_t order;  /* breaks ties: the context's index in the caller's array */
    const thread_context_t *context;
    log_reader_t *reader;
    const event_t *next;
} event_source_t;

typedef struct {
    replay_t replay; /* first */
    replay_options_t options;
    size_t count;
    event_source_t heap[];
} merger_t;

static log_reader_t *log_reader_new(const thread_context_t *context,
                                    const replay_options_t *options)
{
    log_reader_t *reader = g_new0(log_reader_t, 1);

    reader->cursor = cursor_new(context, options);
    reader->batch = &reader->cursor->decoder.batch;
    return reader;
}

static void log_reader_free(log_reader_t *reader)
{
    lookahead_clear(&reader->lookahead);
    cursor_free(reader->cursor);
    g_free(reader);
}

static bool is_before(uint64_t time, size_t order, const event_source_t *other)
{
    return time < other->time || (time == other->time && order < other->order);
}

static int compare_sources(const void *left, const void *right)
{
    const event_source_t *a = left;
    const event_source_t *b = right;

    return ORDER(a->time, b->time) ?: ORDER(a->order, b->order);
}

replay_t *replay_merged(thread_context_t *const *contexts, size_t count,
                        const replay_options_t *options)
{
    merger_t *merger = g_malloc0(sizeof(*merger) + count * sizeof(event_source_t));

    merger->options = options ? *options : (replay_options_t){};
    merger->options.kinds = merger->options.kinds ?: EVENT_BIT(EVENT_KINDS) - 1;
    merger->options.to = merger->options.to ?: UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (get_indexed_context(contexts[i])->logs->len > 0) {
            merger->heap[merger->count++] =
                (event_source_t){.time = cursor_get_earliest_time(contexts[i], &merger->options),
                                 .order = i,
                                 .context = contexts[i]};
        }
    }
    /* A sorted array is a valid heap. */
    qsort(merger->heap, merger->count, sizeof(event_source_t), compare_sources);
    return &merger->replay;
}

replay_t *replay_context(const thread_context_t *context, const replay_options_t *options)
{
    return replay_merged((thread_context_t *const *)&context, 1, options);
}

/* Returns nullptr if `parent` is a leaf. */
static event_source_t *get_earlier_child(merger_t *merger, const event_source_t *parent)
{
    size_t left = 2 * (size_t)(parent - merger->heap) + 1;
    event_source_t *child;

    if (left >= merger->count) {
        return nullptr;
    }
    child = &merger->heap[left];
    return left + 1 < merger->count && is_before(child[1].time, child[1].order, child) ? child + 1
                                                                                       : child;
}

static void sift_down_root(merger_t *merger)
{
    event_source_t *slot = merger->heap;
    event_source_t source = *slot;

    for (event_source_t *child;
         (child = get_earlier_child(merger, slot)) && !is_before(source.time, source.order, child);
         slot = child) {
        *slot = *child;
    }
    *slot = source;
}

/* Makes source->next point to an event. Returns false, and frees the reader, at the log's end. */
static bool load_next_event(event_source_t *source, const replay_options_t *options)
{
    log_reader_t *reader = source->reader ?: log_reader_new(source->context, options);

    source->reader = reader;
    while (source->next == reader->batch->end) {
        if (!cursor_decode_batch(reader->cursor)) {
            log_reader_free(reader);
            return false;
        }
        lookahead_complete_batch(&reader->lookahead, reader->cursor);
        source->next = reader->batch->events;
    }
    return true;
}

bool replay_refill(replay_t *replay)
{
    merger_t *merger = (merger_t *)replay;
    event_source_t *root = merger->heap;
    const event_source_t *second;
    const event_t *batch_end;

    /* Every source but the root has either no reader, or a next event and that event's time. */
    do {
        if (merger->count == 0) {
            return false;
        }
        if (load_next_event(root, &merger->options)) {
            root->time = root->next->time;
        } else {
            *root = merger->heap[--merger->count];
        }
        sift_down_root(merger);
    } while (merger->count == 0 || root->reader == nullptr);
    second = get_earlier_child(merger, root);
    batch_end = root->reader->batch->end;
    replay->next = root->next;
    if (second == nullptr) {
        root->next = batch_end;
    } else {
        do {
            root->next++;
        } while (root->next != batch_end && is_before(root->next->time, root->order, second));
    }
    replay->end = root->next;
    return true;
}

void replay_free(replay_t *replay)
{
    merger_t *merger = (merger_t *)replay;

    for (size_t i = 0; merger != nullptr && i < merger->count; i++) {
        g_clear_pointer(&merger->heap[i].reader, log_reader_free);
    }
    g_free(merger);
}
