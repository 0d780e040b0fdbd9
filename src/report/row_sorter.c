/* Sorts the rows of a table among their siblings. */
#include "report/row_sorter.h"

#include "model/numbers.h"

#include <math.h>
#include <string.h>

constexpr size_t TEXT_CHUNK_SIZE = 65536;

struct row_sorter {
    bool reverse;
    GArray *keys;        /* cell_t, of which none is a CELL_LABEL */
    GArray *levels;      /* uint32_t */
    GStringChunk *texts; /* of the keys */
};

row_sorter_t *row_sorter_new(bool reverse)
{
    row_sorter_t *sorter = g_new(row_sorter_t, 1);

    *sorter = (row_sorter_t){reverse, g_array_new(false, false, sizeof(cell_t)),
                             g_array_new(false, false, sizeof(uint32_t)),
                             g_string_chunk_new(TEXT_CHUNK_SIZE)};
    return sorter;
}

void row_sorter_free(row_sorter_t *sorter)
{
    g_array_unref(sorter->keys);
    g_array_unref(sorter->levels);
    g_string_chunk_free(sorter->texts);
    g_free(sorter);
}

void row_sorter_add(row_sorter_t *sorter, cell_t key, uint32_t level)
{
    if (key.type == CELL_LABEL || key.type == CELL_TEXT) {
        key = cell_text(g_string_chunk_insert(sorter->texts,
                                              key.type == CELL_LABEL ? key.label->raw : key.text));
    }
    g_array_append_val(sorter->keys, key);
    g_array_append_val(sorter->levels, level);
}

static long double get_cell_value(const cell_t *cell)
{
    if (cell->type == CELL_DOUBLE) {
        return isnan(cell->real) ? -INFINITY : cell->real;
    }
    return cell->type == CELL_SIGNED ? (long double)cell->integer : (long double)cell->number;
}

static int compare_rows(const void *left, const void *right, void *data)
{
    const row_sorter_t *sorter = data;
    const cell_t *a = &g_array_index(sorter->keys, cell_t, *(const guint *)left);
    const cell_t *b = &g_array_index(sorter->keys, cell_t, *(const guint *)right);
    int sign = sorter->reverse ? -1 : 1;

    if (a->type == CELL_EMPTY || b->type == CELL_EMPTY) {
        return ORDER(a->type == CELL_EMPTY, b->type == CELL_EMPTY);
    }
    if (a->type == CELL_TEXT && b->type == CELL_TEXT) {
        return sign * (g_ascii_strcasecmp(a->text, b->text) ?: strcmp(a->text, b->text));
    }
    return sign * ORDER(get_cell_value(b), get_cell_value(a));
}

static guint find_subtree_end(const row_sorter_t *sorter, guint row)
{
    const uint32_t *levels = (const uint32_t *)sorter->levels->data;
    guint end = row + 1;

    while (end < sorter->levels->len && levels[end] > levels[row]) {
        end++;
    }
    return end;
}

/* Sorts the rows from `start` up to `end`, which are siblings and their descendants, and appends
 * their indices to `order`. */
static void sort_siblings(const row_sorter_t *sorter, size_t top, guint start, guint end,
                          GArray *order)
{
    g_autoptr(GArray) siblings = g_array_new(false, false, sizeof(guint));

    for (guint row = start; row < end; row = find_subtree_end(sorter, row)) {
        g_array_append_val(siblings, row);
    }
    g_array_sort_with_data(siblings, compare_rows, (void *)sorter);
    for (guint i = 0; i < siblings->len && (top == 0 || i < top); i++) {
        guint row = g_array_index(siblings, guint, i);
        guint subtree_end = find_subtree_end(sorter, row);

        g_array_append_val(order, row);
        if (subtree_end > row + 1) {
            sort_siblings(sorter, top, row + 1, subtree_end, order);
        }
    }
}

GArray *row_sorter_sort(const row_sorter_t *sorter, size_t top)
{
    GArray *order = g_array_new(false, false, sizeof(guint));

    sort_siblings(sorter, top, 0, sorter->levels->len, order);
    return order;
}
