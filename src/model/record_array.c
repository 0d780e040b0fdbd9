/* An external merge sort. Records are sorted in runs as they are added. Each pass then merges
 * groups of runs into a new array, until one run remains. */
#include "model/record_array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr size_t RUN_SIZE = 1 << 20;
constexpr size_t CURSOR_BUFFER_SIZE = 16 << 10;
constexpr size_t MAX_MERGED_RUNS = 128;

/* The first file_count records are in the file, and the others in `tail`. */
struct record_array {
    size_t record_size;
    GCompareFunc compare;
    size_t count;
    size_t run_length; /* in records; only the last run may be shorter */
    int fd;            /* or -1 */
    bool has_file_failed;
    size_t file_count;
    uint8_t *tail;
    size_t tail_capacity; /* in records */
};

record_array_t *record_array_new(size_t record_size, GCompareFunc compare)
{
    record_array_t *array = g_new(record_array_t, 1);

    *array = (record_array_t){.record_size = record_size,
                              .compare = compare,
                              .run_length = RUN_SIZE / record_size,
                              .fd = -1};
    return array;
}

void record_array_free(record_array_t *array)
{
    if (array->fd >= 0) {
        close(array->fd);
    }
    g_free(array->tail);
    g_free(array);
}

size_t record_array_get_count(const record_array_t *array)
{
    return array->count;
}

/* --- Storage --- */

static uint8_t *get_tail_record(const record_array_t *array, size_t index)
{
    return array->tail + (index - array->file_count) * array->record_size;
}

static void write_tail(record_array_t *array)
{
    size_t size = (array->count - array->file_count) * array->record_size;

    if (array->has_file_failed) {
        return;
    }
    if (array->fd < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ucsprof-XXXXXX", nullptr);

        array->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (array->fd >= 0) {
            unlink(path);
        }
    }
    array->has_file_failed = array->fd < 0 || write(array->fd, array->tail, size) != (ssize_t)size;
    if (!array->has_file_failed) {
        array->file_count = array->count;
    }
}

/* Returns true if a run is then complete. */
static bool append_record(record_array_t *array, const void *record)
{
    if (array->count - array->file_count == array->tail_capacity) {
        array->tail_capacity = MAX(2 * array->tail_capacity, 16);
        array->tail = g_realloc_n(array->tail, array->tail_capacity, array->record_size);
    }
    memcpy(get_tail_record(array, array->count++), record, array->record_size);
    return array->count % array->run_length == 0;
}

static void read_records(const record_array_t *array, size_t first, size_t count, uint8_t *records)
{
    size_t stored_count = first < array->file_count ? MIN(count, array->file_count - first) : 0;
    size_t size = stored_count * array->record_size;

    if (size > 0 &&
        pread(array->fd, records, size, (off_t)(first * array->record_size)) != (ssize_t)size) {
        g_error("cannot read a temporary file in %s (TMPDIR): %s", g_get_tmp_dir(),
                g_strerror(errno));
    }
    if (count > stored_count) {
        memcpy(records + size, get_tail_record(array, first + stored_count),
               (count - stored_count) * array->record_size);
    }
}

/* --- Cursors --- */

static void refill_cursor(record_cursor_t *cursor)
{
    size_t record_size = cursor->array->record_size;
    size_t count = MIN(cursor->end_index - cursor->next_index, CURSOR_BUFFER_SIZE / record_size);

    if (count == 0) {
        record_cursor_clear(cursor);
        return;
    }
    cursor->buffer = cursor->buffer ?: g_malloc(count * record_size);
    read_records(cursor->array, cursor->next_index, count, cursor->buffer);
    cursor->next_index += count;
    cursor->record = cursor->buffer;
    cursor->buffer_end = cursor->buffer + count * record_size;
}

record_cursor_t record_cursor_create(const record_array_t *array, size_t first_index,
                                     size_t end_index)
{
    record_cursor_t cursor = {.array = array, .end_index = MIN(end_index, array->count)};

    cursor.next_index = MIN(first_index, cursor.end_index);
    refill_cursor(&cursor);
    return cursor;
}

void record_cursor_advance(record_cursor_t *cursor)
{
    cursor->record = (const uint8_t *)cursor->record + cursor->array->record_size;
    if (cursor->record == cursor->buffer_end) {
        refill_cursor(cursor);
    }
}

void record_cursor_clear(record_cursor_t *cursor)
{
    g_free(cursor->buffer);
    *cursor = (record_cursor_t){};
}

size_t record_array_search(const record_array_t *array, const void *key)
{
    g_autofree uint8_t *record = g_malloc(array->record_size);
    size_t low = 0;

    for (size_t high = array->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        read_records(array, middle, 1, record);
        if (array->compare(record, key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* --- Sorting --- */

static void sort_last_records(record_array_t *array, size_t count)
{
    if (count > 0) {
        qsort(get_tail_record(array, array->count - count), count, array->record_size,
              array->compare);
    }
}

void record_array_add(record_array_t *array, const void *record)
{
    if (append_record(array, record)) {
        sort_last_records(array, array->run_length);
        write_tail(array);
    }
}

/* Moves cursors[0] into the sorted ones after it. It usually stays first or goes far back, so a
 * heap would be no faster. */
static void insert_first_cursor(record_cursor_t **cursors, size_t count, GCompareFunc compare)
{
    record_cursor_t *first = cursors[0];
    size_t low = 1;

    if (count == 1 || compare(first->record, cursors[1]->record) <= 0) {
        return;
    }
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare(cursors[middle]->record, first->record) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    memmove((void *)cursors, (void *)(cursors + 1), (low - 1) * sizeof(*cursors));
    cursors[low - 1] = first;
}

/* Appends to `merged` the runs of `run_length` records in `array`, from the index `first` on. */
static void merge_runs(const record_array_t *array, size_t first, size_t run_length,
                       record_array_t *merged)
{
    record_cursor_t cursors[MAX_MERGED_RUNS];
    record_cursor_t *sorted[MAX_MERGED_RUNS];
    size_t start = MAX_MERGED_RUNS; /* the cursors that have a record are from sorted[start] on */

    for (; start > 0 && first < array->count; first += run_length) {
        start--;
        cursors[start] = record_cursor_create(array, first, first + run_length);
        sorted[start] = &cursors[start];
        insert_first_cursor(sorted + start, MAX_MERGED_RUNS - start, array->compare);
    }
    while (start < MAX_MERGED_RUNS) {
        g_assert(sorted[start]->record != nullptr);
        if (append_record(merged, sorted[start]->record)) {
            write_tail(merged);
        }
        record_cursor_advance(sorted[start]);
        if (sorted[start]->record == nullptr) {
            start++;
        } else {
            insert_first_cursor(sorted + start, MAX_MERGED_RUNS - start, array->compare);
        }
    }
}

void record_array_sort(record_array_t *array)
{
    sort_last_records(array, array->count % array->run_length);
    for (size_t length = array->run_length; length < array->count; length *= MAX_MERGED_RUNS) {
        g_autoptr(record_array_t) other = record_array_new(array->record_size, array->compare);
        record_array_t unmerged = *array;

        for (size_t first = 0; first < array->count; first += length * MAX_MERGED_RUNS) {
            merge_runs(array, first, length, other);
        }
        *array = *other;
        *other = unmerged;
    }
}
