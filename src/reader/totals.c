/* Implements model/totals.h: decodes the entries of totals, and converts their ticks and ids. */
#include "reader/totals.h"

#include "format/history.h"
#include "format/message.h"
#include "model/path.h"
#include "reader/index/process_index.h"

#include <stdlib.h>

/* Each epoch numbers its nodes from 1. The model's ids have the epoch's index above this bit. */
constexpr unsigned NODE_EPOCH_SHIFT = 40;

/* Iterates over the entries of `kind` in element `range_index` of the context's totals. */
static entry_iterator_t iterate_totals(const thread_context_t *context, guint range_index,
                                       ucsprof_chunk_kind_t kind)
{
    const indexed_context_t *indexed = get_indexed_context(context);

    return entry_iterator_create(g_array_index(indexed->totals, chunk_range_t, range_index), kind,
                                 indexed->timebase);
}

static guint get_range_count(const thread_context_t *context)
{
    return get_indexed_context(context)->totals->len;
}

static void read_counter(const entry_iterator_t *entries, accumulator_t *accumulator)
{
    accumulator->counter.min.unsigned_integer = entry_get_number(entries, UCSPROF_ACCUMULATOR_MIN);
    accumulator->counter.max.unsigned_integer = entry_get_number(entries, UCSPROF_ACCUMULATOR_MAX);
    accumulator->counter.last.unsigned_integer =
        entry_get_number(entries, UCSPROF_ACCUMULATOR_LAST);
    accumulator->counter.last_time = entry_get_time(entries, UCSPROF_ACCUMULATOR_TOTAL);
}

static void read_durations(const entry_iterator_t *entries, accumulator_t *accumulator)
{
    accumulator->total = entry_get_duration(entries, UCSPROF_ACCUMULATOR_TOTAL);
    accumulator->self = entry_get_duration(entries, UCSPROF_ACCUMULATOR_SELF);
    accumulator->suspended = entry_get_duration(entries, UCSPROF_ACCUMULATOR_SUSPENDED);
    if (entry_get_number(entries, UCSPROF_ACCUMULATOR_ERROR) != 0) {
        accumulator->error = MAX(entry_get_duration(entries, UCSPROF_ACCUMULATOR_ERROR), 1);
    }
    accumulator->samples = entry_get_number(entries, UCSPROF_ACCUMULATOR_SAMPLES);
    accumulator->has_histogram = entries->entry.strings[UCSPROF_ACCUMULATOR_HISTOGRAM].size > 0 &&
                                 accumulator->kind != UCSPROF_ACCUMULATOR_OF_TAIL;
    if (accumulator->has_histogram) {
        accumulator->min = entry_get_duration(entries, UCSPROF_ACCUMULATOR_MIN);
        accumulator->max = entry_get_duration(entries, UCSPROF_ACCUMULATOR_MAX);
        accumulator->last = entry_get_duration(entries, UCSPROF_ACCUMULATOR_LAST);
    }
}

bool accumulator_read(const thread_context_t *context, const entry_iterator_t *entries,
                      accumulator_t *accumulator)
{
    unsigned kind = (unsigned)MIN(entry_get_number(entries, UCSPROF_ACCUMULATOR_KIND), UINT8_MAX);
    bool has_stage = kind == UCSPROF_ACCUMULATOR_OF_STAGE || kind == UCSPROF_ACCUMULATOR_OF_TAIL;

    *accumulator = (accumulator_t){
        .context = context,
        .kind = (ucsprof_accumulator_kind_t)kind,
        .site = entry_get_site(entries, UCSPROF_ACCUMULATOR_SITE),
        .stage = has_stage ? entry_get_site(entries, UCSPROF_ACCUMULATOR_STAGE) : nullptr,
        .previous_stage = entry_get_number(entries, UCSPROF_ACCUMULATOR_PREVIOUS_STAGE) != 0
                              ? entry_get_site(entries, UCSPROF_ACCUMULATOR_PREVIOUS_STAGE)
                              : nullptr,
        .size_class =
            (unsigned)MIN(entry_get_number(entries, UCSPROF_ACCUMULATOR_CLASS), MAX_SIZE_CLASS),
        .count = entry_get_number(entries, UCSPROF_ACCUMULATOR_COUNT),
        .mismatched = entry_get_number(entries, UCSPROF_ACCUMULATOR_MISMATCHED),
        .volume = entry_get_number(entries, UCSPROF_ACCUMULATOR_VOLUME),
        .allocations = entry_get_number(entries, UCSPROF_ACCUMULATOR_ALLOCATIONS),
        .allocated = entry_get_number(entries, UCSPROF_ACCUMULATOR_ALLOCATED),
        .encoded_entry = entries,
    };

    if (site_is_path(accumulator->site)) {
        return false;
    }
    if (ucsprof_accumulator_kind_is_counter(kind)) {
        read_counter(entries, accumulator);
    } else if (kind >= UCSPROF_ACCUMULATOR_OF_SITE && kind <= UCSPROF_ACCUMULATOR_OF_TAIL) {
        read_durations(entries, accumulator);
    } else {
        return false; /* a kind from a later format version */
    }
    return true;
}

