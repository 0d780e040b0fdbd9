/* Collects the values of one trace event. */
#ifndef UCSPROF_TIMELINE_VALUE_LIST_H
#define UCSPROF_TIMELINE_VALUE_LIST_H

#include "timeline/names.h"

/* Too large to be cleared for each event: declare it without an initializer, and call
 * value_list_init(). */
typedef struct {
    const name_table_t *names;
    uint32_t count;
    trace_value_t items[MAX_EVENT_VALUES];
} value_list_t;

static inline void value_list_init(value_list_t *list, const name_table_t *names)
{
    list->names = names;
    list->count = 0;
}

static inline void value_list_add_unsigned(value_list_t *list, builtin_key_t key, uint64_t value)
{
    list->items[list->count++] =
        (trace_value_t){.key = list->names->keys[key], .scalar = {SCALAR_UNSIGNED, .bits = value}};
}

static inline void value_list_add_nonzero(value_list_t *list, builtin_key_t key, uint64_t value)
{
    if (value != 0) {
        value_list_add_unsigned(list, key, value);
    }
}

static inline void value_list_add_pointer(value_list_t *list, builtin_key_t key, uint64_t address)
{
    list->items[list->count++] =
        (trace_value_t){.key = list->names->keys[key], .scalar = {SCALAR_POINTER, .bits = address}};
}

/* `text` is not copied. */
static inline void value_list_add_text(value_list_t *list, builtin_key_t key, const char *text)
{
    list->items[list->count++] =
        (trace_value_t){.key = list->names->keys[key], .kind = PAYLOAD_TEXT, .text = text};
}

/* Adds the parameters, volume and suspended time of `event`, each unless it is 0. */
static inline void value_list_add_details(value_list_t *list, const event_t *event)
{
    value_list_add_nonzero(list, KEY_PARAM32, event->param32);
    value_list_add_nonzero(list, KEY_PARAM64, event->param64);
    value_list_add_nonzero(list, KEY_VOLUME, event->volume);
    value_list_add_nonzero(list, KEY_SUSPENDED, event->suspended);
}

/* `list` must outlive the emission of `event`. */
static inline void value_list_attach(const value_list_t *list, trace_event_t *event)
{
    event->values = list->items;
    event->value_count = list->count;
}

#endif
