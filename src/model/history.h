/* The history of a process: its totals, split by time. It needs the mode `accum`.
 *
 * The entries of a process add up to its accumulators exactly, for scopes, phases, spans, frames,
 * requests, stages, tails and counters. Samples and markers have no history. An entry covers all
 * threads that recorded in its interval, or only some, so it cannot be selected by thread.
 *
 * analysis/history.h merges entries into one sorted series for each name. */
#ifndef UCSPROF_MODEL_HISTORY_H
#define UCSPROF_MODEL_HISTORY_H

#include "model/totals.h"

constexpr uint64_t HISTORY_RESOLUTION = 1'000'000'000;

/* A histogram in the encoding of format/history.h. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    /* The model's bucket for each of the file's. It is valid as long as the profile. */
    const uint16_t *bucket_map;
} encoded_histogram_t;

/* What one kind, site, stage and size class recorded in one interval. A call belongs to the
 * interval in which it ends. */
typedef struct {
    /* On the timeline; `end` is exclusive. Both are whole seconds of real time, unless they are
     * clipped to the process's start and end. Wider intervals are aligned to their width. */
    uint64_t begin;
    uint64_t end;
    /* The unclipped interval, in seconds since 1970 by profile->real_time. */
    int64_t begin_second;
    int64_t end_second;
    /* `context` is any thread context of the process. `min` is the midpoint of the lowest bucket,
     * and `max` is exact. These are 0: last, previous_stage, suspended, mismatched, volume,
     * allocations and allocated. accumulator_add_histogram() accepts it. */
    accumulator_t totals;
    encoded_histogram_t histogram; /* for callers that keep a copy of the bytes */
} history_entry_t;

/* `entry` is valid only during the call. */
typedef void history_visitor_t(const history_entry_t *entry, void *data);

/* Visits nothing unless process->has_history. Entries come in no particular order, and those of
 * one site may overlap or repeat an interval: add them up. */
void process_visit_history(const process_t *process, history_visitor_t *visit, void *data);

#endif
