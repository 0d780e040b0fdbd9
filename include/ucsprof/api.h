/* The functions of libucsprof. The macros in <ucsprof/profile.h> are built on these, and other
 * languages call them directly. None changes errno; those that can fail return a negative errno. */
#ifndef UCSPROF_API_H
#define UCSPROF_API_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC system_header

/* The layouts are ABI, whatever #pragma pack the includer has set. */
#pragma pack(push)
#pragma pack()

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__has_attribute) && __has_attribute(noplt)
#define UCSPROF_API __attribute__((visibility("default"), nothrow, noplt))
#else
#define UCSPROF_API __attribute__((visibility("default"), nothrow))
#endif

/* What a site records. The first six have UCX's numbers. */
typedef enum {
    UCS_PROFILE_TYPE_SAMPLE = 0,
    UCS_PROFILE_TYPE_SCOPE_BEGIN = 1, /* starts a scope that its end will name */
    UCS_PROFILE_TYPE_SCOPE_END = 2,
    UCS_PROFILE_TYPE_SCOPE = 2, /* the site that names a scope, at either end */
    UCS_PROFILE_TYPE_REQUEST_NEW = 3,
    UCS_PROFILE_TYPE_REQUEST_EVENT = 4,
    UCS_PROFILE_TYPE_REQUEST_FREE = 5,
    UCS_PROFILE_TYPE_PHASE = 6,
    UCS_PROFILE_TYPE_SPAN = 7,
    UCS_PROFILE_TYPE_ARG = 8,
    UCS_PROFILE_TYPE_COUNTER = 9,
    UCS_PROFILE_TYPE_MARKER = 10,
    UCS_PROFILE_TYPE_FRAME = 11,
    UCS_PROFILE_TYPE_COLOR = 12, /* this and the next two are for ucsprof_describe() */
    UCS_PROFILE_TYPE_EVENT_TYPE = 13,
    UCS_PROFILE_TYPE_LABEL = 14,
    UCS_PROFILE_TYPE_PATH = 15 /* the library's own, for a ucsprof_path_t */
} ucsprof_kind_t;

/* What a marker applies to. */
typedef enum {
    UCS_PROFILE_REACH_GLOBAL = 0,
    UCS_PROFILE_REACH_PROCESS = 1,
    UCS_PROFILE_REACH_THREAD = 2,
    UCS_PROFILE_REACH_LASTING = 3 /* the thread, until its next lasting marker */
} ucsprof_reach_t;

/* The type of a value, or of an array's elements. */
typedef enum {
    UCSPROF_INT8 = 0,
    UCSPROF_UINT8 = 1,
    UCSPROF_INT16 = 2,
    UCSPROF_UINT16 = 3,
    UCSPROF_INT32 = 4,
    UCSPROF_UINT32 = 5,
    UCSPROF_INT64 = 6,
    UCSPROF_UINT64 = 7,
    UCSPROF_FLOAT = 8,
    UCSPROF_DOUBLE = 9,
    UCSPROF_POINTER = 10,
    UCSPROF_STRING = 11,
    UCSPROF_BYTES = 12
} ucsprof_type_t;

/* The flags of a site. */
enum {
    UCSPROF_SITE_DEFAULT_OFF = 1, /* records nothing until a filter names it or its domain */
    UCSPROF_SITE_SIGNATURE = 2 /* `name` is a C++ __PRETTY_FUNCTION__, which the library shortens */
};

/* A source location that records. The macros define static ones, and ucsprof_site() creates one at
 * run time. If `name` is NULL, the site is named after `function`. */
typedef struct {
    uint64_t state; /* owned by the library; initially 0 */
    void *entry;    /* owned by the library; initially NULL */
    const char *name;
    const char *file;
    const char *function;
    const char *domain;
    uint32_t line;
    uint16_t kind;  /* a ucsprof_kind_t */
    uint16_t flags; /* UCSPROF_SITE_ bits */
} ucsprof_site_t;

/* Zero once profiling is known to be off. The macros test it to skip their call; the functions
 * are safe without that test. */
extern __attribute__((visibility("default"))) int ucsprof_enabled;

/* --- Sites --- */

/* Returns the site with these fields. Strings are copied and may be NULL. Equal fields give the
 * same site, which is never NULL and stays valid in the process and its forked children. */
UCSPROF_API ucsprof_site_t *ucsprof_site(ucsprof_kind_t kind, const char *name, const char *file,
                                         uint32_t line, const char *function, const char *domain);

