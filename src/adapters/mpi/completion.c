/* The calls that take requests: start, wait, test, cancel and free. */
#include "adapters/mpi/handlers.h"
#include "adapters/mpi/operations.h"

/* Calls with more requests allocate their arrays. */
constexpr size_t STACK_REQUEST_COUNT = 16;

/* The requests of one call, and the messages that it records. */
typedef struct {
    const call_t *call;
    size_t count;
    uint64_t serial;   /* of the newest operation before the call */
    handle_t *handles; /* as they were before the call */
    ucsprof_message_t *messages;
    size_t message_count;
    const char *statuses;
    void *allocation; /* or nullptr */

    handle_t stack_handles[STACK_REQUEST_COUNT];
    ucsprof_message_t stack_messages[STACK_REQUEST_COUNT];
    status_storage_t stack_statuses[STACK_REQUEST_COUNT];
} batch_t;

static const void *get_variable(const call_t *call, size_t index)
{
    size_t size = call->language == LANGUAGE_C && !abi.is_mpich ? sizeof(handle_t) : sizeof(int);

    return (const char *)call_get_pointer(call, POSITION(call, requests)) + index * size;
}

static handle_t read_request(const call_t *call, size_t index)
{
    return call_read_handle(call, POSITION(call, requests), index, HANDLE_REQUEST);
}

static size_t get_request_count(const call_t *call)
{
    int count =
        POSITION(call, request_count) ? call_get_int(call, POSITION(call, request_count)) : 1;

    return count > 0 && call_get_pointer(call, POSITION(call, requests)) != nullptr ? count : 0;
}

/* Saves the handles, and makes the call return statuses. Without memory, the batch is empty. */
static void batch_init(batch_t *batch, call_t *call)
{
    status_storage_t *storage = batch->stack_statuses;
    word_t *statuses = &call->arguments[POSITION(call, statuses)];

    batch->call = call;
    batch->count = get_request_count(call);
    batch->serial = operations_get_serial();
    batch->handles = batch->stack_handles;
    batch->messages = batch->stack_messages;
    batch->message_count = 0;
    batch->allocation = nullptr;
    if (batch->count > STACK_REQUEST_COUNT) {
        /* A call that completes one request needs only the handles. */
        size_t result_count = POSITION(call, index) ? 1 : batch->count;

        batch->allocation = state_allocate_uninitialized(
            batch->count * sizeof(handle_t) +
            result_count * (sizeof(ucsprof_message_t) + sizeof(status_storage_t)));
        if (batch->allocation == nullptr) {
            batch->count = 0;
            return;
        }
        batch->handles = batch->allocation;
        batch->messages = (ucsprof_message_t *)(batch->handles + batch->count);
        storage = (status_storage_t *)(batch->messages + result_count);
    }
    for (size_t i = 0; i < batch->count; i++) {
        batch->handles[i] = read_request(call, i);
    }
    if (POSITION(call, statuses) && *statuses == abi.sentinels[call->language].statuses_ignore) {
        *statuses = (word_t)storage;
    }
    batch->statuses = POSITION(call, status) ? call_require_status(call) : (const char *)*statuses;
}

static void batch_clear(batch_t *batch)
{
    if (batch->allocation != nullptr) {
        state_free(batch->allocation);
    }
}

static operation_key_t get_key(const batch_t *batch, size_t index)
{
    return (operation_key_t){batch->handles[index], get_variable(batch->call, index),
                             batch->serial};
}

/* `status_index` is SIZE_MAX if the status is unknown. */
static void complete_request(batch_t *batch, size_t index, size_t status_index)
{
    const void *status =
        status_index < batch->count ? batch->statuses + status_index * abi.status_size : nullptr;

    if (index < batch->count) {
        batch->message_count += operation_complete(get_key(batch, index), status,
                                                   &batch->messages[batch->message_count]);
    }
}

/* Fortran counts from 1, but MPICH before 4.1 leaves the indexes of mpi_f08 as they are in C. The
 * request with the right index has been freed, unless it is persistent. */
static size_t convert_index(const batch_t *batch, int index)
{
    static bool is_f08_zero_based;
    const call_t *call = batch->call;

    if (call->language == LANGUAGE_C || index < 0) {
        return (size_t)index;
    }
    if (call->language == LANGUAGE_F08 && abi.is_mpich) {
        if (index == 0 || ((size_t)index < batch->count &&
                           read_request(call, index - 1) == batch->handles[index - 1] &&
                           read_request(call, index) != batch->handles[index])) {
            __atomic_store_n(&is_f08_zero_based, true, __ATOMIC_RELAXED);
        }
        index += __atomic_load_n(&is_f08_zero_based, __ATOMIC_RELAXED);
    }
    return (size_t)index - 1;
}

