/* Reads the start of a file that is about to be replaced. */
#include "tools/profile_ctl/output_checks.h"

#include "tools/cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_check_replaceable(const char *path, const char *magic, const char *description,
                              GError **error)
{
    size_t size = strlen(magic);
    g_autofree char *start = g_malloc(size);
    struct stat status;
    bool has_magic;
    int fd;

    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout") || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size == 0) {
        return true;
    }
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return FAIL(error, STATUS_FAILED, "will not replace %s: %s", path, g_strerror(errno));
    }
    has_magic = read(fd, start, size) == (ssize_t)size && memcmp(start, magic, size) == 0;
    close(fd);
    return has_magic ||
           FAIL(error, STATUS_FAILED, "will not replace %s: it is not %s", path, description);
}
