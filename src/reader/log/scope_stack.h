/* The scopes that are open at one position in a log. */
#ifndef UCSPROF_READER_LOG_SCOPE_STACK_H
#define UCSPROF_READER_LOG_SCOPE_STACK_H

#include "model/replay.h"

/* Private flags, which share a word with the EVENT_ flags. */
enum {
    SCOPE_HIDDEN = 1 << 13,   /* a filter discarded its end, so the replay omits the scope */
    SCOPE_RESOLVED = 1 << 14, /* a lookahead has set its final site */
    SCOPE_AWAITED = 1 << 15   /* the lookahead cursor must run until this scope ends */
};

/* "Running time" is the time less all intervals during which the track was suspended. */
typedef struct {
    const site_t *site;
    uint64_t begin_ticks;
    uint64_t begin;
    uint64_t first_seen;    /* the running time at which the replay first saw the scope */
    uint64_t unseen_time;   /* its duration before first_seen */
    uint64_t children_time; /* since first_seen */
    uint64_t volume;
    uint32_t batch_serial; /* of the batch that has its BEGIN event, or 0 if none has */
    uint32_t event_index;  /* of that event */
    /* If not 0, this element stands for that many nested scopes whose begins are lost. */
    uint32_t unknown_count;
    uint32_t flags;
} stack_scope_t;

typedef struct {
    stack_scope_t *root; /* element 0, which never ends; its unknown_count is not 0 */
    stack_scope_t *top;
    stack_scope_t *limit; /* the end of the allocation */
    uint32_t depth;       /* the number of open scopes, counting each unknown one */
} scope_stack_t;

void scope_stack_init(scope_stack_t *stack, const site_t *root_site);
void scope_stack_init_copy(scope_stack_t *stack, const scope_stack_t *source);
void scope_stack_clear(scope_stack_t *stack);

/* For scope_stack_push(), when `top` has reached `limit`. */
void scope_stack_grow(scope_stack_t *stack);

/* Adds an element that stands for `scope_count` scopes. The caller must set all of its fields. */
[[gnu::always_inline]] static inline stack_scope_t *scope_stack_push(scope_stack_t *stack,
                                                                     uint32_t scope_count)
{
    if (G_UNLIKELY(++stack->top == stack->limit)) {
        scope_stack_grow(stack);
    }
    stack->depth += scope_count;
    return stack->top;
}

/* The number of elements above the root. */
static inline size_t scope_stack_get_height(const scope_stack_t *stack)
{
    return (size_t)(stack->top - stack->root);
}

/* Whether the scope is named by its end, and that name is not known yet. */
static inline bool scope_is_unnamed(const stack_scope_t *scope)
{
    return scope->site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN && !(scope->flags & SCOPE_RESOLVED);
}

/* Whether the scope's BEGIN event lacks something that only its end tells. */
static inline bool scope_needs_end(const stack_scope_t *scope, bool with_durations)
{
    return scope->unknown_count == 0 &&
           (with_durations ? !(scope->flags & SCOPE_RESOLVED) : scope_is_unnamed(scope));
}

#endif
