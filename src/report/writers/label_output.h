/* Copies a table's labels to the output buffer. */
#ifndef UCSPROF_REPORT_WRITERS_LABEL_OUTPUT_H
#define UCSPROF_REPORT_WRITERS_LABEL_OUTPUT_H

#include "report/table.h"
#include "text/buffer.h"

/* A short label is copied with a constant size, which needs no call. */
static inline char *buffer_add_label(buffer_t *buffer, char *cursor, const label_t *label)
{
    if (G_UNLIKELY(label->size > LABEL_PADDING)) {
        return buffer_add(buffer, cursor, label->escaped, label->size);
    }
    memcpy(cursor, label->escaped, LABEL_PADDING);
    return cursor + label->size;
}

#endif
