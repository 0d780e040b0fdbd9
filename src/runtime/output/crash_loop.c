/* Finds the earlier runs of a command by the live files that they have left.
 *
 * Processes that ran together may be the ranks of one job, and are never removed. The time of a
 * death is not always known, so overlaps are noted at start-up: a run that finds another one alive
 * marks both live files. Each run publishes its command id before it searches, so of two that start
 * together, at least one finds the other. */
#include "runtime/output/crash_loop.h"

#include "format/control.h"
#include "runtime/base/memory.h"
#include "runtime/base/path.h"
#include "runtime/base/warn.h"
#include "runtime/output/archive.h"
#include "runtime/output/existing_profile.h"
#include "runtime/site/table.h"
#include "runtime/state/clock.h"
#include "runtime/state/process_info.h"

#include <bsd/string.h>
#include <fcntl.h>
#include <unistd.h>

/* The mode bit of a live file whose process overlapped with another. Unlike a write, it needs no
 * disk space, and cannot pass for the time of death. */
constexpr mode_t OVERLAP_MARK = S_ISVTX;

/* Some 50,000 entries. Listing more would stall the first record for too long. */
constexpr off_t MAX_DIRECTORY_SIZE = 2 << 20;

constexpr unsigned KEPT_RUN_COUNT = 1 + UCSPROF_KEPT_LATEST_RUNS;

typedef struct {
    uint64_t load_time_ns;
    char output_path[PATH_MAX];
} dead_run_t;

typedef struct {
    ucsprof_files_t *files;
    uint64_t command_id;
    unsigned run_count;
    dead_run_t runs[KEPT_RUN_COUNT + 1]; /* the oldest first */
    unsigned removed_count;
    char path[PATH_MAX];
    ucsprof_control_t control;
} search_t;

static const char *get_base_name(const char *path)
{
    return path + ucsprof_path_get_directory_length(path);
}

/* A rank belongs to a job, and a forked child to its parent's run. A command that a user typed and
 * interrupted is no loop. */
static bool can_be_in_loop(const ucsprof_files_t *files)
{
    return !ucsprof_process.is_child && ucsprof_process_info.launch.rank_plus_1 == 0 &&
           strcmp(get_base_name(files->output.path), get_base_name(ucsprof_config.file)) != 0 &&
           ucsprof_read_stat_field(UCSPROF_STAT_FOREGROUND_GROUP) != (uint64_t)ucsprof_process.pid;
}

/* The result is not 0. */
static uint64_t compute_command_id(void)
{
    const char *texts[] = {ucsprof_process_info.command, ucsprof_process_info.directory,
                           ucsprof_config.file, ucsprof_config.metadata};
    uint64_t hash = geteuid();

    for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
        hash = ucsprof_hash_text(hash, ucsprof_text_from_string(texts[i]));
    }
    return hash | 1;
}

/* Adds the run in search->control, and removes the second oldest if there are too many. */
static void add_dead_run(search_t *search)
{
    uint64_t load_time_ns = search->control.points[0].realtime;
    dead_run_t *runs = search->runs;
    unsigned index = search->run_count++;

    for (; index > 0 && runs[index - 1].load_time_ns > load_time_ns; index--) {
        runs[index] = runs[index - 1];
    }
    runs[index].load_time_ns = load_time_ns;
    strlcpy(runs[index].output_path, search->control.output, PATH_MAX);
    if (search->run_count > KEPT_RUN_COUNT) {
        ucsprof_archive_remove_run(runs[1].output_path);
        search->removed_count += access(runs[1].output_path, F_OK) != 0;
        memmove(&runs[1], &runs[2], (--search->run_count - 1) * sizeof(*runs));
    }
}

/* False if the user has renamed the output or made it read-only, to keep it. */
static bool has_removable_output(const ucsprof_control_t *control)
{
    int fd = ucsprof_open_regular_file(control->output);
    ucsprof_header_t header;
    struct stat status;
    bool is_removable = fd >= 0 && fstat(fd, &status) == 0 && status.st_mode & S_IWUSR &&
                        pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
                        header.run == control->header.run;

    if (fd >= 0) {
        close(fd);
    }
    return is_removable;
}

/* Returns false if the process of the live file at `fd` is another run that is still alive. */
static bool inspect_run(search_t *search, int fd)
{
    uint64_t command_id = 0;
    struct stat status;
    bool is_running;

    (void)!pread(fd, &command_id, sizeof(command_id), offsetof(ucsprof_control_t, command_id));
    if (command_id != search->command_id) {
        return true;
    }
    is_running = ucsprof_live_is_running(fd);
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid()) {
        return true;
    }
    if (is_running || ucsprof_timespec_to_ns(status.st_mtim) > ucsprof_clock_get_load_time()) {
        (void)fchmod(ucsprof_file_get_fd(&search->files->live), S_IRUSR | S_IWUSR | OVERLAP_MARK);
        if (!(status.st_mode & OVERLAP_MARK)) {
            (void)fchmod(fd, status.st_mode | OVERLAP_MARK);
        }
    } else if (!(status.st_mode & OVERLAP_MARK) &&
               ucsprof_control_read(fd, &search->control) == 0 && !search->control.exited &&
               has_removable_output(&search->control)) {
        add_dead_run(search);
    }
    /* The runs that are alive have marked each other, so one of them is enough. */
    return !is_running;
}

static bool visit_file(void *argument, const char *name)
{
    search_t *search = argument;
    const char *own_path = search->files->live.path;
    bool should_continue = true;
    int fd = ucsprof_is_live_file_name(name) && strcmp(name, get_base_name(own_path)) != 0 &&
                     ucsprof_path_get_sibling(search->path, own_path, name) == 0
                 ? ucsprof_open_regular_file(search->path)
                 : -1;

    if (fd >= 0) {
        should_continue = inspect_run(search, fd);
        close(fd);
    }
    return should_continue;
}

void ucsprof_crash_loop_prune(ucsprof_files_t *files)
{
    search_t *search =
        can_be_in_loop(files) ? ucsprof_map_private(sizeof(*search), MADV_NORMAL) : nullptr;
    struct stat status;

    if (search == nullptr) {
        return;
    }
    if (ucsprof_path_get_sibling(search->path, files->live.path, ".") == 0 &&
        stat(search->path, &status) == 0 && status.st_size <= MAX_DIRECTORY_SIZE) {
        search->files = files;
        search->command_id = compute_command_id();
        __atomic_store_n(&ucsprof_process.control->command_id, search->command_id,
                         __ATOMIC_SEQ_CST);
        ucsprof_path_visit_siblings(files->live.path, visit_file, search);
    }
    if (search->removed_count > 0) {
        ucsprof_warn("this command has died repeatedly; removed %u of its crash profiles, and kept "
                     "the first, %s, and the latest %u",
                     search->removed_count, search->runs[0].output_path, UCSPROF_KEPT_LATEST_RUNS);
    }
    munmap(search, sizeof(*search));
}
