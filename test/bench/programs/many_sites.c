/* First hits of more sites than a compiler can compile in reasonable time. Each is a
 * descriptor like the one that a macro makes, and is entered as the macro would. */
#include "load.h"

#include <stdio.h>

#define MAX_SITES 100001

static ucsprof_site_t sites[MAX_SITES];
static char names[MAX_SITES][16];

[[gnu::constructor]] static void describe_sites(void)
{
    for (int i = 0; i < MAX_SITES; i++) {
        snprintf(names[i], sizeof(names[i]), "site_%d", i);
        sites[i] = (ucsprof_site_t){.name = names[i],
                                    .file = __FILE__,
                                    .function = __func__,
                                    .domain = "",
                                    .line = i,
                                    .kind = UCS_PROFILE_TYPE_SCOPE};
    }
}

LOAD(new_sites)
{
    static long used;

    EACH_OPERATION (i) {
        ucsprof_scope_t scope;

        ucsprof_scope_begin(&sites[used++ % MAX_SITES], &scope);
        ucsprof_scope_end(&scope);
    }
}
