/* A module's symbols, by address. */
#ifndef UCSPROF_ELF_NAMES_H
#define UCSPROF_ELF_NAMES_H

#include <gelf.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *file; /* of a static function, or nullptr */
    unsigned rank;    /* of several aliases, the one with the lowest rank is used */
} name_t;

typedef struct {
    name_t *sorted;
    size_t count;
} names_t;

/* Adds the symbols of `elf`, which may be nullptr, whose STT_ type is `type`. The entries point
 * into `elf`. */
void names_add(names_t *names, Elf *elf, unsigned type);

/* The function that starts exactly at `address`, or nullptr. The nearest one before it could be a
 * neighbour of a function whose symbol was stripped. */
const name_t *names_find(const names_t *names, uint64_t address);

/* The symbol whose size says that it contains `address`, or nullptr. */
const name_t *names_find_containing(const names_t *names, uint64_t address);

#endif
