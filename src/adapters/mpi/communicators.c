/* An id is a hash of the parent's id, of the members, and of an ordinal: the lowest that gives an
 * id that is not in use. All members create and free such communicators in one order, so they find
 * the same ordinal. A program that creates and frees one in a loop reuses its id. */
#include "adapters/mpi/communicators.h"

#include "adapters/mpi/call_cache.h"
#include "adapters/mpi/sessions.h"

constexpr uint64_t ID_MASK = (UINT64_C(1) << 48) - 1;

/* A handle's reference to a communicator. */
typedef struct {
    map_entry_t by_handle;
    map_entry_t by_id; /* unused for a window */
    bool is_window;
    communicator_t *communicator;
} registration_t;

communicator_t world_communicator;

/* Windows and communicators never have equal handles. */
static handle_map_t by_handle;
static handle_map_t by_id;

/* --- Members --- */

typedef struct {
    int size;
    int *world_ranks; /* allocated */
    uint64_t hash;
} group_t;

/* Returns false if there is no memory, or `comm` is invalid. */
static bool read_group(int (*get_group)(handle_t, void *), handle_t comm, group_t *group)
{
    handle_t handles[2] = {};
    int *ranks;

    if (get_group(comm, &handles[0]) != MPI_SUCCESS) {
        return false;
    }
    if (!sessions_get_world_group(&handles[1])) {
        abi.group_free(&handles[0]);
        return false;
    }
    abi.group_size(abi_read_handle(&handles[0], 0), &group->size);
    ranks = state_allocate(group->size, sizeof(*ranks));
    group->world_ranks = ranks ? state_allocate(group->size, sizeof(*ranks)) : nullptr;
    if (group->world_ranks != nullptr) {
        for (int i = 0; i < group->size; i++) {
            ranks[i] = i;
        }
        abi.group_translate_ranks(abi_read_handle(&handles[0], 0), group->size, ranks,
                                  abi_read_handle(&handles[1], 0), group->world_ranks);
        for (int i = 0; i < group->size; i++) {
            int *rank = &group->world_ranks[i];

            *rank = *rank == MPI_UNDEFINED ? UCSPROF_NONE : *rank;
            group->hash = state_hash(group->hash + 1, (uint32_t)*rank);
        }
    }
    state_free(ranks);
    abi.group_free(&handles[0]);
    abi.group_free(&handles[1]);
    return group->world_ranks != nullptr;
}

/* Both sides put first the group whose first member has the lower world rank. */
static void join_groups(communicator_t *communicator, const group_t *local, const group_t *remote)
{
    bool is_local_first = local->world_ranks[0] < remote->world_ranks[0];

    communicator->member_count += remote->size;
    communicator->member_index += is_local_first ? 0 : remote->size;
    communicator->member_hash = local->hash + remote->hash;
}

static communicator_t *create_communicator(handle_t comm)
{
    group_t local = {};
    group_t remote = {};
    communicator_t *communicator = nullptr;
    int is_inter = 0;

    if (abi.comm_test_inter(comm, &is_inter) == MPI_SUCCESS &&
        read_group(abi.comm_group, comm, &local) &&
        (!is_inter || read_group(abi.comm_remote_group, comm, &remote)) &&
        (communicator = state_allocate(1, sizeof(*communicator))) != nullptr) {
        group_t *peers = is_inter ? &remote : &local;

        abi.comm_rank(comm, &communicator->rank);
        communicator->is_inter = is_inter;
        communicator->member_hash = local.hash;
        communicator->member_count = communicator->local_size = local.size;
        communicator->member_index = communicator->rank;
        if (is_inter) {
            join_groups(communicator, &local, &remote);
        }
        communicator->peer_count = peers->size;
        communicator->world_ranks = peers->world_ranks;
        peers->world_ranks = nullptr;
    }
    state_free(local.world_ranks);
    state_free(remote.world_ranks);
    return communicator;
}

static communicator_t *copy_communicator(const communicator_t *source)
{
    communicator_t *copy = state_allocate(1, sizeof(*copy));

    if (copy == nullptr) {
        return nullptr;
    }
    state_lock();
    *copy = *source;
    state_unlock();
    copy->reference_count = 0;
    if (source->world_ranks != nullptr) {
        copy->world_ranks = state_allocate(source->peer_count, sizeof(int));
        if (copy->world_ranks == nullptr) {
            state_free(copy);
            return nullptr;
        }
        memcpy(copy->world_ranks, source->world_ranks, source->peer_count * sizeof(int));
    }
    return copy;
}

