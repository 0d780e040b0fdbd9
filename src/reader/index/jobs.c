/* Tells jobs apart by the launcher's job id and size, or else by when their ranks ran. */
#include "reader/index/jobs.h"

#include "reader/index/process_index.h"

#include <inttypes.h>

/* The two ranks of a short job need not overlap in time, but they are not this far apart. */
constexpr uint64_t MIN_JOB_GAP_NS = UCSPROF_SECOND;
constexpr unsigned MAX_LISTED_JOBS = 3;

typedef struct {
    GPtrArray *processes; /* indexed_process_t, by rank */
    uint64_t real_start;
    bool is_inferred; /* split off by times alone */
} job_t;

static const process_t *get_process(const job_t *job, guint index)
{
    return job->processes->pdata[index];
}

static const process_t *get_last_process(const job_t *job)
{
    return get_process(job, job->processes->len - 1);
}

static uint64_t get_real_start(const job_t *job, guint index)
{
    return get_indexed_process(get_process(job, index))->timebase.first.realtime;
}

static job_t *add_job(GPtrArray *jobs)
{
    job_t *job = g_new0(job_t, 1);

    job->processes = g_ptr_array_new();
    g_ptr_array_add(jobs, job);
    return job;
}

static void free_job(void *job)
{
    g_ptr_array_unref(((job_t *)job)->processes);
    g_free(job);
}

static GPtrArray *group_by_job_id(const GPtrArray *processes)
{
    g_autoptr(GHashTable) jobs_by_id =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GPtrArray *jobs = g_ptr_array_new_with_free_func(free_job);

    for (guint i = 0; i < processes->len; i++) {
        process_t *process = processes->pdata[i];

        if (process->rank >= 0) {
            char *id = g_strdup_printf("%" PRIu32 " %s", process->job_size, process->job);
            job_t *job = g_hash_table_lookup(jobs_by_id, id) ?: add_job(jobs);

            g_hash_table_insert(jobs_by_id, id, job);
            g_ptr_array_add(job->processes, process);
        }
    }
    return jobs;
}

/* Returns the index k for which all processes from k on ended before any earlier one started, or 0.
 * A smaller job leaves that pattern when it overwrites the files of a larger one. */
static guint find_overwrite_boundary(const job_t *job)
{
    guint count = job->processes->len;
    g_autofree uint64_t *latest_end_from = g_new0(uint64_t, count + 1);
    uint64_t earliest_start = UINT64_MAX;

    for (guint k = count; k-- > 0;) {
        uint64_t end = indexed_process_get_real_end(job->processes->pdata[k]);

        latest_end_from[k] = MAX(latest_end_from[k + 1], end);
    }
    for (guint k = 1; k < count; k++) {
        uint64_t min_gap = k >= 2 && count - k >= 2 ? 1 : MIN_JOB_GAP_NS;

        earliest_start = MIN(earliest_start, get_real_start(job, k - 1));
        if (get_process(job, k)->rank != get_process(job, k - 1)->rank &&
            subtract_saturating(earliest_start, latest_end_from[k]) >= min_gap) {
            return k;
        }
    }
    return 0;
}

/* Splits the jobs that the launcher did not identify. Jobs that this appends are split too. */
static void split_unidentified_jobs(GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        job_t *job = jobs->pdata[i];
        const process_t *first = get_process(job, 0);
        guint boundary =
            first->job[0] == '\0' && first->job_size == 0 ? find_overwrite_boundary(job) : 0;

        if (boundary > 0) {
            job_t *older = add_job(jobs);

            older->is_inferred = true;
            for (guint k = boundary; k < job->processes->len; k++) {
                g_ptr_array_add(older->processes, job->processes->pdata[k]);
            }
            g_ptr_array_set_size(job->processes, (gint)boundary);
        }
    }
}

static int compare_jobs(const void *left, const void *right)
{
    return ORDER((*(job_t *const *)left)->real_start, (*(job_t *const *)right)->real_start);
}

static void sort_by_start(GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        job_t *job = jobs->pdata[i];

        job->real_start = UINT64_MAX;
        for (guint k = 0; k < job->processes->len; k++) {
            job->real_start = MIN(job->real_start, get_real_start(job, k));
        }
    }
    g_ptr_array_sort(jobs, compare_jobs);
}

static void append_description(GString *text, const job_t *job)
{
    const process_t *first = get_process(job, 0);
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_local((gint64)(job->real_start / UCSPROF_SECOND));
    g_autofree char *date = start != nullptr ? g_date_time_format(start, "%F %T") : nullptr;

    if (first->rank == get_last_process(job)->rank) {
        g_string_append_printf(text, "rank %" PRId64, first->rank);
    } else {
        g_string_append_printf(text, "ranks %" PRId64 " to %" PRId64, first->rank,
                               get_last_process(job)->rank);
    }
    if (first->job[0] != '\0') {
        g_string_append_printf(text, " of job %s", first->job);
    }
    g_string_append_printf(text, " (started %s)", date ?: "at an unknown time");
}

