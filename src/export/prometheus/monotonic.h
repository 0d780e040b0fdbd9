/* Keeps the series of successive scrapes from decreasing. A snapshot does not stop the process, so
 * it can count a call in progress that the next one omits, which Prometheus would take for a reset.
 */
#ifndef UCSPROF_EXPORT_PROMETHEUS_MONOTONIC_H
#define UCSPROF_EXPORT_PROMETHEUS_MONOTONIC_H

#include "export/prometheus/metrics.h"

/* True if a series of `previous_count` calls can have lost `decrease` of them without a reset. */
bool metrics_is_race(double previous_count, double decrease);

/* Raises each count of calls and each bucket in `metrics` to its value in `previous`, unless the
 * start time or the size of the decrease shows a real reset. */
void metrics_make_monotonic(metrics_t *metrics, const metrics_t *previous);

#endif
