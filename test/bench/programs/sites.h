/* The loads of a generated source file, whose `functions` hold four nested scopes each. */

#define FUNCTIONS          ((long)(sizeof(functions) / sizeof(*functions)))
#define SCOPES_IN_FUNCTION 4

LOAD(mixed)
{
    for (; count > 0; count -= SCOPES_IN_FUNCTION * FUNCTIONS) {
        call_all();
    }
}

/* In an order that neither the branch predictor nor the prefetcher can learn. */
LOAD(shuffled)
{
    uint32_t random = 1;

    for (; count > 0; count -= SCOPES_IN_FUNCTION) {
        random = random * 1'664'525 + 1'013'904'223;
        functions[(uint64_t)random * FUNCTIONS >> 32]();
    }
}

/* A warm-up of one operation starts the profiler and the thread, and leaves the sites unused. */
LOAD(first_hit)
{
    if (count == 1) {
        SCOPE("warm-up", (void)0);
    } else {
        load_mixed(count);
    }
}
