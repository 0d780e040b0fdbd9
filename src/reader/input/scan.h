/* Iterates over the chunks of a file, verifies their checksums, and resynchronizes after damage. */
#ifndef UCSPROF_READER_INPUT_SCAN_H
#define UCSPROF_READER_INPUT_SCAN_H

#include "reader/input/session.h"

/* Appends the sections between the offsets `start` and `end` of `file` to `sections`. `file` is
 * input->file or the spool. */
void scan_sections(const input_t *input, input_file_t *file, uint64_t start, uint64_t end,
                   GPtrArray *sections);

/* Adds the stream chunks of input->file to `section`. */
void scan_stream(const input_t *input, section_t *section);

#endif
