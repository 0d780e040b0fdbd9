/* Why a stall, a slow call or a slow request took its time, as text. An explanation does not point
 * into the stall_set_t, so only one process's stalls need to be in memory at a time. */
#ifndef UCSPROF_REPORT_EXPLANATION_H
#define UCSPROF_REPORT_EXPLANATION_H

#include "report/cause_text.h"
#include "report/notes.h"

typedef struct {
    ucsprof_cause_t cause;
    uint64_t cause_times[UCSPROF_CAUSE_COUNT];
    uint32_t holder_tid;  /* of the main cause's mutex, or 0 */
    char *detail;         /* the evidence of the largest causes, on one line */
    char *summary;        /* the same causes, in sentences */
    char *holder_summary; /* what the holder was doing meanwhile, or nullptr */
    GArray *frames;       /* native_frame_t of the main cause, innermost first; may be empty */
} explanation_t;

/* The result is valid until `symbolizer` is freed. */
explanation_t *explanation_create_for_stall(symbolizer_t *symbolizer, const stall_set_t *set,
                                            const stall_t *stall);

/* The same; nullptr if `call` overlaps no stall and did not wait for another thread. */
explanation_t *explanation_create_for_call(symbolizer_t *symbolizer, const stall_set_t *set,
                                           const slow_call_t *call);

/* Returns a new table that maps elements of `calls`, an array of slow_call_t, to their
 * explanation_t. Calls that have none are absent. */
GHashTable *explanation_create_for_calls(symbolizer_t *symbolizer, const analysis_t *analysis,
                                         const GArray *calls);

void explanation_free(explanation_t *explanation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(explanation_t, explanation_free)

/* The functions of its frames, outermost first, joined by semicolons. The caller frees it. */
char *explanation_format_stack(const explanation_t *explanation);

/* "server.c:42", or else the module's name. The caller frees it. */
char *native_frame_format_location(const native_frame_t *frame);

/* Adds a note for each kind of file that `symbolizer` could not use. */
void notes_add_module_problems(notes_t *notes, const symbolizer_t *symbolizer);

#endif
