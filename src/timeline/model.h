/* The timeline model: tracks with events on them, as a sink receives them. The Perfetto, Chrome and
 * Paraver exports and the HTML page are sinks; none of them interprets the log itself.
 *
 * Processes arrive one after another, and a track before its events. On each track time never
 * decreases, and every BEGIN has an END, properly nested. Across tracks, events are only roughly in
 * time order. */
#ifndef UCSPROF_TIMELINE_MODEL_H
#define UCSPROF_TIMELINE_MODEL_H

#include "analysis/request_matcher.h"
#include "model/message_log.h"
#include "text/values.h"

/* The name of a site, or a name that the timeline adds, such as "(paused)". */
typedef struct {
    uint32_t index; /* dense, and equal in every build of one timeline */
    const char *text;
    const site_t *site; /* or nullptr */
} interned_name_t;

/* The indices below this are free for a sink's own names. */
constexpr int SINK_NAME_COUNT = 4;

/* The element for `name` in a sink's table, which grows as needed. */
static inline void **interned_name_get_slot(GPtrArray *table, const interned_name_t *name)
{
    if (G_UNLIKELY(name->index >= table->len)) {
        g_ptr_array_set_size(table, (int)name->index + 1);
    }
    return &table->pdata[name->index];
}

typedef enum {
    TRACK_RUN, /* global markers; it has no parent and no process */
    TRACK_PROCESS,

    /* Children of a process. */
    TRACK_THREAD,
    TRACK_GROUP,
    TRACK_VIRTUAL, /* a ucsprof_track_t; its parent may also be a group */
    TRACK_PAUSES,
    TRACK_COUNTER,
    TRACK_SPANS, /* a site has as many tracks of spans or requests as overlap in time */
    TRACK_REQUESTS,

    /* Children of a thread or virtual track. */
    TRACK_FRAMES,
    TRACK_LASTING_MARKERS,
    TRACK_OFF_CPU,
    TRACK_STALLS,
    TRACK_CPUS
} trace_track_kind_t;

typedef struct trace_track trace_track_t;
struct trace_track {
    trace_track_kind_t kind;
    uint64_t id; /* from 1 */
    const trace_track_t *parent;
    const process_t *process;
    const thread_context_t *context; /* of THREAD and VIRTUAL, else nullptr */
    const interned_name_t *name;     /* that its title derives from, or nullptr */
    const char *title;
    /* Unique in the timeline, and the real ids where possible. VIRTUAL and the children of a thread
     * get a synthetic tid; the other kinds have tid 0. */
    uint32_t pid;
    uint32_t tid;
    uint64_t time; /* of its latest event */
    /* For the sink's use. There can be millions of SPANS and REQUESTS tracks, so their struct lives
     * only for one call: they have no sink_data, and only SPANS retain their sink_tag. */
    uint32_t sink_tag;
    void *sink_data; /* freed with g_free() when the process is finished */
};

typedef struct {
    const interned_name_t *key; /* has a site if the program recorded the value */
    payload_kind_t kind;
    uint64_t time; /* at which an argument was recorded, else 0 */
    union {
        scalar_t scalar;
        const char *text; /* valid UTF-8 */
        struct {
            const void *elements;
            ucsprof_type_t element_type;
            uint32_t element_count;
        };
    };
} trace_value_t;

static inline scalar_t trace_value_get_element(const trace_value_t *array, size_t index)
{
    return scalar_decode(array->element_type, array->elements, index);
}

static inline bool scalar_is_floating(scalar_t scalar)
{
    return scalar.kind == SCALAR_FLOAT || scalar.kind == SCALAR_DOUBLE;
}

/* Exact wherever long double has a 64-bit significand, as on x86-64 and AArch64. */
static inline long double scalar_to_long_double(scalar_t scalar)
{
    if (scalar_is_floating(scalar)) {
        return scalar.real;
    }
    return scalar.kind == SCALAR_SIGNED ? (long double)scalar.integer : (long double)scalar.bits;
}

/* False for an integer beyond 2^53, which JavaScript and Perfetto's counters would round. */
static inline bool scalar_fits_double(scalar_t scalar)
{
    constexpr int64_t limit = INT64_C(1) << 53;

    if (scalar.kind == SCALAR_SIGNED) {
        return scalar.integer >= -limit && scalar.integer <= limit;
    }
    return scalar_is_floating(scalar) || scalar.bits <= limit;
}

/* A slice holds this many arguments; further ones become instants. */
constexpr int MAX_SLICE_ARGS = 64;

