/* The model: the contents of any number of profile files, as processes, thread contexts and sites.
 *
 * Durations are nanoseconds. Times are nanoseconds on one timeline, whose 0 is when the first
 * process began to profile. Strings are valid UTF-8 and never nullptr, but may hold control
 * characters. The model does not depend on the order or grouping of the files.
 *
 * Bulk data stays on disk: model/totals.h and model/replay.h read it on demand. One thread at a
 * time may use a profile. */
#ifndef UCSPROF_MODEL_PROFILE_H
#define UCSPROF_MODEL_PROFILE_H

#include "format/fields.h"
#include "model/numbers.h"

#include <glib.h>
#include <stdint.h>
#include <ucsprof/api.h>

typedef struct profile profile_t;
typedef struct process process_t;

typedef struct {
    int64_t value;
    const char *text;
} site_label_t;

/* The first two of a profile's sites. Both are of the kind SCOPE. */
enum {
    SITE_OTHER,  /* "(other)": data beyond a limit, or without a site */
    SITE_UNKNOWN /* "(unknown)": the site's entry was lost to damage */
};

/* A source location that records, shared by all processes. The strings are interned: within a
 * profile, equal strings are equal pointers. */
typedef struct {
    uint32_t index; /* in profile->sites */
    ucsprof_kind_t kind;
    const char *name;
    const char *file;
    const char *function;
    const char *domain;
    uint32_t line;
    int32_t color;        /* 0xRRGGBB, or -1 */
    uint32_t event_type;  /* for Paraver, or 0 */
    bool is_default_off;  /* it records only if a filter names it */
    const GArray *labels; /* site_label_t by value, or nullptr */
} site_t;

/* A thread, a virtual track, or the aggregated totals of exited ones. */
typedef struct {
    process_t *process;
    uint32_t index;  /* in profile->contexts */
    uint32_t serial; /* within its process, and the same in every snapshot of it */
    ucsprof_context_kind_t kind;
    uint32_t tid; /* may be reused, so tell thread contexts apart by index */
    const char *name;
    const char *group;
    uint64_t start;
    uint64_t end; /* the process's, unless `finished` */
    bool finished;
    uint64_t threads; /* 1, 0 for a track, or any number if retired */

    uint64_t records;     /* ever written to its log */
    uint64_t logged;      /* of those, in the ring or stream */
    uint64_t pinned;      /* of those, in blocks pinned around outliers */
    uint64_t overwritten; /* of those, pushed out of the ring; includes `pinned` */
    uint64_t dropped;     /* never recorded, or missing from a stream */
    uint64_t lost;        /* missing because the file is truncated or damaged */
    uint64_t mismatched;
    uint64_t untimed_calls; /* see UCSPROF_CONTEXT_UNTIMED_CALLS */
    uint64_t log_start;     /* the span of the ring or stream, if `logged` is not 0 */
    uint64_t log_end;
    uint64_t log_complete_from; /* the end of the last gap in that span, or else log_start */
} thread_context_t;

/* A key and value from PROFILE_METADATA, or a variable that UCX's profiler saved. */
typedef struct {
    const char *key;
    const char *value;
} metadata_entry_t;

/* An interval during which recording was paused. */
typedef struct {
    uint64_t begin;
    uint64_t end; /* the process's end if it never resumed */
} pause_interval_t;

/* All files with one run id make one process: their totals and logs are combined. */
struct process {
    profile_t *profile;
    uint32_t index;      /* in profile->processes */
    const char *path;    /* of its latest file */
    uint32_t file_count; /* files that contribute data; above 1 for dumps and triggers */
    uint64_t run;        /* random, and equal in every snapshot of one process */

    uint32_t pid;
    uint32_t parent_pid;
    uint64_t pid_namespace; /* inode number, or 0 if unknown */
    /* 0 if no other process of the profile has `pid`; else counts those processes from 1. */
    uint32_t pid_ordinal;
    /* For formats that key on the pid: `pid` if pid_ordinal is 0 or 1, else an unused number. */
    uint32_t unique_pid;
    int64_t rank;          /* or -1 */
    uint32_t rank_ordinal; /* as pid_ordinal, for `rank` */
    const char *job;       /* the launcher's id of the job, or "" */
    uint32_t job_size;     /* the launcher's number of ranks, or 0 if unknown */
    uint32_t job_index;    /* below profile->job_count; 0 for a process without a rank */
    const char *host;
    const char *command;
    const char *program;
    const metadata_entry_t *metadata; /* in the order given; keys are unique */
    size_t metadata_count;

    const char *filter;
    unsigned mode;  /* UCSPROF_MODE_ bits; STREAM implies LOG */
    unsigned extra; /* UCSPROF_EXTRA_ bits */
    ucsprof_clock_t clock;
    bool is_sampled;     /* clock == UCSPROF_CLOCK_SAMPLED: the log holds only the timed calls */
    uint64_t tick_delay; /* if not 0, an untimed call of up to so many ns may have been missed */
    uint64_t log_size;
    double scope_cost;   /* ns that one scope adds to its parent; 0 if unknown */
    double request_cost; /* the same for one record of a request */

