/* Formats the numbers of the text format, measures columns, and fits them to a terminal. */
#include "report/writers/text_layout.h"

#include "text/escape.h"

#include <math.h>
#include <string.h>

/* Columns are dropped before text is truncated below PREFERRED_TEXT_WIDTH. Text is never truncated
 * below MIN_TEXT_WIDTH.
 */
constexpr int PREFERRED_TEXT_WIDTH = 20;
constexpr int MIN_TEXT_WIDTH = 8;

static const struct {
    const char *name;
    unsigned decimals;
} units[] = {[TIME_UNIT_SEC] = {"sec", 9},
             [TIME_UNIT_MSEC] = {"msec", 6},
             [TIME_UNIT_USEC] = {"usec", 3},
             [TIME_UNIT_NSEC] = {"nsec", 0}};

static bool is_time(const column_t *column)
{
    return column->type == COLUMN_DURATION || column->type == COLUMN_TIMESTAMP;
}

static char *put_time(char *cursor, const column_t *column, uint64_t ns, time_unit_t unit)
{
    if (unit != TIME_UNIT_AUTO) {
        return format_fixed(cursor, ns, units[unit].decimals);
    }
    return column->type == COLUMN_TIMESTAMP ? format_timestamp(cursor, ns)
                                            : format_duration(cursor, ns);
}

static char *put_double(char *cursor, const column_t *column, double real)
{
    switch (column->type) {
    case COLUMN_THROUGHPUT:
        return stpcpy(format_bytes(cursor, (uint64_t)fmin(real, 0x1p63)), "/s");
    case COLUMN_CHANGE:
        *cursor = '+';
        return format_percent(cursor + (real >= 0.0005), real);
    case COLUMN_SHARE:
        return format_percent(cursor, real);
    default:
        return cursor + strlen(g_ascii_formatd(cursor, NUMBER_BUFFER_SIZE - 2, "%.10g", real));
    }
}

char *layout_format_number(char *cursor, const column_t *column, const cell_t *cell,
                           time_unit_t unit)
{
    uint64_t number = cell->number;

    if (cell->style & (CELL_AT_LEAST | CELL_ESTIMATE)) {
        cursor = stpcpy(cursor, cell->style & CELL_AT_LEAST ? ">=" : "~");
    }
    if (is_time(column)) {
        return put_time(cursor, column, number, unit);
    }
    if (cell->type == CELL_DOUBLE) {
        return put_double(cursor, column, cell->real);
    }
    if (cell->type == CELL_FLAG) {
        return stpcpy(cursor, number != 0 ? "yes" : "no");
    }
    if (cell->type == CELL_SIGNED && cell->integer < 0) {
        *cursor++ = '-';
        number = -number;
    }
    return column->type == COLUMN_COUNT   ? format_count(cursor, number)
           : column->type == COLUMN_HEX   ? format_hex(cursor, number)
           : column->type == COLUMN_BYTES ? format_bytes(cursor, number)
                                          : format_integer(cursor, number);
}

char *layout_format_indent(char *cursor, uint32_t levels, uint32_t width)
{
    uint32_t max_levels =
        MIN(MAX_INDENT_LEVELS, (MAX(width, PREFERRED_TEXT_WIDTH) - 14) / INDENT_WIDTH);

    memset(cursor, ' ', MAX_INDENT_LEVELS * INDENT_WIDTH);
    if (levels <= max_levels) {
        return cursor + levels * INDENT_WIDTH;
    }
    cursor += max_levels * INDENT_WIDTH;
    *cursor++ = '[';
    return stpcpy(format_integer(cursor, levels), "] ");
}

static uint32_t measure_cell(const column_t *column, const cell_t *cell, time_unit_t unit,
                             GString *scratch)
{
    char text[2 * NUMBER_BUFFER_SIZE];

    if (cell->type != CELL_LABEL && cell->type != CELL_TEXT) {
        return (uint32_t)(layout_format_number(text, column, cell, unit) - text);
    }
    return (uint32_t)(layout_format_indent(text, cell->indent, UINT32_MAX) - text) +
           (cell->type == CELL_LABEL ? cell->label->width
                                     : escape_terminal(cell->text, g_string_truncate(scratch, 0)));
}

