/* Indexes the compilation units by address: clang writes no .debug_aranges. libdw then reads a
 * unit's line table when one of its functions is first called. */
#include "elf/lines.h"

#include "elf/file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Off unit;
} range_t;

struct lines {
    Dwarf *dwarf;
    Dwarf *shared;
    Elf *shared_elf;
    range_t *ranges;
    size_t count;
    size_t capacity;
};

static int compare_by_start(const void *left, const void *right)
{
    const range_t *a = left;
    const range_t *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_address_to_range(const void *key, const void *element)
{
    const Dwarf_Addr *address = key;
    const range_t *range = element;
    return (*address >= range->end) - (*address < range->start);
}

static bool add_range(lines_t *lines, range_t range)
{
    if (lines->count == lines->capacity) {
        size_t capacity = 2 * lines->capacity + 64;
        range_t *ranges = reallocarray(lines->ranges, capacity, sizeof(range));
        if (ranges == nullptr) {
            return false;
        }
        lines->ranges = ranges;
        lines->capacity = capacity;
    }
    lines->ranges[lines->count++] = range;
    return true;
}

static bool index_units(lines_t *lines)
{
    Dwarf_CU *unit = nullptr;
    Dwarf_Die die;
    while (dwarf_get_units(lines->dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
        range_t range = {.unit = dwarf_dieoffset(&die)};
        Dwarf_Addr base;
        ptrdiff_t next = 0;
        while ((next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0) {
            /* Linkers leave discarded functions at address 0 or 1. */
            if (range.start > 1 && range.start < range.end && !add_range(lines, range)) {
                return false;
            }
        }
    }
    if (lines->count > 0) {
        qsort(lines->ranges, lines->count, sizeof(range_t), compare_by_start);
    }
    return lines->count > 0;
}

/* Otherwise libdw would open the shared debug file itself and keep its descriptor. */
static bool attach_shared(lines_t *lines)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &id);
    if (size <= 0) {
        return size == 0;
    }
    lines->shared_elf = elf_file_open_shared_debug(name, id, size);
    if (lines->shared_elf != nullptr) {
        lines->shared = dwarf_begin_elf(lines->shared_elf, DWARF_C_READ, nullptr);
    }
    dwarf_setalt(lines->dwarf, lines->shared);
    return lines->shared != nullptr;
}

lines_t *lines_open(Elf *elf)
{
    lines_t *lines = elf == nullptr ? nullptr : calloc(1, sizeof(*lines));
    if (lines == nullptr) {
        return nullptr;
    }
    lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    if (lines->dwarf == nullptr || !attach_shared(lines) || !index_units(lines)) {
        lines_close(lines);
        return nullptr;
    }
    return lines;
}

bool lines_find_unit(lines_t *lines, uint64_t address, Dwarf_Die *unit)
{
    const range_t *range = lines == nullptr ? nullptr
                                            : bsearch(&address, lines->ranges, lines->count,
                                                      sizeof(*range), compare_address_to_range);
    return range != nullptr && dwarf_offdie(lines->dwarf, range->unit, unit) != nullptr;
}

uint64_t lines_find_enclosing(lines_t *lines, uint64_t address, const char **file, uint32_t *line)
{
    Dwarf_Die unit;
    if (!lines_find_unit(lines, address, &unit)) {
        return UINT64_MAX;
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    const char *source = dwarf_linesrc(row, nullptr, nullptr);
    Dwarf_Addr start;
    int number;
    if (source == nullptr || dwarf_lineaddr(row, &start) != 0 || dwarf_lineno(row, &number) != 0) {
        return UINT64_MAX;
    }
    *file = source;
    *line = number;
    return start;
}

void lines_find(lines_t *lines, uint64_t address, const char **file, uint32_t *line)
{
    const char *source = nullptr;
    uint32_t number = 0;
    if (lines_find_enclosing(lines, address, &source, &number) == address) {
        *file = source;
        *line = number;
    }
}

/* A module, a submodule, a procedure and its internal procedure. */
constexpr int MAX_FORTRAN_DEPTH = 4;

static bool is_fortran(Dwarf_Die *unit)
{
    /* The last two are Fortran 2018 and 2023, which older <dwarf.h> files lack. */
    static const int languages[] = {DW_LANG_Fortran77,
                                    DW_LANG_Fortran90,
                                    DW_LANG_Fortran95,
                                    DW_LANG_Fortran03,
                                    DW_LANG_Fortran08,
                                    0x2d,
                                    0x3f};
    for (size_t i = 0; i < sizeof(languages) / sizeof(*languages); i++) {
        if (dwarf_srclang(unit) == languages[i]) {
            return true;
        }
    }
    return false;
}

/* Returns the allocated name, relative to `parent`, of the subprogram that starts at `address`. */
// NOLINTNEXTLINE(misc-no-recursion): limited by `depth`.
static char *find_procedure(Dwarf_Die *parent, uint64_t address, int depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < MAX_FORTRAN_DEPTH;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        const char *name =
            tag == DW_TAG_module || tag == DW_TAG_subprogram ? dwarf_diename(&die) : nullptr;
        Dwarf_Addr start;
        Dwarf_Addr end;
        Dwarf_Addr base;
        if (name == nullptr) {
            continue;
        }
        if (tag == DW_TAG_subprogram && dwarf_ranges(&die, 0, &base, &start, &end) > 0 &&
            start == address) {
            return strdup(name);
        }
        char *inner_name = find_procedure(&die, address, depth + 1);
        if (inner_name != nullptr) {
            char *qualified_name;
            int length = asprintf(&qualified_name, "%s::%s", name, inner_name);
            free(inner_name);
            return length < 0 ? nullptr : qualified_name;
        }
    }
    return nullptr;
}

char *lines_get_fortran_name(lines_t *lines, uint64_t address)
{
    Dwarf_Die unit;
    return lines_find_unit(lines, address, &unit) && is_fortran(&unit)
               ? find_procedure(&unit, address, 0)
               : nullptr;
}

void lines_close(lines_t *lines)
{
    if (lines != nullptr) {
        dwarf_end(lines->dwarf);
        dwarf_end(lines->shared);
        elf_end(lines->shared_elf);
        free(lines->ranges);
        free(lines);
    }
}
