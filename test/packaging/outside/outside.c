/* An external program, built against an installed ucsprof: five sleeps of 2 ms. */
#include <ucsprof/profile.h>
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 5; i++) {
        UCS_PROFILE_NAMED_CALL("sleep", usleep, 2000);
    }
    return 0;
}
