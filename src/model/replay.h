/* Replays logs as events, in bounded memory:
 *
 *     g_autoptr(replay_t) replay = replay_context(context, nullptr);
 *
 *     for (const event_t *event; (event = replay_next(replay)) != nullptr;) { ... }
 *
 * Times never decrease. Within a thread context, each BEGIN has exactly one END, with the same site
 * and depth, and they nest: events that the log lacks are synthesized and flagged. Scopes whose end
 * was filtered out do not appear. A phase is a scope whose site is of the kind PHASE. */
#ifndef UCSPROF_MODEL_REPLAY_H
#define UCSPROF_MODEL_REPLAY_H

#include "model/profile.h"

/* Every event has context, time, site, depth, tid and cpu. Other fields are 0 unless listed. */
typedef enum : uint16_t {
    EVENT_BEGIN,  /* begin, params; with `durations` also duration and suspended */
    EVENT_END,    /* begin, duration, self, suspended, volume, params */
    EVENT_SAMPLE, /* params, as have the next three; a request is its param64 */
    EVENT_REQUEST_NEW,
    EVENT_REQUEST_EVENT,
    EVENT_REQUEST_FREE,
    /* A finished span: begin, duration, volume, params. If its site is a SCOPE, it is a call of
     * that scope which has no BEGIN and END: it ended out of order, or it was long but untimed. */
    EVENT_SPAN,
    /* For the innermost scope. param32: ucsprof_type_t. Without bytes, param64 is the value's bits.
     * With bytes (a string, blob or array), it is their size before any truncation. */
    EVENT_ARG,
    EVENT_COUNTER, /* param32: UCSPROF_INT64, _UINT64 or _DOUBLE; param64: the bits */
    EVENT_MARKER,  /* param32: ucsprof_reach_t */
    EVENT_FRAME,   /* param32: 1 if it ends a frame, and then begin and duration are that one's */
    EVENT_VOLUME,  /* volume, which the END of its scope also counts */
    EVENT_SUSPEND, /* the track stops running */
    EVENT_RESUME,  /* it runs again, on `tid` */
    EVENT_CONTEXT_SWITCH, /* off the CPU: begin, duration; param32: 1 if preempted, 0 if blocked;
                             volume: 1 if it stands for many, whose times are unknown */
    EVENT_STRAY,          /* an end that had no begin: a mismatch */
    /* The end of a scope whose begin and begin time are lost: a UCX ring has wrapped, or a ucsprof
     * ring has at a depth above 64. It has no BEGIN, and its site is SITE_OTHER unless the end
     * names it. */
    EVENT_LOST_END,
    /* param64 records are missing between `begin` and `time`. If param32 is 1, the gap lies between
     * two files that a reset separates: more may be missing, and param64 may be 0. */
    EVENT_GAP,
    EVENT_MESSAGE, /* begin and duration of its call, param64, bytes: see model/message.h */
    EVENT_KINDS
} event_kind_t;

#define EVENT_BIT(kind) (1U << (kind))
constexpr unsigned EVENTS_OF_SCOPES = EVENT_BIT(EVENT_BEGIN) | EVENT_BIT(EVENT_END);
#define EVENTS_OF_REQUESTS \
    (EVENT_BIT(EVENT_REQUEST_NEW) | EVENT_BIT(EVENT_REQUEST_EVENT) | EVENT_BIT(EVENT_REQUEST_FREE))

/* Flags of BEGIN and END. A BEGIN has only EARLIER; with `durations`, or if its site is a
 * SCOPE_BEGIN, it has the next three too. */
enum {
    /* It began before a gap or before the range. The BEGIN is synthesized: `time` is when the
     * replay first sees the scope, and `begin` is the real begin. */
    EVENT_EARLIER = 1 << 0,
    /* With any of the next four, the END is synthesized, and the duration ends at its `time`. */
    EVENT_OPEN = 1 << 1,      /* still open when the thread context ends */
    EVENT_ABANDONED = 1 << 2, /* left without an end: a mismatch */
    EVENT_CUT = 1 << 3,       /* its end is lost in the gap that follows */
    EVENT_LATER = 1 << 4,     /* still open when the range ends */
    EVENT_UNFINISHED = EVENT_OPEN | EVENT_ABANDONED | EVENT_CUT | EVENT_LATER,
    /* Part of the scope was not replayed: self and volume cover only the rest. */
    EVENT_PARTIAL = 1 << 5
};

typedef struct {
    const thread_context_t *context;
    const site_t *site; /* never nullptr; a SCOPE_BEGIN only if no end named the scope */
    uint64_t time;
    uint64_t begin;
    uint64_t duration; /* a scope's ends at begin + duration + suspended */
    union {
        uint64_t self;
        /* Of a SPAN and of its ARGs, which any thread may record; else 0. It is unique among the
         * open spans of the process. A span without arguments may have none. */
        uint64_t span_id;
    };
    uint64_t suspended;
    uint64_t volume;
    uint64_t param64;
    const void *bytes; /* or nullptr; unaligned; a string is not terminated or validated */
    uint32_t size;
    uint32_t param32;
    uint32_t depth; /* the number of enclosing scopes */
    uint32_t tid;   /* of the thread that recorded it */
    int32_t cpu;    /* or -1 */
    event_kind_t kind;
    uint16_t flags;
} event_t;

/* Whether `event` ends a span or a frame, and so has a begin and a duration. */
static inline bool event_ends_interval(const event_t *event)
{
    return event->kind == EVENT_SPAN || (event->kind == EVENT_FRAME && event->param32 != 0);
}

/* Zeroed options select every event of the ring or stream. */
typedef struct {
    /* The EVENT_BIT()s to emit, or 0 for all. Without BEGIN and END the replay is faster, as it
     * never reads ahead, and depths then include scopes that were filtered out. */
    uint32_t kinds;
    bool durations; /* read ahead, so that a BEGIN says how its scope ends */
    bool pinned;    /* include the blocks that were pinned around outliers */
    bool paths;     /* include the BEGIN and END of inherited paths; see model/path.h */
    uint64_t from;  /* the start of the time range */
    uint64_t to;    /* its inclusive end; 0 for no limit */
    uint64_t last;  /* only this many final records of each context; 0 for all */
} replay_options_t;

/* Events are decoded in batches, so that replay_next() rarely makes a call. */
typedef struct {
    const event_t *next;
    const event_t *end;
} replay_t;

/* `options` may be nullptr. A thread context without a log has no events. */
replay_t *replay_context(const thread_context_t *context, const replay_options_t *options);

/* Merges `count` contexts of any processes by time; at equal times, the lower index comes first.
 * Uses under 100 KiB for each context between its first and last event. */
replay_t *replay_merged(thread_context_t *const *contexts, size_t count,
                        const replay_options_t *options);

/* The slow path of replay_next(). Returns false at the end. */
bool replay_refill(replay_t *replay);

/* Returns the next event, or nullptr. The event and its bytes are valid until the next call. */
static inline const event_t *replay_next(replay_t *replay)
{
    return G_LIKELY(replay->next != replay->end) || replay_refill(replay) ? replay->next++
                                                                          : nullptr;
}

void replay_free(replay_t *replay);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay_t, replay_free)

#endif
