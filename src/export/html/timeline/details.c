/* Describes individual items of the page's timeline. */
#include "export/html/timeline/details.h"

#include "text/number_format.h"

constexpr int MAX_ARGS = 16;
constexpr int MAX_VALUE_CHARACTERS = 200;

void details_init(details_t *details, const page_data_t *page_data, const group_table_t *groups)
{
    size_t process_count = page_data->analysis->profile->process_count;

    *details = (details_t){.data = *page_data,
                           .groups = groups,
                           .complete_from_times = g_new(uint64_t, process_count)};
    details->data.json = g_string_new(nullptr);
    for (size_t i = 0; i < process_count; i++) {
        details->complete_from_times[i] = VALUE_UNKNOWN;
    }
}

void details_clear(details_t *details)
{
    g_string_free(details->data.json, TRUE);
    g_free(details->complete_from_times);
}

static void open_details(details_t *details, item_t *item, uint64_t ref)
{
    item->details_number = ++details->count;
    data_begin_object(&details->data, nullptr);
    data_put_number(&details->data, "callId", ref);
}

static void append_scalar(GString *text, scalar_t scalar)
{
    char digits[NUMBER_BUFFER_SIZE];

    g_string_append_len(text, digits, format_scalar(digits, scalar) - digits);
}

/* A value is always text, so that JavaScript rounds no integer. The caller frees it. */
static char *format_value(const trace_value_t *value)
{
    GString *text = g_string_new(value->kind == PAYLOAD_TEXT ? value->text : "");

    if (value->kind == PAYLOAD_SCALAR) {
        append_scalar(text, value->scalar);
    } else if (value->kind == PAYLOAD_ARRAY) {
        g_string_append_c(text, '[');
        for (size_t i = 0; i < value->element_count && text->len <= MAX_VALUE_CHARACTERS; i++) {
            append_scalar(g_string_append(text, i > 0 ? ", " : ""),
                          trace_value_get_element(value, i));
        }
        g_string_append_c(text, ']');
    }
    if (g_utf8_strlen(text->str, -1) > MAX_VALUE_CHARACTERS) {
        g_string_truncate(text,
                          g_utf8_offset_to_pointer(text->str, MAX_VALUE_CHARACTERS) - text->str);
        g_string_append(text, "…");
    }
    return g_string_free(text, FALSE);
}

/* The values that the program recorded, as opposed to those that the timeline adds. */
static size_t count_args(const trace_event_t *event)
{
    size_t count = 0;

    for (size_t i = 0; i < event->value_count; i++) {
        count += event->values[i].key->site != nullptr;
    }
    return count;
}

static void put_args(page_data_t *data, const trace_event_t *event)
{
    size_t count = 0;

    data_begin_array(data, "args");
    for (size_t i = 0; i < event->value_count; i++) {
        const trace_value_t *value = &event->values[i];

        if (value->key->site != nullptr && count++ < MAX_ARGS) {
            data_put_string(data, nullptr, value->key->text);
            data_put_owned_string(data, nullptr, format_value(value));
        }
    }
    data_end_array(data);
    data_put_nonzero(data, "moreArgs", subtract_saturating(count, MAX_ARGS));
}

void details_add_event(details_t *details, item_t *item, uint64_t ref, const trace_event_t *event)
{
    const event_t *source = event->source;
    bool has_params = source->kind <= EVENT_SPAN && (source->param32 | source->param64) != 0;
    bool has_args = count_args(event) > 0;
    bool is_on_virtual_track = event->origin->kind == TRACK_VIRTUAL;
    page_data_t *data = &details->data;

    if (ref == VALUE_UNKNOWN && !has_params && !has_args && source->volume == 0 &&
        source->cpu < 0 && !is_on_virtual_track) {
        return;
    }
    open_details(details, item, ref);
    if (has_params) {
        data_put_nonzero(data, "param32", source->param32);
        data_put_string(data, "param64",
                        source->param64 != 0 ? NUMBER_TEXT(format_hex, source->param64) : nullptr);
    }
    if (has_args && !data_is_too_large(data)) {
        put_args(data, event);
    }
    data_put_nonzero(data, "volume", source->volume);
    data_put_nonzero(data, "suspended", source->suspended);
    data_put_number(data, "cpu", source->cpu >= 0 ? (uint64_t)source->cpu : VALUE_UNKNOWN);
    data_put_nonzero(data, "tid", is_on_virtual_track ? source->tid : 0);
    data_end_object(data);
}

void details_add_request(details_t *details, item_t *item, uint64_t ref, const process_t *process,
                         uint64_t address, const request_steps_t *steps)
{
    uint64_t *complete_from_time = &details->complete_from_times[process->index];

    if (*complete_from_time == VALUE_UNKNOWN) {
        *complete_from_time = process_get_complete_from_time(process);
    }
    open_details(details, item, ref);
    data_put_string(&details->data, "param64", NUMBER_TEXT(format_hex, address));
    data_put_flag(&details->data, "mayLackSteps", item->begin < *complete_from_time);
    request_steps_put(steps, &details->data, details->groups, item->begin);
    data_end_object(&details->data);
}

void details_add_ref(details_t *details, item_t *item, uint64_t ref)
{
    open_details(details, item, ref);
    data_end_object(&details->data);
}

void details_put(const details_t *details, page_data_t *page_data)
{
    data_begin_array(page_data, "details");
    g_string_append_len(page_data->json, details->data.json->str, (gssize)details->data.json->len);
    data_end_array(page_data);
}
