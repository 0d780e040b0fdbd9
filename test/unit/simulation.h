/* Random variates for the seeded simulations of verdicts. */
#ifndef UCSPROF_TEST_UNIT_SIMULATION_H
#define UCSPROF_TEST_UNIT_SIMULATION_H

#include <glib.h>
#include <math.h>

/* A lognormal factor with median 1, whose logarithm has the standard deviation `sigma`. */
static inline double draw_lognormal(GRand *rng, double sigma)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(rng)));

    return exp(sigma * radius * cos(2 * G_PI * g_rand_double(rng)));
}

#endif
