/* Reads an ELF executable's program headers, and searches it and its libraries for strings. */
#include "tools/profile_ctl/executable.h"

#include <link.h>
#include <string.h>

/* Returns the ELF header if the file has one of this word size, with all its program headers. */
static const ElfW(Ehdr) * get_elf_header(GMappedFile *file)
{
    size_t size = g_mapped_file_get_length(file);
    const ElfW(Ehdr) *header = (const void *)g_mapped_file_get_contents(file);

    if (size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phentsize != sizeof(ElfW(Phdr)) || header->e_phoff > size ||
        header->e_phnum * sizeof(ElfW(Phdr)) > size - header->e_phoff) {
        return nullptr;
    }
    return header;
}

static char *read_interpreter(GMappedFile *file, const ElfW(Ehdr) * header)
{
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);

    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;

        memcpy(&segment, bytes + header->e_phoff + i * sizeof(segment), sizeof(segment));
        if (segment.p_type == PT_INTERP && segment.p_offset < size) {
            return g_strndup(bytes + segment.p_offset,
                             MIN(segment.p_filesz, size - segment.p_offset));
        }
    }
    return nullptr;
}

executable_t *executable_open(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file =
        path != nullptr ? g_mapped_file_new(path, FALSE, nullptr) : nullptr;
    const ElfW(Ehdr) *header = file != nullptr ? get_elf_header(file) : nullptr;
    executable_t *executable;

    if (header == nullptr) {
        return nullptr;
    }
    executable = g_new(executable_t, 1);
    executable->interpreter = read_interpreter(file, header);
    executable->path = g_steal_pointer(&path);
    executable->file = g_steal_pointer(&file);
    return executable;
}

void executable_free(executable_t *executable)
{
    g_free(executable->path);
    g_mapped_file_unref(executable->file);
    g_free(executable->interpreter);
    g_free(executable);
}

static bool file_contains(GMappedFile *file, const char *text)
{
    size_t size = g_mapped_file_get_length(file);

    return size > 0 &&
           memmem(g_mapped_file_get_contents(file), size, text, strlen(text)) != nullptr;
}

bool executable_contains(const executable_t *executable, const char *text)
{
    return file_contains(executable->file, text);
}

/* `line` is the loader's "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". Modifies it. */
static bool listed_library_contains(char *line, const char *text)
{
    char *arrow = strstr(line, " => ");
    char *address = g_strrstr(line, " (");
    g_autoptr(GMappedFile) file = nullptr;

    if (address != nullptr) {
        *address = '\0';
    }
    file = g_mapped_file_new(g_strchug(arrow != nullptr ? arrow + strlen(" =>") : line), FALSE,
                             nullptr);
    return file != nullptr && file_contains(file, text);
}

bool executable_libraries_contain(const executable_t *executable, const char *text)
{
    /* As ldd does. The loader resolves the libraries, and runs none of their code. */
    char *argv[] = {executable->interpreter, (char[]){"--list"}, executable->path, nullptr};
    g_autofree char *listing = nullptr;
    g_auto(GStrv) lines = nullptr;

    if (executable->interpreter == nullptr) {
        return false;
    }
    if (!g_spawn_sync(nullptr, argv, nullptr, G_SPAWN_STDERR_TO_DEV_NULL, nullptr, nullptr,
                      &listing, nullptr, nullptr, nullptr) ||
        listing[0] == '\0') {
        return true;
    }
    lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line != nullptr; line++) {
        if (listed_library_contains(*line, text)) {
            return true;
        }
    }
    return false;
}
