/* The thread contexts of one process, each with the chunks that hold its data in every epoch. */
#ifndef UCSPROF_READER_INDEX_CONTEXT_INDEX_H
#define UCSPROF_READER_INDEX_CONTEXT_INDEX_H

#include "reader/index/entry_iterator.h"
#include "reader/index/epoch.h"

/* The reader's side of a thread_context_t. */
typedef struct indexed_context {
    thread_context_t model; /* first */
    const timebase_t *timebase;
    uint64_t start_ticks; /* or 0 if unknown */
    uint64_t end_ticks;   /* or 0 if it has not finished */
    /* Its per-context chunks: a chunk_range_t for each epoch that has any, oldest first. */
    GArray *totals;
    GPtrArray *logs;         /* log_ref_t, by epoch and sequence */
    bool is_in_last_epoch;   /* the last range of `totals` is from the process's last epoch */
    bool is_log_end_unknown; /* the section's END is lost, so records may follow the last chunk */
    const struct indexed_context *previous_with_tid; /* set by context_index_find_thread() */
} indexed_context_t;

typedef struct {
    GPtrArray *contexts;        /* indexed_context_t, by serial */
    GHashTable *threads_by_tid; /* the latest thread of each tid; nullptr until first needed */
} context_index_t;

static inline const indexed_context_t *get_indexed_context(const thread_context_t *context)
{
    return (const indexed_context_t *)context;
}

static inline bool log_ref_is_same_epoch(const log_ref_t *a, const log_ref_t *b)
{
    return section_get_number(a->section, UCSPROF_PROCESS_START) ==
           section_get_number(b->section, UCSPROF_PROCESS_START);
}

/* Whether `log` is the chunk that was written directly after `previous`, which may be nullptr. */
bool log_ref_follows(const log_ref_t *log, const log_ref_t *previous);

/* The number of the record after the last one of `log`, or 0 if `log` is nullptr. */
static inline uint64_t log_ref_get_end_record(const log_ref_t *log)
{
    return log != nullptr ? log->first_record + log_ref_get_record_count(log) : 0;
}

/* Builds the contexts of `process` from an array of epoch_t, and sets their record counts.
 * `timebase` must outlive the index. */
void context_index_init(context_index_t *index, process_t *process, const timebase_t *timebase,
                        const GArray *epochs);
void context_index_clear(context_index_t *index);

/* Once the timebase is aligned: sets the times of the contexts, and raises process->end to the
 * latest of them. */
void context_index_set_times(context_index_t *index, process_t *process);

/* Implements process_find_context(). */
const thread_context_t *context_index_find_thread(context_index_t *index, uint32_t tid,
                                                  uint64_t time);

#endif
