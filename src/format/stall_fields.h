/* The fields of the entries that PROFILE_EXTRA=stalls adds. As in fields.h, times and durations are
 * in ticks. A list is a string of varints. */
#ifndef UCSPROF_FORMAT_STALL_FIELDS_H
#define UCSPROF_FORMAT_STALL_FIELDS_H

typedef enum {
    UCSPROF_CAUSE_UNKNOWN,
    UCSPROF_CAUSE_CPU,
    UCSPROF_CAUSE_PAGE_FAULTS,
    UCSPROF_CAUSE_PREEMPTED,
    UCSPROF_CAUSE_LOCK,
    UCSPROF_CAUSE_IO,
    UCSPROF_CAUSE_SLEEP,
    UCSPROF_CAUSE_SYSCALL,
    UCSPROF_CAUSE_STOPPED
} ucsprof_cause_t;

constexpr unsigned UCSPROF_CAUSE_COUNT = UCSPROF_CAUSE_STOPPED + 1;

/* What a thread waited for, within its cause. */
typedef enum {
    UCSPROF_OBJECT_NONE,
    UCSPROF_OBJECT_MUTEX,  /* LOCK: a pthread mutex */
    UCSPROF_OBJECT_FUTEX,  /* LOCK: any other futex, such as that of a condition variable */
    UCSPROF_OBJECT_FILE,   /* IO or LOCK: a file, pipe or socket */
    UCSPROF_OBJECT_SIGNAL, /* STOPPED: by a signal, a debugger or the cgroup freezer */
    UCSPROF_OBJECT_QUOTA   /* STOPPED: throttled by the cgroup's CPU quota */
} ucsprof_object_t;

/* The kernel's sources of evidence, as bits. */
enum {
    UCSPROF_SOURCE_SYSTEM_CALLS = 1, /* /proc/self/task/TID/syscall */
    UCSPROF_SOURCE_SCHEDULER = 2,    /* /proc/self/task/TID/schedstat */
    UCSPROF_SOURCE_FAULTS = 4,       /* /proc/self/task/TID/stat */
    UCSPROF_SOURCE_SAMPLES = 8,      /* perf_event_open() */
    UCSPROF_SOURCE_MEMORY = 16       /* process_vm_readv() */
};

/* STALL. Of the entries with one ID, that with the highest VERSION counts. */
enum {
    UCSPROF_STALL_ID,
    UCSPROF_STALL_VERSION, /* unique in the process */
    UCSPROF_STALL_CONTEXT, /* serial */
    UCSPROF_STALL_TID,
    UCSPROF_STALL_SITE,
    UCSPROF_STALL_BEGIN,
    UCSPROF_STALL_END,
    UCSPROF_STALL_NESTED, /* time in stalls of calls inside this one, which no part covers */
    UCSPROF_STALL_USUAL,  /* the site's 75th percentile; 0 if it had too few calls */
    /* 0 if the call ended at END. Otherwise the time at which the watchdog was to look again. */
    UCSPROF_STALL_OPEN_UNTIL,
    UCSPROF_STALL_OPEN_PART,    /* the INDEX plus 1 of the wait in progress at END, or 0 */
    UCSPROF_STALL_MODULE_COUNT, /* MODULE entries with a lower INDEX existed at the time */
    UCSPROF_STALL_NUMBERS
};
enum {
    UCSPROF_STALL_CALLERS, /* a list of the enclosing scopes' sites, outermost first */
    UCSPROF_STALL_STRINGS
};

/* PART: one cause of a stall. A WAIT entry has the same fields, for a thread that is blocked. */
enum {
    UCSPROF_PART_OWNER, /* the stall's VERSION; in WAIT, the tid */
    UCSPROF_PART_INDEX, /* within the stall; in WAIT, the thread's serial or 0 */
    UCSPROF_PART_CAUSE,
    UCSPROF_PART_OBJECT,
    UCSPROF_PART_TIME, /* a duration; in WAIT, the time since which the thread is blocked */
    UCSPROF_PART_ADDRESS,
    UCSPROF_PART_DESCRIPTOR, /* plus 1 */
    UCSPROF_PART_HOLDER_TID,
    UCSPROF_PART_HOLDER_CONTEXT, /* serial, or 0 */
    UCSPROF_PART_MINOR_FAULTS,
    UCSPROF_PART_MAJOR_FAULTS,
    UCSPROF_PART_NUMBERS
};
enum {
    UCSPROF_PART_SYSTEM_CALL,
    UCSPROF_PART_PATH,
    UCSPROF_PART_HOLDER_SCOPES, /* a list of sites, outermost first */
    UCSPROF_PART_SAMPLES,       /* a list of program counters; 0 for one whose module is unknown */
    UCSPROF_PART_MODULE_COUNTS, /* if not empty: for each sample, in place of the stall's */
    UCSPROF_PART_STRINGS
};

/* STACK: a native stack of a part. An exported file has CALLERS in place of the other strings. */
enum {
    UCSPROF_STACK_OWNER,   /* the stall's VERSION */
    UCSPROF_STACK_PART,    /* its INDEX */
    UCSPROF_STACK_MACHINE, /* e_machine of ELF */
    UCSPROF_STACK_PC,
    UCSPROF_STACK_SP,
    UCSPROF_STACK_REGISTER_MASK, /* by DWARF number */
    UCSPROF_STACK_MODULE_COUNT,  /* in place of the stall's, unless it is 0 */
    UCSPROF_STACK_NUMBERS
};
enum {
    UCSPROF_STACK_REGISTERS, /* a list of those in REGISTER_MASK */
    UCSPROF_STACK_MEMORY,    /* the bytes from SP up */
    UCSPROF_STACK_CALLERS,   /* a list of return addresses, innermost first */
    UCSPROF_STACK_STRINGS
};

/* MODULE: a mapped ELF file. It replaces those with a lower INDEX that it overlaps. */
enum {
    UCSPROF_MODULE_INDEX,
    UCSPROF_MODULE_START,
    UCSPROF_MODULE_END,
    UCSPROF_MODULE_BIAS,
    UCSPROF_MODULE_NUMBERS
};
enum {
    UCSPROF_MODULE_PATH,
    UCSPROF_MODULE_BUILD_ID, /* bytes */
    UCSPROF_MODULE_STRINGS
};

/* WATCHDOG: one entry. */
enum {
    UCSPROF_WATCHDOG_EVICTED, /* stalls since START that gave way to others */
    UCSPROF_WATCHDOG_REFUSED, /* source bits */
    UCSPROF_WATCHDOG_NUMBERS
};

#endif
