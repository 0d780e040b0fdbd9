/* Decides what happens to a file that already has the name that the output needs. No I/O. */
#ifndef UCSPROF_RUNTIME_OUTPUT_NAMING_RULES_H
#define UCSPROF_RUNTIME_OUTPUT_NAMING_RULES_H

#include "format/entry.h"

#pragma GCC visibility push(hidden)

/* What is known about an existing file. */
typedef struct {
    bool is_foreign;   /* it is not empty, and not a profile */
    bool is_read_only; /* nobody has write permission */
    bool has_process;  /* `process` and the fields below are valid */
    ucsprof_entry_t process;
    bool is_unfinished; /* its process has not exited cleanly */
    bool has_live_file; /* it is a live file, or points to one that could be opened */
    bool is_running;    /* the liveness lock is held */
    uint64_t mtime_ns;  /* the later of the file's and its live file's */
} ucsprof_existing_file_t;

typedef enum {
    /* The name becomes ours. */
    UCSPROF_NAME_REPLACEABLE, /* empty, damaged beyond use, or an earlier run's finished profile */
    UCSPROF_NAME_OF_DEAD_PROCESS, /* an earlier run's crash profile, which must be moved aside */
    /* The file stays, and the output gets another name. */
    UCSPROF_NAME_OF_FOREIGN_FILE,
    UCSPROF_NAME_OF_PROTECTED_FILE,
    UCSPROF_NAME_OF_OTHER_PROCESS, /* which runs, or ran when this one started */
    UCSPROF_NAME_OF_PREDECESSOR,   /* this process before exec(), or its parent before daemon() */
    UCSPROF_NAME_OF_OTHER_COPY     /* another copy of the runtime in this process */
} ucsprof_name_status_t;

/* `own_process` is the caller's PROCESS entry, and `load_time_ns` the CLOCK_REALTIME of its start.
 */
ucsprof_name_status_t ucsprof_classify_existing_file(const ucsprof_existing_file_t *existing,
                                                     const ucsprof_entry_t *own_process,
                                                     uint64_t load_time_ns);

/* Parses ".LABEL-NUMBER" at the start of `text`, where NUMBER is decimal and has no leading zero.
 * Returns the text that follows, or nullptr. */
const char *ucsprof_parse_numbered_suffix(const char *text, const char *label, uint32_t *number);

/* Of the earlier runs under one name, the first and this many of the latest are kept. */
constexpr uint32_t UCSPROF_KEPT_LATEST_RUNS = 4;

static inline bool ucsprof_is_run_kept(uint32_t number, uint32_t first, uint32_t latest)
{
    return number == first || number + UCSPROF_KEPT_LATEST_RUNS > latest;
}

#pragma GCC visibility pop

#endif
