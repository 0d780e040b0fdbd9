/* Opens a module's file, verifies it, and loads its tables on demand. */
#include "native/module_file.h"

#include "elf/file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

constexpr size_t MAX_BUILD_ID_SIZE = 64;
constexpr uint64_t MAX_PAGE_SIZE = 64 << 10;

typedef struct {
    uint8_t bytes[MAX_BUILD_ID_SIZE];
    size_t size;
} build_id_t;

static build_id_t parse_build_id(const char *hex)
{
    build_id_t id = {.size = MIN(strlen(hex) / 2, MAX_BUILD_ID_SIZE)};

    for (size_t i = 0; i < id.size; i++) {
        id.bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) * 16 + g_ascii_xdigit_value(hex[2 * i + 1]));
    }
    return id;
}

static bool has_build_id(Elf *elf, const build_id_t *expected)
{
    const void *bytes = nullptr;

    return dwelf_elf_gnu_build_id(elf, &bytes) == (ssize_t)expected->size &&
           (expected->size == 0 || memcmp(bytes, expected->bytes, expected->size) == 0);
}

static bool has_load_end(Elf *elf, uint64_t expected)
{
    uint64_t end = 0;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; i++) {
        end = segment.p_type == PT_LOAD ? MAX(end, segment.p_vaddr + segment.p_memsz) : end;
    }
    /* `expected` may be rounded up to a page. */
    return end == expected || (expected % 4096 == 0 && expected - end < MAX_PAGE_SIZE);
}

/* The kernel sets the ctime when a file is written, renamed or copied, and no call can set it back.
 */
static bool predates_process(const struct stat *status, const process_t *process)
{
    __int128 ctime = (__int128)status->st_ctim.tv_sec * 1'000'000'000 + status->st_ctim.tv_nsec;

    return ctime <= (__int128)process->profile->real_time + process->start &&
           strcmp(process->host, g_get_host_name()) == 0;
}

/* The vDSO has no file, but the tool's own is the same under the same kernel. */
static Elf *open_own_vdso(void)
{
    Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    return header != nullptr
               ? elf_memory((char *)header,
                            header->e_shoff + (size_t)header->e_shnum * header->e_shentsize)
               : nullptr;
}

static module_status_t open_verified(module_file_t *file, const stall_module_t *module,
                                     const build_id_t *id, const process_t *process)
{
    struct stat status = {};
    bool is_vdso = strcmp(module->path, "[vdso]") == 0;

    /* The path comes from a profile, and opening a device may have side effects. */
    if (is_vdso || (stat(module->path, &status) == 0 && S_ISREG(status.st_mode))) {
        file->elf = is_vdso ? open_own_vdso() : elf_file_open(module->path);
    }
    if (file->elf == nullptr) {
        return MODULE_IS_MISSING;
    }
    if (!has_build_id(file->elf, id)) {
        return MODULE_HAS_CHANGED;
    }
    return id->size > 0 || (!is_vdso && predates_process(&status, process) &&
                            has_load_end(file->elf, module->end - module->bias))
               ? MODULE_MATCHES
               : MODULE_IS_UNVERIFIED;
}

module_file_t *module_file_open(const stall_module_t *module, const process_t *process)
{
    module_file_t *file = g_new0(module_file_t, 1);
    build_id_t id = parse_build_id(module->build_id);

    elf_version(EV_CURRENT);
    file->status = open_verified(file, module, &id, process);
    if (file->status == MODULE_MATCHES) {
        file->debug = elf_file_open_debug(file->elf, module->path);
        file->cfi = dwarf_getcfi_elf(file->elf);
    } else {
        g_clear_pointer(&file->elf, elf_end);
        file->debug = id.size > 0 ? elf_file_open_debug_by_id(id.bytes, id.size) : nullptr;
    }
    return file;
}

void module_file_close(module_file_t *file)
{
    lines_close(file->lines);
    dwarf_cfi_end(file->cfi);
    free(file->functions.sorted);
    free(file->variables.sorted);
    elf_end(file->debug);
    elf_end(file->elf);
    g_free(file);
}

