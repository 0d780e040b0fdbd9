/* Recognizes, among the timeline's slices and request records, those of the call references. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_REF_INDEX_H
#define UCSPROF_EXPORT_HTML_TIMELINE_REF_INDEX_H

#include "export/html/timeline/call_ref.h"
#include "export/html/timeline/request_steps.h"

typedef struct ref_index ref_index_t;

/* `call_refs` must outlive the index. */
ref_index_t *ref_index_new(const GArray *call_refs, const profile_t *profile);
void ref_index_free(ref_index_t *index);

/* Returns the index in `call_refs` of the reference to the slice `item` of `context`, or
 * VALUE_UNKNOWN. Each reference is returned only once. */
uint64_t ref_index_match_slice(ref_index_t *index, const thread_context_t *context,
                               const item_t *item);

bool ref_index_is_matched(const ref_index_t *index, size_t ref);

/* Prepares for the request records of `process`, and forgets those of an earlier pass. */
void ref_index_start_process(ref_index_t *index, const process_t *process);

/* Takes the process's request records in time order. Returns whether `record` belongs to a
 * reference. It goes by times, not by matching, so that a request gets whatever records remain. */
bool ref_index_match_record(ref_index_t *index, const event_t *record);

/* The records that were found for the request `ref`. */
const request_steps_t *ref_index_get_steps(const ref_index_t *index, size_t ref);

#endif
