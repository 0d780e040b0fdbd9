/* Escapes users' text for terminals, JSON and CSV. Each function appends to `out`. `text` is valid
 * UTF-8 unless stated otherwise. */
#ifndef UCSPROF_TEXT_ESCAPE_H
#define UCSPROF_TEXT_ESCAPE_H

#include <glib.h>
#include <stdint.h>

/* For a terminal or any line-based format: control and bidirectional characters become \n, \x1b or
 * \u202e. Accepts invalid UTF-8. Returns the width in columns. */
uint32_t escape_terminal(const char *text, GString *out);

/* A JSON string, with its quotes. */
void escape_json(const char *text, GString *out);

/* A CSV field. One that a spreadsheet would run as a formula gets a leading apostrophe. */
void escape_csv(const char *text, GString *out);

/* The width of `character` in terminal columns. */
uint32_t get_character_width(gunichar character);

#endif
