/* Parses a thread's files in /proc, which proc(5) describes. */
#include "runtime/stalls/reading.h"

#include "runtime/stalls/sources.h"

#include <stdlib.h>
#include <string.h>

/* Counted from the state, which follows the name. */
enum {
    STAT_MINOR_FAULTS = 7,
    STAT_MAJOR_FAULTS = 9
};

/* Returns the thread's state as its letter, or 0. */
static char read_stat(uint32_t tid, ucsprof_usage_t *usage)
{
    char buffer[512];
    char *at;
    char state;

    if (!ucsprof_source_read_task_file(UCSPROF_SOURCE_FAULTS, tid, "stat", buffer,
                                       sizeof(buffer)) ||
        (at = strrchr(buffer, ')')) == nullptr || strlen(at) < strlen(") S ")) {
        return 0;
    }
    state = at[2];
    at += strlen(") S");
    for (int field = 1; field <= STAT_MAJOR_FAULTS; field++) {
        uint64_t value = strtoull(at, &at, 10);

        usage->minor_faults = field == STAT_MINOR_FAULTS ? value : usage->minor_faults;
        usage->major_faults = field == STAT_MAJOR_FAULTS ? value : usage->major_faults;
    }
    return state;
}

void ucsprof_reading_read_scheduler(ucsprof_reading_t *reading, uint32_t tid)
{
    char buffer[80];
    char *at = buffer;

    if (ucsprof_source_read_task_file(UCSPROF_SOURCE_SCHEDULER, tid, "schedstat", buffer,
                                      sizeof(buffer))) {
        at += strcspn(at, " ");
        reading->run_delay_ns = strtoull(at, &at, 10);
        reading->run_count = strtoull(at, &at, 10);
    }
}

uint64_t ucsprof_read_switches_until_blocked(uint32_t tid)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char buffer[16384]; /* the lists of groups and CPUs come first */
    const char *field = ucsprof_source_read_task_file(UCSPROF_SOURCE_SCHEDULER, tid, "status",
                                                      buffer, sizeof(buffer))
                            ? strstr(buffer, label)
                            : nullptr;

    return field ? strtoull(field + strlen(label), nullptr, 10) +
                       (strstr(buffer, "\nState:\tR") != nullptr)
                 : 0;
}

/* Unlike a task's path, this one also works in the /proc of an outer PID namespace. */
bool ucsprof_is_main_thread_zombie(void)
{
    char buffer[512];
    const char *name_end = ucsprof_source_read_file("/proc/self/stat", buffer, sizeof(buffer))
                               ? strrchr(buffer, ')')
                               : nullptr;

    return name_end != nullptr && strncmp(name_end, ") Z", strlen(") Z")) == 0;
}

bool ucsprof_reading_read_counters(ucsprof_reading_t *reading, uint32_t tid)
{
    if (!ucsprof_usage_read_times(&reading->usage, tid)) {
        return false;
    }
    ucsprof_reading_read_scheduler(reading, tid);
    read_stat(tid, &reading->usage);
    return true;
}

/* Outside system calls a thread blocks only in a page fault, or when it is stopped. */
static void describe_trap(ucsprof_evidence_t *evidence, uint32_t tid)
{
    char state = read_stat(tid, &(ucsprof_usage_t){});

    if (state == 't' || state == 'T') {
        evidence->cause = UCSPROF_CAUSE_STOPPED;
        evidence->object = UCSPROF_OBJECT_SIGNAL;
    } else if (state == 'D' || state == 'S') {
        evidence->cause = UCSPROF_CAUSE_PAGE_FAULTS;
    }
}

void ucsprof_reading_read_state(ucsprof_reading_t *reading, uint32_t tid,
                                ucsprof_blocked_call_t *call, ucsprof_socket_cache_t *cache)
{
    char buffer[256];
    char *at;

    reading->evidence = (ucsprof_evidence_t){};
    reading->state = UCSPROF_THREAD_UNKNOWN;
    if (!ucsprof_source_read_task_file(UCSPROF_SOURCE_SYSTEM_CALLS, tid, "syscall", buffer,
                                       sizeof(buffer))) {
        return;
    }
    *call = (ucsprof_blocked_call_t){.number = strtol(buffer, &at, 10)};
    if (at == buffer) {
        reading->state = UCSPROF_THREAD_RUNNABLE;
        return;
    }
    for (int i = 0; call->number >= 0 && i < 6; i++) {
        call->arguments[i] = strtoull(at, &at, 16);
    }
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    if (call->number >= 0) {
        ucsprof_wait_describe(&reading->evidence, tid, call, cache);
    } else {
        describe_trap(&reading->evidence, tid);
    }
    if (reading->evidence.cause != UCSPROF_CAUSE_UNKNOWN) {
        reading->state = UCSPROF_THREAD_BLOCKED;
    }
}
