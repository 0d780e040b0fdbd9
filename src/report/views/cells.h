/* Cells and columns that several views share. */
#ifndef UCSPROF_REPORT_VIEWS_CELLS_H
#define UCSPROF_REPORT_VIEWS_CELLS_H

#include "report/views/views.h"
#include "text/display_names.h"
#include "text/values.h"

#include <math.h>

/* A column's initializer lists only the fields that it needs. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
/* The standard error of the time before it. The text format shows it only for estimates. */
#define ERROR_COLUMN {"error_ns", "+/-", COLUMN_DURATION, 0, COLUMN_OPTIONAL}
#define SELF_ERROR_COLUMN {"self_error_ns", "+/-", COLUMN_DURATION, 6, COLUMN_OPTIONAL}

/* The two cells of an estimate_t: its value with `style`, and its error. */
#define ESTIMATE_CELLS(estimate, style)                                       \
    cell_with_style(cell_time((estimate).value, (estimate).error), style), \
    cell_number_if_known((estimate).error)

/* Says in CSV and JSON that the row's counts and sums are lower bounds. */
#define AT_LEAST_COLUMN {"at_least", nullptr, COLUMN_PLAIN}

/* For cell_ambiguous_process(). */
#define PROCESS_COLUMN {"process", "process", COLUMN_TEXT, 0, COLUMN_OPTIONAL}

#define SITE_COLUMNS {"file"}, {"line", nullptr, COLUMN_PLAIN}, {"function"}
#define SITE_CELLS(site) \
    cell_text((site)->file), cell_number((site)->line), cell_text((site)->function)
// clang-format on

static inline cell_t cell_number_if_known(uint64_t value)
{
    return cell_number_if(value != VALUE_UNKNOWN, value);
}

/* Marks `cell` as an estimate, unless `error` is VALUE_UNKNOWN. */
static inline cell_t cell_estimated(cell_t cell, uint64_t error)
{
    return cell_with_style(cell, error != VALUE_UNKNOWN ? CELL_ESTIMATE : 0);
}

static inline cell_t cell_time(uint64_t time, uint64_t error)
{
    return cell_estimated(cell_number_if_known(time), error);
}

/* The style of the sums in `stats`, apart from their errors. */
static inline unsigned get_sum_style(const call_stats_t *stats)
{
    return stats->is_partial ? CELL_AT_LEAST : 0;
}

/* The style of the average, the extremes and the percentiles of `stats`. */
static inline unsigned get_distribution_style(const call_stats_t *stats)
{
    return stats->variance > 0 || stats->is_partial ? CELL_ESTIMATE : 0;
}

static inline cell_t cell_call_count(const call_stats_t *stats)
{
    return cell_with_style(cell_number(stats->count),
                           get_sum_style(stats) | (stats->has_estimated_count ? CELL_ESTIMATE : 0));
}

/* `time` is the average, an extreme or a percentile of `stats`. */
static inline cell_t cell_statistic(const call_stats_t *stats, uint64_t time)
{
    return cell_with_style(cell_number_if_known(time), get_distribution_style(stats));
}

static inline cell_t cell_double_if(bool is_known, double value)
{
    return is_known && !isnan(value) ? cell_double(value) : cell_empty();
}

/* Keeps the exact value. `scalar` is no pointer and no float. */
static inline cell_t cell_scalar(scalar_t scalar)
{
    return scalar.kind == SCALAR_SIGNED     ? cell_signed(scalar.integer)
           : scalar.kind == SCALAR_UNSIGNED ? cell_number(scalar.bits)
                                            : cell_double(scalar.real);
}

static inline cell_t cell_rank(const process_t *process)
{
    return process != nullptr ? cell_number_if(process->rank >= 0, (uint64_t)process->rank)
                              : cell_empty();
}

/* Frees `text`. The cell holds a copy for the lifetime of `table`. */
static inline cell_t cell_steal_text(table_t *table, char *text)
{
    cell_t cell = cell_label(table_intern_label(table, text));

    g_free(text);
    return cell;
}

/* The title of `process` if another process has the same pid or rank; else empty. */
static inline cell_t cell_ambiguous_process(table_t *table, const process_t *process)
{
    return process != nullptr && (process->pid_ordinal != 0 || process->rank_ordinal != 0)
               ? cell_steal_text(table, process_format_title(process))
               : cell_empty();
}

/* "server.c:42", for a column that only the text format has. */
static inline cell_t cell_location(table_t *table, const site_t *site)
{
    return table->writer->human_readable ? cell_steal_text(table, site_format_location(site))
                                         : cell_empty();
}

/* table_check() with the columns of the summary. */
void view_check_summary(const view_options_t *options, table_t *table);

/* Ends a view after its table. Writes `empty_message` if `row_count` is 0, then `notes` and the
 * notes on the run. */
void view_conclude(const analysis_t *analysis, table_t *table, notes_t *notes, size_t row_count,
                   const char *empty_message);

/* table_end(), then view_conclude(). */
static inline void view_end(const analysis_t *analysis, table_t *table, notes_t *notes,
                            size_t row_count, const char *empty_message)
{
    table_end(table);
    view_conclude(analysis, table, notes, row_count, empty_message);
}

#endif
