/* Output files are written with O_TMPFILE, so that even SIGKILL leaves no partial file. */
#include "text/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct outfile {
    char *path;      /* as given */
    char *target;    /* `path` with links resolved; nullptr if the file is written directly */
    char *temp_path; /* its path until the commit, if it has one */
    FILE *stream;
};

static bool set_write_error(const outfile_t *file, int error_number, GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(error_number), "cannot write %s: %s",
                strcmp(file->path, "-") == 0 ? "to standard output" : file->path,
                g_strerror(error_number));
    return false;
}

static bool is_input(const struct stat *output, const GPtrArray *inputs)
{
    for (guint i = 0; inputs != nullptr && S_ISREG(output->st_mode) && i < inputs->len; i++) {
        const char *path = inputs->pdata[i];
        struct stat input;

        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
            input.st_dev == output->st_dev && input.st_ino == output->st_ino) {
            return true;
        }
    }
    return false;
}

/* The name is hidden, so that a reader of the directory skips the file. */
static char *create_temp_path(const char *target)
{
    g_autofree char *directory = g_path_get_dirname(target);

    return g_strdup_printf("%s/.ucsprof-%08x%08x", directory, g_random_int(), g_random_int());
}

static int open_temp_file(outfile_t *file, mode_t mode)
{
    g_autofree char *directory = g_path_get_dirname(file->target);
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

    /* Some file systems, such as NFS, lack O_TMPFILE. */
    if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
        file->temp_path = create_temp_path(file->target);
        fd = open(file->temp_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    }
    return fd;
}

static bool open_stream(outfile_t *file, const GPtrArray *inputs, mode_t mode, GError **error)
{
    const char *path = file->path;
    bool is_stdout = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    struct stat status;
    bool exists = (is_stdout ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) == 0;
    int fd;

    if (exists && is_input(&status, inputs)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "%s is one of the inputs: give the output another name",
                    is_stdout ? "standard output" : path);
        return false;
    }
    if (is_stdout) {
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(status.st_mode)) {
        fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        file->target = realpath(path, nullptr) ?: g_strdup(path);
        fd = open_temp_file(file, exists ? status.st_mode & ACCESSPERMS : mode);
    }
    file->stream = fd >= 0 ? fdopen(fd, "w") : nullptr;
    return file->stream != nullptr || set_write_error(file, errno, error);
}

outfile_t *outfile_open(const char *path, const GPtrArray *inputs, mode_t mode, GError **error)
{
    outfile_t *file = g_new0(outfile_t, 1);

    file->path = g_strdup(path);
    if (!open_stream(file, inputs, mode, error)) {
        outfile_free(file);
        return nullptr;
    }
    return file;
}

FILE *outfile_get_stream(const outfile_t *file)
{
    return file->stream;
}

/* The errno of an earlier failed write may be overwritten, so repeat a write to get it again. */
static int get_write_errno(const outfile_t *file)
{
    static const char block[BUFSIZ];
    int saved_errno = errno;

    if (file->target != nullptr && write(fileno(file->stream), block, sizeof(block)) < 0) {
        return errno;
    }
    return saved_errno != 0 ? saved_errno : EIO;
}

static bool finish_writing(outfile_t *file, GError **error)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));

    if (fflush(file->stream) != 0) {
        return set_write_error(file, errno, error);
    }
    if (ferror(file->stream)) {
        return set_write_error(file, get_write_errno(file), error);
    }
    if (file->target != nullptr && file->temp_path == nullptr) {
        file->temp_path = create_temp_path(file->target);
        if (linkat(AT_FDCWD, link, AT_FDCWD, file->temp_path, AT_SYMLINK_FOLLOW) != 0) {
            return set_write_error(file, errno, error);
        }
    }
    return fclose(g_steal_pointer(&file->stream)) == 0 || set_write_error(file, errno, error);
}

bool outfile_commit(outfile_t *const *files, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!finish_writing(files[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (files[i]->target != nullptr && rename(files[i]->temp_path, files[i]->target) != 0) {
            return set_write_error(files[i], errno, error);
        }
        g_clear_pointer(&files[i]->temp_path, g_free);
    }
    return true;
}

void outfile_free(outfile_t *file)
{
    if (file->stream != nullptr) {
        fclose(file->stream);
    }
    if (file->temp_path != nullptr) {
        unlink(file->temp_path);
    }
    g_free(file->temp_path);
    g_free(file->target);
    g_free(file->path);
    g_free(file);
}

/* The permission bits with which a file of `group` grants no access that one of `inputs` denies.
 * An input that has disappeared counts as private. */
static mode_t get_allowed_mode(const GPtrArray *inputs, gid_t group)
{
    mode_t allowed = ACCESSPERMS;

    for (guint i = 0; i < inputs->len; i++) {
        const char *path = inputs->pdata[i];
        struct stat input;

        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) != 0) {
            return S_IRWXU;
        }
        if (input.st_gid == group) {
            allowed &= S_IRWXU | input.st_mode;
        } else {
            /* A user of either class of the output may be in either class of the input. */
            mode_t common = input.st_mode >> 3 & input.st_mode & S_IRWXO;

            allowed &= S_IRWXU | common << 3 | common;
        }
    }
    return allowed;
}

bool outfile_restrict_to_inputs(const outfile_t *file, const GPtrArray *inputs, GError **error)
{
    struct stat output;
    mode_t mode;

    if (fstat(fileno(file->stream), &output) != 0 || !S_ISREG(output.st_mode)) {
        return true;
    }
    mode = output.st_mode & get_allowed_mode(inputs, output.st_gid);
    if (mode != (output.st_mode & ACCESSPERMS) && fchmod(fileno(file->stream), mode) != 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "cannot restrict %s to mode %04o, like its inputs: %s", file->path, mode,
                    g_strerror(errno));
        return false;
    }
    return true;
}
