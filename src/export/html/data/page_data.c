/* A streaming JSON writer, with the table of the sites that the JSON refers to. */
#include "export/html/data/page_data.h"

#include "text/display_names.h"
#include "text/escape.h"
#include "text/number_format.h"

#include <math.h>

constexpr unsigned MAX_MESSAGES = 50;

void data_init(page_data_t *data, analysis_t *analysis, unsigned limit_shift)
{
    *data = (page_data_t){.json = g_string_new(nullptr),
                          .analysis = analysis,
                          .limit_shift = limit_shift,
                          .notes = notes_new(),
                          .sites = g_ptr_array_new(),
                          .site_indexes = g_hash_table_new(nullptr, nullptr)};
}

void data_clear(page_data_t *data)
{
    g_string_free(data->json, TRUE);
    g_ptr_array_unref(data->notes);
    g_ptr_array_unref(data->sites);
    g_hash_table_unref(data->site_indexes);
}

/* Appends the separator that the next value needs, and `key` unless it is nullptr. Returns the
 * position of the value, which has NUMBER_BUFFER_SIZE bytes; pass its end to end_value(). A GString
 * call for each part would take a tenth of a large export's time. */
static char *begin_value(page_data_t *data, const char *key)
{
    GString *json = data->json;
    size_t length = json->len;
    size_t key_size = key != nullptr ? strlen(key) : 0;
    size_t max_length = length + sizeof(",\"\":") + key_size + NUMBER_BUFFER_SIZE;
    char *cursor;

    if (max_length >= json->allocated_len) {
        g_string_set_size(json, max_length);
    }
    cursor = json->str + length;
    if (length > 0 && cursor[-1] != '[' && cursor[-1] != '{') {
        *cursor++ = ',';
    }
    if (key != nullptr) {
        *cursor++ = '"';
        cursor = mempcpy(cursor, key, key_size);
        *cursor++ = '"';
        *cursor++ = ':';
    }
    return cursor;
}

static void end_value(page_data_t *data, char *end)
{
    *end = '\0';
    data->json->len = (size_t)(end - data->json->str);
}

static inline void put_token(page_data_t *data, const char *key, const char *token)
{
    end_value(data, stpcpy(begin_value(data, key), token));
}

static void put_missing_value(page_data_t *data, const char *key)
{
    if (key == nullptr) {
        put_token(data, nullptr, "null");
    }
}

void data_begin_object(page_data_t *data, const char *key)
{
    put_token(data, key, "{");
}

void data_begin_array(page_data_t *data, const char *key)
{
    put_token(data, key, "[");
}

void data_end_object(page_data_t *data)
{
    g_string_append_c(data->json, '}');
}

void data_end_array(page_data_t *data)
{
    g_string_append_c(data->json, ']');
}

void data_put_number(page_data_t *data, const char *key, uint64_t value)
{
    if (value == VALUE_UNKNOWN) {
        put_missing_value(data, key);
    } else {
        end_value(data, format_integer(begin_value(data, key), value));
    }
}

void data_put_nonzero(page_data_t *data, const char *key, uint64_t value)
{
    data_put_number(data, key, value != 0 ? value : VALUE_UNKNOWN);
}

void data_put_double(page_data_t *data, const char *key, double value)
{
    if (isfinite(value)) {
        end_value(data, format_double(begin_value(data, key), value));
    } else {
        put_missing_value(data, key);
    }
}

void data_put_flag(page_data_t *data, const char *key, bool value)
{
    if (value) {
        put_token(data, key, "true");
    } else {
        put_missing_value(data, key);
    }
}

void data_put_string(page_data_t *data, const char *key, const char *value)
{
    if (value == nullptr) {
        put_missing_value(data, key);
    } else {
        end_value(data, begin_value(data, key));
        escape_json(value, data->json);
    }
}

void data_put_owned_string(page_data_t *data, const char *key, char *value)
{
    data_put_string(data, key, value);
    g_free(value);
}

void data_put_site(page_data_t *data, const char *key, const site_t *site)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(data->site_indexes, site));

    if (site != nullptr && number == 0) {
        g_ptr_array_add(data->sites, (gpointer)site);
        number = data->sites->len;
        g_hash_table_insert(data->site_indexes, (gpointer)site, GUINT_TO_POINTER(number));
    }
    data_put_number(data, key, site != nullptr ? number - 1 : VALUE_UNKNOWN);
}

void data_put_sites(page_data_t *data)
{
    data_begin_array(data, "sites");
    for (unsigned i = 0; i < data->sites->len; i++) {
        const site_t *site = data->sites->pdata[i];

        data_begin_array(data, nullptr);
        data_put_string(data, nullptr, site_get_name(site));
        data_put_string(data, nullptr, site_get_kind_name(site));
        data_put_string(data, nullptr, site->file);
        data_put_number(data, nullptr, site->line);
        data_put_string(data, nullptr, site->function);
        data_put_string(data, nullptr, site->domain);
        data_put_number(data, nullptr, site->color >= 0 ? (uint64_t)site->color : VALUE_UNKNOWN);
        data_end_array(data);
    }
    data_end_array(data);
}

void data_put_messages(page_data_t *data, const char *key, const GPtrArray *messages)
{
    data_begin_array(data, key);
    for (unsigned i = 0; i < MIN(messages->len, MAX_MESSAGES); i++) {
        data_put_owned_string(data, nullptr, g_utf8_make_valid(messages->pdata[i], -1));
    }
    if (messages->len > MAX_MESSAGES) {
        data_put_owned_string(
            data, nullptr,
            g_strdup_printf("And %s more.", COUNT_TEXT(messages->len - MAX_MESSAGES)));
    }
    data_end_array(data);
}

void data_put_notes(page_data_t *data)
{
    data_put_messages(data, "notes", data->notes);
    g_ptr_array_set_size(data->notes, 0);
}

size_t data_begin_section(page_data_t *data, const char *key, size_t row_count, size_t full_limit)
{
    size_t included_count = MIN(row_count, data_get_limit(data, full_limit));

    data_begin_object(data, key);
    data_put_nonzero(data, "omittedCount", row_count - included_count);
    data_begin_array(data, "rows");
    return included_count;
}

void data_end_section(page_data_t *data)
{
    data_put_notes(data);
    data_end_object(data);
}
