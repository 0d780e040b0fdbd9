/* Escaping for terminals, JSON and spreadsheets. */
#include "text/escape.h"

#include "common/escape.h"

#include <jansson.h>
#include <string.h>

uint32_t get_character_width(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static size_t count_printable_ascii(const char *text)
{
    const char *end = text;

    while (*end >= ' ' && *end <= '~') {
        end++;
    }
    return (size_t)(end - text);
}

/* Escapes all unsafe characters but the ASCII ones in `allowed`. Returns the width in columns. */
static uint32_t escape_controls(const char *text, const char *allowed, GString *out)
{
    uint32_t width = 0;

    while (*text != '\0') {
        size_t size = count_printable_ascii(text) ?: strspn(text, allowed);
        ucsprof_escaped_t escaped;

        if (size > 0) {
            g_string_append_len(out, text, (gssize)size);
            text += size;
            width += (uint32_t)size;
            continue;
        }
        escaped = ucsprof_escape_character(text);
        g_string_append(out, escaped.text);
        text += escaped.input_size;
        width += escaped.code_point != 0 ? get_character_width(escaped.code_point)
                                         : (uint32_t)strlen(escaped.text);
    }
    return width;
}

uint32_t escape_terminal(const char *text, GString *out)
{
    return escape_controls(text, "", out);
}

static int append_json(const char *buffer, size_t size, void *out)
{
    g_string_append_len(out, buffer, (gssize)size);
    return 0;
}

void escape_json(const char *text, GString *out)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *string = json_string_nocheck(valid);

    json_dump_callback(string, append_json, out, JSON_ENCODE_ANY);
    json_decref(string);
}

void escape_csv(const char *text, GString *out)
{
    char first = text[strspn(text, " \t\n")];
    bool is_formula = (first != '\0' && strchr("=+-@", first) != nullptr) || text[0] == '\t';
    /* Some spreadsheets split at semicolons or tabs, too. */
    bool is_quoted = strpbrk(text, "\",;\t\n") != nullptr;
    GString *field = is_quoted ? g_string_new(nullptr) : out;

    if (is_formula) {
        g_string_append_c(field, '\'');
    }
    escape_controls(text, "\t\n", field);
    if (is_quoted) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_printf(out, "\"%s\"", field->str);
        g_string_free(field, TRUE);
    }
}
