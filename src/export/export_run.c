/* Opens an export's files, runs its writer, and commits all of the files or none. */
#include "export/exports.h"

#include "text/outfile.h"

#include <string.h>
#include <sys/stat.h>

/* "out.prv" and "out" both give "out". */
static char *strip_suffix(const export_t *export, const char *path)
{
    for (size_t i = 0; i < EXPORT_MAX_FILES && export->suffixes[i] != nullptr; i++) {
        if (g_str_has_suffix(path, export->suffixes[i])) {
            return g_strndup(path, strlen(path) - strlen(export->suffixes[i]));
        }
    }
    return g_strdup(path);
}

GPtrArray *export_inputs(const analysis_t *analysis, const analysis_t *base)
{
    GPtrArray *inputs = g_ptr_array_new();

    g_ptr_array_extend(inputs, analysis->profile->inputs, nullptr, nullptr);
    if (base != nullptr) {
        g_ptr_array_extend(inputs, base->profile->inputs, nullptr, nullptr);
    }
    return inputs;
}

bool export_run(const export_t *export, export_job_t *job, const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)outfile_free);
    g_autoptr(GPtrArray) inputs = export_inputs(job->analysis, job->base);
    g_autofree char *stem = strip_suffix(export, path);
    bool has_several_files = export->suffixes[1] != nullptr;

    if (export->flags & EXPORT_DIRECTORY) {
        job->directory = path;
        return export->write(job, error);
    }
    for (size_t i = 0; i == 0 || (i < EXPORT_MAX_FILES && export->suffixes[i] != nullptr); i++) {
        g_autofree char *name =
            has_several_files ? g_strconcat(stem, export->suffixes[i], nullptr) : g_strdup(path);
        outfile_t *file = outfile_open(name, inputs, DEFFILEMODE, error);

        if (file == nullptr) {
            return false;
        }
        g_ptr_array_add(files, file);
        job->files[i] = outfile_get_stream(file);
        if ((export->flags & EXPORT_WHOLE) && !outfile_restrict_to_inputs(file, inputs, error)) {
            return false;
        }
    }
    return export->write(job, error) &&
           outfile_commit((outfile_t **)files->pdata, files->len, error);
}
