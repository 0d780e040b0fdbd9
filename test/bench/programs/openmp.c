/* Prints the time of an empty parallel region of two threads: the median over short batches. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int BATCH_COUNT = 101;
constexpr int BATCH_SIZE = 1000;

static double read_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_batch(void)
{
    double start = read_ns();

    for (int i = 0; i < BATCH_SIZE; i++) {
#pragma omp parallel num_threads(2)
        __asm__ __volatile__("");
    }
    return (read_ns() - start) / BATCH_SIZE;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;

    return (a > b) - (a < b);
}

int main(void)
{
    double times[BATCH_COUNT];

    for (int i = 0; i < BATCH_COUNT; i++) {
        times[i] = time_batch();
    }
    qsort(times, BATCH_COUNT, sizeof(*times), compare_times);
    printf("ns %.1f\n", times[BATCH_COUNT / 2]);
    return 0;
}
