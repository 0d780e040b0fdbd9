/* The calls that move no data: initialization, MPI_Pcontrol, communicators and windows. */
#include "adapters/mpi/handlers.h"
#include "adapters/mpi/operations.h"
#include "adapters/mpi/sessions.h"

int handle_scope(call_t *call)
{
    int result;

    call_open(call, POSITION(call, target) ? call_get_target(call) : UCSPROF_NONE, UCSPROF_NONE);
    result = call_invoke(call);
    call_close(call, nullptr, 0);
    return result;
}

int handle_init(call_t *call)
{
    int result = handle_scope(call);
    bool has_session = POSITION(call, session) && result == MPI_SUCCESS;

    if (has_session) {
        sessions_add(call_read_handle(call, POSITION(call, session), 0, HANDLE_SESSION));
    }
    call_try_start(has_session);
    return result;
}

int handle_session_finalize(call_t *call)
{
    if (call_get_pointer(call, POSITION(call, session)) != nullptr) {
        sessions_remove(call_read_handle(call, POSITION(call, session), 0, HANDLE_SESSION));
    }
    return handle_scope(call);
}

/* The standard gives level 2 the meaning "flush", and the live file is always current. */
int handle_pcontrol(call_t *call)
{
    int level = call_get_int(call, POSITION(call, level));

    if (level == 0) {
        ucsprof_pause();
    } else if (level == 1) {
        ucsprof_resume();
    }
    return call_invoke(call);
}

static void register_result(const call_t *call)
{
    bool has_parent = call->function->variant != CREATE_UNRELATED;
    communicator_t *parent = has_parent ? call_acquire_communicator(call) : nullptr;

    if (POSITION(call, new_window)) {
        communicators_add_window(
            call_read_handle(call, POSITION(call, new_window), 0, HANDLE_WINDOW), parent);
    } else {
        (call->function->variant == CREATE_DUPLICATE ? communicators_add_duplicate
                                                     : communicators_add)(
            call_read_handle(call, POSITION(call, new_comm), 0, HANDLE_COMM), parent);
    }
    communicator_release(parent);
    if (POSITION(call, new_request)) {
        operation_create_for_call(
            call,
            &(ucsprof_message_t){.kind = NO_MESSAGE, .peer = UCSPROF_NONE, .tag = UCSPROF_NONE},
            nullptr);
    }
}

int handle_create(call_t *call)
{
    int result = handle_scope(call);

    if (result == MPI_SUCCESS) {
        register_result(call);
    }
    return result;
}

int handle_free(call_t *call)
{
    unsigned position = POSITION(call, comm) ?: POSITION(call, window);

    if (call_get_pointer(call, position) != nullptr) {
        communicators_remove(call_read_handle(call, position, 0,
                                              POSITION(call, comm) ? HANDLE_COMM : HANDLE_WINDOW));
    }
    return handle_scope(call);
}
