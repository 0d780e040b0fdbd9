/* Usage: loader cycle THREADS ROUNDS PLUGIN... | loader late PLUGIN
 * `cycle` opens, runs and closes plugins in turn, and prints how often one took the address of
 * another. `late` opens one, changes directory, and runs it when a line comes in. */
#include "adapters/common.h"

#include <dlfcn.h>
#include <pthread.h>

#ifndef OPEN_FLAGS
#define OPEN_FLAGS RTLD_NOW
#endif

typedef void (*run_t)(void);

static char **plugins;
static long rounds;
static long reused;

NO_INSTRUMENT static void *open_plugin(const char *path, run_t *run)
{
    void *plugin = dlopen(path, OPEN_FLAGS);
    CHECK(plugin != nullptr);
    *run = (run_t)dlsym(plugin, "run");
    return plugin;
}

NO_INSTRUMENT static void cycle_plugin(const char *path)
{
    static run_t last_run;
    static const char *last_path;
    run_t run;
    void *plugin = open_plugin(path, &run);
    run();
    int is_same_address = __atomic_exchange_n(&last_run, run, __ATOMIC_RELAXED) == run;
    int other = __atomic_exchange_n(&last_path, path, __ATOMIC_RELAXED) != path;
    __atomic_add_fetch(&reused, is_same_address && other, __ATOMIC_RELAXED);
#ifdef UNSEEN_CLOSE
    /* As a library with RTLD_DEEPBIND would, and as it looks to a thread that wins a race. */
    ((int (*)(void *))dlsym(dlopen("libc.so.6", RTLD_NOW), "dlclose"))(plugin);
#else
    dlclose(plugin);
#endif
}

NO_INSTRUMENT static void *cycle_plugins(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        for (char **each = plugins; *each != nullptr; each++) {
            cycle_plugin(*each);
        }
    }
    return unused;
}

NO_INSTRUMENT static long read_mapped_kib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file != nullptr && fscanf(file, "%ld", &pages) == 1);
    fclose(file);
    return pages * (getpagesize() / 1024);
}

NO_INSTRUMENT int main(int argc, char **argv)
{
    CHECK(argc > 2);
    if (strcmp(argv[1], "late") == 0) {
        run_t run;
        open_plugin(argv[2], &run);
        CHECK(chdir("/") == 0);
        wait_for_line();
        run();
        return 0;
    }
    pthread_t thread;
    int two = strcmp(argv[2], "2") == 0;
    plugins = argv + 4;
    rounds = 1;
    cycle_plugins(nullptr);
    long before = read_mapped_kib();
    rounds = strtol(argv[3], nullptr, 10) - 1;
    CHECK(!two || pthread_create(&thread, nullptr, cycle_plugins, nullptr) == 0);
    cycle_plugins(nullptr);
    CHECK(!two || pthread_join(thread, nullptr) == 0);
    printf("%ld %ld\n", reused, read_mapped_kib() - before);
    return 0;
}
