/* Inspects a program's ELF file, to tell whether running it can record anything. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_EXECUTABLE_H
#define UCSPROF_TOOLS_PROFILE_CTL_EXECUTABLE_H

#include <glib.h>

typedef struct {
    char *path;
    GMappedFile *file;
    char *interpreter; /* the dynamic loader; nullptr if the executable is static */
} executable_t;

/* Searches PATH as execvp() does. Returns nullptr for a script, an unreadable file, and an
 * executable of another word size. */
executable_t *executable_open(const char *program);
void executable_free(executable_t *executable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(executable_t, executable_free)

/* True if `text` occurs in the executable's file. May read the whole file. */
bool executable_contains(const executable_t *executable, const char *text);

/* True if `text` occurs in a library that the loader maps at startup, or if the loader cannot list
 * the libraries. */
bool executable_libraries_contain(const executable_t *executable, const char *text);

#endif
