/* An instrumented plugin. Builds that differ in NAME get the same addresses, one after another. */
#include <ucsprof/profile.h>

#ifndef NAME
#define NAME "plugin"
#endif

void plugin_run(void)
{
    UCS_PROFILE_SCOPE(NAME);
}

[[gnu::destructor]] static void unload(void)
{
    UCS_PROFILE_SCOPE("unload");
}
