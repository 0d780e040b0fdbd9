/* Finds live files, and converts them to sections in the spool. */
#include "reader/input/live_file.h"

#include "format/control.h"
#include "reader/input/spool.h"
#include "snapshot/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

static section_t *read_live_file(const input_t *input, int fd, const char *output_path)
{
    ucsprof_snapshot_t snapshot = {.live_fd = fd,
                                   .ended = UCSPROF_ENDED_RUNNING,
                                   .totals_only = input->session->totals_only,
                                   .stream_fd = -1,
                                   .output_path = output_path};
    ucsprof_writer_t writer;
    section_t *section;

    if (!spool_begin_section(input, &writer)) {
        return nullptr;
    }
    ucsprof_snapshot_section(&snapshot, &writer);
    section = spool_end_section(input, &writer);
    if (section != nullptr) {
        section->is_from_live_file = true;
    }
    return section;
}

section_t *live_file_read(const input_t *input, int fd)
{
    return read_live_file(input, fd, nullptr);
}

/* Returns -1 unless `path` is a regular file: a path from a profile may name a device. */
static int open_regular_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                                                     : -1;
}

/* Returns a new path: the base name of `name`, in the directory of `sibling`. */
static char *build_sibling_path(const char *sibling, const char *name)
{
    g_autofree char *directory = g_path_get_dirname(sibling);
    g_autofree char *base_name = g_path_get_basename(name);

    return g_build_filename(directory, base_name, nullptr);
}

static section_t *read_if_run_matches(const input_t *input, const char *path, uint64_t run)
{
    int fd = open_regular_file(path);
    section_t *section = nullptr;
    ucsprof_header_t header;

    if (fd >= 0 && pread(fd, &header, sizeof(header), 0) == sizeof(header) && header.run == run) {
        section = read_live_file(input, fd, input->path);
    }
    if (fd >= 0) {
        close(fd);
    }
    if (section != nullptr) {
        section->is_behind_live_path = true;
        g_ptr_array_add(input->session->paths_read, g_strdup(path));
    }
    return section;
}

section_t *live_file_follow_path(const input_t *input, const section_t *section)
{
    g_autofree char *sibling = build_sibling_path(input->path, section->live_path);
    g_autofree char *moved =
        build_sibling_path(UCSPROF_SHARED_MEMORY_DIRECTORY "/", section->live_path);

    /* The sibling comes first: a copied directory must not show later data of its original. */
    return read_if_run_matches(input, sibling, section->run)
               ?: read_if_run_matches(input, section->live_path, section->run)
               ?: read_if_run_matches(input, moved, section->run);
}

void live_file_report_missing(const input_t *input, section_t *section)
{
    uint32_t pid = (uint32_t)section_get_number(section, UCSPROF_PROCESS_PID);
    const char *host = section_get_string(section, UCSPROF_PROCESS_HOST);
    g_autofree char *sibling = build_sibling_path(input->path, section->live_path);
    ucsprof_control_t control;
    int fd = open_regular_file(sibling);
    bool is_destroyed = fd >= 0 && ucsprof_control_read(fd, &control) != 0;

    if (fd >= 0) {
        close(fd);
    }
    if (is_destroyed) {
        INPUT_ADD_PROBLEM(input,
                          "the live file of process %u, %s, was truncated or overwritten; the "
                          "records in it are lost",
                          pid, sibling);
        section->is_damage_reported = true;
    } else if (section->context_entries->len == 0) {
        INPUT_ADD_PROBLEM(input,
                          "the data of process %u is in its live file, %s on %s, which was not "
                          "found; copy that file into the same directory as this one, or run "
                          "`profile_dump --export=prof` there",
                          pid, section->live_path, host);
        section->is_damage_reported = true;
    } else {
        INPUT_ADD_NOTE(input,
                       "this is the latest periodic snapshot of process %u; newer totals are in "
                       "its live file, %s on %s, which was not found",
                       pid, section->live_path, host);
    }
}

/* Returns a new copy of the control block of the live file at `path`, or nullptr. */
static ucsprof_control_t *read_control(const char *path, bool *is_running)
{
    g_autofree ucsprof_control_t *control = g_new(ucsprof_control_t, 1);
    int fd = open_regular_file(path);
    bool is_valid = fd >= 0 && ucsprof_control_read(fd, control) == 0;

    if (fd >= 0) {
        *is_running = ucsprof_live_is_running(fd);
        close(fd);
    }
    return is_valid ? g_steal_pointer(&control) : nullptr;
}

char *live_file_find_output(const char *path, uint64_t *run)
{
    g_autofree ucsprof_control_t *control = read_control(path, &(bool){});
    g_autofree char *output = nullptr;

    if (control == nullptr) {
        return nullptr;
    }
    output = build_sibling_path(path, control->output);
    *run = control->header.run;
    return g_file_test(output, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&output) : nullptr;
}

bool live_file_lacks_output(const char *path, uint64_t *run)
{
    bool is_running = false;
    g_autofree ucsprof_control_t *control = read_control(path, &is_running);
    g_autofree char *output = live_file_find_output(path, run);

    return control != nullptr && !is_running && output == nullptr &&
           !g_file_test(control->output, G_FILE_TEST_EXISTS);
}
