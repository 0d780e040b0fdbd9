/* An MPI program without instrumentation. A message with the tag T has T ints. Most cases use a
 * communicator that reverses the ranks, so that a rank in it differs from its world rank. */
#include "dispatch.h"

#include <mpi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the calls that take requests.

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

constexpr int CAPACITY = 1024;

static MPI_Comm comm;
static int world_rank;
static int rank;
static int size;
static int peer; /* of two ranks */
static int data[CAPACITY];
static int inbox[64][CAPACITY];

/* --- Point-to-point: world rank 0 sends, and 1 receives --- */

static void post_receives(int first_tag, int count, MPI_Request *requests)
{
    for (int i = 0; i < count; i++) {
        MPI_Irecv(inbox[i], CAPACITY, MPI_INT, peer, first_tag + i, comm, &requests[i]);
    }
}

static void send_every_form(void)
{
    static char buffer[4096];
    MPI_Request requests[4];

    MPI_Buffer_attach(buffer, sizeof(buffer));
    MPI_Barrier(comm);
    MPI_Send(data, 1, MPI_INT, peer, 1, comm);
    MPI_Bsend(data, 2, MPI_INT, peer, 2, comm);
    MPI_Ssend(data, 3, MPI_INT, peer, 3, comm);
    MPI_Rsend(data, 4, MPI_INT, peer, 4, comm);
    MPI_Isend(data, 5, MPI_INT, peer, 5, comm, &requests[0]);
    MPI_Ibsend(data, 6, MPI_INT, peer, 6, comm, &requests[1]);
    MPI_Issend(data, 7, MPI_INT, peer, 7, comm, &requests[2]);
    MPI_Irsend(data, 8, MPI_INT, peer, 8, comm, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int tag = 9; tag <= 24; tag++) {
        MPI_Send(data, tag, MPI_INT, peer, tag, comm);
    }
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 1, comm);
}

static void receive_by_waiting(void)
{
    MPI_Request requests[8];
    MPI_Status statuses[8];
    int indexes[8];
    int count;

    post_receives(1, 8, requests);
    MPI_Barrier(comm);
    MPI_Wait(&requests[0], &statuses[0]);
    CHECK(statuses[0].MPI_TAG == 1 && statuses[0].MPI_SOURCE == peer);
    MPI_Waitall(3, requests, statuses);
    CHECK(statuses[2].MPI_TAG == 3);
    for (int i = 0; i < 3; i++) {
        MPI_Waitany(5, requests, &count, MPI_STATUS_IGNORE);
    }
    do {
        MPI_Waitsome(8, requests, &count, indexes, MPI_STATUSES_IGNORE);
    } while (count != MPI_UNDEFINED);
}

static void receive_by_testing(void)
{
    MPI_Request requests[8];
    int indexes[8];
    int count;
    int flag;

    post_receives(9, 8, requests);
    do {
        MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
    } while (!flag);
    do {
        MPI_Testall(3, requests, &flag, MPI_STATUSES_IGNORE);
    } while (!flag);
    do {
        MPI_Testany(5, requests, &count, &flag, MPI_STATUS_IGNORE);
    } while (!flag || count != MPI_UNDEFINED);
    do {
        MPI_Testsome(8, requests, &count, indexes, MPI_STATUSES_IGNORE);
    } while (count != MPI_UNDEFINED);
}

