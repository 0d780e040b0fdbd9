/* Scopes before main, after it, and while a thread is torn down. */
#include "cases.h"

namespace
{
struct timed {
    const char *at_end;

    timed(const char *at_start, const char *end) : at_end(end)
    {
        record_scopes(at_start, 1);
    }

    ~timed()
    {
        record_scopes(at_end, 1);
    }
};

timed global("static_constructor", "static_destructor");
pthread_key_t key;

[[gnu::constructor(101)]] void earliest()
{
    record_scopes("constructor", 1);
}

[[gnu::destructor(101)]] void latest()
{
    record_scopes("destructor", 1);
}

/* Sets the key again, so that it runs in each round of destructors that glibc allows. */
void destroy_value(void *rounds)
{
    record_scopes("key_destructor", 1);
    pthread_setspecific(key, (void *)((uintptr_t)rounds - 1));
}

void *use_thread_storage(void *unused)
{
    thread_local timed local("local_constructor", "local_destructor");

    pthread_setspecific(key, (void *)parse_argument(0));
    return unused;
}
} // namespace

CASE(all)
{
    atexit([] { record_scopes("atexit", 1); });
    pthread_key_create(&key, destroy_value);
    REPEAT(3, join_thread(start_thread(use_thread_storage, 0)));
}
