/* Wrote released/rings/1-log-exit.prof.gz, with PROFILE_MODE=log,accum and PROFILE_LOG_SIZE=8m.
 * Release 0.1.1 finished a file that was nearly all rings in place, as a stream. */
#include <string.h>
#include <ucsprof/profile.h>

int main(void)
{
    char text[201] = "";

    memset(text, 'x', sizeof(text) - 1);
    for (unsigned i = 0; i < 20000; i++) {
        UCS_PROFILE_SCOPE("step");
        UCS_PROFILE_ARG("index", i);
        UCS_PROFILE_ARG("text", text);
    }
}
