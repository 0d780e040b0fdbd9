/* Halves the list whenever it is full. A hash selects the messages, because a fixed stride would
 * retain only some directions of a regular exchange. */
#include "export/html/timeline/arrows.h"

#include "text/number_format.h"

constexpr guint MAX_ARROWS = 50'000;

typedef struct {
    uint64_t fields[4]; /* as in page/data.d.ts */
    uint32_t hash;
} arrow_t;

static bool is_retained(const arrow_list_t *list, const arrow_t *arrow)
{
    return arrow->hash <= UINT32_MAX >> list->shift;
}

static void reduce_arrows(arrow_list_t *list, size_t limit)
{
    while (list->arrows->len > limit && list->shift < 31) {
        arrow_t *arrows = (arrow_t *)(void *)list->arrows->data;
        guint count = 0;

        list->shift++;
        for (guint i = 0; i < list->arrows->len; i++) {
            arrows[count] = arrows[i];
            count += is_retained(list, &arrows[i]);
        }
        g_array_set_size(list->arrows, count);
    }
}

void arrow_list_add(arrow_list_t *list, const group_table_t *groups, const trace_message_t *message)
{
    const message_record_t *send = message->record;
    const group_t *source = groups->by_context[send->context->index];
    const group_t *destination = groups->by_context[send->partner.context->index];
    arrow_t arrow;

    if (!message->is_send || source == nullptr || destination == nullptr) {
        return;
    }
    arrow = (arrow_t){{source->index, send->begin, destination->index,
                       subtract_saturating(send->partner.end, send->begin)},
                      (uint32_t)list->message_count++ * 0x9e3779b1U};
    list->arrows = list->arrows ?: g_array_new(false, false, sizeof(arrow_t));
    if (is_retained(list, &arrow)) {
        g_array_append_val(list->arrows, arrow);
        reduce_arrows(list, MAX_ARROWS);
    }
}

void arrow_list_finish(arrow_list_t *list, page_data_t *data)
{
    if (list->arrows == nullptr) {
        return;
    }
    reduce_arrows(list, data_get_limit(data, MAX_ARROWS));
    data_begin_array(data, "arrows");
    for (guint i = 0; i < list->arrows->len; i++) {
        const arrow_t *arrow = &g_array_index(list->arrows, arrow_t, i);

        for (size_t j = 0; j < G_N_ELEMENTS(arrow->fields); j++) {
            data_put_number(data, nullptr, arrow->fields[j]);
        }
    }
    data_end_array(data);
    if (list->shift > 0) {
        notes_add(data->notes,
                  "%s of %s messages are drawn. To see all, export again with a shorter range.",
                  COUNT_TEXT(list->arrows->len), COUNT_TEXT(list->message_count));
    }
    g_clear_pointer(&list->arrows, g_array_unref);
}
