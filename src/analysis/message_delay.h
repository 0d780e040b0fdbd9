/* Decides from matched messages which process makes the others wait. It needs no scope around the
 * work, so it also serves an unmodified MPI program. docs/messages.md states the rule. */
#ifndef UCSPROF_ANALYSIS_MESSAGE_DELAY_H
#define UCSPROF_ANALYSIS_MESSAGE_DELAY_H

#include "analysis/analysis.h"
#include "model/message_log.h"

typedef enum {
    DELAY_UNKNOWN, /* the logs are missing or sampled, or match no message */
    DELAY_NONE,
    DELAY_WITHIN_NOISE, /* `process` stands out, but through too few waits */
    DELAY_FOUND
} delay_outcome_t;

/* The fields after `outcome` are set with DELAY_WITHIN_NOISE and DELAY_FOUND. */
typedef struct {
    delay_outcome_t outcome;
    uint32_t process;     /* an index into analysis->processes */
    const site_t *site;   /* of the calls in which the others waited most for it */
    uint64_t caused_wait; /* by the process that waited longest for it */
    uint64_t own_wait;    /* for any process */
    uint64_t period;      /* the length of the time that the waits were measured in */
} delay_verdict_t;

delay_verdict_t delay_decide(const analysis_t *analysis, const message_log_t *log);

#endif
