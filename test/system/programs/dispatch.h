/* `program CASE ARGUMENT...` runs one CASE(), in C and C++. This includes no header of the
 * profiler, and -finstrument-functions instruments only the cases. */
#ifndef UCSPROF_TEST_DISPATCH_H
#define UCSPROF_TEST_DISPATCH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(modernize-use-nullptr): also compiled as C11.

#define NO_INSTRUMENT __attribute__((no_instrument_function))

#define CASE(name)                CASE_WITH(name, )
#define UNINSTRUMENTED_CASE(name) CASE_WITH(name, NO_INSTRUMENT)

#define CASE_WITH(name, attributes)                                         \
    attributes static void name(void);                                      \
    NO_INSTRUMENT __attribute__((constructor)) static void add_##name(void) \
    {                                                                       \
        static case_t entry = {#name, name, NULL};                          \
        entry.next = cases;                                                 \
        cases = &entry;                                                     \
    }                                                                       \
    static void name(void)

typedef struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
} case_t;

static case_t *cases;
static char **arguments;

NO_INSTRUMENT static inline uint64_t parse_argument(int index)
{
    return strtoull(arguments[index], NULL, 0);
}

/* Returns the exit status. */
NO_INSTRUMENT static inline int run_case(int argc, char **argv)
{
    arguments = argv + 2;
    for (case_t *each = cases; argc > 1 && each != NULL; each = each->next) {
        if (strcmp(each->name, argv[1]) == 0) {
            each->run();
            return 0;
        }
    }
    fprintf(stderr, "usage: program CASE ARGUMENT..., with the name of a CASE()\n");
    return 2;
}

// NOLINTEND(modernize-use-nullptr)

#endif
