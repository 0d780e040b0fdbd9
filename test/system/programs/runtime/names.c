/* Names and sites: made at run time, long, and very many. */
#include "cases.h"

CASE(reused_buffer)
{
    char name[16];

    for (int i = 0; i < 60; i++) {
        snprintf(name, sizeof(name), "name%d", i % 3);
        UCS_PROFILE_CODE (name) {
            strcpy(name, "overwritten");
        }
    }
}

CASE(two_sites)
{
    report_value("line", __LINE__ + 1);
    UCS_PROFILE_SAMPLE("twin");
    report_value("line", __LINE__ + 1);
    REPEAT(2, UCS_PROFILE_SAMPLE("twin"));
}

/* Two names of the given size that differ only in their last byte. */
CASE(long_names)
{
    size_t size = parse_argument(0);
    char *name = calloc(size + 1, 1);

    memset(name, 'n', size);
    record_scopes(name, 2);
    name[size - 1] = 'x';
    record_scopes(name, 3);
    free(name);
}

CASE(many_sites)
{
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t line = 1; line <= parse_argument(0); line++) {
            ucsprof_enter(
                ucsprof_site(UCS_PROFILE_TYPE_SCOPE, "site", "many.c", line, "f", nullptr));
            ucsprof_leave(nullptr);
        }
    }
}

CASE(many_names)
{
    char name[32];

    record_scopes("first", 1);
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        snprintf(name, sizeof(name), "name%" PRIu64, i);
        record_scopes(name, 1);
    }
    record_scopes("first", 1);
    UCS_PROFILE_SAMPLE("literal");
}

static pthread_barrier_t together;

static void *race_for_names(void *unused)
{
    char name[32];

    pthread_barrier_wait(&together);
    UCS_PROFILE_SAMPLE("literal");
    for (int i = 0; i < 2000; i++) {
        snprintf(name, sizeof(name), "name%d", i);
        record_scopes(name, 1);
    }
    return unused;
}

CASE(racing)
{
    pthread_barrier_init(&together, nullptr, 4);
    run_threads(race_for_names, 4);
}
