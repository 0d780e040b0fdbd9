/* Writes each metric family as its varint size, followed by a MetricFamily message. */
#include "export/prometheus/protobuf_format.h"

#include "export/prometheus/metrics.pb-c.h"
#include "format/entry.h"

/* Under a nanosecond. It is not 0, so Prometheus takes even an empty histogram for a native one. */
constexpr double ZERO_THRESHOLD = 0x1p-41;

/* A span includes a run of up to this many empty buckets, which is shorter than another span. */
constexpr int MAX_EMPTY_RUN = 4;

/* Reused by each histogram. */
typedef struct {
    GArray *spans;            /* Prometheus__BucketSpan */
    GPtrArray *span_pointers; /* into `spans` */
    GArray *deltas;           /* int64_t */
} bucket_lists_t;

static void append_message(GByteArray *bytes, const Prometheus__MetricFamily *family)
{
    guint offset = bytes->len;

    g_byte_array_set_size(bytes,
                          offset + (guint)prometheus__metric_family__get_packed_size(family));
    prometheus__metric_family__pack(family, bytes->data + offset);
}

static void set_buckets(Prometheus__Histogram *message, const native_histogram_t *histogram,
                        const bucket_lists_t *lists)
{
    Prometheus__BucketSpan *spans;
    int64_t *deltas;
    uint64_t previous_count = 0;
    int end = 0; /* the index after the latest span */

    g_array_set_size(lists->spans, (guint)histogram->bucket_count);
    g_array_set_size(lists->deltas, (guint)histogram->bucket_count * (MAX_EMPTY_RUN + 1));
    g_ptr_array_set_size(lists->span_pointers, (gint)histogram->bucket_count);
    spans = (void *)lists->spans->data;
    message->positive_deltas = deltas = (void *)lists->deltas->data;
    message->positive_spans = (void *)lists->span_pointers->pdata;
    for (size_t i = 0; i < histogram->bucket_count; i++) {
        native_bucket_t bucket = histogram->buckets[i];

        if (i == 0 || bucket.index - end > MAX_EMPTY_RUN) {
            Prometheus__BucketSpan *span = &spans[message->n_positive_spans];

            *span = (Prometheus__BucketSpan)PROMETHEUS__BUCKET_SPAN__INIT;
            span->offset = bucket.index - end;
            message->positive_spans[message->n_positive_spans++] = span;
            end = bucket.index;
        }
        for (; end <= bucket.index; end++) {
            uint64_t count = end == bucket.index ? bucket.count : 0;

            deltas[message->n_positive_deltas++] = (int64_t)(count - previous_count);
            previous_count = count;
            spans[message->n_positive_spans - 1].length++;
        }
    }
}

static void append_metric(GByteArray *bytes, metric_type_t type, const metric_t *metric,
                          const bucket_lists_t *lists)
{
    Prometheus__MetricFamily family = PROMETHEUS__METRIC_FAMILY__INIT;
    Prometheus__Metric message = PROMETHEUS__METRIC__INIT;
    Prometheus__Value value = PROMETHEUS__VALUE__INIT;
    Prometheus__Histogram histogram = PROMETHEUS__HISTOGRAM__INIT;
    Prometheus__Timestamp created = PROMETHEUS__TIMESTAMP__INIT;
    Prometheus__LabelPair labels[MAX_METRIC_LABELS];
    Prometheus__LabelPair *label_pointers[MAX_METRIC_LABELS];

    for (size_t i = 0; i < metric->label_count; i++) {
        labels[i] = (Prometheus__LabelPair)PROMETHEUS__LABEL_PAIR__INIT;
        labels[i].name = (char *)metric->labels[i].name;
        labels[i].value = (char *)metric->labels[i].value;
        label_pointers[i] = &labels[i];
    }
    message.labels = label_pointers;
    message.n_labels = metric->label_count;
    created.seconds = metric->start_time_ms / 1000;
    created.nanos = (int32_t)(metric->start_time_ms % 1000) * 1'000'000;
    value.value = metric->value;
    if (type == METRIC_GAUGE) {
        message.gauge = &value;
    } else if (type == METRIC_COUNTER) {
        value.created = &created;
        message.counter = &value;
    } else {
        histogram.count = metric->histogram.count;
        histogram.sum = metric->value;
        histogram.schema = NATIVE_SCHEMA;
        histogram.zero_threshold = ZERO_THRESHOLD;
        histogram.zero_count = metric->histogram.zero_count;
        histogram.created = &created;
        set_buckets(&histogram, &metric->histogram, lists);
        message.histogram = &histogram;
    }
    family.metric = &message;
    append_message(bytes, &family);
}

static void write_family(const metric_family_t *family, const bucket_lists_t *lists, FILE *out)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Prometheus__MetricFamily header = PROMETHEUS__METRIC_FAMILY__INIT;
    uint8_t size[16];

    header.name = (char *)family->name;
    header.help = (char *)family->help;
    header.type = (int32_t)family->type;
    append_message(bytes, &header);
    for (guint i = 0; i < family->metrics->len; i++) {
        append_metric(bytes, family->type, &g_array_index(family->metrics, metric_t, i), lists);
    }
    fwrite(size, 1, (size_t)(ucsprof_varint_put(size, bytes->len) - size), out);
    fwrite(bytes->data, 1, bytes->len, out);
}

void metrics_write_protobuf(const metrics_t *metrics, FILE *out)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Prometheus__BucketSpan));
    g_autoptr(GPtrArray) span_pointers = g_ptr_array_new();
    g_autoptr(GArray) deltas = g_array_new(FALSE, FALSE, sizeof(int64_t));

    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (metrics->families[i].metrics->len > 0) {
            write_family(&metrics->families[i], &(bucket_lists_t){spans, span_pointers, deltas},
                         out);
        }
    }
}
