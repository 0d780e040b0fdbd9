/* ucsprof_report(): prints the totals by name. */
#include "common/escape.h"
#include "runtime/base/fp_guard.h"
#include "runtime/base/warn.h"
#include "runtime/output/sums.h"
#include "runtime/state/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* A longer name pushes its row's numbers to the right. */
constexpr int MAX_NAME_WIDTH = 60;

static int compare_by_total(const void *left, const void *right)
{
    const ucsprof_sum_t *a = left;
    const ucsprof_sum_t *b = right;

    return a->total != b->total ? (a->total < b->total ? 1 : -1) : strcmp(a->name, b->name);
}

/* Prints `name` as profile_dump's tables do, unless `stream` is nullptr. Returns its width, at one
 * column per character. */
static int print_name(FILE *stream, const char *name)
{
    int width = 0;

    while (*name != '\0') {
        ucsprof_escaped_t escaped = ucsprof_escape_character(name);
        bool is_invalid = escaped.input_size == 1 && (unsigned char)*name >= 0x80;

        if (stream != nullptr) {
            (void)fputs(is_invalid ? "\xef\xbf\xbd" /* U+FFFD */ : escaped.text, stream);
        }
        width += escaped.code_point != 0 || is_invalid ? 1 : (int)strlen(escaped.text);
        name += escaped.input_size;
    }
    return width;
}

/* Formats only integers, because the host's locale may have a decimal comma. */
static void print_row(FILE *stream, const ucsprof_sum_t *sum, int name_width, uint64_t run_ticks)
{
    int padding = name_width - print_name(stream, sum->name);
    char time[32] = "-";
    char share[32] = "-";
    char volume[32] = "-";

    if (sum->is_timed) {
        uint64_t us = (ucsprof_timebase_to_ns(&ucsprof_timebase, sum->total) + 500) / 1000;
        uint64_t permille = (uint64_t)(1000 * (double)sum->total / (double)MAX(run_ticks, 1) + 0.5);

        (void)snprintf(time, sizeof(time), "%" PRIu64 ".%03" PRIu64 " ms", us / 1000, us % 1000);
        (void)snprintf(share, sizeof(share), "%" PRIu64 ".%" PRIu64 "%%", permille / 10,
                       permille % 10);
    }
    if (sum->volume > 0) {
        (void)snprintf(volume, sizeof(volume), "%" PRIu64, sum->volume);
    }
    (void)fprintf(stream, "%*s %12" PRIu64 " %16s %8s %14s\n", MAX(padding, 0), "", sum->count,
                  time, share, volume);
}

static void print_report(FILE *stream, const ucsprof_sums_t *sums)
{
    uint64_t run_ticks = ucsprof_read_ticks() - LOAD(ucsprof_process.control->start);
    int name_width = (int)strlen("name");

    for (size_t i = 0; i < sums->count; i++) {
        int width = print_name(nullptr, sums->sums[i].name);

        name_width = MAX(name_width, MIN(width, MAX_NAME_WIDTH));
    }
    (void)fprintf(
        stream, "ucsprof: pid %d, %" PRIu64 " ms%s\n%-*s %12s %16s %8s %14s\n", ucsprof_process.pid,
        ucsprof_timebase_to_ns(&ucsprof_timebase, run_ticks) / 1'000'000,
        ucsprof_hot.clock >= UCSPROF_CLOCK_FAST ? "; the times of hot scopes are estimates" : "",
        name_width, "name", "count", "time", "share", "volume");
    for (size_t i = 0; i < sums->count; i++) {
        print_row(stream, &sums->sums[i], name_width, run_ticks);
    }
}

/* Uses one write, so that the reports of several processes do not interleave. */
static int write_report(int fd, ucsprof_sums_t *sums)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    ucsprof_fp_guard_t guard;
    int result;

    if (stream == nullptr) {
        return -ENOMEM;
    }
    if (sums->count > 0) {
        qsort(sums->sums, sums->count, sizeof(*sums->sums), compare_by_total);
    }
    ucsprof_fp_guard_enter(&guard);
    print_report(stream, sums);
    ucsprof_fp_guard_exit(&guard);
    result = fclose(stream) == 0 ? ucsprof_write_without_signals(fd, text, size) : -ENOMEM;
    free(text);
    return result;
}

int ucsprof_report(int fd)
{
    int saved_errno = errno;
    ucsprof_sums_t sums;
    int result;

    if (!ucsprof_open() || !(ucsprof_config.mode & UCSPROF_MODE_ACCUM)) {
        return -ENODATA;
    }
    result = ucsprof_sums_gather(nullptr, nullptr, &sums) ?: write_report(fd, &sums);
    ucsprof_sums_free(&sums);
    errno = saved_errno;
    return result;
}
