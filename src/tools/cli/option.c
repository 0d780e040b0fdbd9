/* Parses the values of options. */
#include "tools/cli/option.h"

#include "common/text.h"

#include <inttypes.h>

bool option_reject(const option_t *option, const char *text, GError **error, const char *expected,
                   ...)
{
    g_autofree char *expectation = nullptr;
    va_list arguments;

    va_start(arguments, expected);
    expectation = g_strdup_vprintf(expected, arguments);
    va_end(arguments);
    return FAIL(error, STATUS_USAGE, "invalid value \"%s\" for --%s: expected %s", text,
                option->name, expectation);
}

int find_choice(const char *word, const char *const *choices)
{
    return ucsprof_text_find(ucsprof_text_trim(ucsprof_text_from_string(word)), choices);
}

char *join_choices(const char *const *choices)
{
    GString *text = g_string_new(choices[0]);

    for (size_t i = 1; choices[i] != nullptr; i++) {
        g_string_append_printf(text, "%s%s", choices[i + 1] != nullptr ? ", " : " or ", choices[i]);
    }
    return g_string_free(text, false);
}

bool option_parse_flag(const option_t *option, const char *, GError **)
{
    *(bool *)option->value = true;
    return true;
}

/* An empty value usually comes from an unset shell variable. */
static bool check_not_empty(const option_t *option, const char *text, GError **error)
{
    return text[0] != '\0' || option_reject(option, text, error, "%s", option->value_name);
}

bool option_parse_string(const option_t *option, const char *text, GError **error)
{
    *(const char **)option->value = text;
    return check_not_empty(option, text, error);
}

bool option_parse_list(const option_t *option, const char *text, GError **error)
{
    char ***list = option->value;
    guint count = *list != nullptr ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(text);
    (*list)[count + 1] = nullptr;
    return check_not_empty(option, text, error);
}

bool option_parse_count(const option_t *option, const char *text, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));

    return g_ascii_string_to_unsigned(digits + (digits[0] == '+'), 10, option->min, option->max,
                                      option->value, nullptr) ||
           option_reject(option, text, error, "an integer from %" PRIu64 " to %" PRIu64,
                         option->min, option->max);
}

bool option_parse_choice(const option_t *option, const char *text, GError **error)
{
    int index = find_choice(text, option->choices);

    if (index < 0 && option->aliases != nullptr) {
        index = find_choice(text, option->aliases);
    }
    if (index < 0) {
        g_autofree char *choices = join_choices(option->choices);

        return option_reject(option, text, error, "%s", choices);
    }
    *(unsigned *)option->value = (unsigned)index;
    return true;
}
