/* Takes the snapshot that metrics are computed from. */
#include "tools/profile_ctl/scrape.h"

#include "tools/profile_ctl/target/capture.h"

bool scrape_parse_buckets(const option_t *option, const char *text, GError **error)
{
    int exponent = find_choice(text, (const char *[]){"1", "2", "4", "8", "16", nullptr});

    if (exponent < 0) {
        return option_reject(option, text, error, "1, 2, 4, 8 or 16");
    }
    *(int *)option->value = 1 << exponent;
    return true;
}

bool scrape_check_mode(const target_t *target, GError **error)
{
    return (target->process_info.numbers[UCSPROF_PROCESS_MODE] & UCSPROF_MODE_ACCUM) ||
           FAIL(error, STATUS_FAILED, "%s has no totals: its PROFILE_MODE lacks accum",
                target->title);
}

bool scrape_target(metrics_t *metrics, const target_t *target, const scrape_options_t *options,
                   bool has_pid_label, GError **error)
{
    const ucsprof_control_t *control = &target->control;
    g_autoptr(profile_t) profile = capture_profile(target, CAPTURE_ACCUMULATORS, error);
    g_autofree char *path = g_canonicalize_filename(target->output, nullptr);
    /* The first two sync points exist from the start, never change, and give the rate to 0.02%. */
    metrics_source_t source = {path, has_pid_label,
                               ucsprof_get_ns_per_tick(&control->points[0], &control->points[1]),
                               options->max_names};

    if (profile == nullptr) {
        return false;
    }
    metrics_add_process(metrics, profile->processes[0], &source);
    /* Partial totals would look like a reset. */
    return !profile->processes[0]->damaged ||
           FAIL(error, STATUS_FAILED, "%s is damaged, so its totals are incomplete", target->path);
}
