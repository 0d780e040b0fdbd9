/* Serves the requests of symbols.h, and keeps the list of modules that requests have named. */
#include "adapters/symbols/symbols.h"

#include "adapters/symbols/heap.h"
#include "adapters/symbols/image.h"
#include "elf/demangle.h"
#include "elf/file.h"
#include "elf/lines.h"
#include "elf/names.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <ucontext.h>

typedef struct module {
    LIST_ENTRY(module) link;
    image_t image;
    char name[NAME_MAX + 1];
    char path[PATH_MAX];
    Elf *elf;
    Elf *debug;
    bool is_indexed;
    names_t names;
    lines_t *lines;
} module_t;

static LIST_HEAD(, module) modules;
static symbols_request_t *request;
static char *function_name; /* allocated; the result of the latest request */

static module_t *open_module(const image_t *image)
{
    module_t *module = calloc(1, sizeof(*module));
    if (module != nullptr) {
        const char *name = image->map->l_name;
        module->image = *image;
        module->elf = image_open(image, module->path);
        snprintf(module->name, sizeof(module->name), "%s", basename(*name ? name : module->path));
        LIST_INSERT_HEAD(&modules, module, link);
    }
    return module;
}

static void close_module(module_t *module)
{
    request->invalidate(module->image.start, module->image.end);
    LIST_REMOVE(module, link);
    lines_close(module->lines);
    free(module->names.sorted);
    elf_end(module->debug);
    elf_end(module->elf);
    free(module);
}

/* From libstdc++, whose header is for C++ only. */
cxx_demangler_t __cxa_demangle;

static void index_module(module_t *module)
{
    module->is_indexed = true;
    module->lines = lines_open(module->elf);
    if (module->lines == nullptr && module->elf != nullptr) {
        module->debug = elf_file_open_debug(module->elf, module->path);
        module->lines = lines_open(module->debug);
    }
    names_add(&module->names, module->elf, STT_FUNC);
    names_add(&module->names, module->debug, STT_FUNC);
}

static bool is_same_image(const image_t *a, const image_t *b)
{
    return a->map == b->map && a->start == b->start && a->end == b->end;
}

/* A module whose address range overlaps `loaded_image` has been unloaded too, even if the two have
 * the same link map and range. */
static void close_unloaded_modules(const image_t *loaded_image)
{
    module_t *next;
    for (module_t *each = LIST_FIRST(&modules); each != nullptr; each = next) {
        next = LIST_NEXT(each, link);
        const image_t *old = &each->image;
        if (!image_is_mapped(old) ||
            (old->start < loaded_image->end && loaded_image->start < old->end)) {
            close_module(each);
        }
    }
}

static module_t *find_module(void *address)
{
    image_t image;
    if (!image_find(address, &image)) {
        return nullptr;
    }
    for (module_t *each = LIST_FIRST(&modules); each != nullptr; each = LIST_NEXT(each, link)) {
        if (is_same_image(&each->image, &image)) {
            return each;
        }
    }
    return open_module(&image);
}

/* Sets and returns function_name. `symbol` starts at `address`, or is nullptr. */
static const char *name_function(const module_t *module, uintptr_t address, const name_t *symbol)
{
    free(function_name);
    function_name = lines_get_fortran_name(module->lines, address);
    if (function_name == nullptr && symbol != nullptr) {
        function_name = demangle_symbol(symbol->name, __cxa_demangle);
    }
    return function_name;
}

static void describe_call(void)
{
    module_t *module = find_module(request->address);
    if (module == nullptr) {
        return;
    }
    if (!module->is_indexed) {
        index_module(module);
    }
    uintptr_t address = (uintptr_t)request->address - module->image.bias;
    const name_t *symbol = names_find_containing(&module->names, address);
    if (symbol != nullptr) {
        request->name = name_function(module, symbol->address, symbol);
    }
    lines_find_enclosing(module->lines, address, &request->file, &request->line);
}

static void describe_function(void)
{
    static char unnamed[NAME_MAX + 32];
    module_t *module = find_module(request->address);
    uintptr_t address = (uintptr_t)request->address;
    request->name = unnamed;
    if (module == nullptr) {
        snprintf(unnamed, sizeof(unnamed), "%#" PRIxPTR, address);
        return;
    }
    if (!module->is_indexed) {
        index_module(module);
    }
    address -= module->image.bias;
    const name_t *symbol = names_find(&module->names, address);
    if (name_function(module, address, symbol) != nullptr) {
        request->name = function_name;
        request->file = symbol != nullptr ? symbol->file : nullptr;
    } else {
        snprintf(unnamed, sizeof(unnamed), "%s+%#" PRIxPTR, module->name, address);
    }
    request->module = module->name;
    lines_find(module->lines, address, &request->file, &request->line);
}

/* The file is opened now, before a rebuild or a chdir makes its path invalid. */
static void handle_load(void)
{
    image_t image;
    if (image_find(request->address, &image)) {
        close_unloaded_modules(&image);
        if (image_is_instrumented(&image)) {
            open_module(&image);
        }
    }
}

static void dispatch_request(void)
{
    switch (request->op) {
    case SYMBOLS_DESCRIBE:
        describe_function();
        break;
    case SYMBOLS_DESCRIBE_CALL:
        describe_call();
        break;
    case SYMBOLS_LOADED:
        handle_load();
        break;
    case SYMBOLS_UNLOADED:
        close_unloaded_modules(&(image_t){});
        break;
    case SYMBOLS_RESET:
        heap_reset();
        LIST_INIT(&modules);
        function_name = nullptr;
        request->invalidate(0, UINTPTR_MAX);
        break;
    }
}

void ucsprof_symbols_serve(symbols_request_t *new_request)
{
    /* libdw and the demangler need more stack than a signal handler or a coroutine may have. */
    alignas(16) static char stack[2 << 20];
    static ucontext_t caller;
    static ucontext_t server;

    /* The program's libc started this thread, so this namespace's libc has not set its character
     * tables. */
    uselocale(LC_GLOBAL_LOCALE);
    request = new_request;
    getcontext(&server);
    server.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    server.uc_link = &caller;
    makecontext(&server, dispatch_request, 0);
    swapcontext(&caller, &server);
}
