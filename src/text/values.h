/* Decodes and formats the typed values of ARG and COUNTER events. */
#ifndef UCSPROF_TEXT_VALUES_H
#define UCSPROF_TEXT_VALUES_H

#include "model/replay.h"

typedef enum {
    SCALAR_SIGNED,   /* in `integer` */
    SCALAR_UNSIGNED, /* in `bits` */
    SCALAR_POINTER,  /* in `bits` */
    SCALAR_FLOAT,    /* in `real`, widened without loss */
    SCALAR_DOUBLE    /* in `real` */
} scalar_kind_t;

/* A number of any ucsprof_type_t, with its exact value. */
typedef struct {
    scalar_kind_t kind;
    union {
        int64_t integer;
        uint64_t bits;
        double real;
    };
} scalar_t;

/* Decodes element `index` of an array of the numeric `type`. `elements` need not be aligned. */
scalar_t scalar_decode(ucsprof_type_t type, const void *elements, size_t index);

/* Follows the convention of text/number_format.h. A pointer is written as 0x1f. */
char *format_scalar(char *output, scalar_t scalar);

typedef enum {
    PAYLOAD_SCALAR, /* event_get_scalar() */
    PAYLOAD_ARRAY,  /* event_get_element_count() elements of type event->param32 at event->bytes */
    PAYLOAD_TEXT    /* a string or a blob: event_append_value() */
} payload_kind_t;

static inline payload_kind_t event_get_payload_kind(const event_t *event)
{
    if (event->param32 >= UCSPROF_STRING) {
        return PAYLOAD_TEXT;
    }
    return event->bytes == nullptr ? PAYLOAD_SCALAR : PAYLOAD_ARRAY;
}

static inline scalar_t event_get_scalar(const event_t *event)
{
    return scalar_decode(event->param32, &event->param64, 0);
}

size_t event_get_element_count(const event_t *event);

/* Appends any payload to `text` as valid UTF-8: a number, a string, hex digits for a blob, or
 * [1, 2, 3]. Truncated data ends with "... (cut from 9000 bytes)". */
void event_append_value(const event_t *event, GString *text);

#endif
