/* The indexes of the fields in each kind of entry. Times and durations are in ticks, and sites are
 * ids within the section. A later version may add fields at the end; missing ones are 0. */
#ifndef UCSPROF_FORMAT_FIELDS_H
#define UCSPROF_FORMAT_FIELDS_H

/* Stands for what has no site of its own: call paths past the limits, stages past a request's
 * limit, and allocations outside any scope. It has no entry in SITES. */
constexpr unsigned UCSPROF_SITE_OTHER = 1;

enum {
    UCSPROF_MODE_ACCUM = 1,
    UCSPROF_MODE_LOG = 2,
    UCSPROF_MODE_STREAM = 4,
    UCSPROF_MODE_PAUSED = 8
};
enum {
    UCSPROF_EXTRA_CPU = 1,
    UCSPROF_EXTRA_CONTEXT_SWITCHES = 2,
    UCSPROF_EXTRA_STALLS = 4
};

typedef enum {
    UCSPROF_CLOCK_MONOTONIC,
    UCSPROF_CLOCK_CYCLES,
    UCSPROF_CLOCK_FAST,
    UCSPROF_CLOCK_SAMPLED
} ucsprof_clock_t;

/* With UCSPROF_CLOCK_FAST, a log record may have happened this much later than its time. */
constexpr unsigned UCSPROF_FAST_TICK_NS = 1'000'000;

typedef enum {
    UCSPROF_ENDED_EXIT,
    UCSPROF_ENDED_DIED,
    UCSPROF_ENDED_RUNNING,
    UCSPROF_ENDED_SNAPSHOT
} ucsprof_ended_t;

/* PROCESS: one entry. */
enum {
    UCSPROF_PROCESS_RUN,
    UCSPROF_PROCESS_PID,
    UCSPROF_PROCESS_RANK, /* plus 1; 0 if it has none */
    UCSPROF_PROCESS_MODE, /* STREAM implies LOG; PAUSED is the state at the end */
    UCSPROF_PROCESS_CLOCK,
    UCSPROF_PROCESS_EXTRA,
    UCSPROF_PROCESS_ENDED,
    UCSPROF_PROCESS_LOG_SIZE,
    UCSPROF_PROCESS_START,      /* of profiling, or the last reset */
    UCSPROF_PROCESS_DROPPED,    /* dropped records that belong to no thread context */
    UCSPROF_PROCESS_SCOPE_COST, /* what one scope adds to its parent, in 1/1000 ticks; 0 unknown */
    UCSPROF_PROCESS_PARENT,     /* pid */
    UCSPROF_PROCESS_LAST_FORK,  /* real time in ns; 0 if it never forked */
    UCSPROF_PROCESS_BIRTH,      /* starttime of /proc/PID/stat, which exec() preserves */
    UCSPROF_PROCESS_UCX_FORMAT, /* 2 or 3 if it was made from a file of UCX's, else 0 */
    UCSPROF_PROCESS_REQUEST_COST,  /* the same as SCOPE_COST, for one record of a request */
    UCSPROF_PROCESS_PID_NAMESPACE, /* inode of /proc/self/ns/pid; 0 if unknown */
    /* The bits of an int64_t: ns that the time namespace adds to the host's CLOCK_MONOTONIC. */
    UCSPROF_PROCESS_MONOTONIC_OFFSET,
    UCSPROF_PROCESS_JOB_SIZE,    /* the launcher's number of ranks; 0 if unknown */
    UCSPROF_PROCESS_PAUSE_COUNT, /* pauses since START, including those that PAUSES omits */
    UCSPROF_PROCESS_HISTORY,     /* 1 if the section has all of it, and not only totals */
    UCSPROF_PROCESS_RESTARTED,   /* 1 if the process lost a live file, with its earlier records */
    /* The longest time in which untimed calls ran without a tick, if that could hide one of 5 ms.
     */
    UCSPROF_PROCESS_TICK_DELAY,
    UCSPROF_PROCESS_NUMBERS
};
enum {
    UCSPROF_PROCESS_HOST,
    UCSPROF_PROCESS_BOOT, /* processes with equal boot ids share the monotonic clock */
    UCSPROF_PROCESS_COMMAND,
    UCSPROF_PROCESS_PROGRAM,
    UCSPROF_PROCESS_FILTER,
    UCSPROF_PROCESS_LIVE_PATH, /* if not empty: the live file of this run, which has newer data */
    UCSPROF_PROCESS_METADATA,  /* PROFILE_METADATA, verbatim */
    UCSPROF_PROCESS_JOB,       /* equal in all ranks of one launch; empty if unknown */
    UCSPROF_PROCESS_UCX_VARIABLES, /* from a UCX file: NAME=value items, separated by spaces */
    UCSPROF_PROCESS_STRINGS
};

