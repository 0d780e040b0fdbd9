/* Decides whether a call is recorded, and passes it on to the MPI library. */
#include "adapters/mpi/call.h"

#include "adapters/mpi/call_cache.h"
#include "adapters/mpi/handlers.h"

ADAPTER_THREAD_LOCAL uintptr_t call_open_frame;
bool call_is_started;

bool call_try_start(bool has_session)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int thread_level = 0;

    if (!abi_load() || !(has_session || abi_has_world())) {
        return false;
    }
    pthread_mutex_lock(&mutex);
    if (!has_session) {
        abi.query_thread(&thread_level);
    }
    /* Each session has a thread level of its own. */
    if (!state_is_shared && (has_session || thread_level == abi.thread_multiple)) {
        call_cache_clear();
        state_is_shared = true;
    }
    if (!call_is_started) {
        communicators_init();
        __atomic_store_n(&call_is_started, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&mutex);
    return true;
}

static void bind_symbol(const binding_t *binding)
{
    void *next = abi_find_next(binding->symbol);

    if (next == nullptr) {
        /* As the dynamic linker would have done without the adapter. */
        adapter_warn("no loaded library defines this MPI function", binding->symbol);
        _exit(127);
    }
    if (adapter_is_enabled() && abi_load()) {
        abi_load_sentinels(binding->language);
    }
    __atomic_store_n(binding->next, next, __ATOMIC_RELEASE);
}

/* In mpi_f08, ierror is optional. */
int call_invoke_fortran(const binding_t *binding, word_t *arguments)
{
    word_t *argument = &arguments[binding->error_position];
    word_t given = *argument;
    int error = MPI_SUCCESS;

    *argument = given ?: (word_t)&error;
    call_pass_arguments(binding, arguments);
    *argument = given;
    return given ? *(const int *)given : error;
}

int call_dispatch(const binding_t *binding, word_t *arguments, void *return_address)
{
    handler_t *handler = binding->function->handler;

    if (__atomic_load_n(binding->next, __ATOMIC_ACQUIRE) == nullptr) {
        bind_symbol(binding);
    }
    if (!call_is_recordable() || (abi.is_standard && binding->language != LANGUAGE_C) ||
        !(__atomic_load_n(&call_is_started, __ATOMIC_ACQUIRE) || call_try_start(false) ||
          (handler == handle_init && abi_load()))) {
        return call_pass_arguments(binding, arguments);
    }
    CALL_DECLARE(call, binding, arguments, return_address);
    return CALL_RUN(handler(&call));
}