    /* For display only. To decide what data exists, test the capabilities below. */
    unsigned ucx_format;       /* 2 or 3 if UCX's profiler wrote the file, else 0 */
    const char *mode_variable; /* "PROFILE_MODE" or "UCX_PROFILE_MODE" */

    /* What the file's writer can record, whatever `mode` is. All are false in UCX's files, whose
     * totals are only counts and total times. */
    bool has_call_paths;        /* context_read_nodes() */
    bool has_histograms;        /* with min, max and last */
    bool has_self_times;        /* accumulator_t.self */
    bool has_slowest_calls;     /* context_visit_slowest_calls() */
    bool has_request_totals;    /* LIFETIME, STAGE and TAIL accumulators */
    bool has_inflight;          /* context_read_open_scopes() and process_visit_inflight() */
    bool has_mismatch_counts;   /* accumulator_t.mismatched */
    bool has_overwritten_count; /* `overwritten`, here and in its thread contexts */
    bool has_start_time;        /* else its real time is estimated from the file's mtime */
    bool has_seekable_log;      /* a replay that starts mid-log knows the open scopes */
    bool has_history;           /* process_visit_history(); this one is false without `accum` */

    ucsprof_ended_t ended;
    uint64_t start; /* of profiling, or of the first reset interval that the files hold */
    uint64_t end;   /* of the process, or of the snapshot; ages are measured up to it */
    /* If `end` comes from the live file's mtime: the time from the last record to it. Else 0. */
    uint64_t unrecorded_time;
    bool end_is_minimum; /* the process died at `end` or later */
    bool may_be_stale;   /* it seems to have died, but its live file may be from before that */
    bool has_restarted;  /* it lost a live file, and with it the records before `start` */
    bool damaged;        /* profile->problems has the details */
    bool is_truncated;   /* the damage is, or includes, a file that ends early */

    const pause_interval_t *pauses; /* in time order, disjoint, and within start and end */
    size_t pause_count;
    uint64_t omitted_pause_count; /* earlier pauses, whose times the process did not retain */

    /* Sums over its thread contexts. `dropped` includes records that had no thread context. */
    uint64_t threads;
    uint64_t records;
    uint64_t logged;
    uint64_t pinned;
    uint64_t overwritten;
    uint64_t dropped;
    uint64_t lost;
    uint64_t mismatched;

    thread_context_t **contexts; /* in the order in which they started */
    size_t context_count;
};

struct profile {
    process_t **processes; /* by rank, then host, pid and start; at least one */
    size_t process_count;
    thread_context_t **contexts; /* those of each process in turn */
    size_t context_count;
    site_t **sites; /* SITE_OTHER, SITE_UNKNOWN, then by name and location */
    size_t site_count;
    GHashTable *path_links; /* see model/path.h; nullptr if no thread has captured a path */
    size_t job_count;       /* launches that the processes with a rank belong to */

    uint64_t end;      /* of the process that ended last */
    int64_t real_time; /* of the timeline's 0, in nanoseconds since 1970 */
    /* The processes do not all share a monotonic clock, so their alignment is only as accurate as
     * their hosts' real-time clocks. */
    bool by_real_time;
    uint64_t clock_correction; /* the most that messages then moved a host's clock, or 0 */

    /* One-line messages that start with a path. Reading bulk data may add more: print them last. */
    GPtrArray *problems; /* damage or an unreadable file, and what is lost: exit with 1 */
    GPtrArray *notes;    /* nothing is lost: a skipped file, a run given twice */
    GPtrArray *inputs;   /* not messages: the path of every file that was read */
};

/* Called often during long work. `task` is a constant such as "reading". */
typedef void profile_progress_t(const char *task, uint64_t done, uint64_t total, void *data);

typedef struct {
    /* Omit the logs and the requests in flight of running and killed processes. All of their
     * records then count as overwritten or dropped. */
    bool totals_only;
    profile_progress_t *progress; /* or nullptr; replays and merging call it too */
    void *progress_data;
    /* Paths, or nullptr. An input with the device and inode of one of them is skipped silently. */
    const GPtrArray *excluded_paths;
} profile_options_t;

#define PROFILE_ERROR g_quark_from_static_string("profile")

/* Codes of PROFILE_ERROR. A positive code is an errno value. */
enum {
    PROFILE_ERROR_FAILED = 0,
    PROFILE_ERROR_ALL_EXCLUDED = -1 /* excluded_paths left no input */
};

/* Reads files, directories of them, and `-` for standard input. `paths` ends with nullptr, and
 * `options` may be nullptr. Fails only if no process at all can be read; the message then has a
 * line for each cause. */
profile_t *profile_open(const char *const *paths, const profile_options_t *options, GError **error);

void profile_free(profile_t *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

/* Returns the thread that had `tid` at `time`, or nullptr if that thread has been retired. */
const thread_context_t *process_find_context(const process_t *process, uint32_t tid, uint64_t time);

#endif
