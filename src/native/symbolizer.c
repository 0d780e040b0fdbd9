/* Maps a stall's addresses to modules, and caches the files of the modules and their frames. */
#include "native/symbolizer.h"

#if HAVE_LIBDW
#include "native/source_frames.h"
#include "native/unwinder.h"
#endif

#include <inttypes.h>
#include <string.h>

/* One version of a module, shared by all processes that mapped it. */
typedef struct {
    GHashTable *frames; /* by the address in the file: an array of native_frame_t */
    module_description_t description;
    bool is_reported;
#if HAVE_LIBDW
    module_file_t *file;
#endif
} module_entry_t;

struct symbolizer {
    GHashTable *modules; /* module_entry_t, by format_module_key() */
    GStringChunk *strings;
    GArray *problems;
};

static const char *intern_text(symbolizer_t *symbolizer, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return g_string_chunk_insert_const(symbolizer->strings, valid);
}

/* "libc.so.6+0x1f20"; without the offset if that is 0. */
static const char *intern_with_offset(symbolizer_t *symbolizer, const char *name, uint64_t offset)
{
    g_autofree char *text =
        g_strdup_printf("%s%s%#" PRIx64, name, *name != '\0' ? "+" : "", offset);

    return intern_text(symbolizer, offset != 0 || *name == '\0' ? text : name);
}

static void free_entry(void *pointer)
{
    module_entry_t *entry = pointer;

#if HAVE_LIBDW
    module_file_close(entry->file);
#endif
    g_hash_table_unref(entry->frames);
    g_free(entry);
}

symbolizer_t *symbolizer_new(void)
{
    symbolizer_t *symbolizer = g_new(symbolizer_t, 1);

    *symbolizer = (symbolizer_t){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry),
                                 g_string_chunk_new(4096),
                                 g_array_new(FALSE, FALSE, sizeof(module_description_t))};
    return symbolizer;
}

void symbolizer_free(symbolizer_t *symbolizer)
{
    g_hash_table_unref(symbolizer->modules);
    g_string_chunk_free(symbolizer->strings);
    g_array_unref(symbolizer->problems);
    g_free(symbolizer);
}

static const stall_module_t *find_module(const stall_t *stall, uint64_t address)
{
    for (size_t i = 0; i < stall->module_count; i++) {
        if (address >= stall->modules[i].start && address < stall->modules[i].end) {
            return &stall->modules[i];
        }
    }
    return nullptr;
}

/* Returns a copy of `stall` with the modules that were mapped when `stack` was taken. */
static stall_t apply_stack_modules(const stall_t *stall, const stall_stack_t *stack)
{
    stall_t copy = *stall;

    if (stack->modules != nullptr) {
        copy.modules = stack->modules;
        copy.module_count = stack->module_count;
    }
    return copy;
}

/* Without a build id, whether a file matches depends on the process. */
static char *format_module_key(const stall_module_t *module, const process_t *process)
{
    return module->build_id[0] != '\0' ? g_strconcat(module->build_id, " ", module->path, nullptr)
                                       : g_strdup_printf("%" PRIx64 ":%" PRIx64 " %s", process->run,
                                                         module->end - module->bias, module->path);
}

static module_entry_t *get_entry(symbolizer_t *symbolizer, const stall_t *stall,
                                 const stall_module_t *module)
{
    g_autofree char *key = format_module_key(module, stall->process);
    module_entry_t *entry = g_hash_table_lookup(symbolizer->modules, key);

    if (entry == nullptr) {
        entry = g_new(module_entry_t, 1);
        *entry = (module_entry_t){
            .frames =
                g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref),
            .description = {intern_text(symbolizer, basename(module->path)), MODULE_NEEDS_LIBDW}};
#if HAVE_LIBDW
        entry->file = module_file_open(module, stall->process);
        entry->description.status = entry->file->status;
#endif
        g_hash_table_insert(symbolizer->modules, g_steal_pointer(&key), entry);
    }
    return entry;
}

