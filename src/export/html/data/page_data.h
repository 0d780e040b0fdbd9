/* Writes the page's data as JSON. page/data.d.ts is the schema. */
#ifndef UCSPROF_EXPORT_HTML_DATA_PAGE_DATA_H
#define UCSPROF_EXPORT_HTML_DATA_PAGE_DATA_H

#include "report/notes.h"

constexpr size_t MAX_JSON_SIZE = 48 << 20;

typedef struct {
    GString *json;
    analysis_t *analysis;
    unsigned limit_shift;     /* every row and item limit is divided by 2^limit_shift */
    notes_t *notes;           /* of the section being written */
    GPtrArray *sites;         /* those that `json` refers to, which it does by index */
    GHashTable *site_indexes; /* maps a site_t * to its index in `sites`, plus 1 */
} page_data_t;

void data_init(page_data_t *data, analysis_t *analysis, unsigned limit_shift);
void data_clear(page_data_t *data);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(page_data_t, data_clear)

/* If true, the data is discarded and written again with a larger limit_shift. */
static inline bool data_is_too_large(const page_data_t *data)
{
    return data->json->len > MAX_JSON_SIZE;
}

/* Returns `full_limit` reduced by limit_shift, and at least 1. */
static inline size_t data_get_limit(const page_data_t *data, size_t full_limit)
{
    return MAX(full_limit >> data->limit_shift, 1);
}

/* --- Values ---
 * `key` is nullptr inside an array. A missing value (VALUE_UNKNOWN, a double that is not finite,
 * false or nullptr) is omitted from an object, and is null in an array. */

void data_begin_object(page_data_t *data, const char *key);
void data_begin_array(page_data_t *data, const char *key);
void data_end_object(page_data_t *data);
void data_end_array(page_data_t *data);
void data_put_number(page_data_t *data, const char *key, uint64_t value);
void data_put_double(page_data_t *data, const char *key, double value);
void data_put_flag(page_data_t *data, const char *key, bool value);
void data_put_string(page_data_t *data, const char *key, const char *value);

/* Like data_put_number(), but 0 is a missing value too. */
void data_put_nonzero(page_data_t *data, const char *key, uint64_t value);

/* Like data_put_string(), and frees `value`. */
void data_put_owned_string(page_data_t *data, const char *key, char *value);

/* Puts the index of `site` in the array that data_put_sites() writes. */
void data_put_site(page_data_t *data, const char *key, const site_t *site);

/* Puts "sites", with every site that was passed to data_put_site(). Call it last. */
void data_put_sites(page_data_t *data);

/* Puts an array of the first strings of `messages`, and the number of the remaining ones. */
void data_put_messages(page_data_t *data, const char *key, const GPtrArray *messages);

/* Puts data->notes as "notes", and empties data->notes. */
void data_put_notes(page_data_t *data);

/* --- Sections ---
 * A section is an object with "rows", "notes" and, if rows were omitted, "omittedCount". */

/* Begins the section `key` and its array of rows, which the caller ends with data_end_array().
 * Returns how many of the `row_count` rows to put. */
size_t data_begin_section(page_data_t *data, const char *key, size_t row_count, size_t full_limit);

/* Puts the notes, and ends the section's object. */
void data_end_section(page_data_t *data);

#endif
