/* The sites of a profile. Equal SITES entries of any processes become one site_t. */
#ifndef UCSPROF_READER_BASE_SITE_TABLE_H
#define UCSPROF_READER_BASE_SITE_TABLE_H

#include "format/entry.h"
#include "model/profile.h"
#include "reader/base/string_pool.h"

typedef struct site_table site_table_t;

/* A COLOR, EVENT_TYPE or LABEL entry. It applies to every site that has `name`. */
typedef struct {
    ucsprof_kind_t kind;
    const char *name; /* interned */
    uint64_t value;
    const char *label; /* interned */
} site_attribute_t;

/* `strings` must outlive the table. */
site_table_t *site_table_new(string_pool_t *strings);
void site_table_free(site_table_t *table);

/* `index` is SITE_OTHER or SITE_UNKNOWN. */
const site_t *site_table_get_builtin(const site_table_t *table, unsigned index);

/* Returns the site that a SITES entry describes. A site without a name is named FILE:LINE. */
const site_t *site_table_intern(site_table_t *table, const ucsprof_entry_t *entry);

/* Fills in *attribute and returns true if `entry` is an attribute and not a site. */
bool site_table_parse_attribute(site_table_t *table, const ucsprof_entry_t *entry,
                                site_attribute_t *attribute);

/* Of two attributes that conflict, the later call wins. */
void site_table_set_attribute(site_table_t *table, const site_attribute_t *attribute);

/* Sorts and numbers the sites, applies the attributes and sets profile->sites. No site can be
 * interned afterwards. */
void site_table_publish(site_table_t *table, profile_t *profile);

#endif
