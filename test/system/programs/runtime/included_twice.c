/* One site, as the files of a project see it when they reach its header by different paths. */
#include <ucsprof/profile.h>

int main(void)
{
#line 7 "include/queue.h"
    UCS_PROFILE_SAMPLE("push");
#line 7 "../../include/queue.h"
    UCS_PROFILE_SAMPLE("push");
#line 7 "./src/../include/queue.h"
    UCS_PROFILE_SAMPLE("push");
#line 7 "other/queue.h"
    UCS_PROFILE_SAMPLE("push");
    return 0;
}
