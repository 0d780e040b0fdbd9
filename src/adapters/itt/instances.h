/* The ITT instances that have begun and not ended, by id: overlapped tasks, regions and frames.
 *
 * There is one hash table per lock, so that threads rarely contend. The functions are inline
 * because passing the key through memory, like tsearch() and its allocations, would cost more than
 * a span. */
#ifndef UCSPROF_ADAPTERS_ITT_INSTANCES_H
#define UCSPROF_ADAPTERS_ITT_INSTANCES_H

#include "adapters/itt/locks.h"
#include "adapters/itt/objects.h"

/* Bits, so that a search can accept several. */
typedef enum {
    INSTANCE_TASK = 1, /* only for a key: nested tasks are not in the tables */
    INSTANCE_OVERLAPPED_TASK = 2,
    INSTANCE_REGION = 4,
    INSTANCE_FRAME = 8,
    INSTANCE_ANY = 15, /* of the kinds above; those below have no `span` */
    INSTANCE_TIMESTAMPED = 16,
    INSTANCE_EVENT = 32
} instance_kind_t;

typedef struct {
    itt_id_t id;
    uint64_t domain; /* the address of its itt_object_t */
    uint64_t thread; /* 0, except that a task or region with a null id is private to its thread */
} instance_key_t;

typedef struct instance {
    struct instance *next; /* in its bucket, newest first, or in the free list */
    instance_key_t key;
    instance_kind_t kind;
    uintptr_t owner; /* the thread that began it */
    union {
        ucsprof_span_t span;
        struct {
            ucsprof_site_t *site;
            uint64_t begin_ns;
        };
    };
} instance_t;

typedef struct {
    alignas(64) instance_t **buckets;
    size_t bucket_count; /* 0 or a power of two */
    size_t entry_count;  /* includes the free list */
    instance_t *free_list;
} instance_table_t;

constexpr uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15;

/* instance_tables[i] is guarded by itt_lock(i). */
[[gnu::visibility("hidden")]] extern instance_table_t instance_tables[ITT_LOCK_COUNT];

/* Adds an entry to the free list. Returns false if there is no memory. */
[[gnu::cold]] bool instance_table_grow(instance_table_t *table);

static inline uintptr_t get_thread_id(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* `id` may be nullptr. */
ADAPTER_INLINE instance_key_t instance_make_key(instance_kind_t kind, itt_domain_t *domain,
                                                const itt_id_t *id)
{
    instance_key_t key = {.domain = (uintptr_t)itt_get_domain_object(domain)};
    if (id != nullptr) {
        key.id = *id;
    }
    if (kind != INSTANCE_FRAME && itt_id_is_null(&key.id)) {
        key.thread = get_thread_id();
    }
    return key;
}

/* Locks and returns the table for `key`. An id's first word is an address, which tends to keep one
 * thread's instances in one table. */
ADAPTER_INLINE instance_table_t *instance_table_lock(const instance_key_t *key)
{
    unsigned index = ((key->id.words[0] + key->thread) * HASH_MULTIPLIER >> 32) % ITT_LOCK_COUNT;
    itt_lock(index);
    return &instance_tables[index];
}

ADAPTER_INLINE void instance_table_unlock(const instance_table_t *table)
{
    itt_unlock((unsigned)(table - instance_tables));
}

/* The functions below require the lock of `table`. */

static inline instance_t **instance_get_bucket(const instance_table_t *table,
                                               const instance_key_t *key)
{
    const uint64_t *words = key->id.words;
    uint64_t hash = (words[0] + key->thread + key->domain) * HASH_MULTIPLIER;
    hash = (hash ^ words[2]) * HASH_MULTIPLIER ^ words[1];
    return &table->buckets[(hash ^ hash >> 32) * HASH_MULTIPLIER >> 32 & (table->bucket_count - 1)];
}

static inline bool instance_keys_are_equal(const instance_key_t *a, const instance_key_t *b)
{
    return ((a->id.words[0] ^ b->id.words[0]) | (a->id.words[1] ^ b->id.words[1]) |
            (a->id.words[2] ^ b->id.words[2]) | (a->domain ^ b->domain) |
            (a->thread ^ b->thread)) == 0;
}

/* Returns the link to an instance that has `key` and one of `kinds`, or nullptr. Several threads
 * may use one id at once, so it is the newest that the calling thread began, or else the oldest. */
ADAPTER_INLINE instance_t **instance_find(const instance_table_t *table, const instance_key_t *key,
                                          instance_kind_t kinds)
{
    instance_t **link = table->bucket_count > 0 ? instance_get_bucket(table, key) : nullptr;
    instance_t **oldest = nullptr;
    for (; link != nullptr && *link != nullptr; link = &(*link)->next) {
        if (((*link)->kind & kinds) != 0 && instance_keys_are_equal(&(*link)->key, key)) {
            if ((*link)->owner == get_thread_id()) {
                return link;
            }
            oldest = link;
        }
    }
    return oldest;
}

static inline void instance_push(instance_t **list, instance_t *instance)
{
    instance->next = *list;
    *list = instance;
}

static inline instance_t *instance_pop(instance_t **link)
{
    instance_t *instance = *link;
    *link = instance->next;
    return instance;
}

/* Returns nullptr if there is no memory. The caller initializes the union. */
ADAPTER_INLINE instance_t *instance_add(instance_table_t *table, const instance_key_t *key,
                                        instance_kind_t kind)
{
    if (table->free_list == nullptr && !instance_table_grow(table)) {
        return nullptr;
    }
    instance_t *instance = instance_pop(&table->free_list);
    instance->key = *key;
    instance->kind = kind;
    instance->owner = get_thread_id();
    instance_push(instance_get_bucket(table, key), instance);
    return instance;
}

ADAPTER_INLINE void instance_remove(instance_table_t *table, instance_t **link)
{
    instance_push(&table->free_list, instance_pop(link));
}

#endif
