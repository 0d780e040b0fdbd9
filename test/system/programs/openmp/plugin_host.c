/* Loads each argument with RTLD_LOCAL, as Python does. It is not linked with an OpenMP runtime. */
#include <assert.h>
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);

        assert(plugin != nullptr);
        if (i == 1) {
            ((void (*)(void))dlsym(plugin, "init_lock"))();
            ((void (*)(void))dlsym(plugin, "set_lock"))();
        }
        assert(((int (*)(void))dlsym(plugin, "sum_thread_numbers"))() == 3);
    }
    return 0;
}
