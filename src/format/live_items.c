/* Iterates over the items of a live file's blocks. */
#include "format/live_items.h"

#include "format/live_history.h"
#include "format/live_sampling.h"
#include "format/message.h"

/* Returns 0 for a key that no process writes. */
static uint32_t get_item_size(uint64_t key)
{
    uint32_t size = UCSPROF_KEY_SITE(key);
    uint32_t min_size;

    switch (UCSPROF_KEY_KIND(key)) {
    case UCSPROF_ITEM_NODE:
        return sizeof(ucsprof_node_t);
    case UCSPROF_ITEM_GROUP:
        return sizeof(ucsprof_group_t);
    case UCSPROF_ITEM_FLUSHED_GROUP:
        return sizeof(ucsprof_flushed_group_t);
    case UCSPROF_ITEM_SLOWEST_CALL:
    case UCSPROF_ITEM_PERIOD_CALL:
        return sizeof(ucsprof_slowest_call_t);
    case UCSPROF_ITEM_TRAFFIC:
        return sizeof(ucsprof_traffic_t);
    case UCSPROF_ITEM_ENVELOPE:
        min_size = sizeof(ucsprof_envelope_t);
        break;
    case UCSPROF_ITEM_CONTEXT:
        min_size = sizeof(ucsprof_live_context_t);
        break;
    case UCSPROF_ITEM_FRAME:
        min_size = sizeof(ucsprof_live_frame_t);
        break;
    case UCSPROF_ITEM_SITE:
        min_size = sizeof(ucsprof_live_site_t);
        break;
    case UCSPROF_ITEM_PRIVATE:
        min_size = sizeof(key);
        break;
    case UCSPROF_ITEM_SAMPLING:
        min_size = sizeof(ucsprof_live_sampling_t);
        break;
    case UCSPROF_ITEM_SAMPLER:
        min_size = sizeof(ucsprof_live_sampler_t);
        break;
    case UCSPROF_ITEM_CURSOR:
        min_size = sizeof(ucsprof_live_cursor_t);
        break;
    default:
        return ucsprof_key_is_accumulator(key) ? sizeof(ucsprof_accumulator_t) : 0;
    }
    return size >= min_size && size % sizeof(key) == 0 ? size : 0;
}

void *ucsprof_block_next_item(ucsprof_block_t *block, uint32_t *offset)
{
    uint32_t end = __atomic_load_n(&block->used, __ATOMIC_ACQUIRE);

    end = end < UCSPROF_BLOCK_SIZE ? end : UCSPROF_BLOCK_SIZE;
    for (*offset = *offset ? *offset : sizeof(*block); *offset + sizeof(uint64_t) <= end;
         *offset += sizeof(uint64_t)) {
        uint64_t *item = (void *)((char *)block + *offset);
        uint64_t key = __atomic_load_n(item, __ATOMIC_ACQUIRE);
        uint32_t size = get_item_size(key);

        if (key == 0) {
            continue;
        }
        if (size == 0 || size > UCSPROF_BLOCK_SIZE - *offset) {
            *offset = UINT32_MAX;
            return nullptr;
        }
        *offset += size;
        return item;
    }
    return nullptr;
}

ucsprof_entry_t ucsprof_context_to_entry(const ucsprof_live_context_t *context)
{
    return (ucsprof_entry_t){
        .numbers =
            {
                [UCSPROF_CONTEXT_KIND] = context->kind,
                [UCSPROF_CONTEXT_TID] = context->tid,
                [UCSPROF_CONTEXT_START] = context->start,
                [UCSPROF_CONTEXT_END] = context->end,
                [UCSPROF_CONTEXT_RECORDS] = context->records,
                [UCSPROF_CONTEXT_DROPPED] = context->dropped,
                [UCSPROF_CONTEXT_MISMATCHED] = context->mismatched,
                [UCSPROF_CONTEXT_THREADS] = context->threads,
                [UCSPROF_CONTEXT_UNTIMED_CALLS] = context->untimed_calls,
            },
        .strings =
            {
                [UCSPROF_CONTEXT_NAME] = {context->name,
                                          strnlen(context->name, sizeof(context->name))},
                [UCSPROF_CONTEXT_GROUP] = {context->group,
                                           strnlen(context->group, sizeof(context->group))},
            },
    };
}
