/* The records of a LOG or PINNED chunk: their encoding and decoding.
 *
 * A record starts with 16 bits, whose low 15 are the ticks since the previous record. If the top
 * bit is clear, the record is an END and has no other field. Otherwise a 32-bit word follows (site
 * in the low 24 bits, op and flags in the high 8), and then the parameters that the flags select.
 */
#ifndef UCSPROF_FORMAT_RECORD_H
#define UCSPROF_FORMAT_RECORD_H

#include <stdint.h>
#include <string.h>
#include <ucsprof/api.h>

constexpr int UCSPROF_DELTA_BITS = 15;
constexpr unsigned UCSPROF_DELTA_LIMIT = 1U << UCSPROF_DELTA_BITS;
constexpr int UCSPROF_SITE_BITS = 24;
constexpr unsigned UCSPROF_SITE_MASK = (1U << UCSPROF_SITE_BITS) - 1;
constexpr int UCSPROF_TYPE_BITS = 4;        /* of a ucsprof_type_t in a SPAN_ARG's param32 */
constexpr unsigned UCSPROF_DATA_MAX = 4096; /* the largest size of a record's data */
constexpr unsigned UCSPROF_RECORD_MAX = 18; /* the largest size of a record without data */

/* The start of the chunk's payload. The records follow it. */
typedef struct {
    uint64_t sequence; /* counts the thread context's chunks; a jump is a gap in the log */
    uint64_t time;     /* the base for the first record's delta */
    uint64_t end;      /* the time of the last record */
    uint64_t first;    /* the thread context's record count before this chunk */
    uint64_t head;     /* the records' size in the low half, their count in the high half */
    uint32_t tid;      /* of the thread that ran the thread context when the chunk began */
    uint32_t depth;    /* open scopes at the start; OPEN records name the outermost ones */
} ucsprof_log_t;

/* What one record adds to the count in `head`. */
constexpr uint64_t UCSPROF_HEAD_RECORD = UINT64_C(1) << 32;

/* Ops below 12 equal the ucsprof_kind_t of the site that usually records them. */
typedef enum {
    UCSPROF_OP_SAMPLE = 0,
    UCSPROF_OP_BEGIN = 1, /* at a SCOPE_BEGIN site, the END names the scope */
    UCSPROF_OP_END = 2,   /* site 0 in the short form, else the site that names the scope */
    UCSPROF_OP_REQUEST_NEW = 3,
    UCSPROF_OP_REQUEST_EVENT = 4,
    UCSPROF_OP_REQUEST_FREE = 5,
    UCSPROF_OP_SPAN = 7,     /* bytes: ucsprof_span_data_t; param32: its id, or 0 */
    UCSPROF_OP_ARG = 8,      /* param32: ucsprof_type_t; param64: the value's bits, or with bytes
                                their size before truncation */
    UCSPROF_OP_COUNTER = 9,  /* param32: INT64, UINT64 or DOUBLE; param64: the value's bits */
    UCSPROF_OP_MARKER = 10,  /* param32: ucsprof_reach_t */
    UCSPROF_OP_FRAME = 11,   /* param32: 1 if it ends a frame; param64: that frame's ticks */
    UCSPROF_OP_VOLUME = 12,  /* param64: bytes for the innermost scope, and a phase's owner */
    UCSPROF_OP_ABANDON = 13, /* the innermost scope was left without an end: a mismatch */
    UCSPROF_OP_DISCARD = 14, /* the innermost scope's end is filtered out: omit the scope */
    UCSPROF_OP_STRAY = 15,   /* an end with no begin: a mismatch */
    UCSPROF_OP_RESUME = 16,  /* the track runs; param32: the thread's tid */
    UCSPROF_OP_SUSPEND = 17,
    UCSPROF_OP_SPAN_ARG = 18, /* as ARG; param32 has the span's id above the type */
    /* At the end of a call that took param32 + param64 ticks; bytes: see format/message.h */
    UCSPROF_OP_MESSAGE = 20,

    /* Ops from here up are metadata, and are not counted as records. */
    UCSPROF_OP_UNCOUNTED = 24,
    UCSPROF_OP_ADVANCE = 24, /* adds (site << 15) + param64 ticks to the time */
    UCSPROF_OP_OPEN = 25,    /* at a chunk's start, outermost first: a scope open since param64;
                                bytes, if any: 64 bits, the ticks that it has been suspended */
    UCSPROF_OP_CPU = 26,     /* param32: the CPU of the following records */
    UCSPROF_OP_CONTEXT_SWITCH = 27, /* off the CPU; bytes: ucsprof_span_data_t, whose volume is 1
                                       for an estimate; param32: 1 if preempted */

    UCSPROF_OP_MASK = 0x1f,
    UCSPROF_HAS_PARAM32 = 0x20,
    UCSPROF_HAS_PARAM64 = 0x40,
    UCSPROF_HAS_BYTES = 0x80 /* a 16-bit size and the bytes, after the parameters */
} ucsprof_op_t;

