/* Gives the libraries of this namespace one copy of their thread-local data for all threads.
 * The dynamic linker would allocate each thread's copy at first use, with the program's malloc. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Looking this up brings a thread's own table of such data up to date. Until then, glibc before
 * 2.39 takes a slow path on each of that thread's accesses, in every library. The store puts the
 * variable in static TLS: LeakSanitizer crashes on some allocated blocks. */
[[gnu::visibility("default")]] extern thread_local volatile int ucsprof_symbols_thread_local;
[[gnu::tls_model("initial-exec")]] thread_local volatile int ucsprof_symbols_thread_local;

[[gnu::constructor]] static void reserve_static_tls(void)
{
    ucsprof_symbols_thread_local = 1;
}

/* AArch64 has TLS descriptors, which use surplus static TLS and do not allocate. */
#ifdef __x86_64__

constexpr int MAX_MODULES = 32;

typedef struct {
    unsigned long module;
    unsigned long offset;
} tls_index_t;

static struct {
    size_t module;
    char *data;
} copies[MAX_MODULES];
static size_t count;

static int copy_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++) {
        char *data = each->p_type == PT_TLS ? aligned_alloc(each->p_align, each->p_memsz) : nullptr;
        if (data != nullptr) {
            memset(data, 0, each->p_memsz);
            memcpy(data, (void *)(info->dlpi_addr + each->p_vaddr), each->p_filesz);
            copies[count].module = info->dlpi_tls_modid;
            copies[count++].data = data;
        }
    }
    return count == MAX_MODULES;
}

[[gnu::constructor]] static void copy_modules(void)
{
    if (count == 0) {
        dl_iterate_phdr(copy_module, nullptr);
    }
    /* No tail call: the return address picks the namespace. */
    __asm__ __volatile__("");
}

[[gnu::visibility("default")]] void *__tls_get_addr(const tls_index_t *index);

void *__tls_get_addr(const tls_index_t *index)
{
    copy_modules(); /* for the constructors that run before copy_modules() */
    for (size_t i = 0; i < count; i++) {
        if (copies[i].module == index->module) {
            return copies[i].data + index->offset;
        }
    }
    return nullptr;
}

#endif
