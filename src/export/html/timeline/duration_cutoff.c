/* Turns a budget into the shortest duration that is accepted. */
#include "export/html/timeline/duration_cutoff.h"

static void compute_cutoff(duration_cutoff_t *cutoff, uint64_t budget)
{
    g_autoptr(GArray) bins = histogram_get_bins(&cutoff->durations);

    for (unsigned i = bins->len; i-- > 0;) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);

        cutoff->bucket = bin->bucket;
        cutoff->remaining_count = budget;
        if (bin->weight >= budget) {
            break;
        }
        budget -= bin->weight;
    }
    histogram_clear(&cutoff->durations);
}

static uint64_t count_accepted(const duration_cutoff_t *cutoffs, size_t count, uint64_t budget_each)
{
    uint64_t accepted = 0;

    for (size_t i = 0; i < count; i++) {
        accepted += MIN(cutoffs[i].durations.weight, budget_each);
    }
    return accepted;
}

void duration_cutoffs_compute(duration_cutoff_t *cutoffs, size_t count, uint64_t budget)
{
    uint64_t low = 0;
    uint64_t high = budget;

    while (low < high) {
        uint64_t middle = high - (high - low) / 2;

        if (count_accepted(cutoffs, count, middle) <= budget) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        compute_cutoff(&cutoffs[i], low);
    }
}