void context_visit_accumulators(const thread_context_t *context, accumulator_visitor_t *visit,
                                void *data)
{
    diagnostics_report_progress(
        get_indexed_process(context->process)->latest->services->diagnostics, "adding up",
        context->index, context->process->profile->context_count);
    for (guint i = 0; i < get_range_count(context); i++) {
        g_auto(entry_iterator_t) entries = iterate_totals(context, i, UCSPROF_CHUNK_ACCUMULATOR);
        accumulator_t accumulator;

        while (entry_iterator_next(&entries)) {
            if (accumulator_read(context, &entries, &accumulator)) {
                visit(&accumulator, data);
            }
        }
    }
}

static inline void visit_pairs(const entry_iterator_t *entries, const uint8_t *at,
                               const uint8_t *end, bucket_visitor_t *visit, void *data)
{
    for (uint64_t bucket = 0, next_bucket = 0; at < end; next_bucket = bucket + 1) {
        uint64_t bucket_delta;
        uint64_t weight;

        at = ucsprof_varint_get(at, end, &bucket_delta);
        at = at ? ucsprof_varint_get(at, end, &weight) : nullptr;
        bucket += bucket_delta;
        if (at == nullptr || bucket >= UCSPROF_BUCKETS || bucket < next_bucket) {
            entry_iterator_report_error(entries, "malformed histogram");
            return;
        }
        visit((unsigned)bucket, weight, data);
    }
}

void entry_visit_buckets(const entry_iterator_t *entries, bucket_visitor_t *visit, void *data)
{
    ucsprof_text_t histogram = entries->entry.strings[UCSPROF_ACCUMULATOR_HISTOGRAM];
    ucsprof_bucket_reader_t reader = ucsprof_bucket_reader_create(histogram.data, histogram.size);
    unsigned bucket;
    uint64_t weight;

    if (entries->kind == UCSPROF_CHUNK_ACCUMULATOR) {
        visit_pairs(entries, reader.at, reader.end, visit, data);
        return;
    }
    while (ucsprof_bucket_reader_next(&reader, &bucket, &weight)) {
        visit(bucket, weight, data);
    }
}

typedef struct {
    histogram_t *histogram;
    const timebase_t *timebase;
    bool has_tick_weights;
} histogram_target_t;

static void add_bucket(unsigned bucket, uint64_t weight, void *data)
{
    const histogram_target_t *target = data;
    uint64_t ns = timebase_get_duration(target->timebase, ucsprof_get_bucket_midpoint(bucket));

    histogram_add_bucket(target->histogram, histogram_get_bucket(ns),
                         target->has_tick_weights ? timebase_get_duration(target->timebase, weight)
                                                  : weight);
}

[[gnu::flatten]] void accumulator_add_histogram(const accumulator_t *accumulator,
                                                histogram_t *histogram)
{
    const entry_iterator_t *entries = accumulator->encoded_entry;

    if (entries != nullptr && entries->entry.strings[UCSPROF_ACCUMULATOR_HISTOGRAM].size > 0) {
        histogram_widen(histogram, accumulator->min, accumulator->max);
        entry_visit_buckets(
            entries, add_bucket,
            &(histogram_target_t){histogram, entries->timebase,
                                  accumulator->kind == UCSPROF_ACCUMULATOR_OF_TAIL});
    }
}

uint64_t accumulator_get_registration_order(const accumulator_t *accumulator)
{
    uint64_t site_id = entry_get_number(accumulator->encoded_entry, UCSPROF_ACCUMULATOR_SITE);
    uint64_t stage_id = entry_get_number(accumulator->encoded_entry, UCSPROF_ACCUMULATOR_STAGE);

    return MAX(site_id, stage_id) << 32 | MIN(site_id, stage_id);
}

void process_report_ticks(process_t *process)
{
    get_indexed_process(process)->timebase.ns_per_tick = 1;
}