/* As ucsprof_site(), with UCSPROF_SITE_DEFAULT_OFF. */
UCSPROF_API ucsprof_site_t *ucsprof_site_off(ucsprof_kind_t kind, const char *name,
                                             const char *file, uint32_t line, const char *function,
                                             const char *domain);

/* Returns the site with `kind` and `name`, and the other fields of `location`. It is valid for one
 * record only. */
UCSPROF_API ucsprof_site_t *ucsprof_site_named(ucsprof_site_t *location, ucsprof_kind_t kind,
                                               const char *name);

/* Tells viewers about every site called `name`: its COLOR (0xRRGGBB), its Paraver EVENT_TYPE, or
 * the LABEL `text` of one of its values. */
UCSPROF_API void ucsprof_describe(ucsprof_kind_t what, const char *name, int64_t value,
                                  const char *text);

/* --- Records --- */

/* A scope's token. Its address identifies the scope, so it must not move between begin and end. */
typedef uint64_t ucsprof_scope_t;

/* Time a SCOPE site. Begin sets *token to 0 if it records nothing; end may then be skipped. */
UCSPROF_API void ucsprof_scope_begin(ucsprof_site_t *site, ucsprof_scope_t *token);
UCSPROF_API void ucsprof_scope_end(ucsprof_scope_t *token);

/* A faster begin: the caller stores the result in *token. A token that both sides write
 * defeats the processor's store forwarding, which costs as much as a clock read. */
UCSPROF_API ucsprof_scope_t ucsprof_scope_open(ucsprof_site_t *site, ucsprof_scope_t *token);

/* The same for callers that cannot keep a token. ucsprof_leave() ends the innermost
 * scope entered with `site`, or with any site if that is NULL. */
UCSPROF_API void ucsprof_enter(ucsprof_site_t *site);
UCSPROF_API void ucsprof_leave(ucsprof_site_t *site);

/* One record of the site's kind: SAMPLE, SCOPE_BEGIN, SCOPE_END, a REQUEST kind (param64 is the
 * request), PHASE, MARKER (param32 is the reach) or FRAME. */
UCSPROF_API void ucsprof_record(ucsprof_site_t *site, uint32_t param32, uint64_t param64);

/* A value for an ARG site or, if a number, a COUNTER site. Data is copied, up to 4 KiB. */
UCSPROF_API void ucsprof_int(ucsprof_site_t *site, int64_t value);
UCSPROF_API void ucsprof_uint(ucsprof_site_t *site, uint64_t value);
UCSPROF_API void ucsprof_double(ucsprof_site_t *site, double value);
UCSPROF_API void ucsprof_pointer(ucsprof_site_t *site, const volatile void *value);
UCSPROF_API void ucsprof_string(ucsprof_site_t *site, const char *value);
UCSPROF_API void ucsprof_array(ucsprof_site_t *site, ucsprof_type_t type, const void *data,
                               size_t count);

/* Add to the open scope's volume, or count one allocation in it. */
UCSPROF_API void ucsprof_volume(uint64_t bytes);
UCSPROF_API void ucsprof_allocation(uint64_t bytes);

/* --- Spans: regions that may overlap, and end on another thread --- */

/* A started span. It may be copied or moved, and is stopped once. All zero means none. */
typedef struct {
    uint64_t opaque[4];
} ucsprof_span_t;

/* The span's volume is the stop position minus the start position. */
UCSPROF_API void ucsprof_span_start(ucsprof_site_t *site, ucsprof_span_t *span, uint64_t position);
UCSPROF_API void ucsprof_span_stop(ucsprof_span_t *span, uint64_t position);

/* Attach an argument to a span that is open, from any thread. `site` is an ARG site. A number's
 * `type` is INT64, UINT64, DOUBLE or POINTER, and `bits` is its representation. Data is copied, up
 * to 4 KiB. */
UCSPROF_API void ucsprof_span_number(const ucsprof_span_t *span, ucsprof_site_t *site,
                                     ucsprof_type_t type, uint64_t bits);
UCSPROF_API void ucsprof_span_array(const ucsprof_span_t *span, ucsprof_site_t *site,
                                    ucsprof_type_t type, const void *data, size_t count);

/* A span that has already ended. Times are CLOCK_MONOTONIC nanoseconds, as from ucsprof_now(). */
UCSPROF_API void ucsprof_span_submit(ucsprof_site_t *site, uint64_t begin_ns, uint64_t end_ns,
                                     uint64_t volume);
