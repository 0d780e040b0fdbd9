/* A C++ plugin with a site in an inline function, which all its builds have in common. */
#include <ucsprof/profile.h>

#ifndef NAME
#define NAME "plugin"
#endif

[[gnu::noinline]] inline void common()
{
    UCS_PROFILE_FUNCTION();
}

extern "C" void plugin_run()
{
    UCS_PROFILE_SCOPE(NAME);
#ifdef ONE_MORE_SITE
    UCS_PROFILE_SAMPLE("more");
#endif
    common();
}
