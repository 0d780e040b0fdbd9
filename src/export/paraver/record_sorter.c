/* An external merge sort. Records that arrive in order extend the current run; the others are
 * buffered, and become a run of their own whenever the buffer is full. All runs lie one after
 * another in the spool, where a record is a varint of its time minus the previous record's, a byte
 * with its size, and its bytes. Among equal times, an earlier run holds the earlier records. */
#include "export/paraver/record_sorter.h"

#include "format/entry.h"
#include "model/numbers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

constexpr size_t SPOOL_BUFFER_SIZE = 1 << 20;
constexpr size_t MAX_ENCODED_SIZE = UCSPROF_VARINT_MAX + 1 + MAX_SORTED_RECORD_SIZE;

/* The runs share this much memory for reading, within the next two limits for each run. */
constexpr size_t READ_BUDGET = 4 << 20;
constexpr size_t MIN_READ_SIZE = 512;
constexpr size_t MAX_READ_SIZE = 64 << 10;

typedef struct {
    uint64_t time;
    uint32_t offset; /* in late_bytes, so it also gives the order of arrival */
    uint32_t size;
} late_record_t;

struct record_sorter {
    int fd;           /* of the temporary file; -1 while the whole spool is in `buffer` */
    int error_number; /* of the first failure */
    uint64_t file_size;
    uint8_t *buffer; /* the part of the spool after file_size */
    uint8_t *at;
    GArray *run_ends;     /* uint64_t: offsets in the spool */
    uint64_t run_time;    /* of the current run's last record; 0 if it is empty */
    uint64_t latest_time; /* of the current sequence; an earlier record is late */
    size_t max_late_records;
    GArray *late_records;
    GByteArray *late_bytes;
};

record_sorter_t *record_sorter_new(size_t max_late_records)
{
    record_sorter_t *sorter = g_new(record_sorter_t, 1);
    uint8_t *buffer = g_malloc(SPOOL_BUFFER_SIZE + MAX_ENCODED_SIZE);

    *sorter = (record_sorter_t){.fd = -1,
                                .buffer = buffer,
                                .at = buffer,
                                .run_ends = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                .max_late_records = max_late_records,
                                .late_records = g_array_new(FALSE, FALSE, sizeof(late_record_t)),
                                .late_bytes = g_byte_array_new()};
    return sorter;
}

void record_sorter_free(record_sorter_t *sorter)
{
    if (sorter->fd >= 0) {
        close(sorter->fd);
    }
    g_free(sorter->buffer);
    g_array_unref(sorter->run_ends);
    g_array_unref(sorter->late_records);
    g_byte_array_unref(sorter->late_bytes);
    g_free(sorter);
}

static void open_file(record_sorter_t *sorter)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ucsprof-sort-XXXXXX", nullptr);

    sorter->fd = g_mkstemp(path);
    if (sorter->fd < 0) {
        sorter->error_number = errno;
    } else {
        unlink(path);
    }
}

static void flush_buffer(record_sorter_t *sorter)
{
    if (sorter->fd < 0 && sorter->error_number == 0) {
        open_file(sorter);
    }
    for (const uint8_t *at = sorter->buffer; at < sorter->at && sorter->error_number == 0;) {
        ssize_t written = write(sorter->fd, at, (size_t)(sorter->at - at));

        if (written >= 0) {
            at += written;
        } else if (errno != EINTR) {
            sorter->error_number = errno;
        }
    }
    sorter->file_size += (uint64_t)(sorter->at - sorter->buffer);
    sorter->at = sorter->buffer;
}

static inline void append_to_run(record_sorter_t *sorter, uint64_t time, const uint8_t *bytes,
                                 size_t size)
{
    uint8_t *at = ucsprof_varint_put(sorter->at, time - sorter->run_time);

    *at++ = (uint8_t)size;
    /* A copy of constant size needs no call. */
    memcpy(at, bytes, MAX_SORTED_RECORD_SIZE);
    sorter->at = at + size;
    sorter->run_time = time;
    if (G_UNLIKELY(sorter->at >= sorter->buffer + SPOOL_BUFFER_SIZE)) {
        flush_buffer(sorter);
    }
}

static void end_run(record_sorter_t *sorter)
{
    uint64_t end = sorter->file_size + (uint64_t)(sorter->at - sorter->buffer);

    g_array_append_val(sorter->run_ends, end);
    sorter->run_time = 0;
}

static int compare_late_records(const void *left, const void *right)
{
    const late_record_t *a = left;
    const late_record_t *b = right;

    return ORDER(a->time, b->time) ?: ORDER(a->offset, b->offset);
}

static void write_late_run(record_sorter_t *sorter)
{
    end_run(sorter);
    g_array_sort(sorter->late_records, compare_late_records);
    /* append_to_run() reads past the end of a record. */
    g_byte_array_append(sorter->late_bytes, (uint8_t[MAX_SORTED_RECORD_SIZE]){},
                        MAX_SORTED_RECORD_SIZE);
    for (guint i = 0; i < sorter->late_records->len; i++) {
        const late_record_t *record = &g_array_index(sorter->late_records, late_record_t, i);

        append_to_run(sorter, record->time, sorter->late_bytes->data + record->offset,
                      record->size);
    }
    end_run(sorter);
    g_array_set_size(sorter->late_records, 0);
    g_byte_array_set_size(sorter->late_bytes, 0);
}

