/* Writes the timeline as a Perfetto trace. Built only with protobuf-c. */
#ifndef UCSPROF_EXPORT_PERFETTO_PERFETTO_H
#define UCSPROF_EXPORT_PERFETTO_PERFETTO_H

#include "export/base/job.h"

export_write_t perfetto_write;

#endif
