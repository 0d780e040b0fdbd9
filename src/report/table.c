/* Passes a table's rows to its writer: directly, or buffered to be sorted and measured. */
#include "report/table.h"

#include "text/number_format.h"

#include <string.h>

#define TABLE_ERROR g_quark_from_static_string("table")

static void free_label(void *data)
{
    label_t *label = data;

    g_free(label->raw);
    g_free(label->escaped);
    g_free(label);
}

table_t *table_new(table_writer_t *writer)
{
    table_t *table = g_new0(table_t, 1);

    table->writer = writer;
    table->cells = g_array_new(false, false, sizeof(cell_t));
    table->levels = g_array_new(false, false, sizeof(uint32_t));
    table->sibling_counts = g_array_new(false, true, sizeof(size_t));
    table->labels = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, free_label);
    table->notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return table;
}

bool table_close(table_t *table)
{
    bool is_complete = !table->writer->failed;

    table->writer->close(table->writer);
    g_array_unref(table->cells);
    g_array_unref(table->levels);
    g_array_unref(table->sibling_counts);
    g_hash_table_unref(table->labels);
    g_hash_table_unref(table->notes);
    g_clear_error(&table->error);
    g_free(table);
    return is_complete;
}

const label_t *table_intern_label(table_t *table, const char *text)
{
    label_t *label = g_hash_table_lookup(table->labels, text);

    if (label == nullptr) {
        g_autoptr(GString) escaped = g_string_new(nullptr);

        label = g_new0(label_t, 1);
        table->writer->escape(text, escaped, &label->width);
        label->raw = g_strdup(text);
        label->size = (uint32_t)escaped->len;
        label->escaped =
            memcpy(g_malloc0(escaped->len + LABEL_PADDING), escaped->str, escaped->len);
        g_hash_table_insert(table->labels, label->raw, label);
    }
    return label;
}

void table_write_message(table_t *table, message_kind_t kind, const char *format, ...)
{
    g_autofree char *text = nullptr;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (table->error == nullptr &&
        (kind != MESSAGE_NOTE || g_hash_table_add(table->notes, g_strdup(text)))) {
        table->writer->message(table->writer, kind, text);
    }
}

/* --- The sort column --- */

static bool matches_key(const char *requested, const char *name, const char *suffix)
{
    g_autofree char *typed = g_strconcat(requested, suffix, nullptr);

    return name != nullptr && g_ascii_strcasecmp(g_strdelimit(typed, "- ", '_'), name) == 0;
}

/* The index of the column to sort by, or -1. */
static int find_column(const table_t *table)
{
    g_autofree char *requested = g_strstrip(g_strdup(table->sort));

    for (size_t i = 0; i < table->column_count; i++) {
        const column_t *column = &table->columns[i];

        if (matches_key(requested, column->key, "") || matches_key(requested, column->key, "_ns") ||
            (column->title != nullptr && g_ascii_strcasecmp(requested, column->title) == 0)) {
            return (int)i;
        }
    }
    return -1;
}

void table_check(table_t *table, const column_t *columns, size_t count, unsigned flags)
{
    g_autoptr(GString) keys = g_string_new(nullptr);

    g_assert(count <= TABLE_COLUMNS_MAX);
    table->columns = columns;
    table->column_count = count;
    table->flags = flags;
    if (table->error != nullptr) {
        return;
    }
    if ((table->flags & TABLE_STREAMING) && (table->sort || table->reverse || table->top > 0)) {
        g_set_error_literal(&table->error, TABLE_ERROR, 0,
                            "a log stays in order of time: to shorten it, use --last or a range");
    } else if (table->sort != nullptr && find_column(table) < 0) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].key != nullptr) {
                g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", table->columns[i].key);
            }
        }
        g_set_error(&table->error, TABLE_ERROR, 0, "cannot sort by '%s': the columns are %s",
                    table->sort, keys->str);
    }
}

/* --- Filling --- */

void table_begin(table_t *table, const char *title, const column_t *columns, size_t count,
                 unsigned flags)
{
    table_check(table, columns, count, flags);
    table->omitted_count = 0;
    g_array_set_size(table->cells, 0);
    g_array_set_size(table->levels, 0);
    g_array_set_size(table->sibling_counts, 0);
    memset(table->metrics, 0, sizeof(table->metrics));
    table->measured_count = 0;
    table->row_mode =
        !(flags & TABLE_STREAMING) && (table->writer->human_readable || table_is_sorted(table))
            ? ROWS_BUFFERED
            : ROWS_WRITTEN;
    if (title != nullptr) {
        table_write_message(table, MESSAGE_TITLE, "%s", title);
    }
    if (table->row_mode == ROWS_WRITTEN && table->error == nullptr) {
        table->writer->begin(table->writer, table);
    }
}

/* Counts a row that arrives in its final order. True if it or an ancestor is past table->top. */
static bool is_past_top(table_t *table, uint32_t level)
{
    g_array_set_size(table->sibling_counts, level + 1);
    g_array_index(table->sibling_counts, size_t, level)++;
    for (uint32_t i = 0; i <= level; i++) {
        if (g_array_index(table->sibling_counts, size_t, i) > table->top) {
            return true;
        }
    }
    return false;
}

