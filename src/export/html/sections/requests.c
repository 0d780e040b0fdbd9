/* The "requests" section: a row for each NEW site, with its stages and its sizes. */
#include "analysis/requests.h"
#include "export/html/sections/fields.h"
#include "export/html/sections/sections.h"
#include "report/tail_verdict.h"

constexpr int MAX_ROWS = 500;
constexpr unsigned MAX_STAGES = 100;

static void put_stages(page_data_t *data, const request_row_t *row)
{
    data_begin_array(data, "stages");
    for (unsigned i = 0; i < MIN(row->stages->len, MAX_STAGES); i++) {
        const stage_t *stage = row->stages->pdata[i];

        data_begin_object(data, nullptr);
        data_put_site(data, "site", stage->site);
        data_put_number(data, "median", stage->median);
        data_put_number(data, "tail", stage->tail);
        data_put_double(data, "excessShare", stage->share);
        data_put_flag(data, "isLeader", stage == row->leader);
        put_call_stats(data, &stage->stats);
        data_end_object(data);
    }
    data_end_array(data);
    data_put_number(data, "stageCount", row->stages->len);
}

/* Puts the rows of `by_size` that belong to `site`. */
static void put_sizes(page_data_t *data, const site_t *site, const requests_t *by_size)
{
    data_begin_array(data, "sizes");
    for (unsigned i = 0; i < by_size->rows->len; i++) {
        const request_row_t *size = by_size->rows->pdata[i];

        if (size->site == site) {
            data_begin_object(data, nullptr);
            data_put_number(data, "bits", size->size_class);
            put_call_stats(data, &size->stats);
            data_end_object(data);
        }
    }
    data_end_array(data);
}

/* Splits only the sites of `rows` by size, to bound the memory: a site can have 33 sizes, each with
 * all of its stages. */
static requests_t *compute_sizes(const analysis_t *analysis, const GPtrArray *rows)
{
    g_autofree bool *is_selected = g_new0(bool, analysis->profile->site_count);
    g_autoptr(analysis_t) subset = nullptr;

    for (unsigned i = 0; i < rows->len; i++) {
        is_selected[((const request_row_t *)rows->pdata[i])->site->index] = true;
    }
    subset = analysis_create_subset(analysis, &(subset_t){.is_site_selected = is_selected});
    return requests_compute(subset, GROUP_BY_SIZE);
}

void put_requests_section(page_data_t *data)
{
    g_autoptr(requests_t) requests = requests_compute(data->analysis, GROUP_BY_SITE);
    GPtrArray *rows = requests->rows;
    g_autoptr(requests_t) by_size = nullptr;

    g_ptr_array_set_size(rows, (int)data_begin_section(data, "requests", rows->len, MAX_ROWS));
    by_size = rows->len > 0 ? compute_sizes(data->analysis, rows) : nullptr;
    for (unsigned i = 0; i < rows->len; i++) {
        const request_row_t *row = rows->pdata[i];

        data_begin_object(data, nullptr);
        data_put_site(data, "site", row->site);
        put_call_stats(data, &row->stats);
        data_put_number(data, "median", row->median);
        data_put_number(data, "tail", row->tail);
        data_put_number(data, "tailCount", row->tail_count);
        data_put_flag(data, "isDecided", row->verdict == TAIL_DECIDED);
        data_put_nonzero(data, "outlierCount", row->outlier_count);
        data_put_owned_string(data, "conclusion", format_tail_verdict(row));
        put_stages(data, row);
        put_sizes(data, row->site, by_size);
        data_end_object(data);
    }
    data_end_array(data);
    notes_add_coverage(data->notes, data->analysis, &requests->coverage);
    data_end_section(data);
}
