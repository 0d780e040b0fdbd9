/* A plugin that uses OpenMP and has no instrumentation. */
#include <omp.h>

static omp_lock_t lock;

void init_lock(void)
{
    omp_init_lock(&lock);
}

/* A tail call, so the adapter sees a return address in the plugin's host. */
void set_lock(void)
{
    omp_set_lock(&lock);
}

/* Returns 0 + 1 + 2 only if the region and omp_get_thread_num() reach the same runtime. */
int sum_thread_numbers(void)
{
    static int sum;

#pragma omp parallel num_threads(3)
    {
        __atomic_fetch_add(&sum, omp_get_thread_num(), __ATOMIC_RELAXED);
#pragma omp barrier
    }
    return sum;
}
