/* What PROFILE_EXTRA=stalls adds to the model: calls that were unusually long for their site, with
 * their causes and stacks, and what each thread was waiting for at the end. */
#ifndef UCSPROF_MODEL_STALL_H
#define UCSPROF_MODEL_STALL_H

#include "format/stall_fields.h"
#include "model/profile.h"

/* An ELF file that was mapped into the process. */
typedef struct {
    const char *path;     /* as the process saw it; not necessarily UTF-8; "[vdso]" for that */
    const char *build_id; /* in lower-case hex, or "" */
    uint64_t start;       /* the range of its loaded segments */
    uint64_t end;
    uint64_t bias; /* an address in the process, less that in the file */
} stall_module_t;

/* A sample of the program counter. */
typedef struct {
    uint64_t pc; /* 0 if it lay in a library that was replaced at about that time */
    const stall_module_t *modules; /* as in stall_stack_t */
    size_t module_count;
} stall_sample_t;

/* In DWARF numbering, which has 17 on x86-64 and 32 on AArch64. */
constexpr unsigned STALL_MAX_REGISTERS = 32;

/* A native stack, as the input of an unwinder. `registers` and `memory` may hold secrets: nothing
 * but code addresses may be derived from them. */
typedef struct {
    uint32_t machine; /* EM_X86_64 or EM_AARCH64 */
    uint64_t pc;
    uint64_t sp; /* the address of memory[0] */
    /* Bit n is set if registers[n] is known. A sample of a running thread has all of them. Any
     * other stack has only the stack pointer, and in particular no frame pointer. */
    uint64_t register_mask;
    uint64_t registers[STALL_MAX_REGISTERS];
    const uint8_t *memory; /* at most 8 KiB, so the outermost frames may be missing */
    size_t memory_size;
    /* A combined file has these return addresses, innermost first, in place of the above. */
    const uint64_t *callers;
    size_t caller_count;
    /* As in stall_t, which has those of a later time, or nullptr. */
    const stall_module_t *modules;
    size_t module_count;
    uint64_t module_index_limit; /* UCSPROF_STACK_MODULE_COUNT */
} stall_stack_t;

/* One cause with its evidence. Fields that do not apply, or are unknown, are 0 or "". */
typedef struct {
    ucsprof_cause_t cause;
    ucsprof_object_t object; /* what `address`, `path` and `holder_tid` describe */
    uint64_t time;

    const char *system_call; /* "read", or "syscall_449" for one without a known name */
    uint64_t address;        /* of the mutex or futex */
    int fd;                  /* or -1 */
    /* "/var/db/log", "pipe:[81]", "socket 127.0.0.1:7000 -> 127.0.0.1:41234", ... */
    const char *path;

    uint32_t holder_tid;                /* of the mutex */
    const thread_context_t *holder;     /* nullptr if that thread has never recorded */
    const site_t *const *holder_scopes; /* its open scopes, outermost first; the innermost 16 */
    size_t holder_scope_count;

    uint64_t minor_faults; /* since the watchdog first looked, so these are lower bounds */
    uint64_t major_faults;

    /* CPU and PAGE_FAULTS: a uniform sample of the program counter, of at most 128 values. */
    const stall_sample_t *samples;
    size_t sample_count;
    /* One for a wait, and up to three for CPU. WAIT entries have none. */
    const stall_stack_t *stacks;
    size_t stack_count;
} stall_part_t;

/* Of nested calls, the innermost that was unusually long is the stall. An enclosing call is one too
 * only if it is unusually long without that time. */
typedef struct {
    const process_t *process;
    const thread_context_t *context; /* a thread or a track; nullptr if it has been retired */
    uint32_t tid;
    const site_t *site;
    const site_t *const *callers; /* the enclosing scopes, outermost first; the innermost 16 */
    size_t caller_count;

    uint64_t begin; /* as in the call's slowest_call_t */
    uint64_t end;
    uint64_t duration; /* equals `nested` plus the times of `parts` */
    uint64_t nested;   /* in stalls of calls inside this one */
    uint64_t usual;    /* three quarters of the site's calls took at most this; 0 if too few */
    bool is_open;      /* the call had not ended at `end` */

    /* By descending time; at least one. Parts with one cause differ in their evidence. */
    const stall_part_t *parts;
    size_t part_count;
    uint64_t cause_times[UCSPROF_CAUSE_COUNT];
    ucsprof_cause_t cause; /* the one with the most time */

    /* What was mapped at the time, by address. Stalls with equal modules share the array. */
    const stall_module_t *modules;
    size_t module_count;
} stall_t;

/* A thread that was blocked when its process was killed, or at the snapshot. It need not be in a
 * scope or a stall. A thread that has never recorded is listed only if it holds a mutex that
 * another waits for. */
typedef struct {
    const thread_context_t *context; /* or nullptr */
    uint32_t tid;
    uint64_t begin;    /* it has been blocked at least since then */
    stall_part_t part; /* `time` is from `begin` to the process's end */
} thread_wait_t;

/* Owns everything that its stalls and waits point to, except the objects of the profile. */
typedef struct {
    const stall_t *stalls; /* by begin */
    size_t stall_count;
    uint64_t evicted_count;     /* further stalls, which gave way to longer ones of their period */
    const thread_wait_t *waits; /* by tid */
    size_t wait_count;
    unsigned refused_sources; /* UCSPROF_SOURCE_ bits */
} stall_set_t;

/* Reads the stalls of `process` from disk. The set is empty without UCSPROF_EXTRA_STALLS. */
stall_set_t *process_read_stalls(const process_t *process);

void stall_set_free(stall_set_t *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(stall_set_t, stall_set_free)

/* Appends the return addresses of `stack`, innermost first, to `callers`, an array of uint64_t. */
typedef void stall_unwinder_t(const stall_t *stall, const stall_stack_t *stack, GArray *callers,
                              void *data);

#endif
