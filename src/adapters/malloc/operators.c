/* C++ new and delete. Those of the C++ library call malloc and free, and a program's own must not
 * be bypassed, so calls are forwarded to both. An allocator such as jemalloc has operators that do
 * not call its malloc: those are replaced by calls of malloc and free, which are counted. */
#include "adapters/adapter.h"
#include "adapters/malloc/hooks.h"

#include <dlfcn.h>
#include <stdlib.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE_T "m"
#else
#define SIZE_T "j"
#endif
#define ALIGN   "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

typedef struct {
    const char *symbol;
    void *next;   /* nullptr unless the C++ library or the allocator is in the global scope */
    int forwards; /* whether calls go to `next`; -1 until that is known */
} operator_t;

[[gnu::noinline, gnu::cold]] static int look_up_operator(operator_t *op)
{
    int saved_errno = adapter_enter_internal();
    void *next = dlsym(RTLD_NEXT, op->symbol);
    if (next == nullptr) {
        dlerror(); /* fetches the message */
        dlerror(); /* frees it */
    }
    int forwards = next != nullptr && !is_in_allocator_module(next);
    adapter_exit_internal(saved_errno);
    __atomic_store_n(&op->next, next, __ATOMIC_RELAXED);
    __atomic_store_n(&op->forwards, forwards, __ATOMIC_RELEASE);
    return forwards;
}

static inline bool should_forward(operator_t *op)
{
    /* Orders the store of `next`. */
    int forwards = __atomic_load_n(&op->forwards, __ATOMIC_ACQUIRE);
    return forwards < 0 ? look_up_operator(op) : forwards;
}

/* Returns the operator that `caller` would have used, which can run the new handler and throw. */
[[gnu::noinline, gnu::cold]] static void *find_failure_handler(const operator_t *op, void *caller)
{
    Dl_info info;
    if (op->next != nullptr || dladdr(caller, &info) == 0) {
        return op->next;
    }
    void *module = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (module == nullptr) {
        return nullptr;
    }
    void *found = dlsym(module, op->symbol);
    dlclose(module);
    return found;
}

static inline void *allocate_block(size_t size, size_t alignment)
{
    size += size == 0;
    return alignment == 0 ? malloc(size) : aligned_alloc(alignment, size);
}

#define NEW(name, mangled, parameters, arguments, alignment)                                     \
    ADAPTER_EXPORT void *name parameters __asm__(mangled);                                       \
    void *name parameters                                                                        \
    {                                                                                            \
        static operator_t op = {mangled, nullptr, -1};                                           \
        if (should_forward(&op)) {                                                               \
            return ((typeof(name) *)op.next)arguments;                                           \
        }                                                                                        \
        void *block = allocate_block(size, alignment);                                           \
        typeof(name) *retry =                                                                    \
            block != nullptr ? nullptr : find_failure_handler(&op, __builtin_return_address(0)); \
        return retry == nullptr ? block : retry arguments;                                       \
    }

#define DELETE(name, mangled, parameters, arguments)      \
    ADAPTER_EXPORT void name parameters __asm__(mangled); \
    void name parameters                                  \
    {                                                     \
        static operator_t op = {mangled, nullptr, -1};    \
        if (should_forward(&op)) {                        \
            ((typeof(name) *)op.next) arguments;          \
        } else {                                          \
            free(block);                                  \
        }                                                 \
    }

// clang-format off
#define OPERATORS(form, new, delete)                                                               \
    NEW(form##_new, new SIZE_T, (size_t size), (size), 0)                                          \
    NEW(form##_new_nothrow, new SIZE_T NOTHROW, (size_t size, void *tag), (size, tag), 0)          \
    NEW(form##_new_aligned, new SIZE_T ALIGN, (size_t size, size_t align), (size, align), align)   \
    NEW(form##_new_aligned_nothrow, new SIZE_T ALIGN NOTHROW,                                      \
        (size_t size, size_t align, void *tag), (size, align, tag), align)                         \
    DELETE(form##_delete, delete, (void *block), (block))                                          \
    DELETE(form##_delete_nothrow, delete NOTHROW, (void *block, void *tag), (block, tag))          \
    DELETE(form##_delete_sized, delete SIZE_T, (void *block, size_t size), (block, size))          \
    DELETE(form##_delete_aligned, delete ALIGN, (void *block, size_t align), (block, align))       \
    DELETE(form##_delete_aligned_nothrow, delete ALIGN NOTHROW,                                    \
           (void *block, size_t align, void *tag), (block, align, tag))                            \
    DELETE(form##_delete_sized_aligned, delete SIZE_T ALIGN,                                       \
           (void *block, size_t size, size_t align), (block, size, align))

OPERATORS(object, "_Znw", "_ZdlPv")
OPERATORS(array, "_Zna", "_ZdaPv")
// clang-format on
