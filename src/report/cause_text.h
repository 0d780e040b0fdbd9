/* Formats one cause of a stall with its evidence. Each append function adds to `text`. */
#ifndef UCSPROF_REPORT_CAUSE_TEXT_H
#define UCSPROF_REPORT_CAUSE_TEXT_H

#include "analysis/causes.h"
#include "native/symbolizer.h"

/* "cpu", "page_faults" and so on. */
const char *cause_get_name(ucsprof_cause_t cause);

/* `thread 4 "indexer"`, with the number that -T takes; `tid 123` if `context` is nullptr. */
void cause_append_thread(GString *text, const thread_context_t *context, uint32_t tid);

/* The names of `count` sites, joined by semicolons. */
void cause_append_path(GString *text, const site_t *const *sites, size_t count);

/* In the next two, share->stall may be nullptr; addresses then have no names. */

/* All evidence, for a table: `read on /var/db/log (fd 5)`. */
void cause_append_evidence(GString *text, symbolizer_t *symbolizer, const cause_share_t *share);

/* A sentence without its subject: `waited 58.0 ms for a mutex held by thread 4, in rebuild`. */
void cause_append_predicate(GString *text, symbolizer_t *symbolizer, const cause_share_t *share);

/* Returns a new array of native_frame_t, innermost first: the stack of `share`, or of several, one
 * that ends in the function with the most samples. It is empty if the stall has no stack. */
GArray *cause_get_frames(symbolizer_t *symbolizer, const cause_share_t *share);

#endif
