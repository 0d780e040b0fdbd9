/* Creates and merges the totals of messages. */
#include "runtime/buffers/traffic.h"

ucsprof_traffic_t *ucsprof_traffic_get(ucsprof_items_t *items, uint64_t key)
{
    ucsprof_traffic_t *traffic = ucsprof_items_find(items, key);

    if (traffic == nullptr && ucsprof_items_reserve_slot(items) &&
        (traffic = ucsprof_items_add(items, key, sizeof(*traffic), nullptr)) != nullptr) {
        ucsprof_items_insert(items, traffic);
    }
    return traffic;
}

bool ucsprof_traffic_merge(ucsprof_items_t *items, const ucsprof_traffic_t *source)
{
    ucsprof_traffic_t *traffic = ucsprof_traffic_get(items, source->key);

    if (traffic != nullptr) {
        traffic->count += source->count;
        traffic->bytes += source->bytes;
        traffic->wait += source->wait;
        traffic->member_count = source->member_count;
        traffic->member_index = source->member_index;
    }
    return traffic != nullptr;
}
