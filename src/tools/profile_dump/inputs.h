/* Opens the profiles that profile_dump reads, and applies the selection to them. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_INPUTS_H
#define UCSPROF_TOOLS_PROFILE_DUMP_INPUTS_H

#include "tools/profile_dump/console.h"
#include "tools/profile_dump/options.h"

typedef struct {
    profile_t *profile;
    analysis_t *analysis;
} input_t;

typedef struct {
    input_t main; /* the operands */
    input_t base; /* of a comparison, else zero; without --diff it analyzes main.profile */
} inputs_t;

/* A file that both sides of a --diff include counts for one side only. `inputs` must be zeroed, and
 * needs inputs_close() also after a failure. */
bool inputs_open(inputs_t *inputs, const options_t *options, console_t *console, GError **error);

/* Prints the notes and problems of both profiles, and frees them. Returns false if data was lost.
 */
bool inputs_close(inputs_t *inputs);

#endif
