/* libucsprof-malloc.so: counts the calls of the malloc family, and forwards them to the next
 * allocator. */
#include "adapters/malloc/hooks.h"

#include "adapters/adapter.h"
#include "adapters/malloc/live_bytes.h"
#include "adapters/modules/load_hook.h"
#include "adapters/modules/rebind.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define LIKELY(x)   __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

/* The next allocator in the lookup order. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void (*free)(void *);
    size_t (*usable_size)(void *);
    uintptr_t linker_start; /* the dynamic linker's address range */
    size_t linker_size;
    int counted_depth; /* 1, or 0 if nothing is counted */
    bool is_resolved;
} next;

/* Above 0 inside the profiler, and inside an allocator that builds one call on another. */
ADAPTER_THREAD_LOCAL static volatile int depth;

void ucsprof_malloc_nest(int depth_change)
{
    depth += depth_change;
}

/* Defined by the sanitizers that replace malloc. They allocate before they can tell a size. */
[[gnu::weak]] size_t __sanitizer_get_allocated_size(const volatile void *block);

static void find_linker(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)_r_debug.r_ldbase;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    next.linker_start = (uintptr_t)header;
    for (size_t i = 0; i < header->e_phnum; i++) {
        next.linker_size = MAX(next.linker_size, segments[i].p_vaddr + segments[i].p_memsz);
    }
}

bool is_in_allocator_module(void *function)
{
    Dl_info a;
    Dl_info b;
    return dladdr(function, &a) && dladdr(dlsym(RTLD_NEXT, "malloc"), &b) &&
           a.dli_fbase == b.dli_fbase;
}

/* The first call comes before there is a second thread, because starting one allocates. Fails only
 * for the calloc that an old dlsym makes, which tolerates that. */
[[gnu::noinline, gnu::cold]] static bool resolve_next_allocator(void)
{
    static volatile bool is_resolving;
    if (is_resolving) {
        return false;
    }
    is_resolving = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.memalign = dlsym(RTLD_NEXT, "memalign");
    next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
    next.valloc = dlsym(RTLD_NEXT, "valloc");
    next.pvalloc = dlsym(RTLD_NEXT, "pvalloc");
    next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    next.free = dlsym(RTLD_NEXT, "free");
    next.usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    if (!is_in_allocator_module(next.usable_size)) {
        next.usable_size = nullptr;
        adapter_warn("live bytes are not counted", "the allocator has no malloc_usable_size");
    }
    find_linker();
    next.counted_depth = __sanitizer_get_allocated_size == nullptr;
    next.is_resolved = true;
    return true;
}

ADAPTER_INLINE bool enter_hook(void)
{
    if (UNLIKELY(!next.is_resolved) && !resolve_next_allocator()) {
        return false;
    }
    depth++;
    return true;
}

ADAPTER_INLINE bool is_counted(void)
{
    return depth == next.counted_depth;
}

/* The dynamic linker allocates and frees while it rebuilds a thread's table of thread-local data,
 * which the runtime would then read. Its blocks count only as live bytes, at the next point. */
ADAPTER_INLINE bool may_record(void)
{
    return (uintptr_t)__builtin_return_address(0) - next.linker_start >= next.linker_size;
}

ADAPTER_INLINE int64_t get_usable_size(void *block)
{
    return LIKELY(next.usable_size != nullptr) && block != nullptr
               ? (int64_t)next.usable_size(block)
               : 0;
}

ADAPTER_INLINE void change_live_bytes(int64_t bytes)
{
    if (UNLIKELY(live_bytes_add(bytes)) && next.usable_size != nullptr && may_record()) {
        live_bytes_publish();
    }
}

/* Returns the live bytes that freeing `block` will release. */
ADAPTER_INLINE int64_t prepare_free(void *block)
{
    if (UNLIKELY(live_bytes_is_at_peak()) && is_counted() && may_record()) {
        live_bytes_publish();
    }
    return get_usable_size(block);
}

/* Ends a call that requested `size` bytes and, if it succeeded, released `replaced` live bytes. */
ADAPTER_INLINE void *leave_hook(void *block, size_t size, int64_t replaced)
{
    if (LIKELY(is_counted() && block != nullptr)) {
        change_live_bytes(get_usable_size(block) - replaced);
        if (adapter_is_enabled() && may_record()) {
            ucsprof_allocation(size);
        }
    }
    depth--;
    return block;
}

