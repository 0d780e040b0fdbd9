/* profile_ctl run: sets up the environment and executes the program without a fork, so that the
 * pid, the signals and the exit status are the program's own. */
#include "common/text.h"
#include "format/mode.h"
#include "text/terminal.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/executable.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifndef PKGLIBDIR
#define PKGLIBDIR "/usr/local/lib/" PACKAGE_NAME
#endif

#define DEFAULT_MODE "log,accum"

static const char *mode;
static const char *output;
static bool records_functions;
static bool records_allocations;
static bool records_itt;
static bool records_mpi;
static bool records_openmp;

static bool parse_mode(const option_t *option, const char *text, GError **error)
{
    unsigned mode_bits;

    return option_parse_string(option, text, error) &&
           (ucsprof_text_to_mode(ucsprof_text_from_string(text), &mode_bits) ||
            option_reject(option, text, error, UCSPROF_MODE_SYNTAX));
}

static bool parse_output(const option_t *option, const char *text, GError **error)
{
    return option_parse_string(option, text, error) &&
           (!g_str_equal(text, "-") || option_reject(option, text, error, "a file name"));
}

static const option_t options[] = {
    {"mode", 'm', "LIST", UCSPROF_MODE_SYNTAX " (default: $PROFILE_MODE, or " DEFAULT_MODE ")",
     parse_mode, .value = &mode},
    {"output", 'o', "FILE", "the profile's path (default: $PROFILE_FILE, or %e_%h_%p.prof)",
     parse_output, .value = &output},
    {"functions", 0, nullptr, "time the functions built with -finstrument-functions",
     option_parse_flag, .value = &records_functions},
    {"malloc", 0, nullptr, "count allocations", option_parse_flag, .value = &records_allocations},
    {"itt", 0, nullptr, "record calls of Intel's ITT API", option_parse_flag,
     .value = &records_itt},
    {"mpi", 0, nullptr, "record MPI calls and messages", option_parse_flag, .value = &records_mpi},
    {"openmp", 0, nullptr, "record OpenMP regions, loops, tasks and waits", option_parse_flag,
     .value = &records_openmp},
    {},
};

/* Returns the path of the adapter's library. Directories relative to this executable come first,
 * for a build tree or a relocated installation. */
static char *find_adapter(const char *adapter, GError **error)
{
    g_autofree char *name = g_strconcat("libucsprof-", adapter, ".so", nullptr);
    g_autofree char *executable = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *bin_directory = g_path_get_dirname(executable != nullptr ? executable : "/");
    const char *const directories[] = {".libs", ("../lib/" PACKAGE_NAME), PKGLIBDIR};

    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *directory = g_canonicalize_filename(directories[i], bin_directory);
        g_autofree char *path = g_build_filename(directory, name, nullptr);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return g_steal_pointer(&path);
        }
    }
    g_set_error(error, CLI_ERROR, STATUS_FAILED, "--%s needs %s, which is not in " PKGLIBDIR "%s",
                adapter, name,
                HAVE_LIBDW || !records_functions ? "" : ": this build is without libdw");
    return nullptr;
}

static void prepend_to_variable(const char *variable, const char *item)
{
    const char *old = g_getenv(variable);
    g_autofree char *list =
        g_strjoin(":", item, old != nullptr && old[0] != '\0' ? old : nullptr, nullptr);

    g_setenv(variable, list, TRUE);
}

/* The adapter goes first in LD_PRELOAD, so that it can forward to a preloaded allocator. */
static bool preload_adapter(const char *adapter, GError **error)
{
    g_autofree char *path = find_adapter(adapter, error);

    if (path == nullptr) {
        return false;
    }
    if (strchr(path, ':') != nullptr) {
        return FAIL(error, STATUS_FAILED, "cannot preload %s: the loader splits it at ':'", path);
    }
    /* The loader splits LD_PRELOAD at spaces too, but not LD_LIBRARY_PATH. */
    if (strchr(path, ' ') != nullptr) {
        char *slash = strrchr(path, '/');

        *slash = '\0';
        prepend_to_variable("LD_LIBRARY_PATH", path);
        prepend_to_variable("LD_PRELOAD", slash + 1);
    } else {
        prepend_to_variable("LD_PRELOAD", path);
    }
    return true;
}

