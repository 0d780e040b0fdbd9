/* Converts a process's spans, with their arguments. */
#include "timeline/spans.h"

#include "timeline/args.h"

struct span_builder {
    const emitter_t *emitter;
    track_pools_t *pools;
    size_t *total_arg_size;
    GTree *open_spans; /* open_span_t by id; only spans that have arguments */
};

typedef struct {
    uint64_t id;
    arg_stack_t args; /* all at level 0 */
} open_span_t;

static int compare_ids(const void *left, const void *right, void *)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void free_open_span(void *span)
{
    arg_stack_clear(&((open_span_t *)span)->args);
    g_free(span);
}

span_builder_t *span_builder_new(const emitter_t *emitter, track_pools_t *pools,
                                 size_t *total_arg_size)
{
    span_builder_t *builder = g_new(span_builder_t, 1);

    *builder = (span_builder_t){emitter, pools, total_arg_size,
                                g_tree_new_full(compare_ids, nullptr, nullptr, free_open_span)};
    return builder;
}

static void handle_arg(span_builder_t *builder, trace_track_t *origin, const event_t *event)
{
    open_span_t *span = g_tree_lookup(builder->open_spans, &event->span_id);
    open_span_t empty = {event->span_id, {.total_size = builder->total_arg_size}};
    arg_t arg = arg_decode(builder->emitter->names, origin, event, 0);

    if (!arg_stack_has_capacity(span != nullptr ? &span->args : &empty.args, &arg)) {
        arg_emit_instant(&arg, builder->emitter, event);
        arg_clear(&arg);
        return;
    }
    if (span == nullptr) {
        span = g_memdup2(&empty, sizeof(empty));
        g_tree_insert(builder->open_spans, &span->id, span);
    }
    arg_stack_push(&span->args, &arg);
}

/* An argument from before `span_begin` belongs to an earlier span with the same id, whose record is
 * lost. With `values` nullptr, the span has no slice. */
static void distribute_args(const emitter_t *emitter, const open_span_t *span, uint64_t span_begin,
                            value_list_t *values)
{
    for (uint32_t i = 0; i < span->args.count; i++) {
        const arg_t *arg = &span->args.items[i];

        if (values != nullptr && arg->value.time >= span_begin) {
            arg_add_to_list(arg, values);
        } else {
            arg_emit_instant(arg, emitter, nullptr);
        }
    }
}

static void emit_span(span_builder_t *builder, trace_track_t *origin, const event_t *event,
                      value_list_t *values)
{
    const emitter_t *emitter = builder->emitter;
    trace_event_t end;
    trace_track_t track;

    trace_event_init(&end, emitter, TRACE_END, origin, event);
    pooled_track_init(&track, emitter, TRACK_SPANS, end.name, event->begin);
    track_pools_acquire(builder->pools, &track);
    value_list_add_details(values, event);
    value_list_attach(values, &end);
    end.time = event->begin + event->duration;
    end.track = &track;
    emit_slice(emitter, &end);
    track_pools_release(builder->pools, &track);
}

static void handle_span(span_builder_t *builder, trace_track_t *origin, const event_t *event)
{
    bool has_slice = origin != nullptr && is_site_selected(builder->emitter, event->site);
    const open_span_t *span = g_tree_lookup(builder->open_spans, &event->span_id);
    value_list_t values;

    value_list_init(&values, builder->emitter->names);
    if (span != nullptr) {
        distribute_args(builder->emitter, span, event->begin, has_slice ? &values : nullptr);
    }
    if (has_slice) {
        emit_span(builder, origin, event, &values);
    }
    if (span != nullptr) {
        g_tree_remove(builder->open_spans, &event->span_id);
    }
}

void span_builder_handle_event(span_builder_t *builder, trace_track_t *origin, const event_t *event)
{
    if (event->kind == EVENT_ARG) {
        handle_arg(builder, origin, event);
    } else {
        handle_span(builder, origin, event);
    }
}

void span_builder_finish(span_builder_t *builder)
{
    for (GTreeNode *node = g_tree_node_first(builder->open_spans); node != nullptr;
         node = g_tree_node_next(node)) {
        distribute_args(builder->emitter, g_tree_node_value(node), 0, nullptr);
    }
    g_tree_destroy(builder->open_spans);
    g_free(builder);
}
