/* An output file that appears atomically, and never replaces an input. */
#ifndef UCSPROF_TEXT_OUTFILE_H
#define UCSPROF_TEXT_OUTFILE_H

#include <glib.h>
#include <stdio.h>

typedef struct outfile outfile_t;

/* A `path` of `-` is standard output, which like a pipe or a device is written directly. `inputs`
 * holds paths, and may be nullptr. A new file gets `mode`, masked by the umask. */
outfile_t *outfile_open(const char *path, const GPtrArray *inputs, mode_t mode, GError **error);

/* The caller may also write to the stream's descriptor. */
FILE *outfile_get_stream(const outfile_t *file);

/* Removes each permission of group and others that one of the paths in `inputs` lacks. This also
 * covers a file that is replaced, and standard output that is redirected to a file. */
bool outfile_restrict_to_inputs(const outfile_t *file, const GPtrArray *inputs, GError **error);

/* Checks that all `files` were written without error, and only then renames them to their paths. */
bool outfile_commit(outfile_t *const *files, size_t count, GError **error);

/* Removes a file that was not committed. */
void outfile_free(outfile_t *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(outfile_t, outfile_free)

#endif
