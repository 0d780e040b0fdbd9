/* A string pool: a hash set over a GStringChunk. */
#include "reader/base/string_pool.h"

#include "format/chunk.h"

#include <glib.h>

constexpr gsize CHUNK_SIZE = 1 << 14;

struct string_pool {
    GStringChunk *storage;
    GHashTable *strings; /* nullptr once frozen */
    GString *lookup_key; /* reused, so that finding a known string allocates nothing */
    const char *empty;
};

/* g_str_hash() collides often on names that differ only in a number. */
static guint hash_string(const void *string)
{
    return ucsprof_checksum(string, strlen(string));
}

string_pool_t *string_pool_new(void)
{
    string_pool_t *pool = g_new(string_pool_t, 1);

    pool->storage = g_string_chunk_new(CHUNK_SIZE);
    pool->strings = g_hash_table_new(hash_string, g_str_equal);
    pool->lookup_key = g_string_new(nullptr);
    pool->empty = g_string_chunk_insert(pool->storage, "");
    return pool;
}

void string_pool_free(string_pool_t *pool)
{
    string_pool_freeze(pool);
    g_string_free(pool->lookup_key, TRUE);
    g_string_chunk_free(pool->storage);
    g_free(pool);
}

const char *string_pool_intern(string_pool_t *pool, ucsprof_text_t text)
{
    GString *key = pool->lookup_key;
    char *interned;

    if (text.size == 0) {
        return pool->empty;
    }
    g_string_truncate(key, 0);
    if (g_utf8_validate_len(text.data, text.size, nullptr)) {
        g_string_append_len(key, text.data, (gssize)text.size);
    } else {
        g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);

        g_string_append(key, valid);
    }
    interned = g_hash_table_lookup(pool->strings, key->str);
    if (interned == nullptr) {
        interned = g_string_chunk_insert_len(pool->storage, key->str, (gssize)key->len);
        g_hash_table_add(pool->strings, interned);
    }
    return interned;
}

void string_pool_freeze(string_pool_t *pool)
{
    g_clear_pointer(&pool->strings, g_hash_table_unref);
}
