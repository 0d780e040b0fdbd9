/* Implements operations.h. An operation is in the tables only while no thread is changing it,
 * unless it is persistent: the program never uses such a request in two threads at once. */
#include "adapters/mpi/operations.h"

#include "adapters/mpi/wildcards.h"

uint64_t operations_post_count;

static handle_map_t by_handle;
static handle_map_t by_variable;
static operation_t *free_list;
static uint32_t allocated_count;
static uint64_t latest_serial;

/* --- Profiler requests --- */

typedef enum {
    STAGE_AWAITED, /* an event; the others end the request */
    STAGE_COMPLETED,
    STAGE_CANCELLED,
    STAGE_FREED,
    STAGE_COUNT
} stage_t;

/* Does nothing if `request` is 0. */
static void record_stage(uint64_t request, stage_t stage)
{
    static const char *const names[STAGE_COUNT] = {
        [STAGE_AWAITED] = "MPI request awaited",
        [STAGE_COMPLETED] = "MPI request completed",
        [STAGE_CANCELLED] = "MPI request cancelled",
        [STAGE_FREED] = "MPI request freed",
    };
    static ucsprof_site_t *sites[STAGE_COUNT];
    ucsprof_site_t *site = __atomic_load_n(&sites[stage], __ATOMIC_ACQUIRE);

    if (request == 0) {
        return;
    }
    if (site == nullptr) {
        site = ucsprof_site(stage == STAGE_AWAITED ? UCS_PROFILE_TYPE_REQUEST_EVENT
                                                   : UCS_PROFILE_TYPE_REQUEST_FREE,
                            names[stage], nullptr, 0, nullptr, UCSPROF_MESSAGE_DOMAIN);
        __atomic_store_n(&sites[stage], site, __ATOMIC_RELEASE);
    }
    ucsprof_record(site, 0, request);
}

static bool has_known_channel(const ucsprof_message_t *message)
{
    return message->peer >= 0 && message->tag >= 0;
}

static bool start_operation(operation_t *operation, ucsprof_message_t *message)
{
    ucsprof_message_t *own = &operation->message;
    uint64_t bytes = own->bytes ?: own->received_bytes;

    own->request = ucsprof_message_request(own->peer, own->tag, operation->index);
    ucsprof_record(operation->site, bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX,
                   own->request);
    if (own->kind == UCSPROF_MESSAGE_RECEIVE_POST) {
        own->post_order = operations_count_post();
        own->sequence = 0;
        /* The reader cannot renumber a sample of the receives by their post_order. */
        if (ucsprof_is_sampling()) {
            if (has_known_channel(own)) {
                channels_assign_sequence(own);
            }
            wildcards_note_post(own);
        }
    } else if (own->kind != NO_MESSAGE) {
        channels_assign_sequence(own);
    }
    *message = *own;
    return own->kind != NO_MESSAGE;
}

/* --- The tables. These need the lock. --- */

static void mark_shared(operation_t *operation)
{
    if (!operation->is_shared) {
        operation->is_shared = true;
        handle_map_insert(&by_variable, &operation->by_variable, (handle_t)operation->variable);
    }
}

static void insert_operation(operation_t *operation, handle_t handle)
{
    operation_t *other = (operation_t *)handle_map_find(&by_handle, handle);

    operation->is_shared = operation->is_awaited = operation->is_cancelling = false;
    if (other != nullptr) {
        mark_shared(other);
        mark_shared(operation);
    }
    operation->serial = latest_serial + 1;
    __atomic_store_n(&latest_serial, operation->serial, __ATOMIC_RELAXED);
    handle_map_insert(&by_handle, &operation->by_handle, handle);
}

static void remove_operation(operation_t *operation)
{
    handle_map_remove(&by_handle, &operation->by_handle);
    if (operation->is_shared) {
        handle_map_remove(&by_variable, &operation->by_variable);
    }
}

/* If the program has copied the handle to another variable, the newest operation from before the
 * call stands in. Complete sends are interchangeable, and a reused handle's is the right one. */
static operation_t *find_shared(operation_t *newest, operation_key_t key)
{
    map_entry_t *entry = handle_map_find(&by_variable, (handle_t)key.variable);
    operation_t *stored =
        entry ? (operation_t *)(void *)((char *)entry - offsetof(operation_t, by_variable))
              : nullptr;

    if (stored != nullptr && stored->by_handle.handle == key.handle &&
        stored->serial <= key.serial) {
        return stored;
    }
    for (entry = &newest->by_handle; entry != nullptr;
         entry = handle_map_find_from(entry->next, key.handle)) {
        if (((operation_t *)entry)->serial <= key.serial) {
            return (operation_t *)entry;
        }
    }
    return newest;
}

