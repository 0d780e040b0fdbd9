/* Steps through records one instruction at a time, on x86-64, and copies the live file whenever it
 * has changed. Each copy is what a kill at that instruction would leave. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>

#ifdef __x86_64__

#include <x86intrin.h>

#define TRAP_FLAG 0x100

static volatile uint64_t finished;
static int live_fd;

static void copy_if_changed(int)
{
    static char contents[2][1 << 20];
    static unsigned copies;
    char *content = contents[copies % 2];
    int saved = errno;
    ssize_t size = pread(live_fd, content, sizeof(contents[0]), 0);
    char name[32];
    int fd;

    if (memcmp(contents[0], contents[1], (size_t)size) != 0) {
        snprintf(name, sizeof(name), "copy%u", copies++);
        fd = open(name, O_WRONLY | O_CREAT, 0600);
        REQUIRE(write(fd, content, (size_t)size) == size && close(fd) == 0);
        report_value("finished", finished);
    }
    errno = saved;
}

static NOINLINE void record_round(void)
{
    UCS_PROFILE_CODE ("block") {
        UCS_PROFILE_SCOPE_BEGIN();
        UCS_PROFILE_REQUEST_NEW(&live_fd, "request", 1);
        record_scopes("inner", 1);
        UCS_PROFILE_REQUEST_EVENT(&live_fd, "stage", 1);
        UCS_PROFILE_REQUEST_FREE(&live_fd);
        UCS_PROFILE_COUNTER("counter", 5);
        UCS_PROFILE_SCOPE_END("pair");
    }
    finished++;
}

CASE(each_instruction)
{
    UCS_PROFILE_SAMPLE("first");
    REQUIRE((live_fd = open(find_live_file(), O_RDONLY)) >= 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = copy_if_changed}, nullptr);
    REPEAT(parse_argument(0), record_round());
    __writeeflags(__readeflags() | TRAP_FLAG);
    REPEAT(parse_argument(1), record_round());
    __writeeflags(__readeflags() & ~TRAP_FLAG);
}

#endif
