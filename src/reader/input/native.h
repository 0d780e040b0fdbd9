/* Reads ucsprof's own files: finished, streamed or live. */
#ifndef UCSPROF_READER_INPUT_NATIVE_H
#define UCSPROF_READER_INPUT_NATIVE_H

#include "reader/input/session.h"

bool native_matches_prefix(const input_prefix_t *prefix);

/* Appends to the empty array `sections`. A section keeps its live_path only if the live file was
 * not found. */
void native_read_sections(const input_t *input, GPtrArray *sections);

#endif
