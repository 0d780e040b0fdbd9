/* Operations on paths. */
#include "runtime/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_LINKS = 40; /* as in the kernel */

size_t ucsprof_path_get_directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (size_t)(slash - path) + 1 : 0;
}

int ucsprof_path_resolve(char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return S_ISDIR(status.st_mode) ? -EISDIR : -ENOTSUP;
    }
    for (int link_count = 0; lstat(path, &status) == 0 && S_ISLNK(status.st_mode); link_count++) {
        size_t size = strlen(path) + 1;
        char *target = path + size; /* the rest of the buffer is free */
        ssize_t length = readlink(path, target, PATH_MAX - size);

        /* Another user may have put the link in a shared directory, to redirect the rename. */
        if (status.st_uid != geteuid() && status.st_uid != 0) {
            return -EACCES;
        }
        if (link_count == MAX_LINKS || length <= 0 || (size_t)length >= PATH_MAX - size) {
            return link_count == MAX_LINKS ? -ELOOP : -ENAMETOOLONG;
        }
        target[length] = '\0';
        memmove(target[0] == '/' ? path : path + ucsprof_path_get_directory_length(path), target,
                (size_t)length + 1);
    }
    return 0;
}

const char *ucsprof_path_find_extension(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot != nullptr && strcmp(dot, ".prof") == 0 ? dot : path + strlen(path);
}

int ucsprof_path_add_suffix(char *result, const char *path, const char *format, ...)
{
    const char *extension = ucsprof_path_find_extension(path);
    char suffix[64];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(suffix, sizeof(suffix), format, arguments);
    va_end(arguments);
    return snprintf(result, PATH_MAX, "%.*s%s%s", (int)(extension - path), path, suffix,
                    extension) < PATH_MAX
               ? 0
               : -ENAMETOOLONG;
}

int ucsprof_path_get_sibling(char *result, const char *path, const char *name)
{
    int directory_length = (int)ucsprof_path_get_directory_length(path);

    return snprintf(result, PATH_MAX, "%.*s%s", directory_length, path, name) < PATH_MAX
               ? 0
               : -ENAMETOOLONG;
}

void ucsprof_path_visit_siblings(const char *path, bool (*visit)(void *argument, const char *name),
                                 void *argument)
{
    alignas(struct dirent64) char buffer[2 * PATH_MAX];
    int fd = ucsprof_path_get_sibling(buffer, path, ".") == 0
                 ? open(buffer, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : -1;
    bool should_continue = true;
    ssize_t size;

    if (fd < 0) {
        return;
    }
    while (should_continue && (size = getdents64(fd, buffer, sizeof(buffer))) > 0) {
        for (const char *cursor = buffer; should_continue && cursor < buffer + size;) {
            const struct dirent64 *entry = (const void *)cursor;

            should_continue = visit(argument, entry->d_name);
            cursor += entry->d_reclen;
        }
    }
    close(fd);
}
