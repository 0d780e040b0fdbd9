/* The log view: selects the threads and times to write. */
#include "report/views/log.h"

#include "report/notes.h"
#include "report/views/cells.h"

size_t log_write(const analysis_t *analysis, const log_part_t *part, table_t *table, notes_t *notes)
{
    g_autofree const label_t **names = g_new0(const label_t *, analysis->profile->site_count);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(request_numbers_t) request_numbers = request_numbers_new(analysis->profile);
    log_t log = {analysis, part, table, names, request_numbers, text};
    replay_options_t options = part->options;
    bool human_readable = table->writer->human_readable;
    size_t written_count = 0;

    options.durations = true;
    if (!human_readable) {
        log_begin_records(&log);
    }
    for (size_t i = 0; i < part->context_count && !table->writer->failed && !table->error; i++) {
        g_autoptr(replay_t) replay = nullptr;

        log.context = part->contexts[i];
        log.resolution = process_get_log_resolution(log.context->process);
        request_numbers_start_context(request_numbers, log.context, &options);
        replay = replay_context(log.context, &options);
        written_count +=
            human_readable ? log_write_lines(&log, replay) : log_write_records(&log, replay);
    }
    if (!human_readable) {
        table_end(table);
    }
    if (request_numbers_get_error(request_numbers) != nullptr) {
        notes_add(notes, "Some requests have no number: %s.",
                  request_numbers_get_error(request_numbers)->message);
    }
    return written_count;
}

void view_log(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    log_part_t part = {analysis->contexts, analysis->context_count,
                       analysis_get_replay_options(analysis)};
    g_autoptr(notes_t) notes = notes_new();
    coverage_t coverage = coverage_compute(analysis, nullptr);
    size_t written_count;

    part.options.last = options->last;
    written_count = log_write(analysis, &part, table, notes);
    /* A trace is not a result computed over a range, so the range needs no note. */
    coverage.has_records = false;
    notes_add_coverage(notes, analysis, &coverage);
    notes_add_overwritten(notes, analysis);
    view_conclude(analysis, table, notes, written_count, "The log has no records");
}
