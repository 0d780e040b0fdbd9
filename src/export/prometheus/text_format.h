/* Prometheus's text exposition format 0.0.4, with classic histograms. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_TEXT_FORMAT_H
#define UCSPROF_EXPORT_PROMETHEUS_TEXT_FORMAT_H

#include "export/prometheus/metrics.h"
#include "export/prometheus/previous_scrape.h"

#include <stdio.h>

#define METRICS_TEXT_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Such buckets are 4.4% wide. */
constexpr int MAX_CLASSIC_BUCKETS_PER_OCTAVE = 16;

typedef struct {
    /* A power of two up to MAX_CLASSIC_BUCKETS_PER_OCTAVE, or 0 to choose by the number of series.
     */
    int buckets_per_octave;
    bool is_terminal; /* control characters in labels are escaped */
    /* If not nullptr, counts are raised to their values in it, as by metrics_make_monotonic(). */
    const previous_scrape_t *previous;
} metrics_text_options_t;

/* The caller checks `out` for write errors. */
void metrics_write_text(const metrics_t *metrics, const metrics_text_options_t *options, FILE *out);

#endif
