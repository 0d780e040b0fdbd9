/* The handlers of sends and receives, inline, so that a wrapper can specialize them for its
 * function. What can wait is done after the library's call, so that it does not delay the message.
 */
#ifndef UCSPROF_ADAPTERS_MPI_POINT_TO_POINT_H
#define UCSPROF_ADAPTERS_MPI_POINT_TO_POINT_H

#include "adapters/mpi/channels.h"
#include "adapters/mpi/operations.h"

/* Returns a message with the envelope in the arguments at the two positions. */
ADAPTER_INLINE ucsprof_message_t make_message(const call_t *call, ucsprof_message_kind_t kind,
                                              const communicator_t *communicator,
                                              unsigned peer_position, unsigned tag_position)
{
    int tag = call_get_int(call, tag_position);

    return (ucsprof_message_t){
        .kind = kind,
        .peer = communicator_translate(communicator, call_get_int(call, peer_position)),
        .tag = tag == abi.any_tag ? UCSPROF_ANY : tag,
        .communicator = communicator ? communicator->id : 0};
}

ADAPTER_INLINE uint64_t get_partitioned_bytes(const call_t *call)
{
    return abi_get_bytes(call_get_int64(call, POSITION(call, count)) *
                             call_get_int(call, POSITION(call, partitions)),
                         call_get_handle(call, POSITION(call, type), HANDLE_TYPE));
}

ADAPTER_INLINE uint64_t get_bytes(const call_t *call)
{
    return POSITION(call, partitions)
               ? get_partitioned_bytes(call)
               : call_get_bytes(call, POSITION(call, count), POSITION(call, type));
}

/* A receive that fails because its buffer is too small still consumes a message. */
ADAPTER_INLINE bool has_received(int result)
{
    int error_class;

    return __builtin_expect(result == MPI_SUCCESS, 1) ||
           (abi.error_class(result, &error_class) == MPI_SUCCESS &&
            error_class == abi.truncation_error);
}

/* As operation_create_for_call(). An operation with MPI_PROC_NULL is a request without messages. */
ADAPTER_INLINE bool create_operation(const call_t *call, ucsprof_message_t *message,
                                     communicator_t *communicator)
{
    call_t copy =
        *call; /* if `call` escaped, its constant fields would be reloaded after each call */

    message->kind = message->peer == UCSPROF_NONE ? NO_MESSAGE : message->kind;
    return operation_create_for_call(&copy, message, communicator);
}

ADAPTER_INLINE int handle_send_inline(call_t *call)
{
    communicator_t *communicator = call_acquire_communicator(call);
    ucsprof_message_t message = make_message(call, UCSPROF_MESSAGE_SEND, communicator,
                                             POSITION(call, destination), POSITION(call, tag));
    bool has_message = false;
    int result;

    call_time_if_selected(call, &message);
    call_open(call, message.peer, message.tag);
    result = call_invoke(call);
    if (result == MPI_SUCCESS) {
        message.bytes = get_bytes(call);
        if (call_creates_request(call)) {
            has_message = create_operation(call, &message, nullptr);
        } else if (message.peer >= 0) {
            channels_assign_sequence(&message);
            has_message = true;
        }
    }
    call_close(call, &message, has_message);
    communicator_release(communicator);
    return result;
}

/* Makes the call, whose scope is open. Returns true if *message is to be recorded. */
ADAPTER_INLINE bool invoke_receive(call_t *call, communicator_t *communicator,
                                   ucsprof_message_t *message, int *result)
{
    const void *status;

    if (call_creates_request(call)) {
        *result = call_invoke(call);
        if (*result != MPI_SUCCESS) {
            return false;
        }
        message->kind = UCSPROF_MESSAGE_RECEIVE_POST;
        message->bytes =
            POSITION(call, receive_count)
                ? call_get_bytes(call, POSITION(call, receive_count), POSITION(call, receive_type))
                : get_bytes(call);
        /* MPICH leaves the status of MPI_Isendrecv and of a partitioned receive unset. */
        return create_operation(
            call, message,
            POSITION(call, destination) || POSITION(call, partitions) ? nullptr : communicator);
    }
    status = call_require_status(call);
    message->post_order = operations_count_post();
    *result = call_invoke(call);
    return has_received(*result) && message_read_status(message, communicator, status);
}

ADAPTER_INLINE int handle_receive_inline(call_t *call)
{
    communicator_t *communicator = call_acquire_communicator(call);
    ucsprof_message_t message = make_message(call, UCSPROF_MESSAGE_RECEIVE, communicator,
                                             POSITION(call, source), POSITION(call, receive_tag));
    int result;

    call_time_if_selected(call, &message);
    call_open(call, message.peer, message.tag);
    call_close(call, &message, invoke_receive(call, communicator, &message, &result));
    communicator_release(communicator);
    return result;
}

#endif
