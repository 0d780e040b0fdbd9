/* Expands directories, opens files and pipes, and passes each to the reader of its format. */
#include "reader/input/input.h"

#include "reader/input/directory.h"
#include "reader/input/formats.h"
#include "reader/input/live_file.h"
#include "reader/input/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr unsigned PIPE_BUFFER_SIZE = 1U << 16;

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Chunks are read twice and out of order, so an input that cannot seek is copied first. */
static bool copy_to_temporary_file(input_t *input, int fd)
{
    uint8_t buffer[PIPE_BUFFER_SIZE];
    ucsprof_writer_t writer;
    ssize_t size = 0;

    input->file = create_temporary_file(input);
    if (input->file == nullptr) {
        return false;
    }
    ucsprof_writer_open(&writer, input_file_get_fd(input->file), 0, 0);
    ucsprof_writer_put_bytes(&writer, input->prefix.bytes, input->prefix.size);
    while (writer.error == 0 && (size = read_fully(fd, buffer, sizeof(buffer))) > 0) {
        ucsprof_writer_put_bytes(&writer, buffer, (size_t)size);
    }
    if (size < 0) {
        INPUT_ADD_PROBLEM(input, "%s", g_strerror(errno));
    }
    input->size = writer.written;
    return close_temporary_writer(input, &writer);
}

/* Fills in `input` from `fd`, which it does not take over. `reopen_path` may be nullptr. Returns
 * the input's format, or nullptr after adding a problem. */
static const input_format_t *open_input(input_t *input, int fd, const char *reopen_path)
{
    const input_format_t *format;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0 || !read_prefix(fd, &input->prefix)) {
        INPUT_ADD_PROBLEM(input, "%s", g_strerror(errno));
        return nullptr;
    }
    format = find_input_format(&input->prefix);
    if (format == nullptr) {
        INPUT_ADD_PROBLEM(input, "%s", describe_unknown_format(&input->prefix));
        return nullptr;
    }
    input->mtime = ucsprof_timespec_to_ns(status.st_mtim);
    if (!S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != (off_t)input->prefix.size) {
        return copy_to_temporary_file(input, fd) ? format : nullptr;
    }
    input->file = file_pool_add(input->session->files, reopen_path, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    /* The size is read after the header, so it covers every offset that the header gives. */
    input->size = input_file_get_size(input->file);
    return format;
}

/* Returns a new array of the sections in the file at `path`. */
static GPtrArray *read_file_once(input_t *input, const char *path)
{
    bool is_stdin = is_standard_input(path);
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const input_format_t *format = open_input(input, fd, is_stdin ? nullptr : path);
    GPtrArray *sections = g_ptr_array_new();

    if (!is_stdin && fd >= 0) {
        close(fd);
    }
    if (format != nullptr) {
        format->read(input, sections);
    }
    return sections;
}

static bool lacks_live_file(const GPtrArray *sections)
{
    return sections->len == 1 && ((const section_t *)sections->pdata[0])->live_path != nullptr;
}

static void read_file(input_session_t *session, const char *path, GPtrArray *all_sections)
{
    input_t input = {.session = session, .path = is_standard_input(path) ? "standard input" : path};
    guint problem_count = input_get_problem_count(&input);
    g_autoptr(GPtrArray) sections = nullptr;

    if (!is_standard_input(path)) {
        g_ptr_array_add(session->paths_read, g_strdup(path));
    }
    sections = read_file_once(&input, path);
    /* A process that exits finishes its output and then removes its live file. If that happened
     * after the output was opened, a second read finds the finished output. */
    if (lacks_live_file(sections) && input_get_problem_count(&input) == problem_count &&
        !is_standard_input(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        section_free(sections->pdata[0]);
        g_ptr_array_unref(sections);
        sections = read_file_once(&input, path);
    }
    if (lacks_live_file(sections)) {
        live_file_report_missing(&input, sections->pdata[0]);
    }
    g_ptr_array_extend(all_sections, sections, nullptr, nullptr);
}

/* Returns a new string that identifies the file by device and inode, or nullptr. */
static char *get_file_id(const char *path)
{
    struct stat status;

    if (is_standard_input(path) || stat(path, &status) != 0) {
        return nullptr;
    }
    return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* `paths` may be nullptr. */
static GHashTable *create_file_set(const GPtrArray *paths)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);

    for (guint i = 0; paths != nullptr && i < paths->len; i++) {
        char *id = get_file_id(paths->pdata[i]);

        if (id != nullptr) {
            g_hash_table_add(set, id);
        }
    }
    return set;
}

static bool is_in_file_set(GHashTable *set, const char *path)
{
    g_autofree char *id = g_hash_table_size(set) > 0 ? get_file_id(path) : nullptr;

    return id != nullptr && g_hash_table_contains(set, id);
}

/* Reads those of `paths` that none of `sections` came from, because their output was truncated or
 * overwritten. A live file whose output has been deleted is not part of the directory any more, and
 * gets a note. */
static void read_orphaned_live_files(input_session_t *session, const GPtrArray *paths,
                                     GHashTable *excluded, GPtrArray *sections)
{
    g_autoptr(GHashTable) runs = g_hash_table_new(g_int64_hash, g_int64_equal);
    const char *first_unused = nullptr;
    guint unused_count = 0;

    for (guint i = 0; i < sections->len; i++) {
        section_t *section = sections->pdata[i];

        if (section->is_from_live_file) {
            g_hash_table_add(runs, &section->run);
        }
    }
    for (guint i = 0; i < paths->len; i++) {
        uint64_t run;
        g_autofree char *output = live_file_find_output(paths->pdata[i], &run);

        if (output != nullptr && !g_hash_table_contains(runs, &run) &&
            !is_in_file_set(excluded, output)) {
            read_file(session, paths->pdata[i], sections);
        } else if (output == nullptr && live_file_lacks_output(paths->pdata[i], &run) &&
                   !g_hash_table_contains(runs, &run)) {
            first_unused = unused_count++ == 0 ? paths->pdata[i] : first_unused;
        }
    }
    if (unused_count > 0) {
        g_autofree char *others = g_strdup_printf(", and %u more like it", unused_count - 1);

        diagnostics_add_note(session->services->diagnostics, first_unused,
                             "skipped this live file of a dead process, whose output was deleted "
                             "or moved%s; name it to read it, or delete it to free its space",
                             unused_count > 1 ? others : "");
    }
}

static uint64_t get_file_size(const char *path)
{
    struct stat status;

    return !is_standard_input(path) && stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

GPtrArray *input_read_sections(input_session_t *session, const char *const *paths)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) live_files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) excluded = create_file_set(session->excluded_paths);
    g_autofree uint64_t *sizes = nullptr;
    GPtrArray *sections = g_ptr_array_new();

    for (; *paths != nullptr; paths++) {
        if (!is_standard_input(*paths) && g_file_test(*paths, G_FILE_TEST_IS_DIR)) {
            directory_list_profiles(*paths, files, live_files, session->services->diagnostics);
        } else {
            g_ptr_array_add(files, g_strdup(*paths));
        }
    }
    sizes = g_new(uint64_t, files->len);
    for (guint i = 0; i < files->len; i++) {
        sizes[i] = get_file_size(files->pdata[i]);
        session->total_size += sizes[i];
    }
    for (guint i = 0; i < files->len; i++) {
        if (is_in_file_set(excluded, files->pdata[i])) {
            session->excluded_count++;
        } else {
            read_file(session, files->pdata[i], sections);
        }
        session->completed_size += sizes[i];
    }
    read_orphaned_live_files(session, live_files, excluded, sections);
    return sections;
}
