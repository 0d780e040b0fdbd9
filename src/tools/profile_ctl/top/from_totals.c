/* With `accum`, an interval's statistics are the difference of two snapshots of the totals. */
#include "tools/profile_ctl/top/rows.h"

#include "analysis/interval_stats.h"
#include "analysis/requests.h"
#include "analysis/summary.h"

typedef struct {
    GHashTable *rows;
    GHashTable *earlier_totals; /* call_stats_t by create_key(); may be nullptr */
    GHashTable *totals;         /* the same for the current snapshot */
} subtraction_t;

/* The key is text, because each snapshot has its own site_t objects. */
static char *create_key(const site_t *site, bool is_request)
{
    return is_request ? g_strdup_printf("request %s", site->name)
                      : g_strdup_printf("%d %u %s\n%s\n%s\n%s", site->kind, site->line, site->name,
                                        site->file, site->function, site->domain);
}

static void free_stats(void *stats)
{
    call_stats_clear(stats);
    g_free(stats);
}

/* Adds a row for what `stats` has gained, and moves `stats` into subtraction->totals. */
static void subtract_earlier(const subtraction_t *subtraction, const site_t *site, bool is_request,
                             call_stats_t *stats)
{
    static const call_stats_t no_calls;
    char *key = create_key(site, is_request);
    const call_stats_t *earlier = subtraction->earlier_totals != nullptr
                                      ? g_hash_table_lookup(subtraction->earlier_totals, key)
                                      : nullptr;

    earlier = earlier ?: &no_calls;
    if (stats->count > earlier->count) {
        call_stats_t difference = call_stats_subtract(stats, earlier);

        rows_add(subtraction->rows, site, is_request, &difference, 1);
    }
    g_hash_table_insert(subtraction->totals, key, g_memdup2(stats, sizeof(*stats)));
    *stats = (call_stats_t){};
}

GHashTable *rows_add_from_totals(GHashTable *rows, const analysis_t *analysis,
                                 GHashTable *earlier_totals)
{
    subtraction_t subtraction = {
        rows, earlier_totals, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_stats)};
    g_autoptr(summary_t) summary = summary_compute(analysis, GROUP_BY_SITE);
    g_autoptr(requests_t) requests = requests_compute(analysis, GROUP_BY_NAME);

    for (guint i = 0; i < summary->rows->len; i++) {
        summary_row_t *row = summary->rows->pdata[i];

        subtract_earlier(&subtraction, row->site, false, &row->stats);
    }
    for (guint i = 0; i < requests->rows->len; i++) {
        request_row_t *row = requests->rows->pdata[i];

        subtract_earlier(&subtraction, row->site, true, &row->stats);
    }
    return subtraction.totals;
}
