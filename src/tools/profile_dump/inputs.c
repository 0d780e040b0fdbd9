/* Opens the profiles that profile_dump reads, and applies the selection to them. */
#include "tools/profile_dump/inputs.h"

#include "report/filter_notes.h"

#include <sys/stat.h>

static bool select_from_profile(input_t *input, profile_t *profile, const time_range_t *range,
                                selection_t selection, console_t *console, GError **error)
{
    g_autoptr(GError) selection_error = nullptr;

    if (!time_range_resolve(range, profile, &selection, error)) {
        return false;
    }
    input->analysis = analysis_new(profile, &selection, &selection_error);
    if (input->analysis == nullptr) {
        return FAIL(error, STATUS_USAGE, "%s", selection_error->message);
    }
    input->analysis->progress = console_show_progress;
    input->analysis->progress_data = console;
    return true;
}

/* `excluded_paths` are the files of the other side of a --diff, or nullptr. */
static bool open_profile(input_t *input, char **paths, const GPtrArray *excluded_paths,
                         console_t *console, GError **error)
{
    profile_options_t read_options = {.progress = console_show_progress,
                                      .progress_data = console,
                                      .excluded_paths = excluded_paths};

    input->profile = profile_open((const char *const *)paths, &read_options, error);
    if (g_error_matches(*error, PROFILE_ERROR, PROFILE_ERROR_ALL_EXCLUDED)) {
        g_clear_error(error);
        return FAIL(error, STATUS_USAGE,
                    "--diff has nothing to compare: every profile in %s belongs to the other side",
                    paths[0]);
    }
    return input->profile != nullptr;
}

/* True if one of `paths` leads to the same file or directory as `path`. */
static bool contains_file(char **paths, const char *path)
{
    struct stat file;
    struct stat other;

    if (stat(path, &file) != 0) {
        return false;
    }
    for (; *paths != nullptr; paths++) {
        if (stat(*paths, &other) == 0 && other.st_dev == file.st_dev &&
            other.st_ino == file.st_ino) {
            return true;
        }
    }
    return false;
}

static bool open_both_profiles(inputs_t *inputs, const options_t *options, console_t *console,
                               GError **error)
{
    /* The operands that --diff does not name. Without any, the base is compared with itself. */
    g_autoptr(GPtrArray) new_paths = g_ptr_array_new();

    for (char **path = options->arguments.operands; *path != nullptr; path++) {
        if (!contains_file(options->base_paths, *path)) {
            g_ptr_array_add(new_paths, *path);
        }
    }
    return open_profile(&inputs->base, options->base_paths, new_paths, console, error) &&
           open_profile(&inputs->main, options->arguments.operands,
                        new_paths->len > 0 ? inputs->base.profile->inputs : nullptr, console,
                        error);
}

static bool select_base(inputs_t *inputs, const options_t *options, console_t *console,
                        GError **error)
{
    bool has_own_range = time_range_is_set(&options->base_range);
    selection_t selection = options->selection;

    /* Pids, thread ids and hosts differ from run to run, so they select only in the new one. */
    if (inputs->base.profile != nullptr) {
        selection.pids = selection.tids = selection.hosts = nullptr;
    }
    if (select_from_profile(&inputs->base, inputs->base.profile ?: inputs->main.profile,
                            has_own_range ? &options->base_range : &options->range, selection,
                            console, error)) {
        return true;
    }
    if (!has_own_range && time_range_is_set(&options->range)) {
        g_prefix_error(error, "in the base (--base-from and --base-to give it its own range): ");
    }
    return false;
}

bool inputs_open(inputs_t *inputs, const options_t *options, console_t *console, GError **error)
{
    bool is_open =
        options->base_paths != nullptr
            ? open_both_profiles(inputs, options, console, error)
            : open_profile(&inputs->main, options->arguments.operands, nullptr, console, error);

    return is_open &&
           select_from_profile(&inputs->main, inputs->main.profile, &options->range,
                               options->selection, console, error) &&
           (!options_has_base(options) || select_base(inputs, options, console, error));
}

static bool close_input(input_t *input)
{
    g_autoptr(notes_t) filter_notes = notes_new();
    bool is_complete;

    g_clear_pointer(&input->analysis, analysis_free);
    if (input->profile == nullptr) {
        return true;
    }
    notes_add_unmatched_filters(filter_notes, input->profile);
    console_print_messages(filter_notes);
    console_print_messages(input->profile->notes);
    console_print_messages(input->profile->problems);
    is_complete = input->profile->problems->len == 0;
    g_clear_pointer(&input->profile, profile_free);
    return is_complete;
}

bool inputs_close(inputs_t *inputs)
{
    bool is_complete = close_input(&inputs->main);

    return close_input(&inputs->base) && is_complete;
}
