/* Parses a __PRETTY_FUNCTION__ from left to right, and keeps the components of the qualified name.
 */
#include "runtime/site/signature.h"

#include <string.h>

typedef struct {
    char *text;
    size_t length;
    size_t last_component; /* offset in text */
    bool is_lambda;        /* the last component is a lambda */
} name_t;

static bool has_prefix(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static void append_text(name_t *name, const char *text, size_t length)
{
    size_t capacity = UCSPROF_QUALIFIED_NAME_SIZE - 1 - name->length;

    length = length < capacity ? length : capacity;
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

static void append_string(name_t *name, const char *string)
{
    append_text(name, string, strlen(string));
}

static void append_number(name_t *name, uint32_t number)
{
    char digits[10];
    size_t start = sizeof(digits);

    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    append_text(name, digits + start, sizeof(digits) - start);
}

static void begin_component(name_t *name)
{
    if (name->length != 0) {
        append_string(name, "::");
    }
    name->last_component = name->length;
    name->is_lambda = false;
}

/* `cursor` is at an opening bracket. Returns the position after its match. Within parentheses, <
 * and > may be operators, so they are not counted. */
static const char *skip_brackets(const char *cursor)
{
    int parentheses = 0;
    int angles = 0;

    do {
        parentheses += (*cursor == '(' || *cursor == '{') - (*cursor == ')' || *cursor == '}');
        angles += parentheses == 0 ? (*cursor == '<') - (*cursor == '>') : 0;
        cursor++;
    } while (*cursor != '\0' && (parentheses > 0 || angles > 0));
    return cursor;
}

/* Skips the qualifiers after a parameter list. Returns the position of the "::" that follows an
 * enclosing function, or the end of the signature. */
static const char *skip_qualifiers(const char *cursor)
{
    cursor += strcspn(cursor, ":[()");
    return *cursor == ':' ? cursor : cursor + strlen(cursor);
}

static bool is_lambda(const char *cursor)
{
    return has_prefix(cursor, "<lambda") || has_prefix(cursor, "(lambda") ||
           has_prefix(cursor, "(anonymous class)");
}

static bool is_unnamed_scope(const char *cursor)
{
    return strchr("{(<", *cursor) != nullptr &&
           (has_prefix(cursor + 1, "anonymous") || has_prefix(cursor + 1, "unnamed"));
}

/* Returns the length of the identifier or the operator's name at `cursor`. */
static size_t get_component_length(const char *cursor)
{
    size_t length = strcspn(cursor, " *&:<({[");

    if (has_prefix(cursor, "operator()")) {
        return strlen("operator()");
    }
    if (has_prefix(cursor, "operator") && strchr(" *&<[+-/%^|~!=>,\"", cursor[8]) != nullptr) {
        return strcspn(cursor, "(");
    }
    return length;
}

/* Parses what follows `cursor`, which is at the start of a component. Returns the position after
 * it, its template arguments and its parameters. */
static const char *parse_component(name_t *name, const char *cursor)
{
    size_t length = get_component_length(cursor);
    bool is_decltype = length == strlen("decltype") && has_prefix(cursor, "decltype");

    if (is_lambda(cursor)) {
        begin_component(name);
        append_string(name, "lambda");
        name->is_lambda = true;
        return skip_qualifiers(skip_brackets(cursor));
    }
    if (is_decltype || (length == 0 && is_unnamed_scope(cursor))) {
        return skip_brackets(cursor + strcspn(cursor, "({<"));
    }
    /* Clang also prints the call operator of a lambda. */
    if (!name->is_lambda || !has_prefix(cursor, "operator()")) {
        begin_component(name);
        append_text(name, cursor, length);
    }
    cursor += length;
    if (*cursor == '<' && !is_unnamed_scope(cursor)) {
        cursor = skip_brackets(cursor);
    }
    return *cursor == '(' && length != 0 ? skip_qualifiers(skip_brackets(cursor)) : cursor;
}

const char *ucsprof_get_qualified_name(const ucsprof_site_t *site,
                                       char buffer[static UCSPROF_QUALIFIED_NAME_SIZE])
{
    name_t name = {.text = buffer};

    for (const char *cursor = site->name; *cursor != '\0';) {
        cursor = parse_component(&name, cursor);
        if (has_prefix(cursor, "::")) {
            cursor += strlen("::");
        } else if (*cursor != '\0') {
            /* Everything so far was a specifier or part of the return type. */
            name = (name_t){.text = buffer};
            cursor += !is_unnamed_scope(cursor);
        }
    }
    if (name.is_lambda) {
        const char *slash = strrchr(site->file, '/');

        append_string(&name, "@");
        if (name.last_component == 0) {
            append_string(&name, slash != nullptr ? slash + 1 : site->file);
            append_string(&name, ":");
        }
        append_number(&name, site->line);
    } else {
        /* In the body of a UCS_PROFILE_FUNC, only site->function has the name from the source. */
        name.length = name.last_component;
        append_string(&name, site->function);
    }
    buffer[name.length] = '\0';
    return buffer;
}
