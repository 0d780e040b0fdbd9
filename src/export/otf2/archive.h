/* Writes the logs as an OTF2 archive, through libotf2. */
#ifndef UCSPROF_EXPORT_OTF2_ARCHIVE_H
#define UCSPROF_EXPORT_OTF2_ARCHIVE_H

#include "export/base/job.h"

export_write_t archive_write;

#endif
