/* Sorts any number of small records by time, in bounded memory and stably. It is fastest if most
 * records arrive in order. Beyond 1 MiB, the records go through a temporary file in TMPDIR. */
#ifndef UCSPROF_EXPORT_PARAVER_RECORD_SORTER_H
#define UCSPROF_EXPORT_PARAVER_RECORD_SORTER_H

#include <glib.h>
#include <stdint.h>

constexpr int MAX_SORTED_RECORD_SIZE = 64;

typedef struct record_sorter record_sorter_t;

/* The sorter holds up to `max_late_records` records that arrive out of order in memory. */
record_sorter_t *record_sorter_new(size_t max_late_records);
void record_sorter_free(record_sorter_t *sorter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_sorter_t, record_sorter_free)

/* Says that times start over. Among equal times, the records before this call and those after it
 * may come in either order. */
void record_sorter_start_sequence(record_sorter_t *sorter);

/* `bytes` must be readable up to MAX_SORTED_RECORD_SIZE, of which the first `size` are the record.
 * Returns false once the temporary file has failed; record_sorter_visit() then reports why. */
bool record_sorter_add(record_sorter_t *sorter, uint64_t time, const uint8_t *bytes, size_t size);

/* Returns false to stop the visit. */
typedef bool record_visitor_t(uint64_t time, const uint8_t *bytes, size_t size, void *data);

/* Visits all records in order. Call it once, after the last record_sorter_add(). */
bool record_sorter_visit(record_sorter_t *sorter, record_visitor_t *visit, void *data,
                         GError **error);

#endif
