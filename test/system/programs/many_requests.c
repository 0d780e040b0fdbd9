/* 1.5 million requests at one address. Each record's param32 counts them from 1. */
#include <ucsprof/profile.h>

int main(void)
{
    static char request;

    for (uint32_t i = 1; i <= 1'500'000; i++) {
        UCS_PROFILE_REQUEST_NEW(&request, "job", i);
        UCS_PROFILE_REQUEST_EVENT(&request, "half", i);
        UCS_PROFILE(UCS_PROFILE_TYPE_REQUEST_FREE, "free", i, (uintptr_t)&request);
    }
    return 0;
}
