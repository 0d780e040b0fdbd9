/* Writes the call tree as folded stacks, for flamegraph.pl. */
#ifndef UCSPROF_EXPORT_STACKS_FOLDED_H
#define UCSPROF_EXPORT_STACKS_FOLDED_H

#include "export/base/job.h"

export_write_t folded_write;

#endif
