/* The default output of profile_dump: a header, the summary, the last records. */
#include "analysis/imbalance.h"
#include "analysis/messages.h"
#include "report/views/cells.h"
#include "report/views/log.h"
#include "text/display_names.h"
#include "text/number_format.h"

#include <inttypes.h>

constexpr int DEFAULT_LAST_RECORDS = 20;
constexpr int MAX_SHOWN_CONTEXTS = 16;
constexpr int MAX_SHOWN_INFLIGHT = 20;

static const char *get_end_text(const process_t *process)
{
    switch (process->ended) {
    case UCSPROF_ENDED_DIED:
        return process->may_be_stale     ? "ran for at least"
               : process->end_is_minimum ? "died after at least"
                                         : "died after";
    case UCSPROF_ENDED_RUNNING:
        return "still running after";
    case UCSPROF_ENDED_SNAPSHOT:
        return "snapshot after";
    default:
        return "exited after";
    }
}

static void write_process_header(table_t *table, const process_t *process)
{
    g_autofree char *mode = process_format_mode(process);
    g_autofree char *date = process_format_start_date(process);
    g_autofree char *rank =
        process->rank >= 0 ? g_strdup_printf("rank %" PRId64 ", ", process->rank) : g_strdup("");

    table_write_message(table, MESSAGE_TITLE, "%s",
                        process->command[0] != '\0' ? process->command : process->program);
    table_write_message(table, MESSAGE_PLAIN, "%spid %" PRIu32 " on %s, %s%s, %s %s", rank,
                        process->pid, process->host,
                        process->has_start_time ? "started " : "written by UCX",
                        process->has_start_time ? date : "", get_end_text(process),
                        DURATION_TEXT(subtract_saturating(process->end, process->start)));
    table_write_message(table, MESSAGE_PLAIN, "mode %s, clock %s, %s thread%s%s%s", mode,
                        process_get_clock_name(process), COUNT_TEXT(process->threads),
                        get_plural_suffix(process->threads),
                        process->filter[0] != '\0' ? ", filter " : "", process->filter);
}

static void write_job_header(const analysis_t *analysis, table_t *table)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t threads = 0;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        g_hash_table_add(hosts, (void *)process->host);
        g_hash_table_add(programs, (void *)process->program);
        threads += process->threads;
    }
    table_write_message(table, MESSAGE_TITLE, "%s%s", analysis->processes[0].process->command,
                        g_hash_table_size(programs) > 1 ? ", and other programs" : "");
    table_write_message(table, MESSAGE_PLAIN, "%s processes on %s host%s, %s thread%s, over %s",
                        COUNT_TEXT(analysis->process_count), COUNT_TEXT(g_hash_table_size(hosts)),
                        get_plural_suffix(g_hash_table_size(hosts)), COUNT_TEXT(threads),
                        get_plural_suffix(threads), DURATION_TEXT(analysis->profile->end));
}

/* Returns whether any selected thread has a log. */
static bool write_last_records(const analysis_t *analysis, uint64_t last, table_t *table,
                               notes_t *notes)
{
    g_autoptr(GPtrArray) contexts = g_ptr_array_new();
    log_part_t part = {.options = analysis_get_replay_options(analysis)};
    coverage_t coverage = coverage_compute(analysis, nullptr);
    bool has_thread_selection =
        analysis->selection.threads != nullptr || analysis->selection.tids != nullptr;

    for (size_t i = 0; i < analysis->context_count; i++) {
        if (analysis->contexts[i]->logged > 0) {
            g_ptr_array_add(contexts, analysis->contexts[i]);
        }
    }
    part.contexts = (thread_context_t **)contexts->pdata;
    part.context_count =
        has_thread_selection ? contexts->len : MIN(contexts->len, MAX_SHOWN_CONTEXTS);
    part.options.last = last != 0 ? last : DEFAULT_LAST_RECORDS;
    log_write(analysis, &part, table, notes);
    notes_add_sampled_logs(notes, analysis, &coverage);
    if (part.context_count < contexts->len) {
        notes_add(notes, "%s of %s threads' logs are shown: -T all shows all, and -T 1,2 some.",
                  COUNT_TEXT(part.context_count), COUNT_TEXT(contexts->len));
    }
    return contexts->len > 0;
}

static bool has_unfinished_process(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis->processes[i].process->ended != UCSPROF_ENDED_EXIT) {
            return true;
        }
    }
    return false;
}

void view_overview(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    const profile_t *profile = analysis->profile;
    g_autoptr(notes_t) notes = notes_new();
    bool has_log;

    view_check_summary(options, table);
    if (analysis->process_count == 1) {
        write_process_header(table, analysis->processes[0].process);
    } else {
        write_job_header(analysis, table);
    }
    view_summary(analysis, options, table);
    view_largest_changes(analysis, table);
    table->sort = nullptr;
    table->reverse = false;
    view_write_stall_digest(analysis, table);
    if (has_unfinished_process(analysis)) {
        table->top = MAX_SHOWN_INFLIGHT;
        view_inflight(analysis, options, table);
    }
    table->top = 0;
    has_log = write_last_records(analysis, options->last, table, notes);
    notes_add(notes, "%sSee also --view=tree, slowest%s%s%s%s%s, and --help.",
              has_log ? "--view=log prints all of the log. " : "",
              profile_has_requests(profile) ? ", requests, tail" : "",
              profile_has_parallel_regions(profile) ? ", imbalance" : "",
              profile_has_kind(profile, UCS_PROFILE_TYPE_COUNTER) ? ", counters" : "",
              analysis->process_count > 1 ? ", ranks" : "",
              profile_has_communication_calls(profile) ? ", messages" : "");
    view_write_notes(table, notes);
}
