/* Writes the output buffer to its stream. */
#include "text/buffer.h"

static void write_data(buffer_t *buffer, size_t size)
{
    *buffer->failed = *buffer->failed || fwrite(buffer->data, 1, size, buffer->out) != size;
}

char *buffer_flush(buffer_t *buffer, const char *cursor)
{
    write_data(buffer, (size_t)(cursor - buffer->data));
    *buffer->failed = *buffer->failed || fflush(buffer->out) != 0;
    return buffer->cursor = buffer->data;
}

/* The kernel copies aligned blocks into the page cache in half the time. */
char *buffer_flush_full(buffer_t *buffer, const char *cursor)
{
    const char *remainder = buffer->data + BUFFER_SIZE;

    write_data(buffer, BUFFER_SIZE);
    return buffer->cursor = mempcpy(buffer->data, remainder, (size_t)(cursor - remainder));
}

char *buffer_add(buffer_t *buffer, char *cursor, const char *bytes, size_t size)
{
    while (size > 0) {
        size_t part_size = MIN(size, BUFFER_MARGIN);

        cursor = mempcpy(buffer_check(buffer, cursor), bytes, part_size);
        bytes += part_size;
        size -= part_size;
    }
    return buffer_check(buffer, cursor);
}
