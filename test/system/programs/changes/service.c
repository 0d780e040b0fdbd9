/* A service with known incidents. It serves 300 requests a second, on a simulated clock.
 *
 * Usage: service [SECONDS [RATE]]; the default is 240 s. As fractions of the run:
 *
 *     0.25 to 0.50  db_query takes 1.5 ms and not 0.5 ms
 *     0.75 to 1.00  3% of the calls of write_log take 9 ms and not 40 us */
#include "simulation.h"

#include <ucsprof/profile.h>

static void spend(double median_ns, double sigma)
{
    now += (uint64_t)(median_ns * draw_lognormal(sigma));
}

static void handle_request(double progress)
{
    static char request;

    UCS_PROFILE_REQUEST_NEW(&request, "get", 0);
    UCS_PROFILE_CODE ("handle", {
        UCS_PROFILE_CODE ("parse", { spend(20e3, 0.3); })
            ;
        UCS_PROFILE_REQUEST_EVENT(&request, "parsed", 0);
        UCS_PROFILE_CODE ("load_user", {
            UCS_PROFILE_CODE ("db_query",
                              { spend(progress >= 0.25 && progress < 0.5 ? 1.5e6 : 0.5e6, 0.2); })
                ;
        })
            ;
        UCS_PROFILE_REQUEST_EVENT(&request, "loaded", 0);
        UCS_PROFILE_CODE ("write_log",
                          { spend(progress >= 0.75 && drand48() < 0.03 ? 9e6 : 40e3, 0.1); })
            ;
    })
        ;
    UCS_PROFILE_REQUEST_FREE(&request);
}

int main(int argc, char **argv)
{
    uint64_t duration = (argc > 1 ? strtoull(argv[1], nullptr, 10) : 240) * NS_PER_SECOND;
    double rate = argc > 2 ? strtod(argv[2], nullptr) : 300;

    srand48(1);
    for (uint64_t index = 0, arrival = 0; arrival < duration; index++) {
        now = now > START_TIME + arrival ? now : START_TIME + arrival;
        handle_request((double)arrival / (double)duration);
        arrival = (uint64_t)((double)(index + 1) * 1e9 / rate);
    }
    return 0;
}
