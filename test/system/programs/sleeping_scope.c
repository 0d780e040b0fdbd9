/* One scope that blocks for 50 ms. */
#include <ucsprof/profile.h>

#include <unistd.h>

int main(void)
{
    UCS_PROFILE_SAMPLE("start");
    UCS_PROFILE_CODE ("sleep") {
        usleep(50000);
    }
    return 0;
}
