/* Expands the % codes of PROFILE_FILE. */
#include "runtime/output/path_template.h"

#include <bsd/string.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_NAME "%e_%h_%p.prof"

constexpr size_t NUMBER_SIZE = 24;

static const char *format_number(char buffer[static NUMBER_SIZE], int64_t number)
{
    (void)snprintf(buffer, NUMBER_SIZE, "%" PRId64, number);
    return buffer;
}

static const char *expand_code(char code, const ucsprof_process_info_t *info,
                               char buffer[static NUMBER_SIZE])
{
    switch (code) {
    case 'h':
        return info->host;
    case 'e':
        return info->program;
    case 'u':
        return info->user;
    case 't':
        return info->start_time;
    case 'p':
        return format_number(buffer, getpid());
    case 'i':
        return format_number(buffer, geteuid());
    case 'c':
        return format_number(buffer, sched_getcpu());
    case 'r':
        /* A process that no launcher started is rank 0. */
        return format_number(buffer, MAX(info->launch.rank_plus_1, 1) - 1);
    default:
        return "%";
    }
}

static int append_text(char *path, const char *text)
{
    return strlcat(path, text, PATH_MAX) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int append_template(char *path, const char *path_template,
                           const ucsprof_process_info_t *info)
{
    int result = 0;

    for (const char *cursor = path_template; *cursor != '\0' && result == 0; cursor++) {
        char buffer[NUMBER_SIZE] = {*cursor};

        result = append_text(path, *cursor == '%' ? expand_code(*++cursor, info, buffer) : buffer);
    }
    return result;
}

static int end_with_slash(char *path)
{
    return path[strlen(path) - 1] == '/' ? 0 : append_text(path, "/");
}

/* Stores the directory that `setting` is relative to, or "" if it is absolute. */
static int init_path(char *path, const char *setting, const ucsprof_process_info_t *info)
{
    strlcpy(path, setting[0] == '/' ? "" : info->directory, PATH_MAX);
    return setting[0] == '/' ? 0 : end_with_slash(path);
}

int ucsprof_expand_output_path(char *path, const char *path_template,
                               const ucsprof_process_info_t *info)
{
    int result = init_path(path, path_template, info) ?: append_template(path, path_template, info);
    struct stat status;

    if (result == 0 &&
        (path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))) {
        return end_with_slash(path) ?: append_template(path, DEFAULT_NAME, info);
    }
    return result;
}

int ucsprof_expand_directory(char *path, const char *directory, const ucsprof_process_info_t *info)
{
    return init_path(path, directory, info) ?: append_text(path, directory) ?: end_with_slash(path);
}
