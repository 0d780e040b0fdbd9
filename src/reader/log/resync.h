/* Makes a decoder's stack agree with the open scopes that the start of a chunk states. */
#ifndef UCSPROF_READER_LOG_RESYNC_H
#define UCSPROF_READER_LOG_RESYNC_H

#include "reader/log/decoder.h"

/* The chunk that the decoder is about to decode. */
typedef struct {
    const uint8_t *records;
    const uint8_t *end;
    uint64_t time;  /* of its start */
    uint32_t depth; /* the number of scopes that are open there */
} chunk_start_t;

/* Missing records. */
typedef struct {
    uint64_t record_count;
    bool spans_reset; /* it lies between two epochs, so further records may be missing */
} log_gap_t;

/* In each function, no event gets a time after `range_end`. */

/* For a chunk that does not directly follow the previous one. */
void resync_after_gap(decoder_t *decoder, const chunk_start_t *chunk, log_gap_t gap,
                      uint64_t range_end);

/* For a chunk that directly follows the previous one, but states another depth. */
void resync_depth(decoder_t *decoder, const chunk_start_t *chunk, uint64_t range_end);

/* Emits a GAP from `begin` to decoder->now, unless `gap` is empty. Needs one reserved event. */
void resync_emit_gap(decoder_t *decoder, uint64_t begin, log_gap_t gap, uint64_t range_end);

#endif
