/* A process: all sections that have one run id, combined into one process_t. */
#ifndef UCSPROF_READER_INDEX_PROCESS_INDEX_H
#define UCSPROF_READER_INDEX_PROCESS_INDEX_H

#include "reader/index/context_index.h"

/* The reader's side of a process_t. */
typedef struct {
    process_t model;     /* first */
    GPtrArray *sections; /* those that contribute data, by epoch; the process owns them */
    GArray *epochs;      /* epoch_t, oldest first */
    section_t *latest;   /* the primary section of the last epoch */
    timebase_t timebase;
    context_index_t contexts;
    GArray *metadata;     /* metadata_entry_t */
    GArray *pauses;       /* pause_interval_t */
    uint16_t *bucket_map; /* for encoded_histogram_t; nullptr until first needed */
} indexed_process_t;

static inline indexed_process_t *get_indexed_process(const process_t *process)
{
    return (indexed_process_t *)process;
}

/* Takes ownership of `sections`, which are finalized and have one run id. Moves those that add no
 * data to `duplicates`. The timebase starts at 0, and the model's times are not set yet. */
indexed_process_t *indexed_process_new(profile_t *profile, GPtrArray *sections,
                                       GPtrArray *duplicates);
void indexed_process_free(indexed_process_t *process);

/* Converts the times of the process, its pauses and its thread contexts. Call it after the
 * timebase has been aligned, and again if that changes. */
void indexed_process_set_times(indexed_process_t *process);

/* The real time, in ns since 1970, at which the process ended or its last snapshot was taken. */
uint64_t indexed_process_get_real_end(const indexed_process_t *process);

#endif
