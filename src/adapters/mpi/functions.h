/* The table of MPI functions. wrappers.c includes it once, and defines its macros.
 *
 * An entry has the C name without MPI_, that name in lowercase, the handler, the handler's variant,
 * and the C parameters in order, under their names in parameters_t.
 *
 * FUNCTION       has no data buffer.
 * DATA_FUNCTION  has one, and so also has bindings with large counts.
 * HOT_FUNCTION   is a DATA_FUNCTION whose C wrapper has its own copy of the handler, and caches its
 *                calls. In place of the variant, it has the direction of its message.
 * COLLECTIVE     has a blocking, a non-blocking and a persistent form, and no handler.
 * FILE_ACCESS    has a blocking and a non-blocking form. */

/* clang-format off */

/* --- Initialization. The first ones differ between the languages. --- */

DESCRIPTION(Init, init, 0, unused)
C_BINDING(Init, argc, argv)
FORTRAN_BINDINGS(Init, init, error)
DESCRIPTION(Init_thread, init, 0, unused)
C_BINDING(Init_thread, argc, argv, required, provided)
FORTRAN_BINDINGS(Init_thread, init_thread, required, provided, error)
DESCRIPTION(Finalize, scope, 0, unused)
C_BINDING(Finalize, unused)
FORTRAN_BINDINGS(Finalize, finalize, error)
DESCRIPTION(Pcontrol, pcontrol, 0, level)
C_BINDING(Pcontrol, level)
WRAPPER(mpi_pcontrol_, Pcontrol, LANGUAGE_FORTRAN, 0, 0, level)
WRAPPER(mpi_pcontrol_f08_, Pcontrol, LANGUAGE_F08, 0, 0, level, error)

FUNCTION(Session_init, session_init, init, 0, info, error_handler, session)
FUNCTION(Session_finalize, session_finalize, session_finalize, 0, session)

/* --- Point-to-point --- */

#define SEND    buffer, count, type, destination, tag, comm
#define RECEIVE buffer, count, type, source, receive_tag, comm
#define EXCHANGE \
    buffer, count, type, destination, tag, \
    receive_buffer, receive_count, receive_type, source, receive_tag, comm
#define REPLACE buffer, count, type, destination, tag, source, receive_tag, comm

HOT_FUNCTION(Send, send, send, DIRECTION_OUT, SEND)
DATA_FUNCTION(Bsend, bsend, send, 0, SEND)
DATA_FUNCTION(Ssend, ssend, send, 0, SEND)
DATA_FUNCTION(Rsend, rsend, send, 0, SEND)
DATA_FUNCTION(Isend, isend, send, 0, SEND, new_request)
DATA_FUNCTION(Ibsend, ibsend, send, 0, SEND, new_request)
DATA_FUNCTION(Issend, issend, send, 0, SEND, new_request)
DATA_FUNCTION(Irsend, irsend, send, 0, SEND, new_request)
DATA_FUNCTION(Send_init, send_init, send, 0, SEND, persistent_request)
DATA_FUNCTION(Bsend_init, bsend_init, send, 0, SEND, persistent_request)
DATA_FUNCTION(Ssend_init, ssend_init, send, 0, SEND, persistent_request)
DATA_FUNCTION(Rsend_init, rsend_init, send, 0, SEND, persistent_request)
DATA_FUNCTION(Psend_init, psend_init, send, 0,
              buffer, partitions, count, type, destination, tag, comm, info, persistent_request)

HOT_FUNCTION(Recv, recv, receive, DIRECTION_IN, RECEIVE, status)
DATA_FUNCTION(Irecv, irecv, receive, 0, RECEIVE, new_request)
DATA_FUNCTION(Recv_init, recv_init, receive, 0, RECEIVE, persistent_request)
DATA_FUNCTION(Precv_init, precv_init, receive, 0,
              buffer, partitions, count, type, source, receive_tag, comm, info, persistent_request)

DATA_FUNCTION(Sendrecv, sendrecv, exchange, 0, EXCHANGE, status)
DATA_FUNCTION(Sendrecv_replace, sendrecv_replace, exchange, 0, REPLACE, status)
DATA_FUNCTION(Isendrecv, isendrecv, exchange, 0, EXCHANGE, new_request)
DATA_FUNCTION(Isendrecv_replace, isendrecv_replace, exchange, 0, REPLACE, new_request)

FUNCTION(Probe, probe, probe, 0, source, receive_tag, comm, status)
FUNCTION(Iprobe, iprobe, probe, 0, source, receive_tag, comm, flag, status)
FUNCTION(Mprobe, mprobe, probe, 0, source, receive_tag, comm, new_message, status)
FUNCTION(Improbe, improbe, probe, 0, source, receive_tag, comm, flag, new_message, status)
DATA_FUNCTION(Mrecv, mrecv, matched_receive, 0, buffer, count, type, message, status)
DATA_FUNCTION(Imrecv, imrecv, matched_receive, 0, buffer, count, type, message, new_request)

