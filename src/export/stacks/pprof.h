/* Writes the call tree as a pprof profile. Built only with protobuf-c. */
#ifndef UCSPROF_EXPORT_STACKS_PPROF_H
#define UCSPROF_EXPORT_STACKS_PPROF_H

#include "export/base/job.h"

export_write_t pprof_write;

#endif
