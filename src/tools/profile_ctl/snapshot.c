/* profile_ctl snapshot. */
#include "text/outfile.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/output_checks.h"
#include "tools/profile_ctl/target/capture.h"
#include "tools/profile_ctl/target/find.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *output;

static const option_t options[] = {
    {"output", 'o', "FILE", "the file to write; - is standard output", option_parse_string,
     .value = &output},
    {},
};

/* A process whose live file is replaced keeps recording, into a file that nobody can open. */
static bool check_not_live(const char *path, GError **error)
{
    g_autoptr(target_t) owner =
        g_str_equal(path, "-") ? nullptr : find_target_by_path(path, nullptr);

    return owner == nullptr ||
           FAIL(error, STATUS_FAILED, "will not replace %s: %s is recording into it", path,
                owner->title);
}

/* Copies the rings at full speed first, however slow the reader of `out` is. The caller checks
 * `out` for write errors. */
static bool write_via_temp_file(const target_t *target, FILE *out, GError **error)
{
    int temp_fd = capture_to_temp_file(target, CAPTURE_SAVED, error);
    char buffer[1 << 16];
    ssize_t size = 0;

    if (temp_fd < 0) {
        return false;
    }
    while (!ferror(out) && (size = read(temp_fd, buffer, sizeof(buffer))) > 0) {
        fwrite(buffer, 1, (size_t)size, out);
    }
    if (size < 0) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot read a temporary file: %s",
                    g_strerror(errno));
    }
    close(temp_fd);
    return size >= 0;
}

static bool write_snapshot(const target_t *target, FILE *out, GError **error)
{
    struct stat status;

    if (isatty(fileno(out))) {
        return FAIL(error, STATUS_USAGE, "a snapshot is binary: redirect it, or give -o a file");
    }
    /* Standard output may be a file that is appended to, where the header cannot be rewritten. */
    if (g_str_equal(output, "-") || fstat(fileno(out), &status) != 0 || !S_ISREG(status.st_mode)) {
        return write_via_temp_file(target, out, error);
    }
    return capture_write(target, CAPTURE_SAVED, fileno(out), output, error);
}

static bool save_snapshot(char **operands, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(target_t) target = nullptr;
    g_autoptr(outfile_t) file = nullptr;

    if (output == nullptr) {
        return FAIL(error, STATUS_USAGE, "snapshot needs -o FILE, or -o - for standard output");
    }
    target = find_target(operands[0], error);
    if (target == nullptr || !check_not_live(output, error) ||
        !output_check_replaceable(output, UCSPROF_MAGIC, "a profile", error)) {
        return false;
    }
    g_ptr_array_add(inputs, target->path);
    g_ptr_array_add(inputs, target->output);
    file = outfile_open(output, inputs, S_IRUSR | S_IWUSR, error);
    return file != nullptr && outfile_restrict_to_inputs(file, inputs, error) &&
           write_snapshot(target, outfile_get_stream(file), error) &&
           outfile_commit(&file, 1, error);
}

const command_t snapshot_command = {
    .name = "snapshot",
    .operands = "TARGET -o FILE",
    .summary = "Save what has been recorded so far",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = save_snapshot,
};
