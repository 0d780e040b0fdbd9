/* A slow process makes the others wait just as long, so a large time alone proves nothing: one
 * process that is slow in scope A, while the rest wait in B, has the same totals as one that is
 * fast in B and waits in A. An excess therefore counts as work only if known waiting confirms it.
 */
#include "analysis/straggler.h"

#include "model/numbers.h"

#include <math.h>

/* A process stands out if its excess is above this fraction of the median process's time. */
constexpr double MIN_TOTAL_EXCESS = 0.05;
/* Work counts as excess only if it is more than this fraction above the scope's median. */
constexpr double MIN_SCOPE_EXCESS = 0.1;
/* The other processes' extra waiting must account for this fraction of the excess. */
constexpr double MIN_CONFIRMED_FRACTION = 0.5;
/* A process is waited for too if it saves this fraction of the waiting that the candidate saves. */
constexpr double MIN_RIVAL_FRACTION = 0.15;
/* Extra waiting of this fraction of the time is reported even if no scope explains it. */
constexpr double MIN_UNEXPLAINED_WAIT = 0.25;
/* In standard errors. */
constexpr double CONFIDENCE = 2;

typedef struct {
    double time; /* in all scopes */
    double wait;
    double excess;    /* the sum, over the scopes, of its work above the median */
    size_t top_scope; /* with the largest part of `excess` */
    double top_excess;
} process_load_t;

typedef struct {
    const straggler_evidence_t *evidence;
    process_load_t *loads; /* of each process */
    double median_time;
    double median_wait;
    size_t main_scope; /* the one with the largest median of work */
    double main_work;
} job_load_t;

/* Moves the values in [begin, end) that are below `bound` to the front, and returns their end. */
static size_t partition_values(double *values, size_t begin, size_t end, double bound)
{
    size_t less_end = begin;

    for (size_t i = begin; i < end; i++) {
        double value = values[i];

        values[i] = values[less_end];
        values[less_end] = value;
        less_end += value < bound;
    }
    return less_end;
}

/* Returns the element that would be at `index` if `values` were sorted, and permutes `values`.
 * With a median per scope, qsort() would take a fifth of the ranks view's time. */
static double select_nth(double *values, size_t count, size_t index)
{
    for (size_t begin = 0, end = count; end - begin > 1;) {
        double pivot = values[begin + (end - begin) / 2];
        size_t less_end = partition_values(values, begin, end, pivot);

        if (index < less_end) {
            end = less_end;
        } else {
            /* Skips all values equal to the pivot, so that the range always shrinks. */
            begin = partition_values(values, less_end, end, nextafter(pivot, INFINITY));
            if (index < begin) {
                break;
            }
        }
    }
    return values[index];
}

/* The element with the lower median of work. It is all zero if that process never ran the scope. */
static scope_time_t find_median(const straggler_evidence_t *evidence, size_t scope)
{
    const scope_time_t *times = (const scope_time_t *)evidence->scopes[scope]->data;
    guint count = evidence->scopes[scope]->len;
    uint32_t absent_count = evidence->process_count - count;
    uint32_t position = (evidence->process_count - 1) / 2;
    g_autofree double *values = nullptr;
    double median;

    if (position < absent_count) {
        return (scope_time_t){};
    }
    values = g_new0(double, count);
    for (guint i = 0; i < count; i++) {
        values[i] = (double)times[i].work;
    }
    median = select_nth(values, count, position - absent_count);
    while ((double)times->work != median) {
        times++;
    }
    return *times;
}

static void add_scope(job_load_t *job, size_t scope)
{
    const GArray *times = job->evidence->scopes[scope];
    double median = (double)find_median(job->evidence, scope).work;

    if (median > job->main_work) {
        job->main_scope = scope;
        job->main_work = median;
    }
    for (guint i = 0; i < times->len; i++) {
        const scope_time_t *time = &g_array_index(times, scope_time_t, i);
        process_load_t *load = &job->loads[time->process];
        double excess =
            (double)time->work > (1 + MIN_SCOPE_EXCESS) * median ? (double)time->work - median : 0;

        load->time += (double)time->work + (double)time->wait;
        load->wait += (double)time->wait;
        load->excess += excess;
        if (excess > load->top_excess) {
            load->top_scope = scope;
            load->top_excess = excess;
        }
    }
}