static operation_t *find_operation(operation_key_t key)
{
    operation_t *newest = (operation_t *)handle_map_find(&by_handle, key.handle);

    if (newest != nullptr && newest->is_shared) {
        return find_shared(newest, key);
    }
    return newest != nullptr && newest->serial <= key.serial ? newest : nullptr;
}

/* Takes back the sequence number, if any, of a `receive` that is cancelled. No later receive of its
 * channel can have completed, because the message would have matched this one. */
static void release_sequence(ucsprof_message_t *receive)
{
    uint64_t *count = receive->sequence != 0 ? channels_get_count(receive) : nullptr;
    uint64_t later_count = count ? *count - receive->sequence : 0;

    for (size_t i = 0; later_count > 0 && i <= by_handle.mask; i++) {
        for (map_entry_t *entry = by_handle.buckets ? by_handle.buckets[i] : by_handle.first_bucket;
             entry != nullptr; entry = entry->next) {
            ucsprof_message_t *other = &((operation_t *)entry)->message;

            if (other->kind == UCSPROF_MESSAGE_RECEIVE_POST &&
                other->sequence > receive->sequence &&
                other->communicator == receive->communicator && other->peer == receive->peer &&
                other->tag == receive->tag) {
                other->sequence--;
                later_count--;
            }
        }
    }
    if (count != nullptr) {
        --*count;
    }
    receive->sequence = 0;
}

/* --- Creation --- */

uint64_t operations_get_serial(void)
{
    return __atomic_load_n(&latest_serial, __ATOMIC_RELAXED);
}

static operation_t *allocate_operation(const ucsprof_message_t *message,
                                       communicator_t *communicator)
{
    operation_t *operation;

    state_lock();
    operation = free_list;
    if (operation != nullptr) {
        free_list = operation->next_free;
    } else if ((operation = state_allocate(1, sizeof(*operation))) != nullptr) {
        operation->index = allocated_count++;
    }
    state_unlock();
    if (operation != nullptr) {
        operation->message = *message;
        operation->communicator = communicator_retain(communicator);
        operation->variable = nullptr;
        operation->is_persistent = false;
    }
    return operation;
}

static void publish_operation(operation_t *operation, handle_t handle)
{
    state_lock();
    insert_operation(operation, handle);
    state_unlock();
}

bool operation_create_for_call(const call_t *call, ucsprof_message_t *message,
                               communicator_t *communicator)
{
    unsigned position = POSITION(call, new_request) ?: POSITION(call, persistent_request);
    operation_t *operation = allocate_operation(message, communicator);
    bool has_message;

    if (operation == nullptr) {
        return false;
    }
    operation->site = resolve_call_site(&call->function->request, call->return_address);
    operation->is_persistent = POSITION(call, persistent_request) != 0;
    operation->variable = call_get_pointer(call, position);
    has_message = !operation->is_persistent && start_operation(operation, message);
    publish_operation(operation, call_read_handle(call, position, 0, HANDLE_REQUEST));
    return has_message;
}

void operation_create_for_probe(handle_t handle, const ucsprof_message_t *message,
                                communicator_t *communicator)
{
    operation_t *operation = allocate_operation(message, communicator);

    if (operation != nullptr) {
        publish_operation(operation, handle);
    }
}

operation_t *operation_take(operation_key_t key)
{
    operation_t *operation;

    state_lock();
    operation = find_operation(key);
    if (operation != nullptr) {
        remove_operation(operation);
    }
    state_unlock();
    return operation;
}

void operation_destroy(operation_t *operation)
{
    record_stage(operation->message.request, STAGE_FREED);
    communicator_release(operation->communicator);
    state_lock();
    operation->next_free = free_list;
    free_list = operation;
    state_unlock();
}

/* --- Progress --- */

static void cancel_receive(ucsprof_message_t *receive)
{
    state_lock();
    release_sequence(receive);
    state_unlock();
}

void operation_free(operation_t *operation)
{
    ucsprof_message_t *message = &operation->message;

    if (message->request != 0 && message->kind == UCSPROF_MESSAGE_RECEIVE_POST) {
        if (operation->is_cancelling) {
            cancel_receive(message);
        } else if (message->sequence == 0 && has_known_channel(message)) {
            channels_assign_sequence(message);
        }
    }
    operation_destroy(operation);
}

