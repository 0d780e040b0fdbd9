/* Usage: killed_tracks COUNT
 * Records once on each of COUNT tracks, which makes the live file grow, and dies by SIGKILL. */
#include <signal.h>
#include <stdlib.h>
#include <ucsprof/profile.h>

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
        ucsprof_track_switch(ucsprof_track_create("group", "track"));
        UCS_PROFILE_SAMPLE("tick");
    }
    return raise(SIGKILL);
}
