/* The text format: tables and messages for a terminal. */
#include "report/writers/label_output.h"
#include "report/writers/text_layout.h"
#include "text/escape.h"

#define BOLD  "\033[1m"
#define DIM   "\033[2m"
#define RED   "\033[1;31m"
#define GREEN "\033[32m"
#define CYAN  "\033[1;36m"
#define PLAIN "\033[0m"

#define ELLIPSIS "..."
constexpr int ELLIPSIS_WIDTH = 3;

typedef enum {
    AFTER_NOTHING,
    AFTER_TITLE,
    AFTER_TABLE,
    AFTER_FINDING,
    AFTER_PROSE
} previous_output_t;

typedef struct {
    table_writer_t writer;
    text_style_t style;
    layout_t layout;
    bool is_streaming;
    bool is_card;
    previous_output_t after;
    GString *text;
    buffer_t buffer;
} text_writer_t;

/* A line being written. Spaces stay pending until text follows, so that no line has trailing ones.
 */
typedef struct {
    char *cursor;
    uint32_t width; /* without the pending spaces */
    uint32_t pending_spaces;
} line_t;

static inline void put_pending_spaces(text_writer_t *text, line_t *line)
{
    line->width += line->pending_spaces;
    for (; G_UNLIKELY(line->pending_spaces > 32); line->pending_spaces -= 32) {
        line->cursor = buffer_check(&text->buffer, (char *)memset(line->cursor, ' ', 32) + 32);
    }
    memset(line->cursor, ' ', 32);
    line->cursor += line->pending_spaces;
    line->pending_spaces = 0;
}

static inline uint32_t get_remaining_width(const text_writer_t *text, const line_t *line)
{
    uint32_t used = line->width + line->pending_spaces;

    return text->style.width == 0 ? UINT32_MAX : text->style.width - MIN(used, text->style.width);
}

static inline void end_line(text_writer_t *text, const line_t *line)
{
    *line->cursor = '\n';
    text->buffer.cursor = buffer_check(&text->buffer, line->cursor + 1);
}

/* Skips as many characters as fit in *width columns, and sets *width to their width. */
static const char *skip_width(const char *cursor, uint32_t *width)
{
    uint32_t skipped_width = 0;

    for (;
         *cursor != '\0' && skipped_width + get_character_width(g_utf8_get_char(cursor)) <= *width;
         cursor = g_utf8_next_char(cursor)) {
        skipped_width += get_character_width(g_utf8_get_char(cursor));
    }
    *width = skipped_width;
    return cursor;
}

[[gnu::noinline]] static line_t put_truncated(text_writer_t *text, line_t line,
                                              const label_t *label, uint32_t available_width,
                                              bool at_start)
{
    uint32_t ellipsis_width = MIN(available_width, ELLIPSIS_WIDTH);
    /* One more column is skipped, in case a wide character spans the cut. */
    uint32_t width = at_start ? label->width - (available_width - ellipsis_width) + 1
                              : available_width - ellipsis_width;
    const char *cut = skip_width(label->escaped, &width);

    if (at_start) {
        line.cursor = mempcpy(line.cursor, ELLIPSIS, ellipsis_width);
        line.cursor = buffer_add(&text->buffer, line.cursor, cut, strlen(cut));
        width = label->width - width;
    } else {
        line.cursor =
            buffer_add(&text->buffer, line.cursor, label->escaped, (size_t)(cut - label->escaped));
        line.cursor = mempcpy(line.cursor, ELLIPSIS, ellipsis_width);
    }
    line.width += width + ellipsis_width;
    return line;
}

static inline const char *get_cell_color(const text_writer_t *text, const column_t *column,
                                         const cell_t *cell)
{
    if (G_LIKELY(!text->style.color)) {
        return nullptr;
    }
    if (cell->style & (CELL_BAD | CELL_GOOD)) {
        return cell->style & CELL_BAD ? RED : GREEN;
    }
    return (cell->style & CELL_FAINT) || (column->flags & COLUMN_DIM) ? DIM : nullptr;
}

static inline void put_color(line_t *line, const char *color, const char *code)
{
    if (color != nullptr) {
        line->cursor = stpcpy(line->cursor, code);
    }
}

