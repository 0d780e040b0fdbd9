/* The selected stalls and slow requests with their explanations, for the views and the page. */
#ifndef UCSPROF_REPORT_STALL_LIST_H
#define UCSPROF_REPORT_STALL_LIST_H

#include "report/explanation.h"

typedef struct {
    const site_t *site; /* of a request, its NEW */
    const process_t *process;
    const thread_context_t *context; /* or nullptr; of a request, where it ended */
    uint32_t tid;                    /* of a request, where it began */
    char *thread;                    /* the title of `tid` */
    char *path;                      /* the names of its callers and its own, joined by `;` */
    uint64_t begin;
    uint64_t end;
    uint64_t duration;
    uint64_t nested; /* with `usual`, as in stall_t; 0 for a request */
    uint64_t usual;
    uint64_t address; /* of a request */
    bool is_open;
    explanation_t *explanation;
} stall_row_t;

typedef struct {
    size_t limit; /* on the rows; 0 for none */
    /* Only the longest stall of each name, and no requests. Otherwise the slowest requests of each
     * name are listed too, if they have an explanation. */
    bool is_digest;
} stall_list_options_t;

typedef struct {
    GArray *rows;       /* stall_row_t, by descending duration without `nested` */
    size_t row_count;   /* including those past the limit */
    size_t stall_count; /* the same without the requests */
    notes_t *notes;     /* refused sources, evicted stalls and unusable files */
    symbolizer_t *symbolizer;
} stall_list_t;

stall_list_t *stall_list_compute(const analysis_t *analysis, const stall_list_options_t *options);
void stall_list_free(stall_list_t *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(stall_list_t, stall_list_free)

#endif
