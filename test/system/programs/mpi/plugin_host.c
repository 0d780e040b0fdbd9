/* `plugin_host PLUGIN ARGUMENT...` opens a plugin with RTLD_LOCAL, as Python opens an extension. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = plugin ? dlsym(plugin, "run_plugin") : nullptr;

    if (run == nullptr) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    return run(argc - 1, argv + 1);
}
