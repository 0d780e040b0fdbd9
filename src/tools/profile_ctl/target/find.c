/* Finds a process's live file through its mappings or its output file. */
#include "tools/profile_ctl/target/find.h"

#include "common/text.h"
#include "tools/cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* `subject` names the process or the file in the message. */
static void set_permission_error(const char *subject, uid_t owner, GError **error)
{
    g_set_error(error, CLI_ERROR, STATUS_FAILED,
                "permission denied: %s is owned by uid %u, and the current uid is %u", subject,
                owner, geteuid());
}

/* For a `path` that open() refused with EACCES. */
static void set_open_error(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) == 0 && status.st_uid != geteuid()) {
        set_permission_error(path, status.st_uid, error);
    } else {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "permission denied: uid %u cannot open %s",
                    geteuid(), path);
    }
}

uid_t target_get_owner(const target_t *target)
{
    struct stat status;

    return fstat(target->fd, &status) == 0 ? status.st_uid : (uid_t)-1;
}

/* Returns the prefix for the paths in /proc/PID/maps: empty unless the process is in another mount
 * namespace. */
static char *get_root_prefix(const proc_t *proc)
{
    g_autofree char *link = g_build_filename(proc->directory, "ns/mnt", nullptr);
    g_autofree char *process_namespace = g_file_read_link(link, nullptr);
    g_autofree char *own_namespace = g_file_read_link("/proc/self/ns/mnt", nullptr);

    return g_strcmp0(process_namespace, own_namespace) == 0
               ? g_strdup("")
               : g_strconcat(proc->directory, "/root", nullptr);
}

GPtrArray *find_process_targets(const proc_t *proc)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free);
    g_autofree char *root = get_root_prefix(proc);

    for (guint i = 0; i < proc->files->len; i++) {
        g_autoptr(target_t) target = target_open(root, proc->files->pdata[i]);

        /* A process may also map its parent's live file, or that of a process that it controls. */
        if (target != nullptr &&
            target->process_info.numbers[UCSPROF_PROCESS_PID] == (uint64_t)proc->namespace_pid) {
            g_ptr_array_add(targets, g_steal_pointer(&target));
        }
    }
    return targets;
}

GPtrArray *find_own_targets(pid_t pid)
{
    g_autoptr(proc_t) proc = proc_read(pid, nullptr);
    GPtrArray *targets = proc != nullptr ? find_process_targets(proc) : g_ptr_array_new();

    for (guint i = targets->len; i-- > 0;) {
        if (target_get_owner(targets->pdata[i]) != geteuid() ||
            !target_refresh(targets->pdata[i])) {
            g_ptr_array_remove_index(targets, i);
        }
    }
    return targets;
}

static const char *explain_missing_file(const proc_t *proc)
{
    if (!proc_has_variable(proc, "PROFILE_MODE")) {
        return "is not profiled: it was started without PROFILE_MODE";
    }
    if (proc->has_deleted_file) {
        return "has no profile file: it has recorded nothing yet, or the file was deleted";
    }
    return "is not profiled yet: it has PROFILE_MODE, but has recorded nothing";
}

static target_t *find_by_pid(pid_t pid, GError **error)
{
    g_autoptr(proc_t) proc = proc_read(pid, error);
    g_autoptr(GPtrArray) targets = proc != nullptr ? find_process_targets(proc) : nullptr;

    if (targets == nullptr) {
        return nullptr;
    }
    if (targets->len == 1) {
        return g_ptr_array_steal_index(targets, 0);
    }
    g_set_error(error, CLI_ERROR, STATUS_FAILED, "process %d (%s) %s", proc->pid, proc->name,
                targets->len == 0 ? explain_missing_file(proc)
                                  : "has several profiles: name a file from `profile_ctl list`");
    return nullptr;
}

/* Reads the PROCESS entry of a file that is not a live file. Returns the buffer that `process`
 * points into, for g_free(), or nullptr. */
static uint8_t *read_process(const char *path, ucsprof_entry_t *process)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    uint8_t *payload = g_malloc(UCSPROF_CHUNK_MAX);
    ucsprof_header_t header;
    ucsprof_chunk_t chunk;
    bool valid =
        fd >= 0 && pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
        ucsprof_header_is_valid(&header) &&
        pread(fd, &chunk, sizeof(chunk), (off_t)header.section) == sizeof(chunk) &&
        chunk.kind == UCSPROF_CHUNK_PROCESS && chunk.size <= UCSPROF_CHUNK_MAX &&
        pread(fd, payload, chunk.size, (off_t)(header.section + sizeof(chunk))) == chunk.size &&
        ucsprof_payload_is_valid(&chunk, payload) &&
        ucsprof_entry_get(payload, payload + chunk.size, process) != nullptr;

    if (fd >= 0) {
        close(fd);
    }
    if (!valid) {
        g_clear_pointer(&payload, g_free);
    }
    return payload;
}