UCSPROF_API uint64_t ucsprof_now(void);

/* --- Threads and tracks --- */

UCSPROF_API void ucsprof_thread_name(const char *name);

/* A virtual thread, with its own scopes, log and totals. NULL if there is no memory. */
typedef struct ucsprof_track ucsprof_track_t;
UCSPROF_API ucsprof_track_t *ucsprof_track_create(const char *group, const char *name);

/* The calling thread records on `track` from here on, or as itself if that is NULL.
 * Returns -EBUSY while another thread is on the track, and -ENOSPC or -EAGAIN if the track's or the
 * thread's buffers cannot be allocated now. */
UCSPROF_API int ucsprof_track_switch(ucsprof_track_t *track);

/* Returns the track that the calling thread records on, or NULL. */
UCSPROF_API ucsprof_track_t *ucsprof_track_current(void);

/* Ends a track that no other thread is on. What it recorded is kept. */
UCSPROF_API int ucsprof_track_destroy(ucsprof_track_t *track);

/* --- Call paths across threads --- */

/* The scopes that were open on a thread at one moment. NULL is the empty path. A path is never
 * freed, and any number of threads may use it, also after those scopes have ended. */
typedef struct ucsprof_path ucsprof_path_t;

/* Returns the calling thread's path. */
UCSPROF_API ucsprof_path_t *ucsprof_path_current(void);

/* Between these two calls, which nest like a scope, the calling thread's scopes lie under `path` in
 * the call tree. The counts and times of the scopes on `path` do not change. */
UCSPROF_API void ucsprof_path_enter(ucsprof_path_t *path);
UCSPROF_API void ucsprof_path_leave(ucsprof_path_t *path);

/* --- Control --- */

/* Each string is read like the PROFILE_ variable of its name. NULL leaves that to the
 * environment. */
typedef struct {
    size_t size; /* sizeof(ucsprof_settings_t) */
    const char *mode;
    const char *file;
    const char *log_size;
    const char *clock;
    const char *filter;
    const char *trigger;
    const char *extra;
    const char *report;
    const char *live_dir;
    const char *stream_limit;
    const char *rank;
    const char *metadata;
} ucsprof_settings_t;

/* Starts profiling. Returns -EINVAL for a bad value, and -EALREADY once the file exists. */
UCSPROF_API int ucsprof_start(const ucsprof_settings_t *settings);

/* Scopes and requests that are open at a pause still end and count. */
UCSPROF_API void ucsprof_pause(void);
UCSPROF_API void ucsprof_resume(void);

/* 1 if profiling is started and not paused, else 0. */
UCSPROF_API int ucsprof_is_on(void);

/* Replaces the filter; the syntax is PROFILE_FILTER's. */
UCSPROF_API int ucsprof_filter(const char *patterns);

/* Discards every total and record so far. Open scopes stay open. */
UCSPROF_API int ucsprof_reset(void);

/* Discards the statistics of the sites called `name`, in every thread. The log and the call tree
 * keep their records. Returns -ENOENT if no site has that name. */
UCSPROF_API int ucsprof_reset_name(const char *name);

/* Writes a snapshot now, resetting nothing. Returns -ENODATA if profiling is off. */
UCSPROF_API int ucsprof_dump(const char *path);

/* Totals of one name over all its sites and threads. */
typedef struct {
    size_t size; /* the caller sets sizeof(ucsprof_measurement_t) */
    uint64_t count;
    uint64_t total_ns;
    uint64_t self_ns;
    uint64_t avg_ns;
    uint64_t min_ns;
    uint64_t max_ns;
    uint64_t last_ns; /* the calling thread's latest, or else another thread's */
    uint64_t volume;
    /* Percentiles of the duration, within 4%. */
    uint64_t p50_ns;
    uint64_t p90_ns;
    uint64_t p99_ns;
    uint64_t p999_ns;
} ucsprof_measurement_t;

/* Needs `accum`, except for frames. Returns -ENOENT if nothing of that name was counted. */
UCSPROF_API int ucsprof_measure(const char *name, ucsprof_measurement_t *measurement);

/* Writes the summary to a descriptor. Returns -ENODATA without `accum`. */
UCSPROF_API int ucsprof_report(int fd);

#ifdef __cplusplus
}
#endif

#pragma pack(pop)

#endif
