/* Writes the timeline as Paraver's .prv, .pcf and .row files. */
#ifndef UCSPROF_EXPORT_PARAVER_PARAVER_H
#define UCSPROF_EXPORT_PARAVER_PARAVER_H

#include "export/base/job.h"

export_write_t paraver_write;

#endif
