/* Records independent names with a known kind of noise, and optionally one change each.
 *
 * Usage: series NOISE NAME_COUNT SECONDS [METRIC FACTOR LENGTH]. The change lasts LENGTH seconds.
 * A span is named "INDEX@SECOND", after the second at which its change begins. */
#include "simulation.h"

#include <ucsprof/api.h>

#include <stdio.h>
#include <string.h>

constexpr double MEDIAN_NS = 100'000;

typedef struct {
    const char *name;
    double rate;        /* calls per second */
    double call_sigma;  /* of each call's duration */
    double level_sigma; /* of each second's median */
    double correlation; /* of the medians and rates of adjacent seconds */
    double rate_sigma;
    double spike_share; /* of the seconds, in which all calls take 10 times as long */
    double slow_share;  /* of the calls, which take 20 times as long */
} noise_t;

static const noise_t noises[] = {
    {"calm", 250, 0.5, .level_sigma = 0.03},
    {"jitter", 250, 0.5, .level_sigma = 0.25},
    {"wander", 250, 0.5, 0.2, 0.9, .rate_sigma = 0.2},
    {"spikes", 250, 0.5, 0.05, .spike_share = 0.03},
    {"bursts", 250, 0.5, 0.05, .rate_sigma = 0.8},
    {"heavy_tail", 250, .call_sigma = 2},
    {"two_modes", 250, 0.1, .slow_share = 0.5},
    {"rare_slow", 250, 0.1, .slow_share = 0.01},
    {"sparse", 2, .call_sigma = 0.5},
};

typedef struct {
    ucsprof_site_t *site;
    long change_second;
    double level; /* with `rate_level`, a standard normal autoregressive variable */
    double rate_level;
} series_t;

typedef struct {
    double median;
    double tail; /* applies to 5% of the calls */
    double rate;
} factors_t;

static double advance_level(double level, double correlation)
{
    return correlation * level + sqrt(1 - correlation * correlation) * draw_normal();
}

static void record_second(series_t *series, const noise_t *noise, factors_t factors)
{
    double median;
    double rate;
    double time;

    series->level = advance_level(series->level, noise->correlation);
    series->rate_level = advance_level(series->rate_level, noise->correlation);
    median = MEDIAN_NS * factors.median * exp(noise->level_sigma * series->level) *
             (drand48() < noise->spike_share ? 10 : 1);
    rate = noise->rate * factors.rate * exp(noise->rate_sigma * series->rate_level);
    time = draw_exponential(rate);
    while (time < 1) {
        double ns = median * draw_lognormal(noise->call_sigma) *
                    (drand48() < noise->slow_share ? 20 : 1) *
                    (drand48() < 0.05 ? factors.tail : 1);

        ucsprof_span_submit(series->site, now - (uint64_t)ns, now, 0);
        time += draw_exponential(rate);
    }
}

int main(int argc, char **argv)
{
    const noise_t *noise = noises;
    long name_count = strtol(argv[2], nullptr, 10);
    long seconds = strtol(argv[3], nullptr, 10);
    const char *metric = argc > 4 ? argv[4] : "";
    double factor = argc > 4 ? strtod(argv[5], nullptr) : 1;
    long length = argc > 4 ? strtol(argv[6], nullptr, 10) : 0;
    factors_t changed = {strcmp(metric, "p50") == 0 ? factor : 1,
                         strcmp(metric, "p99") == 0 ? factor : 1,
                         strcmp(metric, "rate") == 0 ? factor : 1};
    series_t *all = calloc((size_t)name_count, sizeof(series_t));

    while (strcmp(noise->name, argv[1]) != 0) {
        noise++;
    }
    srand48(noise - noises);
    for (long i = 0; i < name_count; i++) {
        long second = seconds / 4 + i * seconds / 2 / name_count;
        char name[48];

        snprintf(name, sizeof(name), "%ld@%ld", i, second);
        all[i] = (series_t){ucsprof_site(UCS_PROFILE_TYPE_SPAN, name, nullptr, 0, nullptr, nullptr),
                            second, draw_normal(), draw_normal()};
    }
    for (long second = 0; second < seconds; second++) {
        now = START_TIME + (uint64_t)second * NS_PER_SECOND + NS_PER_SECOND / 2;
        for (long i = 0; i < name_count; i++) {
            long age = second - all[i].change_second;

            record_second(&all[i], noise,
                          age >= 0 && age < length ? changed : (factors_t){1, 1, 1});
        }
    }
    now += NS_PER_SECOND / 2 - 1;
    free(all);
    return 0;
}
