/* Writes users' text into the line-based .pcf and .row files. */
#ifndef UCSPROF_EXPORT_PARAVER_LABEL_H
#define UCSPROF_EXPORT_PARAVER_LABEL_H

#include "text/escape.h"

#include <stdio.h>

/* Writes `text`, escaped, and ends the line. */
static inline void write_label_line(const char *text, FILE *file)
{
    g_autoptr(GString) line = g_string_new(nullptr);

    escape_terminal(text, line);
    /* Paraver's parser expects a label after each number. */
    fprintf(file, "%s\n", *g_strstrip(line->str) != '\0' ? line->str : "(empty)");
}

#endif
