/* Looks runtimes up as the dynamic linker does: in the global scope, and then among the calling
 * module's dependencies. No lock is held, because a caller may hold the dynamic linker's. */
#include "adapters/openmp/gomp_runtime.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Every OpenMP runtime has this function. The adapter does not interpose it. */
#define PROBE_SYMBOL "omp_unset_lock"

/* The runtime of one calling module. Entries are never freed. */
typedef struct binding {
    struct dl_find_object module;
    const gomp_t *runtime; /* nullptr if the module depends on none */
    struct binding *next;
} binding_t;

const gomp_t *gomp_global_runtime;
ADAPTER_THREAD_LOCAL const gomp_t *gomp_thread_runtime;

static binding_t *bindings;

[[noreturn]] static void abort_call(const char *cause)
{
    adapter_warn("cannot forward a call to the OpenMP runtime", cause);
    abort();
}

static void *allocate_or_abort(size_t size)
{
    void *memory = calloc(1, size);

    if (memory == nullptr) {
        abort_call(strerror(ENOMEM));
    }
    return memory;
}

static const gomp_t *load_entries(void *handle)
{
    gomp_t *runtime = allocate_or_abort(sizeof(*runtime));
    Dl_info entry_library;
    Dl_info llvm_library;

    runtime->get_thread_num = dlsym(handle, "omp_get_thread_num");
    runtime->get_num_threads = dlsym(handle, "omp_get_num_threads");
    runtime->get_max_threads = dlsym(handle, "omp_get_max_threads");
#define LOAD_ENTRY(name, ...) runtime->name = dlsym(handle, #name);
    GOMP_ENTRIES(LOAD_ENTRY)
    if (dladdr((void *)runtime->GOMP_barrier, &entry_library) != 0) {
        runtime->has_ompt = dladdr(dlsym(handle, "__kmpc_fork_call"), &llvm_library) != 0 &&
                            llvm_library.dli_fbase == entry_library.dli_fbase;
        /* Keeps the entry points valid if the program closes the plugin. */
        (void)dlopen(entry_library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }
    return runtime;
}

/* Returns the runtime among the dependencies of the loaded module at `path`, or nullptr. */
static const gomp_t *load_from_module(const char *path)
{
    void *handle = path[0] != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    const gomp_t *runtime = nullptr;

    if (handle != nullptr) {
        runtime = dlsym(handle, PROBE_SYMBOL) ? load_entries(handle) : nullptr;
        dlclose(handle);
    }
    return runtime;
}

typedef struct {
    size_t skip_count;
    char path[PATH_MAX];
} module_query_t;

static int copy_module_path(struct dl_phdr_info *module, size_t, void *data)
{
    module_query_t *query = data;

    if (query->skip_count-- > 0) {
        return 0;
    }
    (void)snprintf(query->path, sizeof(query->path), "%s", module->dlpi_name);
    return 1;
}

/* For a tail call from a plugin's function, whose return address is in the plugin's host. */
static const gomp_t *load_from_any_module(void)
{
    static const gomp_t *found;
    const gomp_t *runtime = __atomic_load_n(&found, __ATOMIC_ACQUIRE);

    for (size_t index = 0; runtime == nullptr; index++) {
        module_query_t query = {.skip_count = index};

        if (dl_iterate_phdr(copy_module_path, &query) == 0) {
            abort_call("none is loaded");
        }
        runtime = load_from_module(query.path);
    }
    __atomic_store_n(&found, runtime, __ATOMIC_RELEASE);
    return runtime;
}

static const binding_t *find_binding(const struct dl_find_object *module)
{
    const binding_t *binding = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE);

    while (binding != nullptr && (binding->module.dlfo_link_map != module->dlfo_link_map ||
                                  binding->module.dlfo_map_end != module->dlfo_map_end ||
                                  binding->module.dlfo_eh_frame != module->dlfo_eh_frame)) {
        binding = binding->next;
    }
    return binding;
}

/* A module keeps the runtime that it was bound to, so a global one serves all only if it is the
 * first to be found. */
static const binding_t *add_binding(const struct dl_find_object *module)
{
    binding_t *binding = allocate_or_abort(sizeof(*binding));
    bool is_global = dlsym(RTLD_NEXT, PROBE_SYMBOL) != nullptr;

    binding->module = *module;
    binding->runtime = is_global               ? load_entries(RTLD_NEXT)
                       : module->dlfo_link_map ? load_from_module(module->dlfo_link_map->l_name)
                                               : nullptr;
    binding->next = __atomic_load_n(&bindings, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&bindings, &binding->next, binding, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    if (is_global && binding->next == nullptr) {
        __atomic_store_n(&gomp_global_runtime, binding->runtime, __ATOMIC_RELEASE);
    }
    return binding;
}

const gomp_t *gomp_find_runtime_slow(const void *caller)
{
    int saved_errno = adapter_enter_internal();
    struct dl_find_object module = {};
    const binding_t *binding;

    if (_dl_find_object((void *)caller, &module) != 0) {
        module = (struct dl_find_object){};
    }
    binding = find_binding(&module);
    if (binding == nullptr) {
        binding = add_binding(&module);
        dlerror();
    }
    gomp_thread_runtime = binding->runtime ?: gomp_thread_runtime ?: load_from_any_module();
    adapter_exit_internal(saved_errno);
    return gomp_thread_runtime;
}
