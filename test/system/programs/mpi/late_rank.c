/* Usage: late_rank ring|barrier LATE_RANK STEPS
 * Steps start every 30 ms, and LATE_RANK starts each 25 ms late. Then each rank sends 100 bytes to
 * the next and receives from any, or all enter a barrier. The times are absolute, so that a rank
 * that the scheduler delays in one step is not late in the next. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

constexpr int64_t MS = 1'000'000;
constexpr int64_t SECOND = 1000 * MS;

int main(int argc, char **argv)
{
    char outbox[100] = {};
    char inbox[100];
    struct timespec now;
    int64_t start;
    int rank;
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    clock_gettime(CLOCK_MONOTONIC, &now);
    start = now.tv_sec * SECOND + now.tv_nsec;
    PMPI_Bcast(&start, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    for (int step = 0; step < atoi(argv[3]); step++) {
        int64_t time = start + MS * (30 * (step + 1) + (rank == atoi(argv[2]) ? 25 : 0));
        MPI_Request request;

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){time / SECOND, time % SECOND}, nullptr);
        if (strcmp(argv[1], "barrier") == 0) {
            MPI_Barrier(MPI_COMM_WORLD);
            continue;
        }
        MPI_Isend(outbox, sizeof(outbox), MPI_CHAR, (rank + 1) % size, step % 3, MPI_COMM_WORLD,
                  &request);
        MPI_Recv(inbox, sizeof(inbox), MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
