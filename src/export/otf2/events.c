/* Scopes and phases become regions, and messages become MPI events inside their call's region. */
#include "export/otf2/events.h"

typedef struct {
    definitions_t *definitions;
    OTF2_EvtWriter *writer;
    uint64_t time;           /* of the latest event */
    const site_t *innermost; /* the open scope at the latest message */
    const site_t *poll;      /* entered for a message without a BEGIN, and not left yet */
    exchange_t exchange;     /* of the latest message that has a record */
    uint64_t omitted_count;
} location_t;

static const struct {
    OTF2_CollectiveOp operation;
    OTF2_RegionRole role;
} collectives[] = {
    [UCSPROF_COLLECTIVE_BARRIER] = {OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER},
    [UCSPROF_COLLECTIVE_BROADCAST] = {OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL},
    [UCSPROF_COLLECTIVE_GATHER] = {OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE},
    [UCSPROF_COLLECTIVE_SCATTER] = {OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL},
    [UCSPROF_COLLECTIVE_ALLGATHER] = {OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL},
    [UCSPROF_COLLECTIVE_ALLTOALL] = {OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
    [UCSPROF_COLLECTIVE_REDUCE] = {OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE},
    [UCSPROF_COLLECTIVE_ALLREDUCE] = {OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL},
    [UCSPROF_COLLECTIVE_REDUCE_SCATTER] = {OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
                                           OTF2_REGION_ROLE_COLL_ALL2ALL},
    [UCSPROF_COLLECTIVE_SCAN] = {OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
    /* OTF2 has no neighborhood operations. */
    [UCSPROF_COLLECTIVE_NEIGHBOR] = {OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_OTHER},
};

/* libotf2 refuses a time that decreases. */
static uint64_t advance_time(location_t *location, uint64_t time)
{
    return location->time = MAX(location->time, time);
}

static void enter_region(location_t *location, const site_t *site, uint64_t time)
{
    OTF2_EvtWriter_Enter(location->writer, nullptr, advance_time(location, time),
                         definitions_get_region(location->definitions, site));
}

static void leave_region(location_t *location, const site_t *site, uint64_t time)
{
    OTF2_EvtWriter_Leave(location->writer, nullptr, advance_time(location, time),
                         definitions_get_region(location->definitions, site));
}

static void write_collective(location_t *location, const event_t *event,
                             const ucsprof_message_t *message)
{
    const process_t *process = event->context->process;
    size_t index = MIN(message->operation, G_N_ELEMENTS(collectives) - 1);
    OTF2_CommRef communicator =
        definitions_get_communicator(location->definitions, process, message);
    uint32_t root = definitions_get_rank(location->definitions, process, message->peer);

    if (message->request != 0) {
        OTF2_EvtWriter_NonBlockingCollectiveComplete(
            location->writer, nullptr, advance_time(location, event->time),
            collectives[index].operation, communicator, root, message->bytes,
            message->received_bytes, message->request);
        return;
    }
    definitions_set_role(location->definitions, event->site, collectives[index].role);
    OTF2_EvtWriter_MpiCollectiveBegin(location->writer, nullptr,
                                      advance_time(location, event->begin));
    OTF2_EvtWriter_MpiCollectiveEnd(location->writer, nullptr, advance_time(location, event->time),
                                    collectives[index].operation, communicator, root,
                                    message->bytes, message->received_bytes);
}

static void write_transfer(location_t *location, const event_t *event,
                           const ucsprof_message_t *message)
{
    const process_t *process = event->context->process;
    bool is_send = message->kind == UCSPROF_MESSAGE_SEND;
    uint32_t peer = definitions_get_rank(location->definitions, process, message->peer);
    uint64_t time = advance_time(location, is_send ? event->begin : event->time);
    OTF2_CommRef communicator;

    if (peer == OTF2_UNDEFINED_UINT32) {
        location->omitted_count++;
        return;
    }
    communicator = definitions_get_communicator(location->definitions, process, message);
    if (message->request != 0) {
        (is_send ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(
            location->writer, nullptr, time, peer, communicator, (uint32_t)message->tag,
            message->bytes, message->request);
    } else {
        definitions_set_role(location->definitions, event->site, OTF2_REGION_ROLE_POINT2POINT);
        (is_send ? OTF2_EvtWriter_MpiSend
                 : OTF2_EvtWriter_MpiRecv)(location->writer, nullptr, time, peer, communicator,
                                           (uint32_t)message->tag, message->bytes);
    }
}

static void write_message(location_t *location, const event_t *event)
{
    ucsprof_message_t message = event_get_message(event);
    exchange_t exchange = location->exchange;
    OTF2_EvtWriter *writer = location->writer;

    if (location->poll == nullptr && location->innermost != event->site) {
        enter_region(location, location->poll = event->site, event->begin);
    }
    if (message_kind_has_record(message.kind) && !exchange.is_included) {
        location->omitted_count += message.kind == UCSPROF_MESSAGE_SEND ||
                                   message.kind == UCSPROF_MESSAGE_RECEIVE ||
                                   message.kind == UCSPROF_MESSAGE_COLLECTIVE;
        return;
    }
    /* A viewer would look for the start of the request, so the operation becomes a blocking one. */
    if (message_kind_has_record(message.kind) && !exchange.has_start &&
        message.kind != UCSPROF_MESSAGE_SEND) {
        if (message.kind == UCSPROF_MESSAGE_SEND_COMPLETE) {
            return;
        }
        message.request = 0;
    }
    switch (message.kind) {
    case UCSPROF_MESSAGE_SEND:
    case UCSPROF_MESSAGE_RECEIVE:
        write_transfer(location, event, &message);
        break;
    case UCSPROF_MESSAGE_COLLECTIVE:
        write_collective(location, event, &message);
        break;
    case UCSPROF_MESSAGE_SEND_COMPLETE:
        OTF2_EvtWriter_MpiIsendComplete(writer, nullptr, advance_time(location, event->time),
                                        message.request);
        break;
    case UCSPROF_MESSAGE_RECEIVE_POST:
        OTF2_EvtWriter_MpiIrecvRequest(writer, nullptr, advance_time(location, event->begin),
                                       message.request);
        break;
    case UCSPROF_MESSAGE_COLLECTIVE_START:
        OTF2_EvtWriter_NonBlockingCollectiveRequest(
            writer, nullptr, advance_time(location, event->begin), message.request);
        break;
    case UCSPROF_MESSAGE_CANCEL:
        OTF2_EvtWriter_MpiRequestCancelled(writer, nullptr, advance_time(location, event->time),
                                           message.request);
        break;
    default:
        break;
    }
}

/* `open_sites` is the stack of entered regions. */
static void write_event(location_t *location, GPtrArray *open_sites, const event_t *event)
{
    const site_t *poll = location->poll;

    if (poll != nullptr && (event->kind != EVENT_MESSAGE || event->site != poll)) {
        bool ends_poll = event->kind == EVENT_SPAN && event->site == poll;

        leave_region(location, g_steal_pointer(&location->poll), ends_poll ? event->time : 0);
        if (ends_poll) {
            return;
        }
    }
    if (event->kind == EVENT_BEGIN) {
        g_ptr_array_add(open_sites, (void *)event->site);
        enter_region(location, event->site, event->time);
    } else if (event->kind == EVENT_END) {
        g_ptr_array_remove_index(open_sites, open_sites->len - 1);
        leave_region(location, event->site, event->time);
    } else if (event->kind == EVENT_MESSAGE) {
        location->innermost =
            open_sites->len > 0 ? open_sites->pdata[open_sites->len - 1] : nullptr;
        write_message(location, event);
    } else if (event->kind == EVENT_SPAN && event->site->kind == UCS_PROFILE_TYPE_SCOPE &&
               event->begin >= location->time) {
        enter_region(location, event->site, event->begin);
        leave_region(location, event->site, event->time);
    }
}

uint64_t write_location_events(const analysis_t *analysis, const thread_context_t *context,
                               const record_array_t *exchanges, definitions_t *definitions,
                               OTF2_EvtWriter *writer)
{
    g_auto(record_cursor_t) cursor = exchanges_create_cursor(exchanges, context);
    location_t location = {.definitions = definitions, .writer = writer};
    replay_options_t options = analysis_get_replay_options(analysis);
    g_autoptr(GPtrArray) open_sites = g_ptr_array_new();
    g_autoptr(replay_t) replay = nullptr;

    options.kinds = EVENTS_OF_SCOPES | EVENT_BIT(EVENT_MESSAGE) | EVENT_BIT(EVENT_SPAN);
    replay = replay_context(context, &options);
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_MESSAGE &&
            message_kind_has_record(event_get_message(event).kind)) {
            location.exchange = exchanges_take(&cursor, event);
        }
        if (analysis->is_site_selected[event->site->index]) {
            write_event(&location, open_sites, event);
        }
    }
    if (location.poll != nullptr) {
        leave_region(&location, location.poll, 0);
    }
    return location.omitted_count;
}
