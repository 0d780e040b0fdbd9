/* A load with work for every view. An operation is one record. */
#include "load.h"

#include <stdio.h>

#define RECORDS_PER_REQUEST 10
#define IN_FLIGHT           64

/* Each request is freed when its slot is reused, so some stay in flight at the end. */
static void serve(long number, const char *handler)
{
    static thread_local char requests[IN_FLIGHT];
    char *request = &requests[number % IN_FLIGHT];

    UCS_PROFILE_FUNCTION();
    if (*request) {
        UCS_PROFILE_REQUEST_FREE(request);
    }
    *request = 1;
    UCS_PROFILE_REQUEST_NEW(request, "get", 1U << number % 16);
    UCS_PROFILE_CODE (handler) {
        UCS_PROFILE_ARG("key", number);
        UCS_PROFILE_REQUEST_EVENT(request, "parsed", 0);
    }
    UCS_PROFILE_REQUEST_EVENT(request, "answered", 0);
    UCS_PROFILE_COUNTER("queue", number % 100);
}

LOAD(service)
{
    for (long i = 0; i < count / RECORDS_PER_REQUEST; i++) {
        serve(i, "handle");
    }
}

/* Here an operation is a request, each with a handler of a new name. */
LOAD(handlers)
{
    char name[32];

    EACH_OPERATION (i) {
        snprintf(name, sizeof(name), "handle_%ld", i);
        serve(i, name);
    }
}
