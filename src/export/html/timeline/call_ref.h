/* A call or request that a table of the page links to. The timeline always shows it, whatever its
 * budgets. The page's data refers to it by its index in an array. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_CALL_REF_H
#define UCSPROF_EXPORT_HTML_TIMELINE_CALL_REF_H

#include "analysis/slowest.h"

typedef struct {
    const site_t *site;
    const process_t *process;
    const thread_context_t *context; /* where it ended; nullptr for an open request or span */
    uint64_t begin;
    uint64_t end;
    uint64_t address; /* of a request */
    bool is_open;
    bool is_stall; /* it has an item of its own, and `site` is that of its cause */
} call_ref_t;

static inline bool call_ref_is_request(const call_ref_t *ref)
{
    return ref->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW;
}

static inline call_key_t call_ref_get_key(const call_ref_t *ref)
{
    return (call_key_t){ref->site, ref->begin, ref->end, ref->address};
}

#endif
