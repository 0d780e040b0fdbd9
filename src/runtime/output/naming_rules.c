/* The rules for taking over a file name. */
#include "runtime/output/naming_rules.h"

#include "common/clock.h"
#include "format/fields.h"

#include <stdlib.h>
#include <string.h>

/* Well over the longest interval between the periodic snapshots of a process on another host. */
constexpr uint64_t REMOTE_TIMEOUT_NS = 150 * UCSPROF_SECOND;

/* The longest time from a daemon's fork() to loading this library after exec(). */
constexpr uint64_t DAEMON_TIMEOUT_NS = 5 * UCSPROF_SECOND;

constexpr size_t MAX_DIGITS = 9;

static bool is_same_boot(const ucsprof_entry_t *process, const ucsprof_entry_t *own_process)
{
    ucsprof_text_t boot_id = process->strings[UCSPROF_PROCESS_BOOT];
    ucsprof_text_t own_boot_id = own_process->strings[UCSPROF_PROCESS_BOOT];

    return boot_id.size == own_boot_id.size &&
           (boot_id.size == 0 || memcmp(boot_id.data, own_boot_id.data, boot_id.size) == 0);
}

/* Containers reuse pids, and start times have a resolution of 10 ms. */
static bool is_same_process(const uint64_t *other, const uint64_t *own)
{
    return other[UCSPROF_PROCESS_PID] == own[UCSPROF_PROCESS_PID] &&
           other[UCSPROF_PROCESS_BIRTH] == own[UCSPROF_PROCESS_BIRTH] &&
           other[UCSPROF_PROCESS_PID_NAMESPACE] == own[UCSPROF_PROCESS_PID_NAMESPACE];
}

/* True if `other` forked just before this library was loaded, and this process was then reparented
 * to a process older than `other`. A supervisor that restarts `other` is the parent of both. */
static bool is_daemon_parent(const uint64_t *other, const uint64_t *own, uint64_t load_time_ns)
{
    return other[UCSPROF_PROCESS_PID] != own[UCSPROF_PROCESS_PID] &&
           load_time_ns - other[UCSPROF_PROCESS_LAST_FORK] < DAEMON_TIMEOUT_NS &&
           own[UCSPROF_PROCESS_PARENT] != other[UCSPROF_PROCESS_PARENT] &&
           own[UCSPROF_PROCESS_PARENT] < other[UCSPROF_PROCESS_PID];
}

ucsprof_name_status_t ucsprof_classify_existing_file(const ucsprof_existing_file_t *existing,
                                                     const ucsprof_entry_t *own_process,
                                                     uint64_t load_time_ns)
{
    const uint64_t *other = existing->process.numbers;
    bool is_local = is_same_boot(&existing->process, own_process);

    if (existing->is_foreign) {
        return UCSPROF_NAME_OF_FOREIGN_FILE;
    }
    if (existing->is_read_only) {
        return UCSPROF_NAME_OF_PROTECTED_FILE;
    }
    if (!existing->has_process) {
        return UCSPROF_NAME_REPLACEABLE;
    }
    if (is_local && is_same_process(other, own_process->numbers)) {
        return existing->is_running ? UCSPROF_NAME_OF_OTHER_COPY : UCSPROF_NAME_OF_PREDECESSOR;
    }
    if (existing->is_running || existing->mtime_ns > load_time_ns) {
        return UCSPROF_NAME_OF_OTHER_PROCESS;
    }
    if (is_local && is_daemon_parent(other, own_process->numbers, load_time_ns)) {
        return UCSPROF_NAME_OF_PREDECESSOR;
    }
    /* The lock of a process on another host cannot be tested, but that process updates its output.
     */
    if (!is_local && other[UCSPROF_PROCESS_ENDED] == UCSPROF_ENDED_SNAPSHOT &&
        existing->is_unfinished && !existing->has_live_file &&
        load_time_ns - existing->mtime_ns < REMOTE_TIMEOUT_NS) {
        return UCSPROF_NAME_OF_OTHER_PROCESS;
    }
    return existing->is_unfinished ? UCSPROF_NAME_OF_DEAD_PROCESS : UCSPROF_NAME_REPLACEABLE;
}

const char *ucsprof_parse_numbered_suffix(const char *text, const char *label, uint32_t *number)
{
    size_t label_length = strlen(label);
    size_t digit_count;

    if (text[0] != '.' || strncmp(text + 1, label, label_length) != 0 ||
        text[1 + label_length] != '-') {
        return nullptr;
    }
    text += label_length + 2;
    digit_count = strspn(text, "0123456789");
    if (digit_count == 0 || digit_count > MAX_DIGITS || text[0] == '0') {
        return nullptr;
    }
    *number = (uint32_t)strtoul(text, nullptr, 10);
    return text + digit_count;
}
