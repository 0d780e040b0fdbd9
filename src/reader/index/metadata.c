/* Splits PROFILE_METADATA and UCX's variables into keys and values. */
#include "reader/index/metadata.h"

static void set_entry(GArray *entries, string_pool_t *strings, ucsprof_text_t item)
{
    const char *equals = memchr(item.data, '=', item.size);
    size_t key_size = equals != nullptr ? (size_t)(equals - item.data) : item.size;
    size_t value_offset = MIN(key_size + 1, item.size);
    ucsprof_text_t key = {item.data, key_size};
    ucsprof_text_t value = {item.data + value_offset, item.size - value_offset};
    metadata_entry_t entry = {string_pool_intern(strings, ucsprof_text_trim(key)),
                              string_pool_intern(strings, ucsprof_text_trim(value))};

    for (guint i = 0; i < entries->len; i++) {
        if (g_array_index(entries, metadata_entry_t, i).key == entry.key) {
            g_array_index(entries, metadata_entry_t, i).value = entry.value;
            return;
        }
    }
    g_array_append_val(entries, entry);
}

static bool has_key(ucsprof_text_t item)
{
    return memchr(item.data, '=', item.size) != nullptr;
}

void metadata_parse(const char *list, const char *separators, string_pool_t *strings,
                    GArray *entries)
{
    ucsprof_text_t rest = ucsprof_text_from_string(list);
    ucsprof_text_t item = {};
    ucsprof_text_t piece;

    while (ucsprof_text_next(&rest, separators, &piece)) {
        if (item.size > 0 && has_key(item) && !has_key(piece)) {
            item.size = (size_t)(piece.data + piece.size - item.data);
            continue;
        }
        if (item.size > 0) {
            set_entry(entries, strings, item);
        }
        item = piece;
    }
    if (item.size > 0) {
        set_entry(entries, strings, item);
    }
}