/* --- Requests --- */

FUNCTION(Start, start, start, 0, requests)
FUNCTION(Startall, startall, start, 0, request_count, requests)
FUNCTION(Wait, wait, wait, 0, requests, status)
FUNCTION(Waitall, waitall, wait, 0, request_count, requests, statuses)
FUNCTION(Waitany, waitany, wait, 0, request_count, requests, index, status)
FUNCTION(Waitsome, waitsome, wait, 0, request_count, requests, completed_count, indexes, statuses)
FUNCTION(Test, test, test, 0, requests, flag, status)
FUNCTION(Testall, testall, test, 0, request_count, requests, flag, statuses)
FUNCTION(Testany, testany, test, 0, request_count, requests, index, flag, status)
FUNCTION(Testsome, testsome, test, 0, request_count, requests, completed_count, indexes, statuses)
FUNCTION(Request_get_status, request_get_status, poll, 0, requests, flag, status)
FUNCTION(Parrived, parrived, poll, 0, requests, partitions, flag)
FUNCTION(Cancel, cancel, cancel, 0, requests)
FUNCTION(Request_free, request_free, request_free, 0, requests)

/* --- Collectives --- */

#define SENT             buffer, count, type
#define SENT_V           buffer, counts, displacements, type
#define SENT_W           buffer, counts, displacements, types
#define RECEIVED         receive_buffer, receive_count, receive_type
#define RECEIVED_V       receive_buffer, receive_counts, receive_displacements, receive_type
#define RECEIVED_W       receive_buffer, receive_counts, receive_displacements, receive_types
#define REDUCTION        buffer, receive_buffer, count, type, op

FUNCTION(Barrier, barrier, collective, UCSPROF_COLLECTIVE_BARRIER, comm)
FUNCTION(Ibarrier, ibarrier, collective, UCSPROF_COLLECTIVE_BARRIER, comm, new_request)
FUNCTION(Barrier_init, barrier_init, collective, UCSPROF_COLLECTIVE_BARRIER,
         comm, info, persistent_request)
COLLECTIVE(Bcast, bcast, UCSPROF_COLLECTIVE_BROADCAST, SENT, root, comm)
COLLECTIVE(Gather, gather, UCSPROF_COLLECTIVE_GATHER, SENT, RECEIVED, root, comm)
COLLECTIVE(Gatherv, gatherv, UCSPROF_COLLECTIVE_GATHER, SENT, RECEIVED_V, root, comm)
COLLECTIVE(Scatter, scatter, UCSPROF_COLLECTIVE_SCATTER, SENT, RECEIVED, root, comm)
COLLECTIVE(Scatterv, scatterv, UCSPROF_COLLECTIVE_SCATTER, SENT_V, RECEIVED, root, comm)
COLLECTIVE(Allgather, allgather, UCSPROF_COLLECTIVE_ALLGATHER, SENT, RECEIVED, comm)
COLLECTIVE(Allgatherv, allgatherv, UCSPROF_COLLECTIVE_ALLGATHER, SENT, RECEIVED_V, comm)
COLLECTIVE(Alltoall, alltoall, UCSPROF_COLLECTIVE_ALLTOALL, SENT, RECEIVED, comm)
COLLECTIVE(Alltoallv, alltoallv, UCSPROF_COLLECTIVE_ALLTOALL, SENT_V, RECEIVED_V, comm)
COLLECTIVE(Alltoallw, alltoallw, UCSPROF_COLLECTIVE_ALLTOALL, SENT_W, RECEIVED_W, comm)
COLLECTIVE(Reduce, reduce, UCSPROF_COLLECTIVE_REDUCE, REDUCTION, root, comm)
COLLECTIVE(Allreduce, allreduce, UCSPROF_COLLECTIVE_ALLREDUCE, REDUCTION, comm)
COLLECTIVE(Scan, scan, UCSPROF_COLLECTIVE_SCAN, REDUCTION, comm)
COLLECTIVE(Exscan, exscan, UCSPROF_COLLECTIVE_SCAN, REDUCTION, comm)
COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, UCSPROF_COLLECTIVE_REDUCE_SCATTER,
           REDUCTION, comm)
COLLECTIVE(Reduce_scatter, reduce_scatter, UCSPROF_COLLECTIVE_REDUCE_SCATTER,
           buffer, receive_buffer, counts, type, op, comm)
