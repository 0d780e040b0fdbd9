/* Collective operations. A rank's bytes are those that its buffers contribute and receive, whatever
 * algorithm moves them. Arguments that the standard calls insignificant at a rank are never read.
 */
#include "adapters/mpi/channels.h"
#include "adapters/mpi/handlers.h"
#include "adapters/mpi/operations.h"

/* The positions of the arguments that describe one buffer. It has `count` or `counts`, and `type`
 * or `types`. */
typedef struct {
    const call_t *call;
    uint8_t buffer, count, counts, type, types;
} buffer_t;

typedef struct {
    uint64_t sent;
    uint64_t received;
} amounts_t;

static bool is_in_place(const buffer_t *buffer)
{
    const call_t *call = buffer->call;
    word_t address = call->arguments[buffer->buffer];

    if (call->binding->flags & BINDING_DESCRIPTORS) {
        address = *(const word_t *)address;
    }
    return address == abi.sentinels[call->language].in_place;
}

/* Returns the bytes of the block for the peer `index`. */
static uint64_t get_block_bytes(const buffer_t *buffer, int index)
{
    const call_t *call = buffer->call;
    int64_t count = buffer->counts ? call_read_count(call, buffer->counts, index)
                                   : call_get_count(call, buffer->count);

    if (count <= 0) {
        return 0;
    }
    return abi_get_bytes(count, buffer->types
                                    ? call_read_handle(call, buffer->types, index, HANDLE_TYPE)
                                    : call_get_handle(call, buffer->type, HANDLE_TYPE));
}

static uint64_t get_total_bytes(const buffer_t *buffer, int block_count)
{
    const call_t *call = buffer->call;
    uint64_t bytes = 0;
    int64_t count = 0;

    if (!buffer->counts) {
        return block_count > 0 ? block_count * get_block_bytes(buffer, 0) : 0;
    }
    for (int i = 0; i < block_count; i++) {
        if (buffer->types) {
            bytes += get_block_bytes(buffer, i);
        } else {
            count += call_read_count(call, buffer->counts, i);
        }
    }
    return buffer->types ? bytes
                         : abi_get_bytes(count, call_get_handle(call, buffer->type, HANDLE_TYPE));
}

/* What one rank does in an operation with a root. */
typedef struct {
    bool is_root;
    bool is_member; /* it has a block of its own */
} role_t;

static role_t get_role(const call_t *call, const communicator_t *communicator)
{
    int root = call_get_int(call, POSITION(call, root));

    return communicator->is_inter ? (role_t){root == abi.root, root >= 0}
                                  : (role_t){root == communicator->rank, true};
}

/* For a gather: `block` is sent, and the root receives `all`. A scatter swaps the two. */
static amounts_t get_gather_amounts(const buffer_t *block, const buffer_t *all,
                                    const communicator_t *communicator, role_t role)
{
    amounts_t amounts = {.received =
                             role.is_root ? get_total_bytes(all, communicator->peer_count) : 0};

    if (role.is_member) {
        amounts.sent = role.is_root && is_in_place(block) ? get_block_bytes(all, communicator->rank)
                                                          : get_block_bytes(block, 0);
    }
    return amounts;
}

static amounts_t get_neighbor_amounts(const buffer_t *send, const buffer_t *receive,
                                      const communicator_t *communicator)
{
    const call_t *call = send->call;
    handle_t comm = call_get_handle(call, POSITION(call, comm), HANDLE_COMM);
    int topology = 0;
    int in_degree = 0;
    int out_degree = 0;
    int is_weighted;

    abi.topo_test(comm, &topology);
    if (topology == abi.distributed_graph_topology) {
        abi.dist_graph_neighbors_count(comm, &in_degree, &out_degree, &is_weighted);
    } else if (topology == abi.cartesian_topology) {
        abi.cartdim_get(comm, &in_degree);
        out_degree = in_degree *= 2;
    } else {
        abi.graph_neighbors_count(comm, communicator->rank, &in_degree);
        out_degree = in_degree;
    }
    return (amounts_t){
        get_total_bytes(send, call->function->variant == NEIGHBOR_ALLGATHER ? 1 : out_degree),
        get_total_bytes(receive, in_degree)};
}

