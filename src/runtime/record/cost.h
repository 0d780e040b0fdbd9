/* What the profiler itself costs on this machine, in ticks. */
#ifndef UCSPROF_RUNTIME_REQUEST_COST_H
#define UCSPROF_RUNTIME_REQUEST_COST_H

#include "runtime/state/clock.h"

#pragma GCC visibility push(hidden)

/* Needs the clock and the copy chosen, and no file open. */
void ucsprof_cost_measure(void);

#pragma GCC visibility pop

#endif
