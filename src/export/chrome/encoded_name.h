/* Serializes a name once, with its source location and color, so that its events only copy it. */
#ifndef UCSPROF_EXPORT_CHROME_ENCODED_NAME_H
#define UCSPROF_EXPORT_CHROME_ENCODED_NAME_H

#include "timeline/model.h"

/* `json` is the name as a JSON string, followed by the members "cat" and "cname". */
typedef struct {
    uint32_t string_size; /* of the name alone */
    uint32_t size;
    char json[]; /* not terminated */
} encoded_name_t;

/* The caller frees the result with g_free(). */
encoded_name_t *encoded_name_new(const interned_name_t *name);

#endif
