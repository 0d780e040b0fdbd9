/* Merges the totals of counters by name. */
#include "analysis/counters.h"

#include "analysis/totals_source.h"

#include <float.h>

typedef struct {
    const analysis_t *analysis;
    GHashTable *rows_by_name;
    GPtrArray *rows;
} counters_builder_t;

static long double to_long_double(counter_number_t number)
{
    static_assert(LDBL_MANT_DIG >= 64, "comparisons need every 64-bit integer to be exact");

    if (number.type == UCSPROF_DOUBLE) {
        return number.value.floating;
    }
    return number.type == UCSPROF_UINT64 ? (long double)number.value.unsigned_integer
                                         : (long double)number.value.integer;
}

static bool is_nan(counter_number_t number)
{
    return number.type == UCSPROF_DOUBLE && isnan(number.value.floating);
}

counter_totals_t counter_totals_from_accumulator(const accumulator_t *accumulator)
{
    ucsprof_type_t type = accumulator->kind == UCSPROF_ACCUMULATOR_OF_DOUBLE     ? UCSPROF_DOUBLE
                          : accumulator->kind == UCSPROF_ACCUMULATOR_OF_UNSIGNED ? UCSPROF_UINT64
                                                                                 : UCSPROF_INT64;
    const process_t *process = accumulator->context->process;

    return (counter_totals_t){
        .site = accumulator->site,
        .count = accumulator->count,
        .min = {type, accumulator->counter.min},
        .max = {type, accumulator->counter.max},
        .last = {type, accumulator->counter.last},
        .last_time =
            estimate_logged_time(accumulator->counter.last_time, accumulator->site, process),
    };
}

/* As with fmin() and fmax(), a NaN is the extreme only if there is no other value. */
void counter_totals_merge(counter_row_t *row, const counter_totals_t *totals)
{
    if (is_nan(row->min) || to_long_double(totals->min) < to_long_double(row->min)) {
        row->min = totals->min;
    }
    if (is_nan(row->max) || to_long_double(totals->max) > to_long_double(row->max)) {
        row->max = totals->max;
    }
    if (totals->last_time.value >= row->last_time.value) {
        row->last = totals->last;
        row->last_time = totals->last_time;
    }
    row->count += totals->count;
    row->is_partial |= totals->is_partial;
}

static void add_totals(const counter_totals_t *totals, void *data)
{
    counters_builder_t *builder = data;
    counter_row_t *row;

    if (!builder->analysis->is_site_selected[totals->site->index] || totals->count == 0) {
        return;
    }
    row = g_hash_table_lookup(builder->rows_by_name, totals->site->name);
    if (row != nullptr) {
        counter_totals_merge(row, totals);
        return;
    }
    row = g_memdup2(totals, sizeof(*totals));
    g_hash_table_insert(builder->rows_by_name, (void *)row->site->name, row);
    g_ptr_array_add(builder->rows, row);
}

static int compare_by_name(const void *left, const void *right)
{
    return strcmp((*(counter_row_t *const *)left)->site->name,
                  (*(counter_row_t *const *)right)->site->name);
}

counters_t *counters_compute(const analysis_t *analysis)
{
    g_autoptr(GHashTable) rows_by_name = g_hash_table_new(nullptr, nullptr);
    counters_builder_t builder = {analysis, rows_by_name, g_ptr_array_new_with_free_func(g_free)};
    counters_t *counters = g_new0(counters_t, 1);

    if (profile_has_kind(analysis->profile, UCS_PROFILE_TYPE_COUNTER)) {
        counters->coverage = totals_visit_all(
            analysis, &(totals_visitor_t){
                          .on_counter = add_totals, .accepts_history = true, .data = &builder});
    }
    counters->rows = builder.rows;
    g_ptr_array_sort(counters->rows, compare_by_name);
    return counters;
}

void counters_free(counters_t *counters)
{
    g_ptr_array_unref(counters->rows);
    g_free(counters);
}
