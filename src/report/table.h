/* Tables. A view fills one, and a writer, which knows no view, prints it:
 *
 *     table_begin(table, "Counters", columns, G_N_ELEMENTS(columns), 0);
 *     table_add_row(table, (cell_t[]){cell_text(name), cell_number(count)}, 0);
 *     table_end(table);
 *
 * Text is valid UTF-8, and is escaped by the writer. */
#ifndef UCSPROF_REPORT_TABLE_H
#define UCSPROF_REPORT_TABLE_H

#include "report/cell.h"
#include "report/row_sorter.h"

#include <glib.h>
#include <stdint.h>

/* How the text format shows a column's numbers. CSV and JSON have the raw values. */
typedef enum {
    COLUMN_TEXT,
    COLUMN_PLAIN, /* an id, or a user's number */
    COLUMN_COUNT,
    COLUMN_HEX,
    COLUMN_DURATION,  /* nanoseconds */
    COLUMN_TIMESTAMP, /* nanoseconds on the timeline */
    COLUMN_BYTES,
    COLUMN_THROUGHPUT, /* bytes per second */
    COLUMN_SHARE,      /* a double from 0 to 1 */
    COLUMN_CHANGE      /* a double: 0.5 for an increase of 50% */
} column_type_t;

enum {
    COLUMN_OPTIONAL = 1,  /* the text format omits the column if all cells are empty or 0 */
    COLUMN_VARYING = 2,   /* or if all cells are equal */
    COLUMN_CUT_START = 4, /* text that does not fit is truncated at its start */
    COLUMN_DIM = 8
};

typedef struct {
    const char *key;   /* in CSV and JSON; nullptr omits the column from them */
    const char *title; /* in the text format; nullptr omits the column from it */
    column_type_t type;
    unsigned
        drop_priority; /* a narrow terminal drops the highest first, and never a column with 0 */
    unsigned flags;
    unsigned width; /* in a streaming table */
} column_t;

constexpr int TABLE_COLUMNS_MAX = 40;

enum {
    TABLE_STREAMING = 1, /* rows are written as they come, and cannot be sorted */
    TABLE_CARDS = 2      /* the text format shows a single row as a list of titles and values */
};

typedef enum {
    MESSAGE_TITLE,
    MESSAGE_FINDING, /* a verdict; emphasized */
    MESSAGE_PLAIN,
    MESSAGE_NOTE
} message_kind_t;

/* What the text writer has measured of a column before it writes the table. */
typedef struct {
    cell_t first;
    uint32_t width;
    bool has_value; /* some cell is neither empty nor 0 */
    bool varies;
} column_metrics_t;

/* Where table_add_row() sends a row. */
typedef enum {
    ROWS_WRITTEN,
    ROWS_MEASURED,
    ROWS_SORTED, /* only its sort key is kept */
    ROWS_BUFFERED
} row_mode_t;

typedef struct table table_t;
typedef struct table_writer table_writer_t;

struct table_writer {
    bool human_readable; /* if so, it measures all rows first, unless the table is streaming */
    bool failed;         /* a write has failed */
    void (*escape)(const char *raw, GString *escaped, uint32_t *width);
    /* Adds a row to table->metrics. Text cells of optional or varying columns arrive as labels. */
    void (*measure)(table_writer_t *writer, table_t *table, const cell_t *cells);
    void (*begin)(table_writer_t *writer, const table_t *table);
    void (*row)(table_writer_t *writer, const cell_t *cells);
    void (*end)(table_writer_t *writer);
    void (*message)(table_writer_t *writer, message_kind_t kind, const char *text);
    void (*close)(table_writer_t *writer);
};

struct table {
    table_writer_t *writer;
    /* The caller may set these three. Sorting and the limit apply among the rows of one parent. */
    const char *sort; /* a column's key or title: numbers descend and text ascends */
    bool reverse;
    size_t top; /* or 0 for all */

    const column_t *columns;
    size_t column_count;
    unsigned flags;
    GArray *cells;        /* cell_t, of the buffered rows */
    GArray *levels;       /* uint32_t, of those rows */
    row_sorter_t *sorter; /* with the next two, in the mode ROWS_SORTED */
    int sort_column;
    size_t sorted_count;
    GHashTable *labels; /* label_t, by its raw text */
    GHashTable *notes;  /* those written so far */
    row_mode_t row_mode;
    column_metrics_t metrics[TABLE_COLUMNS_MAX];
    size_t measured_count;
    GArray *sibling_counts; /* size_t by level: the rows so far under the current parent */
    size_t omitted_count;   /* rows past the limit; a view may add those that it did not compute */
    GError *error;          /* the sort options are invalid, and nothing was written */
};

/* If false, only the first `top` rows of a view are shown. */
static inline bool table_is_sorted(const table_t *table)
{
    return table->sort != nullptr || table->reverse;
}

/* Takes ownership of `writer`. One table may be filled several times. */
table_t *table_new(table_writer_t *writer);

/* Closes the writer and frees `table`. Returns whether all output was written. */
bool table_close(table_t *table);

/* Sets the error that table_begin() would, for a caller that first writes messages. */
void table_check(table_t *table, const column_t *columns, size_t count, unsigned flags);

/* `title` may be nullptr. */
void table_begin(table_t *table, const char *title, const column_t *columns, size_t count,
                 unsigned flags);

/* A row with a `level` above 0 is a child of the latest row of level - 1. */
void table_add_row(table_t *table, const cell_t *cells, uint32_t level);

/* Calls table_add_row() for the row at `index`. */
typedef void row_provider_t(table_t *table, size_t index, const void *data);

/* Adds all `row_count` rows of the table without buffering them. It may call `add_row` for each row
 * up to three times: to sort, to measure and to write. */
void table_add_rows(table_t *table, size_t row_count, row_provider_t *add_row, const void *data);

void table_end(table_t *table);

/* The label is valid until table_close(). */
const label_t *table_intern_label(table_t *table, const char *text);

/* Writes a message before or after a table, or between the rows of a streaming one. CSV and JSON
 * omit titles, and send other messages to their notes stream. Equal notes are written once. */
[[gnu::format(printf, 3, 4)]] void table_write_message(table_t *table, message_kind_t kind,
                                                       const char *format, ...);

#endif
