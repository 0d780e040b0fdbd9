/* Converts the scopes of one thread context, with their arguments, into nested slices. */
#ifndef UCSPROF_TIMELINE_SCOPES_H
#define UCSPROF_TIMELINE_SCOPES_H

#include "timeline/args.h"
#include "timeline/emitter.h"

typedef struct {
    const emitter_t *emitter;
    trace_track_t *track;
    /* The replay depths of the open scopes that have a slice, outermost first. */
    uint32_t *depths;
    uint32_t open_count;
    uint32_t capacity;
    uint64_t omitted_count; /* scopes past the sink's max_depth, inside the innermost slice */
    arg_stack_t args;       /* levels are replay depths */
} scope_builder_t;

/* `total_arg_size` is shared by the builders of one process, and starts as 0. */
void scope_builder_init(scope_builder_t *builder, const emitter_t *emitter, trace_track_t *track,
                        size_t *total_arg_size);
void scope_builder_clear(scope_builder_t *builder);

void scope_builder_handle_begin(scope_builder_t *builder, const event_t *event);
void scope_builder_handle_end(scope_builder_t *builder, const event_t *event);

/* An argument that cannot go on its scope's slice becomes an instant, so that none is lost. */
void scope_builder_handle_arg(scope_builder_t *builder, const event_t *event);

#endif
