/* Interns the strings of a profile, so that equal strings are equal pointers. */
#ifndef UCSPROF_READER_BASE_STRING_POOL_H
#define UCSPROF_READER_BASE_STRING_POOL_H

#include "common/text.h"

typedef struct string_pool string_pool_t;

string_pool_t *string_pool_new(void);
void string_pool_free(string_pool_t *pool);

/* Returns a terminated copy of `text` that lives as long as `pool`. Invalid UTF-8 and NUL bytes
 * become U+FFFD. */
const char *string_pool_intern(string_pool_t *pool, ucsprof_text_t text);

/* Frees the lookup table. The strings stay valid, but no more can be interned. */
void string_pool_freeze(string_pool_t *pool);

#endif
