/* Finds the functions, inlined ones included, and the source lines at a code address. */
#ifndef UCSPROF_NATIVE_SOURCE_FRAMES_H
#define UCSPROF_NATIVE_SOURCE_FRAMES_H

#include "native/module_file.h"

/* Appends a native_frame_t to `frames` for each function that is inlined at `address`, innermost
 * first, and then one for the function that contains them, which is named `fallback` if it has no
 * symbol. The strings are interned in `strings`. */
void source_frames_append(module_file_t *file, uint64_t address, const native_frame_t *fallback,
                          GStringChunk *strings, GArray *frames);

/* Returns the demangled `symbol`, without the suffix of a clone such as ".isra.0". The caller frees
 * it. */
char *symbol_format_name(const char *symbol);

#endif
