/* Decodes and formats the typed values of ARG and COUNTER events. */
#include "text/values.h"

#include "format/record.h"
#include "text/number_format.h"

#include <inttypes.h>
#include <string.h>

#define LOAD(type)                                                                           \
    ({                                                                                       \
        type element;                                                                        \
        memcpy(&element, (const char *)elements + index * sizeof(element), sizeof(element)); \
        element;                                                                             \
    })

scalar_t scalar_decode(ucsprof_type_t type, const void *elements, size_t index)
{
    switch (type) {
    case UCSPROF_INT8:
        return (scalar_t){SCALAR_SIGNED, .integer = (int64_t)LOAD(int8_t)};
    case UCSPROF_INT16:
        return (scalar_t){SCALAR_SIGNED, .integer = LOAD(int16_t)};
    case UCSPROF_INT32:
        return (scalar_t){SCALAR_SIGNED, .integer = LOAD(int32_t)};
    case UCSPROF_INT64:
        return (scalar_t){SCALAR_SIGNED, .integer = LOAD(int64_t)};
    case UCSPROF_UINT8:
        return (scalar_t){SCALAR_UNSIGNED, .bits = LOAD(uint8_t)};
    case UCSPROF_UINT16:
        return (scalar_t){SCALAR_UNSIGNED, .bits = LOAD(uint16_t)};
    case UCSPROF_UINT32:
        return (scalar_t){SCALAR_UNSIGNED, .bits = LOAD(uint32_t)};
    case UCSPROF_UINT64:
        return (scalar_t){SCALAR_UNSIGNED, .bits = LOAD(uint64_t)};
    case UCSPROF_FLOAT:
        return (scalar_t){SCALAR_FLOAT, .real = LOAD(float)};
    case UCSPROF_DOUBLE:
        return (scalar_t){SCALAR_DOUBLE, .real = LOAD(double)};
    default:
        return (scalar_t){SCALAR_POINTER, .bits = LOAD(uint64_t)};
    }
}

char *format_scalar(char *output, scalar_t scalar)
{
    switch (scalar.kind) {
    case SCALAR_SIGNED:
        return format_signed(output, scalar.integer);
    case SCALAR_UNSIGNED:
        return format_integer(output, scalar.bits);
    case SCALAR_FLOAT:
        return format_float(output, (float)scalar.real);
    case SCALAR_DOUBLE:
        return format_double(output, scalar.real);
    default:
        return format_hex(output, scalar.bits);
    }
}

size_t event_get_element_count(const event_t *event)
{
    return event->size / ucsprof_get_element_size(event->param32);
}

static void append_scalar(GString *text, scalar_t scalar)
{
    char digits[NUMBER_BUFFER_SIZE];

    g_string_append_len(text, digits, format_scalar(digits, scalar) - digits);
}

static void append_array(GString *text, const event_t *event)
{
    size_t element_count = event_get_element_count(event);

    g_string_append_c(text, '[');
    for (size_t i = 0; i < element_count; i++) {
        g_string_append(text, i > 0 ? ", " : "");
        append_scalar(text, scalar_decode(event->param32, event->bytes, i));
    }
    g_string_append_c(text, ']');
}

static void append_blob(GString *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        g_string_append_c(text, "0123456789abcdef"[bytes[i] >> 4]);
        g_string_append_c(text, "0123456789abcdef"[bytes[i] & 15]);
    }
}

void event_append_value(const event_t *event, GString *text)
{
    payload_kind_t kind = event_get_payload_kind(event);

    if (kind == PAYLOAD_SCALAR) {
        append_scalar(text, event_get_scalar(event));
        return;
    }
    if (kind == PAYLOAD_ARRAY) {
        append_array(text, event);
    } else if (event->param32 == UCSPROF_STRING && event->size > 0) {
        g_autofree char *string = g_utf8_make_valid(event->bytes, event->size);

        g_string_append(text, string);
    } else if (event->bytes != nullptr) {
        append_blob(text, event->bytes, event->size);
    }
    if (event->param64 > event->size) {
        g_string_append_printf(text, "... (cut from %" PRIu64 " bytes)", event->param64);
    }
}
