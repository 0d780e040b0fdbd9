/* Collects the identity of this process. */
#include "runtime/state/process_info.h"

#include "common/time_namespace.h"
#include "runtime/state/process.h"

#include <bsd/string.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma weak getpwuid_r

ucsprof_process_info_t ucsprof_process_info;

ucsprof_text_t ucsprof_read_small_file(const char *path, char *buffer, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, buffer, capacity - 1) : 0;

    if (fd >= 0) {
        close(fd);
    }
    size = size < 0 ? 0 : size;
    buffer[size] = '\0';
    return (ucsprof_text_t){buffer, (size_t)size};
}

uint64_t ucsprof_read_stat_field(ucsprof_stat_field_t field)
{
    char buffer[512];
    ucsprof_text_t name;
    ucsprof_text_t list;
    ucsprof_text_t value = {"0", 1};

    /* Field 2 is the program's name in parentheses, and may contain any character. */
    if (!ucsprof_text_split(ucsprof_read_small_file("/proc/self/stat", buffer, sizeof(buffer)), ')',
                            &name, &list)) {
        return 0;
    }
    for (unsigned number = UCSPROF_STAT_STATE; number <= field; number++) {
        ucsprof_text_next(&list, " ", &value);
    }
    return field == UCSPROF_STAT_STATE ? (uint64_t)value.data[0]
                                       : strtoull(value.data, nullptr, 10);
}

static void read_user_name(ucsprof_process_info_t *info)
{
    struct passwd entry;
    struct passwd *found = nullptr;
    char buffer[2048];

    if (getpwuid_r != nullptr &&
        getpwuid_r(geteuid(), &entry, buffer, sizeof(buffer), &found) == 0 && found != nullptr) {
        strlcpy(info->user, found->pw_name, sizeof(info->user));
    } else {
        (void)snprintf(info->user, sizeof(info->user), "%u", (unsigned)geteuid());
    }
}

static void read_command(ucsprof_process_info_t *info)
{
    size_t size =
        ucsprof_read_small_file("/proc/self/cmdline", info->command, sizeof(info->command)).size;

    for (size_t i = 0; i + 1 < size; i++) {
        if (info->command[i] == '\0') {
            info->command[i] = ' ';
        }
    }
}

void ucsprof_process_info_init(ucsprof_process_info_t *info)
{
    read_command(info);
    ucsprof_read_small_file("/proc/sys/kernel/random/boot_id", info->boot_id,
                            sizeof(info->boot_id));
    strlcpy(info->program, program_invocation_short_name, sizeof(info->program));
    (void)gethostname(info->host, sizeof(info->host) - 1);
    if (getcwd(info->directory, sizeof(info->directory)) == nullptr) {
        strlcpy(info->directory, ".", sizeof(info->directory));
    }
    info->launch = ucsprof_launch_detect(secure_getenv);
    if (ucsprof_config.rank_plus_1 != 0) {
        /* The launcher's size need not apply to these ranks. */
        info->launch.rank_plus_1 = ucsprof_config.rank_plus_1;
        info->launch.job_size = 0;
    }
    if (strstr(ucsprof_config.file, "%u") != nullptr) {
        read_user_name(info);
    }
    if (strstr(ucsprof_config.file, "%t") != nullptr) {
        time_t now = time(nullptr);
        struct tm local_time;

        (void)strftime(info->start_time, sizeof(info->start_time), "%Y-%m-%d-%H-%M-%S",
                       localtime_r(&now, &local_time));
    }
}

/* Returns the inode number that identifies a namespace, or 0. */
static uint64_t get_namespace_id(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_ino : 0;
}

ucsprof_entry_t ucsprof_process_info_to_entry(const ucsprof_process_info_t *info, uint64_t run)
{
    ucsprof_entry_t entry = {
        .numbers =
            {
                [UCSPROF_PROCESS_RUN] = run,
                [UCSPROF_PROCESS_PID] = (uint64_t)getpid(),
                [UCSPROF_PROCESS_RANK] = info->launch.rank_plus_1,
                [UCSPROF_PROCESS_MODE] = ucsprof_config.mode & ~(unsigned)UCSPROF_MODE_PAUSED,
                [UCSPROF_PROCESS_CLOCK] = ucsprof_hot.clock,
                [UCSPROF_PROCESS_EXTRA] = ucsprof_config.extra,
                [UCSPROF_PROCESS_LOG_SIZE] = ucsprof_config.log_size,
                [UCSPROF_PROCESS_PARENT] = (uint64_t)getppid(),
                [UCSPROF_PROCESS_BIRTH] = ucsprof_read_stat_field(UCSPROF_STAT_START_TIME),
                [UCSPROF_PROCESS_PID_NAMESPACE] = get_namespace_id("/proc/self/ns/pid"),
                [UCSPROF_PROCESS_MONOTONIC_OFFSET] = (uint64_t)ucsprof_read_monotonic_offset(),
                [UCSPROF_PROCESS_JOB_SIZE] = info->launch.job_size,
                [UCSPROF_PROCESS_RESTARTED] = ucsprof_process.has_restarted,
            },
        .strings =
            {
                [UCSPROF_PROCESS_HOST] = ucsprof_text_from_string(info->host),
                [UCSPROF_PROCESS_BOOT] = ucsprof_text_trim(ucsprof_text_from_string(info->boot_id)),
                [UCSPROF_PROCESS_PROGRAM] = ucsprof_text_from_string(info->program),
                [UCSPROF_PROCESS_METADATA] = ucsprof_text_from_string(ucsprof_config.metadata),
                [UCSPROF_PROCESS_JOB] = ucsprof_text_from_string(info->launch.job),
            },
    };
    /* The command gets the space that the other fields leave. */
    size_t capacity =
        sizeof(ucsprof_process.control->process_info_payload) - ucsprof_entry_get_max_size(&entry);

    entry.strings[UCSPROF_PROCESS_COMMAND] =
        (ucsprof_text_t){info->command, strnlen(info->command, capacity)};
    return entry;
}