static void append_module_frames(symbolizer_t *symbolizer, const module_entry_t *entry,
                                 uint64_t address, GArray *frames)
{
    native_frame_t unnamed = {.module = entry->description.name, .file = ""};

#if HAVE_LIBDW
    /* The samples in one stripped function get one name. */
    unnamed.function =
        intern_with_offset(symbolizer, entry->description.name,
                           module_file_find_function_start(entry->file, address) ?: address);
    source_frames_append(entry->file, address, &unnamed, symbolizer->strings, frames);
#else
    unnamed.function = intern_with_offset(symbolizer, entry->description.name, address);
    g_array_append_val(frames, unnamed);
#endif
}

/* Appends at least one frame. */
static void append_frames(symbolizer_t *symbolizer, const stall_t *stall, uint64_t address,
                          GArray *frames)
{
    const stall_module_t *module = find_module(stall, address);
    module_entry_t *entry;
    GArray *cached;

    if (module == nullptr) {
        native_frame_t frame = {
            .function = intern_with_offset(symbolizer, "", address), .module = "", .file = ""};

        g_array_append_val(frames, frame);
        return;
    }
    entry = get_entry(symbolizer, stall, module);
    if (entry->description.status != MODULE_MATCHES && !entry->is_reported) {
        entry->is_reported = true;
        g_array_append_val(symbolizer->problems, entry->description);
    }
    address -= module->bias;
    cached = g_hash_table_lookup(entry->frames, GSIZE_TO_POINTER(address));
    if (cached == nullptr) {
        cached = g_array_new(FALSE, FALSE, sizeof(native_frame_t));
        append_module_frames(symbolizer, entry, address, cached);
        g_hash_table_insert(entry->frames, GSIZE_TO_POINTER(address), cached);
    }
    g_array_append_vals(frames, cached->data, cached->len);
}

#if HAVE_LIBDW
typedef struct {
    symbolizer_t *symbolizer;
    const stall_t *stall;
} module_search_t;

static module_file_t *find_module_file(uint64_t address, uint64_t *bias, void *data)
{
    const module_search_t *search = data;
    const stall_module_t *module = find_module(search->stall, address);

    if (module == nullptr) {
        return nullptr;
    }
    *bias = module->bias;
    return get_entry(search->symbolizer, search->stall, module)->file;
}

void symbolizer_unwind(const stall_t *stall, const stall_stack_t *stack, GArray *callers,
                       void *data)
{
    stall_t mapped = apply_stack_modules(stall, stack);

    unwind_stack(&(unwind_input_t){stack, find_module_file, &(module_search_t){data, &mapped}},
                 callers);
}

const char *symbolizer_get_variable(symbolizer_t *symbolizer, const stall_t *stall,
                                    uint64_t address)
{
    uint64_t bias = 0;
    module_file_t *file = find_module_file(address, &bias, &(module_search_t){symbolizer, stall});
    const name_t *symbol =
        file != nullptr ? module_file_find_variable(file, address - bias) : nullptr;
    g_autofree char *name = symbol != nullptr ? symbol_format_name(symbol->name) : nullptr;

    return name != nullptr ? intern_with_offset(symbolizer, name, address - bias - symbol->address)
                           : nullptr;
}
#else
void symbolizer_unwind(const stall_t *, const stall_stack_t *, GArray *, void *)
{
}

const char *symbolizer_get_variable(symbolizer_t *, const stall_t *, uint64_t)
{
    return nullptr;
}
#endif

GArray *symbolizer_get_frames(symbolizer_t *symbolizer, const stall_t *stall,
                              const stall_stack_t *stack)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(native_frame_t));
    g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    stall_t mapped = apply_stack_modules(stall, stack);

    g_array_append_vals(callers, stack->callers, (guint)stack->caller_count);
    if (stack->memory_size > 0) {
        symbolizer_unwind(stall, stack, callers, symbolizer);
    }
    append_frames(symbolizer, &mapped, stack->pc, frames);
    for (guint i = 0; i < callers->len; i++) {
        append_frames(symbolizer, &mapped, g_array_index(callers, uint64_t, i) - 1, frames);
    }
    return frames;
}

const char *symbolizer_get_function(symbolizer_t *symbolizer, const stall_t *stall, uint64_t pc)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(native_frame_t));

    append_frames(symbolizer, stall, pc, frames);
    return g_array_index(frames, native_frame_t, 0).function;
}

const GArray *symbolizer_get_problems(const symbolizer_t *symbolizer)
{
    return symbolizer->problems;
}
