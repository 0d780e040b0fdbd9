/* The "ranks" section: each scope's total in each process, and the straggler verdict. */
#include "export/html/sections/sections.h"
#include "report/straggler_verdict.h"

constexpr size_t MAX_ROWS = 2000;
constexpr size_t MAX_TOTALS = 250000;

static void put_row(page_data_t *data, const ranks_row_t *row)
{
    data_begin_object(data, nullptr);
    data_put_site(data, "site", row->site);
    data_put_number(data, "min", row->min);
    data_put_number(data, "mean", row->mean);
    data_put_number(data, "max", row->max);
    data_put_number(data, "error", row->error);
    data_put_number(data, "slowest", row->slowest->index);
    data_put_flag(data, "isStraggler", row->is_straggler);
    data_begin_array(data, "totals");
    for (unsigned i = 0; i < row->totals->len; i++) {
        const rank_total_t *total = &g_array_index(row->totals, rank_total_t, i);

        data_put_number(data, nullptr, total->process);
        data_put_number(data, nullptr, total->total);
    }
    data_end_array(data);
    data_end_object(data);
}

void put_ranks_section(page_data_t *data)
{
    g_autoptr(ranks_t) ranks = ranks_compute(data->analysis);
    const process_t *straggler = ranks_get_straggler(ranks);
    size_t limit = MIN(MAX_ROWS, MAX_TOTALS / data->analysis->process_count);
    size_t row_count = data_begin_section(data, "ranks", ranks->rows->len, limit);

    for (size_t i = 0; i < row_count; i++) {
        put_row(data, ranks->rows->pdata[i]);
    }
    data_end_array(data);
    data_put_owned_string(data, "conclusion", format_straggler_verdict(ranks));
    data_put_number(data, "straggler", straggler != nullptr ? straggler->index : VALUE_UNKNOWN);
    data_put_flag(data, "isUndecided",
                  straggler == nullptr && ranks->verdict.outcome != STRAGGLER_NONE);
    notes_add_coverage(data->notes, data->analysis, &ranks->coverage);
    data_end_section(data);
}
