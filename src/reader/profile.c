/* Opens a profile: reads the sections of all files, combines them into processes, and puts those in
 * a fixed order on one timeline. */
#include "model/profile.h"

#include "reader/clock_correction.h"
#include "reader/index/clock_alignment.h"
#include "reader/index/jobs.h"
#include "reader/index/process_index.h"
#include "reader/input/input.h"

#include <inttypes.h>

/* Above PID_MAX_LIMIT of Linux, so that a substitute pid is recognizable. */
constexpr uint32_t FIRST_SUBSTITUTE_PID = 10'000'000;

/* A profile_t and everything that it owns. */
typedef struct {
    profile_t model; /* first */
    diagnostics_t diagnostics;
    section_services_t services;
    file_pool_t *files;
    GPtrArray *processes; /* indexed_process_t */
    GPtrArray *contexts;
} profile_private_t;

static profile_private_t *create_profile(const profile_options_t *options)
{
    profile_private_t *profile = g_new0(profile_private_t, 1);

    diagnostics_init(&profile->diagnostics, options);
    profile->services.diagnostics = &profile->diagnostics;
    profile->services.strings = string_pool_new();
    profile->services.sites = site_table_new(profile->services.strings);
    profile->files = file_pool_new();
    profile->processes = g_ptr_array_new_with_free_func((GDestroyNotify)indexed_process_free);
    profile->contexts = g_ptr_array_new();
    profile->model.problems = profile->diagnostics.problems;
    profile->model.notes = profile->diagnostics.notes;
    profile->model.inputs = g_ptr_array_new_with_free_func(g_free);
    return profile;
}

void profile_free(profile_t *profile)
{
    profile_private_t *private = (profile_private_t *)profile;

    if (private == nullptr) {
        return;
    }
    g_clear_pointer(&profile->path_links, g_hash_table_unref);
    g_ptr_array_unref(profile->inputs);
    g_ptr_array_unref(private->contexts);
    g_ptr_array_unref(private->processes);
    file_pool_free(private->files);
    site_table_free(private->services.sites);
    string_pool_free(private->services.strings);
    diagnostics_clear(&private->diagnostics);
    g_free(private);
}

/* The sections that add nothing to their process. One note names one of them. */
typedef struct {
    unsigned count;
    const char *path;
    const char *used_path;
    uint32_t pid;
} skipped_copies_t;

static void count_copies(skipped_copies_t *copies, const GPtrArray *duplicates,
                         const indexed_process_t *process)
{
    for (guint i = 0; i < duplicates->len; i++) {
        const section_t *copy = duplicates->pdata[duplicates->len - 1 - i];
        /* An output file and its live file are read as the same section. The user gave no copy. */
        bool is_expected = copy->is_from_live_file && process->latest->is_from_live_file &&
                           (copy->is_behind_live_path || process->latest->is_behind_live_path) &&
                           copy->path != process->latest->path;

        if (!is_expected && copies->count++ == 0) {
            copies->path = copy->path;
            copies->used_path = process->model.path;
            copies->pid = process->model.pid;
        }
    }
}

static int compare_by_run(const void *left, const void *right)
{
    return ORDER((*(section_t *const *)left)->run, (*(section_t *const *)right)->run);
}

/* Takes ownership of the elements of `sections`. */
static void combine_sections(profile_private_t *profile, GPtrArray *sections)
{
    skipped_copies_t copies = {};

    g_ptr_array_sort(sections, compare_by_run);
    for (guint i = 0; i < sections->len;) {
        g_autoptr(GPtrArray) duplicates =
            g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
        GPtrArray *of_run = g_ptr_array_new();
        indexed_process_t *process;

        do {
            g_ptr_array_add(of_run, sections->pdata[i++]);
        } while (i < sections->len && compare_by_run(&sections->pdata[i], of_run->pdata) == 0);
        process = indexed_process_new(&profile->model, of_run, duplicates);
        g_ptr_array_add(profile->processes, process);
        count_copies(&copies, duplicates, process);
    }
    if (copies.count > 0) {
        g_autofree char *others =
            copies.count > 1 ? g_strdup_printf(", as were %u more", copies.count - 1) : nullptr;

        diagnostics_add_note(&profile->diagnostics, copies.path,
                             "process %" PRIu32 " is also in %s and counts once: this copy adds no "
                             "data and was skipped%s",
                             copies.pid, copies.used_path, others ?: "");
    }
}

static int compare_processes(const void *left, const void *right)
{
    const indexed_process_t *a = *(indexed_process_t *const *)left;
    const indexed_process_t *b = *(indexed_process_t *const *)right;

    /* As an unsigned number, the rank -1 comes last. */
    return ORDER((uint64_t)a->model.rank, (uint64_t)b->model.rank)
               ?: strverscmp(a->model.host, b->model.host)
               ?: ORDER(a->model.pid, b->model.pid)
               ?: ORDER(a->timebase.first.realtime, b->timebase.first.realtime)
               ?: ORDER(a->model.run, b->model.run);
}

