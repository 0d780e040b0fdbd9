/* Prometheus's protobuf exposition format, with native histograms. It needs HAVE_PROTOBUF_C. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_PROTOBUF_FORMAT_H
#define UCSPROF_EXPORT_PROMETHEUS_PROTOBUF_FORMAT_H

#include "export/prometheus/metrics.h"

#include <stdio.h>

#define METRICS_PROTOBUF_MEDIA_TYPE "application/vnd.google.protobuf"
#define METRICS_PROTOBUF_CONTENT_TYPE \
    METRICS_PROTOBUF_MEDIA_TYPE "; proto=io.prometheus.client.MetricFamily; encoding=delimited"

/* The caller checks `out` for write errors. */
void metrics_write_protobuf(const metrics_t *metrics, FILE *out);

#endif
