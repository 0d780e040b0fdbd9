/* Reads the sections of files, directories and standard input, in any supported format. */
#ifndef UCSPROF_READER_INPUT_INPUT_H
#define UCSPROF_READER_INPUT_INPUT_H

#include "reader/input/session.h"

/* `paths` ends with nullptr. Returns a new array of section_t, which the caller must free one by
 * one. An input that cannot be read adds a problem to the session's diagnostics. */
GPtrArray *input_read_sections(input_session_t *session, const char *const *paths);

#endif
