/* Implements sessions.h. */
#include "adapters/mpi/sessions.h"

#include "adapters/mpi/state.h"

typedef struct session {
    handle_t handle;
    struct session *next;
} session_t;

/* It is held while a session is in use, so that no other thread finalizes that. Unlike the lock of
 * state.h, it is also taken before the thread level is known. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static session_t *sessions;

void sessions_add(handle_t session)
{
    session_t *added = state_allocate(1, sizeof(*added));

    if (added != nullptr) {
        pthread_mutex_lock(&mutex);
        *added = (session_t){session, sessions};
        sessions = added;
        pthread_mutex_unlock(&mutex);
    }
}

void sessions_remove(handle_t session)
{
    session_t **link = &sessions;
    session_t *removed;

    pthread_mutex_lock(&mutex);
    while (*link != nullptr && (*link)->handle != session) {
        link = &(*link)->next;
    }
    removed = *link;
    if (removed != nullptr) {
        *link = removed->next;
    }
    pthread_mutex_unlock(&mutex);
    state_free(removed);
}

bool sessions_get_world_group(void *group)
{
    bool has_group;

    if (abi_has_world()) {
        return abi.comm_group(abi.world, group) == MPI_SUCCESS;
    }
    pthread_mutex_lock(&mutex);
    has_group = sessions != nullptr &&
                abi.group_from_session_pset(sessions->handle, "mpi://WORLD", group) == MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return has_group;
}
