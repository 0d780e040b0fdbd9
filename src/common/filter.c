/* Parses filters and matches them against a site. */
#include "common/filter.h"

#include <string.h>

constexpr unsigned LONE_STAR_SCORE = 1;

static bool parse_rule(ucsprof_rule_iterator_t *rules, ucsprof_rule_t *rule)
{
    static const char *const action_names[] = {"on", "force", "alone", "off", "off-tree", nullptr};
    ucsprof_text_t text = rule->text;
    ucsprof_text_t word;

    if (strchr("+-!^", text.data[0]) != nullptr) {
        rules->is_negated |= text.data[0] == '^';
        rule->action = text.data[0] == '+' ? UCSPROF_FILTER_ON : UCSPROF_FILTER_OFF;
        rule->pattern = ucsprof_text_trim((ucsprof_text_t){text.data + 1, text.size - 1});
    } else if (ucsprof_text_split(text, '=', &rule->pattern, &word)) {
        int action = ucsprof_text_find(word, action_names);

        if (action < 0) {
            return false;
        }
        rule->action = (ucsprof_filter_action_t)action;
    } else {
        rule->pattern = text;
        rule->action = rules->is_negated ? UCSPROF_FILTER_OFF : UCSPROF_FILTER_ON;
        rule->is_exclusive = !rules->is_negated;
    }
    return rule->pattern.size > 0;
}

bool ucsprof_filter_next_rule(ucsprof_rule_iterator_t *rules, ucsprof_rule_t *rule)
{
    *rule = (ucsprof_rule_t){};
    while (ucsprof_text_next(&rules->rest, UCSPROF_SEPARATORS, &rule->text)) {
        if (parse_rule(rules, rule)) {
            return true;
        }
        rules->has_error = true;
    }
    return false;
}

bool ucsprof_filter_is_valid(const char *patterns)
{
    ucsprof_rule_iterator_t rules = {.rest = ucsprof_text_from_string(patterns)};
    bool is_within_limit = rules.rest.size < UCSPROF_FILTER_MAX;
    ucsprof_rule_t rule;

    while (is_within_limit && ucsprof_filter_next_rule(&rules, &rule)) {
    }
    return is_within_limit && !rules.has_error;
}

/* Returns 0 if `pattern` matches neither `name` nor `domain`. Scores rise from a lone star, through
 * domain matches, to name matches; within each class, by the number of literal characters. */
static unsigned get_match_score(ucsprof_text_t pattern, const char *name, const char *domain)
{
    unsigned literal_count = 0;

    for (size_t i = 0; i < pattern.size; i++) {
        literal_count += pattern.data[i] != '*';
    }
    if (ucsprof_text_matches(pattern, name)) {
        unsigned is_exact = literal_count == pattern.size;

        return literal_count == 0 ? LONE_STAR_SCORE
                                  : 2 * (UCSPROF_FILTER_MAX + literal_count) + is_exact;
    }
    return domain[0] != '\0' && ucsprof_text_matches(pattern, domain)
               ? LONE_STAR_SCORE + literal_count
               : 0;
}

ucsprof_filter_action_t ucsprof_filter_get_action(const char *patterns, const char *name,
                                                  const char *domain, bool is_default_off)
{
    ucsprof_rule_iterator_t rules = {.rest = ucsprof_text_from_string(patterns)};
    ucsprof_filter_action_t action = UCSPROF_FILTER_ON;
    unsigned best_score = 0;
    bool has_exclusive_rule = false;
    ucsprof_rule_t rule;

    while (ucsprof_filter_next_rule(&rules, &rule)) {
        unsigned score = get_match_score(rule.pattern, name, domain);

        has_exclusive_rule |= rule.is_exclusive;
        if (score > best_score || (score > 0 && score == best_score && rule.action > action)) {
            best_score = score;
            action = rule.action;
        }
    }
    if (is_default_off && best_score <= LONE_STAR_SCORE && action < UCSPROF_FILTER_OFF) {
        return UCSPROF_FILTER_OFF;
    }
    return best_score == 0 && has_exclusive_rule ? UCSPROF_FILTER_OFF : action;
}

bool ucsprof_filter_disables_all_names(const char *patterns, const char *domain,
                                       bool is_default_off)
{
    ucsprof_rule_iterator_t rules = {.rest = ucsprof_text_from_string(patterns)};
    bool is_disabled = is_default_off;
    ucsprof_rule_t rule;

    while (ucsprof_filter_next_rule(&rules, &rule)) {
        /* Any pattern matches some name. Only one of stars matches the empty name. */
        if (rule.action != UCSPROF_FILTER_OFF) {
            return false;
        }
        is_disabled |= get_match_score(rule.pattern, "", domain) > 0;
    }
    return is_disabled;
}