static inline void put_text(text_writer_t *text, line_t *line, const shown_column_t *shown,
                            const cell_t *cell, const label_t *label)
{
    const char *color = get_cell_color(text, shown->column, cell);
    /* A streaming table was not measured, so its text may shift the next column. */
    uint32_t available_width =
        MIN(get_remaining_width(text, line), text->is_streaming ? UINT32_MAX : shown->width);

    if (available_width == 0 || (label->size == 0 && cell->indent == 0)) {
        return;
    }
    put_pending_spaces(text, line);
    if (cell->indent > 0) {
        bool fits =
            text->style.width == 0 || label->width + INDENT_WIDTH * cell->indent <= available_width;
        char *end =
            layout_format_indent(line->cursor, cell->indent, fits ? UINT32_MAX : available_width);
        uint32_t width = MIN((uint32_t)(end - line->cursor), available_width);

        line->cursor += width;
        line->width += width;
        available_width -= width;
    }
    put_color(line, color, color);
    if (G_LIKELY(label->width <= available_width)) {
        line->cursor = buffer_add_label(&text->buffer, line->cursor, label);
        line->width += label->width;
    } else {
        *line = put_truncated(text, *line, label, available_width,
                              shown->column->flags & COLUMN_CUT_START);
    }
    put_color(line, color, PLAIN);
}

[[gnu::noinline]] static line_t put_unescaped(text_writer_t *text, line_t line,
                                              const shown_column_t *shown, const cell_t *cell)
{
    label_t label = {.width = escape_terminal(cell->text, g_string_truncate(text->text, 0))};

    label.size = (uint32_t)text->text->len;
    label.escaped = text->text->str;
    put_text(text, &line, shown, cell, &label);
    return line;
}

/* Right-aligns the number at column `end`. Omits it if it does not fit in the line. */
static inline void put_number(text_writer_t *text, line_t *line, const shown_column_t *shown,
                              const cell_t *cell, uint32_t end)
{
    const char *color = get_cell_color(text, shown->column, cell);
    char digits[2 * NUMBER_BUFFER_SIZE];
    uint32_t size =
        (uint32_t)(layout_format_number(digits, shown->column, cell, text->style.unit) - digits);
    uint32_t start = line->width + line->pending_spaces;

    line->pending_spaces += end > start + size ? end - start - size : 0;
    if (size > get_remaining_width(text, line)) {
        return;
    }
    put_pending_spaces(text, line);
    put_color(line, color, color);
    memcpy(line->cursor, digits, NUMBER_BUFFER_SIZE);
    line->cursor += size;
    line->width += size;
    put_color(line, color, PLAIN);
}

/* The column starts at `start`, unless the previous one has overflowed. */
[[gnu::always_inline]] static inline void put_cell(text_writer_t *text, line_t *line,
                                                   const shown_column_t *shown, const cell_t *cell,
                                                   uint32_t start)
{
    if (layout_is_blank(shown->column, cell)) {
        return;
    }
    line->pending_spaces = MAX(start, line->width + (start > 0 ? COLUMN_GAP : 0)) - line->width;
    if (cell->type == CELL_LABEL) {
        put_text(text, line, shown, cell, cell->label);
    } else if (cell->type == CELL_TEXT) {
        *line = put_unescaped(text, *line, shown, cell);
    } else {
        put_number(text, line, shown, cell, text->is_card ? 0 : start + shown->width);
    }
}

static void write_row(table_writer_t *writer, const cell_t *cells)
{
    text_writer_t *text = (text_writer_t *)writer;
    const shown_column_t *end = text->layout.columns + text->layout.count;
    line_t line = {text->buffer.cursor, 0, 0};
    uint32_t start = 0;

    for (const shown_column_t *shown = text->layout.columns; shown < end; shown++) {
        put_cell(text, &line, shown, &cells[shown->cell_index], start);
        start += shown->width + COLUMN_GAP;
    }
    end_line(text, &line);
}

static void write_card(table_writer_t *writer, const cell_t *cells)
{
    text_writer_t *text = (text_writer_t *)writer;
    uint32_t start = 0;

    for (size_t i = 0; i < text->layout.count; i++) {
        start = MAX(start, (uint32_t)strlen(text->layout.columns[i].title) + COLUMN_GAP);
    }
    for (size_t i = 0; i < text->layout.count; i++) {
        const shown_column_t *shown = &text->layout.columns[i];
        line_t line = {text->buffer.cursor, (uint32_t)strlen(shown->title), 0};

        if (cells[shown->cell_index].type != CELL_EMPTY) {
            line.cursor = stpcpy(line.cursor, shown->title);
            put_cell(text, &line, shown, &cells[shown->cell_index], start);
            end_line(text, &line);
        }
    }
}

/* Writes the titles, or with `rule` the dashes below them. */
static void put_header(text_writer_t *text, bool rule)
{
    const char *color = !text->style.color ? nullptr : rule ? DIM : BOLD;
    line_t line = {text->buffer.cursor, 0, 0};

    put_color(&line, color, color);
    for (size_t i = 0; i < text->layout.count; i++) {
        const shown_column_t *shown = &text->layout.columns[i];
        uint32_t size = rule ? shown->width : MIN((uint32_t)strlen(shown->title), shown->width);
        bool is_text = shown->column->type == COLUMN_TEXT;

        line.pending_spaces += is_text ? 0 : shown->width - size;
        size = MIN(size, get_remaining_width(text, &line));
        if (size > 0) {
            put_pending_spaces(text, &line);
        }
        for (uint32_t j = 0; j < size; j++) {
            line.cursor = buffer_add(&text->buffer, line.cursor, rule ? "-" : &shown->title[j], 1);
        }
        line.width += size;
        line.pending_spaces += (is_text ? shown->width - size : 0) + COLUMN_GAP;
    }
    put_color(&line, color, PLAIN);
    end_line(text, &line);
}

