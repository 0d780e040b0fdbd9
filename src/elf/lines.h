/* A module's source files, lines and Fortran names, from its DWARF. */
#ifndef UCSPROF_ELF_LINES_H
#define UCSPROF_ELF_LINES_H

#include <elfutils/libdw.h>
#include <stdint.h>

typedef struct lines lines_t;

/* nullptr if `elf` is nullptr or has no usable DWARF. */
lines_t *lines_open(Elf *elf);

/* The functions below accept a nullptr `lines`. */

/* Sets *unit to the compilation unit that has code at `address`. */
bool lines_find_unit(lines_t *lines, uint64_t address, Dwarf_Die *unit);

/* Sets *file and *line to the line that has code at `address`, and returns the address at which
 * that code starts. Returns UINT64_MAX if there is no such line. */
uint64_t lines_find_enclosing(lines_t *lines, uint64_t address, const char **file, uint32_t *line);

/* Sets *file and *line only if a line starts at `address`. */
void lines_find(lines_t *lines, uint64_t address, const char **file, uint32_t *line);

/* Returns the allocated name, such as "module::procedure", of the Fortran program or procedure that
 * starts at `address`, or nullptr. Only DWARF has a program's name, and tells an external procedure
 * from a C function whose name ends in an underscore. */
char *lines_get_fortran_name(lines_t *lines, uint64_t address);

void lines_close(lines_t *lines);

#endif
