/* Reads the dynamic sections of loaded modules, and rewrites a library's GOT entries. */
#include "adapters/modules/rebind.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if (defined(__x86_64__) || defined(__aarch64__)) && __GLIBC_PREREQ(2, 35)

#ifdef __x86_64__
#define IS_GOT_RELOCATION(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#else
#define IS_GOT_RELOCATION(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#endif

typedef struct {
    const struct link_map *map;
    const Elf64_Ehdr *header;
    const Elf64_Sym *symbols;
    const char *strings;
    const rebinding_t *rebindings;
} library_t;

/* Returns the value of the dynamic entry `tag`, or 0. */
static uintptr_t get_dynamic_value(const struct link_map *map, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The dynamic linker relocates the entry only if the dynamic section is writable. */
static const void *get_dynamic_address(const struct link_map *map, Elf64_Sxword tag)
{
    uintptr_t value = get_dynamic_value(map, tag);
    return (const void *)(value != 0 && value < map->l_addr ? value + map->l_addr : value);
}

/* The dynamic linker has protected the pages of PT_GNU_RELRO, except a partial last page. */
static bool is_read_only(const library_t *library, uintptr_t page, uintptr_t page_size)
{
    const Elf64_Phdr *segments =
        (const Elf64_Phdr *)((const char *)library->header + library->header->e_phoff);
    for (size_t i = 0; i < library->header->e_phnum; i++) {
        uintptr_t start = library->map->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_RELRO && page >= (start & -page_size) &&
            page + page_size <= start + segments[i].p_memsz) {
            return true;
        }
    }
    return false;
}

static void write_slot(const library_t *library, void **slot, void *hook)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)slot & -page_size;
    if (!is_read_only(library, page, page_size)) {
        *slot = hook;
    } else if (mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) == 0) {
        *slot = hook;
        mprotect((void *)page, page_size, PROT_READ);
    }
}

static void rebind_table(const library_t *library, Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
    const Elf64_Rela *table = get_dynamic_address(library->map, table_tag);
    size_t count = get_dynamic_value(library->map, size_tag) / sizeof(*table);
    for (size_t i = 0; table != nullptr && i < count; i++) {
        const Elf64_Sym *symbol = &library->symbols[ELF64_R_SYM(table[i].r_info)];
        if (!IS_GOT_RELOCATION(ELF64_R_TYPE(table[i].r_info)) || symbol->st_shndx != SHN_UNDEF) {
            continue;
        }
        const char *name = library->strings + symbol->st_name;
        void **slot = (void **)(library->map->l_addr + table[i].r_offset);
        for (const rebinding_t *each = library->rebindings; each->name != nullptr; each++) {
            if (strcmp(name, each->name) == 0 && *slot != each->function) {
                write_slot(library, slot, each->function);
            }
        }
    }
}

void rebind_imports(void *address, const rebinding_t *rebindings)
{
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0 || found.dlfo_link_map->l_name[0] == '\0' ||
        memcmp(found.dlfo_map_start, ELFMAG, SELFMAG) != 0) {
        return;
    }
    int saved_errno = errno;
    library_t library = {.map = found.dlfo_link_map,
                         .header = found.dlfo_map_start,
                         .symbols = get_dynamic_address(found.dlfo_link_map, DT_SYMTAB),
                         .strings = get_dynamic_address(found.dlfo_link_map, DT_STRTAB),
                         .rebindings = rebindings};
    rebind_table(&library, DT_JMPREL, DT_PLTRELSZ);
    rebind_table(&library, DT_RELA, DT_RELASZ);
    errno = saved_errno;
}

static bool is_definition(const struct link_map *map, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = (const Elf64_Sym *)get_dynamic_address(map, DT_SYMTAB) + index;
    const char *strings = get_dynamic_address(map, DT_STRTAB);
    return symbol->st_shndx != SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0;
}

/* `table` has the counts of buckets, unhashed symbols and Bloom filter words, a shift, the filter,
 * the buckets, and then each hashed symbol's hash, whose lowest bit ends a bucket. */
static bool is_in_gnu_table(const struct link_map *map, const uint32_t *table, const char *name)
{
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    const uint32_t *hashes = buckets + table[0];
    uint32_t hash = 5381;
    for (const char *byte = name; *byte != '\0'; byte++) {
        hash = 33 * hash + (uint8_t)*byte;
    }
    for (uint32_t index = table[0] > 0 ? buckets[hash % table[0]] : 0; index != 0; index++) {
        if (is_definition(map, index, name)) {
            return true;
        }
        if (hashes[index - table[1]] & 1) {
            break;
        }
    }
    return false;
}

static bool has_definition(const struct link_map *map, const char *name)
{
    const uint32_t *gnu_table = get_dynamic_address(map, DT_GNU_HASH);
    const uint32_t *table = get_dynamic_address(map, DT_HASH);
    if (gnu_table != nullptr) {
        return is_in_gnu_table(map, gnu_table, name);
    }
    /* The second word of the older table is the number of symbols. */
    for (uint32_t index = 0; table != nullptr && index < table[1]; index++) {
        if (is_definition(map, index, name)) {
            return true;
        }
    }
    return false;
}

size_t count_definitions(void *address, const char *name)
{
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0) {
        return SIZE_MAX;
    }
    const struct link_map *map = found.dlfo_link_map;
    size_t count = 0;
    while (map->l_prev != nullptr) {
        map = map->l_prev;
    }
    for (; map != nullptr; map = map->l_next) {
        count += map->l_ld != nullptr && has_definition(map, name);
    }
    return count;
}

#else

void rebind_imports(void *, const rebinding_t *)
{
}

size_t count_definitions(void *, const char *)
{
    return SIZE_MAX;
}

#endif