static bool set_itt_collector(GError **error)
{
    g_autofree char *path = find_adapter("itt", error);

    return path != nullptr &&
           g_setenv(sizeof(void *) == 8 ? "INTEL_LIBITTNOTIFY64" : "INTEL_LIBITTNOTIFY32", path,
                    TRUE);
}

/* Each copy of the runtime, and of ITT's static part, holds the name of the variable that enables
 * it. */
static bool is_instrumented(const executable_t *executable, const char *variable)
{
    return executable_contains(executable, variable) ||
           executable_libraries_contain(executable, variable);
}

/* Says so if the program itself would record nothing. It is started all the same, because it may be
 * a launcher or load instrumented plugins. Fails only if an adapter cannot be preloaded into it. */
static bool check_program(const char *program, GError **error)
{
    g_autoptr(executable_t) executable = executable_open(program);
    bool preloads = records_functions || records_allocations || records_mpi || records_openmp;

    if (executable == nullptr) {
        return true;
    }
    if (preloads && executable->interpreter == nullptr) {
        return FAIL(error, STATUS_FAILED,
                    "--%s needs a dynamically linked program, and %s is static",
                    records_functions ? "functions"
                    : records_mpi     ? "mpi"
                    : records_openmp  ? "openmp"
                                      : "malloc",
                    program);
    }
    if (records_functions && !executable_contains(executable, "__cyg_profile_func_enter")) {
        print_error("%s was not built with -finstrument-functions, so --functions will record only "
                    "its libraries and child programs that were",
                    program);
    }
    if (records_itt && !is_instrumented(executable, "INTEL_LIBITTNOTIFY")) {
        print_error("%s and its libraries have no ITT instrumentation, so --itt will record only "
                    "plugins and child programs that have",
                    program);
    }
    if (records_openmp && !is_instrumented(executable, "omp_get_thread_num")) {
        print_error("%s and its libraries do not use OpenMP, so --openmp will record only plugins "
                    "and child programs that do",
                    program);
    }
    if (!preloads && !records_itt && !is_instrumented(executable, "PROFILE_MODE")) {
        print_error(
            "%s and its libraries have no instrumentation, so only instrumented plugins and "
            "child programs will be recorded; --functions, --malloc and --mpi need no macros",
            program);
    }
    return true;
}

static void set_mode(void)
{
    const char *inherited = g_getenv("PROFILE_MODE");

    if (mode != nullptr || inherited == nullptr || inherited[0] == '\0') {
        g_setenv("PROFILE_MODE", mode ?: DEFAULT_MODE, TRUE);
    }
}

/* Makes the path absolute, because a wrapper script may change directory before it starts the
 * profiled program. */
static void set_output(void)
{
    g_autofree char *working_directory = g_get_current_dir();
    g_autoptr(GString) prefix = g_string_new(g_path_is_absolute(output) ? "" : working_directory);
    g_autofree char *path = nullptr;

    g_string_replace(prefix, "%", "%%", 0);
    path = g_build_filename(prefix->str, output, nullptr);
    g_setenv("PROFILE_FILE", path, TRUE);
}

static bool run_program(char **argv, GError **error)
{
    set_mode();
    if (output != nullptr) {
        set_output();
    }
    if (!check_program(argv[0], error) ||
        (records_functions && !preload_adapter("functions", error)) ||
        (records_allocations && !preload_adapter("malloc", error)) ||
        (records_mpi && !preload_adapter("mpi", error)) ||
        (records_openmp && !preload_adapter("openmp", error)) ||
        (records_itt && !set_itt_collector(error))) {
        return false;
    }
    execvp(argv[0], argv);
    return FAIL(error, errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run %s: %s",
                argv[0], g_strerror(errno));
}

const command_t run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARG...]",
    .summary = "Start a program with profiling set up",
    .options = options,
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .stops_at_operand = true,
    .run = run_program,
};