/* The model's id for the node id in `field`. The root is 0 in every epoch. */
static uint64_t get_node_id(const entry_iterator_t *entries, unsigned field, guint range_index)
{
    uint64_t id = entry_get_number(entries, field);

    return id != 0 ? id + ((uint64_t)range_index << NODE_EPOCH_SHIFT) : 0;
}

static int compare_id_with_node(const void *id, const void *node)
{
    return ORDER(*(const uint64_t *)id, ((const path_node_t *)node)->id);
}

uint32_t nodes_find_index(const GArray *nodes, uint64_t id)
{
    const path_node_t *first = &g_array_index(nodes, path_node_t, 0);
    const path_node_t *found;

    if (id < nodes->len && first[id].id == id) {
        return (uint32_t)id;
    }
    found = bsearch(&id, first, nodes->len, sizeof(*first), compare_id_with_node);
    return found ? (uint32_t)(found - first) : 0;
}

typedef struct {
    double variance;
    uint64_t total;
} site_variance_t;

static void add_site_variance(const accumulator_t *accumulator, void *variances)
{
    if (accumulator->kind == UCSPROF_ACCUMULATOR_OF_SITE && accumulator->error != 0) {
        site_variance_t *sum = g_hash_table_lookup(variances, accumulator->site);

        if (sum == nullptr) {
            sum = g_new0(site_variance_t, 1);
            g_hash_table_insert(variances, (void *)accumulator->site, sum);
        }
        sum->variance += (double)accumulator->error * (double)accumulator->error;
        sum->total += accumulator->total;
    }
}

/* A file has standard errors only for sites. Each node gets a part of its site's variance, in
 * proportion to its total. */
static void distribute_variances(const thread_context_t *context, GArray *nodes)
{
    g_autoptr(GHashTable) variances = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);

    context_visit_accumulators(context, add_site_variance, variances);
    for (guint i = 1; i < nodes->len; i++) {
        path_node_t *node = &g_array_index(nodes, path_node_t, i);
        const site_variance_t *sum = g_hash_table_lookup(variances, node->site);

        if (sum != nullptr) {
            node->variance =
                sum->variance / (double)MAX(sum->total, 1) * (double)MAX(node->total, 1);
        }
    }
}

static void append_nodes(const thread_context_t *context, guint range_index, GArray *nodes)
{
    g_auto(entry_iterator_t) entries = iterate_totals(context, range_index, UCSPROF_CHUNK_NODES);
    uint32_t unknown_index = 0; /* of the node that replaces parents lost to damage */

    while (entry_iterator_next(&entries)) {
        uint64_t last_id = g_array_index(nodes, path_node_t, nodes->len - 1).id;
        uint64_t parent_id = get_node_id(&entries, UCSPROF_NODE_PARENT, range_index);
        path_node_t node = {
            .site = entry_get_site(&entries, UCSPROF_NODE_SITE),
            .parent = nodes_find_index(nodes, parent_id),
            .id = get_node_id(&entries, UCSPROF_NODE_ID, range_index),
            .count = entry_get_number(&entries, UCSPROF_NODE_COUNT),
            .total = entry_get_duration(&entries, UCSPROF_NODE_TOTAL),
            .self = entry_get_duration(&entries, UCSPROF_NODE_SELF),
        };

        if (node.id <= last_id || parent_id >= node.id) {
            entry_iterator_report_error(&entries, "node id out of order");
            continue;
        }
        if (node.parent == 0 && parent_id != 0) {
            if (unknown_index == 0) {
                path_node_t unknown = {.site = context->process->profile->sites[SITE_UNKNOWN],
                                       .id = MAX(last_id, parent_id)};

                unknown_index = nodes->len;
                g_array_append_val(nodes, unknown);
            }
            node.parent = unknown_index;
        }
        g_array_append_val(nodes, node);
    }
}

GArray *context_read_nodes(const thread_context_t *context)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(path_node_t));
    path_node_t root = {};

    g_array_append_val(nodes, root);
    for (guint i = 0; i < get_range_count(context); i++) {
        append_nodes(context, i, nodes);
    }
    if (context->process->clock == UCSPROF_CLOCK_FAST || context->process->is_sampled) {
        distribute_variances(context, nodes);
    }
    return nodes;
}

/* Matches the replay: a span's record holds its duration, and any other call has an end record. */
static uint64_t get_slowest_call_end(const entry_iterator_t *entries, const slowest_call_t *call)
{
    uint64_t end_ticks = entry_get_number(entries, UCSPROF_SLOWEST_CALL_BEGIN) +
                         entry_get_number(entries, UCSPROF_SLOWEST_CALL_DURATION);

    return call->site->kind == UCS_PROFILE_TYPE_SPAN
               ? call->begin + call->duration
               : MAX(timebase_get_time(entries->timebase, end_ticks), call->begin);
}

