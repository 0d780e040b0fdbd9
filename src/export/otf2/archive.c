/* Opens the archive, writes a location at a time, and removes all files after a failure. */
#include "export/otf2/archive.h"

#include "export/otf2/events.h"
#include "text/number_format.h"
#include "timeline/timeline.h"

#include <errno.h>
#include <glib/gstdio.h>

#define ARCHIVE_NAME "traces"

static const char *const entry_names[] = {ARCHIVE_NAME ".otf2", ARCHIVE_NAME ".def", ARCHIVE_NAME};

/* Keeps libotf2's first error in *data, an OTF2_ErrorCode, and prints nothing. */
static OTF2_ErrorCode store_error(void *data, const char *, uint64_t, const char *,
                                  OTF2_ErrorCode code, const char *, va_list)
{
    OTF2_ErrorCode *first = data;

    *first = *first == OTF2_SUCCESS && code > OTF2_SUCCESS ? code : *first;
    return code;
}

static OTF2_FlushType allow_flush(void *, OTF2_FileType, OTF2_LocationRef, void *, bool)
{
    return OTF2_FLUSH;
}

/* `status` is where store_error() writes. */
static void write_contents(const export_job_t *job, OTF2_Archive *archive,
                           const OTF2_ErrorCode *status)
{
    static const OTF2_FlushCallbacks flush_callbacks = {allow_flush, nullptr};
    const analysis_t *analysis = job->analysis;
    g_autoptr(definitions_t) definitions = definitions_new(job);
    g_autoptr(record_array_t) exchanges = exchanges_decide(analysis);
    g_autofree uint64_t *event_counts = g_new0(uint64_t, analysis->context_count + 1);
    uint64_t omitted_count = 0;

    OTF2_Archive_SetFlushCallbacks(archive, &flush_callbacks, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "ucsprof");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (size_t i = 0; i < analysis->context_count && *status == OTF2_SUCCESS; i++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, i);

        if (writer != nullptr) {
            omitted_count += write_location_events(analysis, analysis->contexts[i], exchanges,
                                                   definitions, writer);
            OTF2_EvtWriter_GetNumberOfEvents(writer, &event_counts[i]);
            OTF2_Archive_CloseEvtWriter(archive, writer);
            OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
        }
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    if (*status == OTF2_SUCCESS) {
        definitions_write(definitions, OTF2_Archive_GetGlobalDefWriter(archive), event_counts);
    }
    if (omitted_count > 0) {
        notes_add(job->notes,
                  "Left out: %s sends, receives and collective calls whose other end is not in the "
                  "archive.",
                  COUNT_TEXT(omitted_count));
    }
}

/* Removes only what the export has written: check_directory() found none of these names. */
static void remove_archive(const char *directory, size_t location_count)
{
    for (size_t i = 0; i < 2 * location_count; i++) {
        g_autofree char *path =
            g_strdup_printf("%s/" ARCHIVE_NAME "/%zu.%s", directory, i / 2, i % 2 ? "def" : "evt");

        g_remove(path);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(entry_names); i++) {
        g_autofree char *path = g_build_filename(directory, entry_names[i], nullptr);

        g_remove(path);
    }
}

static bool check_directory(const char *directory, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(entry_names); i++) {
        g_autofree char *path = g_build_filename(directory, entry_names[i], nullptr);
        GStatBuf status;

        if (g_lstat(path, &status) == 0) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                        "%s exists: remove the old archive, or give another directory", path);
            return false;
        }
    }
    return true;
}

bool archive_write(const export_job_t *job, GError **error)
{
    OTF2_ErrorCode status = OTF2_SUCCESS;
    OTF2_Archive *archive;
    bool is_new_directory;

    if (!timeline_check(job->analysis, job->notes, error) ||
        !check_directory(job->directory, error)) {
        return false;
    }
    is_new_directory = g_mkdir(job->directory, 0777) == 0;
    if (!is_new_directory && errno != EEXIST) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot create %s: %s",
                    job->directory, g_strerror(errno));
        return false;
    }
    OTF2_Error_RegisterCallback(store_error, &status);
    /* A definition must fit in one chunk: that of a group has up to 9 bytes a rank. */
    archive = OTF2_Archive_Open(
        job->directory, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        CLAMP(16 * job->analysis->process_count, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX),
        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (archive != nullptr) {
        write_contents(job, archive, &status);
        OTF2_Archive_Close(archive);
    }
    OTF2_Error_RegisterCallback(nullptr, nullptr);
    if (archive != nullptr && status == OTF2_SUCCESS) {
        return true;
    }
    remove_archive(job->directory, job->analysis->context_count);
    if (is_new_directory) {
        g_rmdir(job->directory);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write an OTF2 archive in %s: %s",
                job->directory, OTF2_Error_GetDescription(status));
    return false;
}
