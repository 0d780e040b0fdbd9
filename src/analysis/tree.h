/* The call tree, merged by name across the selected threads and processes. */
#ifndef UCSPROF_ANALYSIS_TREE_H
#define UCSPROF_ANALYSIS_TREE_H

#include "analysis/coverage.h"
#include "analysis/log_paths.h"

/* No node is deeper than TREE_DEPTH_MAX, so a recursive walk is safe. */
typedef struct tree_node tree_node_t;
struct tree_node {
    const site_t *site; /* the first seen with this name and parent; nullptr for the root */
    tree_node_t *parent;
    tree_node_t *child; /* the first; siblings are in descending order of inclusive_time */
    tree_node_t *sibling;
    uint32_t depth;           /* 0 for the root */
    bool has_estimated_count; /* `count` is extrapolated from a sample */
    /* It is on an inherited path, or encloses one. The calls below it and its own `total` then
     * cover different times, and inclusive_time is always `self` plus the children's. */
    bool crosses_threads;
    uint64_t count; /* of finished calls: 0 for a scope that is still open */
    uint64_t total;
    uint64_t self;
    uint64_t inclusive_time; /* `total`, or if larger, `self` plus the children's inclusive times */
    double variance;         /* of `total`; if `count` is 0, of inclusive_time; 0 if exact */
    double inner_variance;   /* of the children's totals, which adds to that of `self` */
};

typedef struct {
    tree_node_t *root;
    bool is_truncated; /* it reached TREE_DEPTH_MAX or TREE_NODES_MAX */
    coverage_t coverage;
} tree_t;

/* If names are selected, only the paths through them remain. */
tree_t *tree_compute(const analysis_t *analysis);

/* The inverted tree: each selected name, and below it its callers, with its statistics when called
 * along that chain. */
tree_t *tree_compute_callers(const analysis_t *analysis);

void tree_free(tree_t *tree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tree_t, tree_free)

/* The node after `node` in preorder, or nullptr. */
tree_node_t *tree_next(const tree_node_t *node);

/* Appends the names from the top level down to `node`, joined by `;`. */
void tree_append_path(const tree_node_t *node, GString *path);

#endif
