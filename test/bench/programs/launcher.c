/* Usage: launcher FILE COMMAND...
 * Writes the command's time and peak memory to FILE. A child's peak starts at its parent's, so the
 * parent has to be smaller than Python. */
#include "measure.h"

#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    struct rusage usage;
    int status;
    pid_t child;

    if (argc < 3) {
        errx(2, "usage: launcher FILE COMMAND...");
    }
    double start = now_ns(CLOCK_MONOTONIC);
    if (posix_spawnp(&child, argv[2], nullptr, nullptr, argv + 2, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0) {
        errx(127, "cannot run %s", argv[2]);
    }
    double end = now_ns(CLOCK_MONOTONIC);

    FILE *file = fopen(argv[1], "w");
    if (file == nullptr) {
        err(2, "%s", argv[1]);
    }
    fprintf(file, "wall_s %.9f\nend_s %.9f\n", (end - start) / 1e9, end / 1e9);
    fprintf(file, "cpu_s %.6f\nrss_mib %.2f\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
            (double)usage.ru_maxrss / 1024);
    fclose(file);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
