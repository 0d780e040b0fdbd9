/* With -DPLUGIN, a plugin that records. Otherwise a host that loads it with dlmopen(). */
#include <ucsprof/profile.h>

#ifdef PLUGIN

void run_plugin(void);

void run_plugin(void)
{
    UCS_PROFILE_SCOPE("plugin");
}

#else

#include "cases.h"

#include <dlfcn.h>

static void (*run_plugin)(void);
static pthread_key_t host_key;

static void *call_plugin(void *unused)
{
    UCS_PROFILE_SCOPE("host");

    REQUIRE(pthread_setspecific(host_key, &host_key) == 0);
    run_plugin();
    REQUIRE(pthread_getspecific(host_key) == &host_key);
    return unused;
}

CASE(five_threads)
{
    void *plugin;

    REQUIRE(pthread_key_create(&host_key, nullptr) == 0);
    REQUIRE((plugin = dlmopen(LM_ID_NEWLM, arguments[0], RTLD_NOW)) != nullptr);
    run_plugin = dlsym(plugin, "run_plugin");
    REPEAT(5, join_thread(start_thread(call_plugin, 0)));
}

#endif
