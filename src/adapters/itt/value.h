/* A value of ITT metadata or of a counter, in the library's types. */
#ifndef UCSPROF_ADAPTERS_ITT_VALUE_H
#define UCSPROF_ADAPTERS_ITT_VALUE_H

#include <ucsprof/api.h>

typedef struct {
    ucsprof_type_t type;
    uint64_t bits;    /* of a single number, whose type is INT64, UINT64, DOUBLE or POINTER */
    const void *data; /* of an array, or nullptr for a single number */
    size_t count;
    size_t element_size;
} itt_value_t;

/* `itt_type` is ITT's __itt_metadata_type. An unknown type is read as ITT_U64. */
itt_value_t itt_read_number(int itt_type, const void *data);

/* An unknown `itt_type` gives `count` bytes. The result points to `data`. */
itt_value_t itt_make_array(int itt_type, const void *data, size_t count);

/* Records `value` as an argument of the open scope or a point of a counter, as `site` says. */
void itt_record_value(ucsprof_site_t *site, itt_value_t value);

#endif
