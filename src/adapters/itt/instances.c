/* Grows the tables of instances. */
#include "adapters/itt/instances.h"

#include <stdlib.h>

constexpr int INITIAL_BUCKET_COUNT = 8;

instance_table_t instance_tables[ITT_LOCK_COUNT];

static bool add_buckets(instance_table_t *table)
{
    instance_table_t old = *table;
    size_t count = old.bucket_count > 0 ? 2 * old.bucket_count : INITIAL_BUCKET_COUNT;
    instance_t **buckets = calloc(count, sizeof(instance_t *));
    if (buckets == nullptr) {
        return false;
    }
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        /* Reversing each list twice keeps the newest first. */
        instance_t *reversed = nullptr;
        while (old.buckets[i] != nullptr) {
            instance_push(&reversed, instance_pop(&old.buckets[i]));
        }
        while (reversed != nullptr) {
            instance_t *instance = instance_pop(&reversed);
            instance_push(instance_get_bucket(table, &instance->key), instance);
        }
    }
    free(old.buckets);
    return true;
}

bool instance_table_grow(instance_table_t *table)
{
    int saved_errno = adapter_enter_internal();
    bool has_capacity = table->entry_count < table->bucket_count || add_buckets(table);
    instance_t *instance = has_capacity ? malloc(sizeof(*instance)) : nullptr;
    if (instance != nullptr) {
        instance_push(&table->free_list, instance);
        table->entry_count++;
    }
    adapter_exit_internal(saved_errno);
    return instance != nullptr;
}
