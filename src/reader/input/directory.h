/* Finds the profiles in a directory. */
#ifndef UCSPROF_READER_INPUT_DIRECTORY_H
#define UCSPROF_READER_INPUT_DIRECTORY_H

#include "reader/base/diagnostics.h"

/* Appends new strings: the path of each profile in `directory` to `profiles`, and that of each
 * hidden live file to `live_files`. Adds a note that counts the other visible files. */
void directory_list_profiles(const char *directory, GPtrArray *profiles, GPtrArray *live_files,
                             diagnostics_t *diagnostics);

#endif
