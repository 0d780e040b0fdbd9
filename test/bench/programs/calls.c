/* Usage: calls COUNT
 * Calls an empty function, for tracers that hook functions. */
#include "measure.h"

#include <stdlib.h>

[[gnu::noinline]] static void empty(void)
{
    KEEP(0);
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
        empty();
    }
    return 0;
}
