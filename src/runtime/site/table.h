/* A table of interned site descriptions: a hash trie, which grows without moving or locking. It
 * lies in private memory, so forked children inherit it. */
#ifndef UCSPROF_RUNTIME_SITE_TABLE_H
#define UCSPROF_RUNTIME_SITE_TABLE_H

#include "runtime/state/process.h"

#include <sys/param.h>

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_NAME_SIZE = 8192;
constexpr unsigned UCSPROF_MAX_LOCATION_SIZE = 2048; /* of each of file, function and domain */
constexpr size_t UCSPROF_MAX_TABLE_SIZE = 512 << 20;
constexpr int UCSPROF_TABLE_ROOT_BITS = 13;
constexpr unsigned UCSPROF_NAME_LIST_COUNT = 512;

/* An entry of a table. Its name follows it. */
typedef struct ucsprof_registered {
    const struct ucsprof_registered *next_by_name;
    uint64_t id; /* the first generation of the process that assigned it, and the id */
    struct ucsprof_registered *children[4];
    uint64_t location_hash;
    const void *owner; /* tells the copies of the library in one process apart */
    uint64_t hash;
    uint32_t name_size;
    uint8_t empty_call_count; /* see ucsprof_site_observe_placeholder() */
    bool holds_data;
    bool is_disabled;    /* it records nothing */
    bool is_evictable;   /* a reset may free it */
    ucsprof_site_t site; /* its strings belong to the library */
} ucsprof_registered_t;

/* All zero is an empty table. */
typedef struct {
    ucsprof_registered_t *roots[1U << UCSPROF_TABLE_ROOT_BITS];
    const ucsprof_registered_t *by_name[UCSPROF_NAME_LIST_COUNT];
    struct ucsprof_slab *slabs; /* newest first */
    uint32_t slab_count;
    uint32_t code_site_count;
    uint32_t run_time_count;
} ucsprof_site_table_t;

/* What identifies an entry. */
typedef struct {
    ucsprof_text_t name; /* one byte over the limit if it is to be truncated */
    const ucsprof_site_t *location;
    uint64_t location_hash;
    uint64_t hash; /* from ucsprof_query_compute_hash() */
    uint32_t kind;
    bool is_run_time; /* then the strings of `location` are those of a permanent entry */
} ucsprof_site_query_t;

typedef void ucsprof_entry_visitor_t(const ucsprof_registered_t *entry, void *user_data);

UCSPROF_HOT uint64_t ucsprof_load_word(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
    return word;
}

/* Covers at most UCSPROF_MAX_NAME_SIZE bytes. The multiplications do not depend on each other. */
UCSPROF_HOT uint64_t ucsprof_hash_text(uint64_t hash, ucsprof_text_t text)
{
    constexpr uint64_t MULTIPLIER = 0xd6e8feb86659fd93;
    size_t size = MIN(text.size, UCSPROF_MAX_NAME_SIZE);
    uint64_t last_word = 0;

    if (size < sizeof(last_word)) {
        for (size_t i = 0; i < size; i++) {
            last_word = last_word << 8 | (uint8_t)text.data[i];
        }
    } else {
        for (size_t i = 0; i < size - sizeof(last_word); i += sizeof(last_word)) {
            hash += ucsprof_load_word(text.data + i) * MULTIPLIER;
            hash = hash << 23 | hash >> 41;
        }
        last_word = ucsprof_load_word(text.data + size - sizeof(last_word));
    }
    return ucsprof_mix(hash + size, last_word);
}

/* `string` may be nullptr. */
static inline ucsprof_text_t ucsprof_get_location_text(const char *string)
{
    return string ? (ucsprof_text_t){string, strnlen(string, UCSPROF_MAX_LOCATION_SIZE)}
                  : (ucsprof_text_t){"", 0};
}

/* A frame is identified by its name alone: it may begin at one location and end at another. */
UCSPROF_HOT void ucsprof_query_compute_hash(ucsprof_site_query_t *query)
{
    query->hash = ucsprof_hash_text(
        query->kind == UCS_PROFILE_TYPE_FRAME ? 0 : query->location_hash, query->name);
}

