/* Looks for a sampled scope site that has a mismatch, or a call that has stayed open. */
#include "analysis/stale_scopes.h"

#include "analysis/sites.h"
#include "model/totals.h"

/* A running process has younger scopes open all the time. */
constexpr uint64_t MIN_AGE_NS = 2'000'000;

typedef struct {
    GHashTable *old_sites; /* of the context's open scopes of at least MIN_AGE_NS */
    const site_t *site;    /* the result */
} search_t;

static void check_accumulator(const accumulator_t *accumulator, void *data)
{
    search_t *search = data;

    if (search->site == nullptr && accumulator->kind == UCSPROF_ACCUMULATOR_OF_SITE &&
        accumulator->error > 0 && site_is_scope(accumulator->site) &&
        (accumulator->mismatched > 0 ||
         g_hash_table_contains(search->old_sites, accumulator->site))) {
        search->site = accumulator->site;
    }
}

static const site_t *find_in_context(const thread_context_t *context)
{
    g_autoptr(GArray) scopes = context_read_open_scopes(context);
    g_autoptr(GHashTable) old_sites = g_hash_table_new(nullptr, nullptr);
    search_t search = {old_sites, nullptr};

    for (guint i = 0; i < scopes->len; i++) {
        const open_scope_t *scope = &g_array_index(scopes, open_scope_t, i);

        if (scope->begin + MIN_AGE_NS <= context->process->end) {
            g_hash_table_add(old_sites, (void *)scope->site);
        }
    }
    if (context->mismatched > 0 || g_hash_table_size(old_sites) > 0) {
        context_visit_accumulators(context, check_accumulator, &search);
    }
    return search.site;
}

const site_t *stale_scopes_find_site(const analysis_t *analysis)
{
    const site_t *site = nullptr;

    for (size_t i = 0; site == nullptr && i < analysis->context_count; i++) {
        if (analysis->contexts[i]->process->is_sampled) {
            site = find_in_context(analysis->contexts[i]);
        }
    }
    return site;
}
