/* Usage: nested EVENTS
 * Nested calls that make EVENTS begins and ends. Each function is one scope, so that a tracer that
 * hooks functions sees the same calls. */
#include "load.h"

#include <stdlib.h>

#define EVENTS_PER_ROUND 20

#define TIMED(function, ...)                     \
    [[gnu::noinline]] static void function(void) \
    {                                            \
        SCOPE(#function, __VA_ARGS__);           \
    }

TIMED(checksum, KEEP(0))
TIMED(copy, KEEP(1))
TIMED(pack, copy(); checksum())
TIMED(post, KEEP(2))
TIMED(send_message, pack(); post())
TIMED(unpack, checksum(); copy())
TIMED(receive_message, unpack())
TIMED(progress, send_message(); receive_message())

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left -= EVENTS_PER_ROUND) {
        progress();
    }
    return 0;
}
