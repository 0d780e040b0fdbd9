/* A plugin of runtime/plugin_host.c with one stall. Builds differ only in FUNCTION, which names
 * both the scope and the function that stalls, so each is loaded at the addresses of the one
 * before. */
#include <time.h>
#include <ucsprof/profile.h>

[[gnu::noinline]] static void FUNCTION(void)
{
    UCS_PROFILE_SCOPE(__func__);
#ifdef COMPUTES
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (volatile unsigned i = 0; i < 50000; i = i + 1) {
        }
    }
#else
    nanosleep(&(struct timespec){.tv_nsec = 100'000'000}, nullptr);
#endif
}

[[gnu::visibility("default")]] void plugin_run(void);

void plugin_run(void)
{
    FUNCTION();
}
