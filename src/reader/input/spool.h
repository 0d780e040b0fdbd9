/* Temporary files. Live files and UCX's files are converted to sections in one of them, the spool,
 * so that the rest of the reader parses only sections. */
#ifndef UCSPROF_READER_INPUT_SPOOL_H
#define UCSPROF_READER_INPUT_SPOOL_H

#include "format/writer.h"
#include "reader/input/session.h"

/* On failure, each function adds a problem for `input` and returns nullptr or false. */

input_file_t *create_temporary_file(const input_t *input);
bool close_temporary_writer(const input_t *input, ucsprof_writer_t *writer);

/* Opens `writer` at the end of the spool. */
bool spool_begin_section(const input_t *input, ucsprof_writer_t *writer);

/* Closes `writer` and returns the section that it wrote. Returns nullptr, without a problem, if it
 * wrote nothing. */
section_t *spool_end_section(const input_t *input, ucsprof_writer_t *writer);

#endif
