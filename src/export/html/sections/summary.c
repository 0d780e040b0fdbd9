/* The "summary" section: a row for each site. */
#include "export/html/sections/fields.h"
#include "export/html/sections/sections.h"
#include "export/html/timeline/duration_cutoff.h"
#include "report/summary_notes.h"

constexpr int MAX_ROWS = 120000;

/* Past the limit, half of the rows are those with the largest totals, and half those with the
 * slowest calls. */
void put_summary_section(page_data_t *data)
{
    g_autoptr(summary_t) summary = summary_compute(data->analysis, GROUP_BY_SITE);
    const GPtrArray *rows = summary->rows;
    size_t row_count = data_begin_section(data, "summary", rows->len, MAX_ROWS);
    size_t by_total_count = (row_count + 1) / 2;
    duration_cutoff_t by_max = {};

    for (size_t i = by_total_count; i < rows->len; i++) {
        duration_cutoff_add(&by_max, ((const summary_row_t *)rows->pdata[i])->stats.histogram.max);
    }
    duration_cutoffs_compute(&by_max, 1, row_count - by_total_count);
    for (size_t i = 0; i < rows->len; i++) {
        const summary_row_t *row = rows->pdata[i];

        if (i < by_total_count || duration_cutoff_accept(&by_max, row->stats.histogram.max)) {
            data_begin_object(data, nullptr);
            data_put_site(data, "site", row->site);
            data_put_site(data, "owner", row->owner);
            put_call_stats(data, &row->stats);
            data_end_object(data);
        }
    }
    data_end_array(data);
    notes_add_summary(data->notes, data->analysis, summary);
    data_end_section(data);
}
