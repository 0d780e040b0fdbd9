/* Adds and removes the filter rule for one site name. */
#include "tools/profile_ctl/serve/site_filter.h"

#include "common/filter.h"
#include "common/text.h"
#include "tools/cli/error.h"

#include <string.h>

/* U+FFFD, which the reader substitutes for each byte that is not valid UTF-8. */
#define REPLACEMENT_CHARACTER "\357\277\275"

/* Returns `name` at its length in the process: with one byte, `?`, for each replaced byte. */
static char *restore_name_length(const char *name)
{
    GString *bytes = g_string_new(name);

    g_string_replace(bytes, REPLACEMENT_CHARACTER, "?", 0);
    return g_string_free(bytes, FALSE);
}

/* Patterns have no escape sequences, so `?` replaces each byte that has a special meaning. */
static char *create_pattern(const char *name)
{
    char *pattern = restore_name_length(name);

    for (char *byte = pattern; *byte != '\0'; byte++) {
        bool is_outer_space = *byte == ' ' && (byte == pattern || byte[1] == '\0');

        if (strchr(UCSPROF_SEPARATORS "*", *byte) != nullptr || g_ascii_iscntrl(*byte) ||
            is_outer_space) {
            *byte = '?';
        }
    }
    return pattern;
}

bool site_filter_is_enabled(const char *patterns, const char *name, const char *domain,
                            bool is_default_off)
{
    g_autofree char *bytes = restore_name_length(name);

    return ucsprof_filter_get_action(patterns, bytes, domain, is_default_off) < UCSPROF_FILTER_OFF;
}

static bool is_satisfied(const char *patterns, const site_setting_t *setting)
{
    return site_filter_is_enabled(patterns, setting->name, setting->domain,
                                  setting->is_default_off) == setting->is_enabled;
}

/* False for a bare pattern, because removing the last of those would enable all other sites. */
static bool is_removable_rule(const ucsprof_rule_t *rule, const char *pattern)
{
    return !rule->is_exclusive && rule->pattern.size == strlen(pattern) &&
           g_ascii_strncasecmp(rule->pattern.data, pattern, rule->pattern.size) == 0;
}

static void append_rule(GString *filter, const char *sign, ucsprof_text_t text)
{
    g_string_append_printf(filter, "%s%s%.*s", filter->len > 0 ? "," : "", sign, (int)text.size,
                           text.data);
}

char *site_filter_apply(const char *patterns, const void *data, GError **error)
{
    const site_setting_t *setting = data;
    g_autofree char *pattern = create_pattern(setting->name);
    g_autoptr(GString) result = g_string_new(nullptr);
    ucsprof_rule_iterator_t rules = {.rest = ucsprof_text_from_string(patterns)};
    ucsprof_rule_t rule;

    if (is_satisfied(patterns, setting)) {
        return g_strdup(patterns);
    }
    while (ucsprof_filter_next_rule(&rules, &rule)) {
        /* Each disabling rule gets its own `-`, because the removed rule may carry their `^`. */
        bool is_off = rule.action == UCSPROF_FILTER_OFF;

        if (!is_removable_rule(&rule, pattern)) {
            append_rule(result, is_off ? "-" : "", is_off ? rule.pattern : rule.text);
        }
    }
    if (!is_satisfied(result->str, setting)) {
        append_rule(result, setting->is_enabled ? "+" : "-", ucsprof_text_from_string(pattern));
    }
    if (!is_satisfied(result->str, setting)) {
        g_set_error(error, CLI_ERROR, STATUS_USAGE,
                    "cannot %s '%s' with a rule for its name: edit the filter '%s' instead",
                    setting->is_enabled ? "enable" : "disable", setting->name, patterns);
        return nullptr;
    }
    return g_strdup(result->str);
}
