/* Matches the patterns of a filter against the sites of a profile. */
#include "report/filter_notes.h"

#include "common/filter.h"

/* A profile lists each site that has been reached, whether the filter disabled it or not. */
static bool matches_any_site(const profile_t *profile, ucsprof_text_t pattern)
{
    for (size_t i = SITE_UNKNOWN + 1; i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        if (ucsprof_text_matches(pattern, site->name) ||
            (site->domain[0] != '\0' && ucsprof_text_matches(pattern, site->domain))) {
            return true;
        }
    }
    return false;
}

void notes_add_unmatched_patterns(notes_t *notes, const profile_t *profile, const char *filter)
{
    ucsprof_rule_iterator_t rules = {.rest = ucsprof_text_from_string(filter)};
    ucsprof_rule_t rule;

    while (ucsprof_filter_next_rule(&rules, &rule)) {
        if (!matches_any_site(profile, rule.pattern)) {
            notes_add(notes,
                      "The filter pattern \"%.*s\" matches no site that the program has reached, "
                      "by name or by domain.",
                      (int)rule.pattern.size, rule.pattern.data);
        }
    }
}

void notes_add_unmatched_filters(notes_t *notes, const profile_t *profile)
{
    g_autoptr(GHashTable) checked_filters = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < profile->process_count; i++) {
        const char *filter = profile->processes[i]->filter;

        if (g_hash_table_add(checked_filters, (char *)filter)) {
            notes_add_unmatched_patterns(notes, profile, filter);
        }
    }
}
