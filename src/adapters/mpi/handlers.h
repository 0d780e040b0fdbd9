/* The handlers that functions.h names. A function with a `new_request` or a `persistent_request`
 * has the same handler as its blocking form. */
#ifndef UCSPROF_ADAPTERS_MPI_HANDLERS_H
#define UCSPROF_ADAPTERS_MPI_HANDLERS_H

#include "adapters/mpi/call.h"

#pragma GCC visibility push(hidden)

/* management.c */
handler_t handle_scope;
handler_t handle_init;
handler_t handle_session_finalize;
handler_t handle_pcontrol;
handler_t handle_create; /* a communicator or a window; the variant is one of these: */
enum {
    CREATE_FROM_PARENT, /* all members of the new one pass the same `comm` */
    CREATE_DUPLICATE,
    CREATE_UNRELATED
};
handler_t handle_free;

/* point_to_point.c */
handler_t handle_send;
handler_t handle_receive;
handler_t handle_exchange;
handler_t handle_probe;
handler_t handle_matched_receive;

/* completion.c */
handler_t handle_start;
handler_t handle_wait;
handler_t handle_test;
handler_t handle_poll; /* a test that completes nothing */
handler_t handle_cancel;
handler_t handle_request_free;

/* collectives.c; the variant is a ucsprof_collective_t, or one of these: */
enum {
    NEIGHBOR_ALLGATHER = UCSPROF_COLLECTIVE_NEIGHBOR,
    NEIGHBOR_ALLTOALL
};
handler_t handle_collective;

/* transfers.c; the variant of the first has these bits: */
enum {
    RMA_PUTS = 1,
    RMA_GETS = 2
};
handler_t handle_rma;
handler_t handle_io;

#pragma GCC visibility pop

#endif
