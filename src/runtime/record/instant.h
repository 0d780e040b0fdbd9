/* Records of a single moment: samples, markers and frames. */
#ifndef UCSPROF_RUNTIME_RECORD_INSTANT_H
#define UCSPROF_RUNTIME_RECORD_INSTANT_H

#include <ucsprof/abi.h>

#pragma GCC visibility push(hidden)

ucsprof_record_function_t ucsprof_record_sample, ucsprof_record_marker, ucsprof_record_frame;

#pragma GCC visibility pop

#endif
