/* Usage: every_record ROUNDS [kill]
 * Makes every kind of record in each round, on two threads and a track, and leaves a scope and a
 * request open. With `kill` it then dies by SIGKILL. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <ucsprof/profile.h>

static long rounds;

static void record_data(long round)
{
    UCS_PROFILE_SCOPE("data");
    UCS_PROFILE_PHASE("first");
    UCS_PROFILE_ARG("round", round);
    UCS_PROFILE_ARG("text", "hello");
    UCS_PROFILE_PHASE("second");
    UCS_PROFILE_VOLUME(4096);
    UCS_PROFILE_COUNTER("level", round);
    UCS_PROFILE_MARKER("stage", UCS_PROFILE_REACH_LASTING);
    UCS_PROFILE_FRAME("frame");
}

static void *record_rounds(void *request)
{
    ucsprof_site_t *site =
        ucsprof_site(UCS_PROFILE_TYPE_SPAN, "span", __FILE__, 1, nullptr, nullptr);

    for (long round = 0; round < rounds; round++) {
        ucsprof_span_t span;

        ucsprof_span_start(site, &span, 0);
        UCS_PROFILE_REQUEST_NEW(request, "job", 64);
        UCS_PROFILE_SCOPE_BEGIN();
        UCS_PROFILE_SAMPLE("tick");
        UCS_PROFILE_REQUEST_EVENT(request, "half", 0);
        record_data(round);
        UCS_PROFILE_SCOPE_END("round");
        UCS_PROFILE_REQUEST_FREE(request);
        ucsprof_span_stop(&span, 10);
    }
    return nullptr;
}

static void record_on_track(void)
{
    ucsprof_track_t *track = ucsprof_track_create("fibers", "fiber");

    ucsprof_track_switch(track);
    UCS_PROFILE_CODE ("fiber") {
        for (long round = 0; round < rounds; round++) {
            ucsprof_track_switch(nullptr);
            ucsprof_track_switch(track);
        }
    }
    ucsprof_track_destroy(track);
}

int main(int argc, char **argv)
{
    static char requests[2];
    pthread_t thread;

    rounds = argc > 1 ? atol(argv[1]) : 1;
    ucsprof_describe(UCS_PROFILE_TYPE_COLOR, "round", 0xff8000, nullptr);
    ucsprof_describe(UCS_PROFILE_TYPE_LABEL, "level", 1, "one");
    UCS_PROFILE_SCOPE_BEGIN();
    if (pthread_create(&thread, nullptr, record_rounds, &requests[1]) != 0) {
        return 1;
    }
    record_rounds(&requests[0]);
    pthread_join(thread, nullptr);
    record_on_track();
    UCS_PROFILE_REQUEST_NEW(&requests[0], "stuck", 0);
    return argc > 2 ? raise(SIGKILL) : 0;
}
