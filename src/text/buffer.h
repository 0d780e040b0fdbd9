/* The output buffer into which tables and timelines are formatted directly. A stdio call for each
 * cell or event would dominate the run time. */
#ifndef UCSPROF_TEXT_BUFFER_H
#define UCSPROF_TEXT_BUFFER_H

#include <glib.h>
#include <stdio.h>
#include <string.h>

constexpr int BUFFER_SIZE = 65536;

/* At most this many bytes may be written between two calls of buffer_check(). */
constexpr int BUFFER_MARGIN = 16384;

typedef struct {
    FILE *out;
    bool *failed; /* set when a write fails; nothing is written afterwards */
    char *cursor; /* hot loops keep a copy, and store it back */
    char data[BUFFER_SIZE + BUFFER_MARGIN];
} buffer_t;

static inline void buffer_init(buffer_t *buffer, FILE *out, bool *failed)
{
    buffer->out = out;
    buffer->failed = failed;
    buffer->cursor = buffer->data;
}

/* Writes and flushes the data up to `cursor`. Returns the new cursor. */
char *buffer_flush(buffer_t *buffer, const char *cursor);

/* Writes the first BUFFER_SIZE bytes, and moves the rest to the front. Returns the new cursor. */
char *buffer_flush_full(buffer_t *buffer, const char *cursor);

/* Returns a cursor after which BUFFER_MARGIN bytes are free. */
static inline char *buffer_check(buffer_t *buffer, char *cursor)
{
    return G_LIKELY(cursor < buffer->data + BUFFER_SIZE) ? cursor
                                                         : buffer_flush_full(buffer, cursor);
}

/* Appends `size` bytes, without limit, and calls buffer_check(). Returns the new cursor. */
char *buffer_add(buffer_t *buffer, char *cursor, const char *bytes, size_t size);

#endif
