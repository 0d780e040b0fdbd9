/* Lists a directory in version order, and keeps the files that are profiles. */
#include "reader/input/directory.h"

#include "reader/input/formats.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A file named *.prof, or one that cannot be read, is included, so that it gets an error. */
static bool may_be_profile(const char *path)
{
    input_prefix_t prefix;
    bool is_candidate;
    int fd;

    if (g_str_has_suffix(path, ".prof")) {
        return true;
    }
    fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return true;
    }
    is_candidate = !read_prefix(fd, &prefix) || find_input_format(&prefix) != nullptr;
    close(fd);
    return is_candidate;
}

void directory_list_profiles(const char *directory, GPtrArray *profiles, GPtrArray *live_files,
                             diagnostics_t *diagnostics)
{
    g_autofree char *first_skipped = nullptr;
    guint count_before = profiles->len;
    struct dirent **entries;
    int entry_count = scandir(directory, &entries, nullptr, versionsort);
    int skipped_count = 0;

    if (entry_count < 0) {
        diagnostics_add_problem(diagnostics, directory, "%s", g_strerror(errno));
        return;
    }
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *path = g_build_filename(directory, name, nullptr);

        if (name[0] == '.') {
            if (g_pattern_match_simple(".ucsprof-*.live", name)) {
                g_ptr_array_add(live_files, g_steal_pointer(&path));
            }
        } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && may_be_profile(path)) {
            g_ptr_array_add(profiles, g_steal_pointer(&path));
        } else if (skipped_count++ == 0) {
            first_skipped = g_strdup(name);
        }
        free(entries[i]);
    }
    free(entries);
    if (profiles->len == count_before) {
        diagnostics_add_problem(diagnostics, directory, "this directory holds no profile files");
    } else if (skipped_count == 1) {
        diagnostics_add_note(diagnostics, directory, "skipped %s, which is not a profile",
                             first_skipped);
    } else if (skipped_count > 1) {
        diagnostics_add_note(diagnostics, directory, "skipped %s and %d more that are not profiles",
                             first_skipped, skipped_count - 1);
    }
}
