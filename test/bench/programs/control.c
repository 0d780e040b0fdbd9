/* A load for each call that is made outside the hot path. The warm-up's count is the number of
 * sites to make and hit first. */
#include "load.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static ucsprof_site_t **sites;
static long site_count;
static int null_fd;

static ucsprof_site_t *get_site(long number)
{
    char name[32];

    snprintf(name, sizeof(name), "site_%ld", number);
    return ucsprof_site(UCS_PROFILE_TYPE_SCOPE, name, __FILE__, 1, __func__, nullptr);
}

static void hit_sites(void)
{
    for (long i = 0; i < site_count; i++) {
        ucsprof_enter(sites[i]);
        ucsprof_leave(sites[i]);
    }
}

static void create_sites(long count)
{
    site_count = count;
    sites = calloc(count, sizeof(ucsprof_site_t *));
    null_fd = open("/dev/null", O_WRONLY);
    if (sites == nullptr || null_fd < 0) {
        err(1, "cannot allocate the sites or open /dev/null");
    }
    EACH_OPERATION (i) {
        sites[i] = get_site(i);
    }
    hit_sites();
}

static void check(int result)
{
    if (result < 0) {
        errx(1, "a call returned %d", result);
    }
}

#define CONTROL_LOAD(name, ...)  \
    LOAD(name)                   \
    {                            \
        if (sites == nullptr) {  \
            create_sites(count); \
            return;              \
        }                        \
        EACH_OPERATION (i) {     \
            __VA_ARGS__;         \
        }                        \
    }

CONTROL_LOAD(hits, hit_sites())
CONTROL_LOAD(site, KEEP(get_site(i % site_count)))
CONTROL_LOAD(site_off,
             KEEP(ucsprof_site_off(UCS_PROFILE_TYPE_SCOPE, "off", __FILE__, 1, __func__, nullptr)))
CONTROL_LOAD(track_current, KEEP(ucsprof_track_current()))
CONTROL_LOAD(now, KEEP(ucsprof_now()))
CONTROL_LOAD(is_on, KEEP(ucsprof_is_on()))
CONTROL_LOAD(thread_name, UCS_PROFILE_THREAD_NAME(i & 1 ? "odd" : "even"))
CONTROL_LOAD(describe, UCS_PROFILE_COLOR("site_0", 0x336699); UCS_PROFILE_EVENT_TYPE("site_0", 7);
             UCS_PROFILE_LABEL("site_0", 1, "one"))
CONTROL_LOAD(track, check(ucsprof_track_destroy(ucsprof_track_create("bench", "track"))))
CONTROL_LOAD(path, UCS_PROFILE_SCOPE("submit"); ucsprof_path_t *path = ucsprof_path_current();
             ucsprof_path_enter(path); ucsprof_path_leave(path))
CONTROL_LOAD(measure, check(ucsprof_measure("site_0", &(ucsprof_measurement_t){
                                                          .size = sizeof(ucsprof_measurement_t)})))
CONTROL_LOAD(report, check(ucsprof_report(null_fd)))
CONTROL_LOAD(dump, check(ucsprof_dump("dump.prof")))

/* Each site updates its cached state at its next hit, so the hits are part of the cost. */
CONTROL_LOAD(pause, ucsprof_pause(); ucsprof_resume(); hit_sites())
CONTROL_LOAD(filter, check(ucsprof_filter(i & 1 ? "-poll*" : "-gc,-net*")); hit_sites())
CONTROL_LOAD(reset, check(ucsprof_reset()); hit_sites())
CONTROL_LOAD(reset_name, check(ucsprof_reset_name("site_0")); ucsprof_enter(sites[0]);
             ucsprof_leave(sites[0]))

/* For a process without PROFILE_MODE, once. */
SIMPLE_LOAD(start, check(ucsprof_start(&(ucsprof_settings_t){.size = sizeof(ucsprof_settings_t),
                                                             .mode = "log,accum"}));
            UCS_PROFILE_SCOPE("first"))
