/* Aggregates an interval's statistics by site, and those of requests by name. */
#include "tools/profile_ctl/top/rows.h"

#include "analysis/interval_stats.h"

static void free_row(void *data)
{
    interval_row_t *row = data;

    call_stats_clear(&row->stats);
    g_free(row);
}

GHashTable *rows_new(void)
{
    return g_hash_table_new(nullptr, nullptr);
}

/* Equal names are equal pointers. */
static void *get_row_key(const site_t *site, bool is_request)
{
    return is_request ? (void *)site->name : (void *)site;
}

void rows_add(GHashTable *rows, const site_t *site, bool is_request, call_stats_t *stats,
              double factor)
{
    interval_row_t *row = g_hash_table_lookup(rows, get_row_key(site, is_request));

    if (factor > 1) {
        call_stats_scale(stats, factor);
    }
    if (row == nullptr) {
        row = g_new(interval_row_t, 1);
        *row = (interval_row_t){.site = site, .is_request = is_request, .stats = *stats};
        g_hash_table_insert(rows, get_row_key(site, is_request), row);
    } else {
        call_stats_merge(&row->stats, stats);
        call_stats_clear(stats);
    }
    row->is_scaled |= factor > 1;
    *stats = (call_stats_t){};
}

static int compare_rows(const void *a, const void *b)
{
    const interval_row_t *first = *(interval_row_t *const *)a;
    const interval_row_t *second = *(interval_row_t *const *)b;

    return ORDER(first->site->index, second->site->index)
               ?: ORDER(first->is_request, second->is_request);
}

/* The row of a NEW site is shown only if no request of its name has ended. */
static bool is_shown(GHashTable *rows, const interval_row_t *row)
{
    ucsprof_kind_t kind = row->site->kind;

    if (!row->is_request && kind == UCS_PROFILE_TYPE_REQUEST_NEW &&
        g_hash_table_contains(rows, get_row_key(row->site, true))) {
        return false;
    }
    return row->stats.count > 0 && kind != UCS_PROFILE_TYPE_REQUEST_FREE &&
           kind != UCS_PROFILE_TYPE_ARG;
}

GPtrArray *rows_finish(GHashTable *rows)
{
    GPtrArray *visible_rows = g_ptr_array_new_with_free_func(free_row);
    GHashTableIter iterator;
    void *row;

    g_hash_table_iter_init(&iterator, rows);
    while (g_hash_table_iter_next(&iterator, nullptr, &row)) {
        if (is_shown(rows, row)) {
            g_ptr_array_add(visible_rows, row);
        } else {
            free_row(row);
        }
    }
    g_hash_table_unref(rows);
    g_ptr_array_sort(visible_rows, compare_rows);
    return visible_rows;
}
