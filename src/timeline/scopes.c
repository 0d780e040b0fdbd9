/* Converts the scopes of one thread context into nested slices. */
#include "timeline/scopes.h"

void scope_builder_init(scope_builder_t *builder, const emitter_t *emitter, trace_track_t *track,
                        size_t *total_arg_size)
{
    *builder = (scope_builder_t){
        .emitter = emitter, .track = track, .args = {.total_size = total_arg_size}};
}

void scope_builder_clear(scope_builder_t *builder)
{
    arg_stack_clear(&builder->args);
    g_free(builder->depths);
}

static bool is_innermost_slice(const scope_builder_t *builder, uint32_t depth)
{
    return builder->open_count > 0 && builder->depths[builder->open_count - 1] == depth;
}

static void push_begin_param(scope_builder_t *builder, const event_t *begin, builtin_key_t key,
                             uint64_t param)
{
    if (param != 0) {
        arg_stack_push(&builder->args,
                       &(arg_t){.level = begin->depth,
                                .value = {.key = builder->emitter->names->keys[key],
                                          .time = begin->time,
                                          .scalar = {SCALAR_UNSIGNED, .bits = param}}});
    }
}

void scope_builder_handle_begin(scope_builder_t *builder, const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    trace_event_t begin;

    if (!is_site_selected(emitter, event->site)) {
        return;
    }
    if (G_UNLIKELY(builder->open_count == builder->capacity)) {
        uint32_t max_depth = emitter->sink->max_depth ?: UINT32_MAX;

        if (builder->open_count == max_depth) {
            builder->omitted_count++;
            return;
        }
        builder->capacity = MIN(2 * builder->capacity + 8, max_depth);
        builder->depths = g_renew(uint32_t, builder->depths, builder->capacity);
    }
    builder->depths[builder->open_count++] = event->depth;
    if (!emitter->sink->takes_whole_slices) {
        trace_event_init(&begin, emitter, TRACE_BEGIN, builder->track, event);
        begin.time = event->begin;
        emit_event(emitter, &begin);
    }
    if (G_UNLIKELY((event->param32 | event->param64) != 0)) {
        push_begin_param(builder, event, KEY_BEGIN_PARAM32, event->param32);
        push_begin_param(builder, event, KEY_BEGIN_PARAM64, event->param64);
    }
}

static const char *get_end_reason_text(unsigned flags)
{
    if (flags & EVENT_OPEN) {
        return "still open";
    }
    if (flags & EVENT_ABANDONED) {
        return "left without an end";
    }
    return flags & EVENT_CUT ? "its end is lost" : "after the selected time";
}

/* Not inlined, so that the common END does not set up the stack frame for a value_list_t. */
[[gnu::noinline]] static void emit_end_with_values(scope_builder_t *builder, trace_event_t *end)
{
    const event_t *event = end->source;
    value_list_t values;

    value_list_init(&values, builder->emitter->names);
    arg_stack_add_to_list(&builder->args, event->depth, &values);
    value_list_add_details(&values, event);
    if (event->flags & EVENT_UNFINISHED) {
        value_list_add_text(&values, KEY_ENDED, get_end_reason_text(event->flags));
    }
    if (event->flags & EVENT_EARLIER) {
        value_list_add_unsigned(&values, KEY_BEGAN, event->begin);
    }
    value_list_add_nonzero(&values, KEY_OMITTED_SCOPES, builder->omitted_count);
    builder->omitted_count = 0;
    value_list_attach(&values, end);
    end->end_reason = event->flags & EVENT_UNFINISHED;
    end->is_open = (event->flags & EVENT_OPEN) && !event->context->finished;
    emit_event(builder->emitter, end);
    arg_stack_pop_level(&builder->args, event->depth);
}

void scope_builder_handle_end(scope_builder_t *builder, const event_t *event)
{
    trace_event_t end;

    if (!is_innermost_slice(builder, event->depth)) {
        return;
    }
    builder->open_count--;
    trace_event_init(&end, builder->emitter, TRACE_END, builder->track, event);
    if (G_LIKELY((event->flags | event->param32 | event->param64 | event->volume |
                  event->suspended | builder->omitted_count | builder->args.count) == 0)) {
        emit_event(builder->emitter, &end);
    } else {
        emit_end_with_values(builder, &end);
    }
}

void scope_builder_handle_arg(scope_builder_t *builder, const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    bool has_slice = event->depth > 0 && is_innermost_slice(builder, event->depth - 1);
    arg_t arg;

    if (!has_slice && !is_site_selected(emitter, event->site)) {
        return;
    }
    arg = arg_decode(emitter->names, builder->track, event, event->depth - 1);
    if (has_slice && arg_stack_has_capacity(&builder->args, &arg)) {
        arg_stack_push(&builder->args, &arg);
        return;
    }
    arg_emit_instant(&arg, emitter, event);
    arg_clear(&arg);
}
