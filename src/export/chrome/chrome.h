/* Writes the timeline in Chrome's JSON trace format. */
#ifndef UCSPROF_EXPORT_CHROME_CHROME_H
#define UCSPROF_EXPORT_CHROME_CHROME_H

#include "export/base/job.h"

export_write_t chrome_write;

#endif
