/* Defines the metric families, and fills them from a process's totals. */
#include "export/prometheus/metrics.h"

#include "export/prometheus/name_totals.h"
#include "text/display_names.h"
#include "text/number_format.h"

static const metric_family_t family_definitions[FAMILY_COUNT] = {
    [FAMILY_DURATION] = {"ucsprof_duration_seconds", METRIC_HISTOGRAM,
                         .help =
                             "Durations of finished scopes, phases, spans, frames and requests."},
    [FAMILY_STAGE_DURATION] = {"ucsprof_stage_duration_seconds", METRIC_HISTOGRAM,
                               .help = "Time that finished requests spent in each stage."},
    [FAMILY_CALLS] = {"ucsprof_calls_total", METRIC_COUNTER,
                      .help = "Finished calls and requests, and records of other kinds."},
    [FAMILY_VOLUME] = {"ucsprof_volume_bytes_total", METRIC_COUNTER,
                       .help = "Bytes that scopes and spans have processed."},
    [FAMILY_COUNTER] = {"ucsprof_last_value", METRIC_GAUGE,
                        .help = "Latest value of each of the program's counters."},
    [FAMILY_INFO] = {"ucsprof_process_info", METRIC_GAUGE,
                     .help = "Always 1. The labels describe the process."},
    [FAMILY_RECORDING] = {"ucsprof_recording", METRIC_GAUGE,
                          .help = "1 while the process records; 0 if it is paused or has ended."},
    [FAMILY_START_TIME] = {"ucsprof_start_time_seconds", METRIC_GAUGE,
                           .help = "Unix time of the start of profiling, or of the latest reset."},
    [FAMILY_DROPPED] = {"ucsprof_dropped_records", METRIC_GAUGE,
                        .help = "Records that the process could not store."},
    [FAMILY_MERGED_NAMES] = {"ucsprof_merged_names", METRIC_GAUGE,
                             .help = "Names above the limit, which are summed as (other)."},
};

typedef struct {
    metrics_t *metrics;
    const process_t *process;
    double seconds_per_tick;
    native_converter_t *converter;
    metric_t template; /* has the labels of the process */
} builder_t;

static void clear_metric(void *metric)
{
    g_free(((metric_t *)metric)->histogram.buckets);
}

metrics_t *metrics_new(void)
{
    metrics_t *metrics = g_new(metrics_t, 1);

    metrics->strings = g_string_chunk_new(4096);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        metrics->families[i] = family_definitions[i];
        metrics->families[i].metrics = g_array_new(FALSE, FALSE, sizeof(metric_t));
        g_array_set_clear_func(metrics->families[i].metrics, clear_metric);
    }
    return metrics;
}

void metrics_free(metrics_t *metrics)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        g_array_unref(metrics->families[i].metrics);
    }
    g_string_chunk_free(metrics->strings);
    g_free(metrics);
}

static void add_label(const builder_t *builder, metric_t *metric, const char *name,
                      const char *value)
{
    g_assert(metric->label_count < MAX_METRIC_LABELS);
    metric->labels[metric->label_count++] =
        (metric_label_t){name, g_string_chunk_insert(builder->metrics->strings, value)};
}

/* Appends a metric with the labels of `key`, which may be nullptr, and those of the process. The
 * result is valid until the next call. */
static metric_t *add_metric(const builder_t *builder, unsigned family, const name_key_t *key,
                            double value)
{
    GArray *array = builder->metrics->families[family].metrics;
    metric_t metric = {.value = value, .start_time_ms = builder->template.start_time_ms};

    if (key != nullptr) {
        add_label(builder, &metric, "name", key->name);
        if (key->stage != nullptr) {
            add_label(builder, &metric, "stage", key->stage);
        } else if (family != FAMILY_COUNTER) {
            add_label(builder, &metric, "kind", key->kind);
        }
    }
    for (size_t i = 0; i < builder->template.label_count; i++) {
        metric.labels[metric.label_count++] = builder->template.labels[i];
    }
    g_array_append_val(array, metric);
    return &g_array_index(array, metric_t, array->len - 1);
}

