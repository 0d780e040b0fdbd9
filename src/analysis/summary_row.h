/* One row of a summary, in its full and its compact form. */
#ifndef UCSPROF_ANALYSIS_SUMMARY_ROW_H
#define UCSPROF_ANALYSIS_SUMMARY_ROW_H

#include "analysis/stats_table.h"

typedef struct {
    const site_t *site;              /* by name, the site with the largest total */
    const site_t *owner;             /* of a phase, the scope that it is part of; else nullptr */
    bool is_child;                   /* a phase that follows its owner's row, or a sibling's */
    const thread_context_t *context; /* by thread, else nullptr */
    const process_t *process;        /* by thread or by process, else nullptr */
    call_stats_t stats;
} summary_row_t;

/* Frees a row on the heap. Accepts nullptr. */
void summary_row_free(void *row);

/* The compact form, of which there may be a million. */
typedef struct {
    stats_handle_t stats;
    uint64_t total; /* with `count`, copied from the statistics as the sort key */
    uint64_t count;
    uint32_t site_index;
    uint32_t owner_index; /* plus 1; 0 if there is none */
    uint32_t group_index; /* by thread, context->index; by process, process->index */
    bool is_child;
} summary_entry_t;

/* The time that the profiler spent recording, from the counts and the measured costs. */
typedef struct {
    double scopes;      /* on scopes and phases */
    double records;     /* on all other records */
    double thread_time; /* the summed lifetimes of the threads, for comparison */
} profiler_cost_t;

#endif
