/* Opens ELF files and their separate debug files. Each function returns a mapped file with no
 * descriptor, to be released with elf_end(), or nullptr if no file matches. */
#ifndef UCSPROF_ELF_FILE_H
#define UCSPROF_ELF_FILE_H

#include <libelf.h>
#include <stdint.h>

Elf *elf_file_open(const char *path);

/* The file at `path`, if its build id is the `size` bytes at `id`. */
Elf *elf_file_open_with_id(const char *path, const void *id, size_t size);

/* The debug file that is installed under the build id `id`. */
Elf *elf_file_open_debug_by_id(const uint8_t *id, size_t size);

/* The debug file of `elf`, which was opened from `path`. */
Elf *elf_file_open_debug(Elf *elf, const char *path);

/* The file that dwz shares between modules, which `name` and `id` in the DWARF point to. */
Elf *elf_file_open_shared_debug(const char *name, const void *id, size_t id_size);

#endif
