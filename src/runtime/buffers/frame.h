/* The stack of a thread context's open scopes. stack/ has the operations on it. */
#ifndef UCSPROF_RUNTIME_BUFFERS_FRAME_H
#define UCSPROF_RUNTIME_BUFFERS_FRAME_H

#include "format/live_items.h"
#include "runtime/base/atomics.h"

#include <ucsprof/api.h>

/* frame->live.flags. A frame with any of them ends on the slow path. */
enum {
    UCSPROF_FRAME_PLACEHOLDER = 1 << 0, /* its site is filtered out: neither logged nor counted */
    UCSPROF_FRAME_SUPPRESSES_CHILDREN = 1 << 1,
    UCSPROF_FRAME_PHASE = 1 << 2,
    UCSPROF_FRAME_UNNAMED = 1 << 3,   /* UCS_PROFILE_SCOPE_END will name it */
    UCSPROF_FRAME_OVERFLOW = 1 << 4,  /* its call path is beyond the limits */
    UCSPROF_FRAME_HAS_EXTRA = 1 << 5, /* `extra` or live.suspended is set, or data was discarded */
    UCSPROF_FRAME_UNTIMED = 1 << 6,   /* it is not logged, and live.begin is a lower bound */
    UCSPROF_FRAME_TICKED = 1 << 7,    /* it is untimed, and was open at extra.tick_time */
    /* The bits from here up count the ucsprof_enter() calls in the frame that recorded nothing. */
    UCSPROF_FRAME_SKIPPED_ENTER = 1 << 8
};

/* frame->owner identifies the call that may end the frame. It is the address of a scope's token, 0
 * for a phase, or one of the following. */
constexpr uintptr_t UCSPROF_OWNER_UNNAMED = 2;

UCSPROF_HOT uintptr_t ucsprof_make_entered_owner(uint32_t site)
{
    return (uintptr_t)site << 2 | 1;
}

UCSPROF_HOT uintptr_t ucsprof_make_untimed_owner(uint32_t site)
{
    return (uintptr_t)site << 2 | 2;
}

/* Frames are never freed: `inner` keeps the next one for the next scope at that depth. */
typedef struct ucsprof_frame {
    ucsprof_live_frame_t live;
    uint64_t children; /* the time of its finished children */
    /* accumulator->total at the begin. The end sets the total from it, so recursive calls' time
     * counts once. */
    uint64_t total_before;
    uintptr_t owner;
    uintptr_t token_address; /* of this frame, or else of the nearest outer frame with a token */
    uintptr_t stack_pointer; /* the program's, at the begin */
    ucsprof_node_t *node;
    ucsprof_accumulator_t *accumulator;
    struct ucsprof_frame *outer;
    struct ucsprof_frame *inner;

    uint32_t depth;
    uint32_t weight;                 /* PROFILE_CLOCK=fast: the calls that this one stands for */
    struct ucsprof_sampler *sampler; /* of its site, or nullptr */
    /* With a sampler and a weight: see buffers/library_time.h. */
    uint64_t return_time;
    uint64_t library_baseline;
    ucsprof_site_t *site; /* PLACEHOLDER: set while it is unknown if it holds data */
    struct ucsprof_frame *outer_unnamed;
    struct ucsprof_nested_time *nested_times;
    struct {
        uint64_t blocked;
        uint64_t preempted;
        uint64_t tick_time;
        uint64_t tick_interval;
        uint64_t unobserved_time;        /* see stack/ticks.h */
        uint64_t skipped_begins : 63;    /* UCS_PROFILE_SCOPE_BEGINs in it that recorded nothing */
        uint64_t is_split_estimated : 1; /* some switches of `blocked` or `preempted` were lost */
        ucsprof_amounts_t amounts;       /* UNNAMED: held until the accumulator is known */
    } extra;
} ucsprof_frame_t;

/* A deeper placeholder always gets a frame. */
constexpr unsigned UCSPROF_MAX_PLACEHOLDER_ENTRY_DEPTH = 16;

typedef struct {
    ucsprof_frame_t *top;
    ucsprof_frame_t *innermost_unnamed;
    uint32_t placeholder_count;
    uint32_t untimed_count;
    struct ucsprof_nested_time *free_nested_times;
    bool has_nested_times;
    ucsprof_frame_t root; /* stands for no scope */
    /* By depth less 1: the token's address, where the shadow stack has a placeholder entry. */
    uintptr_t placeholder_tokens[UCSPROF_MAX_PLACEHOLDER_ENTRY_DEPTH];
} ucsprof_stack_t;

UCSPROF_HOT bool ucsprof_stack_is_empty(const ucsprof_stack_t *stack)
{
    return stack->top == &stack->root;
}

UCSPROF_HOT bool ucsprof_frame_is_logged(const ucsprof_frame_t *frame)
{
    return !(frame->live.flags & (UCSPROF_FRAME_PLACEHOLDER | UCSPROF_FRAME_UNTIMED));
}

/* Returns the number of open scopes that have a BEGIN record. */
UCSPROF_HOT uint32_t ucsprof_stack_get_logged_depth(const ucsprof_stack_t *stack)
{
    return stack->top->depth - stack->placeholder_count - stack->untimed_count;
}

#endif
