/* The histograms of a history. Each interval has a list of parts, which stay encoded while they are
 * few, so that the history of a month takes about as much memory as its file. */
#ifndef UCSPROF_ANALYSIS_HISTORY_BINS_H
#define UCSPROF_ANALYSIS_HISTORY_BINS_H

#include "model/history.h"

typedef struct history_part history_part_t;

/* Owns the parts, and sums them. */
typedef struct history_storage history_storage_t;

history_storage_t *history_storage_new(void);
void history_storage_free(history_storage_t *storage);

/* Returns `size` zeroed bytes that live as long as `storage`. */
void *history_storage_alloc(history_storage_t *storage, size_t size);

/* Adds `histogram` to the list *parts, which starts as nullptr. */
void history_parts_add(history_storage_t *storage, history_part_t **parts,
                       const encoded_histogram_t *histogram);

/* Moves the list `source` into the list *parts. Neither may get further histograms. */
void history_parts_join(history_part_t **parts, history_part_t *source);

/* Adds the list `parts` to the storage's sum. */
void history_storage_add_to_sum(history_storage_t *storage, const history_part_t *parts);

/* Returns the non-empty histogram_bin_t of the sum, in order, and empties the sum. The array is
 * valid until the next call. */
const GArray *history_storage_take_sum(history_storage_t *storage);

#endif
