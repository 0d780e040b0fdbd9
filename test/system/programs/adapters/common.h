/* What the programs that test the adapters share. None of it is instrumented. */
#ifndef UCSPROF_TEST_ADAPTERS_COMMON_H
#define UCSPROF_TEST_ADAPTERS_COMMON_H

#include "dispatch.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION [[gnu::noinline]]
#define KEEP(x)  __asm__ __volatile__("" : : "r"(x) : "memory")

#define CHECK(condition) check_condition(condition, #condition, __LINE__)

NO_INSTRUMENT static inline void check_condition(int is_true, const char *text, int line)
{
    if (!is_true) {
        fprintf(stderr, "line %d: %s is false\n", line, text);
        _exit(1);
    }
}

NO_INSTRUMENT static inline uint64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

/* Prints `ready`, and waits for a byte on stdin. */
NO_INSTRUMENT static inline void wait_for_line(void)
{
    char byte;
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &byte, 1) == 1);
}

#endif
