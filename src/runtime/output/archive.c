/* Renames and prunes the numbered files next to the output. */
#include "runtime/output/archive.h"

#include "runtime/base/memory.h"
#include "runtime/base/path.h"
#include "runtime/base/warn.h"
#include "runtime/output/existing_profile.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

/* A larger crash profile keeps its live file, because the new run's first record waits for the
 * copy. */
constexpr uint64_t MAX_COMPACTED_SIZE = UINT64_C(32) << 20;

typedef struct archive archive_t;

/* Is called with archive->path set. Each number is 0 if the file's name has none. */
typedef void (*visit_t)(archive_t *archive, uint32_t run_number, uint32_t trigger_number);

struct archive {
    const char *output_path;
    const char *label;
    visit_t visit;
    uint32_t first_run;     /* the lowest number in use; 0 if none is */
    uint32_t latest_run;    /* the highest */
    uint32_t trigger_count; /* of the trigger files that have no run number */
    char path[PATH_MAX];
    char new_path[PATH_MAX];
};

static bool visit_entry(void *argument, const char *name)
{
    archive_t *archive = argument;
    const char *stem =
        archive->output_path + ucsprof_path_get_directory_length(archive->output_path);
    const char *extension = ucsprof_path_find_extension(stem);
    const char *rest = name + (extension - stem);
    uint32_t run_number = 0;
    uint32_t trigger_number = 0;

    if (strncmp(name, stem, (size_t)(extension - stem)) != 0) {
        return true;
    }
    rest = ucsprof_parse_numbered_suffix(rest, archive->label, &run_number) ?: rest;
    rest = ucsprof_parse_numbered_suffix(rest, "trigger", &trigger_number) ?: rest;
    if ((run_number != 0 || trigger_number != 0) && strcmp(rest, extension) == 0 &&
        ucsprof_path_get_sibling(archive->path, archive->output_path, name) == 0) {
        archive->visit(archive, run_number, trigger_number);
    }
    return true;
}

static void visit_numbered_files(archive_t *archive, visit_t visit)
{
    archive->visit = visit;
    ucsprof_path_visit_siblings(archive->output_path, visit_entry, archive);
}

static void count_file(archive_t *archive, uint32_t run_number, uint32_t)
{
    if (run_number == 0) {
        archive->trigger_count += !ucsprof_is_foreign_file(archive->path);
    } else {
        archive->first_run = MIN(archive->first_run ?: run_number, run_number);
        archive->latest_run = MAX(archive->latest_run, run_number);
    }
}

static void move_or_prune_file(archive_t *archive, uint32_t run_number, uint32_t trigger_number)
{
    if (run_number != 0) {
        if (!ucsprof_is_run_kept(run_number, archive->first_run, archive->latest_run)) {
            ucsprof_remove_profile(archive->path);
        }
    } else if (!ucsprof_is_foreign_file(archive->path) &&
               ucsprof_path_add_suffix(archive->new_path, archive->output_path, ".%s-%u.trigger-%u",
                                       archive->label, archive->latest_run, trigger_number) == 0) {
        (void)ucsprof_rename_exclusive(archive->path, archive->new_path);
    }
}

/* Returns an archive whose latest_run is the number for the files to be moved, or nullptr. */
static archive_t *create_archive(const char *output_path, const char *label)
{
    archive_t *archive = ucsprof_map_private(sizeof(*archive), MADV_NORMAL);

    if (archive != nullptr) {
        archive->output_path = output_path;
        archive->label = label;
        visit_numbered_files(archive, count_file);
        archive->latest_run++;
    }
    return archive;
}

int ucsprof_archive_crash(const char *output_path)
{
    archive_t *archive = create_archive(output_path, "died");
    int result;

    if (archive == nullptr) {
        return -ENOMEM;
    }
    result =
        ucsprof_path_add_suffix(archive->new_path, output_path, ".died-%u", archive->latest_run);
    result = result ?: ucsprof_rename_exclusive(output_path, archive->new_path);
    if (result == 0) {
        ucsprof_compact_profile(archive->new_path, MAX_COMPACTED_SIZE);
        ucsprof_warn("the previous process died; its profile is now %s", archive->new_path);
        visit_numbered_files(archive, move_or_prune_file);
    }
    munmap(archive, sizeof(*archive));
    return result;
}

void ucsprof_archive_triggers(const char *output_path)
{
    archive_t *archive = create_archive(output_path, "previous");

    if (archive == nullptr) {
        return;
    }
    if (archive->trigger_count > 0 &&
        ucsprof_path_add_suffix(archive->new_path, output_path, ".previous-%u.trigger-*",
                                archive->latest_run) == 0) {
        ucsprof_warn("the trigger files of the previous run are now %s", archive->new_path);
        visit_numbered_files(archive, move_or_prune_file);
    }
    munmap(archive, sizeof(*archive));
}

static void remove_trigger_file(archive_t *archive, uint32_t run_number, uint32_t)
{
    if (run_number == 0) {
        ucsprof_remove_profile(archive->path);
    }
}

void ucsprof_archive_remove_run(const char *output_path)
{
    archive_t archive = {.output_path = output_path, .label = "died"};

    ucsprof_remove_profile(output_path);
    visit_numbered_files(&archive, remove_trigger_file);
}
