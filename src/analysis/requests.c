/* Computes and sorts the rows of finished requests. */
#include "analysis/requests.h"

#include "analysis/tail.h"
#include "analysis/totals_source.h"

static int compare_by_total(const void *left, const void *right)
{
    const request_row_t *a = *(request_row_t *const *)left;
    const request_row_t *b = *(request_row_t *const *)right;

    return ORDER(b->stats.total, a->stats.total) ?: ORDER(a->site->index, b->site->index);
}

static int compare_by_site_and_size(const void *left, const void *right)
{
    const request_row_t *a = *(request_row_t *const *)left;
    const request_row_t *b = *(request_row_t *const *)right;

    return strcmp(a->site->name, b->site->name)
               ?: ORDER(a->site->index, b->site->index) ?: ORDER(a->size_class, b->size_class);
}

/* `rows` is sorted by compare_by_site_and_size(). */
static void flag_shared_names(const GPtrArray *rows)
{
    request_row_t *const *items = (request_row_t *const *)rows->pdata;

    for (guint start = 0, end = 0; start < rows->len; start = end) {
        while (end < rows->len && items[end]->site->name == items[start]->site->name) {
            end++;
        }
        for (guint i = start; i < end; i++) {
            items[i]->shares_name = items[start]->site != items[end - 1]->site;
        }
    }
}

requests_t *requests_compute(const analysis_t *analysis, grouping_t grouping)
{
    requests_t *requests = g_new0(requests_t, 1);
    request_table_t table;

    request_table_init(&table, analysis, grouping);
    if (profile_has_requests(analysis->profile)) {
        requests->coverage = totals_read_requests(analysis, &table);
    }
    requests->rows = request_table_finish(&table);
    for (guint i = 0; i < requests->rows->len; i++) {
        request_row_sort_stages(requests->rows->pdata[i]);
        request_row_compute_tail(requests->rows->pdata[i]);
    }
    g_ptr_array_sort(requests->rows, compare_by_site_and_size);
    flag_shared_names(requests->rows);
    if (grouping != GROUP_BY_SIZE) {
        g_ptr_array_sort(requests->rows, compare_by_total);
    }
    return requests;
}

void requests_free(requests_t *requests)
{
    g_ptr_array_unref(requests->rows);
    g_free(requests);
}
