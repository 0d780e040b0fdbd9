/* Profiles with ucsprof, while with_ucx.c does with UCX. */
#include "cases.h"

void record_with_ucx(void);

CASE(both)
{
    REPEAT(300, UCS_PROFILE_CODE ("ours", record_with_ucx(); record_with_ucx()));
}
