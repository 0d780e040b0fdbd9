/* A library that is opened with RTLD_DEEPBIND finds libc's functions before those of an adapter. */
#ifndef UCSPROF_ADAPTERS_MODULES_REBIND_H
#define UCSPROF_ADAPTERS_MODULES_REBIND_H

#include <stddef.h>

typedef struct {
    const char *name; /* nullptr ends an array */
    void *function;
} rebinding_t;

/* Takes the function from the global scope, so a program's own takes precedence. */
#define REBINDING(function) {#function, (void *)(function)}

/* Points the imports of the library that contains `address` at the functions in `rebindings`. The
 * library must be relocated, and must not have run yet. Preserves errno. */
void rebind_imports(void *address, const rebinding_t *rebindings);

/* Returns how many modules in the namespace of the one that contains `address` export `name`, or
 * SIZE_MAX if that is unknown. Needs the dynamic linker's lock. */
size_t count_definitions(void *address, const char *name);

#endif
