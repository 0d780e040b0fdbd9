/* Two ranks exchange a message with each of the tags 1 to 3, through sessions. The argument "world"
 * adds MPI_Init. A message with the tag T has T ints. */
#include <mpi.h>
#include <string.h>

/* Open MPI 4 has no sessions. */
#if MPI_VERSION >= 4

/* Communicates on a communicator that reverses the ranks. */
static void exchange(MPI_Session session, int tag)
{
    int data[3] = {};
    MPI_Group groups[2];
    MPI_Comm comm;
    int rank;

    MPI_Group_from_session_pset(session, "mpi://WORLD", &groups[0]);
    MPI_Group_incl(groups[0], 2, (int[]){1, 0}, &groups[1]);
    MPI_Comm_create_from_group(groups[1], "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv_replace(data, tag, MPI_INT, 1 - rank, tag, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                         MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Group_free(&groups[0]);
    MPI_Group_free(&groups[1]);
}

int main(int argc, char **argv)
{
    bool has_world = argc > 1 && strcmp(argv[1], "world") == 0;
    MPI_Session sessions[2];

    if (has_world) {
        MPI_Init(&argc, &argv);
    }
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[0]);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[1]);
    exchange(sessions[0], 1);
    exchange(sessions[1], 2);
    MPI_Session_finalize(&sessions[1]);
    exchange(sessions[0], 3);
    MPI_Session_finalize(&sessions[0]);
    if (has_world) {
        MPI_Finalize();
    }
    return 0;
}

#endif
