/* The tree and callers views. */
#include "analysis/tree.h"

#include "report/views/cells.h"

static const column_t columns[] = {
    {"path", nullptr, COLUMN_TEXT},
    {"name", "name", COLUMN_TEXT},
    {"depth", nullptr, COLUMN_PLAIN},
    {"count", "count", COLUMN_COUNT},
    {"total_ns", "total", COLUMN_DURATION},
    ERROR_COLUMN,
    {"share", "share", COLUMN_SHARE, 1},
    {"self_ns", "self", COLUMN_DURATION},
    SELF_ERROR_COLUMN,
    {"avg_ns", "avg", COLUMN_DURATION, 2},
    {"unfinished", nullptr, COLUMN_PLAIN},
    AT_LEAST_COLUMN,
};

/* The row's share is a fraction of `base_time`. With `is_partial`, the tree comes from a sampled
 * log, which lacks calls: shares and self times would be wrong. `path` is a scratch buffer. */
static void add_row(table_t *table, const tree_node_t *node, uint64_t base_time, bool is_partial,
                    GString *path)
{
    bool is_unfinished = node->count == 0;
    estimate_t total =
        estimate_create(is_unfinished ? node->inclusive_time : node->total, node->variance);
    estimate_t self = is_unfinished || is_partial
                          ? estimate_create(VALUE_UNKNOWN, 0)
                          : estimate_create(node->self, node->variance + node->inner_variance);
    uint64_t shared_time = node->crosses_threads ? node->inclusive_time : total.value;
    double share = fmin((double)shared_time / (double)MAX(base_time, 1), 1);
    uint64_t average =
        is_unfinished ? VALUE_UNKNOWN : get_rounded_average(total.value, node->count);
    unsigned count_style = is_partial                  ? CELL_AT_LEAST
                           : node->has_estimated_count ? CELL_ESTIMATE
                                                       : 0;

    g_string_truncate(path, 0);
    if (!table->writer->human_readable || table->sort != nullptr) {
        tree_append_path(node, path);
    }
    table_add_row(
        table,
        (cell_t[]){
            cell_text(path->str),
            cell_indented(cell_text(site_get_name(node->site)), node->depth - 1),
            cell_number(node->depth - 1),
            cell_with_style(cell_number(node->count), count_style),
            ESTIMATE_CELLS(total, is_unfinished || is_partial ? CELL_AT_LEAST : 0),
            cell_estimated(cell_double_if(base_time > 0 && !is_partial, share), total.error),
            ESTIMATE_CELLS(self, 0),
            cell_with_style(cell_time(average, total.error), is_partial ? CELL_ESTIMATE : 0),
            cell_flag(is_unfinished),
            cell_flag(is_unfinished || is_partial),
        },
        node->depth - 1);
}

static void write_tree(const analysis_t *analysis, table_t *table, const tree_t *tree,
                       bool is_inverted)
{
    g_autoptr(notes_t) notes = notes_new();
    g_autoptr(GString) path = g_string_new(nullptr);
    uint64_t base_time = tree->root->inclusive_time;
    bool has_unfinished = false;

    notes_add_tree(notes, analysis, tree);
    table_begin(table,
                is_inverted ? "Callers: each name's statistics when called from the rows below it"
                            : "Call tree",
                columns, G_N_ELEMENTS(columns), 0);
    for (const tree_node_t *node = tree->root->child; node != nullptr; node = tree_next(node)) {
        /* The callers of a name have their share of that name's time. */
        base_time = is_inverted && node->depth == 1 ? node->total : base_time;
        add_row(table, node, base_time, tree->coverage.sampled.count > 0, path);
        has_unfinished |= node->count == 0;
    }
    if (has_unfinished) {
        notes_add(notes,
                  "A scope with a count of 0 has not ended%s, so its total is only that of the "
                  "calls inside it.",
                  tree->root->crosses_threads ? " on the selected threads" : "");
    }
    if (tree->root->crosses_threads) {
        notes_add(notes, "Some scopes ran on other threads than their parent. The parent's total "
                         "is its own thread's time, and its share includes the other threads'.");
    }
    view_end(analysis, table, notes, tree->root->child != nullptr, "No scope has ended");
}

void view_tree(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(tree_t) tree = tree_compute(analysis);

    write_tree(analysis, table, tree, false);
}

void view_callers(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(tree_t) tree = tree_compute_callers(analysis);

    write_tree(analysis, table, tree, true);
}