bool operation_restart(operation_key_t key, handle_t new_handle, ucsprof_message_t *message)
{
    operation_t *operation = operation_take(key);
    bool has_message;

    if (operation == nullptr) {
        return false;
    }
    has_message = operation->is_persistent && start_operation(operation, message);
    publish_operation(operation, new_handle);
    return has_message;
}

bool operation_await(operation_key_t key, int32_t *peer, int32_t *tag)
{
    operation_t *operation;
    uint64_t request = 0;
    bool is_selected = false;

    state_lock();
    operation = find_operation(key);
    if (operation != nullptr) {
        request = operation->is_awaited ? 0 : operation->message.request;
        operation->is_awaited = true;
        *peer = operation->message.peer;
        *tag = operation->message.tag;
        is_selected = channels_is_selected(&operation->message);
    }
    /* Under the lock, because another thread may complete an operation whose handle is shared. */
    record_stage(request, STAGE_AWAITED);
    state_unlock();
    return is_selected;
}

bool operation_is_next_selected(operation_key_t key)
{
    const operation_t *operation;
    bool is_selected = false;

    state_lock();
    operation = find_operation(key);
    if (operation != nullptr) {
        ucsprof_message_t next = operation->message;

        next.sequence = 0;
        is_selected = channels_is_selected(&next);
    }
    state_unlock();
    return is_selected;
}

void operation_cancel(operation_key_t key)
{
    operation_t *operation;

    state_lock();
    operation = find_operation(key);
    if (operation != nullptr) {
        operation->is_cancelling = true;
    }
    state_unlock();
}

static bool complete_unnumbered_receive(const operation_t *operation, const void *status,
                                        ucsprof_message_t *message)
{
    if (!message_read_status(message, operation->communicator, status)) {
        return false;
    }
    if (!has_known_channel(&operation->message) && ucsprof_is_sampling()) {
        wildcards_note_completion(message,
                                  __atomic_load_n(&operations_post_count, __ATOMIC_RELAXED));
    }
    return true;
}

static bool make_completion(const operation_t *operation, const void *status,
                            ucsprof_message_t *message)
{
    switch (message->kind) {
    case UCSPROF_MESSAGE_SEND:
        message->kind = UCSPROF_MESSAGE_SEND_COMPLETE;
        return true;
    case UCSPROF_MESSAGE_COLLECTIVE_START:
        message->kind = UCSPROF_MESSAGE_COLLECTIVE;
        return true;
    case UCSPROF_MESSAGE_RECEIVE_POST:
        message->kind = UCSPROF_MESSAGE_RECEIVE;
        status = operation->communicator != nullptr ? status : nullptr;
        if (message->sequence != 0) {
            message->bytes = status ? abi_read_status(status).bytes : message->bytes;
            return true;
        }
        if (status != nullptr) {
            return complete_unnumbered_receive(operation, status, message);
        }
        if (!has_known_channel(message)) {
            return false;
        }
        channels_assign_sequence(message);
        return true;
    default:
        return false;
    }
}

bool operation_complete(operation_key_t key, const void *status, ucsprof_message_t *message)
{
    bool has_message = false;
    operation_t *operation;
    bool is_cancelling;

    state_lock();
    operation = find_operation(key);
    is_cancelling = operation != nullptr && operation->is_cancelling;
    if (operation != nullptr && !operation->is_persistent) {
        remove_operation(operation);
    }
    state_unlock();
    if (operation == nullptr) {
        return false;
    }
    if (operation->message.request != 0) {
        /* The status of any other operation may have this field unset. */
        bool is_cancelled =
            is_cancelling && status != nullptr && abi_read_status(status).is_cancelled;

        if (is_cancelled && operation->message.kind == UCSPROF_MESSAGE_RECEIVE_POST) {
            cancel_receive(&operation->message);
        }
        *message = operation->message;
        if (is_cancelled) {
            has_message = message->kind != NO_MESSAGE;
            message->kind = UCSPROF_MESSAGE_CANCEL;
        } else {
            has_message = make_completion(operation, status, message);
        }
        record_stage(operation->message.request, is_cancelled ? STAGE_CANCELLED : STAGE_COMPLETED);
        operation->message.request = 0;
    }
    if (!operation->is_persistent) {
        operation_destroy(operation);
    }
    return has_message;
}
