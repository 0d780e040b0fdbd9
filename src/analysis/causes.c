/* Intersects the stalls of a process with intervals of its threads. */
#include "analysis/causes.h"

/* A stall that overlaps an interval by less than this share of it is only adjacent. */
constexpr uint64_t MIN_SHARE_DIVISOR = 100;
constexpr uint64_t MIN_QUEUE_WAIT_DIVISOR = 10;

static causes_t *create_causes(uint64_t duration)
{
    causes_t *causes = g_new(causes_t, 1);

    *causes = (causes_t){.duration = duration,
                         .shares = g_array_new(FALSE, FALSE, sizeof(cause_share_t))};
    return causes;
}

void causes_free(causes_t *causes)
{
    g_array_unref(causes->shares);
    g_free(causes);
}

static void add_stall(causes_t *causes, const stall_t *stall, uint64_t from, uint64_t to)
{
    uint64_t overlap = subtract_saturating(MIN(stall->end, to), MAX(stall->begin, from));
    uint64_t outside = stall->duration - overlap;

    for (size_t i = 0; i < stall->part_count; i++) {
        cause_share_t share = {stall, &stall->parts[i],
                               subtract_saturating(stall->parts[i].time, outside)};

        if (share.time > 0 && (outside == 0 || share.time > causes->duration / MIN_SHARE_DIVISOR)) {
            g_array_append_val(causes->shares, share);
        }
    }
}

static void add_thread_interval(causes_t *causes, const stall_set_t *set, uint32_t tid,
                                uint64_t from, uint64_t to)
{
    for (size_t i = 0; i < set->stall_count && set->stalls[i].begin < to; i++) {
        if (set->stalls[i].tid == tid && set->stalls[i].end > from) {
            add_stall(causes, &set->stalls[i], from, to);
        }
    }
}

static int compare_by_time(const void *left, const void *right)
{
    return ORDER(((const cause_share_t *)right)->time, ((const cause_share_t *)left)->time);
}

static causes_t *sum_shares(causes_t *causes)
{
    uint64_t remaining = causes->duration;

    g_array_sort(causes->shares, compare_by_time);
    for (guint i = 0; i < causes->shares->len; i++) {
        cause_share_t *share = &g_array_index(causes->shares, cause_share_t, i);

        share->time = MIN(share->time, remaining);
        remaining -= share->time;
        causes->cause_times[share->part->cause] += share->time;
    }
    causes->cause_times[UCSPROF_CAUSE_UNKNOWN] += remaining;
    for (ucsprof_cause_t cause = 0; cause < UCSPROF_CAUSE_COUNT; cause++) {
        if (causes->cause_times[cause] > causes->cause_times[causes->cause]) {
            causes->cause = cause;
        }
    }
    return causes;
}

causes_t *causes_compute_for_stall(const stall_t *stall)
{
    causes_t *causes = create_causes(stall->duration - stall->nested);

    add_stall(causes, stall, stall->begin, stall->end);
    return sum_shares(causes);
}

causes_t *causes_compute_for_holder(const stall_set_t *set, const cause_share_t *share)
{
    causes_t *causes = create_causes(share->stall->duration);

    add_thread_interval(causes, set, share->part->holder_tid, share->stall->begin,
                        share->stall->end);
    return sum_shares(causes);
}

static void add_request(causes_t *causes, const stall_set_t *set, const slow_call_t *request)
{
    g_autoptr(GArray) segments = request_path_read(request);
    uint64_t longest_wait = request->duration / MIN_QUEUE_WAIT_DIVISOR;

    for (guint i = 0; i < segments->len; i++) {
        const request_segment_t *segment = &g_array_index(segments, request_segment_t, i);

        add_thread_interval(causes, set, segment->tid, segment->begin, segment->end);
        if (segment->is_queued && segment->end - segment->begin > longest_wait) {
            longest_wait = segment->end - segment->begin;
            causes->queue_wait = *segment;
        }
    }
    if (causes->queue_wait.context != nullptr) {
        causes->queue_activity = request_segment_read_activity(&causes->queue_wait);
    }
}

/* A call on a track may move between threads, and an exited thread's context may be retired. */
static bool is_on_context(const stall_t *stall, const slow_call_t *call)
{
    return call->context->kind == UCSPROF_CONTEXT_IS_TRACK ? stall->context == call->context
                                                           : stall->tid == call->tid;
}

causes_t *causes_compute_for_call(const stall_set_t *set, const slow_call_t *call)
{
    causes_t *causes = create_causes(call->duration);

    if (call->duration < MIN_ATTRIBUTED_DURATION) {
        return sum_shares(causes);
    }
    if (call->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW) {
        add_request(causes, set, call);
    }
    for (size_t i = 0; site_is_scope(call->site) && i < set->stall_count; i++) {
        const stall_t *stall = &set->stalls[i];
        bool is_same_call = stall->site == call->site && stall->begin == call->begin;

        if (is_on_context(stall, call) && stall->begin < call->end && stall->end > call->begin) {
            add_stall(causes, stall, call->begin, is_same_call ? stall->end : call->end);
        }
    }
    return sum_shares(causes);
}

const cause_share_t *causes_get_main_share(const causes_t *causes)
{
    const cause_share_t *shares = (const cause_share_t *)causes->shares->data;

    for (guint i = 0; i < causes->shares->len; i++) {
        if (shares[i].part->cause == causes->cause && causes->cause != UCSPROF_CAUSE_UNKNOWN) {
            return &shares[i];
        }
    }
    for (guint i = 0; i < causes->shares->len; i++) {
        if (shares[i].part->cause != UCSPROF_CAUSE_UNKNOWN) {
            return &shares[i];
        }
    }
    return causes->shares->len > 0 ? shares : nullptr;
}

bool analysis_has_stalls(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (process_has_stalls(analysis->processes[i].process)) {
            return true;
        }
    }
    return false;
}

bool stall_is_selected(const analysis_t *analysis, const stall_t *stall)
{
    const selection_t *selection = &analysis->selection;

    return analysis->is_site_selected[stall->site->index] &&
           analysis_selects_thread(analysis, stall->context) && stall->end >= selection->from &&
           (selection->to == 0 || stall->end <= selection->to);
}
