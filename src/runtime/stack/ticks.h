/* PROFILE_CLOCK=fast: applies ticks and preemptions to the open untimed scopes, and accounts for
 * the time that a late ticker has not covered. Every function needs the context entered.
 *
 * A gap is the time between two of a context's clock readings. A long one may hold a slow untimed
 * call. If the next tick is late, that time is unobserved. Its calls are unknown, so the long gaps
 * that ticks do meet take it over, with an error. */
#ifndef UCSPROF_RUNTIME_STACK_TICKS_H
#define UCSPROF_RUNTIME_STACK_TICKS_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* Call it if the ticker's count has changed to `tick_count`, or if `was_preempted`, which is from
 * ucsprof_preemption_rearm(). Every open scope must have a frame. */
void ucsprof_ticks_handle(ucsprof_thread_context_t *context, uint32_t tick_count,
                          bool was_preempted);

/* For a track that has a countdown table. Its switches read the clock here only while the ticker is
 * not trusted. The second returns true if a tick or a preemption has come since the track last ran.
 * Its open calls did not contain that. */
void ucsprof_ticks_suspend(ucsprof_sampling_t *sampling);
bool ucsprof_ticks_resume(ucsprof_sampling_t *sampling);

/* Ends the gap at context->live.last. */
void ucsprof_ticks_end_gap(ucsprof_thread_context_t *context);

#pragma GCC visibility pop

#endif
