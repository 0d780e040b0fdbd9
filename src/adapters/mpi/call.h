/* One call of an MPI function, in any language: its arguments, and the steps that handlers share.
 */
#ifndef UCSPROF_ADAPTERS_MPI_CALL_H
#define UCSPROF_ADAPTERS_MPI_CALL_H

#include "adapters/mpi/channels.h"
#include "adapters/mpi/communicators.h"
#include "adapters/resolve/resolve.h"

#pragma GCC visibility push(hidden)

/* The parameters of a function, under the names that functions.h gives them. A member is
 * the parameter's position from 1, or 0 if the function has none. */
typedef struct {
    /* The data that is sent, or a function's only data. */
    uint8_t buffer, count, type, counts, types, partitions;
    uint8_t receive_buffer, receive_count, receive_type, receive_counts, receive_types;
    uint8_t destination, tag, source, receive_tag, root, target, op;
    uint8_t comm, new_comm, window, new_window, message, new_message, session;
    uint8_t new_request, persistent_request, requests, request_count;
    uint8_t status, statuses, flag, index, completed_count, indexes, level;
    /* No handler reads these. */
    uint8_t color, degrees, destinations, dimensions, displacements, file, group, info, key;
    uint8_t error_handler, remote_group;
    uint8_t lock_type, mode, name, offset, peer_comm, periods, receive_displacements, reorder, size;
    uint8_t source_weights, sources, target_count, target_type, unit, unused, weights;
} parameters_t;

typedef struct call call_t;

/* Calls call_invoke() once, records the call, and returns its result. */
typedef int handler_t(call_t *call);

typedef struct {
    callee_t scope;
    callee_t request; /* the NEW site of an operation that it creates */
    handler_t *handler;
    uint8_t variant; /* the handler defines its meaning */
    parameters_t parameters;
} function_t;

enum {
    BINDING_LARGE_COUNTS = 1, /* counts have 64 bits */
    BINDING_DESCRIPTORS = 2   /* a buffer is a CFI_cdesc_t, which starts with its address */
};

/* One exported symbol of a function. */
typedef struct {
    void **next; /* to the definition that it hides, which is nullptr before the first call */
    const function_t *function;
    const char *symbol;
    language_t language;
    uint8_t flags;
    uint8_t argument_count;
    uint8_t error_position; /* of Fortran's ierror, or 0 */
} binding_t;

/* A call passes on the first or the second number of arguments, whichever suffices. */
constexpr unsigned SHORT_ARGUMENT_COUNT = 7;
constexpr unsigned MAX_ARGUMENT_COUNT = 16;

struct call {
    const function_t *function;
    const binding_t *binding;
    word_t *arguments; /* by position; element 0 is 0 */
    void *return_address;
    language_t language;
    /* These are outside the struct, so that its address escapes nowhere in a specialized wrapper.
     */
    ucsprof_scope_t *token;
    status_storage_t *status;
};

/* The address of the frame of the thread's recorded call, or 0. A call from a lower address is
 * nested in that one: a Fortran binding calls the C function, or MPI-IO communicates. An address
 * serves better than a flag, which an exception or longjmp() from an error handler would leave set.
 */
ADAPTER_THREAD_LOCAL extern uintptr_t call_open_frame;

/* True once the adapter's tables are set up. */
extern bool call_is_started;

ADAPTER_INLINE bool call_is_nested(void)
{
    return (uintptr_t)__builtin_dwarf_cfa() < call_open_frame;
}

ADAPTER_INLINE bool call_is_recordable(void)
{
    return !call_is_nested() && adapter_is_enabled();
}

