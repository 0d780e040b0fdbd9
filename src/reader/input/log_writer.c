/* Packs records into chunks. */
#include "reader/input/log_writer.h"

#include <stddef.h>

static_assert(offsetof(log_writer_t, records) ==
                  offsetof(log_writer_t, log) + sizeof(ucsprof_log_t),
              "log and records form one payload");

void log_writer_flush(log_writer_t *writer)
{
    ucsprof_log_t *log = &writer->log;

    if (log->head != 0) {
        ucsprof_chunk_t chunk =
            ucsprof_chunk_create(UCSPROF_CHUNK_LOG, writer->writer->run, writer->context, log,
                                 sizeof(*log) + (uint32_t)log->head);

        ucsprof_writer_put_chunk(writer->writer, &chunk, log);
        log->sequence++;
        log->first += log->head / UCSPROF_HEAD_RECORD;
        log->head = 0;
    }
}

void log_writer_add(log_writer_t *writer, const ucsprof_record_t *record)
{
    ucsprof_log_t *log = &writer->log;
    uint64_t delta = record->time > log->end ? record->time - log->end : 0;

    if ((uint32_t)log->head > LOG_WRITER_CAPACITY - 2 * UCSPROF_RECORD_MAX) {
        log_writer_flush(writer);
    }
    log->end += delta;
    if (log->head == 0) {
        log->time = log->end;
        log->depth = writer->depth;
        delta = 0;
    } else if (delta >= UCSPROF_DELTA_LIMIT) {
        ucsprof_record_t advance = {.op = UCSPROF_OP_ADVANCE, .param64 = delta};

        log->head += ucsprof_record_put(writer->records + (uint32_t)log->head, 0, &advance);
        delta = 0;
    }
    log->head += UCSPROF_HEAD_RECORD +
                 ucsprof_record_put(writer->records + (uint32_t)log->head, (uint32_t)delta, record);
    writer->depth += record->op == UCSPROF_OP_BEGIN;
    writer->depth -= record->op == UCSPROF_OP_END && writer->depth > 0;
}
