/* profile_dump: connects the options to the inputs, a view or an export, and an output. */
#include "text/outfile.h"
#include "text/terminal.h"
#include "tools/profile_dump/gate.h"
#include "tools/profile_dump/inputs.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const options_t *options;
    console_t console;
    inputs_t inputs;
    GArray *diff_rows; /* the result of diff_compute(), once it is known */
} invocation_t;

/* Errors are left in table->error. */
static void fill_table(invocation_t *invocation, table_t *table)
{
    const options_t *options = invocation->options;
    analysis_t *analysis = invocation->inputs.main.analysis;

    table->sort = options->sort;
    table->reverse = options->reverse;
    table->top = options->top;
    if (options_has_base(options)) {
        invocation->diff_rows =
            view_diff(analysis, invocation->inputs.base.analysis, &options->limits, table);
    } else if (options->trace != nullptr) {
        view_trace(analysis, options->trace, table, &table->error);
    } else if (options->view != nullptr) {
        options->view->fill(analysis, &options->view_options, table);
    } else if (options->format == FORMAT_TABLE) {
        view_overview(analysis, &options->view_options, table);
    } else {
        view_summary(analysis, &options->view_options, table);
    }
}

static bool write_table(invocation_t *invocation, FILE *target, GError **error)
{
    const options_t *options = invocation->options;
    text_style_t style = text_style_detect(fileno(target));
    bool is_paged = style.width > 0 && !options->is_raw && options->format == FORMAT_TABLE;
    FILE *out = console_open_output(&invocation->console, target, is_paged);
    FILE *notes = console_open_notes(&invocation->console);
    g_autoptr(GError) table_error = nullptr;
    table_t *table;

    style.color = style.color && !options->is_raw;
    style.width = options_is_given(options, OPTION_WIDTH) ? (unsigned)options->width : style.width;
    style.unit = options->unit;
    style.lists_dropped_columns = true;
    table = table_new(table_writer_new(options->format, out, notes, &style));
    fill_table(invocation, table);
    table_error = g_steal_pointer(&table->error);
    table_close(table);
    fclose(notes);
    fclose(out);
    if (table_error != nullptr) {
        return FAIL(error, STATUS_USAGE, "%s", table_error->message);
    }
    return invocation->console.write_errno == 0 ||
           FAIL(error, STATUS_FAILED, "cannot write the output: %s",
                g_strerror(invocation->console.write_errno));
}

static bool run_view(invocation_t *invocation, GError **error)
{
    g_autoptr(GPtrArray) input_paths =
        export_inputs(invocation->inputs.main.analysis, invocation->inputs.base.analysis);
    g_autoptr(outfile_t) file =
        outfile_open(invocation->options->output ?: "-", input_paths, DEFFILEMODE, error);

    return file != nullptr && write_table(invocation, outfile_get_stream(file), error) &&
           outfile_commit(&file, 1, error);
}

static bool run_export(invocation_t *invocation, GError **error)
{
    const options_t *options = invocation->options;
    g_autoptr(notes_t) notes = notes_new();
    export_job_t job = {.analysis = invocation->inputs.main.analysis,
                        .base = invocation->inputs.base.analysis,
                        .limits = options->limits,
                        .include_command_line = options->include_command_line,
                        .notes = notes};

    if ((options->export->flags & EXPORT_BINARY) && g_str_equal(options->output, "-") &&
        isatty(STDOUT_FILENO)) {
        return FAIL(error, STATUS_USAGE, "the %s export is not text: send it to a file or a pipe",
                    options->export->name);
    }
    if (!export_run(options->export, &job, options->output, error)) {
        return false;
    }
    notes_add_run(notes, job.analysis);
    console_clear_progress(&invocation->console);
    console_print_messages(notes);
    return true;
}

static exit_status_t run_gate(invocation_t *invocation, GError **error)
{
    const inputs_t *inputs = &invocation->inputs;

    if (invocation->diff_rows == nullptr) {
        invocation->diff_rows = diff_compute(inputs->main.analysis, inputs->base.analysis,
                                             &invocation->options->limits);
    }
    return gate_evaluate(inputs->main.analysis, invocation->diff_rows, error);
}

static exit_status_t run_profile_dump(const options_t *options)
{
    invocation_t invocation = {.options = options};
    g_autoptr(GError) error = nullptr;
    exit_status_t status = STATUS_OK;
    bool is_complete;

    console_init(&invocation.console);
    /* The gate comes last, so that its failure still leaves the report. */
    if (!inputs_open(&invocation.inputs, options, &invocation.console, &error) ||
        !(options->export != nullptr ? run_export : run_view)(&invocation, &error)) {
        status = get_exit_status(error);
    } else if (options_is_given(options, OPTION_FAIL_ABOVE)) {
        status = run_gate(&invocation, &error);
    }
    g_clear_pointer(&invocation.diff_rows, g_array_unref);
    console_clear_progress(&invocation.console);
    is_complete = inputs_close(&invocation.inputs);
    if (error != nullptr) {
        print_error("%s", error->message);
    }
    return is_complete ? status : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    g_auto(options_t) options;
    g_autoptr(GError) error = nullptr;

    g_set_prgname("profile_dump");
    /* Report RLIMIT_FSIZE as a write error. */
    signal(SIGXFSZ, SIG_IGN);
    if (!options_parse(&options, argc, argv, &error)) {
        print_error("%s", error->message);
        fputs("Usage: profile_dump [OPTION...] FILE|DIR...; --help lists the options.\n", stderr);
        return STATUS_USAGE;
    }
    if (options.arguments.is_help) {
        return STATUS_OK;
    }
    if (options.is_version) {
        puts("profile_dump (" PACKAGE_NAME ") " PACKAGE_VERSION);
        return STATUS_OK;
    }
    return (int)run_profile_dump(&options);
}
