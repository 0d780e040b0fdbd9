/* Sends, receives and probes. */
#include "adapters/mpi/point_to_point.h"

#include "adapters/mpi/handlers.h"

int handle_send(call_t *call)
{
    return handle_send_inline(call);
}

int handle_receive(call_t *call)
{
    return handle_receive_inline(call);
}

int handle_exchange(call_t *call)
{
    communicator_t *communicator = call_acquire_communicator(call);
    ucsprof_message_t messages[] = {make_message(call, UCSPROF_MESSAGE_SEND, communicator,
                                                 POSITION(call, destination), POSITION(call, tag)),
                                    make_message(call, UCSPROF_MESSAGE_RECEIVE, communicator,
                                                 POSITION(call, source),
                                                 POSITION(call, receive_tag))};
    const ucsprof_message_t *awaited = &messages[messages[1].peer != UCSPROF_NONE];
    bool has_receive;
    bool has_send;
    int result;

    call_time_if_selected(call, &messages[0]);
    call_time_if_selected(call, &messages[1]);
    call_open(call, awaited->peer, awaited->tag);
    has_receive = invoke_receive(call, communicator, &messages[1], &result);
    has_send = messages[0].peer >= 0 && has_received(result);
    if (has_send) {
        messages[0].bytes = get_bytes(call);
        channels_assign_sequence(&messages[0]);
    }
    call_close(call, &messages[!has_send], has_send + has_receive);
    communicator_release(communicator);
    return result;
}

int handle_probe(call_t *call)
{
    communicator_t *communicator = call_acquire_communicator(call);
    ucsprof_message_t message = make_message(call, UCSPROF_MESSAGE_PROBE, communicator,
                                             POSITION(call, source), POSITION(call, receive_tag));
    const int *flag = call_get_pointer(call, POSITION(call, flag));
    ucsprof_site_t *site = call_get_site(call);
    const void *status = call_require_status(call);
    uint64_t start = 0;
    bool has_message;
    int result;

    if (flag != nullptr) {
        start = ucsprof_poll_start(site);
    } else {
        call_open(call, message.peer, message.tag);
    }
    result = call_invoke(call);
    has_message = result == MPI_SUCCESS && (flag == nullptr || *flag) &&
                  message_read_status(&message, communicator, status);
    /* Until MPI_Mrecv, the matched message is an inactive operation. */
    if (has_message && POSITION(call, new_message)) {
        operation_create_for_probe(
            call_read_handle(call, POSITION(call, new_message), 0, HANDLE_MESSAGE), &message,
            communicator);
    }
    if (flag != nullptr) {
        ucsprof_poll_stop(site, start, &message, has_message);
    } else {
        call_close(call, &message, has_message);
    }
    communicator_release(communicator);
    return result;
}

int handle_matched_receive(call_t *call)
{
    operation_t *probe =
        call_get_pointer(call, POSITION(call, message))
            ? operation_take((operation_key_t){
                  .handle = call_read_handle(call, POSITION(call, message), 0, HANDLE_MESSAGE),
                  .serial = UINT64_MAX})
            : nullptr;
    ucsprof_message_t message = {
        .kind = UCSPROF_MESSAGE_RECEIVE, .peer = UCSPROF_NONE, .tag = UCSPROF_NONE};
    communicator_t *communicator = nullptr;
    int result;

    if (probe != nullptr) {
        message.peer = probe->message.peer;
        message.tag = probe->message.tag;
        message.communicator = probe->message.communicator;
        communicator = communicator_retain(probe->communicator);
        operation_destroy(probe);
    }
    call_open(call, message.peer, message.tag);
    call_close(call, &message, invoke_receive(call, communicator, &message, &result));
    communicator_release(communicator);
    return result;
}
