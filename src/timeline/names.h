/* Interns the names on a timeline, so that sinks can index tables by them. */
#ifndef UCSPROF_TIMELINE_NAMES_H
#define UCSPROF_TIMELINE_NAMES_H

#include "timeline/model.h"

/* The keys of the values that the timeline adds. */
typedef enum {
    KEY_PARAM32,
    KEY_PARAM64,
    KEY_BEGIN_PARAM32,
    KEY_BEGIN_PARAM64,
    KEY_REQUEST,
    KEY_VOLUME,
    KEY_SUSPENDED,
    KEY_ENDED,
    KEY_BEGAN,
    KEY_OMITTED_SCOPES,
    KEY_RECORDS,
    KEY_SCOPE,
    KEY_NOTE,
    KEY_PEER,
    KEY_TAG,
    KEY_MESSAGE_SIZE,
    KEY_DETAIL,
    KEY_STACK,
    KEY_COUNT
} builtin_key_t;

typedef struct {
    interned_name_t *site_names; /* by site->index */
    GHashTable *other_names;     /* by text */
    uint32_t next_index;
    const interned_name_t *keys[KEY_COUNT];
} name_table_t;

void name_table_init(name_table_t *names, const profile_t *profile);
void name_table_clear(name_table_t *names);

/* The name for `text`, which is copied. It has no site. */
const interned_name_t *name_table_intern(name_table_t *names, const char *text);

static inline const interned_name_t *name_table_get_site_name(const name_table_t *names,
                                                              const site_t *site)
{
    return &names->site_names[site->index];
}

#endif
