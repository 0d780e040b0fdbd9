/* A module as it is mapped in memory, and the files on disk that are known to belong to it. */
#ifndef UCSPROF_ADAPTERS_SYMBOLS_IMAGE_H
#define UCSPROF_ADAPTERS_SYMBOLS_IMAGE_H

#include <elfutils/libdw.h>
#include <link.h>
#include <stdint.h>

typedef struct {
    const struct link_map *map;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias; /* memory address minus file address */
} image_t;

/* False if no module contains `address`. */
bool image_find(void *address, image_t *image);

/* False once the module's start address is unmapped or belongs to another module. Does not read the
 * module's memory. */
bool image_is_mapped(const image_t *image);

/* True if the module calls the hooks of -finstrument-functions. */
bool image_is_instrumented(const image_t *image);

/* Returns a mapped file, with no descriptor, to be released with elf_end(). nullptr means that
 * none was found that matches the module. `path` has PATH_MAX bytes, and is set even then. */
Elf *image_open(const image_t *image, char *path);

#endif
