/* The table of exports. */
#include "export/exports.h"

#include "export/chrome/chrome.h"
#include "export/html/html.h"
#include "export/otf2/archive.h"
#include "export/paraver/paraver.h"
#include "export/perfetto/perfetto.h"
#include "export/stacks/folded.h"
#include "export/stacks/pprof.h"
#include "native/symbolizer.h"
#include "reader/merge.h"

#if HAVE_PROTOBUF_C
#define IF_PROTOBUF_C(write) write
#else
#define IF_PROTOBUF_C(write) nullptr
#endif

#if HAVE_OTF2
#define IF_OTF2(write) write
#else
#define IF_OTF2(write) nullptr
#endif

static bool write_prof(const export_job_t *job, GError **error)
{
    size_t count = job->analysis->process_count;
    g_autofree process_t **processes = g_new(process_t *, count);
    g_autoptr(symbolizer_t) symbolizer = symbolizer_new();

    for (size_t i = 0; i < count; i++) {
        processes[i] = job->analysis->processes[i].process;
    }
    return merge_write(processes, count, fileno(job->files[0]), symbolizer_unwind, symbolizer,
                       error);
}

const export_t exports[] = {
    {"html", "a report in one file, for any browser", html_export,
     EXPORT_TAKES_DIFF | EXPORT_TIMELINE, .suffixes = {".html"}},
    {"perfetto",
     "a timeline for ui.perfetto.dev",
     IF_PROTOBUF_C(perfetto_write),
     EXPORT_BINARY | EXPORT_TIMELINE,
     {".pftrace"},
     "protobuf-c"},
    {"chrome", "a timeline as JSON, for speedscope and others", chrome_write,
     .flags = EXPORT_TIMELINE},
    {"folded", "the call tree for flamegraph.pl", folded_write, EXPORT_LACKS_COMMAND,
     .suffixes = {".folded"}},
    {"pprof",
     "the call tree for pprof",
     IF_PROTOBUF_C(pprof_write),
     EXPORT_BINARY,
     {".pprof"},
     "protobuf-c"},
    {"paraver", "a timeline for Paraver, as three files", paraver_write, EXPORT_TIMELINE,
     .suffixes = {".prv", ".pcf", ".row"}},
    {"otf2", "a directory for Vampir and Scalasca", IF_OTF2(archive_write),
     EXPORT_TIMELINE | EXPORT_DIRECTORY | EXPORT_LACKS_COMMAND, .needs = "libotf2"},
    {"prof", "one merged profile, which can be merged again", write_prof,
     EXPORT_BINARY | EXPORT_WHOLE, .suffixes = {".prof"}},
    {},
};

const export_t *export_for_ending(const char *ending)
{
    for (const export_t *each = exports; each->name != nullptr; each++) {
        if (each->suffixes[0] != nullptr && g_ascii_strcasecmp(ending, each->suffixes[0]) == 0) {
            return each;
        }
    }
    return nullptr;
}
