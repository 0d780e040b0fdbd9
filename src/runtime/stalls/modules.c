/* Finds the modules in /proc/self/maps, and reads their ELF headers from memory. */
#include "runtime/stalls/modules.h"

#include "runtime/stalls/sources.h"
#include "runtime/stalls/ticks.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

constexpr unsigned MAX_PROGRAM_HEADERS = 32;
constexpr unsigned MAX_NOTES_SIZE = 512;

/* A refresh makes two system calls for each module. One is due this long after it, for each. */
constexpr uint64_t REFRESH_INTERVAL_NS_PER_MODULE = 100'000;

/* Changes when a library of the initial namespace is loaded or unloaded. It is not 0. */
static uint64_t compute_fingerprint(void)
{
    struct link_map map = {};
    uint64_t hash = 1;

    if (!UCSPROF_READ_OBJECT(map.l_next, (uintptr_t)&_r_debug.r_map)) {
        return hash;
    }
    for (unsigned count = 0; map.l_next != nullptr && count < UCSPROF_MAX_MODULES &&
                             UCSPROF_READ_OBJECT(map, (uintptr_t)map.l_next);
         count++) {
        char name[64] = "";

        /* A library may be loaded at the same addresses as the one that it replaces. */
        ucsprof_read_memory(name, (uintptr_t)map.l_name, sizeof(name));
        hash = ucsprof_mix(hash + ucsprof_checksum(name, strnlen(name, sizeof(name))),
                           (uintptr_t)map.l_ld);
    }
    return hash | 1;
}

/* Returns the latest of the first `count` modules that contains `address`, or nullptr. */
static const ucsprof_module_t *find_module(const ucsprof_module_table_t *table, uint32_t count,
                                           uint64_t address)
{
    for (uint32_t i = count; i-- > 0;) {
        if (address >= table->modules[i].start && address < table->modules[i].end) {
            return &table->modules[i];
        }
    }
    return nullptr;
}

const ucsprof_module_t *ucsprof_module_table_find(const ucsprof_module_table_t *table,
                                                  uint64_t address)
{
    return find_module(table, table->count, address);
}

bool ucsprof_module_table_was_replaced(const ucsprof_module_table_t *table, uint32_t earlier_count,
                                       uint64_t address)
{
    const ucsprof_module_t *earlier =
        earlier_count < table->count ? find_module(table, earlier_count, address) : nullptr;

    return earlier != nullptr && earlier != ucsprof_module_table_find(table, address);
}

/* Returns the build id within `notes`, a buffer of MAX_NOTES_SIZE, or the empty text. */
static ucsprof_text_t read_build_id(const ElfW(Phdr) * segment, uint64_t bias, char *notes)
{
    size_t size =
        ucsprof_read_memory(notes, bias + segment->p_vaddr, MIN(segment->p_memsz, MAX_NOTES_SIZE));
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    ElfW(Nhdr) note;

    for (size_t offset = 0; offset + sizeof(note) <= size;) {
        size_t value_offset;

        memcpy(&note, notes + offset, sizeof(note));
        value_offset = ucsprof_align(offset + sizeof(note) + note.n_namesz, alignment);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            value_offset + note.n_descsz <= size) {
            return (ucsprof_text_t){notes + value_offset, note.n_descsz};
        }
        offset = ucsprof_align(value_offset + note.n_descsz, alignment);
    }
    return (ucsprof_text_t){};
}

static bool write_entry(ucsprof_module_table_t *table, const ucsprof_entry_t *entry)
{
    ucsprof_stall_slot_t *slot;

    if (table->writer.slot != nullptr &&
        ucsprof_slot_writer_add(&table->writer, UCSPROF_CHUNK_MODULE, entry)) {
        return true;
    }
    slot = ucsprof_slot_pool_alloc(&table->slots, UCSPROF_MAX_SLOT_SIZE);
    if (slot != nullptr) {
        table->writer = ucsprof_slot_writer_open(slot, UCSPROF_MAX_SLOT_SIZE);
        ucsprof_slot_writer_add(&table->writer, UCSPROF_CHUNK_MODULE, entry);
        ucsprof_slot_writer_commit(&table->writer);
    }
    return slot != nullptr;
}

