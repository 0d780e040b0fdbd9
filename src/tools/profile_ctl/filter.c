/* profile_ctl filter. */
#include "report/filter_notes.h"
#include "text/escape.h"
#include "text/terminal.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/target/capture.h"
#include "tools/profile_ctl/target/find.h"

#include <stdio.h>

/* The filter stays in force regardless, because a matching site may be reached later. */
static void report_unmatched_patterns(const target_t *target, const char *patterns)
{
    g_autoptr(profile_t) profile = capture_profile(target, CAPTURE_TOTALS, nullptr);
    g_autoptr(notes_t) notes = notes_new();

    if (profile != nullptr) {
        notes_add_unmatched_patterns(notes, profile, patterns);
    }
    for (guint i = 0; i < notes->len; i++) {
        print_error("%s", (const char *)notes->pdata[i]);
    }
}

/* A rule may start with one dash. With two it is a misplaced option, unless it follows "--". */
static bool check_no_option(char **rules, GError **error)
{
    for (; *rules != nullptr; rules++) {
        if (g_str_has_prefix(*rules, "--")) {
            return FAIL(error, STATUS_USAGE, "filter takes no option after TARGET, but got %s",
                        *rules);
        }
    }
    return true;
}

static bool run_filter(char **operands, GError **error)
{
    bool has_separator = g_strcmp0(operands[1], "--") == 0;
    char **rules = operands + 1 + has_separator;
    g_autofree char *patterns = g_strjoinv(",", rules);
    g_autoptr(GString) escaped = g_string_new(nullptr);
    g_autoptr(target_t) target =
        has_separator || check_no_option(rules, error) ? find_target(operands[0], error) : nullptr;

    if (target == nullptr) {
        return false;
    }
    if (rules[0] == nullptr) {
        escape_terminal(target_get_filter(target), escaped);
        puts(escaped->str);
        return true;
    }
    if (!target_set_filter(target, patterns, error)) {
        return false;
    }
    report_unmatched_patterns(target, patterns);
    return true;
}

const command_t filter_command = {
    .name = "filter",
    .operands = "TARGET [PATTERNS]",
    .summary = "Replace the filter, or print it",
    .epilog = "PATTERNS are as in PROFILE_FILTER, and match a site's name or domain:\n"
              "  'net,db'         only these\n"
              "  '-poll*'         all but these\n"
              "  'idle=off-tree'  also on, off, alone (without its children) and force\n"
              "  ''               everything",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .stops_at_operand = true,
    .run = run_filter,
};