void record_sorter_start_sequence(record_sorter_t *sorter)
{
    end_run(sorter);
    sorter->latest_time = 0;
}

bool record_sorter_add(record_sorter_t *sorter, uint64_t time, const uint8_t *bytes, size_t size)
{
    if (G_LIKELY(time >= sorter->latest_time)) {
        sorter->latest_time = time;
        append_to_run(sorter, time, bytes, size);
    } else {
        late_record_t record = {time, sorter->late_bytes->len, (uint32_t)size};

        g_array_append_val(sorter->late_records, record);
        g_byte_array_append(sorter->late_bytes, bytes, (guint)size);
        if (sorter->late_records->len >= sorter->max_late_records) {
            write_late_run(sorter);
        }
    }
    return sorter->error_number == 0;
}

typedef struct {
    uint64_t time;       /* of the current record */
    uint64_t offset;     /* in the spool, of what follows `end` */
    uint64_t end_offset; /* of the run; it also orders runs at equal times */
    uint8_t *buffer;     /* nullptr if `at` points into the sorter's buffer */
    const uint8_t *at;   /* the size byte of the current record */
    const uint8_t *end;
} run_reader_t;

/* Moves the unread bytes to the front of the reader's buffer, and fills the rest. */
static bool refill_reader(record_sorter_t *sorter, run_reader_t *reader, size_t buffer_size)
{
    size_t unread = (size_t)(reader->end - reader->at);
    size_t size = MIN(buffer_size - unread, reader->end_offset - reader->offset);
    ssize_t count;

    memmove(reader->buffer, reader->at, unread);
    count = pread(sorter->fd, reader->buffer + unread, size, (off_t)reader->offset);
    if (count != (ssize_t)size) {
        sorter->error_number = count < 0 ? errno : EIO;
        return false;
    }
    reader->offset += size;
    reader->at = reader->buffer;
    reader->end = reader->buffer + unread + size;
    return true;
}

/* Reads the time of the record at reader->at. Returns false at the end of the run. */
static inline bool read_time(record_sorter_t *sorter, run_reader_t *reader, size_t buffer_size)
{
    uint64_t delta;

    if (G_UNLIKELY((size_t)(reader->end - reader->at) < MAX_ENCODED_SIZE) &&
        reader->offset < reader->end_offset && !refill_reader(sorter, reader, buffer_size)) {
        return false;
    }
    reader->at = ucsprof_varint_get(reader->at, reader->end, &delta);
    reader->time += delta;
    return reader->at != nullptr;
}

static inline bool precedes(const run_reader_t *a, const run_reader_t *b)
{
    return a->time < b->time || (a->time == b->time && a->end_offset < b->end_offset);
}

static inline void sift_down(run_reader_t **heap, size_t count, size_t index)
{
    run_reader_t *reader = heap[index];

    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], reader)) {
            break;
        }
        heap[index] = heap[child];
    }
    heap[index] = reader;
}

/* Opens a reader for each run, and builds a min-heap of those that have a record. */
static size_t open_readers(record_sorter_t *sorter, run_reader_t *readers, run_reader_t **heap,
                           size_t buffer_size)
{
    uint64_t begin = 0;
    size_t count = 0;

    for (guint i = 0; i < sorter->run_ends->len; i++) {
        uint64_t end = g_array_index(sorter->run_ends, uint64_t, i);
        run_reader_t *reader = &readers[i];

        *reader = (run_reader_t){.offset = end, .end_offset = end};
        if (sorter->fd < 0) {
            reader->at = sorter->buffer + begin;
            reader->end = sorter->buffer + end;
        } else if (begin < end) {
            reader->offset = begin;
            reader->at = reader->end = reader->buffer = g_malloc(MIN(buffer_size, end - begin));
        }
        if (begin < end && read_time(sorter, reader, buffer_size)) {
            heap[count++] = reader;
        }
        begin = end;
    }
    for (size_t i = count / 2; i-- > 0;) {
        sift_down(heap, count, i);
    }
    return count;
}

static void merge_runs(record_sorter_t *sorter, record_visitor_t *visit, void *data)
{
    size_t run_count = sorter->run_ends->len;
    size_t buffer_size = CLAMP(READ_BUDGET / run_count, MIN_READ_SIZE, MAX_READ_SIZE);
    g_autofree run_reader_t *readers = g_new(run_reader_t, run_count);
    g_autofree run_reader_t **heap = g_new(run_reader_t *, run_count);
    size_t count = open_readers(sorter, readers, heap, buffer_size);

    while (count > 0 && sorter->error_number == 0) {
        run_reader_t *first = heap[0];
        size_t size = *first->at;

        if (!visit(first->time, first->at + 1, size, data)) {
            break;
        }
        first->at += 1 + size;
        if (!read_time(sorter, first, buffer_size)) {
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    for (size_t i = 0; i < run_count; i++) {
        g_free(readers[i].buffer);
    }
}

bool record_sorter_visit(record_sorter_t *sorter, record_visitor_t *visit, void *data,
                         GError **error)
{
    write_late_run(sorter);
    if (sorter->fd >= 0) {
        flush_buffer(sorter);
    }
    if (sorter->error_number == 0) {
        merge_runs(sorter, visit, data);
    }
    if (sorter->error_number != 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(sorter->error_number),
                    "cannot sort the records through a temporary file in %s (TMPDIR): %s",
                    g_get_tmp_dir(), g_strerror(sorter->error_number));
    }
    return sorter->error_number == 0;
}
