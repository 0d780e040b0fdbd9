/* Reads the entries of PROFILE_EXTRA=stalls. model/stall.h has the main interface. */
#ifndef UCSPROF_READER_STALLS_H
#define UCSPROF_READER_STALLS_H

#include "model/stall.h"
#include "reader/index/process_index.h"

/* Returns a GByteArray for each stack of `section`: a STACK entry without the registers and memory.
 * `unwind` may be nullptr, and then only the pc of a raw stack remains. */
GPtrArray *section_encode_unwound_stacks(const process_t *process, section_t *section,
                                         stall_unwinder_t *unwind, void *data);

#endif
