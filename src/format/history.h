/* The entries of HISTORY chunks. They have the layout of format/entry.h, and their own codec
 * because a recording thread writes them, and a reader decodes millions.
 *
 * A history counts in seconds since 1970. Its clock is CLOCK_MONOTONIC plus the offset to
 * CLOCK_REALTIME at the process's first sync point, so it never steps, and the seconds of different
 * processes coincide. */
#ifndef UCSPROF_FORMAT_HISTORY_H
#define UCSPROF_FORMAT_HISTORY_H

#include "format/entry.h"
#include "format/fields.h"
#include "format/histogram.h"

typedef struct {
    uint64_t numbers[UCSPROF_HISTORY_NUMBERS];
    const uint8_t *histogram;
    size_t histogram_size;
} ucsprof_history_entry_t;

/* Upper bounds in bytes. A bucket takes a count and, after a gap, up to 3 bytes more. */
constexpr size_t UCSPROF_HISTORY_HEADER_MAX = (UCSPROF_HISTORY_NUMBERS + 3) * UCSPROF_VARINT_MAX;
constexpr size_t UCSPROF_HISTORY_HISTOGRAM_MAX = UCSPROF_BUCKETS * UCSPROF_VARINT_MAX + 3;

/* Writes all of `entry` but the bytes of its histogram, and returns where those belong. */
uint8_t *ucsprof_history_put_header(uint8_t *at, const ucsprof_history_entry_t *entry);

/* Returns the end of the entry at `at`, or nullptr if it extends past `end`. */
const uint8_t *ucsprof_history_get_entry(const uint8_t *at, const uint8_t *end,
                                         ucsprof_history_entry_t *entry);

/* A histogram is a varint for each bucket's count, from bucket 0. A varint of 0 is followed by the
 * number of empty buckets that it stands for. */
typedef struct {
    uint8_t *bytes; /* or nullptr, to compute only the size */
    size_t size;
    unsigned next_bucket;
} ucsprof_bucket_writer_t;

static inline void ucsprof_bucket_writer_put_varint(ucsprof_bucket_writer_t *writer, uint64_t value)
{
    writer->size =
        writer->bytes
            ? (size_t)(ucsprof_varint_put(writer->bytes + writer->size, value) - writer->bytes)
            : writer->size + (unsigned)(70 - __builtin_clzll(value | 1)) / 7;
}

/* Call it in order of `bucket`. Ignores a `count` of 0. */
static inline void ucsprof_bucket_writer_put(ucsprof_bucket_writer_t *writer, unsigned bucket,
                                             uint64_t count)
{
    if (count != 0) {
        if (bucket != writer->next_bucket) {
            ucsprof_bucket_writer_put_varint(writer, 0);
            ucsprof_bucket_writer_put_varint(writer, bucket - writer->next_bucket);
        }
        ucsprof_bucket_writer_put_varint(writer, count);
        writer->next_bucket = bucket + 1;
    }
}

typedef struct {
    const uint8_t *at; /* nullptr once the histogram has proved malformed */
    const uint8_t *end;
    unsigned next_bucket;
} ucsprof_bucket_reader_t;

static inline ucsprof_bucket_reader_t ucsprof_bucket_reader_create(const void *bytes, size_t size)
{
    return (ucsprof_bucket_reader_t){.at = bytes,
                                     .end = size ? (const uint8_t *)bytes + size : bytes};
}

/* Reads the next non-empty bucket, which is below UCSPROF_BUCKETS. Returns false at the end. */
[[gnu::always_inline]] static inline bool
ucsprof_bucket_reader_next(ucsprof_bucket_reader_t *reader, unsigned *bucket, uint64_t *count)
{
    while (reader->at != nullptr && reader->at < reader->end) {
        uint64_t gap = 0;

        if (reader->at[0] < 0x80) {
            *count = *reader->at++;
        } else if (reader->end - reader->at >= 2 && reader->at[1] < 0x80) {
            *count = (reader->at[0] & 0x7fU) | (unsigned)reader->at[1] << 7;
            reader->at += 2;
        } else if ((reader->at = ucsprof_varint_get(reader->at, reader->end, count)) == nullptr) {
            break;
        }
        if (__builtin_expect(*count != 0 && reader->next_bucket < UCSPROF_BUCKETS, true)) {
            *bucket = reader->next_bucket++;
            return true;
        }
        reader->at = *count == 0 ? ucsprof_varint_get(reader->at, reader->end, &gap) : nullptr;
        reader->at = gap <= UCSPROF_BUCKETS - reader->next_bucket ? reader->at : nullptr;
        reader->next_bucket += (unsigned)gap;
    }
    return false;
}

#endif
