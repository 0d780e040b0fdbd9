/* A thread context is the scope stack, log and totals of one thread or track. It lies in the live
 * file. Only the thread that runs it writes to it, so a record takes no lock. */
#ifndef UCSPROF_RUNTIME_BUFFERS_THREAD_CONTEXT_H
#define UCSPROF_RUNTIME_BUFFERS_THREAD_CONTEXT_H

#include "runtime/buffers/call_tree.h"
#include "runtime/buffers/context_switches.h"
#include "runtime/buffers/countdowns.h"
#include "runtime/buffers/history_cursor.h"
#include "runtime/buffers/inflight_table.h"
#include "runtime/buffers/library_time.h"
#include "runtime/buffers/ring.h"
#include "runtime/buffers/traffic.h"
#include "runtime/buffers/watch.h"
#include "runtime/state/process.h"

#pragma GCC visibility push(hidden)

/* The address just below the stack of the function that called the current one. It is odd. */
#define UCSPROF_CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa() - 1)

/* Keeps a context's times monotonic, and schedules its periodic tasks. In ticks. */
typedef struct {
    uint64_t max_gap;  /* a record this long after the previous one takes the slow path */
    uint64_t deadline; /* so does one from this time on: the history's second has ended */
    uint64_t next_maintenance_time;
    uint64_t step_reading; /* the latest clock reading that was before live.last */
    uint64_t step_time;    /* the time that replaced it */
    uint64_t suspend_time; /* a track: when it last stopped running */
} ucsprof_context_clock_t;

/* PROFILE_CLOCK=fast: what the samplers of one context share. See stack/sampler.c. */
typedef struct {
    ucsprof_thread_slot_t *slot; /* of the thread that runs the context, or nullptr */
    uint32_t tick_count;         /* the ticker's, when last seen */
    bool is_ticker_late;         /* then every call is timed, or a long one could be missed */
    bool was_interrupted;        /* by a tick or a preemption, since the latest timed call */
    bool has_untimed_calls;      /* in the current gap: see stack/ticks.h */
    bool was_suspended;          /* a track, for an unknown part of that gap */
    bool has_untimed_spans;      /* at any time */
    bool has_submitted_spans;
    uint64_t gap_begin;
    uint64_t slow_time;       /* in long gaps since the latest tick */
    uint64_t unobserved_time; /* that no call has taken yet */
    uint32_t hot_site_count;
    uint64_t call_count;
    uint64_t sample_time; /* of the latest sample of a hot site */
    double mean_gap;      /* between such samples: a moving average, in ms */
    double weighted_gap;  /* the same, with each gap weighted by its length */
    uint64_t random_state;
    ucsprof_library_time_t library_time;
} ucsprof_sampling_t;

typedef struct ucsprof_thread_context {
    ucsprof_live_context_t live;

    /* The thread pointer of the thread that may record here. During a record it is the caller's
     * stack pointer instead, so that a signal handler's records are dropped. */
    alignas(64) uintptr_t reentrancy_guard;
    bool has_accumulators;
    bool is_sampled;
    bool has_fast_path;          /* ticks are cycles, and every record is timed */
    bool tracks_requests;        /* they get entries in the in-flight table */
    bool has_own_name;           /* from ucsprof_thread_name() */
    bool is_exiting;             /* its thread has run a thread-local destructor of ours */
    bool has_pending_name_reset; /* see thread/name_reset.h */
    uint32_t serial;
    ucsprof_context_clock_t clock;
    ucsprof_inflight_client_t inflight;
    ucsprof_ring_t ring;
    ucsprof_stack_t stack;
    ucsprof_countdowns_t countdowns;
    ucsprof_sampling_t sampling;
    ucsprof_context_switches_t switches;
    ucsprof_watch_t *watch; /* of the thread that runs it; nullptr without PROFILE_EXTRA=stalls */
    struct {
        uint32_t site; /* 0 if none is in effect */
        uint64_t begin;
    } lasting_marker;
    ucsprof_message_state_t messages;

    uint32_t paused_call_count;                 /* see record/site_word.c */
    uintptr_t stack_top;                        /* of a thread's own stack */
    struct ucsprof_thread *thread;              /* that runs it */
    struct ucsprof_thread_context **cache_copy; /* see context_cache.h; nullptr if it has none */
    struct ucsprof_thread_context *next;
    struct ucsprof_thread_context *previous;
    ucsprof_history_t history;
    ucsprof_items_t items;
    ucsprof_call_tree_t tree;
} ucsprof_thread_context_t;

UCSPROF_HOT uintptr_t ucsprof_get_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* A record lies between these two calls, and its context is then said to be entered. The fences
 * keep its stores between them, as a signal handler sees them. */
UCSPROF_HOT void ucsprof_context_enter(ucsprof_thread_context_t *context, uintptr_t stack_pointer)
{
    STORE(context->reentrancy_guard, stack_pointer);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

UCSPROF_HOT void ucsprof_context_exit(ucsprof_thread_context_t *context)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    STORE(context->reentrancy_guard, ucsprof_get_thread_pointer());
}

