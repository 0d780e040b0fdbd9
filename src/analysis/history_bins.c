/* Stores and sums the histograms of a history's intervals. */
#include "analysis/history_bins.h"

#include "format/history.h"

/* More than histogram_get_bucket() returns. */
constexpr unsigned BUCKET_COUNT = 64 << HISTOGRAM_BITS;
constexpr size_t SLAB_SIZE = 1 << 20;

/* A list whose encoded parts have reached this size gets a dense part for all further histograms.
 */
constexpr size_t MAX_ENCODED_SIZE = 4096;

/* In buckets. Each of a file's buckets has a cache line of its own in a dense part. */
constexpr uint32_t PREFETCH_DISTANCE = 128;

struct history_part {
    history_part_t *next;
    const uint16_t *bucket_map; /* nullptr in a dense part */
    union {
        struct {
            uint32_t size;
            uint32_t list_size; /* of this part and those after it, with their headers */
        };
        struct {
            uint32_t first_bucket;
            uint32_t bucket_count;
        };
    };
    uint64_t data[]; /* the encoded bytes, or the weights from first_bucket on */
};

struct history_storage {
    GPtrArray *slabs;
    char *free_bytes; /* of the latest slab */
    size_t free_size;
    GArray *bins;
    uint64_t is_used[BUCKET_COUNT / 64]; /* a bit for each element of `sum` */
    uint64_t sum[BUCKET_COUNT];
};

history_storage_t *history_storage_new(void)
{
    history_storage_t *storage = g_new0(history_storage_t, 1);

    storage->slabs = g_ptr_array_new_with_free_func(g_free);
    storage->bins = g_array_sized_new(false, false, sizeof(histogram_bin_t), BUCKET_COUNT);
    return storage;
}

void history_storage_free(history_storage_t *storage)
{
    g_array_unref(storage->bins);
    g_ptr_array_unref(storage->slabs);
    g_free(storage);
}

void *history_storage_alloc(history_storage_t *storage, size_t size)
{
    size = (size + alignof(uint64_t) - 1) & ~(alignof(uint64_t) - 1);
    if (size > storage->free_size) {
        storage->free_size = MAX(size, SLAB_SIZE);
        storage->free_bytes = g_malloc0(storage->free_size);
        g_ptr_array_add(storage->slabs, storage->free_bytes);
    }
    storage->free_size -= size;
    storage->free_bytes += size;
    return storage->free_bytes - size;
}

/* Returns a dense part that covers `bucket`, in place of the list's first part if that is dense.
 * The margin makes repeated growth rare. */
[[gnu::noinline]] static history_part_t *grow_dense_part(history_storage_t *storage,
                                                         history_part_t *head, uint32_t bucket)
{
    bool is_dense = head->bucket_map == nullptr;
    uint32_t margin = 2 << HISTOGRAM_BITS;
    uint32_t first = bucket - MIN(bucket, margin);
    uint32_t end = MIN(bucket + margin, BUCKET_COUNT);
    history_part_t *part;

    if (is_dense) {
        first = MIN(first, head->first_bucket);
        end = MAX(end, head->first_bucket + head->bucket_count);
    }
    part = history_storage_alloc(storage, sizeof(*part) + (end - first) * sizeof(*part->data));
    part->next = is_dense ? head->next : head;
    part->first_bucket = first;
    part->bucket_count = end - first;
    if (is_dense) {
        memcpy(part->data + (head->first_bucket - first), head->data,
               head->bucket_count * sizeof(*head->data));
    }
    return part;
}

static history_part_t *add_to_dense_part(history_storage_t *storage, history_part_t *part,
                                         const encoded_histogram_t *histogram)
{
    ucsprof_bucket_reader_t reader =
        ucsprof_bucket_reader_create(histogram->bytes, histogram->size);
    const uint16_t *bucket_map = histogram->bucket_map;
    uint32_t first_bucket = part->first_bucket;
    uint32_t bucket_count = part->bucket_map == nullptr ? part->bucket_count : 0;
    unsigned bucket;
    uint64_t weight;

    while (ucsprof_bucket_reader_next(&reader, &bucket, &weight)) {
        bucket = bucket_map[bucket];
        if (G_UNLIKELY(bucket - first_bucket >= bucket_count)) {
            part = grow_dense_part(storage, part, bucket);
            first_bucket = part->first_bucket;
            bucket_count = part->bucket_count;
        }
        part->data[bucket - first_bucket] += weight;
        __builtin_prefetch(
            &part->data[MIN(bucket - first_bucket + PREFETCH_DISTANCE, bucket_count)], 1);
    }
    return part;
}

void history_parts_add(history_storage_t *storage, history_part_t **parts,
                       const encoded_histogram_t *histogram)
{
    history_part_t *head = *parts;
    history_part_t *part;

    if (head != nullptr && (head->bucket_map == nullptr || head->list_size >= MAX_ENCODED_SIZE)) {
        *parts = add_to_dense_part(storage, head, histogram);
    } else if (histogram->size > 0) {
        part = *parts = history_storage_alloc(storage, sizeof(*part) + histogram->size);
        part->next = head;
        part->bucket_map = histogram->bucket_map;
        part->size = (uint32_t)histogram->size;
        part->list_size = (head ? head->list_size : 0) + (uint32_t)sizeof(*part) + part->size;
        memcpy(part->data, histogram->bytes, histogram->size);
    }
}

void history_parts_join(history_part_t **parts, history_part_t *source)
{
    history_part_t **link = &source;

    while (*link != nullptr) {
        link = &(*link)->next;
    }
    *link = *parts;
    *parts = source;
}

static inline void add_weight(history_storage_t *storage, unsigned bucket, uint64_t weight)
{
    storage->sum[bucket] += weight;
    storage->is_used[bucket / 64] |= (uint64_t)(weight != 0) << bucket % 64;
}

void history_storage_add_to_sum(history_storage_t *storage, const history_part_t *parts)
{
    for (const history_part_t *part = parts; part != nullptr; part = part->next) {
        if (part->bucket_map != nullptr) {
            ucsprof_bucket_reader_t reader = ucsprof_bucket_reader_create(part->data, part->size);
            unsigned bucket;
            uint64_t weight;

            while (ucsprof_bucket_reader_next(&reader, &bucket, &weight)) {
                add_weight(storage, part->bucket_map[bucket], weight);
            }
        } else {
            for (uint32_t i = 0; i < part->bucket_count; i++) {
                add_weight(storage, part->first_bucket + i, part->data[i]);
            }
        }
    }
}

const GArray *history_storage_take_sum(history_storage_t *storage)
{
    histogram_bin_t *bins = (void *)g_array_set_size(storage->bins, BUCKET_COUNT)->data;
    guint count = 0;

    for (uint32_t word = 0; word < G_N_ELEMENTS(storage->is_used); word++) {
        for (uint64_t bits = storage->is_used[word]; bits != 0; bits &= bits - 1) {
            uint32_t bucket = word * 64 + (uint32_t)__builtin_ctzll(bits);

            bins[count].weight = storage->sum[bucket];
            bins[count++].bucket = bucket;
            storage->sum[bucket] = 0;
        }
        storage->is_used[word] = 0;
    }
    /* g_array_set_size() would clear the rest under G_DEBUG=gc-friendly. */
    storage->bins->len = count;
    return storage->bins;
}
