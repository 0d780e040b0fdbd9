/* Unwinds the native stacks of stalls, and names their addresses from the modules' files. Without
 * libdw, or without a matching file, an address is named by its module and offset. Every string is
 * valid UTF-8, and interned until symbolizer_free(). */
#ifndef UCSPROF_NATIVE_SYMBOLIZER_H
#define UCSPROF_NATIVE_SYMBOLIZER_H

#include "model/stall.h"

typedef enum {
    MODULE_MATCHES,
    MODULE_IS_MISSING,
    MODULE_HAS_CHANGED,   /* the file has another build id */
    MODULE_IS_UNVERIFIED, /* it has no build id, and is newer than the process or on another host */
    MODULE_NEEDS_LIBDW
} module_status_t;

typedef struct {
    const char *name; /* the base name of its file */
    module_status_t status;
} module_description_t;

typedef struct {
    const char *function; /* or "libc.so.6+0x1f20", or "0x7f3a10" outside any module */
    const char *module;   /* the base name of its file, or "" */
    const char *file;     /* the base name of the source file, or "" */
    uint32_t line;
    bool is_inlined; /* into the next frame */
} native_frame_t;

typedef struct symbolizer symbolizer_t;

symbolizer_t *symbolizer_new(void);
void symbolizer_free(symbolizer_t *symbolizer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(symbolizer_t, symbolizer_free)

/* `data` is a symbolizer_t. Every address that it appends lies in a module of the stall. */
stall_unwinder_t symbolizer_unwind;

/* Returns a new array of native_frame_t, innermost first. */
GArray *symbolizer_get_frames(symbolizer_t *symbolizer, const stall_t *stall,
                              const stall_stack_t *stack);

/* The innermost function at `pc`, which may be an inlined one. */
const char *symbolizer_get_function(symbolizer_t *symbolizer, const stall_t *stall, uint64_t pc);

/* "index_lock" or "cache+0x40" if `address` lies in a static variable, else nullptr. */
const char *symbolizer_get_variable(symbolizer_t *symbolizer, const stall_t *stall,
                                    uint64_t address);

/* The module_description_t of the files that were needed so far and could not be used. */
const GArray *symbolizer_get_problems(const symbolizer_t *symbolizer);

#endif
