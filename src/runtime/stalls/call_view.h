/* The watchdog's copy of a thread's open calls. It is made while the thread runs, so a call in it
 * may just have ended. Every function takes the lock. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_CALL_VIEW_H
#define UCSPROF_RUNTIME_STALLS_CALL_VIEW_H

#include "runtime/buffers/watch.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_VIEWED_CALLS = 64;

typedef struct {
    ucsprof_call_t call;
    bool is_untimed; /* PROFILE_CLOCK=fast: its begin is a lower bound */
} ucsprof_open_call_t;

typedef struct {
    bool has_exited;
    bool is_in_record;
    bool has_switches;
    uint32_t serial;     /* of the context that the thread runs */
    uint32_t own_serial; /* of the thread's own */
    uint64_t last_record_time;
    uintptr_t stack_top;
    uintptr_t scope_sp; /* the stack pointer at the innermost call's begin, or 0 */
    uint32_t count;
    ucsprof_open_call_t calls[UCSPROF_MAX_VIEWED_CALLS]; /* innermost first */
} ucsprof_call_view_t;

void ucsprof_call_view_read(ucsprof_call_view_t *view, const ucsprof_watch_t *watch);

/* True if `call` is open, or lies too far out for the view to tell. */
bool ucsprof_call_view_contains(const ucsprof_call_view_t *view, const ucsprof_call_t *call);

/* Returns the sites of view->calls from index `first` outwards. */
ucsprof_scope_list_t ucsprof_call_view_list_scopes(const ucsprof_call_view_t *view, uint32_t first);

/* Makes `call` end on the slow path, which queues it for the watchdog. */
void ucsprof_watch_mark_call(const ucsprof_watch_t *watch, const ucsprof_call_t *call);

/* Returns when the blocked thread left its CPU, or 0 if that is unknown. */
uint64_t ucsprof_watch_read_blocked_since(const ucsprof_watch_t *watch);

#pragma GCC visibility pop

#endif