lines_t *module_file_get_lines(module_file_t *file)
{
    if (!file->has_loaded_lines) {
        file->has_loaded_lines = true;
        file->lines = lines_open(file->elf) ?: lines_open(file->debug);
    }
    return file->lines;
}

Dwarf_Frame *module_file_find_frame(module_file_t *file, uint64_t address)
{
    Dwarf_Frame *frame = nullptr;
    Dwarf_Die unit;

    if (dwarf_cfi_addrframe(file->cfi, address, &frame) == 0) {
        return frame;
    }
    /* Code that is built with -fno-asynchronous-unwind-tables has only .debug_frame. */
    return lines_find_unit(module_file_get_lines(file), address, &unit) &&
                   dwarf_cfi_addrframe(dwarf_getcfi(dwarf_cu_getdwarf(unit.cu)), address, &frame) ==
                       0
               ? frame
               : nullptr;
}

/* The bytes of `segment`, or nullptr if they exceed the file. */
static const uint8_t *get_segment_bytes(Elf *elf, const GElf_Phdr *segment)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);

    return bytes != nullptr && segment->p_offset <= size &&
                   segment->p_filesz <= size - segment->p_offset
               ? (const uint8_t *)bytes + segment->p_offset
               : nullptr;
}

const uint8_t *module_file_get_code(const module_file_t *file, uint64_t address, size_t size)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(file->elf, i, &segment) != nullptr; i++) {
        uint64_t offset = address - segment.p_vaddr;

        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && offset < segment.p_filesz &&
            size <= segment.p_filesz - offset) {
            const uint8_t *bytes = get_segment_bytes(file->elf, &segment);

            return bytes != nullptr ? bytes + offset : nullptr;
        }
    }
    return nullptr;
}

static int32_t read_int32(const uint8_t *bytes)
{
    int32_t value;

    memcpy(&value, bytes, sizeof(value));
    return value;
}

/* .eh_frame_hdr has a sorted table of pairs: the offsets of a function and of its FDE. */
static uint64_t search_frame_table(Elf *elf, const GElf_Phdr *segment, uint64_t address)
{
    /* The version, and the encodings of the .eh_frame pointer, the count and the table. */
    static const uint8_t usual_header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    constexpr size_t count_offset = 8;
    constexpr size_t table_offset = 12;
    constexpr size_t pair_size = 8;
    const uint8_t *bytes = get_segment_bytes(elf, segment);
    uint64_t found = 0;

    if (bytes == nullptr || segment->p_filesz < table_offset ||
        memcmp(bytes, usual_header, sizeof(usual_header)) != 0) {
        return 0;
    }
    for (size_t low = 0, high = MIN((uint32_t)read_int32(bytes + count_offset),
                                    (segment->p_filesz - table_offset) / pair_size);
         low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t start =
            segment->p_vaddr + (uint64_t)read_int32(bytes + table_offset + middle * pair_size);

        if (start <= address) {
            found = start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

uint64_t module_file_find_function_start(const module_file_t *file, uint64_t address)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(file->elf, i, &segment) != nullptr; i++) {
        if (segment.p_type == PT_GNU_EH_FRAME) {
            return search_frame_table(file->elf, &segment, address);
        }
    }
    return 0;
}

static void load_names(module_file_t *file)
{
    if (!file->has_loaded_names) {
        file->has_loaded_names = true;
        names_add(&file->functions, file->elf, STT_FUNC);
        names_add(&file->functions, file->debug, STT_FUNC);
        names_add(&file->variables, file->elf, STT_OBJECT);
        names_add(&file->variables, file->debug, STT_OBJECT);
    }
}

const name_t *module_file_find_function(module_file_t *file, uint64_t address)
{
    load_names(file);
    return names_find_containing(&file->functions, address);
}

const name_t *module_file_find_variable(module_file_t *file, uint64_t address)
{
    load_names(file);
    return names_find_containing(&file->variables, address);
}
