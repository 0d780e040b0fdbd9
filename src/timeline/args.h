/* Holds the arguments of open slices, because sinks get a slice's values with
 * its END. A slice is identified by a level, and the levels of open slices increase inward. */
#ifndef UCSPROF_TIMELINE_ARGS_H
#define UCSPROF_TIMELINE_ARGS_H

#include "timeline/emitter.h"
#include "timeline/value_list.h"

/* A decoded argument. */
typedef struct {
    uint32_t level;
    uint32_t size; /* of memory that it occupies */
    trace_value_t value;
    trace_track_t *origin; /* that recorded it; nullptr if that thread context is not selected */
    const interned_name_t *original_size_key; /* of a truncated array, else nullptr */
    uint64_t original_size;
    void *memory; /* that `value` points into, or nullptr */
} arg_t;

/* Decodes the EVENT_ARG `event`. The result goes to arg_stack_push() or arg_clear(). */
arg_t arg_decode(name_table_t *names, trace_track_t *origin, const event_t *event, uint32_t level);
void arg_clear(arg_t *arg);

/* Adds one or two values. */
void arg_add_to_list(const arg_t *arg, value_list_t *list);

/* For an argument that has no slice to go on: emits an instant, if its name and origin are
 * selected. `source` is its event, or nullptr if that has passed. */
void arg_emit_instant(const arg_t *arg, const emitter_t *emitter, const event_t *source);

typedef struct {
    arg_t *items;
    uint32_t count;
    uint32_t capacity;
    size_t *total_size; /* of the arguments in all stacks of the process */
} arg_stack_t;

void arg_stack_clear(arg_stack_t *stack);

/* False if the innermost slice, at arg->level, has that key already or has MAX_SLICE_ARGS
 * arguments, or if the stacks have reached their memory limit. */
bool arg_stack_has_capacity(const arg_stack_t *stack, const arg_t *arg);

/* Takes ownership of arg->memory. */
void arg_stack_push(arg_stack_t *stack, const arg_t *arg);

/* Add, and remove, the arguments of the innermost slice, which is at `level`. */
void arg_stack_add_to_list(const arg_stack_t *stack, uint32_t level, value_list_t *list);
void arg_stack_pop_level(arg_stack_t *stack, uint32_t level);

#endif
