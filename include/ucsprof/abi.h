/* The data that the code in <ucsprof/fast_path.h> and <ucsprof/untimed.h> share with the library.
 * Not for direct use.
 *
 * Programs have these layouts compiled in. An incompatible change needs a new name for
 * UCSPROF_ABI_, so that a program built on other headers fails to load. */
#ifndef UCSPROF_ABI_H
#define UCSPROF_ABI_H

#include <ucsprof/api.h>

#pragma GCC system_header
#pragma pack(push)
#pragma pack()

#ifdef __cplusplus
extern "C" {
#endif

#define UCSPROF_ABI_ ucsprof_abi_v2

/* A site's `check` is its state word XOR the site key. It is 0 if the site is disabled, its id if
 * it needs no special handling, and at least UCSPROF_CHECK_LIMIT_ otherwise. */
#define UCSPROF_CHECK_LIMIT_ 0x1000000U

/* Added to the site id in the shadow stack entry of ucsprof_enter(). */
#define UCSPROF_SHADOW_ENTERED_ 0x1000000U

#define UCSPROF_SHADOW_DEPTH_ 255
#define UCSPROF_WATCH_BITS_   16

/* The state of one thread's untimed calls under PROFILE_CLOCK=fast. It lies in the live file. */
typedef struct {
    /* The index in `stack` of the innermost open scope. The stack grows towards index 0. */
    uint64_t top;
    uint32_t stack[UCSPROF_SHADOW_DEPTH_ + 1];
    /* By site id. The low 16 bits are the calls that remain until the next timed one. */
    __extension__ uint64_t countdowns[0];
} ucsprof_countdown_table_t;

/* The peer and tag of a thread context's open communication call. It lies in the live file. */
typedef struct {
    uint64_t key;
    uint32_t site; /* 0 if no call is open */
    int32_t peer;
    int32_t tag;
    uint32_t reserved;
} ucsprof_envelope_t;

/* Each thread has one. The kernel zeroes it in a forked child. */
typedef struct {
    /* Sites with a lower id may skip the library. 0 sends the thread's next record there. */
    uint64_t limit;
    ucsprof_countdown_table_t *table;
    /* By a hash of the address: not 0 if a request that is being timed may have that address. */
    const uint8_t *watched;
    ucsprof_envelope_t *envelope; /* NULL before the first communication call */
} ucsprof_thread_slot_t;

/* Thread-local. `table` repeats slot->table, so that both pointers load in parallel. */
typedef struct {
    ucsprof_thread_slot_t *slot;
    ucsprof_countdown_table_t *table;
} ucsprof_thread_pointers_t;

/* From the thread pointer. Each changes once, from 0. */
typedef struct {
    /* To the thread's ucsprof_thread_pointers_t. 0 unless calls are being sampled. */
    intptr_t pointers;
    /* To a word that the kernel zeroes when it preempts or signals the thread. Without that support
     * it stays 0, where the word is never 0. */
    intptr_t preemption;
} ucsprof_thread_offsets_t;

/* `word` is the site's state word, which these update when `check` is stale, or NULL. */
typedef ucsprof_scope_t ucsprof_begin_function_t(uint64_t check, uint64_t *word,
                                                 ucsprof_site_t *site, ucsprof_scope_t *token);
typedef void ucsprof_end_function_t(ucsprof_scope_t *token);
typedef void ucsprof_record_function_t(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                       uint32_t param32, uint64_t param64);

typedef struct {
    /* Points to 0 while profiling is off. Otherwise the key is in the live file, and changes with
     * each pause, resume and filter, also from outside the process. */
    const uint64_t *site_key;
    ucsprof_thread_offsets_t offsets;

    /* The entry points for the mode and clock in use. `record` is indexed by ucsprof_kind_t. */
    ucsprof_begin_function_t *begin;
    ucsprof_end_function_t *end;
    ucsprof_record_function_t *record[UCS_PROFILE_TYPE_FRAME + 1];
    /* Updates `word`. */
    void (*refresh)(uint64_t *word, ucsprof_site_t *site);
    /* The same for a run-time name. `begins_scope` tells a SCOPE from a SCOPE_END. */
    void (*refresh_location)(uint64_t *word, const ucsprof_site_t *location, int begins_scope);
    void (*refresh_volume)(uint64_t *word, const ucsprof_site_t *location);
} ucsprof_abi_t;

extern __attribute__((visibility("default"))) ucsprof_abi_t UCSPROF_ABI_;

#ifdef __cplusplus
}
#endif

#pragma pack(pop)

#endif
