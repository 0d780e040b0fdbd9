/* Computes the call tree for the folded and pprof exports. */
#include "export/stacks/stacks.h"

static const char *explain_empty_tree(const analysis_t *analysis)
{
    const process_t *process = analysis->processes[0].process;
    bool has_log = (process->mode & UCSPROF_MODE_LOG) != 0;

    if (!has_log && !process->has_call_paths) {
        return "UCX's totals have no call paths: record with UCX_PROFILE_MODE=log";
    }
    if (!has_log && analysis_has_range(analysis)) {
        return "a time range needs a log: record with PROFILE_MODE=log,accum";
    }
    return "the selected part of the profile has no scopes";
}

tree_t *stacks_compute(analysis_t *analysis, notes_t *notes, GError **error)
{
    g_autoptr(tree_t) tree = tree_compute(analysis);

    if (tree->root->child == nullptr) {
        g_set_error_literal(error, ANALYSIS_ERROR, 0, explain_empty_tree(analysis));
        return nullptr;
    }
    notes_add_tree(notes, analysis, tree);
    notes_add_run(notes, analysis);
    return g_steal_pointer(&tree);
}
