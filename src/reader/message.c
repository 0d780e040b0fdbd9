/* Implements model/message.h. */
#include "model/message.h"

#include "format/message.h"
#include "model/totals.h"
#include "reader/index/process_index.h"

static void visit_traffic_entry(const thread_context_t *context, const entry_iterator_t *entries,
                                traffic_visitor_t *visit, void *data)
{
    uint64_t kind = entry_get_number(entries, UCSPROF_TRAFFIC_KIND);
    uint64_t id = entry_get_number(entries, UCSPROF_TRAFFIC_ID);
    bool is_collective = kind == UCSPROF_TRAFFIC_OF_COLLECTIVES;

    /* Other kinds are from a later format version. */
    if (kind < UCSPROF_TRAFFIC_OF_SENDS || kind > UCSPROF_TRAFFIC_OF_COLLECTIVES) {
        return;
    }
    if (!is_collective && id > INT32_MAX) {
        entry_iterator_report_error(entries, "peer out of range");
        return;
    }
    visit(
        &(traffic_t){
            .context = context,
            .kind = (ucsprof_traffic_kind_t)kind,
            .peer = is_collective ? UCSPROF_NONE : (int32_t)id,
            .communicator = is_collective ? id : 0,
            .member_count = (uint32_t)entry_get_number(entries, UCSPROF_TRAFFIC_MEMBER_COUNT),
            .member_index = (uint32_t)entry_get_number(entries, UCSPROF_TRAFFIC_MEMBER_INDEX),
            .count = entry_get_number(entries, UCSPROF_TRAFFIC_COUNT),
            .bytes = entry_get_number(entries, UCSPROF_TRAFFIC_BYTES),
            .wait = entry_get_duration(entries, UCSPROF_TRAFFIC_WAIT),
        },
        data);
}

void context_visit_traffic(const thread_context_t *context, traffic_visitor_t *visit, void *data)
{
    const indexed_context_t *indexed = get_indexed_context(context);

    for (guint i = 0; i < indexed->totals->len; i++) {
        g_auto(entry_iterator_t) entries =
            entry_iterator_create(g_array_index(indexed->totals, chunk_range_t, i),
                                  UCSPROF_CHUNK_TRAFFIC, indexed->timebase);

        while (entry_iterator_next(&entries)) {
            visit_traffic_entry(context, &entries, visit, data);
        }
    }
}

/* Indexed by whether a site has the domain of messages. */
typedef struct {
    bool has_site[2];
    bool has_estimate[2];
} estimate_search_t;

static void find_estimate(const accumulator_t *accumulator, void *data)
{
    estimate_search_t *search = data;
    bool is_in_domain = g_str_equal(accumulator->site->domain, UCSPROF_MESSAGE_DOMAIN);

    search->has_site[is_in_domain] = true;
    search->has_estimate[is_in_domain] |= accumulator->error != 0;
}

/* If no site has that domain, any site may be one that communicates. */
bool process_samples_messages(const process_t *process)
{
    estimate_search_t search = {};

    if (!process->is_sampled) {
        return false;
    }
    for (size_t i = 0; i < process->context_count; i++) {
        context_visit_accumulators(process->contexts[i], find_estimate, &search);
    }
    return search.has_estimate[search.has_site[true]];
}

ucsprof_message_t event_get_message(const event_t *event)
{
    ucsprof_message_t message;
    uint64_t poll_ticks;

    ucsprof_message_get(event->bytes, event->size, &message, &poll_ticks);
    return message;
}

/* A program's own ids may have any value, so the site's domain must agree. */
void request_get_envelope(const site_t *site, uint64_t param64, int32_t *peer, int32_t *tag)
{
    if (site->kind != UCS_PROFILE_TYPE_REQUEST_NEW ||
        !g_str_equal(site->domain, UCSPROF_MESSAGE_DOMAIN) ||
        !ucsprof_request_id_parse(param64, peer, tag)) {
        *peer = *tag = UCSPROF_NONE;
    }
}
