/* Usage: rank RANKS
 * Forks RANKS processes, each of which calls 200 scopes with varied durations. */
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucsprof/profile.h>
#include <unistd.h>

#define SITES          200
#define CALLS          32
#define MAX_CONCURRENT 4

static void run_rank(long rank)
{
    char text[32];

    snprintf(text, sizeof(text), "%ld", rank);
    setenv("PMI_RANK", text, 1);
    if (ucsprof_start(&(ucsprof_settings_t){
            .size = sizeof(ucsprof_settings_t), .mode = "accum", .file = "%r.prof"}) != 0) {
        exit(1);
    }
    for (int site = 0; site < SITES; site++) {
        snprintf(text, sizeof(text), "transport_stage_%d", site);
        for (int call = 0; call < CALLS; call++) {
            UCS_PROFILE_CODE (text) {
                for (int spin = 0; spin < call * call / 4; spin++) {
                    KEEP(spin);
                }
            }
        }
    }
    exit(0);
}

int main(int argc, char **argv)
{
    long ranks = argc > 1 ? atol(argv[1]) : 0;
    int status = 0;

    for (long rank = 0; rank < ranks + MAX_CONCURRENT && status == 0; rank++) {
        if (rank >= MAX_CONCURRENT && wait(&status) < 0) {
            return 1;
        }
        if (rank < ranks && fork() == 0) {
            run_rank(rank);
        }
    }
    return status != 0;
}
