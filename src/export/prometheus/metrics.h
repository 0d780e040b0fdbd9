/* Prometheus metrics of running processes, independent of the exposition format.
 *
 * Prometheus takes any decrease of a counter or of a bucket for a reset. So between two snapshots
 * of one process, no value here decreases unless the process has reset it, or a snapshot has
 * caught a call in progress: see monotonic.h. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_METRICS_H
#define UCSPROF_EXPORT_PROMETHEUS_METRICS_H

#include "export/prometheus/native_histogram.h"
#include "model/profile.h"

constexpr int MAX_METRIC_LABELS = 8;

typedef struct {
    const char *name;
    const char *value; /* valid UTF-8 */
} metric_label_t;

typedef struct {
    metric_label_t labels[MAX_METRIC_LABELS];
    size_t label_count;
    double value;                 /* of a histogram: its sum */
    native_histogram_t histogram; /* only in a family of METRIC_HISTOGRAM */
    int64_t start_time_ms;        /* since 1970: when counting began */
} metric_t;

/* The values are those of MetricType in metrics.proto. */
typedef enum {
    METRIC_COUNTER = 0,
    METRIC_GAUGE = 1,
    METRIC_HISTOGRAM = 4
} metric_type_t;

typedef struct {
    const char *name;
    metric_type_t type;
    const char *help; /* has no backslash and no newline */
    GArray *metrics;  /* metric_t */
} metric_family_t;

enum {
    FAMILY_DURATION,
    FAMILY_STAGE_DURATION,
    FAMILY_CALLS,
    FAMILY_VOLUME,
    FAMILY_COUNTER,
    FAMILY_INFO,
    FAMILY_RECORDING,
    FAMILY_START_TIME,
    FAMILY_DROPPED,
    FAMILY_MERGED_NAMES,
    FAMILY_COUNT
};

typedef struct {
    metric_family_t families[FAMILY_COUNT];
    GStringChunk *strings; /* the labels' values */
} metrics_t;

typedef struct {
    const char *path;   /* for the label `profile` */
    bool has_pid_label; /* another process has the same `path` */
    /* The same in every snapshot of the process. Its mean rate is not: that would move calls
     * between buckets, and lower the sums of idle sites. */
    double ns_per_tick;
    size_t max_names; /* see name_totals_compute() */
} metrics_source_t;

metrics_t *metrics_new(void);
void metrics_free(metrics_t *metrics);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(metrics_t, metrics_free)

/* Adds the metrics of `process`, and keeps no pointer into it. Calls process_report_ticks(). */
void metrics_add_process(metrics_t *metrics, process_t *process, const metrics_source_t *source);

#endif
