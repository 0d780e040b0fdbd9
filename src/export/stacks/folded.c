/* The call tree as folded stacks: a line for each path, with its self time in nanoseconds. */
#include "export/stacks/folded.h"

#include "export/stacks/stacks.h"
#include "text/display_names.h"
#include "text/escape.h"
#include "text/number_format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void append_error(GString *path, const char *label, double variance, uint64_t ns)
{
    double share = sqrt(variance) / (double)MAX(ns, 1);

    g_string_append_printf(path, " (%s +-%s)", label, PERCENT_TEXT(MIN(share, 1)));
}

/* The format has no escapes. A `;` would split the frame, and flamegraph.pl would take a number
 * after a space for the first column of a differential profile. */
static void append_frame(const tree_node_t *node, GString *path)
{
    size_t start = path->len;
    size_t end;

    escape_terminal(site_get_name(node->site), path);
    g_strdelimit(path->str + start, ";", ':');
    if (node->variance > 0) {
        append_error(path, "estimated", node->variance, node->inclusive_time);
    } else if (node->inner_variance > 0) {
        append_error(path, "self time estimated", node->inner_variance, node->self);
    }
    end = path->len;
    while (end > start && (g_ascii_isdigit(path->str[end - 1]) || path->str[end - 1] == '.')) {
        end--;
    }
    if (end > start && path->str[end - 1] == ' ') {
        path->str[end - 1] = '_';
    }
}

static void write_children(const tree_node_t *parent, GString *path, FILE *file)
{
    size_t length = path->len;

    for (const tree_node_t *node = parent->child; node != nullptr; node = node->sibling) {
        append_frame(node, path);
        if (node->self > 0) {
            fprintf(file, "%s %" PRIu64 "\n", path->str, node->self);
        }
        write_children(node, g_string_append_c(path, ';'), file);
        g_string_truncate(path, length);
    }
}

bool folded_write(const export_job_t *job, GError **error)
{
    g_autoptr(tree_t) tree = stacks_compute(job->analysis, job->notes, error);
    g_autoptr(GString) path = g_string_new(nullptr);

    if (tree == nullptr) {
        return false;
    }
    /* The format has no comments, so a frame around all others says this. */
    if (stacks_are_partial(tree)) {
        g_string_assign(path, "(timed calls only);");
    }
    write_children(tree->root, path, job->files[0]);
    return true;
}
