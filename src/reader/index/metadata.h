/* Parses the key=value lists of a PROCESS entry. */
#ifndef UCSPROF_READER_INDEX_METADATA_H
#define UCSPROF_READER_INDEX_METADATA_H

#include "model/profile.h"
#include "reader/base/string_pool.h"

/* Appends the items of `list` to `entries`, an array of metadata_entry_t. Any byte of `separators`
 * ends an item, but a piece without `=` continues the value before it, as in `tls=rc,ud`. A key
 * that is already present gets the new value. */
void metadata_parse(const char *list, const char *separators, string_pool_t *strings,
                    GArray *entries);

#endif
