/* The changepoints view, and the largest changes for the default output. */
#include "report/change_text.h"
#include "report/views/cells.h"
#include "text/number_format.h"
#include "text/wall_time.h"

constexpr size_t MAX_OVERVIEW_CHANGES = 4;

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"metric", "metric", COLUMN_TEXT},
    {"time_ns", nullptr, COLUMN_TIMESTAMP},
    {"before", nullptr, COLUMN_PLAIN},
    {"after", nullptr, COLUMN_PLAIN},
    {"change", "change", COLUMN_CHANGE},
    {"time", "time", COLUMN_TEXT},
    {"resolution_ns", nullptr, COLUMN_DURATION},
    {"end_ns", nullptr, COLUMN_TIMESTAMP},
    {"kind", nullptr, COLUMN_TEXT},
    {"request", nullptr, COLUMN_TEXT},
    {"related", nullptr, COLUMN_TEXT},
    {"related_count", nullptr, COLUMN_COUNT},
    {"description", "description", COLUMN_TEXT},
};

static cell_t cell_level(const change_t *change, double value)
{
    return change->metric == CHANGE_OF_RATE ? cell_double(round(value * 1e4) / 1e4)
                                            : cell_number((uint64_t)value);
}

static void add_row(table_t *table, const profile_t *profile, const change_t *change)
{
    const history_series_t *series = change->series;
    g_autoptr(GDateTime) date = profile_get_date_time(profile, change->time);
    g_autofree char *time = g_date_time_format(date, "%FT%T%:z");
    g_autofree char *sentence = change_format_sentence(change, profile);
    cell_t cells[] = {
        cell_text(site_get_name(series->site)),
        cell_text(change_metric_names[change->metric]),
        cell_number(change->time),
        cell_level(change, change->before.value),
        cell_level(change, change->after.value),
        cell_double_if(change->before.value > 0, change->after.value / change->before.value - 1),
        cell_text(time),
        cell_number(change->resolution),
        cell_number(change->end),
        cell_text(series->kind == HISTORY_OF_STAGE      ? "stage"
                  : series->kind == HISTORY_OF_REQUESTS ? "request"
                                                        : site_get_kind_name(series->site)),
        cell_text(series->request != nullptr ? series->request->name : nullptr),
        cell_text(change->related != nullptr ? change->related->site->name : nullptr),
        cell_number(change->related_count),
        cell_text(sentence),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

static void write_sentences(table_t *table, const char *title, const profile_t *profile,
                            const GArray *changes)
{
    if (changes->len > 0) {
        table_write_message(table, MESSAGE_TITLE, "%s", title);
    }
    for (guint i = 0; i < changes->len; i++) {
        g_autofree char *sentence =
            change_format_sentence(&g_array_index(changes, change_t, i), profile);

        table_write_message(table, MESSAGE_PLAIN, "%s", sentence);
    }
}

/* Says why there is no change. Only with tested series does that mean that nothing changed. */
static void write_empty_result(table_t *table, const history_t *history, size_t tested_count)
{
    if (history->process_count == 0) {
        table_write_message(table, MESSAGE_NOTE,
                            "The profile has no history. Recording one needs `accum` in "
                            "PROFILE_MODE, and this version of libucsprof.");
    } else if (tested_count == 0) {
        table_write_message(table, MESSAGE_NOTE,
                            "Undecided: finding a change takes at least 4 s and 20 calls of one "
                            "name, and no selected name has them.");
    } else if (table->writer->human_readable) {
        table_write_message(
            table, MESSAGE_PLAIN,
            "No change of p50, p99 or rate stands out from the noise, in %s name%s.",
            COUNT_TEXT(tested_count), get_plural_suffix(tested_count));
    }
}

void view_changepoints(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(history_t) history = changepoints_compute_history(analysis);
    g_autoptr(changepoints_t) changepoints = changepoints_compute(analysis, history);
    g_autoptr(notes_t) notes = notes_new();
    const GArray *changes = changepoints->changes;
    size_t found_count = changes->len;

    changepoints_keep_largest(changepoints,
                              table_is_sorted(table) ? SIZE_MAX : table->top ?: SIZE_MAX);
    if (table->writer->human_readable && !table_is_sorted(table)) {
        write_sentences(table, "Changes over time", analysis->profile, changes);
    } else {
        table_begin(table, "Changes over time", columns, G_N_ELEMENTS(columns), 0);
        for (guint i = 0; i < changes->len; i++) {
            add_row(table, analysis->profile, &g_array_index(changes, change_t, i));
        }
        table_end(table);
    }
    if (found_count == 0) {
        write_empty_result(table, history, changepoints->tested_count);
    } else if (changes->len < found_count) {
        notes_add(notes, "These are the largest %s of %s changes.", COUNT_TEXT(changes->len),
                  COUNT_TEXT(found_count));
    }
    if (history->process_count > 0 && history->process_count < analysis->process_count) {
        notes_add(notes, "Only %s of %s processes have a history.",
                  COUNT_TEXT(history->process_count), COUNT_TEXT(analysis->process_count));
    }
    notes_add_run(notes, analysis);
    view_write_notes(table, notes);
}

void view_largest_changes(const analysis_t *analysis, table_t *table)
{
    g_autoptr(history_t) history = nullptr;
    g_autoptr(changepoints_t) changepoints = nullptr;
    size_t found_count;

    if (!analysis_has_useful_history(analysis)) {
        return;
    }
    history = changepoints_compute_history(analysis);
    changepoints = changepoints_compute(analysis, history);
    found_count = changepoints->changes->len;
    changepoints_keep_largest(changepoints, MAX_OVERVIEW_CHANGES);
    write_sentences(table, "Largest changes over time", analysis->profile, changepoints->changes);
    if (found_count > MAX_OVERVIEW_CHANGES) {
        table_write_message(table, MESSAGE_PLAIN, "--view=changepoints lists all %s.",
                            COUNT_TEXT(found_count));
    }
}
