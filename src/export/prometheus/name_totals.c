/* Sums accumulators by name in two passes: the first chooses the rows, and the second fills them.
 */
#include "export/prometheus/name_totals.h"

#include "analysis/sites.h"
#include "text/display_names.h"

typedef struct {
    name_key_t key; /* first, because it is the hash key */
    uint64_t order; /* the lowest accumulator_get_registration_order() */
    name_totals_t *row;
} name_entry_t;

typedef struct {
    GHashTable *entries_by_key;
    GPtrArray *entries; /* owns the name_entry_t */
    GPtrArray *rows;
} collector_t;

static guint hash_key(const void *data)
{
    const name_key_t *key = data;

    return (g_direct_hash(key->name) * 31 + g_direct_hash(key->kind)) * 31 +
           g_direct_hash(key->stage);
}

static gboolean are_keys_equal(const void *left, const void *right)
{
    const name_key_t *a = left;
    const name_key_t *b = right;

    return a->name == b->name && a->kind == b->kind && a->stage == b->stage;
}

static name_entry_t *get_entry(const collector_t *collector, name_key_t key)
{
    name_entry_t *entry = g_hash_table_lookup(collector->entries_by_key, &key);

    if (entry == nullptr) {
        entry = g_new(name_entry_t, 1);
        *entry = (name_entry_t){.key = key, .order = UINT64_MAX};
        g_hash_table_add(collector->entries_by_key, entry);
        g_ptr_array_add(collector->entries, entry);
    }
    return entry;
}

/* Returns nullptr if `accumulator` is not exported. */
static name_entry_t *get_accumulator_entry(const collector_t *collector,
                                           const accumulator_t *accumulator)
{
    const site_t *stage = accumulator->stage;
    bool is_request = stage != nullptr || accumulator->kind == UCSPROF_ACCUMULATOR_OF_LIFETIME;

    if (accumulator->kind == UCSPROF_ACCUMULATOR_OF_TAIL || accumulator->count == 0) {
        return nullptr;
    }
    return get_entry(
        collector, (name_key_t){site_get_name(accumulator->site),
                                g_intern_static_string(
                                    is_request ? "request" : site_get_kind_name(accumulator->site)),
                                stage != nullptr ? stage->name : nullptr});
}

static void note_order(const accumulator_t *accumulator, void *collector)
{
    name_entry_t *entry = get_accumulator_entry(collector, accumulator);

    if (entry != nullptr) {
        entry->order = MIN(entry->order, accumulator_get_registration_order(accumulator));
    }
}

static int compare_by_order(const void *left, const void *right)
{
    const name_entry_t *a = *(name_entry_t *const *)left;
    const name_entry_t *b = *(name_entry_t *const *)right;

    return ORDER(a->order, b->order) ?: strcmp(a->key.kind, b->key.kind);
}

static name_totals_t *get_row(const collector_t *collector, name_entry_t *entry)
{
    if (entry->row == nullptr) {
        entry->row = g_new0(name_totals_t, 1);
        entry->row->key = entry->key;
        g_ptr_array_add(collector->rows, entry->row);
    }
    return entry->row;
}

/* Returns the number of keys that got the row of `other_name`. */
static size_t assign_rows(const collector_t *collector, size_t max_names, const char *other_name)
{
    size_t key_count = collector->entries->len;

    g_ptr_array_sort(collector->entries, compare_by_order);
    for (size_t i = 0; i < key_count; i++) {
        name_entry_t *entry = collector->entries->pdata[i];
        name_key_t other = {other_name, entry->key.kind,
                            entry->key.stage != nullptr ? other_name : nullptr};

        entry->row = get_row(collector, i < max_names ? entry : get_entry(collector, other));
    }
    return subtract_saturating(key_count, max_names);
}

static void set_counter_value(name_totals_t *row, const accumulator_t *accumulator)
{
    counter_value_t last = accumulator->counter.last;

    row->has_counter_value = true;
    row->counter_time = accumulator->counter.last_time;
    row->counter_value = accumulator->kind == UCSPROF_ACCUMULATOR_OF_DOUBLE ? last.floating
                         : accumulator->kind == UCSPROF_ACCUMULATOR_OF_UNSIGNED
                             ? (double)last.unsigned_integer
                             : (double)last.integer;
}

static void add_accumulator(const accumulator_t *accumulator, void *collector)
{
    name_entry_t *entry = get_accumulator_entry(collector, accumulator);
    name_totals_t *row;

    if (entry == nullptr) {
        return;
    }
    row = get_row(collector, entry);
    row->count += accumulator->count;
    row->total += accumulator->total;
    row->volume += accumulator->volume;
    accumulator_add_histogram(accumulator, &row->histogram);
    /* The values of different counters have no common latest value. */
    if (ucsprof_accumulator_kind_is_counter(accumulator->kind) &&
        row->key.name == entry->key.name && accumulator->counter.last_time >= row->counter_time) {
        set_counter_value(row, accumulator);
    }
}

static void visit_accumulators(const process_t *process, accumulator_visitor_t *visit, void *data)
{
    for (size_t i = 0; i < process->context_count; i++) {
        context_visit_accumulators(process->contexts[i], visit, data);
    }
}

static void free_row(void *row)
{
    histogram_clear(&((name_totals_t *)row)->histogram);
    g_free(row);
}

GPtrArray *name_totals_compute(const process_t *process, size_t max_names, size_t *merged_count)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) entries_by_key = g_hash_table_new(hash_key, are_keys_equal);
    collector_t collector = {entries_by_key, entries, g_ptr_array_new_with_free_func(free_row)};

    visit_accumulators(process, note_order, &collector);
    *merged_count = assign_rows(&collector, max_names, process->profile->sites[SITE_OTHER]->name);
    visit_accumulators(process, add_accumulator, &collector);
    return collector.rows;
}
