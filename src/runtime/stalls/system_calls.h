/* The system calls in which a thread can spend a long time: their names, and what they wait for. */
#ifndef UCSPROF_RUNTIME_STALLS_SYSTEM_CALLS_H
#define UCSPROF_RUNTIME_STALLS_SYSTEM_CALLS_H

#include "format/stall_fields.h"

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Where a call has the object that it waits for. */
typedef enum {
    UCSPROF_OPERAND_NONE,
    UCSPROF_OPERAND_FD,        /* the first argument */
    UCSPROF_OPERAND_PATH,      /* the first argument */
    UCSPROF_OPERAND_AT_PATH,   /* the second argument */
    UCSPROF_OPERAND_POLL_FDS,  /* an array and its length */
    UCSPROF_OPERAND_FD_SETS,   /* the first argument is 0 if they are empty */
    UCSPROF_OPERAND_FUTEX,     /* the first argument */
    UCSPROF_OPERAND_MEMORY_MAP /* none, but the call holds the lock that mmap() needs */
} ucsprof_operand_t;

typedef struct {
    uint32_t number;
    uint8_t cause;   /* ucsprof_cause_t, when a thread is blocked in it */
    uint8_t operand; /* ucsprof_operand_t */
    char name[18];   /* empty if the number is not known */
} ucsprof_system_call_t;

const ucsprof_system_call_t *ucsprof_system_call_find(uint32_t number);

#pragma GCC visibility pop

#endif