/* Declares the call_t `call`. */
#define CALL_DECLARE(call, binding, arguments, return_address)                        \
    ucsprof_scope_t call##_token;                                                     \
    status_storage_t call##_status;                                                   \
    call_t call = {(binding)->function, binding,       arguments,     return_address, \
                   (binding)->language, &call##_token, &call##_status}

/* Evaluates `expression`, which records a call, so that calls inside it are nested. */
#define CALL_RUN(expression)                                \
    ({                                                      \
        call_open_frame = (uintptr_t)__builtin_dwarf_cfa(); \
        int result_ = (expression);                         \
        call_open_frame = 0;                                \
        result_;                                            \
    })

/* The entry point of every wrapper. */
int call_dispatch(const binding_t *binding, word_t *arguments, void *return_address);

/* Starts recording if MPI is initialized, or if a session has just been added. Returns true if
 * calls are being recorded. */
bool call_try_start(bool has_session);

/* The callee ignores the arguments beyond its own, as the calling conventions allow. */
ADAPTER_INLINE int call_pass_arguments(const binding_t *binding, const word_t *a)
{
    typedef word_t w;
    void *next = __atomic_load_n(binding->next, __ATOMIC_RELAXED);

    if (binding->argument_count <= SHORT_ARGUMENT_COUNT) {
        return ((int (*)(w, w, w, w, w, w, w))next)(a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    }
    return ((int (*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w))next)(
        a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
        a[15], a[16]);
}

int call_invoke_fortran(const binding_t *binding, word_t *arguments);

/* Calls the MPI library, and returns its error code. */
ADAPTER_INLINE int call_invoke(const call_t *call)
{
    return call->binding->error_position != 0 ? call_invoke_fortran(call->binding, call->arguments)
                                              : call_pass_arguments(call->binding, call->arguments);
}

/* --- Arguments --- */

#define POSITION(call, name) ((call)->function->parameters.name)

ADAPTER_INLINE void *call_get_pointer(const call_t *call, unsigned position)
{
    return (void *)call->arguments[position];
}

ADAPTER_INLINE int call_get_int(const call_t *call, unsigned position)
{
    return call->language == LANGUAGE_C ? (int)call->arguments[position]
                                        : *(const int *)call_get_pointer(call, position);
}

ADAPTER_INLINE int64_t call_get_int64(const call_t *call, unsigned position)
{
    return call->language == LANGUAGE_C ? (int64_t)call->arguments[position]
                                        : *(const int64_t *)call_get_pointer(call, position);
}

ADAPTER_INLINE int64_t call_get_count(const call_t *call, unsigned position)
{
    return call->binding->flags & BINDING_LARGE_COUNTS ? call_get_int64(call, position)
                                                       : call_get_int(call, position);
}

/* Reads element `index` of the array of counts at `position`. */
ADAPTER_INLINE int64_t call_read_count(const call_t *call, unsigned position, size_t index)
{
    return call->binding->flags & BINDING_LARGE_COUNTS
               ? ((const int64_t *)call_get_pointer(call, position))[index]
               : ((const int *)call_get_pointer(call, position))[index];
}

/* Reads element `index` of the array of handles at `position`, or an output handle. */
ADAPTER_INLINE handle_t call_read_handle(const call_t *call, unsigned position, size_t index,
                                         handle_kind_t kind)
{
    const void *handles = call_get_pointer(call, position);

    return call->language == LANGUAGE_C ? abi_read_handle(handles, index)
                                        : abi_convert_handle(kind, ((const int *)handles)[index]);
}

/* Returns a handle that C passes by value. */
ADAPTER_INLINE handle_t call_get_handle(const call_t *call, unsigned position, handle_kind_t kind)
{
    if (call->language != LANGUAGE_C) {
        return call_read_handle(call, position, 0, kind);
    }
    return abi.is_mpich ? (uint32_t)call->arguments[position] : call->arguments[position];
}

/* Returns the bytes of a count and a datatype. Only a call that has succeeded has valid ones. */
ADAPTER_INLINE uint64_t call_get_bytes(const call_t *call, unsigned count_position,
                                       unsigned type_position)
{
    return abi_get_bytes(call_get_count(call, count_position),
                         call_get_handle(call, type_position, HANDLE_TYPE));
}

ADAPTER_INLINE communicator_t *call_acquire_communicator(const call_t *call)
{
    return communicator_acquire(call_get_handle(call, POSITION(call, comm), HANDLE_COMM));
}

/* Returns the world rank of the `target` in the `window`. */
ADAPTER_INLINE int32_t call_get_target(const call_t *call)
{
    communicator_t *communicator =
        communicator_acquire_window(call_get_handle(call, POSITION(call, window), HANDLE_WINDOW));
    int32_t peer = communicator_translate(communicator, call_get_int(call, POSITION(call, target)));

    communicator_release(communicator);
    return peer < 0 ? UCSPROF_NONE : peer;
}

ADAPTER_INLINE bool call_creates_request(const call_t *call)
{
    return (POSITION(call, new_request) | POSITION(call, persistent_request)) != 0;
}

/* Returns the `status` argument, after replacing MPI_STATUS_IGNORE with call->status. */
ADAPTER_INLINE const void *call_require_status(const call_t *call)
{
    word_t *status = &call->arguments[POSITION(call, status)];

    if (*status == abi.sentinels[call->language].status_ignore) {
        *call->status = (status_storage_t){};
        *status = (word_t)call->status;
    }
    return (const void *)*status;
}

/* --- Recording --- */

ADAPTER_INLINE ucsprof_site_t *call_get_site(const call_t *call)
{
    return resolve_call_site(&call->function->scope, call->return_address);
}

/* Call it before call_open() for each message that the call will have. */
ADAPTER_INLINE void call_time_if_selected(const call_t *call, const ucsprof_message_t *message)
{
    if (ucsprof_is_sampling()) {
        bool is_selected;

        state_lock();
        is_selected = channels_is_selected(message);
        state_unlock();
        if (is_selected) {
            ucsprof_message_select(call_get_site(call));
        }
    }
}

ADAPTER_INLINE void call_open(call_t *call, int32_t peer, int32_t tag)
{
    *call->token = ucsprof_message_open(call_get_site(call), call->token, peer, tag);
}

ADAPTER_INLINE void call_close(call_t *call, const ucsprof_message_t *messages, size_t count)
{
    ucsprof_message_close(call->token, messages, count);
}

#pragma GCC visibility pop

#endif