/* The start of the file at `path` is mapped at `start`. Does nothing unless it is an ELF file. */
static void add_module(ucsprof_module_table_t *table, uint64_t start, uint64_t inode,
                       const char *path)
{
    ucsprof_module_t module = {.start = start, .inode = inode};
    ucsprof_entry_t entry = {.strings = {[UCSPROF_MODULE_PATH] = ucsprof_text_from_string(path)}};
    ElfW(Phdr) segments[MAX_PROGRAM_HEADERS];
    char notes[MAX_NOTES_SIZE];
    ElfW(Ehdr) header;
    uint64_t bias = 0;
    size_t count;

    if (!UCSPROF_READ_OBJECT(header, start) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return;
    }
    count = ucsprof_read_memory(segments, start + header.e_phoff,
                                MIN(header.e_phnum, MAX_PROGRAM_HEADERS) * sizeof(segments[0])) /
            sizeof(segments[0]);
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type == PT_LOAD) {
            bias = module.end == 0 ? start - (segment->p_vaddr - segment->p_offset) : bias;
            module.end = bias + segment->p_vaddr + segment->p_memsz;
        }
    }
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME) {
            module.unwind_index = bias + segment->p_vaddr;
        } else if (segment->p_type == PT_NOTE && entry.strings[UCSPROF_MODULE_BUILD_ID].size == 0) {
            entry.strings[UCSPROF_MODULE_BUILD_ID] = read_build_id(segment, bias, notes);
        }
    }
    entry.numbers[UCSPROF_MODULE_INDEX] = table->count;
    entry.numbers[UCSPROF_MODULE_START] = start;
    entry.numbers[UCSPROF_MODULE_END] = module.end;
    entry.numbers[UCSPROF_MODULE_BIAS] = bias;
    if (table->is_preloaded || write_entry(table, &entry)) {
        table->modules[table->count++] = module;
    } else {
        table->fingerprint = 0; /* try again when there is space */
    }
}

/* The latest mapping of the start of a file. */
typedef struct {
    uint64_t start;
    uint64_t inode;
} file_start_t;

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". A file counts as a module at its
 * first executable mapping, so no data file's pages are read. */
static void parse_mapping(ucsprof_module_table_t *table, char *line, file_start_t *file)
{
    char *at;
    uint64_t start = strtoull(line, &at, 16);
    const char *permissions = strchrnul(at, ' ');
    const ucsprof_module_t *known;
    uint64_t offset;
    uint64_t inode;

    if (strlen(permissions) < strlen(" rwxp ")) {
        return;
    }
    offset = strtoull(permissions + strlen(" rwxp"), &at, 16);
    inode = strtoull(strchrnul(at + (*at != '\0'), ' '), &at, 10);
    at += strspn(at, " ");
    if (inode == 0 && strcmp(at, "[vdso]") != 0) {
        return;
    }
    if (offset == 0 && (file->inode != inode || file->start == 0)) {
        *file = (file_start_t){start, inode};
    }
    if (permissions[3] == 'x' && file->inode == inode && file->start != 0) {
        known = ucsprof_module_table_find(table, file->start);
        if (table->count < UCSPROF_MAX_MODULES &&
            (known == nullptr || known->start != file->start || known->inode != inode)) {
            add_module(table, file->start, inode, at);
        }
        file->start = 0;
    }
}

static void scan_mappings(ucsprof_module_table_t *table, uint64_t fingerprint)
{
    int fd = ucsprof_source_open("/proc/thread-self/maps");
    char buffer[2 * PATH_MAX];
    file_start_t file = {};
    size_t used = 0;

    if (fd < 0) {
        return;
    }
    table->fingerprint = fingerprint;
    for (long size; (size = ucsprof_source_read(fd, buffer + used, sizeof(buffer) - used)) > 0;) {
        char *line = buffer;

        used += (size_t)size;
        for (char *end; (end = memchr(line, '\n', used)) != nullptr; line = end + 1) {
            *end = '\0';
            parse_mapping(table, line, &file);
            used -= (size_t)(end + 1 - line);
        }
        memmove(buffer, line, used);
    }
    ucsprof_source_close(fd);
}

void ucsprof_module_table_preload(ucsprof_module_table_t *table)
{
    table->is_preloaded = true;
    scan_mappings(table, 0);
}

uint32_t ucsprof_module_table_refresh(ucsprof_module_table_t *table)
{
    uint64_t fingerprint = compute_fingerprint();

    if (table->is_preloaded) {
        table->is_preloaded = false;
        table->count = 0;
    }
    if (fingerprint != table->fingerprint) {
        scan_mappings(table, fingerprint);
    }
    table->next_refresh_time =
        ucsprof_read_ticks() + ucsprof_ns_to_ticks(table->count * REFRESH_INTERVAL_NS_PER_MODULE);
    return table->count;
}

bool ucsprof_module_table_is_refresh_due(const ucsprof_module_table_t *table)
{
    return ucsprof_read_ticks() >= table->next_refresh_time;
}
