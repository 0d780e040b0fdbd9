/* Sorts the symbol tables once, so that naming every function takes n log n. */
#include "elf/names.h"

#include <stdlib.h>
#include <string.h>

static int compare_by_address(const void *left, const void *right)
{
    const name_t *a = left;
    const name_t *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* A name such as __libc_malloc comes last, and otherwise the most visible first. */
static unsigned get_alias_rank(const GElf_Sym *symbol, const char *name)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    unsigned rank = binding == STB_GLOBAL ? 0 : binding == STB_LOCAL ? 2 : 1;
    return strncmp(name, "__", 2) == 0 ? rank + 3 : rank;
}

static void add_table(names_t *names, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                      unsigned type)
{
    Elf_Data *data = elf_getdata(section, nullptr);
    size_t count = data == nullptr ? 0 : data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    name_t *all = reallocarray(names->sorted, names->count + count + 1, sizeof(*all));
    if (all == nullptr) {
        return;
    }
    names->sorted = all;

    const char *file = nullptr;
    GElf_Sym symbol;
    for (size_t i = 0; i < count && gelf_getsym(data, (int)i, &symbol) != nullptr; i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        name = name != nullptr && name[0] != '\0' ? name : nullptr;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            file = name;
        } else if (GELF_ST_TYPE(symbol.st_info) == type && symbol.st_value && name != nullptr) {
            const char *static_file = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file : nullptr;
            all[names->count++] = (name_t){symbol.st_value, symbol.st_size, name, static_file,
                                           get_alias_rank(&symbol, name)};
        }
    }
}

void names_add(names_t *names, Elf *elf, unsigned type)
{
    size_t before = names->count;
    for (Elf_Scn *each = elf_nextscn(elf, nullptr); each != nullptr;
         each = elf_nextscn(elf, each)) {
        GElf_Shdr header;
        if (gelf_getshdr(each, &header) != nullptr &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)) {
            add_table(names, elf, each, &header, type);
        }
    }
    if (names->count > before) {
        qsort(names->sorted, names->count, sizeof(name_t), compare_by_address);
    }
}

const name_t *names_find(const names_t *names, uint64_t address)
{
    const name_t key = {.address = address};
    const name_t *each =
        names->count ? bsearch(&key, names->sorted, names->count, sizeof(key), compare_by_address)
                     : nullptr;
    if (each == nullptr) {
        return nullptr;
    }
    while (each > names->sorted && each[-1].address == address) {
        each--;
    }
    const name_t *best = each;
    for (; each < names->sorted + names->count && each->address == address; each++) {
        best = each->rank < best->rank ? each : best;
    }
    return best;
}

const name_t *names_find_containing(const names_t *names, uint64_t address)
{
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (names->sorted[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const name_t *name = low > 0 ? names_find(names, names->sorted[low - 1].address) : nullptr;
    return name != nullptr && address - name->address < name->size ? name : nullptr;
}