/* An argument may need two values, and the timeline and a sink add a few. */
constexpr int MAX_EVENT_VALUES = 2 * MAX_SLICE_ARGS + 16;

/* There is one for each request in flight, so it is kept small. */
typedef struct {
    request_t matched;
    uint64_t stage_begin; /* the time of the latest record that has been converted */
    /* Its previous record that became an instant, from which a flow arrow leads to the next. */
    const trace_track_t *previous_track; /* nullptr if there is none */
    union {
        uint64_t previous_time;
        void *sink_data; /* instead, for a sink with handle_request_record(); see there */
    };
    int32_t previous_cpu : 31;
    bool has_slice : 1;    /* the log has its NEW, with a selected name and thread */
    uint32_t track_offset; /* the id of its slice's track, minus that of the process's track */
} trace_request_t;

/* One end of a matched message. Both ends are on the timeline, and either may come first. */
typedef struct {
    uint64_t id;                    /* unique to the message, and below 2^63 */
    const message_record_t *record; /* of this end; its partner is the other end */
    uint64_t bytes;                 /* as sent */
    bool is_send;
} trace_message_t;

typedef enum : uint8_t {
    TRACE_BEGIN,
    TRACE_END,
    TRACE_INSTANT,
    TRACE_COUNTER,    /* has one value, which is finite */
    TRACE_COUNTER_END /* a pause begins: the counter is unknown until its next value */
} trace_event_kind_t;

typedef enum : uint8_t {
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_PREEMPTED,
    THREAD_SUSPENDED
} thread_state_t;

typedef struct {
    trace_event_kind_t kind;
    thread_state_t state; /* of `origin` during the slice */
    /* Of an END: one of EVENT_UNFINISHED if the slice did not end normally, else 0. */
    uint8_t end_reason;
    bool is_open; /* an END that only marks where the recording stops */
    uint32_t value_count;
    const trace_value_t *values; /* a slice has them on its END */
    trace_track_t *track;
    const interned_name_t *name;
    uint64_t time;
    uint64_t begin; /* of an END: when the slice began, which may be before the selected range */
    /* Of an instant that is a request's record, and of the END of a request; else nullptr. */
    const trace_request_t *request;
    const trace_message_t *message; /* of an instant that sends or receives one; else nullptr */
    const trace_track_t *origin;    /* the thread or virtual track that recorded it, or nullptr */
    const event_t *source;          /* the log's event; else one that is all zero with cpu -1 */
} trace_event_t;

/* For the instant `event` of a request's record or of a message: not 0, and unique to that one. */
static inline uint64_t trace_event_get_flow_id(const trace_event_t *event)
{
    if (event->message != nullptr) {
        return UINT64_C(1) << 63 | event->message->id;
    }
    return (uint64_t)event->track->process->index << 32 | event->request->matched.number;
}

/* Whether the instant `event` is the last record of its request, which terminates the flow. */
static inline bool trace_event_ends_flow(const trace_event_t *event)
{
    return event->source->kind == EVENT_REQUEST_FREE;
}

/* Perfetto pairs begins and ends wrongly from 255 levels on. */
constexpr int MAX_VIEWER_DEPTH = 250;

/* A sink embeds this as its first member. */
typedef struct trace_sink trace_sink_t;
struct trace_sink {
    void (*add_track)(trace_sink_t *sink, trace_track_t *track);
    void (*add_event)(trace_sink_t *sink, const trace_event_t *event);
    /* Optional. Called when a process is finished, for its tracks but SPANS and REQUESTS. */
    void (*finish_track)(trace_sink_t *sink, trace_track_t *track);
    /* Optional. Called for every record of a request, also outside the selection, before the
     * record's events. The sink may set request->sink_data, which is freed with g_free(). Such a
     * sink gets no flows. */
    void (*handle_request_record)(trace_sink_t *sink, trace_request_t *request,
                                  const event_t *record);

    uint32_t max_depth; /* deeper scopes are omitted and counted; 0 for no limit */
    /* The sink gets each slice as its END alone, and lays out overlapping slices itself: tracks of
     * SPANS and REQUESTS are not announced, have no id, and have no slices for stages. */
    bool takes_whole_slices;
    bool includes_idle_time; /* a virtual track's suspensions also while it has no open scope */
    bool includes_pinned;    /* the records around outliers, whatever the selection says */
    bool omits_request_slices;
    bool omits_inflight; /* requests and spans that never ended */
    bool omits_stalls;

    bool failed; /* set by the sink to stop the build early */
};

#endif