/* CLOCK: two or more sync points, in time order. */
enum {
    UCSPROF_POINT_TICKS,
    UCSPROF_POINT_MONOTONIC,
    UCSPROF_POINT_REALTIME,
    UCSPROF_POINT_NUMBERS
};

/* CONTEXT: one entry. A thread context has a scope stack and a log. Serials increase in the
 * order in which contexts start. */
typedef enum {
    UCSPROF_CONTEXT_IS_THREAD,
    UCSPROF_CONTEXT_IS_TRACK,
    UCSPROF_CONTEXT_IS_RETIRED /* the summed totals of the oldest finished thread contexts */
} ucsprof_context_kind_t;
enum {
    UCSPROF_CONTEXT_KIND,
    UCSPROF_CONTEXT_TID, /* of a track: the thread that ran it last */
    UCSPROF_CONTEXT_START,
    UCSPROF_CONTEXT_END,     /* 0 if it has not finished */
    UCSPROF_CONTEXT_RECORDS, /* written to its log, whether still there or not */
    UCSPROF_CONTEXT_DROPPED,
    UCSPROF_CONTEXT_MISMATCHED,
    UCSPROF_CONTEXT_THREADS, /* 1, 0 for a track, or any number if retired */
    /* Under the fast clock: untimed calls into the library for data, a SCOPE_END or a track. */
    UCSPROF_CONTEXT_UNTIMED_CALLS,
    UCSPROF_CONTEXT_NUMBERS
};
enum {
    UCSPROF_CONTEXT_NAME,
    UCSPROF_CONTEXT_GROUP,
    UCSPROF_CONTEXT_STRINGS
};

/* ACCUMULATOR: a thread context's totals since START. */
typedef enum {
    /* Of one site. Scopes, phases, spans, frames and lasting markers have times; the rest only a
     * count. A FRAME or MARKER site's histogram counts those that have ended. */
    UCSPROF_ACCUMULATOR_OF_SITE = 1,
    /* Of finished requests, by their NEW site and class. */
    UCSPROF_ACCUMULATOR_OF_LIFETIME = 2,
    /* The same requests' time in the stage that `stage` ends, summed within each request. */
    UCSPROF_ACCUMULATOR_OF_STAGE = 3,
    /* Only a histogram: for each bucket of the lifetime, those requests' ticks in the stage. */
    UCSPROF_ACCUMULATOR_OF_TAIL = 4,
    /* Counters: MIN, MAX and LAST are the bits of an int64_t, a double or a uint64_t, and TOTAL is
     * the time of LAST. No histogram. */
    UCSPROF_ACCUMULATOR_OF_INTEGER = 5,
    UCSPROF_ACCUMULATOR_OF_DOUBLE = 6,
    UCSPROF_ACCUMULATOR_OF_UNSIGNED = 7
} ucsprof_accumulator_kind_t;

static inline bool ucsprof_accumulator_kind_is_counter(unsigned kind)
{
    return kind >= UCSPROF_ACCUMULATOR_OF_INTEGER && kind <= UCSPROF_ACCUMULATOR_OF_UNSIGNED;
}

enum {
    UCSPROF_ACCUMULATOR_KIND,
    UCSPROF_ACCUMULATOR_SITE,
    UCSPROF_ACCUMULATOR_STAGE,
    UCSPROF_ACCUMULATOR_CLASS, /* the number of significant bits in the request's param32 */
    UCSPROF_ACCUMULATOR_COUNT,
    UCSPROF_ACCUMULATOR_TOTAL, /* recursive calls' time once; no suspended time */
    UCSPROF_ACCUMULATOR_SELF,
    UCSPROF_ACCUMULATOR_MIN, /* with MAX and LAST, known if the histogram is not empty */
    UCSPROF_ACCUMULATOR_MAX,
    UCSPROF_ACCUMULATOR_LAST,
    UCSPROF_ACCUMULATOR_MISMATCHED,
    UCSPROF_ACCUMULATOR_VOLUME,
    UCSPROF_ACCUMULATOR_SUSPENDED,
    UCSPROF_ACCUMULATOR_ALLOCATIONS,
    UCSPROF_ACCUMULATOR_ALLOCATED,
    UCSPROF_ACCUMULATOR_ERROR,   /* TOTAL's standard error; 0 if the times are exact */
    UCSPROF_ACCUMULATOR_SAMPLES, /* the histogram's effective sample size; 0 if it is exact */
    /* Of a STAGE: the site of the record before it, in the first request that reached it. That is
     * the NEW for a first stage. 0 if unknown. */
    UCSPROF_ACCUMULATOR_PREVIOUS_STAGE,
    /* If WIDTH is not 0, all of the accumulator lies in this one interval of the history, and in
     * no HISTORY entry. Both are in seconds, as there. */
    UCSPROF_ACCUMULATOR_BEGIN,
    UCSPROF_ACCUMULATOR_WIDTH,
    UCSPROF_ACCUMULATOR_NUMBERS
};
/* Pairs of varints, in order: the difference from the previous bucket, and the count. */
enum {
    UCSPROF_ACCUMULATOR_HISTOGRAM,
    UCSPROF_ACCUMULATOR_STRINGS
};