/* Whether `job` lacks exactly the ranks of the whole job `later`, and ended before it began. */
static bool is_overwritten_by(const job_t *job, const job_t *later)
{
    int64_t later_size = get_process(later, 0)->job_size ?: get_last_process(later)->rank + 1;
    bool is_overwritten = !job->is_inferred && get_process(job, 0)->rank == later_size;

    for (guint i = 0; is_overwritten && i < job->processes->len; i++) {
        is_overwritten = indexed_process_get_real_end(job->processes->pdata[i]) < later->real_start;
    }
    return is_overwritten;
}

static void skip_job(const job_t *job, const job_t *later, GPtrArray *processes,
                     diagnostics_t *diagnostics)
{
    g_autoptr(GString) text = g_string_new("skipped ");

    append_description(text, job);
    g_string_append(text, ": a later job, ");
    append_description(text, later);
    g_string_append(text, ", overwrote the files of its lower ranks; to read the skipped files, "
                          "name only those");
    diagnostics_add_note(diagnostics, get_process(job, 0)->path, "%s", text->str);
    for (guint i = 0; i < job->processes->len; i++) {
        g_ptr_array_remove(processes, job->processes->pdata[i]);
    }
}

static void remove_overwritten_jobs(GPtrArray *jobs, GPtrArray *processes,
                                    diagnostics_t *diagnostics)
{
    for (guint i = 0; i < jobs->len;) {
        guint later = get_process(jobs->pdata[i], 0)->rank > 0 ? i + 1 : jobs->len;

        while (later < jobs->len && !is_overwritten_by(jobs->pdata[i], jobs->pdata[later])) {
            later++;
        }
        if (later < jobs->len) {
            skip_job(jobs->pdata[i], jobs->pdata[later], processes, diagnostics);
            g_ptr_array_remove_index(jobs, i);
        } else {
            i++;
        }
    }
}

static void report_mixed_jobs(const GPtrArray *jobs, diagnostics_t *diagnostics)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    bool is_inferred = false;

    for (guint i = 0; i < jobs->len; i++) {
        is_inferred |= ((const job_t *)jobs->pdata[i])->is_inferred;
        if (i < MAX_LISTED_JOBS) {
            g_string_append(text, i > 0 ? "; " : "");
            append_description(text, jobs->pdata[i]);
        }
    }
    diagnostics_add_note(diagnostics, get_process(jobs->pdata[0], 0)->path,
                         "the files %s from %u different jobs, which are added up: %s%s",
                         is_inferred ? "appear to come" : "come", jobs->len, text->str,
                         jobs->len > MAX_LISTED_JOBS ? "; ..." : "");
}

static void report_duplicate_ranks(const GPtrArray *jobs, diagnostics_t *diagnostics)
{
    const process_t *original = nullptr;
    const process_t *duplicate = nullptr;
    g_autofree char *others = nullptr;
    unsigned duplicate_count = 0;

    for (guint i = 0; i < jobs->len; i++) {
        const job_t *job = jobs->pdata[i];

        for (guint k = 1; k < job->processes->len; k++) {
            if (get_process(job, k)->rank == get_process(job, k - 1)->rank &&
                duplicate_count++ == 0) {
                original = get_process(job, k - 1);
                duplicate = get_process(job, k);
            }
        }
    }
    if (duplicate == nullptr) {
        return;
    }
    others = duplicate_count > 1 ? g_strdup_printf(" (%u duplicates in all)", duplicate_count)
                                 : g_strdup("");
    diagnostics_add_note(diagnostics, duplicate->path,
                         "duplicate rank %" PRId64 ": process %" PRIu32 " has it, and so has "
                         "process %" PRIu32 " in %s%s; each counts as a separate process",
                         duplicate->rank, duplicate->pid, original->pid, original->path, others);
}

size_t assign_jobs(GPtrArray *processes, diagnostics_t *diagnostics)
{
    g_autoptr(GPtrArray) jobs = group_by_job_id(processes);

    split_unidentified_jobs(jobs);
    sort_by_start(jobs);
    remove_overwritten_jobs(jobs, processes, diagnostics);
    for (guint i = 0; i < jobs->len; i++) {
        const job_t *job = jobs->pdata[i];

        for (guint k = 0; k < job->processes->len; k++) {
            ((process_t *)job->processes->pdata[k])->job_index = i;
        }
    }
    if (jobs->len > 1) {
        report_mixed_jobs(jobs, diagnostics);
    }
    report_duplicate_ranks(jobs, diagnostics);
    return jobs->len;
}
