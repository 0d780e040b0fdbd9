/* Records the communication between the ranks of a job. The MPI adapter is built on these
 * functions, and any other communication library can call them. docs/mpi.md has an example.
 *
 * A communication call is a scope that ends with the messages that it sent, received or waited for.
 * The call's duration counts as waiting for those messages' peers. */
#ifndef UCSPROF_MESSAGE_H
#define UCSPROF_MESSAGE_H

#include <ucsprof/api.h>

#pragma GCC system_header
#pragma pack(push)
#pragma pack()

#ifdef __cplusplus
extern "C" {
#endif

/* The domain that the REQUEST_NEW site of a non-blocking operation must have. */
#define UCSPROF_MESSAGE_DOMAIN "mpi"

/* Special values of a peer or a tag. */
enum {
    UCSPROF_ANY = -1, /* a wildcard */
    UCSPROF_NONE = -2 /* it has none, or it is unknown */
};

/* A message with a `request` belongs to a non-blocking operation. */
typedef enum {
    UCSPROF_MESSAGE_SEND = 0,          /* a blocking send, or the start of a non-blocking one */
    UCSPROF_MESSAGE_SEND_COMPLETE = 1, /* the completion of a non-blocking send */
    UCSPROF_MESSAGE_RECEIVE_POST = 2,  /* the start of a non-blocking receive */
    UCSPROF_MESSAGE_RECEIVE = 3, /* any completed receive, with its actual peer, tag and size */
    UCSPROF_MESSAGE_PROBE = 4,   /* found a message that a later RECEIVE completes */
    UCSPROF_MESSAGE_CANCEL = 5,  /* a non-blocking operation was cancelled */
    UCSPROF_MESSAGE_PUT = 6,     /* one-sided, to the peer, which records nothing */
    UCSPROF_MESSAGE_GET = 7,     /* one-sided, from the peer */
    UCSPROF_MESSAGE_COLLECTIVE_START = 8, /* the start of a non-blocking collective operation */
    UCSPROF_MESSAGE_COLLECTIVE = 9        /* any completed collective operation */
} ucsprof_message_kind_t;

/* The forms with a count or type for each rank (MPI_Gatherv, MPI_Alltoallw) have no own value. */
typedef enum {
    UCSPROF_COLLECTIVE_BARRIER = 0,
    UCSPROF_COLLECTIVE_BROADCAST = 1,
    UCSPROF_COLLECTIVE_GATHER = 2,
    UCSPROF_COLLECTIVE_SCATTER = 3,
    UCSPROF_COLLECTIVE_ALLGATHER = 4,
    UCSPROF_COLLECTIVE_ALLTOALL = 5,
    UCSPROF_COLLECTIVE_REDUCE = 6,
    UCSPROF_COLLECTIVE_ALLREDUCE = 7,
    UCSPROF_COLLECTIVE_REDUCE_SCATTER = 8,
    UCSPROF_COLLECTIVE_SCAN = 9,     /* inclusive or exclusive: depends on the lower ranks */
    UCSPROF_COLLECTIVE_NEIGHBOR = 10 /* depends only on the neighbors in a topology */
} ucsprof_collective_t;

/* Ranks are those of the whole job, except `member_index`. Unused fields are 0. */
typedef struct {
    uint16_t kind;      /* a ucsprof_message_kind_t */
    uint16_t operation; /* of a collective: a ucsprof_collective_t */
    int32_t peer;       /* of a collective: its root, or UCSPROF_NONE */
    int32_t tag;
    uint32_t member_count; /* of a collective: the size of the communicator */
    uint32_t member_index; /* of a collective: this process's rank in the communicator */
    uint32_t reserved;
    /* Below 2^48, and equal in all members. 0 is the whole job. */
    uint64_t communicator;
    /* Counts from 1; 0 if unknown. A SEND or RECEIVE counts those of its kind with equal peer, tag
     * and communicator. A PROBE has the number of the next such RECEIVE. A collective counts those
     * started on its communicator. */
    uint64_t sequence;
    /* Of a RECEIVE or RECEIVE_POST: increases in the order in which the process posted them. */
    uint64_t post_order;
    uint64_t request; /* from ucsprof_message_request() */
    uint64_t bytes;
    uint64_t received_bytes; /* of a collective, whose `bytes` are those that it contributes */
} ucsprof_message_t;

/* As ucsprof_scope_open(). While the scope is open, the inflight view shows `peer` and `tag`. */
UCSPROF_API ucsprof_scope_t ucsprof_message_open(ucsprof_site_t *site, ucsprof_scope_t *token,
                                                 int32_t peer, int32_t tag);

/* As ucsprof_scope_end(), and records `count` messages. Their bytes are the scope's volume. */
UCSPROF_API void ucsprof_message_close(ucsprof_scope_t *token, const ucsprof_message_t *messages,
                                       size_t count);

/* Under PROFILE_CLOCK=fast, only timed calls log their messages. So that all ranks log the same
 * ones, call ucsprof_message_select() before opening a call that will have a message with a
 * selected `sequence`. It makes the thread's next call of `site` timed. One number in 1,024 is
 * selected, in no period that a program could have. */
static inline int ucsprof_message_is_selected(uint64_t sequence)
{
    return (uint32_t)sequence * 0x9e3779b1U < 1U << 22;
}

UCSPROF_API void ucsprof_message_select(ucsprof_site_t *site);

typedef struct {
    void *opaque[5];
} ucsprof_expectation_t;

/* A faster close for a blocking receive from a known `peer`. Call the first function with the value
 * of the open call's token, before waiting. The second then closes an untimed call with a RECEIVE
 * of `bytes`. If it returns 0, call ucsprof_message_close() instead. */
UCSPROF_API void ucsprof_message_expect(ucsprof_expectation_t *expectation, ucsprof_scope_t token,
                                        int32_t peer);
UCSPROF_API int ucsprof_message_close_expected(const ucsprof_expectation_t *expectation,
                                               uint64_t bytes);

/* Time a call that polls, at a SCOPE site. Pass the result of the first as `start`. Every call is
 * counted, but only one with messages is logged. The others' time is added to the waiting for the
 * next request that completes or probe that succeeds. */
UCSPROF_API uint64_t ucsprof_poll_start(ucsprof_site_t *site);
UCSPROF_API void ucsprof_poll_stop(ucsprof_site_t *site, uint64_t start,
                                   const ucsprof_message_t *messages, size_t count);

/* Returns the param64 for the REQUEST records of a non-blocking operation, from which the views
 * read `peer` and `tag`. `index` must differ among the process's open operations. A tag is left out
 * if it needs more than 52 bits together with `peer` and `index`. */
UCSPROF_API uint64_t ucsprof_message_request(int32_t peer, int32_t tag, uint32_t index);

#ifdef __cplusplus
}
#endif

#pragma pack(pop)

#endif
