/* Non-blocking and persistent operations, by request handle. An active one is a profiler request.
 *
 * Two operations can have one handle. Both libraries return a shared handle for a send that is
 * complete at once, and a thread can get a handle that another thread's wait has just freed. */
#ifndef UCSPROF_ADAPTERS_MPI_OPERATIONS_H
#define UCSPROF_ADAPTERS_MPI_OPERATIONS_H

#include "adapters/mpi/call.h"
#include "adapters/mpi/channels.h"

#pragma GCC visibility push(hidden)

/* The kind of an operation's message if it has none, as in file I/O. */
constexpr uint16_t NO_MESSAGE = UINT16_MAX;

typedef struct operation {
    map_entry_t by_handle;
    map_entry_t by_variable; /* used if is_shared */
    /* What its start records: a SEND, RECEIVE_POST or COLLECTIVE_START. While it is active, it has
     * a `request`. */
    ucsprof_message_t message;
    communicator_t *communicator; /* a reference, for a receive's status; else nullptr */
    ucsprof_site_t *site;
    const void *variable; /* where the program first stored the handle */
    uint64_t serial;      /* increases in the order of creation */
    uint32_t index;       /* unique among the existing operations */
    bool is_persistent;
    bool is_shared; /* another operation has had its handle at the same time */
    bool is_awaited;
    bool is_cancelling;
    struct operation *next_free;
} operation_t;

/* Identifies the operation that a call means. */
typedef struct {
    handle_t handle;
    const void *variable; /* that the program passed the handle in */
    uint64_t serial;      /* of the newest operation before the call, or UINT64_MAX */
} operation_key_t;

extern uint64_t operations_post_count;

/* Returns the post_order for a receive that is posted now. */
static inline uint64_t operations_count_post(void)
{
    return state_is_shared ? __atomic_add_fetch(&operations_post_count, 1, __ATOMIC_RELAXED)
                           : ++operations_post_count;
}

/* Returns the serial of the newest operation. */
uint64_t operations_get_serial(void);

/* Creates the operation of a `call` that has stored a new request, and starts it unless it is
 * persistent. It takes its own reference to `communicator`. Returns true if *message is then to be
 * recorded. */
bool operation_create_for_call(const call_t *call, ucsprof_message_t *message,
                               communicator_t *communicator);

/* Creates an inactive operation for the MPI_Message `handle`. */
void operation_create_for_probe(handle_t handle, const ucsprof_message_t *message,
                                communicator_t *communicator);

/* The functions that take a key do nothing if no operation has it. Those that return true have set
 * *message to one to record. */

/* Starts a persistent operation, whose handle is now `new_handle`. */
bool operation_restart(operation_key_t key, handle_t new_handle, ucsprof_message_t *message);

/* Ends the first stage of the request, and sets *peer and *tag. Returns true if the message is
 * selected: see channels_is_selected(). */
bool operation_await(operation_key_t key, int32_t *peer, int32_t *tag);

/* The same result for the next start of a persistent operation. */
bool operation_is_next_selected(operation_key_t key);

void operation_cancel(operation_key_t key);

/* Ends the request, and destroys the operation unless it is persistent. `status` may be nullptr. */
bool operation_complete(operation_key_t key, const void *status, ucsprof_message_t *message);

/* Removes the operation from the tables and returns it, or nullptr. The caller destroys it. */
operation_t *operation_take(operation_key_t key);

/* Ends the request of a taken `operation` if that is active, and frees it. */
void operation_destroy(operation_t *operation);

/* The same for MPI_Request_free. An active receive still takes a message of its channel, so later
 * ones get the right sequence numbers, unless it has a wildcard. */
void operation_free(operation_t *operation);

/* Sets the peer, tag, bytes and sequence of a RECEIVE or a PROBE. Returns false if there was no
 * message, as from MPI_PROC_NULL. */
ADAPTER_INLINE bool message_read_status(ucsprof_message_t *message,
                                        const communicator_t *communicator, const void *status)
{
    status_t contents = abi_read_status(status);

    message->peer = communicator_translate(communicator, contents.source);
    message->tag = contents.tag;
    message->bytes = contents.bytes;
    if (message->peer < 0) {
        return false;
    }
    channels_assign_sequence(message);
    return true;
}

#pragma GCC visibility pop

#endif
