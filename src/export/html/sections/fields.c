/* Writes call statistics, with their histograms rebinned for display, metadata and problems. */
#include "export/html/sections/fields.h"

#include <math.h>

constexpr int BINS_PER_OCTAVE = 4; /* as in page/widgets/charts.js */

/* Bin 0 starts at 0 ns, and bin B at 2^(B / BINS_PER_OCTAVE) ns. */
static unsigned get_display_bin(uint64_t ns)
{
    return (unsigned)(log2((double)MAX(ns, 1)) * BINS_PER_OCTAVE);
}

/* Puts the index of the first display bin, then the count in each bin from there. */
static void put_histogram(page_data_t *data, const histogram_t *histogram)
{
    g_autoptr(GArray) bins = histogram_get_bins(histogram);
    uint64_t counts[64 * BINS_PER_OCTAVE + 1];
    unsigned first = get_display_bin(histogram->min);
    unsigned last = MAX(get_display_bin(histogram->max), first);

    memset(&counts[first], 0, (last - first + 1) * sizeof(counts[0]));
    for (unsigned i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);
        unsigned index = get_display_bin(histogram_get_bucket_value(bin->bucket));

        counts[CLAMP(index, first, last)] += bin->weight;
    }
    data_begin_array(data, "histogram");
    data_put_number(data, nullptr, first);
    for (unsigned index = first; index <= last; index++) {
        data_put_number(data, nullptr, counts[index]);
    }
    data_end_array(data);
}

void put_call_stats(page_data_t *data, const call_stats_t *stats)
{
    timing_t timing = call_stats_get_timing(stats);

    data_put_number(data, "count", stats->count);
    data_put_number(data, "total", timing.total.value);
    data_put_number(data, "self", timing.self.value);
    data_put_number(data, "avg", timing.avg);
    data_put_number(data, "min", timing.min);
    data_put_number(data, "p50", timing.p50);
    data_put_number(data, "p99", timing.p99);
    data_put_number(data, "p999", timing.p999);
    data_put_number(data, "max", timing.max);
    data_put_number(data, "error", timing.total.error);
    data_put_number(data, "selfError", timing.self.error);
    data_put_flag(data, "selfIsMinimum", stats->self_is_minimum);
    data_put_flag(data, "isPartial", stats->is_partial);
    data_put_flag(data, "countIsEstimate", stats->has_estimated_count);
    data_put_nonzero(data, "suspended", stats->suspended);
    data_put_nonzero(data, "overhead", stats->overhead);
    data_put_nonzero(data, "volume", stats->volume);
    data_put_nonzero(data, "allocations", stats->allocations);
    data_put_nonzero(data, "allocated", stats->allocated);
    data_put_nonzero(data, "mismatched", stats->mismatched);
    /* The median is unknown if the histogram lacks calls, or cannot resolve most of them. */
    if (timing.p50 != VALUE_UNKNOWN && stats->histogram.weight > 0) {
        put_histogram(data, &stats->histogram);
    }
}

void put_metadata(page_data_t *data, const export_job_t *job, const process_t *process)
{
    data_begin_array(data, "metadata");
    for (size_t i = 0; i < process->metadata_count; i++) {
        const metadata_entry_t *entry = &process->metadata[i];

        if (job->include_command_line || !g_str_has_prefix(entry->key, "UCX_")) {
            data_put_string(data, nullptr, entry->key);
            data_put_string(data, nullptr, entry->value);
        }
    }
    data_end_array(data);
}

void put_problems(page_data_t *data, const export_job_t *job, const profile_t *profile)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < profile->problems->len; i++) {
        g_ptr_array_add(messages, export_job_redact_message(job, profile->problems->pdata[i]));
    }
    data_put_messages(data, "problems", messages);
}
