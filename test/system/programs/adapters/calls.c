/* Usage: calls tree|jump|late|descriptors
 * Known numbers of calls, for -finstrument-functions. It includes no header of the profiler. */
#include "adapters/common.h"

#include <dirent.h>
#include <errno.h>
#include <setjmp.h>

FUNCTION static void leaf(void)
{
    KEEP(0);
}

FUNCTION static void nap(void)
{
    usleep(20000);
}

FUNCTION void branch(void);
void branch(void)
{
    for (int i = 0; i < 3; i++) {
        leaf();
    }
}

FUNCTION static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CASE(tree)
{
    errno = EDOM;
    for (int i = 0; i < 100; i++) {
        branch();
    }
    CHECK(errno == EDOM);
    KEEP(fibonacci(15));
    uint64_t start = now_ns();
    nap();
    printf("%llu\n", (unsigned long long)(now_ns() - start));
}

static jmp_buf landing;

FUNCTION static void call_longjmp(void)
{
    longjmp(landing, 1);
}

FUNCTION static void call_setjmp(void)
{
    if (setjmp(landing) == 0) {
        call_longjmp();
    }
}

CASE(jump)
{
    call_setjmp();
    nap();
}

/* Calls functions for the first time once a line comes in, and then waits to be killed. */
CASE(late)
{
    wait_for_line();
    branch();
    wait_for_line();
}

CASE(descriptors)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    int fd = directory != nullptr ? dirfd(directory) : -1;
    CHECK(fd >= 0);
    for (struct dirent *each; (each = readdir(directory)) != nullptr;) {
        char target[4096] = "";
        if (readlinkat(fd, each->d_name, target, sizeof(target) - 1) > 0) {
            count += puts(target) >= 0;
        }
    }
    closedir(directory);
    CHECK(count > 0);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv);
}
