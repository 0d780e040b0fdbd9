/* The main function of every unit test program. */
#include "unit.h"

#include <errno.h>
#include <stdlib.h>

/* Only there to end a hang, so it allows for sanitizers and emulators. */
#define TIMEOUT_SECONDS 120

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create("unit");

    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    unit_add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
