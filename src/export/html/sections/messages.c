/* The "messages" section: the communication matrix, in blocks of ranks if there are many. */
#include "export/html/sections/sections.h"
#include "report/message_notes.h"

constexpr uint32_t MAX_BLOCKS = 128;

typedef struct {
    uint64_t count;
    uint64_t bytes;
    uint64_t wait;
} matrix_cell_t;

static void put_cells(page_data_t *data, const matrix_cell_t *cells, uint32_t block_count)
{
    data_begin_section(data, "messages", 0, 1);
    for (uint32_t i = 0; i < block_count * block_count; i++) {
        if (cells[i].count != 0 || cells[i].wait != 0) {
            data_begin_object(data, nullptr);
            data_put_number(data, "source", i / block_count);
            data_put_number(data, "destination", i % block_count);
            data_put_number(data, "count", cells[i].count);
            data_put_number(data, "bytes", cells[i].bytes);
            data_put_number(data, "wait", cells[i].wait);
            data_end_object(data);
        }
    }
    data_end_array(data);
}

void put_messages_section(page_data_t *data)
{
    g_autoptr(messages_t) messages = messages_compute(data->analysis);
    g_autofree matrix_cell_t *cells = nullptr;
    uint32_t rank_count = 1;
    uint32_t block_size;
    uint32_t block_count;

    if (messages->pairs->len == 0) {
        return;
    }
    for (guint i = 0; i < messages->pairs->len; i++) {
        const message_pair_t *pair = messages->pairs->pdata[i];

        rank_count = MAX(rank_count, (uint32_t)MAX(pair->source, pair->destination) + 1);
    }
    block_size = (rank_count - 1) / MAX_BLOCKS + 1;
    block_count = (rank_count - 1) / block_size + 1;
    cells = g_new0(matrix_cell_t, (size_t)block_count * block_count);
    for (guint i = 0; i < messages->pairs->len; i++) {
        const message_pair_t *pair = messages->pairs->pdata[i];
        size_t index = (uint32_t)pair->source / block_size * block_count +
                       (uint32_t)pair->destination / block_size;
        matrix_cell_t *cell;

        g_assert(index < (size_t)block_count * block_count);
        cell = &cells[index];
        cell->count += pair->volume.count;
        cell->bytes += pair->volume.bytes;
        cell->wait += pair->wait;
    }
    put_cells(data, cells, block_count);
    data_put_number(data, "rankCount", rank_count);
    data_put_number(data, "blockSize", block_size);
    data_put_flag(data, "isEstimate", messages->is_wait_estimate);
    notes_add_messages(data->notes, data->analysis, messages);
    data_end_section(data);
}
