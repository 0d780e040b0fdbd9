/* Usage: ucx_writer ROUNDS
 * Records through UCX's own profiler, on two threads. Each has one scope `all` around its rounds,
 * and a round is a request with a stage, a sample, and `outer` around two `inner`s of 200 us. */
#include <ucs/type/status.h>

#include <pthread.h>
#include <stdlib.h>
#include <ucs/profile/profile_on.h>
#include <unistd.h>

static long rounds;

UCS_PROFILE_FUNC_VOID(inner, (microseconds), unsigned microseconds)
{
    usleep(microseconds);
}

UCS_PROFILE_FUNC_VOID(outer, (request), const long *request)
{
    inner(200);
    UCS_PROFILE_REQUEST_EVENT(request, "half", 7);
    inner(200);
}

UCS_PROFILE_FUNC(void *, all, (result), void *result)
{
    for (long round = 0; round < rounds; round++) {
        UCS_PROFILE_REQUEST_NEW(&round, "job", 4096);
        UCS_PROFILE_SAMPLE("tick");
        outer(&round);
        UCS_PROFILE_REQUEST_FREE(&round);
    }
    return result;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    rounds = argc > 1 ? atol(argv[1]) : 1;
    if (pthread_create(&thread, nullptr, all, nullptr) != 0) {
        return 1;
    }
    all(nullptr);
    return pthread_join(thread, nullptr);
}
