/* Parses PROFILE_MODE into the UCSPROF_MODE_ bits that a PROCESS entry stores. */
#ifndef UCSPROF_FORMAT_MODE_H
#define UCSPROF_FORMAT_MODE_H

#include "common/text.h"
#include "format/fields.h"

/* The accepted syntax, for error messages. */
#define UCSPROF_MODE_SYNTAX "a list of accum, log, stream and paused"

/* Returns false if `list` has an unknown word; *mode still has the bits of the known words. A true
 * flag such as `on`, or `paused` alone, means log,accum. */
static inline bool ucsprof_text_to_mode(ucsprof_text_t list, unsigned *mode)
{
    static const char *const words[] = {"accum", "log", "stream", "paused", nullptr};
    const unsigned default_mode = UCSPROF_MODE_LOG | UCSPROF_MODE_ACCUM;
    bool is_valid = ucsprof_text_to_bits_with_default(list, words, default_mode, mode);

    if (*mode == UCSPROF_MODE_PAUSED) {
        *mode |= default_mode;
    }
    if (*mode & UCSPROF_MODE_STREAM) {
        *mode |= UCSPROF_MODE_LOG;
    }
    return is_valid;
}

#endif