static void visit_calls(const thread_context_t *context, ucsprof_chunk_kind_t kind,
                        slowest_call_visitor_t *visit, void *data)
{
    for (guint i = 0; i < get_range_count(context); i++) {
        g_auto(entry_iterator_t) entries = iterate_totals(context, i, kind);

        while (entry_iterator_next(&entries)) {
            slowest_call_t call = {
                .site = entry_get_site(&entries, UCSPROF_SLOWEST_CALL_SITE),
                .begin = entry_get_time(&entries, UCSPROF_SLOWEST_CALL_BEGIN),
                .duration = entry_get_duration(&entries, UCSPROF_SLOWEST_CALL_DURATION),
                .node_id = get_node_id(&entries, UCSPROF_SLOWEST_CALL_NODE, i),
                .tid = (uint32_t)entry_get_number(&entries, UCSPROF_SLOWEST_CALL_TID),
                .param32 = (uint32_t)entry_get_number(&entries, UCSPROF_SLOWEST_CALL_PARAM32),
                .param64 = entry_get_number(&entries, UCSPROF_SLOWEST_CALL_PARAM64),
                .blocked = entry_get_duration(&entries, UCSPROF_SLOWEST_CALL_BLOCKED),
                .preempted = entry_get_duration(&entries, UCSPROF_SLOWEST_CALL_PREEMPTED),
                .is_split_estimated =
                    entry_get_number(&entries, UCSPROF_SLOWEST_CALL_ESTIMATED) != 0,
            };

            call.end = get_slowest_call_end(&entries, &call);
            if (!site_is_path(call.site)) {
                visit(&call, data);
            }
        }
    }
}

void context_visit_slowest_calls(const thread_context_t *context, slowest_call_visitor_t *visit,
                                 void *data)
{
    visit_calls(context, UCSPROF_CHUNK_SLOWEST_CALL, visit, data);
}

void context_visit_period_calls(const thread_context_t *context, slowest_call_visitor_t *visit,
                                void *data)
{
    visit_calls(context, UCSPROF_CHUNK_PERIOD_CALL, visit, data);
}

GArray *context_read_open_scopes(const thread_context_t *context)
{
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(open_scope_t));

    if (get_indexed_context(context)->is_in_last_epoch) {
        g_auto(entry_iterator_t) entries =
            iterate_totals(context, get_range_count(context) - 1, UCSPROF_CHUNK_OPEN);

        while (entry_iterator_next(&entries)) {
            uint64_t begin = entry_get_time(&entries, UCSPROF_OPEN_BEGIN);
            open_scope_t scope = {.site = entry_get_site(&entries, UCSPROF_OPEN_SITE),
                                  .begin = MIN(begin, context->process->end)};

            if (entry_get_number(&entries, UCSPROF_OPEN_PEER) != 0) {
                scope.has_envelope = true;
                scope.peer = ucsprof_decode_peer(entry_get_number(&entries, UCSPROF_OPEN_PEER));
                scope.tag = ucsprof_decode_peer(entry_get_number(&entries, UCSPROF_OPEN_TAG));
            }
            if (!site_is_path(scope.site)) {
                g_array_append_val(scopes, scope);
            }
        }
    }
    return scopes;
}

void process_visit_inflight(const process_t *process, inflight_visitor_t *visit, void *data)
{
    const indexed_process_t *indexed = get_indexed_process(process);
    g_auto(entry_iterator_t) entries = entry_iterator_create(
        section_get_chunks(indexed->latest), UCSPROF_CHUNK_INFLIGHT, &indexed->timebase);

    while (entry_iterator_next(&entries)) {
        uint64_t begin = entry_get_time(&entries, UCSPROF_INFLIGHT_BEGIN);
        uint64_t stage_time = entry_get_time(&entries, UCSPROF_INFLIGHT_STAGE_TIME);
        inflight_entry_t entry = {
            .site = entry_get_site(&entries, UCSPROF_INFLIGHT_SITE),
            .stage = entry_get_site(&entries, UCSPROF_INFLIGHT_STAGE),
            .begin = MIN(begin, process->end),
            .stage_time = MIN(MAX(stage_time, begin), process->end),
            .tid = (uint32_t)entry_get_number(&entries, UCSPROF_INFLIGHT_TID),
            .param32 = (uint32_t)entry_get_number(&entries, UCSPROF_INFLIGHT_PARAM32),
            .param64 = entry_get_number(&entries, UCSPROF_INFLIGHT_PARAM64),
        };

        visit(&entry, data);
    }
}
