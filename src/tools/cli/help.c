/* Prints --help from an option table. The bash completion parses this layout: an option is
 * indented by 2 columns and a choice by 6. */
#include "tools/cli/parser.h"

#include <stdio.h>
#include <string.h>

constexpr int TEXT_COLUMN = 26;
constexpr int LINE_WIDTH = 80;

/* Prints `label`, and then `text` wrapped between TEXT_COLUMN and LINE_WIDTH. */
static void print_entry(int indent, const char *label, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("%*s%-*s ", indent, "", TEXT_COLUMN - indent - 2, label);

    for (char **word = words; *word != nullptr; word++) {
        if (column + 1 + (int)strlen(*word) > LINE_WIDTH) {
            column = printf("\n%*s", TEXT_COLUMN - 1, "") - 1;
        }
        column += printf(" %s", *word);
    }
    putchar('\n');
}

static void print_option(const option_t *option)
{
    g_autoptr(GString) label = g_string_new(nullptr);

    if (option->heading != nullptr) {
        printf("\n%s\n", option->heading);
    }
    if (option->short_name != 0) {
        g_string_append_printf(label, "-%c, ", option->short_name);
    }
    g_string_append_printf(label, "--%s", option->name);
    if (option->value_name != nullptr) {
        g_string_append_printf(label, "=%s", option->value_name);
    }
    print_entry(2, label->str, option->help);
    for (size_t i = 0; option->descriptions != nullptr && option->choices[i] != nullptr; i++) {
        print_entry(6, option->choices[i], option->descriptions[i]);
    }
}

void cli_print_help(const cli_syntax_t *syntax)
{
    printf("Usage: %s\n%s\n\n", syntax->usage, syntax->summary);
    for (const option_t *option = syntax->options; option && option->name; option++) {
        print_option(option);
    }
    print_entry(2, "-h, --help", "print this help");
    if (syntax->epilog != nullptr) {
        printf("\n%s\n", syntax->epilog);
    }
}
