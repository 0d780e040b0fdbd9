/* Allocates and writes slots. A snapshot may be copying a slot meanwhile, and validates its copy,
 * so the stores are hidden from TSan. */
#include "runtime/stalls/slots.h"

#include "runtime/stalls/proxy.h"
#include "runtime/storage/block_allocator.h"

static void alloc_block(void *result)
{
    *(ucsprof_block_t **)result = ucsprof_block_alloc(&ucsprof_allocator);
}

[[gnu::no_sanitize("thread")]] static void store_bytes(void *destination, const void *source,
                                                       size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word;

        memcpy(&word, (const char *)source + offset, sizeof(word));
        *(volatile uint64_t *)(void *)((char *)destination + offset) = word;
    }
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void clear_chunk(void *chunk)
{
    store_bytes(chunk, &(uint64_t){}, sizeof(uint64_t));
}

void ucsprof_slot_pool_free(ucsprof_slot_pool_t *pool, ucsprof_stall_slot_t *slot)
{
    if (slot != nullptr) {
        clear_chunk(slot);
        STORE(slot->next_free, pool->free_list);
        pool->free_list = slot;
    }
}

ucsprof_stall_slot_t *ucsprof_slot_pool_alloc(ucsprof_slot_pool_t *pool, size_t size)
{
    ucsprof_block_t *block = nullptr;
    ucsprof_stall_slot_t *slot;

    if (pool->free_list == nullptr && !ucsprof_allocator_is_exhausted(&ucsprof_allocator)) {
        ucsprof_proxy_call(alloc_block, (void *)&block);
    }
    if (block != nullptr) {
        for (size_t start = sizeof(*block); start + size <= UCSPROF_BLOCK_SIZE; start += size) {
            ucsprof_slot_pool_free(pool, (void *)((char *)block + start));
        }
        STORE(block->index, size);
        STORE(block->used, UCSPROF_BLOCK_SIZE);
        ucsprof_block_publish(block, UCSPROF_BLOCK_STALLS);
    }
    slot = pool->free_list;
    if (slot != nullptr) {
        pool->free_list = slot->next_free;
    }
    return slot;
}

ucsprof_slot_writer_t ucsprof_slot_writer_open(ucsprof_stall_slot_t *slot, size_t size)
{
    clear_chunk(slot);
    return (ucsprof_slot_writer_t){.slot = slot, .size = size};
}

long ucsprof_slot_writer_get_margin(const ucsprof_slot_writer_t *writer,
                                    const ucsprof_entry_t *entry)
{
    /* The padding, and the zero word that ends the slot's chunks. */
    size_t overhead = sizeof(ucsprof_chunk_t) + UCSPROF_CHUNK_ALIGN + sizeof(uint64_t);

    return (long)writer->size - (long)(writer->used + overhead + ucsprof_entry_get_max_size(entry));
}

bool ucsprof_slot_writer_add(ucsprof_slot_writer_t *writer, ucsprof_chunk_kind_t kind,
                             const ucsprof_entry_t *entry)
{
    char *at = (char *)writer->slot + writer->used;
    uint8_t payload[UCSPROF_MAX_SLOT_SIZE];
    ucsprof_chunk_t chunk;
    size_t size;

    if (ucsprof_slot_writer_get_margin(writer, entry) < 0) {
        return false;
    }
    size = (size_t)(ucsprof_entry_put(payload, entry) - payload);
    memset(payload + size, 0, UCSPROF_CHUNK_ALIGN + sizeof(uint64_t));
    chunk = ucsprof_chunk_create(kind, ucsprof_process.control->header.run, 0, payload, size);
    store_bytes(at + sizeof(chunk), payload,
                ucsprof_align(size, UCSPROF_CHUNK_ALIGN) + sizeof(uint64_t));
    if (writer->used == 0) {
        writer->first = chunk;
    } else {
        store_bytes(at, &chunk, sizeof(chunk));
    }
    writer->used += ucsprof_chunk_get_span(&chunk);
    return true;
}

void ucsprof_slot_writer_commit(ucsprof_slot_writer_t *writer)
{
    store_bytes(writer->slot, &writer->first, sizeof(writer->first));
}
