/* Takes a function's name from its symbol, and inlined calls and lines from DWARF. */
#include "native/source_frames.h"

#include "elf/demangle.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_DIE_DEPTH = 128;

/* libstdc++ is loaded only for a C++ symbol, because it would slow every start of the tools. */
static char *demangle_cxx(const char *name, char *buffer, size_t *size, int *status)
{
    static cxx_demangler_t *demangle;

    if (demangle == nullptr) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

        demangle =
            library != nullptr ? (cxx_demangler_t *)dlsym(library, "__cxa_demangle") : nullptr;
    }
    return demangle != nullptr ? demangle(name, buffer, size, status) : nullptr;
}

char *symbol_format_name(const char *symbol)
{
    /* glibc calls its own functions through aliases with this prefix. */
    symbol += g_str_has_prefix(symbol, "__GI_") ? strlen("__GI_") : 0;

    /* In gfortran's symbols, a dot precedes a submodule. */
    const char *module_end = strstr(symbol, "_MOD_");
    const char *suffix = symbol[0] != '\0' ? strchr(module_end ?: symbol + 1, '.') : nullptr;
    g_autofree char *base =
        suffix ? g_strndup(symbol, (size_t)(suffix - symbol)) : g_strdup(symbol);
    g_autofree char *name = demangle_symbol(base, demangle_cxx);

    return g_utf8_make_valid(name ?: base, -1);
}

static const char *intern_symbol(GStringChunk *strings, const char *symbol)
{
    g_autofree char *name = symbol_format_name(symbol);

    return g_string_chunk_insert_const(strings, name);
}

static const char *intern_base_name(GStringChunk *strings, const char *path)
{
    g_autofree char *name = g_utf8_make_valid(path != nullptr ? basename(path) : "", -1);

    return g_string_chunk_insert_const(strings, name);
}

/* Appends the inlined calls under `parent` that contain `address` to `calls`, outermost first.
 * Returns whether a descendant of `parent` contains it. */
// NOLINTNEXTLINE(misc-no-recursion): limited by `depth`.
static bool find_inlined_calls(Dwarf_Die *parent, uint64_t address, int depth, GArray *calls)
{
    Dwarf_Die die;

    for (int status = dwarf_child(parent, &die); status == 0 && depth < MAX_DIE_DEPTH;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);

        if (dwarf_haspc(&die, address) > 0) {
            g_array_append_vals(calls, &die, tag == DW_TAG_inlined_subroutine);
            find_inlined_calls(&die, address, depth + 1, calls);
            return true;
        }
        if ((tag == DW_TAG_namespace || tag == DW_TAG_module) &&
            find_inlined_calls(&die, address, depth + 1, calls)) {
            return true;
        }
    }
    return false;
}

static const char *get_call_symbol(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));

    /* In C, a linkage name is an internal alias such as __GI_read. */
    return symbol != nullptr && g_str_has_prefix(symbol, "_Z") ? symbol : dwarf_diename(call);
}

/* Sets the file and line of `frame` to the position of the inlined `call`. */
static void set_call_position(Dwarf_Die *unit, Dwarf_Die *call, GStringChunk *strings,
                              native_frame_t *frame)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file_index;
    Dwarf_Word line = 0;
    bool has_file =
        dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file_index) == 0 &&
        dwarf_getsrcfiles(unit, &files, nullptr) == 0;

    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    frame->file = intern_base_name(
        strings, has_file ? dwarf_filesrc(files, file_index, nullptr, nullptr) : "");
    frame->line = (uint32_t)line;
}

void source_frames_append(module_file_t *file, uint64_t address, const native_frame_t *fallback,
                          GStringChunk *strings, GArray *frames)
{
    lines_t *lines = module_file_get_lines(file);
    const name_t *symbol = module_file_find_function(file, address);
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    native_frame_t frame = *fallback;
    const char *path = nullptr;
    Dwarf_Die unit;

    if (lines_find_unit(lines, address, &unit)) {
        find_inlined_calls(&unit, address, 0, calls);
        lines_find_enclosing(lines, address, &path, &frame.line);
        frame.file = intern_base_name(strings, path);
    }
    for (guint i = calls->len; i-- > 0;) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        const char *name = get_call_symbol(call);

        if (name != nullptr) {
            frame.function = intern_symbol(strings, name);
            frame.is_inlined = true;
            g_array_append_val(frames, frame);
        }
        set_call_position(&unit, call, strings, &frame);
    }
    frame.function = symbol != nullptr ? intern_symbol(strings, symbol->name) : fallback->function;
    frame.is_inlined = false;
    g_array_append_val(frames, frame);
}