/* Compares the strings and the line of an entry's `site` with those of `location`. */
bool ucsprof_is_same_location(const ucsprof_site_t *site, const ucsprof_site_t *location);

/* For a typical name, this loop is faster than a call of memcmp(). */
UCSPROF_HOT bool ucsprof_are_bytes_equal(const char *left, const char *right, size_t size)
{
    uint64_t difference = 0;

    if (size < sizeof(difference)) {
        for (size_t i = 0; i < size; i++) {
            difference |= (uint8_t)(left[i] ^ right[i]);
        }
        return difference == 0;
    }
    size -= sizeof(difference);
    for (size_t i = 0; i < size; i += sizeof(difference)) {
        difference |= ucsprof_load_word(left + i) ^ ucsprof_load_word(right + i);
    }
    return difference == 0 && ucsprof_load_word(left + size) == ucsprof_load_word(right + size);
}

UCSPROF_HOT bool ucsprof_entry_matches(const ucsprof_registered_t *entry,
                                       const ucsprof_site_query_t *query)
{
    return entry->hash == query->hash && entry->name_size == query->name.size &&
           entry->site.kind == query->kind &&
           entry->site.flags == (query->location->flags & UCSPROF_SITE_DEFAULT_OFF) &&
           (query->kind == UCS_PROFILE_TYPE_FRAME ||
            (query->is_run_time ? entry->site.file == query->location->file
                                : ucsprof_is_same_location(&entry->site, query->location))) &&
           ucsprof_are_bytes_equal((const char *)(entry + 1), query->name.data,
                                   MIN(query->name.size, UCSPROF_MAX_NAME_SIZE));
}

/* Returns the entry for `query`, or nullptr. Sets *link to where that is, or would be, linked. For
 * a run-time name it follows no pointer but the links, so the table may be zeroed meanwhile. */
UCSPROF_HOT ucsprof_registered_t *ucsprof_table_search(ucsprof_site_table_t *table,
                                                       const ucsprof_site_query_t *query,
                                                       ucsprof_registered_t ***link)
{
    *link = &table->roots[query->hash >> (64 - UCSPROF_TABLE_ROOT_BITS)];
    for (uint64_t path = query->hash << UCSPROF_TABLE_ROOT_BITS;; path <<= 2) {
        ucsprof_registered_t *entry = ACQUIRE(**link);

        if (UNLIKELY(entry == nullptr) || LIKELY(ucsprof_entry_matches(entry, query))) {
            return entry;
        }
        *link = &entry->children[path >> 62];
    }
}

/* Returns the entry for `query`, or nullptr. `table` may be nullptr. */
UCSPROF_HOT ucsprof_registered_t *ucsprof_table_find(ucsprof_site_table_t *table,
                                                     const ucsprof_site_query_t *query)
{
    ucsprof_registered_t **link;

    return table ? ucsprof_table_search(table, query, &link) : nullptr;
}

/* Returns a new entry that cannot be found yet, or nullptr if there is no memory. */
ucsprof_registered_t *ucsprof_table_create_entry(ucsprof_site_table_t *table,
                                                 const ucsprof_site_query_t *query);

/* Inserts the new `entry` and returns it, or returns the equal one that another thread has. */
ucsprof_registered_t *ucsprof_table_insert(ucsprof_site_table_t *table,
                                           const ucsprof_site_query_t *query,
                                           ucsprof_registered_t *entry);

/* True if the table's entries take UCSPROF_MAX_TABLE_SIZE. */
bool ucsprof_table_is_full(const ucsprof_site_table_t *table);

/* Calls `visit` for each entry called `name`, or for all if that is nullptr. `table` may be
 * nullptr. */
void ucsprof_table_visit(const ucsprof_site_table_t *table, const char *name,
                         ucsprof_entry_visitor_t *visit, void *user_data);

/* Frees a table from ucsprof_map_private(). A thread that was stalled with a pointer into it reads
 * zeros: the addresses stay mapped until a later call, at least 10 s from now. Needs the lock. */
void ucsprof_table_free(ucsprof_site_table_t *table);

#pragma GCC visibility pop

#endif
