/* Collects the records of the .prv file, and writes them in time order, as Paraver's cutter
 * requires. They can be formatted only at the end, when the CPU numbers and scales are known. */
#ifndef UCSPROF_EXPORT_PARAVER_RECORDS_H
#define UCSPROF_EXPORT_PARAVER_RECORDS_H

#include "export/paraver/objects.h"
#include "export/paraver/types.h"

/* Where and when a record is, within the current task. */
typedef struct {
    uint32_t thread;
    int32_t cpu; /* within the task's node, or -1 */
    uint64_t time;
} position_t;

typedef struct record_writer record_writer_t;

/* The writer sets *failed when it cannot store or write a record. */
record_writer_t *record_writer_new(objects_t *objects, type_table_t *types, bool *failed);
void record_writer_free(record_writer_t *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_writer_t, record_writer_free)

void record_writer_start_task(record_writer_t *writer, uint32_t task);

void record_writer_add_state(record_writer_t *writer, position_t begin, uint64_t end,
                             thread_state_t state);

/* `value` is written as it is. */
void record_writer_add_event(record_writer_t *writer, position_t position, const event_type_t *type,
                             int64_t value);

/* `number` is finite, and is converted by the type's scale. */
void record_writer_add_number(record_writer_t *writer, position_t position, event_type_t *type,
                              scalar_t number);

/* One end of a message, in the current task or an earlier one. */
typedef struct {
    uint32_t task;
    position_t position;
} message_end_t;

void record_writer_add_message(record_writer_t *writer, message_end_t send, message_end_t receive,
                               uint64_t size, uint32_t tag);

/* Writes the header and the records. `real_time` is as for objects_write_header(). */
bool record_writer_write_prv(record_writer_t *writer, int64_t real_time, FILE *file,
                             GError **error);

#endif