/* Sets the upper medians of the processes that timed anything. */
static void compute_medians(job_load_t *job)
{
    g_autofree double *times = g_new0(double, job->evidence->process_count);
    g_autofree double *waits = g_new0(double, job->evidence->process_count);
    size_t count = 0;

    for (uint32_t i = 0; i < job->evidence->process_count; i++) {
        if (job->loads[i].time > 0) {
            times[count] = job->loads[i].time;
            waits[count++] = job->loads[i].wait;
        }
    }
    job->median_time = select_nth(times, count, count / 2);
    job->median_wait = select_nth(waits, count, count / 2);
}

static bool stands_out(const job_load_t *job, const process_load_t *load)
{
    return load->excess > MIN_TOTAL_EXCESS * job->median_time;
}

static bool is_waited_for(const job_load_t *job, const process_load_t *load)
{
    return job->median_wait - load->wait >=
           MIN_CONFIRMED_FRACTION * fmax(load->top_excess, MIN_TOTAL_EXCESS * job->median_time);
}

/* Of the processes that stand out, returns the one with the largest excess, preferring those that
 * the others wait for. Returns nullptr if none stands out. */
static const process_load_t *find_candidate(const job_load_t *job)
{
    const process_load_t *best = nullptr;

    for (uint32_t i = 0; i < job->evidence->process_count; i++) {
        const process_load_t *load = &job->loads[i];

        if (stands_out(job, load) &&
            (best == nullptr || (ORDER(is_waited_for(job, load), is_waited_for(job, best))
                                     ?: ORDER(load->excess, best->excess)) > 0)) {
            best = load;
        }
    }
    return best;
}

/* True if another process is waited for too, but not for work in the candidate's scope. Then
 * `candidate` may be waiting for that process. */
static bool has_rival(const job_load_t *job, const process_load_t *candidate)
{
    double max_wait =
        job->median_wait - fmax(MIN_RIVAL_FRACTION * (job->median_wait - candidate->wait),
                                MIN_CONFIRMED_FRACTION * MIN_TOTAL_EXCESS * job->median_time);

    for (uint32_t i = 0; i < job->evidence->process_count; i++) {
        const process_load_t *load = &job->loads[i];

        if (load->time > 0 && load->wait < max_wait &&
            (load->top_excess == 0 || load->top_scope != candidate->top_scope)) {
            return true;
        }
    }
    return false;
}

/* Counts the other processes with at least half the candidate's excess in its scope. */
static uint32_t count_peers(const job_load_t *job, const process_load_t *candidate)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < job->evidence->process_count; i++) {
        const process_load_t *load = &job->loads[i];

        count += load != candidate && load->top_scope == candidate->top_scope &&
                 load->top_excess >= candidate->top_excess / 2;
    }
    return count;
}

static work_variation_t get_median_variation(const straggler_evidence_t *evidence, size_t scope)
{
    scope_time_t median = find_median(evidence, scope);

    return median.work > 0 ? evidence->get_work_variation(scope, median.process, evidence->data)
                           : (work_variation_t){};
}

/* How many standard deviations the largest of process_count normal values lies above their mean. */
static double get_expected_maximum(const straggler_evidence_t *evidence)
{
    return sqrt(2 * log(evidence->process_count));
}

/* Even in a balanced job, each step waits for the process that happens to be slowest. True if that
 * can account for the candidate's excess, and the candidate has no such waiting anywhere else. */
