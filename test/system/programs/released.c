/* Writes the profiles in test/system/released/. With an argument, it ends by SIGKILL. */
#include <signal.h>
#include <ucsprof/profile.h>
#include <unistd.h>

int main(int argc, char **)
{
    static char requests[2];
    ucsprof_span_t span;

    UCS_PROFILE_THREAD_NAME("main");
    UCS_PROFILE_SPAN_START(&span, "upload", 100);
    for (int i = 0; i < 50; i++) {
        UCS_PROFILE_SCOPE("round");
        UCS_PROFILE_ARG("index", i);
        UCS_PROFILE_VOLUME(10);
        UCS_PROFILE_REQUEST_NEW(&requests[0], "get", 64);
        UCS_PROFILE_PHASE("wait");
        UCS_PROFILE_SCOPE_BEGIN();
        usleep(i == 7 ? 20000 : 0);
        UCS_PROFILE_SCOPE_END("sleep");
        UCS_PROFILE_REQUEST_EVENT(&requests[0], "woken", 0);
        UCS_PROFILE_REQUEST_FREE(&requests[0]);
        UCS_PROFILE_COUNTER("level", i - 5);
    }
    UCS_PROFILE_SPAN_STOP(&span, 400);
    UCS_PROFILE_REQUEST_NEW(&requests[1], "lost", 0);
    UCS_PROFILE_CODE ("last") {
        if (argc > 1) {
            (void)raise(SIGKILL);
        }
    }
    return 0;
}
