/* Parses the lists of a selection, and applies them to processes, threads and sites. */
#include "analysis/selection.h"

#include "common/text.h"

typedef struct {
    uint64_t low;
    uint64_t high;
} number_range_t;

/* One parsed list of a selection. If it was not given, it matches everything. */
typedef struct {
    bool is_given;
    GArray *ranges;   /* number_range_t */
    GArray *patterns; /* ucsprof_text_t */
} selector_t;

enum {
    ACCEPTS_NUMBERS = 1,
    ACCEPTS_PATTERNS = 2
};

typedef struct {
    selector_t names;
    selector_t threads;
    selector_t tids;
    selector_t pids;
    selector_t ranks;
    selector_t hosts;
} selectors_t;

static bool parse_number(ucsprof_text_t text, uint64_t *number)
{
    g_autofree char *digits = g_strndup(text.data, text.size);

    return g_ascii_string_to_unsigned(digits, 10, 0, INT64_MAX, number, nullptr);
}

static bool parse_range(ucsprof_text_t text, number_range_t *range)
{
    ucsprof_text_t low = text;
    ucsprof_text_t high = text;

    ucsprof_text_split(text, '-', &low, &high);
    return parse_number(low, &range->low) && parse_number(high, &range->high) &&
           range->low <= range->high;
}

static bool parse_selector(selector_t *selector, char **items, unsigned accepts, const char *noun,
                           GError **error)
{
    static const char *const all[] = {"all", nullptr};

    selector->is_given = items != nullptr;
    selector->ranges = g_array_new(false, false, sizeof(number_range_t));
    selector->patterns = g_array_new(false, false, sizeof(ucsprof_text_t));
    for (; items != nullptr && *items != nullptr; items++) {
        ucsprof_text_t rest = ucsprof_text_from_string(*items);
        ucsprof_text_t item;
        number_range_t range;

        /* A name may itself hold commas and spaces. */
        if (accepts == ACCEPTS_PATTERNS) {
            g_array_append_val(selector->patterns, rest);
        }
        while (ucsprof_text_next(&rest, ",", &item)) {
            if ((accepts & ACCEPTS_NUMBERS) && parse_range(item, &range)) {
                g_array_append_val(selector->ranges, range);
            } else if ((accepts & ACCEPTS_NUMBERS) && ucsprof_text_find(item, all) == 0) {
                selector->is_given = false;
            } else if (accepts & ACCEPTS_PATTERNS) {
                g_array_append_val(selector->patterns, item);
            } else {
                g_set_error(error, ANALYSIS_ERROR, 0,
                            "'%.*s' is not a %s: give numbers or ranges, such as 1,4-7",
                            (int)item.size, item.data, noun);
                return false;
            }
        }
    }
    return true;
}

static bool matches_number(const selector_t *selector, uint64_t number)
{
    for (guint i = 0; i < selector->ranges->len; i++) {
        const number_range_t *range = &g_array_index(selector->ranges, number_range_t, i);

        if (range->low <= number && number <= range->high) {
            return true;
        }
    }
    return !selector->is_given;
}

static bool matches_text(const selector_t *selector, const char *text)
{
    for (guint i = 0; i < selector->patterns->len; i++) {
        if (ucsprof_text_matches(g_array_index(selector->patterns, ucsprof_text_t, i), text)) {
            return true;
        }
    }
    return !selector->is_given;
}

static void clear_selectors(selectors_t *selectors)
{
    selector_t *all[] = {&selectors->names, &selectors->threads, &selectors->tids,
                         &selectors->pids,  &selectors->ranks,   &selectors->hosts};

    for (size_t i = 0; i < G_N_ELEMENTS(all) && all[i]->ranges != nullptr; i++) {
        g_array_unref(all[i]->ranges);
        g_array_unref(all[i]->patterns);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selectors_t, clear_selectors)

static bool parse_selectors(selectors_t *selectors, const selection_t *selection, GError **error)
{
    return parse_selector(&selectors->names, selection->names, ACCEPTS_PATTERNS, "name", error) &&
           parse_selector(&selectors->threads, selection->threads,
                          ACCEPTS_NUMBERS | ACCEPTS_PATTERNS, "thread", error) &&
           parse_selector(&selectors->tids, selection->tids, ACCEPTS_NUMBERS, "tid", error) &&
           parse_selector(&selectors->pids, selection->pids, ACCEPTS_NUMBERS, "pid", error) &&
           parse_selector(&selectors->ranks, selection->ranks, ACCEPTS_NUMBERS, "rank", error) &&
           parse_selector(&selectors->hosts, selection->hosts, ACCEPTS_PATTERNS, "host", error);
}

static bool matches_process(const selectors_t *selectors, const process_t *process)
{
    return matches_number(&selectors->pids, process->pid) &&
           matches_number(&selectors->ranks, (uint64_t)process->rank) &&
           matches_text(&selectors->hosts, process->host);
}

static bool matches_thread_name(const selector_t *selector, const thread_context_t *context)
{
    g_autofree char *qualified_name =
        context->group[0] != '\0'  ? g_strconcat(context->group, "/", context->name, nullptr)
        : context->name[0] == '\0' ? g_strdup_printf("%u", context->tid)
                                   : g_strdup(context->name);

    return matches_text(selector, qualified_name) || matches_text(selector, context->name) ||
           matches_text(selector, context->group);
}

static bool matches_context(const selectors_t *selectors, const thread_context_t *context)
{
    return matches_number(&selectors->tids, context->tid) &&
           (matches_number(&selectors->threads, context_get_number(context)) ||
            matches_thread_name(&selectors->threads, context));
}

static bool select_contexts(analysis_t *analysis, const selectors_t *selectors, GError **error)
{
    const profile_t *profile = analysis->profile;
    bool by_thread = selectors->threads.is_given || selectors->tids.is_given;
    bool has_process = false;

    for (size_t i = 0; i < profile->process_count; i++) {
        selected_process_t selected = {profile->processes[i],
                                       analysis->contexts + analysis->context_count, 0};

        if (!matches_process(selectors, selected.process)) {
            continue;
        }
        has_process = true;
        for (size_t j = 0; j < selected.process->context_count; j++) {
            thread_context_t *context = selected.process->contexts[j];

            if (matches_context(selectors, context)) {
                selected.contexts[selected.context_count++] = context;
                analysis->is_context_selected[context->index] = true;
            }
        }
        analysis->context_count += selected.context_count;
        if (selected.context_count > 0 || !by_thread) {
            analysis->processes[analysis->process_count++] = selected;
        }
    }
    if (analysis->process_count == 0) {
        g_set_error_literal(error, ANALYSIS_ERROR, 0,
                            has_process ? "no thread is selected: --view=threads lists them"
                                        : "no process is selected: --view=info lists them");
    }
    return analysis->process_count > 0;
}

static void select_sites(analysis_t *analysis, const selector_t *names)
{
    for (size_t i = 0; i < analysis->profile->site_count; i++) {
        const site_t *site = analysis->profile->sites[i];

        analysis->is_site_selected[i] =
            matches_text(names, site_get_name(site)) ||
            (site->domain[0] != '\0' && matches_text(names, site->domain));
    }
}

bool selection_apply(analysis_t *analysis, GError **error)
{
    g_auto(selectors_t) selectors = {};

    if (!parse_selectors(&selectors, &analysis->selection, error) ||
        !select_contexts(analysis, &selectors, error)) {
        return false;
    }
    select_sites(analysis, &selectors.names);
    return true;
}
