/* Tables as CSV and as JSON. The two differ only in their punctuation and escaping. */
#include "report/writers/label_output.h"
#include "report/writers/writers.h"
#include "text/escape.h"
#include "text/number_format.h"

#include <math.h>

constexpr int SHORT_TEXT_SIZE = 32;

/* Short text that is copied with a constant size, which needs no call. */
typedef struct {
    char text[SHORT_TEXT_SIZE];
    uint32_t size;
} short_text_t;

typedef struct {
    uint32_t cell_index;
    uint32_t prefix_size; /* of the text before the value: a comma, and in JSON the key */
    short_text_t empty;   /* the prefix, followed by the text of an empty cell */
} field_t;

typedef struct {
    table_writer_t writer;
    bool is_json;
    FILE *notes;
    field_t fields[TABLE_COLUMNS_MAX];
    size_t field_count;
    GPtrArray *long_prefixes; /* by field: its prefix if that does not fit in `empty`, else "" */
    bool has_rows;
    GString *text;
    buffer_t buffer;
} data_writer_t;

static void escape_for_csv(const char *raw, GString *escaped, uint32_t *)
{
    escape_csv(raw, escaped);
}

static void escape_for_json(const char *raw, GString *escaped, uint32_t *)
{
    escape_json(raw, escaped);
}

static char *put_text(data_writer_t *data, char *cursor, const char *text)
{
    data->writer.escape(text, g_string_truncate(data->text, 0), nullptr);
    return buffer_add(&data->buffer, cursor, data->text->str, data->text->len);
}

[[gnu::noinline]] static char *put_uncommon_cell(data_writer_t *data, char *cursor,
                                                 const cell_t *cell)
{
    switch (cell->type) {
    case CELL_SIGNED:
        return format_signed(cursor, cell->integer);
    case CELL_FLAG:
        return stpcpy(cursor, cell->number != 0 ? "true" : "false");
    case CELL_DOUBLE:
        if (isfinite(cell->real)) {
            return format_double(cursor, cell->real);
        }
        /* JSON has no NaN or infinity, so they are strings. */
        return put_text(data, cursor, isnan(cell->real) ? "nan" : cell->real > 0 ? "inf" : "-inf");
    default:
        return put_text(data, cursor, cell->text);
    }
}

[[gnu::always_inline]] static inline void put_row(data_writer_t *data, const cell_t *cells,
                                                  bool has_long_prefixes)
{
    const field_t *end = data->fields + data->field_count;
    char *cursor = data->buffer.cursor;

    *cursor = ',';
    cursor += data->is_json && data->has_rows;
    *cursor++ = '\n';
    for (const field_t *field = data->fields; field < end; field++) {
        const cell_t *cell = &cells[field->cell_index];

        if (has_long_prefixes) {
            const char *prefix = data->long_prefixes->pdata[field - data->fields];

            cursor = buffer_add(&data->buffer, cursor, prefix, strlen(prefix));
        }
        memcpy(cursor, field->empty.text, SHORT_TEXT_SIZE);
        if (cell->type == CELL_NUMBER) {
            cursor = format_integer(cursor + field->prefix_size, cell->number);
        } else if (cell->type == CELL_EMPTY) {
            cursor += field->empty.size;
        } else if (cell->type == CELL_LABEL) {
            cursor = buffer_add_label(&data->buffer, cursor + field->prefix_size, cell->label);
        } else {
            cursor = put_uncommon_cell(data, cursor + field->prefix_size, cell);
        }
    }
    *cursor = '}';
    data->buffer.cursor = buffer_check(&data->buffer, cursor + data->is_json);
    data->has_rows = true;
}

static void write_row(table_writer_t *writer, const cell_t *cells)
{
    put_row((data_writer_t *)writer, cells, false);
}

static void write_row_with_long_prefixes(table_writer_t *writer, const cell_t *cells)
{
    put_row((data_writer_t *)writer, cells, true);
}

/* `key` may contain a user's text. */
static void add_field(data_writer_t *data, const char *key, size_t cell_index)
{
    field_t *field = &data->fields[data->field_count++];
    const char *empty_value = data->is_json ? "null" : "";
    GString *prefix = g_string_assign(data->text, field > data->fields ? ","
                                                  : data->is_json      ? "{"
                                                                       : "");
    bool is_long;

    data->writer.escape(key, prefix, nullptr);
    if (data->is_json) {
        g_string_append_c(prefix, ':');
    } else {
        data->buffer.cursor =
            buffer_add(&data->buffer, data->buffer.cursor, prefix->str, prefix->len);
        g_string_truncate(prefix, field > data->fields);
    }
    is_long = prefix->len + strlen(empty_value) >= SHORT_TEXT_SIZE;
    g_ptr_array_add(data->long_prefixes, g_strdup(is_long ? prefix->str : ""));
    if (is_long) {
        data->writer.row = write_row_with_long_prefixes;
        g_string_truncate(prefix, 0);
    }
    field->cell_index = (uint32_t)cell_index;
    field->prefix_size = (uint32_t)prefix->len;
    field->empty.size =
        (uint32_t)g_snprintf(field->empty.text, SHORT_TEXT_SIZE, "%s%s", prefix->str, empty_value);
}

static void begin_table(table_writer_t *writer, const table_t *table)
{
    data_writer_t *data = (data_writer_t *)writer;

    writer->row = write_row;
    data->field_count = 0;
    data->has_rows = false;
    g_ptr_array_set_size(data->long_prefixes, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].key != nullptr) {
            add_field(data, table->columns[i].key, i);
        }
    }
    data->buffer.cursor = stpcpy(data->buffer.cursor, data->is_json ? "[" : "");
}

static void end_table(table_writer_t *writer)
{
    data_writer_t *data = (data_writer_t *)writer;
    const char *closing = !data->is_json ? "\n" : data->has_rows ? "\n]\n" : "]\n";

    buffer_flush(&data->buffer, stpcpy(data->buffer.cursor, closing));
}

static void write_message(table_writer_t *writer, message_kind_t kind, const char *text)
{
    data_writer_t *data = (data_writer_t *)writer;

    if (kind != MESSAGE_TITLE && data->notes != nullptr && !writer->failed) {
        escape_terminal(text, g_string_truncate(data->text, 0));
        fprintf(data->notes, "%s\n", data->text->str);
    }
}

static void close_writer(table_writer_t *writer)
{
    g_string_free(((data_writer_t *)writer)->text, true);
    g_ptr_array_unref(((data_writer_t *)writer)->long_prefixes);
    g_free(writer);
}

static table_writer_t *data_writer_new(FILE *out, FILE *notes, bool is_json)
{
    data_writer_t *data = g_new0(data_writer_t, 1);

    data->writer = (table_writer_t){.escape = is_json ? escape_for_json : escape_for_csv,
                                    .begin = begin_table,
                                    .row = write_row,
                                    .end = end_table,
                                    .message = write_message,
                                    .close = close_writer};
    data->is_json = is_json;
    data->notes = notes;
    data->text = g_string_new(nullptr);
    data->long_prefixes = g_ptr_array_new_with_free_func(g_free);
    buffer_init(&data->buffer, out, &data->writer.failed);
    return &data->writer;
}

table_writer_t *csv_writer_new(FILE *out, FILE *notes)
{
    return data_writer_new(out, notes, false);
}

table_writer_t *json_writer_new(FILE *out, FILE *notes)
{
    return data_writer_new(out, notes, true);
}
