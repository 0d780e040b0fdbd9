/* The file of a module that a profiled process had mapped. A file that cannot be shown to be the
 * one that was mapped is not used. */
#ifndef UCSPROF_NATIVE_MODULE_FILE_H
#define UCSPROF_NATIVE_MODULE_FILE_H

#include "elf/lines.h"
#include "elf/names.h"
#include "native/symbolizer.h"

/* Addresses here are those of the file: the process's address minus the module's bias. */
typedef struct {
    module_status_t status;
    Elf *elf;   /* nullptr unless `status` is MODULE_MATCHES */
    Elf *debug; /* the separate debug file, or nullptr */

    /* Private: each is loaded on first use. */
    Dwarf_CFI *cfi;
    lines_t *lines;
    names_t functions;
    names_t variables;
    bool has_loaded_lines;
    bool has_loaded_names;
} module_file_t;

module_file_t *module_file_open(const stall_module_t *module, const process_t *process);
void module_file_close(module_file_t *file);

/* The call frame information at `address`, which the caller frees with free(), or nullptr. */
Dwarf_Frame *module_file_find_frame(module_file_t *file, uint64_t address);

/* The `size` bytes at `address` if they lie in an executable segment, else nullptr. */
const uint8_t *module_file_get_code(const module_file_t *file, uint64_t address, size_t size);

/* The start of the last function with call frame information that starts at or before `address`,
 * or 0. It needs no symbols. */
uint64_t module_file_find_function_start(const module_file_t *file, uint64_t address);

/* These return nullptr if the file lacks the information. */
const name_t *module_file_find_function(module_file_t *file, uint64_t address);
const name_t *module_file_find_variable(module_file_t *file, uint64_t address);
lines_t *module_file_get_lines(module_file_t *file);

#endif