static bool may_wait_for_jitter(const job_load_t *job, const process_load_t *candidate)
{
    work_variation_t variation;

    if (candidate->top_scope == job->main_scope ||
        candidate->wait > MIN_RIVAL_FRACTION * job->median_wait) {
        return false;
    }
    variation = get_median_variation(job->evidence, job->main_scope);
    return MIN_CONFIRMED_FRACTION * candidate->top_excess <=
           get_expected_maximum(job->evidence) * sqrt(variation.variance * variation.call_count);
}

/* True if `process` ran longer, and ended later, than each other one by `margin`. It cannot have
 * spent that time waiting for them. */
static bool outlives_others(const straggler_evidence_t *evidence, uint32_t process, double margin)
{
    lifetime_t own = evidence->lifetimes[process];

    for (uint32_t i = 0; i < evidence->process_count; i++) {
        lifetime_t other = evidence->lifetimes[i];

        if (i != process &&
            ((double)own.end < (double)other.end + margin ||
             (double)(own.end - own.start) < (double)(other.end - other.start) + margin)) {
            return false;
        }
    }
    return true;
}

/* The first bound rejects a single stall, and the second the chance maximum of many processes. */
static bool is_within_noise(const straggler_evidence_t *evidence, uint32_t process,
                            const process_load_t *load)
{
    double own_variance =
        evidence->get_work_variation(load->top_scope, process, evidence->data).variance;
    double median_variance = get_median_variation(evidence, load->top_scope).variance;

    return load->top_excess <= CONFIDENCE * sqrt(own_variance + median_variance) ||
           load->top_excess <=
               (CONFIDENCE + get_expected_maximum(evidence)) * sqrt(median_variance);
}

static bool is_work_confirmed(const job_load_t *job, const process_load_t *candidate)
{
    return (is_waited_for(job, candidate) && !has_rival(job, candidate) &&
            !may_wait_for_jitter(job, candidate)) ||
           outlives_others(job->evidence, (uint32_t)(candidate - job->loads),
                           MIN_CONFIRMED_FRACTION * candidate->top_excess);
}

static straggler_verdict_t decide_on_candidate(const job_load_t *job,
                                               const process_load_t *candidate)
{
    straggler_verdict_t verdict = {.outcome = STRAGGLER_FOUND,
                                   .process = (uint32_t)(candidate - job->loads),
                                   .scope = candidate->top_scope,
                                   .peer_count = count_peers(job, candidate)};

    verdict.median_work = find_median(job->evidence, verdict.scope).work;
    verdict.work = verdict.median_work + (uint64_t)fmin(candidate->top_excess, 0x1p63);
    if (is_within_noise(job->evidence, verdict.process, candidate)) {
        verdict.outcome = STRAGGLER_WITHIN_NOISE;
    } else if (!is_work_confirmed(job, candidate)) {
        verdict.outcome = STRAGGLER_MAY_BE_WAITING;
    }
    return verdict;
}

static straggler_verdict_t decide_without_candidate(const job_load_t *job)
{
    straggler_verdict_t verdict = {.outcome = STRAGGLER_NONE};
    double min_wait = job->median_wait - MIN_UNEXPLAINED_WAIT * job->median_time;

    for (uint32_t i = 0; i < job->evidence->process_count; i++) {
        if (job->loads[i].time > 0 && job->loads[i].wait < min_wait) {
            verdict = (straggler_verdict_t){STRAGGLER_OUTSIDE_SCOPES, .process = i};
            min_wait = job->loads[i].wait;
        }
    }
    return verdict;
}

straggler_verdict_t straggler_decide(const straggler_evidence_t *evidence)
{
    g_autofree process_load_t *loads = g_new0(process_load_t, evidence->process_count);
    job_load_t job = {evidence, .loads = loads};
    const process_load_t *candidate;

    for (size_t scope = 0; scope < evidence->scope_count; scope++) {
        add_scope(&job, scope);
    }
    compute_medians(&job);
    candidate = find_candidate(&job);
    return candidate != nullptr ? decide_on_candidate(&job, candidate)
                                : decide_without_candidate(&job);
}
