/* With -Wl,--wrap=nanosleep, removes the injected stalls from an example: they would hide the
 * profiler's cost. */
#include <time.h>

int __wrap_nanosleep(const struct timespec *, struct timespec *)
{
    return 0;
}
