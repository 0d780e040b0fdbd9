/* One scope, called often enough for PROFILE_CLOCK=fast to time only a sample of the calls. */
#include <ucsprof/profile.h>

int main(void)
{
    for (volatile int i = 0; i < 2'000'000; i++) {
        UCS_PROFILE_SCOPE("hot");
    }
    return 0;
}
