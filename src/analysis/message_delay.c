/* A process's delay is the longest total that any one process waited for it, less its own waiting.
 * So a process that only passes a delay on has none, and the size of the job does not matter. */
#include "analysis/message_delay.h"

#include "analysis/coverage.h"
#include "analysis/message_waits.h"

#include <math.h>

/* A delay counts if it is above this fraction of the period. */
constexpr double MIN_DELAY_FRACTION = 0.1;
/* In standard errors. It takes more than its square of equal waits to reach. */
constexpr double CONFIDENCE = 2;

typedef struct {
    double total;
    double square_sum;
} wait_sum_t;

typedef struct {
    wait_sum_t own;
    wait_sum_t caused;    /* the largest of any waiter's `by_waiter` so far */
    wait_sum_t by_waiter; /* the waiting of `waiter` for this process */
    const process_t *waiter;
} process_waits_t;

/* The time that was waited for `process`, by site->index. */
typedef struct {
    const process_t *process;
    uint64_t *totals;
} site_waits_t;

static void add_duration(wait_sum_t *sum, uint64_t duration)
{
    sum->total += (double)duration;
    sum->square_sum += (double)duration * (double)duration;
}

/* The waits of one process are visited consecutively. */
static void add_wait(const message_record_t *record, uint64_t duration, void *data)
{
    process_waits_t *waits = data;
    const process_t *waiter = record->context->process;
    process_waits_t *cause = &waits[record->partner.context->process->index];

    if (cause->waiter != waiter) {
        cause->waiter = waiter;
        cause->by_waiter = (wait_sum_t){};
    }
    add_duration(&waits[waiter->index].own, duration);
    add_duration(&cause->by_waiter, duration);
    if (cause->by_waiter.total > cause->caused.total) {
        cause->caused = cause->by_waiter;
    }
}

static void add_site_wait(const message_record_t *record, uint64_t duration, void *data)
{
    const site_waits_t *sites = data;

    if (record->partner.context->process == sites->process) {
        sites->totals[record->site_index] += duration;
    }
}

static const site_t *find_top_site(const message_log_t *log, const selection_t *range,
                                   const process_t *process)
{
    const profile_t *profile = process->profile;
    g_autofree uint64_t *totals = g_new0(uint64_t, profile->site_count);
    size_t top = 0;

    message_log_visit_waits(log, range, add_site_wait, &(site_waits_t){process, totals});
    for (size_t i = 0; i < profile->site_count; i++) {
        top = totals[i] > totals[top] ? i : top;
    }
    return profile->sites[top];
}

/* The time from the first to the last matched call in `range`, or 0 if there is none. */
static uint64_t get_period(const message_log_t *log, const selection_t *range)
{
    uint64_t begin = UINT64_MAX;
    uint64_t end = 0;
    const message_record_t *record;

    RECORD_ARRAY_FOR_EACH (record, log) {
        if (record->partner.context != nullptr && is_time_in_range(record->end, range)) {
            begin = MIN(begin, subtract_saturating(record->begin, record->poll_time));
            end = MAX(end, record->end);
        }
    }
    return subtract_saturating(end, begin);
}

static double get_delay(const process_waits_t *waits)
{
    return waits->caused.total - waits->own.total;
}

static delay_outcome_t get_outcome(const process_waits_t *waits, uint64_t period)
{
    if (get_delay(waits) <= MIN_DELAY_FRACTION * (double)period) {
        return DELAY_NONE;
    }
    return get_delay(waits) > CONFIDENCE * sqrt(waits->caused.square_sum + waits->own.square_sum)
               ? DELAY_FOUND
               : DELAY_WITHIN_NOISE;
}

delay_verdict_t delay_decide(const analysis_t *analysis, const message_log_t *log)
{
    coverage_t coverage = coverage_compute(analysis, nullptr);
    selection_t range = {.from = MAX(analysis->selection.from, coverage.complete_from_time),
                         .to = analysis->selection.to};
    delay_verdict_t verdict = {.outcome = DELAY_NONE, .period = get_period(log, &range)};
    g_autofree process_waits_t *waits = nullptr;
    double max_delay = 0;

    if (verdict.period == 0 || coverage.without_log.count > 0 ||
        analysis_samples_messages(analysis)) {
        return (delay_verdict_t){.outcome = DELAY_UNKNOWN};
    }
    waits = g_new0(process_waits_t, analysis->profile->process_count);
    message_log_visit_waits(log, &range, add_wait, waits);
    for (uint32_t i = 0; i < analysis->process_count; i++) {
        const process_waits_t *own = &waits[analysis->processes[i].process->index];

        if (get_delay(own) > max_delay) {
            max_delay = get_delay(own);
            verdict.outcome = get_outcome(own, verdict.period);
            verdict.process = i;
            verdict.caused_wait = (uint64_t)fmin(own->caused.total, 0x1p63);
            verdict.own_wait = (uint64_t)fmin(own->own.total, 0x1p63);
        }
    }
    if (verdict.outcome != DELAY_NONE) {
        verdict.site = find_top_site(log, &range, analysis->processes[verdict.process].process);
    }
    return verdict;
}
