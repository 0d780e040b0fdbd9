/* Recognizes the format of an input by its first bytes. */
#ifndef UCSPROF_READER_INPUT_FORMATS_H
#define UCSPROF_READER_INPUT_FORMATS_H

#include "reader/input/session.h"

#include <sys/types.h>

typedef struct {
    bool (*matches)(const input_prefix_t *prefix);
    /* Appends the sections of `input` to the empty array `sections`, and reports any problem. */
    void (*read)(const input_t *input, GPtrArray *sections);
} input_format_t;

/* Reads `size` bytes, or up to the end of the file. Returns their count, or -1 and sets errno. */
ssize_t read_fully(int fd, void *buffer, size_t size);

/* Reads from the current position of `fd`. Returns false and sets errno on failure. */
bool read_prefix(int fd, input_prefix_t *prefix);

/* Returns nullptr if the file is not a profile. */
const input_format_t *find_input_format(const input_prefix_t *prefix);

/* Says why a file for which find_input_format() failed cannot be read. */
const char *describe_unknown_format(const input_prefix_t *prefix);

#endif
