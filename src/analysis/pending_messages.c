/* Subtracts the receives of each pair of ranks from its sends. */
#include "analysis/pending_messages.h"

#include "model/message_log.h"

/* With a `destination` of UCSPROF_NONE, `count` is that of the source's processes. */
typedef struct {
    uint32_t job_index;
    int32_t source;
    int32_t destination;
    int64_t count;
} balance_t;

struct pending_messages {
    const analysis_t *analysis;
    GHashTable *balances; /* a set of balance_t; nullptr until it is needed */
};

static guint hash_balance(const void *key)
{
    const balance_t *balance = key;

    return ((guint)balance->source * 0x9e3779b1U + (guint)balance->destination) * 31 +
           balance->job_index;
}

static gboolean are_balances_equal(const void *left, const void *right)
{
    const balance_t *a = left;
    const balance_t *b = right;

    return a->job_index == b->job_index && a->source == b->source &&
           a->destination == b->destination;
}

static int64_t *get_count(GHashTable *balances, const process_t *process, int32_t source,
                          int32_t destination)
{
    balance_t key = {process->job_index, source, destination, 0};
    balance_t *balance = g_hash_table_lookup(balances, &key);

    if (balance == nullptr) {
        balance = g_memdup2(&key, sizeof(key));
        g_hash_table_add(balances, balance);
    }
    return &balance->count;
}

static void add_traffic(const traffic_t *traffic, void *balances)
{
    const process_t *process = traffic->context->process;
    int32_t rank = process_get_message_rank(process);
    int64_t count = (int64_t)MIN(traffic->count, UINT64_C(1) << 48);

    if (traffic->peer >= 0 && traffic->kind == UCSPROF_TRAFFIC_OF_SENDS) {
        *get_count(balances, process, rank, traffic->peer) += count;
    } else if (traffic->peer >= 0 && traffic->kind == UCSPROF_TRAFFIC_OF_RECEIVES) {
        *get_count(balances, process, traffic->peer, rank) -= count;
    }
}

static bool has_complete_totals(const process_t *process)
{
    return (process->mode & UCSPROF_MODE_ACCUM) && process->filter[0] == '\0' &&
           process->pause_count + process->omitted_pause_count == 0 && process->dropped == 0 &&
           !process->has_restarted && !process->damaged;
}

static GHashTable *compute_balances(const profile_t *profile)
{
    GHashTable *balances = g_hash_table_new_full(hash_balance, are_balances_equal, g_free, nullptr);

    for (size_t i = 0; i < profile->process_count; i++) {
        const process_t *process = profile->processes[i];

        /* A rank is usable if its count is 1. */
        *get_count(balances, process, process_get_message_rank(process), UCSPROF_NONE) +=
            has_complete_totals(process) ? 1 : 2;
        for (size_t j = 0; j < process->context_count; j++) {
            context_visit_traffic(process->contexts[j], add_traffic, balances);
        }
    }
    return balances;
}

pending_messages_t *pending_messages_new(const analysis_t *analysis)
{
    return g_memdup2(&(pending_messages_t){.analysis = analysis}, sizeof(pending_messages_t));
}

void pending_messages_free(pending_messages_t *pending)
{
    g_clear_pointer(&pending->balances, g_hash_table_unref);
    g_free(pending);
}

static bool is_posted_receive(const inflight_row_t *row)
{
    return row->peer >= 0 && (g_str_equal(row->site->name, "MPI_Irecv request") ||
                              g_str_equal(row->site->name, "MPI_Recv_init request"));
}

bool pending_messages_is_unsent(pending_messages_t *pending, const inflight_row_t *row)
{
    const process_t *process = row->process;
    int32_t rank = process_get_message_rank(process);

    /* The totals describe only the end of the run. */
    if (!is_posted_receive(row) || pending->analysis->selection.to != 0) {
        return false;
    }
    pending->balances = pending->balances ?: compute_balances(pending->analysis->profile);
    return *get_count(pending->balances, process, rank, UCSPROF_NONE) == 1 &&
           *get_count(pending->balances, process, row->peer, UCSPROF_NONE) == 1 &&
           *get_count(pending->balances, process, row->peer, rank) == 0;
}