/* After an error, a request is complete if the library has freed it. */
static void complete_freed_requests(batch_t *batch)
{
    const call_t *call = batch->call;
    bool has_index = POSITION(call, index) || POSITION(call, indexes);

    for (size_t i = 0; i < batch->count; i++) {
        if (read_request(call, i) != batch->handles[i] &&
            (!POSITION(call, index) || batch->message_count == 0)) {
            complete_request(batch, i, has_index ? SIZE_MAX : i);
        }
    }
}

static void complete_requests(batch_t *batch, int result)
{
    const call_t *call = batch->call;
    const int *flag = call_get_pointer(call, POSITION(call, flag));
    const int *index = call_get_pointer(call, POSITION(call, index));
    const int *indexes = call_get_pointer(call, POSITION(call, indexes));
    const int *completed_count = call_get_pointer(call, POSITION(call, completed_count));

    if (result != MPI_SUCCESS) {
        complete_freed_requests(batch);
    } else if (batch->count == 0 || (flag != nullptr && !*flag)) {
        return;
    } else if (index != nullptr) {
        complete_request(batch, convert_index(batch, *index), 0);
    } else if (completed_count != nullptr) {
        for (int i = 0; i < *completed_count; i++) {
            complete_request(batch, convert_index(batch, indexes[i]), i);
        }
    } else {
        for (size_t i = 0; i < batch->count; i++) {
            complete_request(batch, i, i);
        }
    }
}

int handle_wait(call_t *call)
{
    /* A loop of MPI_Waitany would look up every request in each call. */
    bool awaits_all = !POSITION(call, index) && !POSITION(call, indexes);
    int32_t peer = UCSPROF_NONE;
    int32_t tag = UCSPROF_NONE;
    batch_t batch;
    int result;

    batch_init(&batch, call);
    for (size_t i = 0; awaits_all && i < batch.count; i++) {
        if (operation_await(get_key(&batch, i), &peer, &tag)) {
            ucsprof_message_select(call_get_site(call));
        }
    }
    call_open(call, batch.count == 1 ? peer : UCSPROF_NONE, tag);
    result = call_invoke(call);
    complete_requests(&batch, result);
    call_close(call, batch.messages, batch.message_count);
    batch_clear(&batch);
    return result;
}

int handle_test(call_t *call)
{
    ucsprof_site_t *site = call_get_site(call);
    batch_t batch;
    uint64_t start;
    int result;

    batch_init(&batch, call);
    start = ucsprof_poll_start(site);
    result = call_invoke(call);
    complete_requests(&batch, result);
    ucsprof_poll_stop(site, start, batch.messages, batch.message_count);
    batch_clear(&batch);
    return result;
}

int handle_poll(call_t *call)
{
    ucsprof_site_t *site = call_get_site(call);
    uint64_t start = ucsprof_poll_start(site);
    int result = call_invoke(call);

    ucsprof_poll_stop(site, start, nullptr, 0);
    return result;
}

int handle_start(call_t *call)
{
    batch_t batch;
    int result;

    batch_init(&batch, call);
    for (size_t i = 0; ucsprof_is_sampling() && i < batch.count; i++) {
        if (operation_is_next_selected(get_key(&batch, i))) {
            ucsprof_message_select(call_get_site(call));
        }
    }
    call_open(call, UCSPROF_NONE, UCSPROF_NONE);
    result = call_invoke(call);
    for (size_t i = 0; i < batch.count && result == MPI_SUCCESS; i++) {
        /* Open MPI replaces a buffered send's request if the library is still using it. */
        batch.message_count += operation_restart(get_key(&batch, i), read_request(call, i),
                                                 &batch.messages[batch.message_count]);
    }
    call_close(call, batch.messages, batch.message_count);
    batch_clear(&batch);
    return result;
}

static operation_key_t get_only_key(const call_t *call)
{
    return (operation_key_t){get_request_count(call) > 0 ? read_request(call, 0) : 0,
                             call_get_pointer(call, POSITION(call, requests)), UINT64_MAX};
}

int handle_cancel(call_t *call)
{
    operation_cancel(get_only_key(call));
    return handle_scope(call);
}

int handle_request_free(call_t *call)
{
    operation_t *operation = operation_take(get_only_key(call));

    if (operation != nullptr) {
        operation_free(operation);
    }
    return handle_scope(call);
}
