/* Gathers each process's time by scope name: the rows of the ranks view, and the evidence for
 * straggler_decide(). */
#include "analysis/ranks.h"

#include "analysis/distribution.h"
#include "analysis/imbalance.h"
#include "analysis/site_aggregator.h"
#include "analysis/summary.h"
#include "common/text.h"

/* One process's time in the scopes with one name. */
typedef struct {
    uint64_t total;
    uint64_t self;
    double variance;
    bool is_used;
} process_sums_t;

/* All scopes with one name. */
typedef struct {
    ranks_row_t row;        /* first, because the entry becomes an element of ranks_t.rows */
    GArray *times;          /* scope_time_t, parallel to row.totals */
    process_sums_t current; /* of the process that is being collected */
    double max_variance;    /* of an element of row.totals */
    bool is_wait;           /* its time is waiting for other processes */
    bool is_selected;       /* by --name */
} name_entry_t;

typedef struct {
    const analysis_t *analysis;
    analysis_t *all_names;          /* the same selection, but of every name */
    GHashTable *entries_by_name;    /* by the address of the name */
    GPtrArray *entries;             /* name_entry_t *; the index is straggler_verdict_t.scope */
    name_entry_t **entries_by_site; /* by site->index; a cache of entries_by_name */
    /* By site->index: the log has messages of its calls. nullptr unless messages show who waits. */
    const bool *has_messages;
} collector_t;

static void free_entry(void *data)
{
    name_entry_t *entry = data;

    g_array_unref(entry->row.totals);
    g_array_unref(entry->times);
    g_free(entry);
}

static bool is_wait_name(const char *name)
{
    static const char *const patterns[] = {
        "mpi_*",        "pmpi_*",     "nccl*",        "*barrier*", "*wait*",     "*reduce*",
        "*sync*",       "*recv*",     "*receive*",    "*send*",    "*exchange*", "*halo*",
        "*all*gather*", "*alltoall*", "*all_to_all*", "*bcast*",   "*broadcast*"};

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (ucsprof_text_matches(ucsprof_text_from_string(patterns[i]), name)) {
            return true;
        }
    }
    return false;
}

/* Unless messages show which time is waiting, the name decides. */
static bool is_wait_site(const collector_t *collector, const site_t *site)
{
    if (g_str_equal(site->domain, UCSPROF_MESSAGE_DOMAIN)) {
        return true;
    }
    return collector->has_messages != nullptr ? collector->has_messages[site->index]
                                              : is_wait_name(site->name) && !site_is_openmp(site);
}

static name_entry_t *get_entry_slow(collector_t *collector, const site_t *site)
{
    name_entry_t *entry = g_hash_table_lookup(collector->entries_by_name, site->name);

    if (entry == nullptr) {
        entry = g_new(name_entry_t, 1);
        *entry = (name_entry_t){
            .row = {.site = site, .totals = g_array_new(false, false, sizeof(rank_total_t))},
            .times = g_array_new(false, false, sizeof(scope_time_t)),
            .is_wait = is_wait_site(collector, site)};
        g_hash_table_insert(collector->entries_by_name, (void *)site->name, entry);
        g_ptr_array_add(collector->entries, entry);
    }
    entry->is_selected |= collector->analysis->is_site_selected[site->index];
    return entry;
}

static name_entry_t *get_entry(collector_t *collector, uint32_t site_index)
{
    name_entry_t **entry = &collector->entries_by_site[site_index];

    return *entry =
               *entry ?: get_entry_slow(collector, collector->analysis->profile->sites[site_index]);
}

/* Each name appends to arrays of its own, whose ends have left the cache since the last process. */
static void prefetch_end(const GArray *array, size_t element_size)
{
    if (array->len > 0) {
        __builtin_prefetch(array->data + (array->len + 1) * element_size - 1, 1);
    }
}

static uint64_t get_self_time(const call_stats_t *stats)
{
    return stats->lacks_self ? stats->total : stats->self;
}

/* Appends the current process's sums to the arrays of `entry`. `position` indexes
 * analysis->processes. */
