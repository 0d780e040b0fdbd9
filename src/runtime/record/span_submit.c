/* Submitted spans. The caller has their times, so their totals are exact under every clock. */
#include "runtime/record/span_steps.h"
#include "runtime/record/untimed.h"
#include "runtime/state/clock.h"

/* Under the fast clock, counts a span without a clock read or a record, if its countdown allows. */
UCSPROF_HOT bool try_submit_unlogged(uint32_t site, uint64_t duration, uint64_t volume,
                                     uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, site);
    ucsprof_span_totals_t totals;

    if (slot == nullptr) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    if (!ucsprof_span_find_totals(true, context, site, &totals) ||
        !ucsprof_is_submitting_site(totals.accumulator) || !ucsprof_try_count_untimed(slot, site) ||
        !ucsprof_interval_try_add_at(totals.accumulator, totals.last_bucket, duration)) {
        return ucsprof_exit_fast(context, false);
    }
    totals.accumulator->amounts.volume += volume;
    return ucsprof_exit_fast(context, true);
}

/* Advances the countdown of a site that starts no spans. The span is logged whatever that says,
 * since the slow path has been paid for. */
static void sample_submitted_span(ucsprof_thread_context_t *context, uint64_t state,
                                  ucsprof_accumulator_t *accumulator)
{
    ucsprof_sampler_t *sampler = accumulator ? ucsprof_get_site_sampler(context, state) : nullptr;

    if (sampler != nullptr && !sampler->may_end_elsewhere && sampler->estimated == nullptr) {
        sampler->is_for_log_only = context->sampling.has_submitted_spans = true;
        accumulator->stall_duration = UCSPROF_SUBMITTING_SITE;
        ucsprof_sampler_take_call(context, sampler, nullptr);
    }
}

UCSPROF_HOT ucsprof_interval_t convert_interval(uint64_t begin_ns, uint64_t end_ns)
{
    return (ucsprof_interval_t){ucsprof_timebase_to_ticks(&ucsprof_timebase, begin_ns),
                                ucsprof_timebase_to_ticks(&ucsprof_timebase, end_ns), 1, false};
}

[[gnu::noinline]] static void submit_span_slow(ucsprof_site_t *site, uint64_t begin_ns,
                                               uint64_t end_ns, uint64_t volume,
                                               uintptr_t stack_pointer)
{
    uint64_t state;
    ucsprof_thread_context_t *context =
        ucsprof_acquire_for_site(nullptr, site, stack_pointer, &state);
    ucsprof_span_totals_t totals;
    uint64_t now;

    if (context == nullptr) {
        return;
    }
    if (end_ns < begin_ns) {
        ucsprof_context_count_mismatch(context, UCSPROF_STATE_ID(state));
    } else {
        ucsprof_span_find_totals(false, context, UCSPROF_STATE_ID(state), &totals);
        sample_submitted_span(context, state, totals.accumulator);
        /* Before the conversion, since it may refine the clock's rate. */
        ucsprof_step_get_time(false, context, sizeof(ucsprof_span_data_t), &now);
        ucsprof_span_put(false, context, totals, now, convert_interval(begin_ns, end_ns), volume,
                         0);
    }
    ucsprof_release_context(context);
}

UCSPROF_HOT bool try_submit_span(ucsprof_thread_context_t *context, uint32_t site,
                                 ucsprof_interval_t interval, uint64_t volume)
{
    ucsprof_span_totals_t totals;
    uint64_t now;

    return ucsprof_span_find_totals(true, context, site, &totals) &&
           ucsprof_step_get_time(true, context, sizeof(ucsprof_span_data_t), &now) &&
           ucsprof_span_put(true, context, totals, now, interval, volume, 0);
}

void ucsprof_span_submit(ucsprof_site_t *site, uint64_t begin_ns, uint64_t end_ns, uint64_t volume)
{
    uint64_t check = ucsprof_site_get_check(site);
    uintptr_t stack_pointer = UCSPROF_CALLER_STACK();

    if (LIKELY(ucsprof_check_is_plain(check)) && LIKELY(begin_ns <= end_ns)) {
        ucsprof_interval_t interval = convert_interval(begin_ns, end_ns);
        ucsprof_thread_context_t *context = ucsprof_try_enter_fast(check, stack_pointer);

        if (LIKELY(context != nullptr)
                ? ucsprof_exit_fast(context,
                                    try_submit_span(context, (uint32_t)check, interval, volume))
                : try_submit_unlogged((uint32_t)check, interval.end - interval.begin, volume,
                                      stack_pointer)) {
            return;
        }
    }
    submit_span_slow(site, begin_ns, end_ns, volume, stack_pointer);
}
