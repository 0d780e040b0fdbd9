/* The "tree" section: the call tree's nodes in preorder. */
#include "analysis/tree.h"
#include "export/html/sections/sections.h"
#include "export/html/timeline/duration_cutoff.h"

constexpr int MAX_NODES = 120000;

static void put_node(page_data_t *data, const tree_node_t *node)
{
    data_begin_array(data, nullptr);
    data_put_site(data, nullptr, node->site);
    data_put_number(data, nullptr, node->depth);
    data_put_number(data, nullptr, node->inclusive_time);
    data_put_number(data, nullptr, node->count);
    data_put_number(data, nullptr, node->total);
    data_put_number(data, nullptr, node->self);
    data_put_number(data, nullptr, get_standard_error(node->variance));
    data_put_number(data, nullptr, get_standard_error(node->variance + node->inner_variance));
    data_end_array(data);
}

/* Past the limit, the nodes with the largest inclusive times are included. A parent's inclusive
 * time is at least its child's, so they form a tree. */
void put_tree_section(page_data_t *data)
{
    g_autoptr(tree_t) tree = tree_compute(data->analysis);
    uint32_t max_depth = 1; /* a deeper node descends from an omitted one */
    size_t node_count = 0;
    duration_cutoff_t cutoff = {};

    for (const tree_node_t *node = tree->root->child; node != nullptr; node = tree_next(node)) {
        duration_cutoff_add(&cutoff, node->inclusive_time);
        node_count++;
    }
    duration_cutoffs_compute(&cutoff, 1, data_begin_section(data, "tree", node_count, MAX_NODES));
    for (const tree_node_t *node = tree->root->child; node != nullptr; node = tree_next(node)) {
        if (node->depth > max_depth) {
            continue;
        }
        max_depth = node->depth;
        if (duration_cutoff_accept(&cutoff, node->inclusive_time)) {
            put_node(data, node);
            max_depth++;
        }
    }
    data_end_array(data);
    data_put_number(data, "inclusiveTime", tree->root->inclusive_time);
    data_put_number(data, "from",
                    MAX(tree->coverage.complete_from_time, data->analysis->selection.from));
    notes_add_tree(data->notes, data->analysis, tree);
    data_end_section(data);
}