/* HISTORY and OPEN_HISTORY: what was added in one interval to the accumulators with one KIND, SITE,
 * STAGE and CLASS. The fields mean what they do in ACCUMULATOR. format/history.h describes the
 * seconds and the histogram. */
enum {
    UCSPROF_HISTORY_KIND,
    UCSPROF_HISTORY_SITE,
    UCSPROF_HISTORY_STAGE,
    UCSPROF_HISTORY_CLASS,
    UCSPROF_HISTORY_BEGIN, /* with WIDTH, in seconds */
    UCSPROF_HISTORY_WIDTH,
    UCSPROF_HISTORY_COUNT,
    UCSPROF_HISTORY_TOTAL,
    UCSPROF_HISTORY_SELF,
    UCSPROF_HISTORY_MAX,
    UCSPROF_HISTORY_WEIGHT_EXCESS, /* the sum of w(w - 1) over the weights w of the timed calls */
    UCSPROF_HISTORY_MIN,           /* with LAST, only of a counter */
    UCSPROF_HISTORY_LAST,
    /* The calls of ucsprof_reset_name() for SITE until then. Only the HISTORY entries with the
     * site's highest number count. Each call adds an entry whose KIND is 0. */
    UCSPROF_HISTORY_RESET_COUNT,
    UCSPROF_HISTORY_NUMBERS
};
enum {
    UCSPROF_HISTORY_HISTOGRAM,
    UCSPROF_HISTORY_STRINGS
};

/* NODES: a thread context's call paths, numbered from 1, parents first; parent 0 is the root. A
 * node whose site is a SCOPE_BEGIN is a scope whose end has not named it: it is open or abandoned.
 */
enum {
    UCSPROF_NODE_ID,
    UCSPROF_NODE_PARENT,
    UCSPROF_NODE_SITE,
    UCSPROF_NODE_COUNT,
    UCSPROF_NODE_TOTAL,
    UCSPROF_NODE_SELF,
    UCSPROF_NODE_NUMBERS
};

/* SLOWEST_CALL: the slowest few of each of a thread context's timed SITE and LIFETIME accumulators.
 * PERIOD_CALL has the same fields, for the slowest call in each of a few periods of the run. */
enum {
    UCSPROF_SLOWEST_CALL_SITE,
    UCSPROF_SLOWEST_CALL_BEGIN,
    UCSPROF_SLOWEST_CALL_DURATION,
    UCSPROF_SLOWEST_CALL_NODE, /* a scope's own node; else the node in which it ended, or 0 */
    UCSPROF_SLOWEST_CALL_TID,
    UCSPROF_SLOWEST_CALL_PARAM32,
    UCSPROF_SLOWEST_CALL_PARAM64,
    UCSPROF_SLOWEST_CALL_BLOCKED,
    UCSPROF_SLOWEST_CALL_PREEMPTED,
    UCSPROF_SLOWEST_CALL_ESTIMATED, /* 1: only the sum of BLOCKED and PREEMPTED was measured */
    UCSPROF_SLOWEST_CALL_NUMBERS
};

/* OPEN: a thread context's open scopes, outermost first. */
enum {
    UCSPROF_OPEN_SITE,
    UCSPROF_OPEN_BEGIN,
    UCSPROF_OPEN_PEER, /* of a communication call: plus 2, so that 0 is none and 1 is any */
    UCSPROF_OPEN_TAG,  /* likewise */
    UCSPROF_OPEN_NUMBERS
};

