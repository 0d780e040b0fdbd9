/* The state of reading the inputs of one profile, and of the input that is being read. */
#ifndef UCSPROF_READER_INPUT_SESSION_H
#define UCSPROF_READER_INPUT_SESSION_H

#include "reader/index/section.h"

/* The caller sets the first five fields and zeroes the rest. */
typedef struct {
    const section_services_t *services;
    file_pool_t *files;
    GPtrArray *paths_read;           /* gets a copy of the path of each file that is opened */
    const GPtrArray *excluded_paths; /* as in profile_options_t */
    bool totals_only;                /* as in profile_options_t */

    size_t excluded_count;
    /* One temporary file for the sections that are converted from live files and UCX's files. */
    input_file_t *spool;
    uint64_t spool_size;
    uint64_t total_size;     /* of all inputs, for progress */
    uint64_t completed_size; /* of the inputs before the current one */
} input_session_t;

/* Enough of the start of a file to recognize any format. */
constexpr unsigned INPUT_PREFIX_SIZE = 2184;

typedef struct {
    alignas(uint64_t) uint8_t bytes[INPUT_PREFIX_SIZE]; /* zero from `size` on */
    size_t size;
} input_prefix_t;

/* One file that the user gave. */
typedef struct {
    input_session_t *session;
    const char *path; /* as messages show it */
    input_prefix_t prefix;
    input_file_t *file;
    uint64_t size;
    uint64_t mtime; /* in ns since 1970 */
} input_t;

#define INPUT_ADD_PROBLEM(input, ...) \
    diagnostics_add_problem((input)->session->services->diagnostics, (input)->path, __VA_ARGS__)
#define INPUT_ADD_NOTE(input, ...) \
    diagnostics_add_note((input)->session->services->diagnostics, (input)->path, __VA_ARGS__)

static inline guint input_get_problem_count(const input_t *input)
{
    return input->session->services->diagnostics->problems->len;
}

/* Reports that `input` has been read up to `offset`. */
static inline void input_report_progress(const input_t *input, uint64_t offset)
{
    const input_session_t *session = input->session;

    diagnostics_report_progress(session->services->diagnostics, "reading",
                                session->completed_size + offset, session->total_size);
}

#endif
