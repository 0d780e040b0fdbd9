/* A sorted array of fixed-size records in bounded memory. Beyond 1 MiB, the records lie in a
 * temporary file in TMPDIR, or in memory after all if that cannot be written. */
#ifndef UCSPROF_MODEL_RECORD_ARRAY_H
#define UCSPROF_MODEL_RECORD_ARRAY_H

#include <glib.h>
#include <stdint.h>

typedef struct record_array record_array_t;

/* Records that `compare` finds equal end in an unspecified order. `record_size` is a multiple of 8.
 */
record_array_t *record_array_new(size_t record_size, GCompareFunc compare);
void record_array_free(record_array_t *array);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_array_t, record_array_free)

void record_array_add(record_array_t *array, const void *record);
size_t record_array_get_count(const record_array_t *array);

/* Call it once, after the last record_array_add() and before the functions below. */
void record_array_sort(record_array_t *array);

/* Returns the index of the first record that is not below the record `key`, or else the count. */
size_t record_array_search(const record_array_t *array, const void *key);

/* Reads a range of records in order, through a buffer of at most 16 KiB. All zero is at its end. */
typedef struct {
    const void *record; /* nullptr at the end; valid until the next advance */
    const record_array_t *array;
    size_t next_index; /* of the record after the buffered ones */
    size_t end_index;
    uint8_t *buffer; /* nullptr at the end */
    const uint8_t *buffer_end;
} record_cursor_t;

/* Starts at `first_index`, and stops before `end_index` or at the end of the array. */
record_cursor_t record_cursor_create(const record_array_t *array, size_t first_index,
                                     size_t end_index);
void record_cursor_advance(record_cursor_t *cursor);
void record_cursor_clear(record_cursor_t *cursor);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(record_cursor_t, record_cursor_clear)

/* A loop in which `variable` points to each record of `array` in turn. */
#define RECORD_ARRAY_FOR_EACH(variable, array)                                                 \
    for (g_auto(record_cursor_t) variable##_cursor = record_cursor_create(array, 0, SIZE_MAX); \
         (variable = variable##_cursor.record) != nullptr;                                     \
         record_cursor_advance(&variable##_cursor))

#endif