constexpr uintptr_t UCSPROF_MAX_STACK_SIZE = 1U << 28;

/* False if `address` is certainly not on the stack of the context's thread. A track runs on any
 * stack. */
static inline bool ucsprof_context_owns_stack(const ucsprof_thread_context_t *context,
                                              uintptr_t address)
{
    return context->live.kind == UCSPROF_CONTEXT_IS_TRACK ||
           context->stack_top - address < UCSPROF_MAX_STACK_SIZE;
}

/* True if the context has not applied the latest reset. One from outside the process leaves the
 * context cached. */
UCSPROF_HOT bool ucsprof_context_is_outdated(const ucsprof_thread_context_t *context)
{
    return UNLIKELY(context->live.epoch != LOAD(ucsprof_process.control->epoch));
}

/* Initializes the zeroed context that follows the header of `block`, without a ring. */
ucsprof_thread_context_t *ucsprof_context_init(ucsprof_block_t *block, uint32_t serial);

/* Frees all of the context's memory. Needs the lock. */
void ucsprof_context_destroy(ucsprof_thread_context_t *context);

uint32_t ucsprof_context_get_block_count(const ucsprof_thread_context_t *context);

/* Refreshes the thread's name and, unless the thread is short-lived, arms the exit timestamp. */
void ucsprof_context_refresh_thread(ucsprof_thread_context_t *context);

/* Stores `name`, truncated. Another thread may be doing the same for a snapshot. */
void ucsprof_context_set_name(ucsprof_thread_context_t *context, ucsprof_text_t name);

/* The slow path of ucsprof_context_prepare(): clamps a backward clock step, runs the periodic
 * tasks, advances the history, drains context switches, and reserves space in the ring. */
uint64_t ucsprof_context_prepare_slow(ucsprof_thread_context_t *context, uint64_t now,
                                      uint32_t data_size);

/* True if a record at `now` needs no periodic task and no time step in the log. */
UCSPROF_HOT bool ucsprof_context_is_on_time(const ucsprof_thread_context_t *context, uint64_t now)
{
    return LIKELY(now - context->live.last < context->clock.max_gap) &&
           LIKELY(now < context->clock.deadline);
}

UCSPROF_HOT bool ucsprof_context_has_space(const ucsprof_thread_context_t *context,
                                           uint32_t data_size)
{
    return UNLIKELY(context->ring.log == nullptr) ||
           LIKELY(ucsprof_ring_has_space(&context->ring, data_size));
}

UCSPROF_HOT bool ucsprof_context_is_prepared(const ucsprof_thread_context_t *context, uint64_t now,
                                             uint32_t data_size)
{
    return ucsprof_context_is_on_time(context, now) &&
           ucsprof_context_has_space(context, data_size);
}

/* Prepares for a record with `data_size` bytes of data at the clock reading `now`. Returns the time
 * to give the record. */
UCSPROF_HOT uint64_t ucsprof_context_prepare(ucsprof_thread_context_t *context, uint64_t now,
                                             uint32_t data_size)
{
    return LIKELY(ucsprof_context_is_prepared(context, now, data_size))
               ? now
               : ucsprof_context_prepare_slow(context, now, data_size);
}

/* Advances the prepared context to record->time, and logs `record` if there is a log. */
UCSPROF_HOT void ucsprof_context_put(ucsprof_thread_context_t *context,
                                     const ucsprof_record_t *record)
{
    uint64_t delta = record->time - context->live.last;

    context->live.last = record->time;
    if (LIKELY(context->ring.log != nullptr)) {
        ucsprof_ring_append(&context->ring, delta, record);
    }
}

/* For the estimate of the profiler's cost. The context need not be entered. */
UCSPROF_HOT void ucsprof_context_count_untimed_call(ucsprof_thread_context_t *context)
{
    STORE(context->live.untimed_calls, LOAD(context->live.untimed_calls) + 1);
}

static inline void ucsprof_context_count_drop(ucsprof_thread_context_t *context)
{
    ADD(context->live.dropped, 1);
}

/* Finds or creates the accumulator of `site`. Returns nullptr without `accum`, and also, counting a
 * dropped record, if there is no space. */
UCSPROF_HOT ucsprof_accumulator_t *
ucsprof_context_get_accumulator(ucsprof_thread_context_t *context, uint64_t key)
{
    ucsprof_accumulator_t *accumulator = nullptr;

    if (context->has_accumulators &&
        UNLIKELY((accumulator = ucsprof_accumulator_get(&context->items, key)) == nullptr)) {
        ucsprof_context_count_drop(context);
    }
    return accumulator;
}

/* Counts a scope or request that has no begin or no end. `site` may be 0. */
void ucsprof_context_count_mismatch(ucsprof_thread_context_t *context, uint32_t site);

#pragma GCC visibility pop

#endif
