/* The "run" section: a row for each process, the selection, and the profile's problems. */
#include "export/html/sections/fields.h"
#include "export/html/sections/sections.h"
#include "text/display_names.h"
#include "text/number_format.h"

constexpr int MAX_ROWS = 20000;
constexpr unsigned MAX_READER_NOTES = 20;
constexpr uint64_t NS_PER_MS = 1'000'000;

static void put_pauses(page_data_t *data, const process_t *process)
{
    size_t count = process->pause_count;

    data_begin_array(data, "pauses");
    for (size_t i = 0; i < count; i++) {
        data_put_number(data, nullptr, process->pauses[i].begin);
        data_put_number(data, nullptr, process->pauses[i].end);
    }
    data_end_array(data);
    data_put_nonzero(data, "omittedPauseCount", process->omitted_pause_count);
    data_put_flag(data, "isPaused", count > 0 && process->pauses[count - 1].end == process->end);
}

static void put_process(page_data_t *data, const export_job_t *job, const process_t *process)
{
    data_begin_object(data, nullptr);
    data_put_number(data, "index", process->index);
    data_put_owned_string(data, "title", process_format_title(process));
    data_put_string(data, "host", process->host);
    data_put_string(data, "program", process->program);
    data_put_string(data, "command", export_job_get_command(job, process));
    data_put_owned_string(data, "mode", process_format_mode(process));
    data_put_string(data, "modeVariable", process->mode_variable);
    data_put_flag(data, "hasLog", process->mode & UCSPROF_MODE_LOG);
    data_put_string(data, "clock", process_get_clock_name(process));
    data_put_flag(data, "hasEstimates",
                  process->is_sampled || process_get_log_resolution(process) != 0);
    data_put_string(data, "ended", process_get_ended_name(process));
    data_put_number(data, "duration", subtract_saturating(process->end, process->start));
    data_put_flag(data, "durationIsMinimum", process->end_is_minimum);
    data_put_flag(data, "isTruncated", process->is_truncated);
    data_put_number(data, "threadCount", process->threads);
    data_put_number(data, "recordCount", process->records);
    data_put_number(data, "overwritten",
                    process->has_overwritten_count ? process->overwritten : VALUE_UNKNOWN);
    data_put_number(data, "lost", process->lost);
    data_put_number(data, "dropped", process->dropped);
    data_put_number(data, "mismatched", process->mismatched);
    put_pauses(data, process);
    put_metadata(data, job, process);
    data_end_object(data);
}

static void append_option(GString *options, const char *name, const char *value)
{
    g_string_append_printf(options, "%s--%s=%s", options->len > 0 ? " " : "", name, value);
}

/* Returns the options of profile_dump that give `selection`, as valid UTF-8. */
static char *format_selection(const selection_t *selection)
{
    const struct {
        const char *name;
        char **values;
    } lists[] = {{"name", selection->names}, {"threads", selection->threads},
                 {"tid", selection->tids},   {"pid", selection->pids},
                 {"rank", selection->ranks}, {"host", selection->hosts}};
    g_autoptr(GString) options = g_string_new(nullptr);

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (char **value = lists[i].values; value != nullptr && *value != nullptr; value++) {
            append_option(options, lists[i].name, *value);
        }
    }
    if (selection->from != 0) {
        append_option(options, "from", NUMBER_TEXT(format_duration, selection->from));
    }
    if (selection->to != 0) {
        append_option(options, "to", NUMBER_TEXT(format_duration, selection->to));
    }
    return g_utf8_make_valid(options->str, -1);
}

void put_run_section(page_data_t *data, const export_job_t *job)
{
    const analysis_t *analysis = data->analysis;
    const profile_t *profile = analysis->profile;
    g_autofree char *selection = format_selection(&analysis->selection);
    size_t row_count = data_begin_section(data, "run", analysis->process_count, MAX_ROWS);
    uint64_t thread_count = 0;

    for (size_t i = 0; i < row_count; i++) {
        put_process(data, job, analysis->processes[i].process);
    }
    data_end_array(data);
    for (size_t i = 0; i < analysis->context_count; i++) {
        thread_count += analysis->contexts[i]->threads;
    }
    data_put_number(data, "threadCount", thread_count);
    data_put_number(data, "end", profile->end);
    data_put_nonzero(data, "startTimeMs", (uint64_t)MAX(profile->real_time, 0) / NS_PER_MS);
    data_put_string(data, "selection", selection);
    put_problems(data, job, profile);

    for (unsigned i = 0; job->notes != nullptr && i < job->notes->len; i++) {
        notes_add(data->notes, "%s", (const char *)job->notes->pdata[i]);
    }
    for (unsigned i = 0; i < MIN(profile->notes->len, MAX_READER_NOTES); i++) {
        g_autofree char *note = export_job_redact_message(job, profile->notes->pdata[i]);

        notes_add(data->notes, "%s", note);
    }
    if (selection[0] != '\0') {
        notes_add(data->notes, "This report has only a selected part of the profile: %s.",
                  selection);
    }
    notes_add_run(data->notes, analysis);
    notes_add_time_of_death(data->notes, analysis);
    notes_add_overwritten(data->notes, analysis);
    data_end_section(data);
}