static void measure_row(table_writer_t *writer, table_t *table, const cell_t *cells)
{
    text_writer_t *text = (text_writer_t *)writer;

    layout_measure(table, cells, text->style.unit, text->text);
}

static void begin_table(table_writer_t *writer, const table_t *table)
{
    text_writer_t *text = (text_writer_t *)writer;
    bool is_empty = table->measured_count == 0;

    text->is_streaming = (table->flags & TABLE_STREAMING) != 0;
    text->is_card = (table->flags & TABLE_CARDS) && table->measured_count == 1;
    writer->row = text->is_card ? write_card : write_row;
    layout_table(&text->layout, table, &text->style,
                 !text->is_streaming && !text->is_card && !is_empty);
    if (text->is_streaming || !is_empty) {
        text->after = AFTER_TABLE;
    }
    if (text->is_streaming || (!text->is_card && !is_empty)) {
        put_header(text, false);
        put_header(text, true);
    }
}

/* Lines break at spaces, and only if the width is limited. */
static void put_paragraph(text_writer_t *text, const char *paragraph, const char *color)
{
    do {
        uint32_t width = text->style.width > 0 ? MAX(text->style.width, 2) : UINT32_MAX;
        const char *end = skip_width(paragraph, &width);
        const char *space =
            *end != '\0' ? memrchr(paragraph, ' ', (size_t)(end - paragraph) + 1) : nullptr;
        line_t line = {text->buffer.cursor, 0, 0};

        end = space != nullptr && space > paragraph ? space : end;
        put_color(&line, color, color);
        line.cursor = buffer_add(&text->buffer, line.cursor, paragraph, (size_t)(end - paragraph));
        put_color(&line, color, PLAIN);
        end_line(text, &line);
        paragraph = end + strspn(end, " ");
    } while (*paragraph != '\0');
}

static void write_message(table_writer_t *writer, message_kind_t kind, const char *paragraph)
{
    static const char *const colors[] = {[MESSAGE_TITLE] = CYAN,
                                         [MESSAGE_FINDING] = BOLD,
                                         [MESSAGE_PLAIN] = nullptr,
                                         [MESSAGE_NOTE] = DIM};
    text_writer_t *text = (text_writer_t *)writer;
    previous_output_t after = kind == MESSAGE_TITLE     ? AFTER_TITLE
                              : kind == MESSAGE_FINDING ? AFTER_FINDING
                                                        : AFTER_PROSE;

    if (text->after > AFTER_TITLE && text->after != after) {
        *text->buffer.cursor++ = '\n';
    }
    text->after = after;
    escape_terminal(paragraph, g_string_truncate(text->text, 0));
    put_paragraph(text, text->text->str, text->style.color ? colors[kind] : nullptr);
    buffer_flush(&text->buffer, text->buffer.cursor);
}

static void end_table(table_writer_t *writer)
{
    text_writer_t *text = (text_writer_t *)writer;

    if (text->layout.dropped->len > 0 && text->style.lists_dropped_columns) {
        g_autofree char *note =
            g_strdup_printf("Too narrow for %s: --width=0 shows all.", text->layout.dropped->str);

        write_message(writer, MESSAGE_NOTE, note);
    }
    buffer_flush(&text->buffer, text->buffer.cursor);
}

static void escape_label(const char *raw, GString *escaped, uint32_t *width)
{
    *width = escape_terminal(raw, escaped);
}

static void close_writer(table_writer_t *writer)
{
    text_writer_t *text = (text_writer_t *)writer;

    g_string_free(text->layout.dropped, true);
    g_string_free(text->text, true);
    g_free(text);
}

table_writer_t *text_writer_new(FILE *out, const text_style_t *style)
{
    text_writer_t *text = g_new0(text_writer_t, 1);

    text->writer = (table_writer_t){true,      false,     escape_label,  measure_row, begin_table,
                                    write_row, end_table, write_message, close_writer};
    text->style = *style;
    text->layout.dropped = g_string_new(nullptr);
    /* buffer_add_label() reads up to LABEL_PADDING bytes of a short text. */
    text->text = g_string_sized_new(2 * LABEL_PADDING);
    buffer_init(&text->buffer, out, &text->writer.failed);
    return &text->writer;
}