static void receive_by_probing(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    int flag;

    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    MPI_Recv(inbox, CAPACITY, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, comm, &status);
    do {
        MPI_Iprobe(peer, 18, comm, &flag, MPI_STATUS_IGNORE);
    } while (!flag);
    MPI_Recv(inbox, CAPACITY, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Mprobe(peer, 19, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox, CAPACITY, MPI_INT, &message, MPI_STATUS_IGNORE);
    do {
        MPI_Improbe(MPI_ANY_SOURCE, 20, comm, &flag, &message, MPI_STATUS_IGNORE);
    } while (!flag);
    MPI_Imrecv(inbox, CAPACITY, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int tag = 21; tag <= 24; tag++) {
        MPI_Irecv(inbox, CAPACITY, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
        do {
            MPI_Request_get_status(request, &flag, &status);
        } while (!flag);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Recv(inbox, CAPACITY, MPI_INT, MPI_PROC_NULL, 1, comm, MPI_STATUS_IGNORE);
    MPI_Irecv(inbox, CAPACITY, MPI_INT, MPI_PROC_NULL, 1, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE(point_to_point)
{
    if (world_rank == 0) {
        send_every_form();
    } else {
        receive_by_waiting();
        receive_by_testing();
        receive_by_probing();
    }
}

/* Both ranks send: 3 rounds of the tags 1 and 2, once each of 3 and 4, and 40 of 5. */
CASE(exchange)
{
    MPI_Request requests[80];
    MPI_Datatype triple;

    MPI_Send_init(data, 1, MPI_INT, peer, 1, comm, &requests[0]);
    MPI_Ssend_init(data, 2, MPI_INT, peer, 2, comm, &requests[1]);
    MPI_Recv_init(inbox[0], CAPACITY, MPI_INT, peer, 1, comm, &requests[2]);
    MPI_Recv_init(inbox[1], CAPACITY, MPI_INT, MPI_ANY_SOURCE, 2, comm, &requests[3]);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&requests[0]);
        MPI_Startall(3, &requests[1]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; i++) {
        MPI_Request_free(&requests[i]);
    }
    MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Sendrecv(data, 1, triple, peer, 3, inbox, CAPACITY, MPI_INT, peer, 3, comm,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&triple);
    MPI_Sendrecv_replace(data, 4, MPI_INT, peer, 4, peer, 4, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < 40; i++) {
        MPI_Irecv(inbox[i], CAPACITY, MPI_INT, MPI_ANY_SOURCE, 5, comm, &requests[i]);
        MPI_Isend(data, 5, MPI_INT, peer, 5, comm, &requests[40 + i]);
    }
    /* The requests outlive their communicator. */
    MPI_Comm_free(&comm);
    MPI_Waitall(80, requests, MPI_STATUSES_IGNORE);
}

#if MPI_VERSION >= 4
/* Both ranks send once with each of the tags 1 to 3. */
CASE(version_4)
{
    const MPI_Count counts[] = {2, 3};
    const MPI_Aint displacements[] = {0, 2};
    MPI_Request requests[3];

    MPI_Isend_c(data, 1, MPI_INT, peer, 1, comm, &requests[0]);
    MPI_Recv_c(inbox, CAPACITY, MPI_INT, peer, 1, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Isendrecv(data, 2, MPI_INT, peer, 2, inbox, 2, MPI_INT, peer, 2, comm, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Psend_init(data, 3, 1, MPI_INT, peer, 3, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(inbox, 3, 1, MPI_INT, peer, 3, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 2, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allgatherv_c(data, counts[rank], MPI_INT, inbox, counts, displacements, MPI_INT, comm);
    MPI_Allreduce_init(data, inbox, 4, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[2]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[2]);
        MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 3; i++) {
        MPI_Request_free(&requests[i]);
    }
}
#endif

/* Calls that fail return their error, and the message after a truncated one keeps its number. */
CASE(errors)
{
    MPI_Request request;
    MPI_Status status;
    int flag;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(data, 1, MPI_INT, 99, 1, comm) != MPI_SUCCESS);
    CHECK(MPI_Send(data, 1, MPI_INT, peer, 1, MPI_COMM_NULL) != MPI_SUCCESS);
    CHECK(MPI_Isend(data, 1, MPI_DATATYPE_NULL, peer, 1, comm, &request) != MPI_SUCCESS);
    CHECK(MPI_Bcast(data, -1, MPI_INT, 0, comm) != MPI_SUCCESS);
#ifndef MPI_ABI_VERSION /* MPICH's library for that ABI does not check the array. */
    CHECK(MPI_Waitall(2, nullptr, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
#endif
    MPI_Irecv(inbox, 1, MPI_INT, peer, 99, comm, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    for (int i = 0; i < 3 && world_rank == 0; i++) {
        MPI_Send(data, 8, MPI_INT, peer, 8, comm);
    }
    if (world_rank == 1) {
        CHECK(MPI_Recv(inbox, 1, MPI_INT, peer, 8, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
        MPI_Irecv(inbox, 1, MPI_INT, peer, 8, comm, &request);
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
        CHECK(MPI_Recv(inbox, 8, MPI_INT, peer, 8, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    }
}

/* --- Collectives, on three ranks. The root is world rank 2. --- */

CASE(collectives)
{
    const int counts[] = {1, 2, 3};
    const int own_counts[] = {counts[rank], counts[rank], counts[rank]};
    const int displacements[] = {0, 16, 32};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    const int ones[] = {1, 1, 1};
    MPI_Datatype root_type = rank == 0 ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Request requests[2];
    MPI_Comm line;

    MPI_Barrier(comm);
    MPI_Bcast(data, 5, MPI_INT, 0, comm);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : data, rank == 0 ? 999 : 2, MPI_INT, inbox, 2, root_type,
               0, comm);
    MPI_Gatherv(data, counts[rank], MPI_INT, inbox, rank == 0 ? counts : nullptr, displacements,
                root_type, 0, comm);
    MPI_Scatter(data, 2, root_type, inbox, 2, MPI_INT, 0, comm);
    MPI_Scatterv(data, rank == 0 ? counts : nullptr, displacements, root_type, inbox, counts[rank],
                 MPI_INT, 0, comm);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox, 2, MPI_INT, comm);
    MPI_Allgatherv(data, counts[rank], MPI_INT, inbox, counts, displacements, MPI_INT, comm);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox, 2, MPI_INT, comm);
    MPI_Alltoallv(data, counts, displacements, MPI_INT, inbox, own_counts, displacements, MPI_INT,
                  comm);
    MPI_Alltoallw(data, ones, displacements, types, inbox, ones, displacements, own_types, comm);
    MPI_Reduce(data, inbox, 3, MPI_INT, MPI_SUM, 0, comm);
    MPI_Allreduce(MPI_IN_PLACE, inbox, 3, MPI_INT, MPI_SUM, comm);
    MPI_Scan(data, inbox, 1, MPI_INT, MPI_SUM, comm);
    MPI_Reduce_scatter(data, inbox, counts, MPI_INT, MPI_SUM, comm);
    MPI_Reduce_scatter_block(data, inbox, 2, MPI_INT, MPI_SUM, comm);
    MPI_Ibarrier(comm, &requests[0]);
    MPI_Ibcast(data, 7, MPI_INT, 0, comm, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Cart_create(comm, 1, &size, ones, false, &line);
    MPI_Neighbor_allgather(data, 3, MPI_INT, inbox, 3, MPI_INT, line);
    MPI_Neighbor_alltoall(data, 3, MPI_INT, inbox, 3, MPI_INT, line);
    MPI_Comm_free(&line);
}

/* On three ranks, a barrier on each of several communicators. Then world rank 0 broadcasts and
 * sends to the others over an intercommunicator. */
CASE(communicators)
{
    MPI_Comm copies[3];
    MPI_Comm part;
    MPI_Comm inter;
    MPI_Request request;

    MPI_Comm_split(MPI_COMM_WORLD, world_rank > 0, -world_rank, &part);
    /* Only some ranks create this one. */
    if (world_rank > 0) {
        MPI_Comm_dup(part, &copies[0]);
        MPI_Barrier(copies[0]);
    }
    MPI_Comm_dup(comm, &copies[1]);
    MPI_Comm_idup(comm, &copies[2], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(copies[1]);
    MPI_Barrier(copies[2]);
    MPI_Barrier(MPI_COMM_SELF);
    for (int i = 0; i < 4; i++) {
        MPI_Comm_free(&copies[1]);
        MPI_Comm_dup(comm, &copies[1]);
        MPI_Barrier(copies[1]);
    }
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, world_rank == 0 ? 2 : 0, 1, &inter);
    MPI_Bcast(data, 2, MPI_INT, world_rank == 0 ? MPI_ROOT : 0, inter);
    if (world_rank == 0) {
        MPI_Send(data, 3, MPI_INT, 0, 3, inter);
    } else if (world_rank == 2) {
        MPI_Recv(inbox, CAPACITY, MPI_INT, MPI_ANY_SOURCE, 3, inter, MPI_STATUS_IGNORE);
    }
}

/* --- One-sided calls and files --- */

CASE(transfers)
{
    MPI_Request request;
    MPI_File file;
    MPI_Win window;
    int *memory;

    MPI_Win_allocate(sizeof(data), sizeof(int), MPI_INFO_NULL, comm, (void *)&memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, 10, MPI_INT, peer, 0, 10, MPI_INT, window);
    MPI_Get(inbox, 20, MPI_INT, peer, 100, 20, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window);
    MPI_Accumulate(data, 3, MPI_INT, peer, 0, 3, MPI_INT, MPI_SUM, window);
    MPI_Fetch_and_op(data, inbox[0], MPI_INT, peer, 10, MPI_SUM, window);
    MPI_Get_accumulate(nullptr, 0, MPI_INT, inbox[1], 5, MPI_INT, peer, 20, 5, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Rput(data, 7, MPI_INT, peer, 30, 7, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(peer, window);
    MPI_Win_free(&window);

    CHECK(MPI_File_open(comm, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
          MPI_SUCCESS);
    MPI_File_write_at_all(file, 400L * rank, data, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(comm);
    MPI_File_read_at(file, 700, inbox, 100, MPI_INT, MPI_STATUS_IGNORE); /* 100 bytes remain */
    MPI_File_iread_at(file, 0, inbox, 6, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* --- Time and control --- */

/* On three ranks, world rank 0 receives from 1 and then from 2, which sleeps for 0.4 s first. It
 * polls for that message if the argument is 1. */
CASE(late_sender)
{
    MPI_Request request;
    int flag = 0;

    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank > 0) {
        MPI_Recv(inbox, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(world_rank == 2 ? 400'000 : 0);
        MPI_Send(data, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
        return;
    }
    MPI_Send(data, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(inbox, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(inbox, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
    MPI_Send(data, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    uint64_t poll_count = 0;
    for (; parse_argument(0) == 1 && !flag; poll_count++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%lu\n", poll_count);
}

/* COUNT: each rank sends that many messages to itself. With a second argument of 1, each has a tag
 * of its own. */
CASE(many)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        int tag = (int)(parse_argument(1) * i);
        MPI_Request request;

        MPI_Irecv(inbox, 2, MPI_INT, rank, tag, comm, &request);
        MPI_Send(data, 2, MPI_INT, rank, tag, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* World rank 0 sends `count` messages for each of two tags. The last one is truncated. */
static void repeat_calls(MPI_Comm parent, uint64_t count)
{
    MPI_Comm duplicate;
    MPI_Status status = {};
    int own_rank;

    MPI_Comm_dup(parent, &duplicate);
    MPI_Comm_rank(duplicate, &own_rank);
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN);
    for (uint64_t i = 0; i < 2 * count; i++) {
        int tag = 1 + (int)(i % 2);
        int capacity = i == 2 * count - 1 ? 1 : CAPACITY;

        data[0] = (int)i;
        if (world_rank == 0) {
            MPI_Send(data, tag, MPI_INT, 1 - own_rank, tag, duplicate);
        } else {
            int result = MPI_Recv(inbox, capacity, MPI_INT, 1 - own_rank, tag, duplicate,
                                  tag == 1 ? &status : MPI_STATUS_IGNORE);

            CHECK(capacity == 1 ? result != MPI_SUCCESS : inbox[0][0] == (int)i);
            CHECK(status.MPI_TAG == 1);
        }
    }
    MPI_Comm_free(&duplicate);
}

/* COUNT rounds of blocking calls, and as many on a new communicator that may get the same handle.
 */
CASE(repeated)
{
    repeat_calls(comm, parse_argument(0));
    repeat_calls(MPI_COMM_WORLD, parse_argument(0));
    for (uint64_t i = 0; world_rank == 0 && i < parse_argument(0); i++) {
        MPI_Barrier(MPI_COMM_SELF);
    }
}

/* Of three exchanges, the second is not recorded. */
CASE(pcontrol)
{
    for (int i = 0; i < 3; i++) {
        MPI_Pcontrol(i == 1 ? 0 : 1);
        MPI_Pcontrol(2);
        MPI_Sendrecv_replace(data, 1, MPI_INT, peer, 1, peer, 1, comm, MPI_STATUS_IGNORE);
    }
}

/* Each thread has its own tag, and sends to its own process, so that it needs no other to run. */
static void *exchange_in_thread(void *argument)
{
    int tag = (int)(intptr_t)argument;

    for (uint64_t i = 0; i < parse_argument(0); i++) {
        MPI_Request requests[2];
        MPI_Request copied;

        MPI_Irecv(inbox[tag], CAPACITY, MPI_INT, rank, tag, comm, &requests[0]);
        MPI_Isend(data, tag, MPI_INT, rank, tag, comm, &copied);
        requests[1] = copied;
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return nullptr;
}

/* COUNT messages for each of the tags 1 to 4. */
CASE(threads)
{
    pthread_t ids[4];

    for (intptr_t i = 0; i < 4; i++) {
        pthread_create(&ids[i], nullptr, exchange_in_thread, (void *)(i + 1));
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(ids[i], nullptr);
    }
}

/* World rank 0 blocks in a receive, and 1 in a wait. */
CASE(deadlock)
{
    MPI_Request requests[2];

    if (world_rank == 0) {
        MPI_Recv(inbox, 1, MPI_INT, peer, 42, comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(inbox[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
        MPI_Irecv(inbox[1], 1, MPI_INT, peer, 43, comm, &requests[1]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

/* World rank 1 waits for a message from rank 0, which never comes, and for its own, which has. */
CASE(partial_wait)
{
    MPI_Request requests[2];

    MPI_Sendrecv_replace(data, 1, MPI_INT, peer, 1, peer, 1, comm, MPI_STATUS_IGNORE);
    if (world_rank == 0) {
        MPI_Recv(inbox, 1, MPI_INT, peer, 42, comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(inbox[0], 1, MPI_INT, rank, 2, comm, &requests[0]);
        MPI_Irecv(inbox[1], 1, MPI_INT, peer, 3, comm, &requests[1]);
        MPI_Send(data, 1, MPI_INT, rank, 2, comm);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

/* Of the messages on one channel, each has one int more than the one before. */
CASE(reordered)
{
    MPI_Request requests[5];

    for (int i = 0; i < 5; i++) {
        MPI_Irecv(inbox[i], CAPACITY, MPI_INT, rank, 1, comm, &requests[i]);
    }
    MPI_Request_free(&requests[0]);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    for (int count = 1; count <= 4; count++) {
        MPI_Send(data, count, MPI_INT, rank, 1, comm);
    }
    for (int i = 4; i >= 2; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(data, 5, MPI_INT, rank, 1, inbox, CAPACITY, MPI_INT, rank, 1, comm,
                 MPI_STATUS_IGNORE);
}

/* A receive with a wildcard, and then one of the kind in the first argument. The second argument
 * says which of them completes first. */
CASE(wildcard_order)
{
    bool is_reversed = strcmp(arguments[1], "reversed") == 0;
    bool is_blocking = strcmp(arguments[0], "blocking") == 0;
    int tag = strcmp(arguments[0], "known") == 0 ? 1 : MPI_ANY_TAG;

    for (int round = 0; round < 3; round++) {
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};

        MPI_Irecv(inbox[0], CAPACITY, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[0]);
        if (!is_blocking) {
            MPI_Irecv(inbox[1], CAPACITY, MPI_INT, rank, tag, comm, &requests[1]);
        }
        MPI_Send(data, 1, MPI_INT, rank, 1, comm);
        if (!is_reversed) {
            MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        }
        if (is_blocking) {
            MPI_Sendrecv(data, 2, MPI_INT, rank, 1, inbox[1], CAPACITY, MPI_INT, rank, 1, comm,
                         MPI_STATUS_IGNORE);
        } else {
            MPI_Send(data, 2, MPI_INT, rank, 1, comm);
        }
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
}

CASE(bus_error)
{
    volatile char *page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

    (void)*page;
}

int main(int argc, char **argv)
{
    int required =
        argc > 1 && strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;
    int status;

    MPI_Init_thread(&argc, &argv, required, &provided);
    CHECK(provided >= required);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    MPI_Comm_rank(comm, &rank);
    peer = 1 - rank;
    status = run_case(argc, argv);
    MPI_Finalize();
    return status;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