ADAPTER_EXPORT void *malloc(size_t size)
{
    return enter_hook() ? leave_hook(next.malloc(size), size, 0) : nullptr;
}

ADAPTER_EXPORT void *calloc(size_t nmemb, size_t size)
{
    return enter_hook() ? leave_hook(next.calloc(nmemb, size), nmemb * size, 0) : nullptr;
}

ADAPTER_EXPORT void *memalign(size_t alignment, size_t size)
{
    return enter_hook() ? leave_hook(next.memalign(alignment, size), size, 0) : nullptr;
}

ADAPTER_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return enter_hook() ? leave_hook(next.aligned_alloc(alignment, size), size, 0) : nullptr;
}

ADAPTER_EXPORT void *valloc(size_t size)
{
    return enter_hook() ? leave_hook(next.valloc(size), size, 0) : nullptr;
}

ADAPTER_EXPORT void *pvalloc(size_t size)
{
    return enter_hook() ? leave_hook(next.pvalloc(size), size, 0) : nullptr;
}

ADAPTER_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!enter_hook()) {
        return ENOMEM;
    }
    int error = next.posix_memalign(memptr, alignment, size);
    leave_hook(error == 0 ? *memptr : nullptr, size, 0);
    return error;
}

ADAPTER_EXPORT void *realloc(void *ptr, size_t size)
{
    if (!enter_hook()) {
        return nullptr;
    }
    int64_t replaced = prepare_free(ptr);
    void *block = next.realloc(ptr, size);
    if (block == nullptr && size == 0 && is_counted()) {
        change_live_bytes(-replaced);
    }
    return leave_hook(block, size, replaced);
}

ADAPTER_EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    if (ckd_mul(&size, nmemb, size)) {
        errno = ENOMEM;
        return nullptr;
    }
    return realloc(ptr, size);
}

ADAPTER_EXPORT void free(void *ptr)
{
    if (ptr == nullptr || !enter_hook()) {
        return;
    }
    if (LIKELY(is_counted())) {
        change_live_bytes(-prepare_free(ptr));
    }
    next.free(ptr);
    depth--;
}

/* C23's sized frees. The size is only a hint, so the next allocator's free() serves for both. */
ADAPTER_EXPORT void free_sized(void *ptr, size_t size);
ADAPTER_EXPORT void free_aligned_sized(void *ptr, size_t alignment, size_t size);

void free_sized(void *ptr, size_t)
{
    free(ptr);
}

void free_aligned_sized(void *ptr, size_t, size_t)
{
    free(ptr);
}

/* Set by the constructor. Modules that start before it are not deeply bound. */
static bool is_started;

/* A block that is allocated outside an RTLD_DEEPBIND library and freed in it would look like a
 * leak. If only libc and this adapter define free(), no library can be bound to another allocator.
 */
void ucsprof_malloc_add_module(void *address)
{
    static const rebinding_t hooks[] = {REBINDING(malloc),
                                        REBINDING(calloc),
                                        REBINDING(realloc),
                                        REBINDING(reallocarray),
                                        REBINDING(memalign),
                                        REBINDING(aligned_alloc),
                                        REBINDING(posix_memalign),
                                        REBINDING(valloc),
                                        REBINDING(pvalloc),
                                        REBINDING(free),
                                        REBINDING(free_sized),
                                        REBINDING(free_aligned_sized),
                                        {}};
    if (is_started && next.counted_depth != 0 && count_definitions(address, "free") == 2) {
        rebind_imports(address, hooks);
    }
}

/* Without the warning, a program whose own malloc precedes this one would appear not to allocate.
 */
[[gnu::constructor]] static void warn_if_not_interposed(void)
{
    if (!next.is_resolved) {
        void *(*volatile allocate)(size_t) = malloc;
        void (*volatile release)(void *) = free;
        depth++;
        release(allocate(1));
        depth--;
    }
    if (next.counted_depth == 0 && adapter_is_enabled()) {
        adapter_warn("allocations are not counted",
                     "the program has its own malloc or a sanitizer");
    }
    is_started = true;
}
