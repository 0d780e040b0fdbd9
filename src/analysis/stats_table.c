/* Packs and unpacks the entries of a table of statistics. */
#include "analysis/stats_table.h"

#include "format/entry.h"

/* A packing pass runs each time that this many entries have been created or unpacked. */
constexpr guint MAX_UNPACKED_ENTRIES = 32768;

/* An entry that has been unpacked this often stays unpacked, which bounds the time for packing. */
constexpr int MAX_UNPACK_COUNT = 64;

constexpr size_t WORD_COUNT = sizeof(call_stats_t) / sizeof(uint64_t);

/* A packed entry is one byte of padding, then varints: a bit mask of the struct's nonzero words,
 * those words, and a weight and a bucket for each histogram bin, up to a weight of 0. */
typedef union {
    call_stats_t stats;
    uint64_t words[WORD_COUNT];
} stats_words_t;

static_assert(sizeof(call_stats_t) % sizeof(uint64_t) == 0 && WORD_COUNT < 64);

static stats_handle_t pack_stats(const call_stats_t *stats)
{
    g_autoptr(GArray) bins = histogram_get_bins(&stats->histogram);
    g_autofree uint8_t *bytes = g_malloc0(UCSPROF_VARINT_MAX * (WORD_COUNT + 2 * bins->len + 3));
    uint8_t *end = bytes + 1;
    stats_words_t copy = {.stats = *stats};
    uint64_t mask = 0;

    copy.stats.histogram = (histogram_t){.min = stats->histogram.min, .max = stats->histogram.max};
    for (size_t i = 0; i < WORD_COUNT; i++) {
        mask |= (uint64_t)(copy.words[i] != 0) << i;
    }
    end = ucsprof_varint_put(end, mask);
    for (size_t i = 0; i < WORD_COUNT; i++) {
        end = copy.words[i] != 0 ? ucsprof_varint_put(end, copy.words[i]) : end;
    }
    for (guint i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);

        end = ucsprof_varint_put(ucsprof_varint_put(end, bin->weight), bin->bucket);
    }
    end = ucsprof_varint_put(end, 0);
    return (stats_handle_t){(char *)g_memdup2(bytes, (size_t)(end - bytes)) + 1};
}

/* The bytes come from pack_stats(), so they need no bounds. */
static uint64_t read_varint(const uint8_t **cursor)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*cursor)++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
}

static call_stats_t unpack_stats(stats_handle_t handle)
{
    const uint8_t *cursor = (const uint8_t *)handle.pointer;
    uint64_t mask = read_varint(&cursor);
    stats_words_t copy;

    for (size_t i = 0; i < WORD_COUNT; i++) {
        copy.words[i] = mask >> i & 1 ? read_varint(&cursor) : 0;
    }
    for (uint64_t weight; (weight = read_varint(&cursor)) != 0;) {
        histogram_add_bucket(&copy.stats.histogram, (uint32_t)read_varint(&cursor), weight);
    }
    return copy.stats;
}

const call_stats_t *stats_handle_read(stats_handle_t handle, call_stats_t *buffer)
{
    if (stats_handle_is_unpacked(handle)) {
        return (const call_stats_t *)(void *)handle.pointer;
    }
    *buffer = handle.pointer != nullptr ? unpack_stats(handle) : (call_stats_t){};
    return buffer;
}

call_stats_t stats_handle_steal(stats_handle_t *handle)
{
    call_stats_t stats = {};

    if (stats_handle_is_unpacked(*handle)) {
        memcpy(&stats, handle->pointer, sizeof(stats));
        g_free(handle->pointer);
    } else if (handle->pointer != nullptr) {
        stats = unpack_stats(*handle);
        g_free(handle->pointer - 1);
    }
    handle->pointer = nullptr;
    return stats;
}

void stats_handle_clear(stats_handle_t *handle)
{
    if (stats_handle_is_unpacked(*handle)) {
        call_stats_clear((call_stats_t *)(void *)handle->pointer);
        g_free(handle->pointer);
    } else if (handle->pointer != nullptr) {
        g_free(handle->pointer - 1);
    }
    handle->pointer = nullptr;
}

void stats_table_init(stats_table_t *table, size_t site_count)
{
    *table = (stats_table_t){g_new0(stats_handle_t, site_count), g_new0(uint8_t, site_count),
                             g_array_new(false, false, sizeof(uint32_t)),
                             g_array_new(false, false, sizeof(uint32_t))};
}

static void pack_entries(stats_table_t *table)
{
    for (guint i = 0; i < table->packable_indices->len; i++) {
        stats_handle_t *handle =
            &table->handles[g_array_index(table->packable_indices, uint32_t, i)];
        g_auto(call_stats_t) stats = stats_handle_steal(handle);

        *handle = pack_stats(&stats);
    }
    g_array_set_size(table->packable_indices, 0);
}

call_stats_t *stats_table_get_slow(stats_table_t *table, uint32_t site_index)
{
    stats_handle_t *handle = &table->handles[site_index];
    call_stats_t *stats = g_new(call_stats_t, 1);

    if (table->packable_indices->len == MAX_UNPACKED_ENTRIES) {
        pack_entries(table);
    }
    if (handle->pointer == nullptr) {
        g_array_append_val(table->used_indices, site_index);
        table->unpack_counts[site_index] = 0;
    }
    if (++table->unpack_counts[site_index] < MAX_UNPACK_COUNT) {
        g_array_append_val(table->packable_indices, site_index);
    }
    *stats = stats_handle_steal(handle);
    handle->pointer = (char *)stats;
    return stats;
}

void stats_table_reset(stats_table_t *table)
{
    for (guint i = 0; i < table->used_indices->len; i++) {
        stats_handle_clear(&table->handles[g_array_index(table->used_indices, uint32_t, i)]);
    }
    g_array_set_size(table->used_indices, 0);
    g_array_set_size(table->packable_indices, 0);
}

void stats_table_clear(stats_table_t *table)
{
    stats_table_reset(table);
    g_array_unref(table->used_indices);
    g_array_unref(table->packable_indices);
    g_free(table->handles);
    g_free(table->unpack_counts);
}
