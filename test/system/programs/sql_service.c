/* The process of docs/sql.md. It makes 100 requests, of which the last stalls before "sent", and
 * prints a line. Then it calls the scope "poll" every millisecond until it is killed. */
#include <stdio.h>
#include <ucsprof/profile.h>
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 100; i++) {
        UCS_PROFILE_REQUEST_NEW(&i, "send", i % 4 == 3 ? 4096 : 8);
        UCS_PROFILE_REQUEST_EVENT(&i, "queued", 0);
        if (i == 99) {
            usleep(300'000);
        }
        UCS_PROFILE_REQUEST_EVENT(&i, "sent", 0);
        UCS_PROFILE_REQUEST_FREE(&i);
    }
    puts("ready");
    fflush(stdout);
    for (;;) {
        UCS_PROFILE_CODE ("poll") {
            usleep(1000);
        }
    }
}
