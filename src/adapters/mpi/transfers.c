/* One-sided calls and file I/O: transfers in which no other rank makes a matching call. */
#include "adapters/mpi/handlers.h"
#include "adapters/mpi/operations.h"

static void create_request(const call_t *call, int32_t peer, uint64_t bytes)
{
    if (POSITION(call, new_request)) {
        operation_create_for_call(
            call,
            &(ucsprof_message_t){
                .kind = NO_MESSAGE, .peer = peer, .tag = UCSPROF_NONE, .bytes = bytes},
            nullptr);
    }
}

/* The atomic operations have no count, and one type for both directions. */
static uint64_t get_rma_bytes(const call_t *call, unsigned count_position, unsigned type_position)
{
    return abi_get_bytes(count_position ? call_get_count(call, count_position) : 1,
                         call_get_handle(call, type_position ?: POSITION(call, type), HANDLE_TYPE));
}

static size_t make_rma_messages(const call_t *call, int32_t peer, ucsprof_message_t *messages)
{
    bool only_reads = call->function->variant & RMA_GETS && POSITION(call, op) &&
                      call_get_handle(call, POSITION(call, op), HANDLE_OP) == abi.no_op;
    size_t count = 0;

    if (call->function->variant & RMA_PUTS && !only_reads) {
        messages[count++] = (ucsprof_message_t){
            .kind = UCSPROF_MESSAGE_PUT,
            .peer = peer,
            .tag = UCSPROF_NONE,
            .bytes = get_rma_bytes(call, POSITION(call, count), POSITION(call, type))};
    }
    if (call->function->variant & RMA_GETS) {
        messages[count++] =
            (ucsprof_message_t){.kind = UCSPROF_MESSAGE_GET,
                                .peer = peer,
                                .tag = UCSPROF_NONE,
                                .bytes = get_rma_bytes(call, POSITION(call, receive_count),
                                                       POSITION(call, receive_type))};
    }
    return count;
}

int handle_rma(call_t *call)
{
    int32_t peer = call_get_target(call);
    ucsprof_message_t messages[2];
    size_t count = 0;
    int result;

    call_open(call, peer, UCSPROF_NONE);
    result = call_invoke(call);
    if (result == MPI_SUCCESS) {
        count = peer >= 0 ? make_rma_messages(call, peer, messages) : 0;
        create_request(call, peer, count > 0 ? messages[count - 1].bytes : 0);
    }
    call_close(call, messages, count);
    return result;
}

/* A blocking call has the bytes that it transferred, which are fewer at the end of a file. Any
 * other has those that it asked for. */
int handle_io(call_t *call)
{
    const void *status = POSITION(call, status) ? call_require_status(call) : nullptr;
    int result;

    call_open(call, UCSPROF_NONE, UCSPROF_NONE);
    result = call_invoke(call);
    if (result == MPI_SUCCESS) {
        uint64_t bytes = call_get_bytes(call, POSITION(call, count), POSITION(call, type));

        if (status != nullptr && bytes > 0 && abi_read_status(status).bytes < bytes) {
            bytes = abi_read_status(status).bytes;
        }
        if (*call->token != 0 && bytes > 0) {
            ucsprof_volume(bytes);
        }
        create_request(call, UCSPROF_NONE, bytes);
    }
    call_close(call, nullptr, 0);
    return result;
}
