/* Loads and unloads plugins. With UCS_PROFILE_DISABLE it is not linked to the library. */
#include "cases.h"

#include <dlfcn.h>

static void *run_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);

    REQUIRE(plugin != nullptr);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    return plugin;
}

static void note_size(void)
{
    int next = dup(STDIN_FILENO);

    report_sizes("VmSize");
    report_value("descriptor", (uint64_t)next);
    close(next);
}

CASE(reload)
{
    for (uint64_t i = 1; i <= parse_argument(0); i++) {
        UCS_PROFILE_SCOPE("host");
        REQUIRE(dlclose(run_plugin(arguments[1 + i % 2])) == 0);
        if (i == parse_argument(0) / 10 || i == parse_argument(0)) {
            note_size();
        }
    }
}

static void *use_plugin(void *unused)
{
    REQUIRE(dlclose(run_plugin(arguments[0])) == 0);
    return unused;
}

/* The thread ends, and the process forks, after the plugin has gone. */
CASE(outlive)
{
    pid_t pid;

    join_thread(start_thread(use_plugin, 0));
    pid = fork();
    if (pid == 0) {
        _exit(0);
    }
    await_child(pid);
}

static void *reload_and_repeat(void *unused)
{
    for (int i = 0; i < 4; i++) {
        void *plugin = run_plugin(arguments[i % 2]);
        void (*run)(void) = (void (*)(void))dlsym(plugin, "plugin_run");

        REPEAT(parse_argument(2) - 1, run());
        REQUIRE(dlclose(plugin) == 0);
    }
    return unused;
}

/* The main thread is older than the library, and the last thread is younger. */
CASE(hot_reload)
{
    REPEAT(2, join_thread(start_thread(reload_and_repeat, 0)));
    reload_and_repeat(nullptr);
}

CASE(keep_loaded)
{
    run_plugin(arguments[0]);
}

CASE(unloads)
{
    REQUIRE(dlclose(run_plugin(arguments[0])) == 0);
    REQUIRE(dlopen(arguments[0], RTLD_NOW | RTLD_NOLOAD) == nullptr);
}

/* The second plugin's weak symbols are bound to those of the first. */
CASE(side_by_side)
{
    REQUIRE(dlopen(arguments[0], RTLD_NOW | RTLD_GLOBAL) != nullptr);
    for (int i = 0; i < 6; i++) {
        run_plugin(arguments[i % 2]);
    }
}
