/* Adds up the traffic totals and the logged messages by pair of ranks. */
#include "analysis/messages.h"

#include "analysis/message_waits.h"

typedef struct {
    message_pair_t pair;       /* first, because the entry becomes an element of messages_t.pairs */
    message_volume_t received; /* counts if the source recorded no sends */
    bool has_sends;
    bool is_received_partial;
} pair_entry_t;

typedef struct {
    const analysis_t *analysis;
    messages_t *messages;
    GHashTable *entries;        /* a set of pair_entry_t */
    GHashTable *selected_ranks; /* nullptr if every process is selected */
} collector_t;

static guint hash_pair(const void *key)
{
    const message_pair_t *pair = key;

    return (guint)pair->source * 0x9e3779b1U + (guint)pair->destination;
}

static int compare_pairs(const void *left, const void *right)
{
    const message_pair_t *a = left;
    const message_pair_t *b = right;

    return ORDER(a->source, b->source) ?: ORDER(a->destination, b->destination);
}

static gboolean are_pairs_equal(const void *left, const void *right)
{
    return compare_pairs(left, right) == 0;
}

/* The entry of the process of `context` and `peer`, with the process as the source or not. */
static pair_entry_t *get_entry(collector_t *collector, const thread_context_t *context,
                               int32_t peer, bool is_source)
{
    int32_t rank = process_get_message_rank(context->process);
    pair_entry_t key = {
        .pair = {.source = is_source ? rank : peer, .destination = is_source ? peer : rank}};
    pair_entry_t *entry = g_hash_table_lookup(collector->entries, &key);

    if (entry == nullptr) {
        entry = g_memdup2(&key, sizeof(key));
        g_hash_table_add(collector->entries, entry);
    }
    return entry;
}

/* `traffic` is totals, or one logged message with a wait of 0. */
static void add_traffic(const traffic_t *traffic, void *data)
{
    collector_t *collector = data;
    const process_t *process = traffic->context->process;
    bool is_totals = analysis_uses_totals(collector->analysis, process);
    bool is_partial = !is_totals && !collector->messages->is_log_complete;
    bool is_receive = traffic->kind == UCSPROF_TRAFFIC_OF_RECEIVES;
    bool is_incoming = is_receive || traffic->kind == UCSPROF_TRAFFIC_OF_GETS;
    pair_entry_t *entry;
    message_volume_t *volume;

    if (traffic->peer < 0) {
        return;
    }
    entry = get_entry(collector, traffic->context, traffic->peer, !is_incoming);
    volume = is_receive ? &entry->received : &entry->pair.volume;
    volume->count += traffic->count;
    volume->bytes += traffic->bytes;
    *(is_receive ? &entry->is_received_partial : &entry->pair.is_partial) |= is_partial;
    entry->has_sends |= traffic->kind == UCSPROF_TRAFFIC_OF_SENDS;
    if (is_receive && is_totals && !collector->messages->is_log_complete) {
        entry->pair.wait += traffic->wait;
        collector->messages->is_wait_estimate |= process->is_sampled;
    }
}

static void add_record(collector_t *collector, const message_record_t *record)
{
    /* A ucsprof_traffic_kind_t, or 0 if the record transfers nothing between two ranks. */
    static const uint8_t kinds[UCSPROF_MESSAGE_COLLECTIVE + 1] = {
        [UCSPROF_MESSAGE_SEND] = UCSPROF_TRAFFIC_OF_SENDS,
        [UCSPROF_MESSAGE_RECEIVE] = UCSPROF_TRAFFIC_OF_RECEIVES,
        [UCSPROF_MESSAGE_PUT] = UCSPROF_TRAFFIC_OF_PUTS,
        [UCSPROF_MESSAGE_GET] = UCSPROF_TRAFFIC_OF_GETS};
    bool is_receive = record->kind == UCSPROF_MESSAGE_RECEIVE;

    if (kinds[record->kind] == 0 ||
        !is_time_in_range(record->end, &collector->analysis->selection)) {
        return;
    }
    collector->messages->unmatched_count +=
        is_receive && record->peer >= 0 && record->partner.context == nullptr;
    /* A message belongs to the range that has its send. */
    if (!analysis_uses_totals(collector->analysis, record->context->process) &&
        !(is_receive && record->partner.context != nullptr)) {
        add_traffic(&(traffic_t){.context = record->context,
                                 .kind = (ucsprof_traffic_kind_t)kinds[record->kind],
                                 .peer = record->peer,
                                 .count = 1,
                                 .bytes = record->bytes},
                    collector);
    }
}

