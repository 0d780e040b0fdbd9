/* Looks up values in an earlier output of metrics_write_text(), which may be damaged in any way. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_PREVIOUS_SCRAPE_H
#define UCSPROF_EXPORT_PROMETHEUS_PREVIOUS_SCRAPE_H

#include <glib.h>
#include <stdint.h>

typedef struct previous_scrape previous_scrape_t;

/* The lines of a histogram, or the one line of any other series. */
typedef struct {
    const char *bucket_line; /* the first that has not been read */
    const char *sum_line;    /* follows the last bucket; `last_line` if there is no sum */
    const char *last_line;   /* of a histogram: its count */
    size_t labels_end;       /* the offset in a bucket's line of the comma before `le` */
    uint64_t bucket_count;   /* of the latest line that has been read */
} previous_series_t;

/* Returns nullptr unless `path` is a regular file that can be read. */
previous_scrape_t *previous_scrape_open(const char *path);

void previous_scrape_free(previous_scrape_t *scrape);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(previous_scrape_t, previous_scrape_free)

/* Finds the series whose last line starts with `key`, which ends before the closing brace. */
bool previous_scrape_find(const previous_scrape_t *scrape, const char *key,
                          previous_series_t *series);

/* Returns the value in `line` of a series. */
double previous_line_get_value(const char *line);

/* Returns the count of the highest bucket that is not above `bound`, or 0. `bound` is the text of
 * `bound_size` bytes from the comma before `le` up to the value, and must increase with each call.
 */
uint64_t previous_series_read_bucket(previous_series_t *series, const char *bound,
                                     size_t bound_size);

#endif