typedef struct {
    uint64_t begin;
    uint64_t end;
    uint64_t volume;
} ucsprof_span_data_t;

/* A decoded record. */
typedef struct {
    uint64_t time;
    uint64_t param64;
    const void *bytes; /* nullptr if it has none; not aligned */
    uint32_t size;
    uint32_t param32;
    uint32_t site;
    uint32_t op;
} ucsprof_record_t;

/* Returns the size of one element of an ARG's data, or 0 if `type` is invalid. */
static inline size_t ucsprof_get_element_size(ucsprof_type_t type)
{
    static const uint8_t sizes[] = {
        1, 1, 2, 2, 4, 4, 8, 8, sizeof(float), sizeof(double), sizeof(void *), 1, 1};

    return (unsigned)type < sizeof(sizes) ? sizes[type] : 0;
}

#define UCSPROF_WRITE_FIELD(position, type, value) \
    do {                                           \
        type field_ = (type)(value);               \
        memcpy(position, &field_, sizeof(field_)); \
        (position) += sizeof(field_);              \
    } while (0)

#define UCSPROF_READ_FIELD(position, variable)           \
    do {                                                 \
        memcpy(&(variable), position, sizeof(variable)); \
        (position) += sizeof(variable);                  \
    } while (0)

/* Data of up to this size is copied without a function call. */
constexpr unsigned UCSPROF_SHORT_DATA_MAX = 32;

/* Copies `size` bytes, from `piece_size` to twice that, as two pieces that may overlap. */
[[gnu::always_inline]] static inline void
ucsprof_copy_two_pieces(uint8_t *destination, const uint8_t *source, size_t size, size_t piece_size)
{
    memcpy(destination, source, piece_size);
    memcpy(destination + size - piece_size, source + size - piece_size, piece_size);
}

/* memcpy(), without the two slow forms that GCC would choose. */
[[gnu::always_inline]] static inline void
ucsprof_copy_record_data(uint8_t *destination, const uint8_t *source, size_t size)
{
    /* A struct that was just stored cannot be forwarded to a vector load. */
    if (__builtin_constant_p(size) && size % sizeof(uint64_t) == 0) {
#pragma GCC unroll 4
        for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
            memcpy(destination + offset, source + offset, sizeof(uint64_t));
        }
        return;
    }
    if (size <= UCSPROF_SHORT_DATA_MAX) {
        if (size >= 16) {
            ucsprof_copy_two_pieces(destination, source, size, 16);
        } else if (size >= 8) {
            ucsprof_copy_two_pieces(destination, source, size, 8);
        } else if (size >= 4) {
            ucsprof_copy_two_pieces(destination, source, size, 4);
        } else if (size >= 2) {
            ucsprof_copy_two_pieces(destination, source, size, 2);
        } else if (size == 1) {
            *destination = *source;
        }
        return;
    }
    /* Hides the bound on `size`, which would select a string instruction. */
    __asm__("" : "+r"(size));
    memcpy(destination, source, size);
}

