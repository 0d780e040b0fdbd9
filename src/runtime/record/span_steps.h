/* The steps that started and submitted spans share. See steps.h for `is_fast`. */
#ifndef UCSPROF_RUNTIME_RECORD_SPAN_STEPS_H
#define UCSPROF_RUNTIME_RECORD_SPAN_STEPS_H

#include "runtime/record/steps.h"
#include "runtime/stack/interval.h"

/* The stall_duration of a site whose countdown chooses the submitted spans to log. */
constexpr uint64_t UCSPROF_SUBMITTING_SITE = UINT64_MAX;

UCSPROF_HOT bool ucsprof_is_submitting_site(const ucsprof_accumulator_t *accumulator)
{
    return accumulator != nullptr && accumulator->stall_duration == UCSPROF_SUBMITTING_SITE;
}

/* Where a span counts. */
typedef struct {
    uint32_t site;
    ucsprof_accumulator_t *accumulator; /* or nullptr */
    uint64_t *last_bucket;              /* of `accumulator`, on the fast path */
} ucsprof_span_totals_t;

UCSPROF_HOT bool ucsprof_span_find_totals(bool is_fast, ucsprof_thread_context_t *context,
                                          uint32_t site, ucsprof_span_totals_t *totals)
{
    *totals = (ucsprof_span_totals_t){.site = site};
    if (!ucsprof_step_get_accumulator(is_fast, context, ucsprof_make_site_key(site),
                                      &totals->accumulator)) {
        return false;
    }
    if (is_fast && totals->accumulator != nullptr) {
        totals->last_bucket = ucsprof_accumulator_find_last_bucket(totals->accumulator);
    }
    return true;
}

/* Counts and logs a span that has ended. The context is prepared for a record at `now`. */
UCSPROF_HOT bool ucsprof_span_put(bool is_fast, ucsprof_thread_context_t *context,
                                  ucsprof_span_totals_t totals, uint64_t now,
                                  ucsprof_interval_t interval, uint64_t volume, uint32_t span_id)
{
    ucsprof_span_data_t data = {interval.begin, interval.end, volume};
    ucsprof_accumulator_t *accumulator = totals.accumulator;
    uint64_t duration = data.end - data.begin;
    uint32_t site = totals.site;

    if (is_fast && (LIKELY(accumulator != nullptr)
                        ? !ucsprof_interval_try_add_at(accumulator, totals.last_bucket, duration)
                        : ucsprof_pinned_is_candidate(&context->ring.pinned, site, duration))) {
        return false;
    }
    ucsprof_context_put(context, &(ucsprof_record_t){.time = now,
                                                     .op = UCSPROF_OP_SPAN,
                                                     .site = site,
                                                     .param32 = span_id,
                                                     .bytes = &data,
                                                     .size = sizeof(data)});
    if (accumulator != nullptr) {
        accumulator->amounts.volume += volume;
    }
    if (!is_fast) {
        ucsprof_interval_record(context, accumulator, site, &interval);
    }
    return true;
}

#endif
