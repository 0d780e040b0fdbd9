/* Turns PROFILE_FILE and PROFILE_LIVE_DIR into absolute paths. */
#ifndef UCSPROF_RUNTIME_OUTPUT_PATH_TEMPLATE_H
#define UCSPROF_RUNTIME_OUTPUT_PATH_TEMPLATE_H

#include "runtime/state/process_info.h"

#pragma GCC visibility push(hidden)

/* Each stores an absolute path in `path`, of PATH_MAX bytes, and returns 0 or -ENAMETOOLONG. */

/* Expands the % codes of `path_template`, which the settings have validated. An empty template or
 * a directory gets the default file name. */
int ucsprof_expand_output_path(char *path, const char *path_template,
                               const ucsprof_process_info_t *info);

/* Takes `directory` literally, and ends the result with a slash. */
int ucsprof_expand_directory(char *path, const char *directory, const ucsprof_process_info_t *info);

#pragma GCC visibility pop

#endif