static amounts_t get_amounts(const call_t *call, const communicator_t *communicator)
{
    const parameters_t *at = &call->function->parameters;
    const buffer_t send = {call, at->buffer, at->count, at->counts, at->type, at->types};
    const buffer_t receive = {call,
                              at->receive_buffer,
                              at->receive_count,
                              at->receive_counts,
                              at->receive_type,
                              at->receive_types};
    role_t role = at->root ? get_role(call, communicator) : (role_t){true, true};
    uint64_t bytes;
    amounts_t amounts;

    switch (call->function->variant) {
    case UCSPROF_COLLECTIVE_BARRIER:
        return (amounts_t){};
    case UCSPROF_COLLECTIVE_BROADCAST:
        bytes = role.is_root || role.is_member ? get_block_bytes(&send, 0) : 0;
        return role.is_root ? (amounts_t){.sent = bytes} : (amounts_t){.received = bytes};
    case UCSPROF_COLLECTIVE_GATHER:
    case UCSPROF_COLLECTIVE_ALLGATHER:
        return get_gather_amounts(&send, &receive, communicator, role);
    case UCSPROF_COLLECTIVE_SCATTER:
        amounts = get_gather_amounts(&receive, &send, communicator, role);
        return (amounts_t){amounts.received, amounts.sent};
    case UCSPROF_COLLECTIVE_ALLTOALL:
        bytes = get_total_bytes(&receive, communicator->peer_count);
        return (amounts_t){
            is_in_place(&send) ? bytes : get_total_bytes(&send, communicator->peer_count), bytes};
    case UCSPROF_COLLECTIVE_REDUCE_SCATTER:
        return (amounts_t){get_total_bytes(&send, communicator->local_size),
                           get_block_bytes(&send, communicator->rank)};
    case NEIGHBOR_ALLGATHER:
    case NEIGHBOR_ALLTOALL:
        return get_neighbor_amounts(&send, &receive, communicator);
    default: /* the reductions */
        bytes = role.is_root || role.is_member ? get_block_bytes(&send, 0) : 0;
        return (amounts_t){role.is_member ? bytes : 0, role.is_root ? bytes : 0};
    }
}

static int32_t get_root(const call_t *call, const communicator_t *communicator)
{
    int root = POSITION(call, root) ? call_get_int(call, POSITION(call, root)) : abi.proc_null;

    return root == abi.root ? world_communicator.rank : communicator_translate(communicator, root);
}

int handle_collective(call_t *call)
{
    communicator_t *communicator = call_acquire_communicator(call);
    uint8_t variant = call->function->variant;
    ucsprof_message_t message = {
        .kind = UCSPROF_MESSAGE_COLLECTIVE,
        .operation = variant == NEIGHBOR_ALLTOALL ? UCSPROF_COLLECTIVE_NEIGHBOR : variant,
        .peer = get_root(call, communicator),
        .tag = UCSPROF_NONE,
        .communicator = communicator ? communicator->id : 0};
    bool has_message;
    int result;

    call_time_if_selected(call, &message);
    call_open(call, UCSPROF_NONE, UCSPROF_NONE);
    result = call_invoke(call);
    has_message = result == MPI_SUCCESS && communicator != nullptr;
    if (has_message) {
        amounts_t amounts = get_amounts(call, communicator);

        message.bytes = amounts.sent;
        message.received_bytes = amounts.received;
        message.member_count = communicator->member_count;
        message.member_index = communicator->member_index;
        if (call_creates_request(call)) {
            message.kind = UCSPROF_MESSAGE_COLLECTIVE_START;
            has_message = operation_create_for_call(call, &message, nullptr);
        } else {
            channels_assign_sequence(&message);
        }
    }
    call_close(call, &message, has_message);
    communicator_release(communicator);
    return result;
}
