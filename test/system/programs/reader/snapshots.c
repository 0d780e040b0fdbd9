/* Usage: snapshots CASE [COUNT]. Leaves several profiles of one process, or one with many rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucsprof/profile.h>
#include <unistd.h>

static void record_steps(long count)
{
    for (long i = 0; i < count; i++) {
        UCS_PROFILE_SCOPE("step");
    }
}

/* Writes three dumps, of 100, 200 and 300 further calls, and exits after 7 more. */
static int write_dumps(bool resets)
{
    for (int dump = 1; dump <= 3; dump++) {
        char name[32];

        /* A reset frees run-time names, so each interval may use the same site id. */
        (void)snprintf(name, sizeof(name), "interval%d", dump);
        UCS_PROFILE_CODE (name) {
            record_steps(100L * dump);
        }
        (void)snprintf(name, sizeof(name), "dump%d.prof", dump);
        if (ucsprof_dump(name) != 0 || (resets && ucsprof_reset() != 0)) {
            return 1;
        }
    }
    record_steps(7);
    return 0;
}

/* After each slow call, waits for its trigger file and then wraps the ring. */
static int fire_triggers(void)
{
    for (int trigger = 1; trigger <= 3; trigger++) {
        char path[32];

        UCS_PROFILE_CODE ("slow") {
            usleep(5000);
        }
        (void)snprintf(path, sizeof(path), "run.trigger-%d.prof", trigger);
        while (access(path, F_OK) != 0) {
            usleep(1000);
        }
        record_steps(100'000);
    }
    return 0;
}

static int record_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];

        (void)snprintf(name, sizeof(name), "GET /user/%ld", i);
        UCS_PROFILE_SCOPE(name);
    }
    return 0;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    long count = argc > 2 ? atol(argv[2]) : 1;

    if (strcmp(name, "dumps") == 0 || strcmp(name, "resets") == 0) {
        return write_dumps(strcmp(name, "resets") == 0);
    }
    if (strcmp(name, "triggers") == 0) {
        return fire_triggers();
    }
    if (strcmp(name, "names") == 0) {
        return record_names(count);
    }
    record_steps(count);
    return 0;
}
