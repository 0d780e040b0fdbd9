/* Converts stalls to slices. The stalls of a thread nest as its calls do. */
#include "timeline/stalls.h"

#include "report/explanation.h"
#include "timeline/value_list.h"

typedef struct {
    const emitter_t *emitter;
    symbolizer_t *symbolizer;
    const stall_set_t *set;
    const trace_track_t *thread;
    GPtrArray *open_stalls; /* outermost first */
} stall_builder_t;

static trace_event_t create_event(const stall_builder_t *builder, const stall_t *stall,
                                  trace_event_kind_t kind)
{
    const emitter_t *emitter = builder->emitter;
    g_autofree char *name = g_strconcat("stall: ", cause_get_name(stall->cause), nullptr);

    return (trace_event_t){
        .kind = kind,
        .track = track_table_get_child(emitter->tracks, builder->thread, TRACK_STALLS,
                                       name_table_intern(emitter->names, "stalls")),
        .name = name_table_intern(emitter->names, name),
        .time = kind == TRACE_BEGIN ? stall->begin : MIN(stall->end, emitter->to),
        .begin = stall->begin,
        .origin = builder->thread};
}

static void emit_stall_end(const stall_builder_t *builder, const stall_t *stall)
{
    g_autoptr(explanation_t) explanation =
        explanation_create_for_stall(builder->symbolizer, builder->set, stall);
    g_autofree char *stack = explanation_format_stack(explanation);
    trace_event_t end = create_event(builder, stall, TRACE_END);
    value_list_t values;

    value_list_init(&values, builder->emitter->names);
    value_list_add_text(&values, KEY_SCOPE, site_get_name(stall->site));
    value_list_add_text(&values, KEY_DETAIL, explanation->detail);
    if (stack[0] != '\0') {
        value_list_add_text(&values, KEY_STACK, stack);
    }
    for (uint32_t i = 0; i < values.count; i++) {
        values.items[i].time = MAX(stall->begin, builder->emitter->from);
    }
    value_list_attach(&values, &end);
    emit_event(builder->emitter, &end);
}

/* Ends the open stalls that end at or before `time`. */
static void end_stalls(const stall_builder_t *builder, uint64_t time)
{
    GPtrArray *stalls = builder->open_stalls;

    while (stalls->len > 0 && ((const stall_t *)stalls->pdata[stalls->len - 1])->end <= time) {
        emit_stall_end(builder, g_ptr_array_steal_index(stalls, stalls->len - 1));
    }
}

void emit_stalls(const emitter_t *emitter, symbolizer_t *symbolizer, const stall_set_t *set,
                 const trace_track_t *thread)
{
    g_autoptr(GPtrArray) open_stalls = g_ptr_array_new();
    stall_builder_t builder = {emitter, symbolizer, set, thread, open_stalls};

    for (size_t i = 0; i < set->stall_count; i++) {
        const stall_t *stall = &set->stalls[i];

        if (stall->context == thread->context && is_site_selected(emitter, stall->site) &&
            stall->end > emitter->from && stall->begin < emitter->to) {
            trace_event_t begin = create_event(&builder, stall, TRACE_BEGIN);

            end_stalls(&builder, stall->begin);
            emit_event(emitter, &begin);
            g_ptr_array_add(open_stalls, (void *)stall);
        }
    }
    end_stalls(&builder, UINT64_MAX);
}
