/* The layout of the text format: numbers as text, and which columns fit at what width. */
#ifndef UCSPROF_REPORT_WRITERS_TEXT_LAYOUT_H
#define UCSPROF_REPORT_WRITERS_TEXT_LAYOUT_H

#include "report/writers/writers.h"
#include "text/number_format.h"

constexpr int COLUMN_GAP = 2;

/* Deeper rows show their depth as a number. */
constexpr int MAX_INDENT_LEVELS = 24;
constexpr int INDENT_WIDTH = 2;

typedef struct {
    const column_t *column;
    uint32_t cell_index;
    uint32_t width;
    char title[NUMBER_BUFFER_SIZE];
} shown_column_t;

typedef struct {
    shown_column_t columns[TABLE_COLUMNS_MAX];
    size_t count;
    GString *dropped; /* the titles of the columns that did not fit */
} layout_t;

/* Implements table_writer_t.measure. */
void layout_measure(table_t *table, const cell_t *cells, time_unit_t unit, GString *scratch);

/* With `fit`, drops and narrows columns for the style's width. */
void layout_table(layout_t *layout, const table_t *table, const text_style_t *style, bool fit);

/* Formats a cell that is not text, in ASCII. Follows the convention of text/number_format.h. */
char *layout_format_number(char *cursor, const column_t *column, const cell_t *cell,
                           time_unit_t unit);

/* Writes the indentation for `levels` in a column of `width`. */
char *layout_format_indent(char *cursor, uint32_t levels, uint32_t width);

/* True if `cell` is shown as blank. */
static inline bool layout_is_blank(const column_t *column, const cell_t *cell)
{
    return cell->type == CELL_EMPTY ||
           ((column->flags & COLUMN_OPTIONAL) && column->type != COLUMN_DURATION &&
            (cell->type == CELL_LABEL ? cell->label->size == 0 : cell->number == 0));
}

#endif
