/* Translates the ranks of communicators and windows to those of MPI_COMM_WORLD, and gives each
 * communicator an id on which its members agree without communicating. */
#ifndef UCSPROF_ADAPTERS_MPI_COMMUNICATORS_H
#define UCSPROF_ADAPTERS_MPI_COMMUNICATORS_H

#include "adapters/mpi/handle_map.h"

#include <ucsprof/message.h>

#pragma GCC visibility push(hidden)

/* Only `reference_count` changes after its creation. */
typedef struct {
    uint64_t id;
    uint64_t member_hash;
    size_t reference_count;
    bool is_inter;
    int rank;       /* in the local group */
    int local_size; /* of that group */
    int peer_count; /* the size of the remote group, or else local_size */
    /* An intercommunicator's members are those of both groups. */
    uint32_t member_count;
    uint32_t member_index;
    int *world_ranks; /* of the peers; nullptr if they equal their indexes */
} communicator_t;

extern communicator_t world_communicator;

/* Call it once, after MPI_Init or MPI_Session_init. */
void communicators_init(void);

communicator_t *communicator_acquire_slow(handle_t comm);
void communicator_release_slow(communicator_t *communicator);

/* Returns a new reference to the communicator of `comm`, or nullptr if that is null or there is no
 * memory. */
static inline communicator_t *communicator_acquire(handle_t comm)
{
    return __builtin_expect(comm == abi.world, 1) ? &world_communicator
                                                  : communicator_acquire_slow(comm);
}

/* The same for the communicator that `window` was created on. */
communicator_t *communicator_acquire_window(handle_t window);

/* These two accept nullptr. The first returns its argument. */
communicator_t *communicator_retain(communicator_t *communicator);

static inline void communicator_release(communicator_t *communicator)
{
    if (communicator != &world_communicator && communicator != nullptr) {
        communicator_release_slow(communicator);
    }
}

/* Registers the new handle `comm`. `parent` is the communicator on which all its members have
 * created it, or nullptr. */
void communicators_add(handle_t comm, const communicator_t *parent);

/* The same for a duplicate. It makes no MPI call, as MPI_Comm_idup requires. */
void communicators_add_duplicate(handle_t comm, const communicator_t *parent);

void communicators_add_window(handle_t window, communicator_t *communicator);

/* Forgets a communicator's or a window's handle. Call it before MPI can reuse the handle. */
void communicators_remove(handle_t handle);

/* Returns the world rank of the peer `rank`, UCSPROF_ANY for MPI_ANY_SOURCE, and UCSPROF_NONE for
 * MPI_PROC_NULL, for a process of another job, or if `communicator` is nullptr. */
static inline int32_t communicator_translate(const communicator_t *communicator, int rank)
{
    if (communicator == nullptr || (unsigned)rank >= (unsigned)communicator->peer_count) {
        return communicator != nullptr && rank == abi.any_source ? UCSPROF_ANY : UCSPROF_NONE;
    }
    return communicator->world_ranks ? communicator->world_ranks[rank] : rank;
}

#pragma GCC visibility pop

#endif
