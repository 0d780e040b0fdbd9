/* The communication matrix: what each rank sent to each other one, and who made whom wait. */
#ifndef UCSPROF_ANALYSIS_MESSAGES_H
#define UCSPROF_ANALYSIS_MESSAGES_H

#include "analysis/coverage.h"

typedef struct {
    uint64_t count;
    uint64_t bytes;
} message_volume_t;

typedef struct {
    int32_t source; /* ranks; together the key of a hash table */
    int32_t destination;
    message_volume_t volume; /* point-to-point and one-sided, without collectives */
    /* How long `destination` waited for `source`: late_sender + collective_wait. Unless the logs
     * are complete, the whole time in the receive calls replaces late_sender if it is more. */
    uint64_t wait;
    /* The next three come from the logs. */
    uint64_t late_sender;     /* `destination` was in a receive before `source` sent */
    uint64_t collective_wait; /* `destination` was in a collective before `source` started it */
    uint64_t late_receiver;   /* `source` was in a send before `destination` posted the receive */
    bool is_partial;          /* `volume` comes from an incomplete log */
} message_pair_t;

typedef struct {
    GPtrArray *pairs;       /* message_pair_t * with a selected rank, by source and destination */
    bool has_log;           /* some message is logged */
    bool is_log_complete;   /* every process logged all its messages in the selected range */
    bool is_wait_estimate;  /* `wait` includes sampled totals */
    size_t unmatched_count; /* logged receives in the selected range whose send is not logged */
    coverage_t coverage;    /* of the counts */
} messages_t;

/* True if a site has the domain of messages. */
bool profile_has_communication_calls(const profile_t *profile);

messages_t *messages_compute(const analysis_t *analysis);
void messages_free(messages_t *messages);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(messages_t, messages_free)

#endif
