// Usage: allocations nothing|family|handoff|peak|threads|plugins PLUGIN
// Known allocations in named scopes. It writes its counts without stdio, which would allocate.
#include "adapters/common.h"

#include <cerrno>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <ucsprof/profile.h>

struct alignas(64) Line {
    char bytes[128];
};

static void *blocks[100000];

NO_INSTRUMENT static void *escape_block(void *block)
{
    KEEP(block);
    CHECK(block != nullptr);
    return block;
}

NO_INSTRUMENT static void print_number(size_t number)
{
    char line[32];
    CHECK(write(STDOUT_FILENO, line, snprintf(line, sizeof(line), "%zu\n", number)) > 0);
}

static void fail_allocations()
{
    UCS_PROFILE_SCOPE("failures");
    volatile size_t huge = SIZE_MAX / 2;
    void *block = nullptr;
    errno = 0;
    block = malloc(huge);
    KEEP(block);
    CHECK(block == nullptr && errno == ENOMEM);
    errno = 0;
    CHECK(reallocarray(nullptr, huge, 4) == nullptr && errno == ENOMEM);
    CHECK(posix_memalign(&block, 3, 8) == EINVAL);
}

CASE(nothing)
{
}

CASE(family)
{
    void *block = nullptr;
    errno = EDOM;
    UCS_PROFILE_CODE ("malloc", free(escape_block(malloc(10))))
        ;
    UCS_PROFILE_CODE ("calloc", free(escape_block(calloc(3, 7))))
        ;
    UCS_PROFILE_CODE ("realloc", free(escape_block(realloc(escape_block(malloc(8)), 5000))))
        ;
    UCS_PROFILE_CODE ("reallocarray", free(escape_block(reallocarray(nullptr, 6, 7))))
        ;
    UCS_PROFILE_CODE ("memalign", free(escape_block(memalign(64, 33))))
        ;
    UCS_PROFILE_CODE ("aligned_alloc", free(escape_block(aligned_alloc(64, 192))))
        ;
    UCS_PROFILE_CODE ("posix_memalign", CHECK(!posix_memalign(&block, 64, 35));
                      free(escape_block(block)))
        ;
    UCS_PROFILE_CODE ("valloc", free(escape_block(valloc(36))))
        ;
    UCS_PROFILE_CODE ("pvalloc", free(escape_block(pvalloc(37))))
        ;
    UCS_PROFILE_CODE ("strdup", free(escape_block(strdup("hello"))))
        ;
    UCS_PROFILE_CODE ("new", delete static_cast<int *>(escape_block(new int)))
        ;
    UCS_PROFILE_CODE ("new[]", delete[] static_cast<char *>(escape_block(new char[39])))
        ;
    UCS_PROFILE_CODE ("nothrow new",
                      delete static_cast<long *>(escape_block(new (std::nothrow) long)))
        ;
    UCS_PROFILE_CODE ("aligned new", delete static_cast<Line *>(escape_block(new Line)))
        ;
    CHECK(errno == EDOM);
    fail_allocations();
}

static void *produce(void *total)
{
    UCS_PROFILE_SCOPE("produce");
    for (void *&block : blocks) {
        block = escape_block(malloc(100));
        *static_cast<size_t *>(total) += malloc_usable_size(block);
    }
    return nullptr;
}

static void *consume(void *)
{
    for (void *block : blocks) {
        free(block);
    }
    return nullptr;
}

static void *leak(void *)
{
    for (int i = 0; i < 20000; i++) {
        free(escape_block(malloc(24)));
    }
    return escape_block(malloc(1000));
}

NO_INSTRUMENT static void *run_on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, function, argument) == 0);
    pthread_join(thread, &argument);
    return argument;
}

// Prints the bytes that were live at once.
CASE(handoff)
{
    size_t total = 0;
    run_on_thread(produce, &total);
    run_on_thread(consume, nullptr);
    print_number(total);
}

// The same, for one small block among many calls.
CASE(peak)
{
    free(leak(nullptr));
    void *block = escape_block(malloc(20000));
    print_number(malloc_usable_size(block));
    free(block);
    free(leak(nullptr));
}

// Prints the bytes that finished threads left.
CASE(threads)
{
    size_t total = 0;
    for (int i = 0; i < 20; i++) {
        total += malloc_usable_size(run_on_thread(leak, nullptr));
    }
    print_number(total);
}

// The dynamic linker frees a closed plugin's thread-local data at the thread's next access.
CASE(plugins)
{
    for (int i = 0; i < 200; i++) {
        UCS_PROFILE_SCOPE("plugin");
        void *plugin = escape_block(dlopen(arguments[0], RTLD_NOW));
        reinterpret_cast<void (*)()>(escape_block(dlsym(plugin, "run")))();
        dlclose(plugin);
    }
}

NO_INSTRUMENT int main(int argc, char **argv)
{
    return run_case(argc, argv);
}
