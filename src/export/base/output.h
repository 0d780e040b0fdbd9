/* Appends to the output buffer of an export that formats its events in place. */
#ifndef UCSPROF_EXPORT_BASE_OUTPUT_H
#define UCSPROF_EXPORT_BASE_OUTPUT_H

#include "text/buffer.h"

/* Returns where the next BUFFER_MARGIN bytes may go. The caller then advances buffer->cursor. */
static inline char *output_reserve(buffer_t *buffer)
{
    return buffer->cursor = buffer_check(buffer, buffer->cursor);
}

static inline void output_append(buffer_t *buffer, const char *bytes, size_t size)
{
    char *at = output_reserve(buffer);

    buffer->cursor =
        size <= BUFFER_MARGIN ? mempcpy(at, bytes, size) : buffer_add(buffer, at, bytes, size);
}

static inline void output_append_text(buffer_t *buffer, const char *text)
{
    output_append(buffer, text, strlen(text));
}

#endif