COLLECTIVE(Neighbor_allgather, neighbor_allgather, NEIGHBOR_ALLGATHER, SENT, RECEIVED, comm)
COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, NEIGHBOR_ALLGATHER, SENT, RECEIVED_V, comm)
COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, NEIGHBOR_ALLTOALL, SENT, RECEIVED, comm)
COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, NEIGHBOR_ALLTOALL, SENT_V, RECEIVED_V, comm)
COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, NEIGHBOR_ALLTOALL, SENT_W, RECEIVED_W, comm)

/* --- Communicators --- */

FUNCTION(Comm_dup, comm_dup, create, CREATE_DUPLICATE, comm, new_comm)
FUNCTION(Comm_dup_with_info, comm_dup_with_info, create, CREATE_DUPLICATE, comm, info, new_comm)
FUNCTION(Comm_idup, comm_idup, create, CREATE_DUPLICATE, comm, new_comm, new_request)
FUNCTION(Comm_idup_with_info, comm_idup_with_info, create, CREATE_DUPLICATE,
         comm, info, new_comm, new_request)
FUNCTION(Comm_create, comm_create, create, CREATE_FROM_PARENT, comm, group, new_comm)
FUNCTION(Comm_create_group, comm_create_group, create, CREATE_FROM_PARENT,
         comm, group, tag, new_comm)
FUNCTION(Comm_split, comm_split, create, CREATE_FROM_PARENT, comm, color, key, new_comm)
FUNCTION(Comm_split_type, comm_split_type, create, CREATE_FROM_PARENT,
         comm, color, key, info, new_comm)
FUNCTION(Cart_create, cart_create, create, CREATE_FROM_PARENT,
         comm, size, dimensions, periods, reorder, new_comm)
FUNCTION(Cart_sub, cart_sub, create, CREATE_FROM_PARENT, comm, dimensions, new_comm)
FUNCTION(Graph_create, graph_create, create, CREATE_FROM_PARENT,
         comm, size, degrees, destinations, reorder, new_comm)
FUNCTION(Dist_graph_create, dist_graph_create, create, CREATE_FROM_PARENT,
         comm, size, sources, degrees, destinations, weights, info, reorder, new_comm)
FUNCTION(Dist_graph_create_adjacent, dist_graph_create_adjacent, create, CREATE_FROM_PARENT,
         comm, size, sources, source_weights, degrees, destinations, weights, info, reorder,
         new_comm)
FUNCTION(Intercomm_create, intercomm_create, create, CREATE_UNRELATED,
         comm, root, peer_comm, destination, tag, new_comm)
FUNCTION(Comm_create_from_group, comm_create_from_group, create, CREATE_UNRELATED,
         group, name, info, error_handler, new_comm)
FUNCTION(Intercomm_create_from_groups, intercomm_create_from_groups, create, CREATE_UNRELATED,
         group, root, remote_group, destination, name, info, error_handler, new_comm)
FUNCTION(Intercomm_merge, intercomm_merge, create, CREATE_FROM_PARENT, comm, key, new_comm)
FUNCTION(Comm_free, comm_free, free, 0, comm)
FUNCTION(Comm_disconnect, comm_disconnect, free, 0, comm)

/* --- One-sided --- */

#define TARGET target, offset, target_count, target_type

DATA_FUNCTION(Win_create, win_create, create, 0, buffer, size, unit, info, comm, new_window)
DATA_FUNCTION(Win_allocate, win_allocate, create, 0, size, unit, info, comm, buffer, new_window)
DATA_FUNCTION(Win_allocate_shared, win_allocate_shared, create, 0,
              size, unit, info, comm, buffer, new_window)
FORTRAN_BINDINGS(Win_allocate, win_allocate_cptr, size, unit, info, comm, buffer, window, error)
FORTRAN_BINDINGS(Win_allocate_shared, win_allocate_shared_cptr,
                 size, unit, info, comm, buffer, window, error)
FUNCTION(Win_create_dynamic, win_create_dynamic, create, 0, info, comm, new_window)
FUNCTION(Win_free, win_free, free, 0, window)

DATA_FUNCTION(Put, put, rma, RMA_PUTS, SENT, TARGET, window)
DATA_FUNCTION(Rput, rput, rma, RMA_PUTS, SENT, TARGET, window, new_request)
DATA_FUNCTION(Get, get, rma, RMA_GETS, RECEIVED, TARGET, window)
DATA_FUNCTION(Rget, rget, rma, RMA_GETS, RECEIVED, TARGET, window, new_request)
DATA_FUNCTION(Accumulate, accumulate, rma, RMA_PUTS, SENT, TARGET, op, window)
DATA_FUNCTION(Raccumulate, raccumulate, rma, RMA_PUTS, SENT, TARGET, op, window, new_request)
DATA_FUNCTION(Get_accumulate, get_accumulate, rma, RMA_PUTS | RMA_GETS,
              SENT, RECEIVED, TARGET, op, window)
