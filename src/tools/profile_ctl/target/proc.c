/* Reads a process's status, mappings and environment from /proc. */
#include "tools/profile_ctl/target/proc.h"

#include "tools/cli/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_file(const char *directory, const char *name, gsize *size, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    char *text = nullptr;

    g_file_get_contents(path, &text, size, error);
    return text;
}

static GArray *list_numbers(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, nullptr);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(pid_t));
    const char *name;

    while (directory != nullptr && (name = g_dir_read_name(directory)) != nullptr) {
        pid_t number = (pid_t)strtol(name, nullptr, 10);

        if (number > 0) {
            g_array_append_val(numbers, number);
        }
    }
    return numbers;
}

GArray *proc_list_pids(void)
{
    return list_numbers("/proc");
}

static void parse_status(proc_t *proc, const char *status)
{
    g_auto(GStrv) lines = g_strsplit(status, "\n", -1);

    for (char **line = lines; *line != nullptr; line++) {
        const char *last_field = strrchr(*line, '\t');

        if (g_str_has_prefix(*line, "Name:\t")) {
            proc->name = g_strdup(*line + strlen("Name:\t"));
        } else if (g_str_has_prefix(*line, "Tgid:\t")) {
            proc->pid = proc->namespace_pid = (pid_t)strtol(last_field, nullptr, 10);
        } else if (g_str_has_prefix(*line, "NStgid:\t")) {
            proc->namespace_pid = (pid_t)strtol(last_field, nullptr, 10);
        }
    }
}

static void parse_mapping(proc_t *proc, const char *line)
{
    g_autoptr(GString) path = nullptr;
    int path_offset = 0;

    /* Addresses, permissions, offset, device, inode and path. */
    if (sscanf(line, "%*s rw-s 00000000 %*s %*s %n", &path_offset) != 0 || path_offset == 0) {
        return;
    }
    if (g_str_has_suffix(line, " (deleted)")) {
        proc->has_deleted_file = true;
        return;
    }
    path = g_string_new(line + path_offset);
    g_string_replace(path, "\\012", "\n", 0);
    if (!g_ptr_array_find_with_equal_func(proc->files, path->str, g_str_equal, nullptr)) {
        g_ptr_array_add(proc->files, g_strdup(path->str));
    }
}

/* Tries each thread, because the main thread has no mappings once it has exited. */
static bool read_mappings(proc_t *proc, GError **error)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", proc->pid);
    g_autoptr(GArray) threads = list_numbers(tasks);

    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *directory =
            g_strdup_printf("%s/%d", tasks, g_array_index(threads, pid_t, i));
        g_autoptr(GError) read_error = nullptr;
        g_autofree char *maps = read_file(directory, "maps", nullptr, &read_error);
        char *rest = maps;

        if (g_error_matches(read_error, G_FILE_ERROR, G_FILE_ERROR_ACCES)) {
            return FAIL(error, STATUS_FAILED,
                        "permission denied: uid %u cannot read the mappings of process %d (%s), "
                        "which belongs to another user or is not dumpable",
                        geteuid(), proc->pid, proc->name);
        }
        if (maps != nullptr && maps[0] != '\0') {
            while (rest != nullptr) {
                parse_mapping(proc, strsep(&rest, "\n"));
            }
            proc->directory = g_steal_pointer(&directory);
            return true;
        }
    }
    return FAIL(error, STATUS_FAILED, "process %d (%s) has already ended", proc->pid, proc->name);
}

proc_t *proc_read(pid_t pid, GError **error)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
    g_autofree char *status = read_file(directory, "status", nullptr, nullptr);
    proc_t *proc;

    if (status == nullptr) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "no such process: %d", pid);
        return nullptr;
    }
    proc = g_new0(proc_t, 1);
    proc->files = g_ptr_array_new_with_free_func(g_free);
    parse_status(proc, status);
    if (!read_mappings(proc, error)) {
        proc_free(proc);
        return nullptr;
    }
    return proc;
}

char *proc_get_name_if_hidden(pid_t pid)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
    g_autofree char *status = read_file(directory, "status", nullptr, nullptr);
    g_autofree char *uids = g_strdup_printf("\nUid:\t%u\t", geteuid());
    g_autoptr(GError) error = nullptr;
    proc_t proc = {};

    if (status != nullptr && strstr(status, uids) != nullptr) {
        g_free(read_file(directory, "maps", nullptr, &error));
    }
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES)) {
        parse_status(&proc, status);
    }
    return proc.name;
}

size_t proc_count_byte_locks(int byte)
{
    g_autofree char *locks = read_file("/proc", "locks", nullptr, nullptr);
    g_autofree char *range = g_strdup_printf(" %d %d", byte, byte);
    size_t count = 0;

    /* A line is "1: OFDLCK ADVISORY  WRITE -1 DEVICE:INODE FIRST LAST". */
    for (char *rest = locks, *line; (line = strsep(&rest, "\n")) != nullptr;) {
        count += strstr(line, ": OFDLCK ") != nullptr && strstr(line, " WRITE ") != nullptr &&
                 g_str_has_suffix(line, range);
    }
    return locks != nullptr ? count : SIZE_MAX;
}

void proc_free(proc_t *proc)
{
    g_ptr_array_unref(proc->files);
    g_free(proc->directory);
    g_free(proc->name);
    g_free(proc);
}

bool proc_has_variable(const proc_t *proc, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "=", nullptr);
    gsize size = 0;
    g_autofree char *variables = read_file(proc->directory, "environ", &size, nullptr);

    for (gsize offset = 0; offset < size; offset += strlen(variables + offset) + 1) {
        if (g_str_has_prefix(variables + offset, prefix)) {
            return variables[offset + strlen(prefix)] != '\0';
        }
    }
    return false;
}
