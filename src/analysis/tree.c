/* Merges the call paths of threads into one tree, and inverts it. */
#include "analysis/tree.h"

#include "analysis/totals_source.h"
#include "model/path.h"

constexpr int CALLERS_DEPTH_MAX = 32;

typedef struct {
    tree_node_t node;
    const char *name;
    /* In the inverted tree: how many calls that this node counts enclose the current position of
     * the walk. */
    uint32_t enclosing_count;
} tree_entry_t;

typedef struct {
    const analysis_t *analysis;
    tree_node_t *root;
    GHashTable *entries; /* tree_entry_t, by parent and name */
    bool is_truncated;
} tree_builder_t;

static guint hash_entry(const void *key)
{
    const tree_entry_t *entry = key;
    uint64_t sum = (uintptr_t)entry->node.parent * UINT64_C(31) + (uintptr_t)entry->name;

    return (guint)(sum * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean is_same_entry(const void *left, const void *right)
{
    const tree_entry_t *a = left;
    const tree_entry_t *b = right;

    return a->node.parent == b->node.parent && a->name == b->name;
}

static tree_builder_t create_builder(const analysis_t *analysis)
{
    return (tree_builder_t){analysis, g_malloc0(sizeof(tree_entry_t)),
                            .entries = g_hash_table_new(hash_entry, is_same_entry)};
}

/* Finds or adds a child. Past a limit, returns a SITE_OTHER node, which may be `parent` itself. */
static tree_node_t *get_child(tree_builder_t *builder, tree_node_t *parent, const site_t *site)
{
    tree_entry_t key = {{site, parent, .sibling = parent->child, .depth = parent->depth + 1},
                        .name = site_get_name(site)};
    tree_entry_t *entry = g_hash_table_lookup(builder->entries, &key);

    if (entry != nullptr) {
        return &entry->node;
    }
    if (site->index != SITE_OTHER && (key.node.depth >= TREE_DEPTH_MAX ||
                                      g_hash_table_size(builder->entries) >= TREE_NODES_MAX)) {
        builder->is_truncated = true;
        return parent->site != nullptr && parent->site->index == SITE_OTHER
                   ? parent
                   : get_child(builder, parent, builder->analysis->profile->sites[SITE_OTHER]);
    }
    if (parent->depth == TREE_DEPTH_MAX) {
        return parent;
    }
    entry = g_memdup2(&key, sizeof(key));
    parent->child = &entry->node;
    g_hash_table_add(builder->entries, entry);
    return &entry->node;
}

/* Finds or adds the node of an inherited path. `link` is nullptr for the empty one. */
static tree_node_t *get_inherited_node(tree_builder_t *builder, const path_link_t *link)
{
    return link != nullptr
               ? get_child(builder, get_inherited_node(builder, link->outer), link->scope)
               : builder->root;
}

static void add_paths(const thread_context_t *context, const GArray *paths, void *data)
{
    tree_builder_t *builder = data;
    g_autofree tree_node_t **nodes = g_new(tree_node_t *, paths->len);

    nodes[0] = builder->root;
    for (guint i = 1; i < paths->len; i++) {
        const path_node_t *path = &g_array_index(paths, path_node_t, i);
        tree_node_t *parent = nodes[path->parent];
        tree_node_t *node;

        /* The scopes on an inherited path are counted by the thread that ran them. */
        if (site_is_path(path->site)) {
            nodes[i] = get_inherited_node(
                builder, profile_find_path(builder->analysis->profile, path->site));
            nodes[i]->crosses_threads = parent->crosses_threads = true;
            continue;
        }
        node = nodes[i] = get_child(builder, parent, path->site);
        node->count += path->count;
        node->total += node != parent ? path->total : 0;
        node->self += path->self;
        node->variance += path->variance;
        node->has_estimated_count |= context->process->is_sampled && path->variance > 0;
        parent->inner_variance += node != parent ? path->variance : 0;
    }
}

static void free_subtree(tree_node_t *node)
{
    for (tree_node_t *child = node->child, *next; child != nullptr; child = next) {
        next = child->sibling;
        free_subtree(child);
    }
    g_free(node);
}

static int compare_by_inclusive_time(const void *left, const void *right)
{
    const tree_node_t *a = *(tree_node_t *const *)left;
    const tree_node_t *b = *(tree_node_t *const *)right;

    return ORDER(a->inclusive_time, b->inclusive_time) ?: ORDER(b->site->index, a->site->index);
}

/* Makes `children` the children of `node`, in descending order. */
static void link_children(tree_node_t *node, GPtrArray *children)
{
    g_ptr_array_sort(children, compare_by_inclusive_time);
    node->child = nullptr;
    for (guint i = 0; i < children->len; i++) {
        tree_node_t *child = children->pdata[i];

        child->sibling = node->child;
        node->child = child;
    }
}

/* Computes the inclusive times below `node`, sorts the children, and frees each subtree without a
 * finished call on a selected path. `is_selected` says whether an ancestor's name is selected.
 * Returns whether `node` remains. */
static bool prune_subtree(const analysis_t *analysis, tree_node_t *node, bool is_selected,
                          bool is_inverted)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    uint64_t covered_time = node->self;

    is_selected |= node->site != nullptr && analysis->is_site_selected[node->site->index];
    for (tree_node_t *child = node->child, *next; child != nullptr; child = next) {
        bool remains = prune_subtree(analysis, child, is_selected, is_inverted);

        next = child->sibling;
        covered_time += child->inclusive_time;
        node->crosses_threads |= child->crosses_threads;
        node->variance += !is_inverted && node->count == 0 ? child->variance : 0;
        if (remains) {
            g_ptr_array_add(children, child);
        } else {
            free_subtree(child);
        }
    }
    node->inclusive_time = is_inverted             ? node->total
                           : node->crosses_threads ? covered_time
                                                   : MAX(node->total, covered_time);
    link_children(node, children);
    return node->child != nullptr || (is_selected && node->count > 0);
}

static tree_t *finish_tree(tree_builder_t *builder, coverage_t coverage, bool is_inverted)
{
    tree_t *tree = g_new(tree_t, 1);

    *tree = (tree_t){builder->root, builder->is_truncated || coverage.lacks_paths, coverage};
    g_hash_table_unref(builder->entries);
    prune_subtree(builder->analysis, tree->root, false, is_inverted);
    return tree;
}

tree_t *tree_compute(const analysis_t *analysis)
{
    tree_builder_t builder = create_builder(analysis);
    totals_visitor_t visitor = {.on_paths = add_paths, .data = &builder};

    return finish_tree(&builder, totals_visit_all(analysis, &visitor), false);
}

/* Adds `node` and its descendants to each chain of callers that they have. A chain that an
 * enclosing call has too gets no more total time, because that call's total covers it. */
static void add_callers(tree_builder_t *builder, const tree_node_t *node)
{
    tree_node_t *chain = builder->root;
    const tree_node_t *caller =
        builder->analysis->is_site_selected[node->site->index] ? node : nullptr;

    for (; caller != nullptr && caller->site != nullptr && chain->depth < CALLERS_DEPTH_MAX;
         caller = caller->parent) {
        tree_node_t *next = get_child(builder, chain, caller->site);
        tree_entry_t *entry = (tree_entry_t *)next;

        if (next == chain) {
            break;
        }
        chain = next;
        chain->count += node->count;
        chain->has_estimated_count |= node->has_estimated_count;
        chain->self += node->self;
        chain->total += entry->enclosing_count == 0 ? node->total : 0;
        chain->inner_variance += node->inner_variance;
        chain->variance += entry->enclosing_count == 0 ? node->variance : 0;
        entry->enclosing_count += node->count > 0;
    }
    for (const tree_node_t *child = node->child; child != nullptr; child = child->sibling) {
        add_callers(builder, child);
    }
    for (; chain != builder->root; chain = chain->parent) {
        ((tree_entry_t *)chain)->enclosing_count -= node->count > 0;
    }
}

tree_t *tree_compute_callers(const analysis_t *analysis)
{
    g_autoptr(tree_t) tree = tree_compute(analysis);
    tree_builder_t builder = create_builder(analysis);

    builder.is_truncated = tree->is_truncated;
    for (const tree_node_t *top = tree->root->child; top != nullptr; top = top->sibling) {
        add_callers(&builder, top);
    }
    return finish_tree(&builder, tree->coverage, true);
}

void tree_free(tree_t *tree)
{
    free_subtree(tree->root);
    g_free(tree);
}

tree_node_t *tree_next(const tree_node_t *node)
{
    if (node->child != nullptr) {
        return node->child;
    }
    while (node != nullptr && node->sibling == nullptr) {
        node = node->parent;
    }
    return node != nullptr ? node->sibling : nullptr;
}

void tree_append_path(const tree_node_t *node, GString *path)
{
    if (node->depth > 1) {
        tree_append_path(node->parent, path);
        g_string_append_c(path, ';');
    }
    if (node->site != nullptr) {
        g_string_append(path, site_get_name(node->site));
    }
}
