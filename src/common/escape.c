/* Decodes UTF-8, and escapes what a terminal would interpret. */
#include "common/escape.h"

#include <stdio.h>
#include <string.h>

/* Returns the size of the sequence at `bytes`, or 0 if it is not valid UTF-8. */
static uint32_t decode_utf8(const unsigned char *bytes, uint32_t *code_point)
{
    static const uint32_t minimum_by_size[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t size = bytes[0] < 0x80   ? 1
                    : bytes[0] < 0xc0 ? 0
                    : bytes[0] < 0xe0 ? 2
                    : bytes[0] < 0xf0 ? 3
                    : bytes[0] < 0xf8 ? 4
                                      : 0;
    uint32_t value = size == 1 ? bytes[0] : bytes[0] & (0x7fU >> size);

    for (uint32_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code_point = value;
    return value < minimum_by_size[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000)
               ? 0
               : size;
}

static bool needs_escape(uint32_t code_point)
{
    return code_point < ' ' || (code_point >= 0x7f && code_point < 0xa0) || code_point == 0x061c ||
           code_point == 0x200e || code_point == 0x200f ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

ucsprof_escaped_t ucsprof_escape_character(const char *string)
{
    uint32_t code_point = 0;
    uint32_t size = decode_utf8((const unsigned char *)string, &code_point);
    ucsprof_escaped_t escaped = {.input_size = size ? size : 1};

    if (size > 0 && !needs_escape(code_point)) {
        memcpy(escaped.text, string, size);
        escaped.code_point = code_point;
    } else if (*string == '\n' || *string == '\t' || *string == '\r') {
        escaped.text[0] = '\\';
        escaped.text[1] = *string == '\n' ? 'n' : *string == '\t' ? 't' : 'r';
    } else if (size <= 1) {
        (void)snprintf(escaped.text, sizeof(escaped.text), "\\x%02x", (unsigned char)*string);
    } else {
        (void)snprintf(escaped.text, sizeof(escaped.text), "\\u%04x", (uint16_t)code_point);
    }
    return escaped;
}

size_t ucsprof_escape_string(char *buffer, size_t capacity, const char *string)
{
    size_t length = 0;

    while (*string != '\0') {
        ucsprof_escaped_t escaped = ucsprof_escape_character(string);
        size_t size = strlen(escaped.text);

        if (length + size >= capacity) {
            break;
        }
        memcpy(buffer + length, escaped.text, size);
        length += size;
        string += escaped.input_size;
    }
    buffer[length] = '\0';
    return length;
}
