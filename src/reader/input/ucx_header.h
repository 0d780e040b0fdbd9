/* Recognizes UCX's files, and parses the header of formats 2 and 3 into one structure. */
#ifndef UCSPROF_READER_INPUT_UCX_HEADER_H
#define UCSPROF_READER_INPUT_UCX_HEADER_H

#include "reader/input/session.h"
#include "reader/input/ucx_layout.h"

/* The site id of location 0. */
constexpr unsigned UCX_FIRST_SITE = UCSPROF_SITE_OTHER + 1;

typedef struct {
    uint32_t version;
    ucx_process_t process;
    uint64_t ticks_per_second;
    ucx_block_t environment; /* empty in format 2 */
    uint64_t locations_offset;
    uint64_t location_count;
    uint64_t threads_offset;
    uint64_t threads_end;  /* UINT64_MAX in format 2 */
    uint64_t thread_count; /* UINT64_MAX in format 3 */
} ucx_header_t;

/* Also true for the versions that ucx_parse_header() rejects. */
bool ucx_matches_prefix(const input_prefix_t *prefix);

/* Returns false after adding a problem. */
bool ucx_parse_header(const input_t *input, ucx_header_t *header);

#endif