/* --- References --- */

void communicators_init(void)
{
    communicator_t *world = &world_communicator;
    handle_t group = 0;

    if (sessions_get_world_group(&group)) {
        abi.group_rank(abi_read_handle(&group, 0), &world->rank);
        abi.group_size(abi_read_handle(&group, 0), &world->local_size);
        abi.group_free(&group);
    }
    world->member_count = world->peer_count = world->local_size;
    world->member_index = world->rank;
}

communicator_t *communicator_retain(communicator_t *communicator)
{
    if (communicator != &world_communicator && communicator != nullptr) {
        state_lock();
        communicator->reference_count++;
        state_unlock();
    }
    return communicator;
}

void communicator_release_slow(communicator_t *communicator)
{
    bool is_last;

    state_lock();
    is_last = --communicator->reference_count == 0;
    state_unlock();
    if (is_last) {
        state_free(communicator->world_ranks);
        state_free(communicator);
    }
}

static communicator_t *acquire_registered(handle_t handle)
{
    const registration_t *registration;
    communicator_t *communicator;

    state_lock();
    registration = (registration_t *)handle_map_find(&by_handle, handle);
    communicator = registration ? registration->communicator : nullptr;
    if (communicator != nullptr) {
        communicator->reference_count++;
    }
    state_unlock();
    return communicator;
}

/* MPI_COMM_SELF, and a communicator from a function that has no wrapper, is registered at its first
 * use. */
communicator_t *communicator_acquire_slow(handle_t comm)
{
    communicator_t *communicator = acquire_registered(comm);

    if (communicator == nullptr && comm != abi.null_comm && comm != 0) {
        communicators_add(comm, nullptr);
        communicator = acquire_registered(comm);
    }
    return communicator;
}

communicator_t *communicator_acquire_window(handle_t window)
{
    return acquire_registered(window);
}

/* --- Handles --- */

void communicators_remove(handle_t handle)
{
    registration_t *registration;

    state_lock();
    registration = (registration_t *)handle_map_find(&by_handle, handle);
    if (registration != nullptr) {
        handle_map_remove(&by_handle, &registration->by_handle);
        if (!registration->is_window) {
            handle_map_remove(&by_id, &registration->by_id);
        }
    }
    state_unlock();
    if (registration != nullptr) {
        call_cache_clear();
        communicator_release(registration->communicator);
        state_free(registration);
    }
}

static uint64_t find_unused_id(uint64_t seed)
{
    for (uint64_t ordinal = 1;; ordinal++) {
        uint64_t id = state_hash(state_hash(seed, ordinal), 0) & ID_MASK;

        if (id != 0 && handle_map_find(&by_id, id) == nullptr) {
            return id;
        }
    }
}

/* `communicator` may be nullptr. Unless `is_window`, it is new and gets its id here. */
static void register_handle(handle_t handle, communicator_t *communicator,
                            const communicator_t *parent, bool is_window)
{
    registration_t *registration;

    /* The handle is still registered if a library has freed it through a PMPI function. */
    communicators_remove(handle);
    if (communicator_retain(communicator) == nullptr) {
        return;
    }
    registration = state_allocate(1, sizeof(*registration));
    if (registration == nullptr) {
        communicator_release(communicator);
        return;
    }
    *registration = (registration_t){.is_window = is_window, .communicator = communicator};
    state_lock();
    if (!is_window) {
        communicator->id =
            find_unused_id(state_hash(communicator->member_hash, parent ? parent->id : UINT64_MAX));
        handle_map_insert(&by_id, &registration->by_id, communicator->id);
    }
    handle_map_insert(&by_handle, &registration->by_handle, handle);
    state_unlock();
}

void communicators_add(handle_t comm, const communicator_t *parent)
{
    if (comm != abi.null_comm) {
        register_handle(comm, create_communicator(comm), parent, false);
    }
}

void communicators_add_duplicate(handle_t comm, const communicator_t *parent)
{
    register_handle(comm, parent ? copy_communicator(parent) : nullptr, parent, false);
}

void communicators_add_window(handle_t window, communicator_t *communicator)
{
    register_handle(window, communicator, nullptr, true);
}
