/* profile_ctl list. */
#include "report/views/cells.h"
#include "text/display_names.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/target/find.h"

#include <unistd.h>

static table_format_t format;

static const option_t options[] = {
    FORMAT_OPTION(&format),
    {},
};

static const column_t columns[] = {
    {"pid", "pid", COLUMN_PLAIN},
    {"rank", "rank", COLUMN_PLAIN, 0, COLUMN_OPTIONAL},
    {"state", "state", COLUMN_TEXT},
    {"mode", "mode", COLUMN_TEXT, 1},
    {"filter", "filter", COLUMN_TEXT, 2, COLUMN_OPTIONAL},
    {"command", "command", COLUMN_TEXT},
    {"file", "file", COLUMN_TEXT, 0, COLUMN_CUT_START},
    {"live_file", nullptr, COLUMN_TEXT},
};

static void add_row(table_t *table, pid_t pid, const target_t *target)
{
    uint64_t rank = target->process_info.numbers[UCSPROF_PROCESS_RANK];
    process_t process = {.mode = target->process_info.numbers[UCSPROF_PROCESS_MODE] &
                                 ~UCSPROF_MODE_PAUSED};
    g_autofree char *mode = process_format_mode(&process);
    g_autofree char *filter = g_utf8_make_valid(target_get_filter(target), -1);
    g_autofree char *command = target_get_string(target, UCSPROF_PROCESS_COMMAND);
    g_autofree char *file = g_utf8_make_valid(target->output, -1);
    g_autofree char *live_file = g_utf8_make_valid(target->path, -1);

    table_add_row(table,
                  (cell_t[]){cell_number((uint64_t)pid), cell_number_if(rank != 0, rank - 1),
                             cell_text(target_is_paused(target) ? "paused" : "recording"),
                             cell_text(mode), cell_text(filter[0] != '\0' ? filter : nullptr),
                             cell_text(command), cell_text(file), cell_text(live_file)},
                  0);
}

/* Returns the number of rows added: one per live file that the process maps as its own. */
static size_t add_process_rows(table_t *table, pid_t pid)
{
    g_autoptr(GPtrArray) targets = find_own_targets(pid);

    for (guint i = 0; i < targets->len; i++) {
        add_row(table, pid, targets->pdata[i]);
    }
    return targets->len;
}

/* Names the current user's processes whose live files cannot be found. Most users have some, such
 * as ssh-agent, so this is silent unless more live files are in use than the `row_count` listed.
 * Returns true if it has written a note. */
static bool note_hidden_processes(table_t *table, const GArray *pids, size_t row_count)
{
    g_autoptr(GString) titles = g_string_new(nullptr);

    if (proc_count_byte_locks(UCSPROF_LOCK_RUNNING) <= row_count) {
        return false;
    }
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autofree char *name = proc_get_name_if_hidden(pid);

        if (name != nullptr) {
            g_string_append_printf(titles, "%s%d (%s)", titles->len > 0 ? ", " : "", pid, name);
        }
    }
    if (titles->len > 0) {
        table_write_message(table, MESSAGE_NOTE,
                            "These processes are not dumpable, so they are not listed even if they "
                            "are profiled: %s. Name a profile's file as the TARGET of a command.",
                            titles->str);
    }
    return titles->len > 0;
}

static bool list_processes(char **, GError **error)
{
    text_style_t style = text_style_detect(STDOUT_FILENO);
    table_t *table = table_new(table_writer_new(format, stdout, stderr, &style));
    g_autoptr(GArray) pids = proc_list_pids();
    size_t count = 0;

    table_begin(table, nullptr, columns, G_N_ELEMENTS(columns), 0);
    for (guint i = 0; i < pids->len; i++) {
        count += add_process_rows(table, g_array_index(pids, pid_t, i));
    }
    table_end(table);
    if (!note_hidden_processes(table, pids, count) && count == 0) {
        table_write_message(table, MESSAGE_PLAIN, "None of your processes is being profiled.");
    }
    return table_close(table) || FAIL(error, STATUS_FAILED, "cannot write to standard output");
}

const command_t list_command = {
    .name = "list",
    .operands = "",
    .summary = "List your profiled processes",
    .options = options,
    .run = list_processes,
};
