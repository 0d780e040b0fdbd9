/* One of each record that has a probe, and a probe of the program's own. It is also valid C++.
 * Prints how many arguments were evaluated. */
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>
#include <ucsprof/profile.h>

static int evaluated;

static int work(void)
{
    UCS_PROFILE_FUNCTION();
    const short list[] = {7, 8, 9};
    UCS_PROFILE_ARG("size", -40 - ++evaluated);
    UCS_PROFILE_ARG("ratio", 0.5);
    UCS_PROFILE_ARG("path", "/etc");
    UCS_PROFILE_ARRAY("list", list, 3);
    return 0;
}

int main(void)
{
    char name[16] = "made";
    UCS_PROFILE_CODE (name) {
        strncpy(name, "changed", sizeof(name));
        work();
    }
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_COUNTER("depth", 3U);
    UCS_PROFILE_COUNTER("load", 2.0);
    UCS_PROFILE_MARKER(name, UCS_PROFILE_REACH_PROCESS);
    UCS_PROFILE_REQUEST_NEW((void *)64, "send", 512);
    UCS_PROFILE_SCOPE_END("pair");
    STAP_PROBE(program, own);
    printf("evaluated %d\n", evaluated);
    return 0;
}