static void add_wait(const message_record_t *record, uint64_t duration, void *data)
{
    bool is_send = is_send_record(record);
    pair_entry_t *entry = get_entry(
        data, record->context, process_get_message_rank(record->partner.context->process), is_send);

    if (is_send) {
        entry->pair.late_receiver += duration;
    } else if (record->kind == UCSPROF_MESSAGE_COLLECTIVE) {
        entry->pair.collective_wait += duration;
    } else {
        entry->pair.late_sender += duration;
    }
}

static bool is_rank_selected(const collector_t *collector, int32_t rank)
{
    return collector->selected_ranks == nullptr ||
           g_hash_table_contains(collector->selected_ranks, GINT_TO_POINTER(rank));
}

/* Moves the entry to messages_t.pairs, or frees it. */
static void finish_entry(void *key, void *, void *data)
{
    const collector_t *collector = data;
    pair_entry_t *entry = key;
    message_pair_t *pair = &entry->pair;

    if (!is_rank_selected(collector, pair->source) &&
        !is_rank_selected(collector, pair->destination)) {
        g_free(entry);
        return;
    }
    if (!entry->has_sends) {
        pair->volume.count += entry->received.count;
        pair->volume.bytes += entry->received.bytes;
        pair->is_partial |= entry->is_received_partial;
    }
    /* The totals divide a call equally among its receives, so one sender may have been later. */
    pair->wait = MAX(pair->wait, pair->late_sender) + pair->collective_wait;
    g_ptr_array_add(collector->messages->pairs, pair);
}

static int compare_pair_pointers(const void *left, const void *right)
{
    return compare_pairs(*(void *const *)left, *(void *const *)right);
}

/* Unselected processes count too, because they may be the peers of selected ones. */
static bool are_logs_complete(const analysis_t *analysis)
{
    g_autoptr(analysis_t) everything = analysis_new(analysis->profile, nullptr, nullptr);
    coverage_t coverage = coverage_compute(everything, nullptr);

    return coverage.without_log.count == 0 && !analysis_samples_messages(everything) &&
           coverage.complete_from_time <= analysis->selection.from;
}

static GHashTable *create_rank_set(const analysis_t *analysis)
{
    GHashTable *ranks = g_hash_table_new(nullptr, nullptr);

    for (size_t i = 0; i < analysis->process_count; i++) {
        g_hash_table_add(ranks,
                         GINT_TO_POINTER(process_get_message_rank(analysis->processes[i].process)));
    }
    return ranks;
}

bool profile_has_communication_calls(const profile_t *profile)
{
    for (size_t i = 0; i < profile->site_count; i++) {
        if (g_str_equal(profile->sites[i]->domain, UCSPROF_MESSAGE_DOMAIN)) {
            return true;
        }
    }
    return false;
}

messages_t *messages_compute(const analysis_t *analysis)
{
    const profile_t *profile = analysis->profile;
    g_autoptr(message_log_t) log = message_log_read(profile);
    g_autoptr(GHashTable) entries = g_hash_table_new(hash_pair, are_pairs_equal);
    g_autoptr(GHashTable) selected_ranks =
        analysis->process_count < profile->process_count ? create_rank_set(analysis) : nullptr;
    messages_t *messages = g_new(messages_t, 1);
    collector_t collector = {analysis, messages, entries, selected_ranks};
    bool has_log = record_array_get_count(log) > 0;
    const message_record_t *record;

    *messages = (messages_t){.pairs = g_ptr_array_new_with_free_func(g_free),
                             .has_log = has_log,
                             .is_log_complete = has_log && are_logs_complete(analysis),
                             .coverage = coverage_compute(analysis, analysis_uses_totals)};
    RECORD_ARRAY_FOR_EACH (record, log) {
        add_record(&collector, record);
    }
    /* Without the file of a sender, its lateness is unknown, but the totals have a bound. */
    messages->is_log_complete &= messages->unmatched_count == 0;
    for (size_t i = 0; i < profile->context_count; i++) {
        if (analysis_uses_totals(analysis, profile->contexts[i]->process)) {
            context_visit_traffic(profile->contexts[i], add_traffic, &collector);
        }
    }
    message_log_visit_waits(log, &analysis->selection, add_wait, &collector);
    g_hash_table_foreach(entries, finish_entry, &collector);
    g_ptr_array_sort(messages->pairs, compare_pair_pointers);
    return messages;
}

void messages_free(messages_t *messages)
{
    g_ptr_array_unref(messages->pairs);
    g_free(messages);
}
