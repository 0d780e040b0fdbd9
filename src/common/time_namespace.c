/* Reads the offset of the caller's time namespace from /proc. */
#include "common/time_namespace.h"

#include "common/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel's PROC_TIME_INIT_INO. */
constexpr ino_t INITIAL_NAMESPACE = 0xeffffffa;

/* timens_offsets describes the namespace for children, which is not the caller's after unshare().
 */
static bool has_readable_offsets(void)
{
    struct stat own;
    struct stat for_children;

    return stat("/proc/self/ns/time", &own) == 0 && own.st_ino != INITIAL_NAMESPACE &&
           stat("/proc/self/ns/time_for_children", &for_children) == 0 &&
           own.st_ino == for_children.st_ino;
}

int64_t ucsprof_read_monotonic_offset(void)
{
    int fd = has_readable_offsets() ? open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC) : -1;
    char text[128] = "";
    char *cursor;
    int64_t seconds;

    if (fd < 0) {
        return 0;
    }
    (void)!read(fd, text, sizeof(text) - 1);
    close(fd);
    /* The first line is "monotonic SECONDS NANOSECONDS". */
    seconds = strtoll(text + strcspn(text, " "), &cursor, 10);
    return seconds * (int64_t)UCSPROF_SECOND + strtoll(cursor, nullptr, 10);
}
