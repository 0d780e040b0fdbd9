/* Heat spreading along a rod that is split over MPI ranks. The last rank is slow: it alone sleeps
 * in every step, as if for a checkpoint, and the others wait for it. docs/many-processes.md finds
 * it.
 *
 * Usage: mpirun -n 4 mpi_heat [STEPS] */
#include <ucsprof/profile.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CELLS         20000
#define CHECKPOINT_NS 3'000'000

/* With a neighbour's cell at each end. */
static double rod[CELLS + 2];

static void exchange(int left, int right)
{
    UCS_PROFILE_FUNCTION();

    UCS_PROFILE_VOLUME(2 * sizeof(double));
    UCS_PROFILE_CALL(MPI_Sendrecv, &rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1, MPI_DOUBLE,
                     right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    UCS_PROFILE_CALL(MPI_Sendrecv, &rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE,
                     left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the heat in this rank's part. */
static double compute(int is_slow)
{
    UCS_PROFILE_FUNCTION();
    double before = rod[0];
    double heat = 0;

    for (int i = 1; i <= CELLS; i++) {
        double cell = rod[i];

        rod[i] += 0.25 * (before - 2 * cell + rod[i + 1]);
        before = cell;
        heat += rod[i];
    }
    if (is_slow) {
        nanosleep(&(struct timespec){.tv_nsec = CHECKPOINT_NS}, nullptr);
    }
    return heat;
}

int main(int argc, char **argv)
{
    double heat = 0;
    long steps;
    int rank;
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    steps = argc > 1 ? strtol(argv[1], nullptr, 10) : 100;
    rod[0] = rank == 0 ? 100 : 0;
    for (long step = 0; step < steps; step++) {
        UCS_PROFILE_SCOPE("step");
        double own;

        exchange(rank > 0 ? rank - 1 : MPI_PROC_NULL, rank < size - 1 ? rank + 1 : MPI_PROC_NULL);
        own = compute(rank == size - 1);
        UCS_PROFILE_CALL(MPI_Allreduce, &own, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        UCS_PROFILE_COUNTER("heat", heat);
    }
    if (rank == 0) {
        printf("heat after %ld steps on %d ranks: %.1f\n", steps, size, heat);
    }
    MPI_Finalize();
    return 0;
}
