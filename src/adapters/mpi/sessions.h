/* The open MPI sessions. Without MPI_Init, they are the only source of world ranks. */
#ifndef UCSPROF_ADAPTERS_MPI_SESSIONS_H
#define UCSPROF_ADAPTERS_MPI_SESSIONS_H

#include "adapters/mpi/abi.h"

#pragma GCC visibility push(hidden)

void sessions_add(handle_t session);
void sessions_remove(handle_t session);

/* Stores a new handle of the group of all ranks in *group, which the caller frees. Returns false if
 * neither a session nor MPI_COMM_WORLD exists. It may be another session's than the group that it
 * is compared with, which Open MPI and MPICH allow. */
bool sessions_get_world_group(void *group);

#pragma GCC visibility pop

#endif
