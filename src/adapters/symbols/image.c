/* Finds modules without a lock, and opens their files. */
#include "adapters/symbols/image.h"

#include "elf/file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

#define FOR_EACH_SEGMENT(each, image)                \
    for (const ElfW(Phdr) *each = (image)->segments; \
         (each) < (image)->segments + (image)->segment_count; (each)++)

static bool is_program(const image_t *image)
{
    return image->map->l_name[0] == '\0';
}

bool image_find(void *address, image_t *image)
{
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0) {
        return false;
    }
    *image = (image_t){.map = found.dlfo_link_map,
                       .start = (uintptr_t)found.dlfo_map_start,
                       .end = (uintptr_t)found.dlfo_map_end,
                       .bias = found.dlfo_link_map->l_addr};

    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (is_program(image)) {
        image->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        image->segment_count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff < image->end - image->start) {
        image->segments = (const ElfW(Phdr) *)(image->start + header->e_phoff);
        image->segment_count = header->e_phnum;
    }
    /* A program with gaps between its segments is reported one segment at a time. */
    FOR_EACH_SEGMENT(each, image)
    {
        if (each->p_type == PT_LOAD) {
            image->start = MIN(image->start, image->bias + each->p_vaddr);
            image->end = MAX(image->end, image->bias + each->p_vaddr + each->p_memsz);
        }
    }
    return true;
}

bool image_is_mapped(const image_t *image)
{
    struct dl_find_object found;
    return _dl_find_object((void *)image->start, &found) == 0 && found.dlfo_link_map == image->map;
}

bool image_is_instrumented(const image_t *image)
{
    static const char hook[] = "__cyg_profile_func_enter";
    uintptr_t strings = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *each = image->map->l_ld; each != nullptr && each->d_tag != DT_NULL;
         each++) {
        strings = each->d_tag == DT_STRTAB ? each->d_un.d_ptr : strings;
        size = each->d_tag == DT_STRSZ ? each->d_un.d_val : size;
    }
    /* The dynamic linker relocates this entry only where it is writable. */
    strings += strings < image->start ? image->bias : 0;
    return strings != 0 && memmem((const void *)strings, size, hook, sizeof(hook)) != nullptr;
}

static bool has_build_id(const image_t *image, const void *id, size_t size)
{
    FOR_EACH_SEGMENT(each, image)
    {
        if (each->p_type == PT_NOTE && memmem((const void *)(image->bias + each->p_vaddr),
                                              each->p_filesz, id, size) != nullptr) {
            return true;
        }
    }
    return false;
}

static bool has_same_code(const image_t *image, Elf *elf)
{
    size_t size = 0;
    const char *file = elf_rawfile(elf, &size);
    bool compared = false;
    FOR_EACH_SEGMENT(each, image)
    {
        if (each->p_type != PT_LOAD || (each->p_flags & (PF_R | PF_W)) != PF_R) {
            continue;
        }
        const void *memory = (const void *)(image->bias + each->p_vaddr);
        if (each->p_offset + each->p_filesz > size ||
            memcmp(memory, file + each->p_offset, each->p_filesz) != 0) {
            return false;
        }
        compared = true;
    }
    return compared;
}

static Elf *open_if_loaded(const image_t *image, const char *name, char *path)
{
    if (realpath(name, path) == nullptr) {
        snprintf(path, PATH_MAX, "%s", name);
    }
    Elf *elf = elf_file_open(name);
    const void *id;
    ssize_t size = elf == nullptr ? 0 : dwelf_elf_gnu_build_id(elf, &id);
    if (elf != nullptr && (size > 0 ? has_build_id(image, id, size) : has_same_code(image, elf))) {
        return elf;
    }
    elf_end(elf);
    return nullptr;
}

Elf *image_open(const image_t *image, char *path)
{
    elf_version(EV_CURRENT);
    if (!is_program(image)) {
        return open_if_loaded(image, image->map->l_name, path);
    }
    /* AT_EXECFN works without /proc, and for a program started through the dynamic linker. */
    Elf *elf = open_if_loaded(image, "/proc/self/exe", path);
    return elf != nullptr ? elf : open_if_loaded(image, (const char *)getauxval(AT_EXECFN), path);
}
