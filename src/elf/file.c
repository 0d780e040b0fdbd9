/* Only local files are searched: libdwfl, which may ask a debuginfod server, is not used. */
#include "elf/file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

Elf *elf_file_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        return nullptr;
    }
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = nullptr;
    }
    close(fd);
    return elf;
}

Elf *elf_file_open_with_id(const char *path, const void *id, size_t size)
{
    Elf *elf = elf_file_open(path);
    const void *found;
    if (elf != nullptr && dwelf_elf_gnu_build_id(elf, &found) == (ssize_t)size &&
        memcmp(found, id, size) == 0) {
        return elf;
    }
    elf_end(elf);
    return nullptr;
}

Elf *elf_file_open_debug_by_id(const uint8_t *id, size_t size)
{
    char hex[129] = "";
    char path[PATH_MAX];
    for (size_t i = 0; i < MIN(size, sizeof(hex) / 2); i++) {
        snprintf(hex + 2 * i, 3, "%02x", id[i]);
    }
    snprintf(path, sizeof(path), DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
    return elf_file_open_with_id(path, id, size);
}

static Elf *open_with_crc(const char *path, GElf_Word crc)
{
    Elf *elf = elf_file_open(path);
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    if (bytes != nullptr && crc32_z(0, (const Bytef *)bytes, size) == crc) {
        return elf;
    }
    elf_end(elf);
    return nullptr;
}

/* The link's checksum costs a read of the whole file, so it is used only without a build id. */
Elf *elf_file_open_debug(Elf *elf, const char *path)
{
    static const char *const search_paths[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    GElf_Word crc;
    const char *link = dwelf_elf_gnu_debuglink(elf, &crc);
    int directory_length = (int)(basename(path) - path);
    Elf *debug = size > 0 ? elf_file_open_debug_by_id(id, size) : nullptr;
    for (size_t i = 0;
         debug == nullptr && link != nullptr && i < sizeof(search_paths) / sizeof(*search_paths);
         i++) {
        char name[PATH_MAX];
        snprintf(name, sizeof(name), "%s%.*s%s%s", search_paths[i][0], directory_length, path,
                 search_paths[i][1], link);
        debug = size > 0 ? elf_file_open_with_id(name, id, size) : open_with_crc(name, crc);
    }
    return debug;
}

Elf *elf_file_open_shared_debug(const char *name, const void *id, size_t id_size)
{
    Elf *elf = elf_file_open_debug_by_id(id, id_size);
    return elf != nullptr ? elf : elf_file_open_with_id(name, id, id_size);
}
