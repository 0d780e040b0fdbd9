/* For the programs that must behave the same with and without UCS_PROFILE_DISABLE. */
#ifndef UCSPROF_TEST_HEADERS_CHECK_H
#define UCSPROF_TEST_HEADERS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucsprof/profile.h>

#define CHECK(...) \
    ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "line %d is false\n", __LINE__), exit(1)))

#endif