/* Encodes `record` at `start`, with `delta` in place of its time, and returns the size. Parameters
 * that are 0 are omitted. */
[[gnu::always_inline]] static inline uint32_t ucsprof_record_put(uint8_t *start, uint32_t delta,
                                                                 const ucsprof_record_t *record)
{
    uint32_t op = record->op;
    uint8_t *position = start;
    uint8_t *word_position;

    if (op == UCSPROF_OP_END && record->site == 0) {
        UCSPROF_WRITE_FIELD(position, uint16_t, delta);
        return sizeof(uint16_t);
    }
    UCSPROF_WRITE_FIELD(position, uint16_t, delta | UCSPROF_DELTA_LIMIT);
    word_position = position;
    position += sizeof(uint32_t);
    if (record->param32 != 0) {
        op |= UCSPROF_HAS_PARAM32;
        UCSPROF_WRITE_FIELD(position, uint32_t, record->param32);
    }
    if (record->param64 != 0) {
        op |= UCSPROF_HAS_PARAM64;
        UCSPROF_WRITE_FIELD(position, uint64_t, record->param64);
    }
    if (record->bytes != nullptr) {
        op |= UCSPROF_HAS_BYTES;
        UCSPROF_WRITE_FIELD(position, uint16_t, record->size);
        ucsprof_copy_record_data(position, record->bytes, record->size);
        position += record->size;
    }
    UCSPROF_WRITE_FIELD(word_position, uint32_t, op << UCSPROF_SITE_BITS | record->site);
    return (uint32_t)(position - start);
}

/* Decodes the record at `position`. On entry, record->time is the time of the previous record.
 * Returns the position of the next record, or nullptr if this one extends beyond `end`. */
[[gnu::always_inline]] static inline const uint8_t *
ucsprof_record_get(const uint8_t *position, const uint8_t *end, ucsprof_record_t *record)
{
    uint16_t delta;
    uint16_t size;
    uint32_t word;

    if (end - position < 2) {
        return nullptr;
    }
    UCSPROF_READ_FIELD(position, delta);
    *record = (ucsprof_record_t){.time = record->time + (delta & (UCSPROF_DELTA_LIMIT - 1)),
                                 .op = UCSPROF_OP_END};
    if (delta < UCSPROF_DELTA_LIMIT) {
        return position;
    }
    if (end - position < 4) {
        return nullptr;
    }
    UCSPROF_READ_FIELD(position, word);
    record->site = word & UCSPROF_SITE_MASK;
    word >>= UCSPROF_SITE_BITS;
    record->op = word & UCSPROF_OP_MASK;
    if (word < UCSPROF_OP_UNCOUNTED) {
        return position;
    }
    if (end - position < (word & UCSPROF_HAS_PARAM32 ? 4 : 0) +
                             (word & UCSPROF_HAS_PARAM64 ? 8 : 0) +
                             (word & UCSPROF_HAS_BYTES ? 2 : 0)) {
        return nullptr;
    }
    if (word & UCSPROF_HAS_PARAM32) {
        UCSPROF_READ_FIELD(position, record->param32);
    }
    if (word & UCSPROF_HAS_PARAM64) {
        UCSPROF_READ_FIELD(position, record->param64);
    }
    if (word & UCSPROF_HAS_BYTES) {
        UCSPROF_READ_FIELD(position, size);
        if (end - position < size) {
            return nullptr;
        }
        record->bytes = position;
        record->size = size;
        position += size;
    }
    if (record->op == UCSPROF_OP_ADVANCE) {
        record->time += ((uint64_t)record->site << UCSPROF_DELTA_BITS) + record->param64;
    }
    return position;
}

#endif
