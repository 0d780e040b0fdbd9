/* Overlapping spans with arguments, one of which comes from another thread. */
#include <pthread.h>
#include <ucsprof/profile.h>

static void *add_peer(void *span)
{
    UCS_PROFILE_THREAD_NAME("helper");
    UCS_PROFILE_SPAN_ARG((ucsprof_span_t *)span, "peer", "alpha");
    return nullptr;
}

int main(void)
{
    ucsprof_span_t upload;
    ucsprof_span_t download;
    ucsprof_span_t unstopped;
    pthread_t thread;
    UCS_PROFILE_SCOPE("outer");

    UCS_PROFILE_THREAD_NAME("main");
    UCS_PROFILE_SPAN_START(&upload, "upload", 0);
    UCS_PROFILE_SPAN_START(&download, "download", 0);
    UCS_PROFILE_SPAN_START(&unstopped, "unstopped", 0);
    UCS_PROFILE_SPAN_ARG(&upload, "id", 1);
    UCS_PROFILE_SPAN_ARG(&download, "id", 2);
    UCS_PROFILE_SPAN_ARG(&unstopped, "orphan", 3);
    pthread_create(&thread, nullptr, add_peer, &upload);
    pthread_join(thread, nullptr);
    UCS_PROFILE_SPAN_STOP(&upload, 0);
    UCS_PROFILE_SPAN_STOP(&download, 0);
    return 0;
}
