/* Takes successive snapshots of the process, and retains the last one to subtract from the next. */
#include "tools/profile_ctl/top/interval.h"

#include "tools/profile_ctl/target/capture.h"

constexpr int MAX_CAPTURE_ATTEMPTS = 5;

/* Retries if the process resets meanwhile, so that target->control.start matches the profile. */
static profile_t *capture_consistent_profile(target_t *target, capture_t content, GError **error)
{
    for (int attempt = 1;; attempt++) {
        uint64_t start = target->control.start;
        profile_t *profile = capture_profile(target, content, error);

        target_refresh(target);
        if (profile == nullptr || target->control.start == start ||
            attempt == MAX_CAPTURE_ATTEMPTS) {
            return profile;
        }
        profile_free(profile);
    }
}

bool interval_advance(interval_t *interval, GError **error)
{
    target_t *target = interval->target;
    bool has_totals = target->process_info.numbers[UCSPROF_PROCESS_MODE] & UCSPROF_MODE_ACCUM;
    g_autoptr(profile_t) earlier = g_steal_pointer(&interval->profile);
    g_autoptr(GHashTable) totals = g_steal_pointer(&interval->totals);
    g_autoptr(analysis_t) analysis = nullptr;
    profile_t *profile =
        capture_consistent_profile(target, has_totals ? CAPTURE_TOTALS : CAPTURE_RINGS, error);
    GHashTable *rows;

    if (profile == nullptr) {
        return false;
    }
    interval->profile = profile;
    g_clear_pointer(&interval->rows, g_ptr_array_unref);
    if (target->control.start != interval->start) {
        interval->start = target->control.start;
        g_clear_pointer(&earlier, profile_free);
        g_clear_pointer(&totals, g_hash_table_unref);
    }
    interval->length =
        MAX(subtract_saturating(profile->end, earlier != nullptr ? earlier->end : 0), 1);
    if (profile->context_count > 0 &&
        (analysis = analysis_new(profile, nullptr, error)) == nullptr) {
        return false;
    }
    rows = rows_new();
    if (analysis != nullptr && has_totals) {
        interval->totals = rows_add_from_totals(rows, analysis, totals);
    } else if (analysis != nullptr) {
        rows_add_from_log(rows, analysis, earlier);
    }
    interval->rows = rows_finish(rows);
    return true;
}

interval_t *interval_new(target_t *target, GError **error)
{
    interval_t *interval = g_new0(interval_t, 1);

    interval->target = target;
    if (!interval_advance(interval, error)) {
        interval_free(interval);
        return nullptr;
    }
    return interval;
}

void interval_free(interval_t *interval)
{
    g_clear_pointer(&interval->profile, profile_free);
    g_clear_pointer(&interval->totals, g_hash_table_unref);
    g_clear_pointer(&interval->rows, g_ptr_array_unref);
    g_free(interval);
}
