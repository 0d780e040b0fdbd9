/* Usage: deep_binding PLUGIN now|lazy
 * Hands blocks to a plugin that is opened with RTLD_DEEPBIND. With -DPLUGIN this is that plugin,
 * and with -DALLOCATOR a library whose free() is its own. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *replace_block(void *block);

#if defined(ALLOCATOR)

void free(void *)
{
    _Exit(42);
}

#elif defined(PLUGIN)

void *replace_block(void *block)
{
    free(block);
    return calloc(1, 1024);
}

#else

int main(int, char **argv)
{
    int binding = strcmp(argv[2], "now") == 0 ? RTLD_NOW : RTLD_LAZY;
    typeof(&replace_block) replace =
        dlsym(dlopen(argv[1], binding | RTLD_DEEPBIND), "replace_block");

    for (int i = 0; i < 1000; i++) {
        free(replace(malloc(4096)));
    }
    return 0;
}

#endif
