/* Sends 8 bytes back and forth between two ranks, and prints the time of one message.
 *
 * That time depends more on the two CPUs than on any profiler. So batches that call MPI_ functions
 * alternate with batches that call the PMPI_ ones, which no tool wraps. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A batch is short, so that few contain a preemption. */
constexpr int ROUND_TRIPS = 250;
/* Enough to wrap the default ring, and for each site to become hot. */
constexpr int WARM_UP_BATCHES = 400;
constexpr int BATCHES = 801;

#define DEFINE_BATCH(name, prefix)                                                           \
    [[gnu::noinline]] static double name(int rank)                                           \
    {                                                                                        \
        double start = PMPI_Wtime();                                                         \
        uint64_t value = 0;                                                                  \
                                                                                             \
        for (int i = 0; i < ROUND_TRIPS; i++) {                                              \
            if (rank == 0) {                                                                 \
                prefix##_Send(&value, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);                    \
            }                                                                                \
            prefix##_Recv(&value, 8, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); \
            if (rank == 1) {                                                                 \
                prefix##_Send(&value, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);                    \
            }                                                                                \
        }                                                                                    \
        return (PMPI_Wtime() - start) * 1e9 / (2 * ROUND_TRIPS);                             \
    }

DEFINE_BATCH(time_wrapped_batch, MPI)
DEFINE_BATCH(time_plain_batch, PMPI)

static int compare_doubles(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double get_median(double *values)
{
    qsort(values, BATCHES, sizeof(*values), compare_doubles);
    return values[BATCHES / 2];
}

int main(int argc, char **argv)
{
    double plain[BATCHES];
    double added[BATCHES];
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < WARM_UP_BATCHES; i++) {
        time_wrapped_batch(rank);
    }
    for (int i = 0; i < BATCHES; i++) {
        plain[i] = time_plain_batch(rank);
        added[i] = time_wrapped_batch(rank) - plain[i];
    }
    if (rank == 0) {
        printf("plain_ns %f\nadded_ns %f\n", get_median(plain), get_median(added));
    }
    MPI_Finalize();
    return 0;
}
