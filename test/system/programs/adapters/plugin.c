/* Builds that differ in NAME alone have the same code at the same offsets.
 * With -DQUIET, nothing runs at load. */
#include "adapters/common.h"

#ifndef NAME
#define NAME apple
#endif

FUNCTION static void NAME(void)
{
    KEEP(0);
}

#ifndef QUIET
[[gnu::constructor]] static void opening(void)
{
    NAME();
}
#endif

void run(void);
void run(void)
{
    NAME();
}
