/* The three output formats of a table. A writer buffers its output until the end of each table or
 * message, and does not close its streams. */
#ifndef UCSPROF_REPORT_WRITERS_WRITERS_H
#define UCSPROF_REPORT_WRITERS_WRITERS_H

#include "report/table.h"

#include <stdio.h>

typedef enum {
    TIME_UNIT_AUTO, /* each value gets the unit that suits it */
    TIME_UNIT_SEC,
    TIME_UNIT_MSEC,
    TIME_UNIT_USEC,
    TIME_UNIT_NSEC
} time_unit_t;

typedef struct {
    unsigned width; /* in terminal columns; 0 for no limit */
    bool color;
    time_unit_t unit;
    bool lists_dropped_columns; /* add a note on the columns that did not fit */
} text_style_t;

/* The width and colour of the terminal at `fd`, honouring NO_COLOR and TERM=dumb. Other files get
 * no width limit and no colour. */
text_style_t text_style_detect(int fd);

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON
} table_format_t;

/* Indexed by table_format_t; ends with nullptr. */
extern const char *const table_format_names[];

/* Calls the constructor for `format`. `notes` receives the messages of CSV and JSON. */
table_writer_t *table_writer_new(table_format_t format, FILE *out, FILE *notes,
                                 const text_style_t *style);

table_writer_t *text_writer_new(FILE *out, const text_style_t *style);
table_writer_t *csv_writer_new(FILE *out, FILE *notes);
table_writer_t *json_writer_new(FILE *out, FILE *notes);

#endif