DATA_FUNCTION(Rget_accumulate, rget_accumulate, rma, RMA_PUTS | RMA_GETS,
              SENT, RECEIVED, TARGET, op, window, new_request)
DATA_FUNCTION(Fetch_and_op, fetch_and_op, rma, RMA_PUTS | RMA_GETS,
              buffer, receive_buffer, type, target, offset, op, window)
DATA_FUNCTION(Compare_and_swap, compare_and_swap, rma, RMA_PUTS | RMA_GETS,
              buffer, key, receive_buffer, type, target, offset, window)

FUNCTION(Win_fence, win_fence, scope, 0, mode, window)
FUNCTION(Win_start, win_start, scope, 0, group, mode, window)
FUNCTION(Win_complete, win_complete, scope, 0, window)
FUNCTION(Win_post, win_post, scope, 0, group, mode, window)
FUNCTION(Win_wait, win_wait, scope, 0, window)
FUNCTION(Win_test, win_test, poll, 0, window, flag)
FUNCTION(Win_lock, win_lock, scope, 0, lock_type, target, mode, window)
FUNCTION(Win_unlock, win_unlock, scope, 0, target, window)
FUNCTION(Win_lock_all, win_lock_all, scope, 0, mode, window)
FUNCTION(Win_unlock_all, win_unlock_all, scope, 0, window)
FUNCTION(Win_flush, win_flush, scope, 0, target, window)
FUNCTION(Win_flush_local, win_flush_local, scope, 0, target, window)
FUNCTION(Win_flush_all, win_flush_all, scope, 0, window)
FUNCTION(Win_flush_local_all, win_flush_local_all, scope, 0, window)
FUNCTION(Win_sync, win_sync, poll, 0, window)

/* --- Files --- */

FUNCTION(File_open, file_open, scope, 0, comm, name, mode, info, file)
FUNCTION(File_close, file_close, scope, 0, file)
FUNCTION(File_delete, file_delete, scope, 0, name, info)
FUNCTION(File_sync, file_sync, scope, 0, file)
FUNCTION(File_set_size, file_set_size, scope, 0, file, size)
FUNCTION(File_preallocate, file_preallocate, scope, 0, file, size)
FUNCTION(File_set_view, file_set_view, scope, 0, file, offset, type, target_type, name, info)
FUNCTION(File_seek, file_seek, scope, 0, file, offset, mode)
FUNCTION(File_seek_shared, file_seek_shared, scope, 0, file, offset, mode)

FILE_ACCESS(read, file, SENT)
FILE_ACCESS(write, file, SENT)
FILE_ACCESS(read_at, file, offset, SENT)
FILE_ACCESS(write_at, file, offset, SENT)
FILE_ACCESS(read_all, file, SENT)
FILE_ACCESS(write_all, file, SENT)
FILE_ACCESS(read_at_all, file, offset, SENT)
FILE_ACCESS(write_at_all, file, offset, SENT)
FILE_ACCESS(read_shared, file, SENT)
FILE_ACCESS(write_shared, file, SENT)
DATA_FUNCTION(File_read_ordered, file_read_ordered, io, 0, file, SENT, status)
DATA_FUNCTION(File_write_ordered, file_write_ordered, io, 0, file, SENT, status)

DATA_FUNCTION(File_read_all_begin, file_read_all_begin, io, 0, file, SENT)
DATA_FUNCTION(File_write_all_begin, file_write_all_begin, io, 0, file, SENT)
DATA_FUNCTION(File_read_at_all_begin, file_read_at_all_begin, io, 0, file, offset, SENT)
DATA_FUNCTION(File_write_at_all_begin, file_write_at_all_begin, io, 0, file, offset, SENT)
DATA_FUNCTION(File_read_ordered_begin, file_read_ordered_begin, io, 0, file, SENT)
DATA_FUNCTION(File_write_ordered_begin, file_write_ordered_begin, io, 0, file, SENT)
DATA_FUNCTION(File_read_all_end, file_read_all_end, scope, 0, file, buffer, status)
DATA_FUNCTION(File_write_all_end, file_write_all_end, scope, 0, file, buffer, status)
DATA_FUNCTION(File_read_at_all_end, file_read_at_all_end, scope, 0, file, buffer, status)
DATA_FUNCTION(File_write_at_all_end, file_write_at_all_end, scope, 0, file, buffer, status)
DATA_FUNCTION(File_read_ordered_end, file_read_ordered_end, scope, 0, file, buffer, status)
DATA_FUNCTION(File_write_ordered_end, file_write_ordered_end, scope, 0, file, buffer, status)