/* Copies a row, and interns the text of the columns that have one of `flags`; of all if that is 0.
 */
static void copy_row(table_t *table, const cell_t *cells, unsigned flags, cell_t *copy)
{
    for (size_t i = 0; i < table->column_count; i++) {
        copy[i] = cells[i];
        if (cells[i].type == CELL_TEXT && (flags == 0 || (table->columns[i].flags & flags))) {
            copy[i].label = table_intern_label(table, cells[i].text);
            copy[i].type = CELL_LABEL;
        }
    }
}

[[gnu::noinline]] static void measure_row(table_t *table, const cell_t *cells)
{
    cell_t copy[TABLE_COLUMNS_MAX];

    copy_row(table, cells, COLUMN_OPTIONAL | COLUMN_VARYING, copy);
    table->writer->measure(table->writer, table, copy);
    table->measured_count++;
}

[[gnu::noinline]] static void buffer_row(table_t *table, const cell_t *cells, uint32_t level)
{
    cell_t copy[TABLE_COLUMNS_MAX];

    copy_row(table, cells, 0, copy);
    g_array_append_val(table->levels, level);
    g_array_append_vals(table->cells, copy, (guint)table->column_count);
}

static inline void dispatch_row(table_t *table, const cell_t *cells, uint32_t level)
{
    if (table->row_mode == ROWS_WRITTEN) {
        table->writer->row(table->writer, cells);
    } else if (table->row_mode == ROWS_MEASURED) {
        measure_row(table, cells);
    } else if (table->row_mode == ROWS_SORTED) {
        /* Without a column, --reverse reverses the view's own order. */
        row_sorter_add(table->sorter,
                       table->sort_column >= 0 ? cells[table->sort_column]
                                               : cell_signed(-(int64_t)table->sorted_count),
                       level);
        table->sorted_count++;
    } else {
        buffer_row(table, cells, level);
    }
}

void table_add_row(table_t *table, const cell_t *cells, uint32_t level)
{
    if (table->error != nullptr ||
        (table->top > 0 && !table_is_sorted(table) && is_past_top(table, level))) {
        table->omitted_count++;
    } else {
        dispatch_row(table, cells, level);
    }
}

/* Returns the indices of the rows to show, in order. */
static GArray *sort_rows(table_t *table, size_t row_count, row_provider_t *add_row,
                         const void *data)
{
    GArray *order;

    table->row_mode = ROWS_SORTED;
    table->sorter = row_sorter_new(table->reverse);
    table->sort_column = table->sort != nullptr ? find_column(table) : -1;
    table->sorted_count = 0;
    for (size_t i = 0; i < row_count; i++) {
        add_row(table, i, data);
    }
    order = row_sorter_sort(table->sorter, table->top);
    g_clear_pointer(&table->sorter, row_sorter_free);
    table->omitted_count += row_count - order->len;
    return order;
}

/* Adds the rows of `order` in `mode`, or all `row_count` rows if `order` is nullptr. */
static void run_pass(table_t *table, row_mode_t mode, const GArray *order, size_t row_count,
                     row_provider_t *add_row, const void *data)
{
    table->row_mode = mode;
    g_array_set_size(table->sibling_counts, 0);
    for (size_t i = 0; i < (order != nullptr ? order->len : row_count) && !table->writer->failed;
         i++) {
        add_row(table, order != nullptr ? g_array_index(order, guint, i) : i, data);
    }
}

void table_add_rows(table_t *table, size_t row_count, row_provider_t *add_row, const void *data)
{
    g_autoptr(GArray) order = nullptr;

    if (table->error != nullptr) {
        return;
    }
    if (table->row_mode == ROWS_BUFFERED) {
        size_t omitted_count;

        order = table_is_sorted(table) ? sort_rows(table, row_count, add_row, data) : nullptr;
        omitted_count = table->omitted_count;
        if (table->writer->human_readable) {
            run_pass(table, ROWS_MEASURED, order, row_count, add_row, data);
        }
        table->omitted_count = omitted_count; /* the next pass counts the same rows again */
        table->writer->begin(table->writer, table);
    }
    run_pass(table, ROWS_WRITTEN, order, row_count, add_row, data);
}

static void add_buffered_row(table_t *table, size_t index, const void *)
{
    dispatch_row(table, &g_array_index(table->cells, cell_t, index * table->column_count),
                 g_array_index(table->levels, uint32_t, index));
}

void table_end(table_t *table)
{
    table_writer_t *writer = table->writer;

    if (table->error != nullptr) {
        return;
    }
    if (table->row_mode == ROWS_BUFFERED) {
        table_add_rows(table, table->levels->len, add_buffered_row, nullptr);
    }
    writer->end(writer);
    if (table->omitted_count > 0 && writer->human_readable) {
        table_write_message(
            table, MESSAGE_NOTE, "%s more row%s left out: --top sets how many a view shows.",
            COUNT_TEXT(table->omitted_count), table->omitted_count == 1 ? " is" : "s are");
    }
}