/* TRAFFIC: a thread context's totals of messages since START. */
typedef enum {
    UCSPROF_TRAFFIC_OF_SENDS = 1,      /* to the peer, counted when they start */
    UCSPROF_TRAFFIC_OF_RECEIVES = 2,   /* from the peer, counted when they complete */
    UCSPROF_TRAFFIC_OF_PUTS = 3,       /* one-sided, to the peer, which has no entry for them */
    UCSPROF_TRAFFIC_OF_GETS = 4,       /* one-sided, from the peer */
    UCSPROF_TRAFFIC_OF_COLLECTIVES = 5 /* on one communicator; the bytes contributed and received */
} ucsprof_traffic_kind_t;
enum {
    UCSPROF_TRAFFIC_KIND,
    UCSPROF_TRAFFIC_ID, /* the peer's rank, or the communicator */
    UCSPROF_TRAFFIC_COUNT,
    UCSPROF_TRAFFIC_BYTES,
    UCSPROF_TRAFFIC_WAIT,
    UCSPROF_TRAFFIC_MEMBER_COUNT,
    UCSPROF_TRAFFIC_MEMBER_INDEX,
    UCSPROF_TRAFFIC_NUMBERS
};

/* The data of a MESSAGE record: these varints, without trailing zeros. */
enum {
    UCSPROF_MESSAGE_FIELD_KIND,
    UCSPROF_MESSAGE_FIELD_PEER, /* as UCSPROF_OPEN_PEER, like the tag */
    UCSPROF_MESSAGE_FIELD_TAG,
    UCSPROF_MESSAGE_FIELD_BYTES,
    UCSPROF_MESSAGE_FIELD_SEQUENCE,
    UCSPROF_MESSAGE_FIELD_POST_ORDER,
    UCSPROF_MESSAGE_FIELD_COMMUNICATOR,
    UCSPROF_MESSAGE_FIELD_REQUEST,
    UCSPROF_MESSAGE_FIELD_POLL_TIME,
    UCSPROF_MESSAGE_FIELD_OPERATION,
    UCSPROF_MESSAGE_FIELD_MEMBER_COUNT,
    UCSPROF_MESSAGE_FIELD_MEMBER_INDEX,
    UCSPROF_MESSAGE_FIELD_RECEIVED_BYTES,
    UCSPROF_MESSAGE_FIELD_NUMBERS
};

/* INFLIGHT: the process's unfreed requests and unstopped spans. */
enum {
    UCSPROF_INFLIGHT_SITE,
    UCSPROF_INFLIGHT_BEGIN,
    UCSPROF_INFLIGHT_STAGE, /* the site of its latest record */
    UCSPROF_INFLIGHT_STAGE_TIME,
    UCSPROF_INFLIGHT_TID, /* where it began */
    UCSPROF_INFLIGHT_PARAM32,
    UCSPROF_INFLIGHT_PARAM64,
    UCSPROF_INFLIGHT_NUMBERS
};

/* SITES. A COLOR, EVENT_TYPE or LABEL entry describes the sites of its NAME: LINE holds the value
 * and FUNCTION a label's text. */
enum {
    UCSPROF_SITE_ID,
    UCSPROF_SITE_KIND,
    UCSPROF_SITE_LINE,
    UCSPROF_SITE_FLAGS,
    UCSPROF_SITE_NUMBERS
};
enum {
    UCSPROF_SITE_NAME,
    UCSPROF_SITE_FILE,
    UCSPROF_SITE_FUNCTION,
    UCSPROF_SITE_DOMAIN,
    UCSPROF_SITE_STRINGS
};

/* PAUSES: the latest intervals during which recording was paused, oldest first. */
enum {
    UCSPROF_PAUSE_BEGIN,
    UCSPROF_PAUSE_END, /* 0 if the process was still paused at its end */
    UCSPROF_PAUSE_NUMBERS
};

/* END: one entry. */
enum {
    UCSPROF_END_TIME,
    UCSPROF_END_AT_LEAST, /* 1: the process died at TIME or later */
    UCSPROF_END_STREAM,   /* the offset at which this section's stream chunks end */
    UCSPROF_END_DAMAGED,  /* parts of the live file that could not be read */
    UCSPROF_END_STALE, /* 1: the live file does not show the death, so it may be from before it */
    UCSPROF_END_UNRECORDED, /* if TIME is the live file's mtime: the ticks since the last record */
    UCSPROF_END_NUMBERS
};

#endif