static void flush_entry(name_entry_t *entry, uint32_t position, const process_t *process)
{
    rank_total_t total = {entry->current.total, process->index};
    scope_time_t time = {.process = position};

    *(entry->is_wait ? &time.wait : &time.work) = entry->current.self;
    g_array_append_val(entry->row.totals, total);
    g_array_append_val(entry->times, time);
    entry->max_variance = MAX(entry->max_variance, entry->current.variance);
    entry->current = (process_sums_t){};
}

/* Adds one site's statistics to its entry, which it appends to `used_entries` on first use. */
static void add_site(collector_t *collector, uint32_t site_index, const call_stats_t *stats,
                     GPtrArray *used_entries)
{
    if (stats->timed > 0) {
        name_entry_t *entry = get_entry(collector, site_index);

        if (!entry->current.is_used) {
            entry->current.is_used = true;
            g_ptr_array_add(used_entries, entry);
            prefetch_end(entry->row.totals, sizeof(rank_total_t));
            prefetch_end(entry->times, sizeof(scope_time_t));
        }
        entry->current.total += stats->total;
        entry->current.self += get_self_time(stats);
        entry->current.variance += stats->variance;
    }
}

/* Moves one process's statistics out of `table`. Most processes have the same sites, so the emptied
 * elements stay allocated, unless most of them were unused. */
static void drain_sites(collector_t *collector, stats_table_t *table, GPtrArray *used_entries)
{
    guint timed_count = 0;

    for (guint i = 0; i < table->used_indices->len; i++) {
        uint32_t index = g_array_index(table->used_indices, uint32_t, i);
        call_stats_t *stats = stats_table_get(table, collector->analysis->profile->sites[index]);

        timed_count += stats->timed > 0;
        add_site(collector, index, stats, used_entries);
        call_stats_clear(stats);
    }
    if (timed_count < table->used_indices->len / 4) {
        stats_table_reset(table);
    }
}

static void collect_processes(collector_t *collector)
{
    const analysis_t *analysis = collector->analysis;
    g_autoptr(GPtrArray) used_entries = g_ptr_array_new();
    g_auto(site_aggregator_t) aggregator;

    site_aggregator_init(&aggregator, collector->all_names, false);
    site_aggregator_group_by_name(&aggregator);
    for (uint32_t position = 0; position < analysis->process_count; position++) {
        const selected_process_t *selected = &analysis->processes[position];

        analysis_report_progress(analysis, selected);
        for (size_t i = 0; i < selected->context_count; i++) {
            site_aggregator_add_context(&aggregator, selected->contexts[i]);
        }
        drain_sites(collector, &aggregator.sites, used_entries);
        for (guint i = 0; i < used_entries->len; i++) {
            flush_entry(used_entries->pdata[i], position, selected->process);
        }
        g_ptr_array_set_size(used_entries, 0);
    }
}

static void finish_row(name_entry_t *entry, const analysis_t *analysis)
{
    ranks_row_t *row = &entry->row;
    uint32_t first_absent = 0; /* the first position that has no element in entry->times */
    double sum = 0;

    for (guint i = 0; i < row->totals->len; i++) {
        rank_total_t total = g_array_index(row->totals, rank_total_t, i);

        if (i == 0 || total.total < row->min) {
            row->min = total.total;
            row->fastest = analysis->profile->processes[total.process];
        }
        if (i == 0 || total.total > row->max) {
            row->max = total.total;
            row->slowest = analysis->profile->processes[total.process];
        }
        sum += (double)total.total;
        first_absent += g_array_index(entry->times, scope_time_t, i).process == first_absent;
    }
    if (first_absent < analysis->process_count) {
        row->min = 0;
        row->fastest = analysis->processes[first_absent].process;
    }
    row->error = get_standard_error(entry->max_variance);
    row->mean = (uint64_t)fmin(round(sum / (double)analysis->process_count), 0x1p63);
}

