/* Makes users' text safe to print on a terminal. Does not depend on the locale or allocate. */
#ifndef UCSPROF_COMMON_ESCAPE_H
#define UCSPROF_COMMON_ESCAPE_H

#include <stddef.h>
#include <stdint.h>

/* The printable form of one character, or of one byte that is not valid UTF-8. */
typedef struct {
    char text[8];        /* terminated: the character itself, or \n, \r, \t, \xNN or \uNNNN */
    uint32_t code_point; /* of the character if it is not escaped, else 0 */
    uint32_t input_size; /* bytes consumed */
} ucsprof_escaped_t;

/* Converts the first character of `string`, which must not be empty. Escapes control characters,
 * line separators, the marks that change the direction of text, and invalid UTF-8. */
ucsprof_escaped_t ucsprof_escape_character(const char *string);

/* Converts as many whole characters of `string` as fit in `capacity` bytes with a terminator.
 * Returns the length of the result. */
size_t ucsprof_escape_string(char *buffer, size_t capacity, const char *string);

#endif
