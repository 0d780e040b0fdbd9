/* The history of each name, merged over sites, threads and processes:
 *
 *     g_autoptr(history_t) history = history_compute(analysis, 0);
 *     const history_series_t *series = history->series->pdata[0];
 *     const GArray *bins = history_get_bins(history, &series->intervals[3], 1);
 */
#ifndef UCSPROF_ANALYSIS_HISTORY_H
#define UCSPROF_ANALYSIS_HISTORY_H

#include "analysis/totals_visitor.h"
#include "model/history.h"

/* The calls, requests or counter values of one name that ended from `begin` up to `end`. */
typedef struct {
    /* On the timeline. Whole seconds of real time, except where the processes start and end. */
    uint64_t begin;
    uint64_t end;
    uint64_t count; /* above 0, unless only estimated time falls in the interval */
    union {
        struct {
            uint64_t total;
            uint64_t self;
            uint64_t max;        /* exact; 0 if no call was timed */
            double variance;     /* of `total`; if not 0, all times are estimates */
            double sample_count; /* the histogram's effective sample size */
        };
        const counter_totals_t *counter; /* in a series of the kind HISTORY_OF_COUNTER */
    };
    struct history_part *parts; /* private: its encoded histograms */
} history_interval_t;

typedef enum {
    HISTORY_OF_CALLS, /* of scopes, phases, spans or frames: see site->kind */
    HISTORY_OF_REQUESTS,
    HISTORY_OF_STAGE,
    HISTORY_OF_COUNTER
} history_kind_t;

typedef struct {
    history_kind_t kind;
    const site_t *site;    /* one with the series' name and site kind; of a request, a NEW */
    const site_t *request; /* of a stage: a NEW with the name of its request; else nullptr */
    /* Disjoint, in time order, and at least one. They get wider with age, and an interval is as
     * wide as the widest that any process has there. A time without an interval had no calls. */
    history_interval_t *intervals;
    size_t interval_count;
    uint64_t count; /* with `total`, the sum over the intervals */
    uint64_t total;
} history_series_t;

typedef struct {
    GPtrArray *series; /* history_series_t: by descending total, then counters by name */
    uint64_t begin;    /* the span of the selected processes that have a history */
    uint64_t end;
    size_t process_count; /* of those; the other selected ones add nothing */
    struct history_storage *storage;
} history_t;

/* Applies the selection of processes and names, but not of threads. A time range selects the
 * intervals that overlap it. `width` is in ns, and is rounded up to whole seconds: narrower
 * intervals are merged into ones of that width, aligned in real time. 0 keeps the stored widths. */
history_t *history_compute(const analysis_t *analysis, uint64_t width);

void history_free(history_t *history);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(history_t, history_free)

/* Returns the summed histogram of `count` consecutive intervals from `first`, as the non-empty
 * histogram_bin_t in order of bucket. The array belongs to `history`, and is valid until the next
 * call of this function or the one below. An interval takes about 1 us. */
const GArray *history_get_bins(history_t *history, const history_interval_t *first, size_t count);

typedef struct {
    uint64_t p50;
    uint64_t p90;
    uint64_t p99;
    uint64_t p999;
    uint64_t max;
} history_percentiles_t;

/* Of the same intervals. All are VALUE_UNKNOWN if no call in them was timed. */
history_percentiles_t history_get_percentiles(history_t *history, const history_interval_t *first,
                                              size_t count);

#endif
