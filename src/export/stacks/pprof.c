/* The call tree as a pprof profile: a sample for each path, with its calls and self time. */
#include "export/stacks/pprof.h"

#include "analysis/call_stats.h"
#include "export/stacks/pprof.pb-c.h"
#include "export/stacks/stacks.h"
#include "text/display_names.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

constexpr int MAPPING_ID = 1;

typedef struct {
    gzFile file;
    GHashTable *strings; /* by text: its index in the string table, plus 1 */
    GHashTable *written_sites;
    bool has_failed;
} pprof_t;

/* Concatenated Profile messages decode as one, so the profile is written in parts. */
static void write_message(pprof_t *pprof, const Pprof__Profile *part)
{
    g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(part));
    size_t size = pprof__profile__pack(part, bytes);

    pprof->has_failed |= gzfwrite(bytes, 1, size, pprof->file) != size;
}

/* Returns the index of `text`, which must outlive the export, in the string table. */
static int64_t intern_string(pprof_t *pprof, const char *text)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(pprof->strings, text));
    Pprof__Profile part = PPROF__PROFILE__INIT;

    if (number == 0) {
        number = g_hash_table_size(pprof->strings) + 1;
        g_hash_table_insert(pprof->strings, (char *)text, GSIZE_TO_POINTER(number));
        part.strings = (char **)&text;
        part.n_strings = 1;
        write_message(pprof, &part);
    }
    return (int64_t)number - 1;
}

static void write_sample_type(pprof_t *pprof, const char *name, const char *unit)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

    type.type = intern_string(pprof, name);
    type.unit = intern_string(pprof, unit);
    part.sample_type = &type;
    write_message(pprof, &part);
}

static void write_comment(pprof_t *pprof, const char *text)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    int64_t index = intern_string(pprof, text);

    part.comments = &index;
    part.n_comments = 1;
    write_message(pprof, &part);
}

static void write_comments(pprof_t *pprof, const export_job_t *job)
{
    for (size_t i = 0; job->include_command_line && i < job->analysis->process_count; i++) {
        write_comment(pprof, job->analysis->processes[i].process->command);
    }
    for (guint i = 0; i < job->notes->len; i++) {
        write_comment(pprof, job->notes->pdata[i]);
    }
}

static bool has_estimates(const tree_t *tree)
{
    const tree_node_t *node = tree->root;

    while (node != nullptr && node->variance == 0) {
        node = tree_next(node);
    }
    return node != nullptr;
}

/* The mapping tells pprof that the profile has all names, so that it looks for no binary. */
static void write_header(pprof_t *pprof, const analysis_t *analysis, const tree_t *tree)
{
    const selection_t *selection = &analysis->selection;
    const char *time_name = stacks_are_partial(tree) ? "time_of_timed_calls"
                            : has_estimates(tree)    ? "estimated_time"
                                                     : "time";
    uint64_t end = MIN(selection->to ?: UINT64_MAX, analysis->profile->end);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;

    intern_string(pprof, "");
    write_sample_type(pprof, stacks_are_partial(tree) ? "timed_calls" : "calls", "count");
    write_sample_type(pprof, time_name, "nanoseconds");
    mapping.id = MAPPING_ID;
    mapping.file = intern_string(pprof, analysis->processes[0].process->program);
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    part.mapping = &mapping;
    part.default_sample_type = intern_string(pprof, time_name);
    part.time_ns = analysis->profile->real_time + (int64_t)selection->from;
    part.duration_ns = (int64_t)subtract_saturating(end, selection->from);
    write_message(pprof, &part);
}

/* A site is a function with one location. Returns the id of both, which is site->index + 1. */
static uint64_t intern_location(pprof_t *pprof, const site_t *site)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Line line = PPROF__LINE__INIT;

    function.id = location.id = line.function = (uint64_t)site->index + 1;
    if (g_hash_table_add(pprof->written_sites, (void *)site)) {
        function.name = intern_string(pprof, site_get_name(site));
        function.file = intern_string(pprof, site->file);
        function.start_line = line.line = site->line;
        location.mapping = MAPPING_ID;
        location.line = &line;
        part.function = &function;
        part.location = &location;
        write_message(pprof, &part);
    }
    return location.id;
}

static void write_sample(pprof_t *pprof, const tree_node_t *node)
{
    g_autofree uint64_t *locations = g_new(uint64_t, node->depth);
    int64_t values[] = {(int64_t)node->count, (int64_t)node->self};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    Pprof__Label label = PPROF__LABEL__INIT;
    uint64_t error = get_standard_error(node->variance + node->inner_variance);

    for (const tree_node_t *frame = node; frame->site != nullptr; frame = frame->parent) {
        locations[sample.n_locations++] = intern_location(pprof, frame->site);
    }
    sample.locations = locations;
    sample.values = values;
    sample.n_values = G_N_ELEMENTS(values);
    if (error != VALUE_UNKNOWN) {
        label.key = intern_string(pprof, "standard_error");
        label.unit = intern_string(pprof, "nanoseconds");
        label.number = (int64_t)error;
        sample.label = &label;
    }
    part.sample = &sample;
    write_message(pprof, &part);
}

static bool set_write_error(GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write the export: %s",
                g_strerror(errno));
    return false;
}

bool pprof_write(const export_job_t *job, GError **error)
{
    g_autoptr(tree_t) tree = stacks_compute(job->analysis, job->notes, error);
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) written_sites = g_hash_table_new(nullptr, nullptr);
    pprof_t pprof = {.strings = strings, .written_sites = written_sites};

    if (tree == nullptr) {
        return false;
    }
    pprof.file = gzdopen(dup(fileno(job->files[0])), "wb1");
    if (pprof.file == nullptr) {
        return set_write_error(error);
    }
    write_header(&pprof, job->analysis, tree);
    write_comments(&pprof, job);
    for (const tree_node_t *node = tree_next(tree->root); node != nullptr; node = tree_next(node)) {
        write_sample(&pprof, node);
    }
    return (gzclose(pprof.file) == Z_OK && !pprof.has_failed) || set_write_error(error);
}
