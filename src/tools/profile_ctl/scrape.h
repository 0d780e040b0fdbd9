/* What `metrics` and `serve` share: their options, and the metrics of a target. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SCRAPE_H
#define UCSPROF_TOOLS_PROFILE_CTL_SCRAPE_H

#include "export/prometheus/metrics.h"
#include "tools/cli/option.h"
#include "tools/profile_ctl/target/target.h"

typedef struct {
    uint64_t max_names;
    int buckets_per_octave; /* as in metrics_text_options_t */
} scrape_options_t;

#define SCRAPE_OPTIONS_INIT {.max_names = 1024}

/* The option_t elements that fill the scrape_options_t at `options`. */
// clang-format off
#define SCRAPE_OPTIONS(options)                                                                  \
    {"max-names", 0, "N", "metrics: further names of a process are summed as (other) "           \
     "(default: 1024)", option_parse_count, .value = &(options)->max_names, 1, UINT32_MAX},      \
    {"buckets", 0, "N", "metrics as text: 1, 2, 4, 8 or 16 buckets per power of two (default: "  \
     "as many as fit in 20,000 series)", scrape_parse_buckets,                                   \
     .value = &(options)->buckets_per_octave}
// clang-format on

option_parser_t scrape_parse_buckets;

/* Fails if the process keeps no totals. */
bool scrape_check_mode(const target_t *target, GError **error);

/* Takes a snapshot of `target`, and adds its metrics. `has_pid_label` is as in metrics_source_t. */
bool scrape_target(metrics_t *metrics, const target_t *target, const scrape_options_t *options,
                   bool has_pid_label, GError **error);

#endif
