/* What the reader of the history shares with that of the totals. */
#ifndef UCSPROF_READER_TOTALS_H
#define UCSPROF_READER_TOTALS_H

#include "model/totals.h"
#include "reader/index/entry_iterator.h"

constexpr unsigned MAX_SIZE_CLASS = 32;

/* Decodes the current ACCUMULATOR entry of `entries`. Returns false for one that the model hides.
 */
bool accumulator_read(const thread_context_t *context, const entry_iterator_t *entries,
                      accumulator_t *accumulator);

/* `weight` is in ticks for a TAIL accumulator. */
typedef void bucket_visitor_t(unsigned bucket, uint64_t weight, void *data);

/* Visits the non-empty buckets of the current entry, in order. It is an ACCUMULATOR entry, or else
 * one of the history with its histogram in entries->entry. */
void entry_visit_buckets(const entry_iterator_t *entries, bucket_visitor_t *visit, void *data);

#endif
