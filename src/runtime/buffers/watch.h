/* PROFILE_EXTRA=stalls: what a recording thread shares with the watchdog in stalls/. The thread
 * uses it only on the slow path. Every record after a gap takes that, since `stalls` implies
 * `switches`. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_BUFFERS_WATCH_H
#define UCSPROF_RUNTIME_BUFFERS_WATCH_H

#include "runtime/base/fork_local.h"
#include "runtime/base/object_pool.h"
#include "runtime/buffers/frame.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MIN_STALL_MS = 2;
constexpr unsigned UCSPROF_MAX_LISTED_SCOPES = 16;
constexpr unsigned UCSPROF_ENDED_CALL_CAPACITY = 16;

/* The innermost open scopes of a thread, outermost first. */
typedef struct {
    uint32_t count;
    uint32_t sites[UCSPROF_MAX_LISTED_SCOPES];
} ucsprof_scope_list_t;

typedef struct {
    uint32_t serial; /* of the thread context */
    uint32_t site;
    uint32_t depth;
    uint64_t begin; /* plus the time for which its track was suspended */
} ucsprof_call_t;

/* A thread's cumulative counters. */
typedef struct {
    uint64_t cpu_ns;
    uint64_t user_ns; /* this and the next advance only at the kernel's timer ticks */
    uint64_t kernel_ns;
    uint64_t minor_faults;
    uint64_t major_faults;
} ucsprof_usage_t;

/* A call of at least UCSPROF_MIN_STALL_MS. */
typedef struct {
    ucsprof_call_t call;
    uint64_t end;
    uint64_t blocked;
    uint64_t preempted;
    uint64_t fork_cpu_ns; /* of the last fork() in it */
    bool has_switches;    /* `blocked` and `preempted` are valid */
    bool has_children;
    ucsprof_usage_t usage; /* at the end; zero unless the watch is_observed */
    ucsprof_scope_list_t callers;
} ucsprof_ended_call_t;

typedef struct ucsprof_watch {
    struct ucsprof_watch *next_notified;
    struct ucsprof_monitor *monitor; /* the watchdog's private state */
    uint32_t tid;
    bool is_armed;    /* the watchdog no longer polls the thread, so its next record must notify */
    bool is_observed; /* the watchdog is collecting evidence */
    /* The thread's own context, and the one that it runs. Both are nullptr once it has exited. The
     * watchdog dereferences them only under the lock. */
    struct ucsprof_thread_context *own;
    struct ucsprof_thread_context *current;
    struct {
        uint32_t sequence; /* odd during fork() */
        uint64_t begin;
        uint64_t cpu_ns;
    } fork;
    /* A queue from the thread to the watchdog. The counts only increase. */
    uint32_t posted_count;
    uint32_t taken_count;
    ucsprof_ended_call_t ended_calls[UCSPROF_ENDED_CALL_CAPACITY];
} ucsprof_watch_t;

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    bool is_enabled;
    uint32_t needs_wakeup;      /* a futex: 1 while the watchdog sleeps for more than a poll */
    uint64_t wakeup_time;       /* of the latest wakeup, or else of the first notification */
    ucsprof_watch_t *notified;  /* a lock-free stack */
    ucsprof_object_pool_t pool; /* needs the lock */
} ucsprof_watches_t;

extern ucsprof_watches_t ucsprof_watches;

/* Returns a watch for the calling thread, whose context is `own`, or nullptr. Needs the lock. */
ucsprof_watch_t *ucsprof_watch_attach(struct ucsprof_thread_context *own);

/* The calling thread is exiting. The watchdog frees `watch`, which may be nullptr. */
void ucsprof_watch_detach(ucsprof_watch_t *watch);

/* The calling thread now runs `context`. */
void ucsprof_watch_set_context(ucsprof_watch_t *watch, struct ucsprof_thread_context *context);

/* Makes the watchdog look at `watch` again, if it is armed. Async-signal-safe. */
void ucsprof_watch_notify(ucsprof_watch_t *watch);

/* The top frame of `context` ends at `now` as a call of `site`. Queues it if it is long. */
void ucsprof_watch_end_call(const struct ucsprof_thread_context *context, uint32_t site,
                            uint64_t now);

void ucsprof_watches_wake_watchdog(ucsprof_watches_t *watches);

/* Sets the three times of *usage for a thread of this process. Returns false if there is none. */
bool ucsprof_usage_read_times(ucsprof_usage_t *usage, uint32_t tid);

/* Returns the thread's CPU time, or 0 if this process has no such thread. */
uint64_t ucsprof_read_cpu_ns(uint32_t tid);

#pragma GCC visibility pop

#endif