void layout_measure(table_t *table, const cell_t *cells, time_unit_t unit, GString *scratch)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const column_t *column = &table->columns[i];
        column_metrics_t *metrics = &table->metrics[i];

        if (table->measured_count == 0) {
            metrics->first = cells[i];
        }
        metrics->varies |=
            cells[i].type != metrics->first.type || cells[i].number != metrics->first.number;
        if (column->title != nullptr && !layout_is_blank(column, &cells[i])) {
            uint32_t width = measure_cell(column, &cells[i], unit, scratch);

            metrics->has_value |= cells[i].number != 0;
            metrics->width = MAX(metrics->width, width);
        }
    }
}

static bool is_informative(const column_t *column, const column_metrics_t *metrics)
{
    return (metrics->has_value || !(column->flags & COLUMN_OPTIONAL)) &&
           (metrics->varies || !(column->flags & COLUMN_VARYING));
}

static uint32_t get_capped_width(const shown_column_t *shown, uint32_t cap)
{
    return shown->column->type == COLUMN_TEXT ? MIN(shown->width, cap) : shown->width;
}

/* The table's width if no text column is wider than `cap`. */
static size_t get_total_width(const layout_t *layout, uint32_t cap)
{
    size_t width = 0;

    for (size_t i = 0; i < layout->count; i++) {
        width += get_capped_width(&layout->columns[i], cap) + (i > 0 ? COLUMN_GAP : 0);
    }
    return width;
}

static bool drop_column(layout_t *layout)
{
    shown_column_t *end = layout->columns + layout->count;
    shown_column_t *victim = layout->columns;

    for (shown_column_t *shown = layout->columns; shown < end; shown++) {
        victim = shown->column->drop_priority >= victim->column->drop_priority ? shown : victim;
    }
    if (victim->column->drop_priority == 0) {
        return false;
    }
    g_string_prepend(layout->dropped, layout->dropped->len > 0 ? ", " : "");
    g_string_prepend(layout->dropped, victim->column->title);
    memmove(victim, victim + 1, (size_t)(end - victim - 1) * sizeof(*victim));
    layout->count--;
    return true;
}

static void fit_columns(layout_t *layout, uint32_t width)
{
    uint32_t preferred_width = MAX(PREFERRED_TEXT_WIDTH, width / 4);
    uint32_t cap = width;

    while (get_total_width(layout, preferred_width) > width && drop_column(layout)) {
    }
    while (cap > MIN_TEXT_WIDTH && get_total_width(layout, cap) > width) {
        cap--;
    }
    for (size_t i = 0; i < layout->count; i++) {
        layout->columns[i].width = get_capped_width(&layout->columns[i], cap);
    }
}

void layout_table(layout_t *layout, const table_t *table, const text_style_t *style, bool fit)
{
    layout->count = 0;
    g_string_truncate(layout->dropped, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        const column_t *column = &table->columns[i];
        shown_column_t *shown = &layout->columns[layout->count];
        bool has_unit = is_time(column) && style->unit != TIME_UNIT_AUTO;

        if (column->title == nullptr) {
            continue;
        }
        *shown = (shown_column_t){column, (uint32_t)i, 0, ""};
        g_snprintf(shown->title, sizeof(shown->title), has_unit ? "%s (%s)" : "%s%s", column->title,
                   has_unit ? units[style->unit].name : "");
        shown->width =
            MAX(MAX(column->width, table->metrics[i].width), (uint32_t)strlen(shown->title));
        layout->count +=
            (table->flags & TABLE_STREAMING) || is_informative(column, &table->metrics[i]);
    }
    if (fit && style->width > 0) {
        fit_columns(layout, style->width);
    }
}
