/* Reads the files of UCX's profiler, formats 2 and 3. */
#ifndef UCSPROF_READER_INPUT_UCX_H
#define UCSPROF_READER_INPUT_UCX_H

#include "reader/input/session.h"

/* Converts `input` to one section and appends that to `sections`, or adds a problem. */
void ucx_read_sections(const input_t *input, GPtrArray *sections);

#endif
