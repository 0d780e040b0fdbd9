/* profile_ctl metrics. */
#include "export/prometheus/text_format.h"
#include "text/outfile.h"
#include "text/terminal.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/output_checks.h"
#include "tools/profile_ctl/scrape.h"
#include "tools/profile_ctl/target/find.h"

#include <unistd.h>

static const char *output = "-";
static scrape_options_t scrape_options = SCRAPE_OPTIONS_INIT;

static const option_t options[] = {
    {"output", 'o', "FILE", "replace this file atomically (default: standard output)",
     option_parse_string, .value = &output},
    SCRAPE_OPTIONS(&scrape_options),
    {},
};

static gboolean is_same_run(const void *left, const void *right)
{
    return ((const target_t *)left)->control.header.run ==
           ((const target_t *)right)->control.header.run;
}

/* Takes ownership of `target`. Prometheus rejects duplicate series, so a run is added only once. */
static void add_target(GPtrArray *targets, target_t *target)
{
    if (g_ptr_array_find_with_equal_func(targets, target, is_same_run, nullptr)) {
        target_free(target);
    } else {
        g_ptr_array_add(targets, target);
    }
}

static bool add_named_targets(GPtrArray *targets, char **names, GError **error)
{
    for (; *names != nullptr; names++) {
        g_autoptr(target_t) target = find_target(*names, error);

        if (target == nullptr || !scrape_check_mode(target, error)) {
            return false;
        }
        add_target(targets, g_steal_pointer(&target));
    }
    return true;
}

static void add_own_targets(GPtrArray *targets)
{
    g_autoptr(GArray) pids = proc_list_pids();

    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GPtrArray) found = find_own_targets(g_array_index(pids, pid_t, i));

        while (found->len > 0) {
            add_target(targets, g_ptr_array_steal_index(found, 0));
        }
    }
}

/* True if an earlier element of `targets` has the same output path as the one at `index`. */
static bool has_repeated_path(const GPtrArray *targets, guint index)
{
    const target_t *target = targets->pdata[index];

    for (guint i = 0; i < index; i++) {
        if (g_str_equal(((const target_t *)targets->pdata[i])->output, target->output)) {
            return true;
        }
    }
    return false;
}

/* If `skips_failures`, a target that cannot be read is reported, and the others are added. */
static bool scrape_targets(metrics_t *metrics, const GPtrArray *targets, bool skips_failures,
                           GError **error)
{
    for (guint i = 0; i < targets->len; i++) {
        g_autoptr(GError) target_error = nullptr;

        if (scrape_target(metrics, targets->pdata[i], &scrape_options,
                          has_repeated_path(targets, i), &target_error)) {
            continue;
        }
        if (!skips_failures) {
            g_propagate_error(error, g_steal_pointer(&target_error));
            return false;
        }
        print_error("%s", target_error->message);
    }
    return true;
}

static bool write_metrics(const metrics_t *metrics, GError **error)
{
    /* The collector usually runs as another user, so the umask alone limits access. */
    g_autoptr(outfile_t) file = outfile_open(output, nullptr, 0666, error);
    g_autoptr(previous_scrape_t) previous =
        g_str_equal(output, "-") ? nullptr : previous_scrape_open(output);
    metrics_text_options_t text_options = {.buckets_per_octave = scrape_options.buckets_per_octave,
                                           .previous = previous};

    if (file == nullptr) {
        return false;
    }
    text_options.is_terminal = isatty(fileno(outfile_get_stream(file)));
    metrics_write_text(metrics, &text_options, outfile_get_stream(file));
    return outfile_commit(&file, 1, error);
}

static bool print_metrics(char **operands, GError **error)
{
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free);
    g_autoptr(metrics_t) metrics = metrics_new();
    bool scrapes_all = operands[0] == nullptr;

    if (!output_check_replaceable(output, "# HELP ucsprof_", "a file of ucsprof metrics", error) ||
        !add_named_targets(targets, operands, error)) {
        return false;
    }
    if (scrapes_all) {
        add_own_targets(targets);
    }
    return scrape_targets(metrics, targets, scrapes_all, error) && write_metrics(metrics, error);
}

const command_t metrics_command = {
    .name = "metrics",
    .operands = "[TARGET...]",
    .summary = "Print Prometheus metrics, by default of all your processes",
    .options = options,
    .max_operands = UINT_MAX,
    .run = print_metrics,
};
