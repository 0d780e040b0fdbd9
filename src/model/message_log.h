/* The messages in the logs of all processes, with each send matched to its receive, and each member
 * of a collective to the member that it depends on. The records pass through record arrays, so
 * memory does not grow with their number. */
#ifndef UCSPROF_MODEL_MESSAGE_LOG_H
#define UCSPROF_MODEL_MESSAGE_LOG_H

#include "model/message.h"
#include "model/record_array.h"

/* Equal in the two ends of a message. The members of a collective have equal `job_index`,
 * `communicator` and `sequence`, and 0 in the other fields. */
typedef struct {
    uint32_t job_index;
    int32_t source; /* ranks */
    int32_t destination;
    int32_t tag;
    uint64_t communicator;
    uint64_t sequence;
} message_key_t;

/* What a record knows of another one. The fields are those of message_record_t. */
typedef struct {
    const thread_context_t *context; /* nullptr if there is no partner */
    uint64_t index;
    uint64_t start;
    uint64_t end;
    uint64_t bytes;
    uint32_t site_index;
} message_partner_t;

/* One EVENT_MESSAGE. There is none for a RECEIVE_POST, COLLECTIVE_START or CANCEL. The fields
 * without a comment are those of ucsprof_message_t. */
typedef struct {
    message_key_t key;
    const thread_context_t *context;
    uint64_t index;     /* unique, and increasing within a process */
    uint64_t begin;     /* of the call */
    uint64_t end;       /* of the call */
    uint64_t poll_time; /* in failed polls before the call */
    uint64_t start;     /* the begin of the call that started the operation; 0 if it is lost */
    union {
        uint64_t post_order;
        uint64_t send_index; /* of a SEND or SEND_COMPLETE: the `index` of the SEND, or 0 */
        struct {
            uint32_t member_count;
            uint32_t member_index;
        };
    };
    uint64_t bytes; /* of a COLLECTIVE: those that it received */
    int32_t peer;   /* UCSPROF_NONE for a cancelled send */
    uint32_t site_index;
    int16_t cpu; /* or -1 */
    uint8_t kind;
    uint8_t operation;
    bool is_sampled;      /* see process_samples_messages() */
    bool is_partner_lost; /* it has or may have a partner, which the logs lack */
    /* Of a SEND or SEND_COMPLETE: the RECEIVE. Of a RECEIVE or PROBE: the SEND. Of a COLLECTIVE:
     * the last to start of the members that it needs data from. */
    message_partner_t partner;
} message_record_t;

/* Either function may be nullptr. Their arguments are valid only during the call. */
typedef struct {
    /* Gets every record, in no particular order. */
    void (*visit_record)(const message_record_t *record, void *data);
    /* Gets the logged members of each collective that has a sequence number, by member_index. */
    void (*visit_collective)(const message_record_t *members, guint count, void *data);
} message_visitor_t;

void profile_match_messages(const profile_t *profile, const message_visitor_t *visitor, void *data);

/* A record array of message_record_t, by context->index and then by `index`. So the records of one
 * call, and those of one process, are consecutive. */
typedef record_array_t message_log_t;

message_log_t *message_log_read(const profile_t *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(message_log_t, record_array_free)

/* What other records see of `record`. */
static inline message_partner_t message_record_as_partner(const message_record_t *record)
{
    return (message_partner_t){record->context, record->index, record->start,
                               record->end,     record->bytes, record->site_index};
}

/* False for the kinds of message that have no record. */
static inline bool message_kind_has_record(unsigned kind)
{
    return kind <= UCSPROF_MESSAGE_COLLECTIVE && kind != UCSPROF_MESSAGE_RECEIVE_POST &&
           kind != UCSPROF_MESSAGE_COLLECTIVE_START && kind != UCSPROF_MESSAGE_CANCEL;
}

/* A process that no launcher started is rank 0 to its peers. */
static inline int32_t process_get_message_rank(const process_t *process)
{
    return (int32_t)CLAMP(process->rank, 0, INT32_MAX);
}

/* True if the log of `process` holds every record of its run. */
static inline bool process_has_complete_log(const process_t *process)
{
    return (process->mode & UCSPROF_MODE_LOG) && !process->is_sampled &&
           process->overwritten + process->dropped + process->lost == 0;
}

#endif