/* The variance of the sum of the self times, assuming that they vary like the durations. */
static double get_self_variance(const call_stats_t *stats)
{
    double self_fraction = (double)get_self_time(stats) / (double)MAX(stats->total, 1);
    g_auto(distribution_t) distribution = {};

    if (stats->histogram.weight == 0) {
        return stats->variance;
    }
    distribution = distribution_create(&stats->histogram);
    return stats->variance + stats->inner_variance +
           distribution_get_moments(&distribution, INFINITY).variance * (double)stats->timed *
               self_fraction * self_fraction;
}

/* A work_variation_getter_t. It reads one process's histograms, which collect_processes() skips. */
static work_variation_t get_work_variation(size_t scope, uint32_t position, void *data)
{
    const collector_t *collector = data;
    const name_entry_t *entry = collector->entries->pdata[scope];
    const selected_process_t *selected = &collector->analysis->processes[position];
    g_autoptr(analysis_t) subset = analysis_create_subset(
        collector->all_names,
        &(subset_t){.contexts = selected->contexts, .context_count = selected->context_count});
    g_autoptr(summary_t) summary = summary_compute(subset, GROUP_BY_NAME);
    work_variation_t variation = {};

    for (guint i = 0; i < summary->rows->len; i++) {
        const summary_row_t *row = summary->rows->pdata[i];

        if (row->site->name == entry->row.site->name) {
            variation.call_count += (double)row->stats.timed;
            variation.variance += get_self_variance(&row->stats);
        }
    }
    return variation;
}

static bool has_several_jobs(const analysis_t *analysis)
{
    const process_t *ranked = nullptr;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process->rank >= 0 && ranked != nullptr && process->job_index != ranked->job_index) {
            return true;
        }
        ranked = process->rank >= 0 ? process : ranked;
    }
    return false;
}

static bool has_damaged_process(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis->processes[i].process->damaged) {
            return true;
        }
    }
    return false;
}

static straggler_verdict_t compute_verdict(collector_t *collector, const coverage_t *coverage)
{
    const analysis_t *analysis = collector->analysis;
    g_autofree lifetime_t *lifetimes = g_new(lifetime_t, analysis->process_count);
    g_autofree GArray **scopes = g_new(GArray *, collector->entries->len);

    if (analysis->process_count < 2) {
        return (straggler_verdict_t){.outcome = STRAGGLER_SINGLE_PROCESS};
    }
    if (has_several_jobs(analysis)) {
        return (straggler_verdict_t){.outcome = STRAGGLER_SEVERAL_JOBS};
    }
    if (has_damaged_process(analysis)) {
        return (straggler_verdict_t){.outcome = STRAGGLER_DAMAGED_INPUT};
    }
    if (coverage->complete_from_time > analysis->selection.from ||
        coverage->without_log.count > 0 || coverage->sampled.count > 0) {
        return (straggler_verdict_t){.outcome = STRAGGLER_INCOMPLETE_LOGS};
    }
    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        lifetimes[i] = (lifetime_t){process->start, process->end};
    }
    for (guint i = 0; i < collector->entries->len; i++) {
        scopes[i] = ((name_entry_t *)collector->entries->pdata[i])->times;
    }
    return straggler_decide(&(straggler_evidence_t){lifetimes, (uint32_t)analysis->process_count,
                                                    scopes, collector->entries->len,
                                                    get_work_variation, collector});
}

/* Measured waiting overrides what `verdict` infers from totals. Resets `delay` if the result does
 * not rest on it. */
static straggler_verdict_t apply_delay(straggler_verdict_t verdict, delay_verdict_t *delay)
{
    bool is_comparable =
        verdict.outcome <= STRAGGLER_OUTSIDE_SCOPES || verdict.outcome == STRAGGLER_INCOMPLETE_LOGS;

    if (!is_comparable || delay->outcome == DELAY_UNKNOWN ||
        (verdict.outcome == STRAGGLER_FOUND && delay->outcome != DELAY_FOUND)) {
        *delay = (delay_verdict_t){};
        return verdict;
    }
    if (delay->outcome == DELAY_NONE) {
        return verdict.outcome == STRAGGLER_OUTSIDE_SCOPES ? (straggler_verdict_t){} : verdict;
    }
    if (verdict.process != delay->process || delay->outcome != DELAY_FOUND) {
        verdict = (straggler_verdict_t){.process = delay->process};
    }
    verdict.outcome = delay->outcome == DELAY_FOUND ? STRAGGLER_FOUND : STRAGGLER_WITHIN_NOISE;
    return verdict;
}

