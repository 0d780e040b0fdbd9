/* Converts a function's symbol to its name in the source. */
#ifndef UCSPROF_ELF_DEMANGLE_H
#define UCSPROF_ELF_DEMANGLE_H

#include <stddef.h>

/* The type of __cxa_demangle() in libstdc++. */
typedef char *cxx_demangler_t(const char *name, char *buffer, size_t *size, int *status);

/* Removes the symbol version, and demangles C++ and Fortran module procedures. The caller frees the
 * result, which is nullptr if there is no memory. `demangle_cxx` may be nullptr. */
char *demangle_symbol(const char *symbol, cxx_demangler_t *demangle_cxx);

#endif