static char *copy_text(ucsprof_text_t text)
{
    return g_strndup(text.size > 0 ? text.data : "", text.size);
}

static void explain_unreachable_process(const char *path, const ucsprof_entry_t *process,
                                        GError **error)
{
    g_autofree char *host = copy_text(process->strings[UCSPROF_PROCESS_HOST]);
    unsigned pid = (unsigned)process->numbers[UCSPROF_PROCESS_PID];
    uint64_t ended = process->numbers[UCSPROF_PROCESS_ENDED];
    bool was_running = ended == UCSPROF_ENDED_RUNNING || ended == UCSPROF_ENDED_SNAPSHOT;

    if (was_running && process->strings[UCSPROF_PROCESS_LIVE_PATH].size == 0) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED,
                    "%s is a snapshot of process %u, not its live file", path, pid);
    } else if (was_running && !g_str_equal(host, g_get_host_name())) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED,
                    "%s belongs to process %u on %s: run profile_ctl there", path, pid, host);
    } else {
        g_set_error(error, CLI_ERROR, STATUS_FAILED,
                    "process %u has already ended; `profile_dump %s` reads its profile", pid, path);
    }
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* If `live_path` does not exist, the directory may have been renamed or mounted elsewhere, or the
 * process may have moved the file. So this tries the same base name beside `output_path` and in
 * shared memory. Sets errno as target_open() does. */
static target_t *open_live_file(const char *live_path, const char *output_path)
{
    g_autofree char *directory = g_path_get_dirname(output_path);
    g_autofree char *name = g_path_get_basename(live_path);
    g_autofree char *sibling_path = g_build_filename(directory, name, nullptr);
    g_autofree char *shared_path = g_build_filename(UCSPROF_SHARED_MEMORY_DIRECTORY, name, nullptr);

    return target_open("", !is_missing(live_path)      ? live_path
                           : !is_missing(sibling_path) ? sibling_path
                                                       : shared_path);
}

static target_t *find_by_output(const char *path, GError **error)
{
    ucsprof_entry_t process;
    g_autofree uint8_t *memory = read_process(path, &process);
    g_autofree char *live_path = nullptr;
    g_autoptr(target_t) target = nullptr;

    if (memory == nullptr) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "%s is not the profile of a running process",
                    path);
        return nullptr;
    }
    live_path = copy_text(process.strings[UCSPROF_PROCESS_LIVE_PATH]);
    target = open_live_file(live_path, path);
    if (target == nullptr && errno == EACCES) {
        set_open_error(live_path, error);
        return nullptr;
    }
    if (target == nullptr || target->control.header.run != process.numbers[UCSPROF_PROCESS_RUN]) {
        explain_unreachable_process(path, &process, error);
        return nullptr;
    }
    g_free(target->output);
    target->output = g_strdup(path);
    return g_steal_pointer(&target);
}

static target_t *find_by_file(const char *path, GError **error)
{
    target_t *target = target_open("", path);

    if (target != nullptr) {
        return target;
    }
    if (errno == EBADMSG) {
        return find_by_output(path, error);
    }
    if (errno == EACCES) {
        set_open_error(path, error);
    } else {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "%s: %s (TARGET is a pid or a profile file)",
                    path, g_strerror(errno));
    }
    return nullptr;
}

/* Returns `found` if its process is running and the current user may control it. Otherwise frees
 * it. `found` may be nullptr. */
static target_t *check_access(target_t *found, GError **error)
{
    g_autoptr(target_t) target = found;

    if (target == nullptr) {
        return nullptr;
    }
    if (geteuid() != 0 && target_get_owner(target) != geteuid()) {
        set_permission_error(target->title, target_get_owner(target), error);
        return nullptr;
    }
    return target_check_running(target, error) ? g_steal_pointer(&target) : nullptr;
}

target_t *find_target_by_path(const char *path, GError **error)
{
    return check_access(find_by_file(path, error), error);
}

target_t *find_target(const char *name, GError **error)
{
    g_autofree char *number = g_strstrip(g_strdup(name));
    guint64 pid;

    if (g_ascii_string_to_unsigned(number, 10, 0, G_MAXINT, &pid, nullptr)) {
        return check_access(find_by_pid((pid_t)pid, error), error);
    }
    return find_target_by_path(name, error);
}