/* Sets ranks->delay. Returns collector_t.has_messages, which the caller frees. */
static bool *measure_waiting(ranks_t *ranks, const analysis_t *analysis)
{
    g_autoptr(message_log_t) log =
        analysis->process_count > 1 ? message_log_read(analysis->profile) : nullptr;
    const message_record_t *record;
    bool *has_messages;

    if (log == nullptr || (ranks->delay = delay_decide(analysis, log)).outcome == DELAY_UNKNOWN) {
        return nullptr;
    }
    has_messages = g_new0(bool, analysis->profile->site_count);
    RECORD_ARRAY_FOR_EACH (record, log) {
        has_messages[record->site_index] = true;
    }
    return has_messages;
}

static void set_verdict(ranks_t *ranks, collector_t *collector)
{
    straggler_verdict_t verdict =
        apply_delay(compute_verdict(collector, &ranks->coverage), &ranks->delay);

    ranks->verdict = verdict;
    if (verdict.outcome >= STRAGGLER_FOUND && verdict.outcome <= STRAGGLER_OUTSIDE_SCOPES) {
        ranks->process = collector->analysis->processes[verdict.process].process;
    }
    if (verdict.work > 0) {
        name_entry_t *entry = collector->entries->pdata[verdict.scope];

        entry->row.is_straggler = verdict.outcome == STRAGGLER_FOUND;
        ranks->site = entry->row.site;
        ranks->is_estimate = entry->max_variance > 0;
    } else if (ranks->delay.outcome == DELAY_FOUND) {
        name_entry_t *entry =
            g_hash_table_lookup(collector->entries_by_name, ranks->delay.site->name);

        if (entry != nullptr) {
            entry->row.is_straggler = true;
        }
    }
}

static int compare_by_imbalance(const void *left, const void *right)
{
    const ranks_row_t *a = *(ranks_row_t *const *)left;
    const ranks_row_t *b = *(ranks_row_t *const *)right;

    return ORDER(b->max - b->mean, a->max - a->mean)
               ?: ORDER(b->max, a->max) ?: strcmp(a->site->name, b->site->name);
}

ranks_t *ranks_compute(const analysis_t *analysis)
{
    g_autoptr(analysis_t) all_names = analysis_create_subset(analysis, &(subset_t){});
    g_autoptr(GHashTable) entries_by_name = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autofree name_entry_t **entries_by_site =
        g_new0(name_entry_t *, analysis->profile->site_count);
    collector_t collector = {analysis, all_names,       entries_by_name,
                             entries,  entries_by_site, nullptr};
    g_autofree bool *has_messages = nullptr;
    ranks_t *ranks = g_new(ranks_t, 1);

    *ranks = (ranks_t){.rows = g_ptr_array_new_with_free_func(free_entry),
                       .coverage = coverage_compute_with_history(analysis, analysis_uses_totals)};
    memset(all_names->is_site_selected, true, analysis->profile->site_count * sizeof(bool));
    has_messages = measure_waiting(ranks, analysis);
    collector.has_messages = has_messages;
    collect_processes(&collector);
    set_verdict(ranks, &collector);
    for (guint i = 0; i < entries->len; i++) {
        name_entry_t *entry = entries->pdata[i];

        if (entry->is_selected) {
            finish_row(entry, analysis);
            g_ptr_array_add(ranks->rows, entry);
        } else {
            free_entry(entry);
        }
    }
    g_ptr_array_sort(ranks->rows, compare_by_imbalance);
    return ranks;
}

void ranks_free(ranks_t *ranks)
{
    g_ptr_array_unref(ranks->rows);
    g_free(ranks);
}
