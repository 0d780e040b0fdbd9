/* Writes one thread context's records as LOG chunks, for logs that come in another format. */
#ifndef UCSPROF_READER_INPUT_LOG_WRITER_H
#define UCSPROF_READER_INPUT_LOG_WRITER_H

#include "format/record.h"
#include "format/writer.h"

constexpr unsigned LOG_WRITER_CAPACITY = 32768;

/* The caller sets `writer`, `context`, `depth`, log.tid and log.end, and zeroes the rest of `log`.
 * The chunks have no OPEN records, so a scope's begin is only in an earlier chunk. */
typedef struct {
    ucsprof_writer_t *writer;
    uint32_t context;
    uint32_t depth; /* the number of open scopes */
    ucsprof_log_t log;
    uint8_t records[LOG_WRITER_CAPACITY];
} log_writer_t;

/* record->bytes must be nullptr. A time before that of the previous record is raised to it. */
void log_writer_add(log_writer_t *writer, const ucsprof_record_t *record);

/* Writes the current chunk. log.first is then the number of records written. */
void log_writer_flush(log_writer_t *writer);

#endif
