/* Holds the arguments of open slices. */
#include "timeline/args.h"

constexpr size_t MAX_TOTAL_SIZE = 8 << 20;

static void decode_array(name_table_t *names, const event_t *event, arg_t *arg)
{
    arg->value.elements = arg->memory = g_memdup2(event->bytes, event->size);
    arg->value.element_type = event->param32;
    arg->value.element_count = (uint32_t)event_get_element_count(event);
    if (event->param64 > event->size) {
        g_autofree char *key = g_strconcat(arg->value.key->text, "_cut_from_bytes", nullptr);

        arg->original_size_key = name_table_intern(names, key);
        arg->original_size = event->param64;
    }
}

arg_t arg_decode(name_table_t *names, trace_track_t *origin, const event_t *event, uint32_t level)
{
    arg_t arg = {.level = level,
                 .size = sizeof(arg) + event->size,
                 .value = {.key = name_table_get_site_name(names, event->site),
                           .kind = event_get_payload_kind(event),
                           .time = event->time},
                 .origin = origin};

    if (arg.value.kind == PAYLOAD_SCALAR) {
        arg.value.scalar = event_get_scalar(event);
    } else if (arg.value.kind == PAYLOAD_ARRAY) {
        decode_array(names, event, &arg);
    } else {
        GString *text = g_string_new(nullptr);

        event_append_value(event, text);
        arg.value.text = arg.memory = g_string_free(text, FALSE);
    }
    return arg;
}

void arg_clear(arg_t *arg)
{
    g_clear_pointer(&arg->memory, g_free);
}

void arg_add_to_list(const arg_t *arg, value_list_t *list)
{
    list->items[list->count++] = arg->value;
    if (arg->original_size_key != nullptr) {
        list->items[list->count++] = (trace_value_t){
            .key = arg->original_size_key, .scalar = {SCALAR_UNSIGNED, .bits = arg->original_size}};
    }
}

void arg_emit_instant(const arg_t *arg, const emitter_t *emitter, const event_t *source)
{
    const site_t *site = arg->value.key->site;
    event_t past_source = {.site = site, .time = arg->value.time, .cpu = -1, .kind = EVENT_ARG};
    trace_event_t instant;
    value_list_t values;

    if (arg->origin == nullptr || !is_site_selected(emitter, site)) {
        return;
    }
    value_list_init(&values, emitter->names);
    arg_add_to_list(arg, &values);
    /* The track may have advanced since then, and the instant with it. */
    if (arg->value.time < arg->origin->time) {
        value_list_add_unsigned(&values, KEY_BEGAN, arg->value.time);
    }
    past_source.context = arg->origin->context;
    trace_event_init(&instant, emitter, TRACE_INSTANT, arg->origin, source ?: &past_source);
    value_list_attach(&values, &instant);
    emit_event(emitter, &instant);
}

static uint32_t find_first_of_level(const arg_stack_t *stack, uint32_t level)
{
    uint32_t first = stack->count;

    while (first > 0 && stack->items[first - 1].level == level) {
        first--;
    }
    return first;
}

bool arg_stack_has_capacity(const arg_stack_t *stack, const arg_t *arg)
{
    uint32_t first = find_first_of_level(stack, arg->level);

    for (uint32_t i = first; i < stack->count; i++) {
        if (stack->items[i].value.key->text == arg->value.key->text) {
            return false;
        }
    }
    return stack->count - first < MAX_SLICE_ARGS && *stack->total_size < MAX_TOTAL_SIZE;
}

void arg_stack_push(arg_stack_t *stack, const arg_t *arg)
{
    if (stack->count == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 4;
        stack->items = g_renew(arg_t, stack->items, stack->capacity);
    }
    stack->items[stack->count++] = *arg;
    *stack->total_size += arg->size;
}

void arg_stack_add_to_list(const arg_stack_t *stack, uint32_t level, value_list_t *list)
{
    for (uint32_t i = find_first_of_level(stack, level); i < stack->count; i++) {
        arg_add_to_list(&stack->items[i], list);
    }
}

static void truncate_stack(arg_stack_t *stack, uint32_t count)
{
    while (stack->count > count) {
        arg_t *arg = &stack->items[--stack->count];

        *stack->total_size -= arg->size;
        arg_clear(arg);
    }
}

void arg_stack_pop_level(arg_stack_t *stack, uint32_t level)
{
    truncate_stack(stack, find_first_of_level(stack, level));
}

void arg_stack_clear(arg_stack_t *stack)
{
    truncate_stack(stack, 0);
    g_clear_pointer(&stack->items, g_free);
}
