/* What a unit test program defines. main.c runs it. */
#ifndef UCSPROF_TEST_UNIT_H
#define UCSPROF_TEST_UNIT_H

#include <check.h>

/* Adds the program's tests with tcase_add_test(). Each test runs in a process of its own. */
void unit_add_tests(TCase *tests);

#endif
