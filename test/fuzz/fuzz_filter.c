/* Three lines: a filter, a name and a domain. The order of the rules must not matter,
 * except for `^`, which affects the rules after it. */
#include "common/filter.h"

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = strndup((const char *)data, size);
    char *domain = copy;
    char *patterns = strsep(&domain, "\n");
    char *name = strsep(&domain, "\n");
    char *comma = strchr(patterns, ',');

    if (ucsprof_filter_is_valid(patterns) && domain != nullptr && comma != nullptr) {
        ucsprof_filter_action_t action = ucsprof_filter_get_action(patterns, name, domain, false);
        char rotated[UCSPROF_FILTER_MAX];

        *comma = '\0';
        snprintf(rotated, sizeof(rotated), "%s,%s", comma + 1, patterns);
        assert(ucsprof_filter_is_valid(rotated));
        assert(strchr(rotated, '^') != nullptr ||
               ucsprof_filter_get_action(rotated, name, domain, false) == action);
    }
    free(copy);
    return 0;
}
