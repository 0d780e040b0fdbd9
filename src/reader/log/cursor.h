/* A position in the log of one thread context. It feeds a decoder with the records in the requested
 * range, chunk by chunk. */
#ifndef UCSPROF_READER_LOG_CURSOR_H
#define UCSPROF_READER_LOG_CURSOR_H

#include "reader/index/context_index.h"
#include "reader/log/decoder.h"

/* Other modules use only `decoder`. */
typedef struct {
    decoder_t decoder;
    const indexed_context_t *context;
    replay_options_t options;
    uint64_t first_record; /* the number of the first record that options.last selects */
    bool is_before_range;  /* records only update the stack, and emit no events */
    bool is_done;
    bool reports_progress;

    const log_ref_t *log; /* the current chunk, or nullptr */
    guint next_index;     /* of the next chunk in context->logs; its length if there is none */
    GByteArray *buffer;
    const uint8_t *at;
    const uint8_t *stop; /* where the range starts or ends, if that is in this chunk; else `end` */
    const uint8_t *end;
} cursor_t;

/* options->kinds and options->to must not be 0. */
cursor_t *cursor_new(const thread_context_t *context, const replay_options_t *options);

/* Returns a copy that ignores options.to. It reads the buffer of `cursor`, so it must be freed
 * before `cursor` advances. */
cursor_t *cursor_clone(const cursor_t *cursor);

void cursor_free(cursor_t *cursor);

/* A lower bound for the time of the first event that a new cursor would emit. */
uint64_t cursor_get_earliest_time(const thread_context_t *context, const replay_options_t *options);

/* Decodes the next batch, which may be empty, into decoder.batch. Returns false at the end. */
bool cursor_decode_batch(cursor_t *cursor);

#endif