/* `previous` is the ordinal of the last process with the same pid or rank. */
static uint32_t get_next_ordinal(uint32_t *previous)
{
    *previous = MAX(*previous, 1);
    return *previous + 1;
}

/* Sets pid_ordinal, unique_pid and rank_ordinal. `processes` is ordered by rank. */
static void number_equal_ids(process_t *const *processes, size_t count)
{
    g_autoptr(GHashTable) last_by_pid = g_hash_table_new(nullptr, nullptr);
    uint32_t substitute_pid = FIRST_SUBSTITUTE_PID;

    for (size_t i = 0; i < count; i++) {
        process_t *process = processes[i];
        process_t *same_pid = g_hash_table_lookup(last_by_pid, GUINT_TO_POINTER(process->pid));

        if (same_pid != nullptr) {
            process->pid_ordinal = get_next_ordinal(&same_pid->pid_ordinal);
        }
        g_hash_table_insert(last_by_pid, GUINT_TO_POINTER(process->pid), process);
        if (i > 0 && process->rank >= 0 && process->rank == processes[i - 1]->rank) {
            process->rank_ordinal = get_next_ordinal(&processes[i - 1]->rank_ordinal);
        }
    }
    for (size_t i = 0; i < count; i++) {
        while (g_hash_table_contains(last_by_pid, GUINT_TO_POINTER(substitute_pid))) {
            substitute_pid++;
        }
        processes[i]->unique_pid =
            processes[i]->pid_ordinal > 1 ? substitute_pid++ : processes[i]->pid;
    }
}

static void publish_process(profile_private_t *profile, indexed_process_t *process)
{
    indexed_process_set_times(process);
    profile->model.end = MAX(profile->model.end, process->model.end);
    for (guint i = 0; i < process->sections->len; i++) {
        site_map_apply_attributes(&((const section_t *)process->sections->pdata[i])->sites);
    }
    for (size_t i = 0; i < process->model.context_count; i++) {
        thread_context_t *context = process->model.contexts[i];
        const GPtrArray *logs = get_indexed_context(context)->logs;

        context->index = profile->contexts->len;
        g_ptr_array_add(profile->contexts, context);
        for (guint k = 0; k < logs->len; k++) {
            profile->diagnostics.log_bytes +=
                ((const log_ref_t *)logs->pdata[k])->chunk.header.size;
        }
    }
}

static void publish_profile(profile_private_t *profile)
{
    profile_t *model = &profile->model;

    model->processes = (process_t **)profile->processes->pdata;
    model->process_count = profile->processes->len;
    for (guint i = 0; i < profile->processes->len; i++) {
        model->processes[i]->index = i;
        publish_process(profile, profile->processes->pdata[i]);
    }
    number_equal_ids(model->processes, model->process_count);
    model->contexts = (thread_context_t **)profile->contexts->pdata;
    model->context_count = profile->contexts->len;
    string_pool_freeze(profile->services.strings);
    site_table_publish(profile->services.sites, model);
}

static void set_open_error(GPtrArray *problems, size_t excluded_count, GError **error)
{
    g_autofree char *message = nullptr;

    if (problems->len == 0 && excluded_count > 0) {
        g_set_error_literal(error, PROFILE_ERROR, PROFILE_ERROR_ALL_EXCLUDED,
                            "every file is excluded");
        return;
    }
    if (problems->len == 0) {
        g_ptr_array_add(problems, g_strdup("no file was given"));
    }
    g_ptr_array_add(problems, nullptr);
    message = g_strjoinv("\n", (char **)problems->pdata);
    g_set_error_literal(error, PROFILE_ERROR, PROFILE_ERROR_FAILED, message);
}

profile_t *profile_open(const char *const *paths, const profile_options_t *options, GError **error)
{
    profile_options_t effective = options != nullptr ? *options : (profile_options_t){};
    profile_private_t *profile = create_profile(&effective);
    input_session_t session = {.services = &profile->services,
                               .files = profile->files,
                               .paths_read = profile->model.inputs,
                               .excluded_paths = effective.excluded_paths,
                               .totals_only = effective.totals_only};
    g_autoptr(GPtrArray) sections = input_read_sections(&session, paths);

    if (sections->len == 0) {
        set_open_error(profile->model.problems, session.excluded_count, error);
        profile_free(&profile->model);
        return nullptr;
    }
    for (guint i = 0; i < sections->len; i++) {
        section_finalize(sections->pdata[i]);
        section_report_damage(sections->pdata[i]);
    }
    combine_sections(profile, sections);
    g_ptr_array_sort(profile->processes, compare_processes);
    profile->model.job_count = assign_jobs(profile->processes, &profile->diagnostics);
    align_clocks(profile->processes, &profile->model);
    publish_profile(profile);
    if (profile->model.by_real_time) {
        correct_clocks(&profile->model);
    }
    return &profile->model;
}
