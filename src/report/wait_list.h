/* What the selected threads were waiting for when their processes ended or were snapshotted. */
#ifndef UCSPROF_REPORT_WAIT_LIST_H
#define UCSPROF_REPORT_WAIT_LIST_H

#include "report/explanation.h"

typedef struct {
    const process_t *process;
    const thread_context_t *context; /* or nullptr */
    uint32_t tid;
    uint32_t holder_tid; /* or 0 */
    uint64_t begin;      /* it has waited at least since then */
    ucsprof_cause_t cause;
    bool is_deadlocked; /* it is in a cycle, not only blocked by one */
    char *detail;
} wait_row_t;

typedef struct {
    GArray *rows;       /* wait_row_t, by process and tid */
    notes_t *deadlocks; /* a sentence for each cycle, whatever threads are selected */
} wait_list_t;

/* Has nothing of a process that ends after the selected range. */
wait_list_t *wait_list_compute(const analysis_t *analysis);
void wait_list_free(wait_list_t *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(wait_list_t, wait_list_free)

#endif