static double sum_bucket_values(const histogram_t *histogram)
{
    unsigned __int128 sum = 0;

    for (uint32_t i = 0; i < histogram->capacity; i++) {
        sum += (unsigned __int128)histogram->slots[i].weight *
               histogram_get_bucket_value(histogram->slots[i].bucket);
    }
    return (double)sum;
}

static void add_row_metrics(const builder_t *builder, const name_totals_t *row)
{
    if (row->histogram.weight > 0) {
        /* An estimated total is revised by later samples, and may decrease. */
        double ticks =
            builder->process->is_sampled ? sum_bucket_values(&row->histogram) : (double)row->total;

        add_metric(builder, row->key.stage != nullptr ? FAMILY_STAGE_DURATION : FAMILY_DURATION,
                   &row->key, ticks * builder->seconds_per_tick)
            ->histogram = native_converter_convert(builder->converter, &row->histogram);
    }
    if (row->key.stage == nullptr) {
        add_metric(builder, FAMILY_CALLS, &row->key, (double)row->count);
    }
    if (row->key.stage == nullptr && row->volume > 0) {
        add_metric(builder, FAMILY_VOLUME, &row->key, (double)row->volume);
    }
    if (row->has_counter_value) {
        add_metric(builder, FAMILY_COUNTER, &row->key, row->counter_value);
    }
}

static void add_process_metrics(const builder_t *builder, bool has_pid_label)
{
    process_t process = *builder->process;
    metric_t *info = add_metric(builder, FAMILY_INFO, nullptr, 1);
    g_autofree char *mode = nullptr;

    add_metric(builder, FAMILY_RECORDING, nullptr,
               process.ended == UCSPROF_ENDED_RUNNING && !(process.mode & UCSPROF_MODE_PAUSED));
    add_metric(builder, FAMILY_START_TIME, nullptr, (double)builder->template.start_time_ms / 1000);
    add_metric(builder, FAMILY_DROPPED, nullptr, (double)process.dropped);
    process.mode &= ~UCSPROF_MODE_PAUSED;
    mode = process_format_mode(&process);
    if (!has_pid_label) {
        add_label(builder, info, "pid", NUMBER_TEXT(format_integer, process.pid));
    }
    add_label(builder, info, "mode", mode);
    add_label(builder, info, "clock", process_get_clock_name(&process));
}

void metrics_add_process(metrics_t *metrics, process_t *process, const metrics_source_t *source)
{
    double seconds_per_tick = source->ns_per_tick / 1e9;
    g_autofree native_converter_t *converter = native_converter_new(seconds_per_tick);
    builder_t builder = {metrics, process, seconds_per_tick, converter,
                         .template.start_time_ms =
                             (process->profile->real_time + (int64_t)process->start) / 1'000'000};
    g_autofree char *path = g_utf8_make_valid(source->path, -1);
    g_autoptr(GPtrArray) rows = nullptr;
    size_t merged_count;

    add_label(&builder, &builder.template, "program", process->program);
    add_label(&builder, &builder.template, "profile", path);
    if (process->rank >= 0) {
        add_label(&builder, &builder.template, "rank",
                  NUMBER_TEXT(format_integer, (uint64_t)process->rank));
    }
    if (source->has_pid_label) {
        add_label(&builder, &builder.template, "pid", NUMBER_TEXT(format_integer, process->pid));
    }
    add_process_metrics(&builder, source->has_pid_label);
    if (!(process->mode & UCSPROF_MODE_ACCUM)) {
        return;
    }
    /* Sums of ticks are exact, so they do not change when exited threads are aggregated. */
    process_report_ticks(process);
    rows = name_totals_compute(process, source->max_names, &merged_count);
    for (guint i = 0; i < rows->len; i++) {
        name_totals_t *row = rows->pdata[i];

        add_row_metrics(&builder, row);
        histogram_clear(&row->histogram); /* so that the next rows reuse its memory */
    }
    add_metric(&builder, FAMILY_MERGED_NAMES, nullptr, (double)merged_count);
}
