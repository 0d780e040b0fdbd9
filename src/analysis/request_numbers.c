/* Numbers requests in one pass over all threads in time order, and queues the numbers for each
 * thread. The queues of a long stream spill to a temporary file, which bounds memory. */
#include "analysis/request_numbers.h"

#include "analysis/request_matcher.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

constexpr int NUMBERS_PER_BLOCK = 4096;
constexpr size_t BLOCK_SIZE = NUMBERS_PER_BLOCK * sizeof(uint32_t);
constexpr int MAX_MEMORY_BLOCKS = 1024;

/* Holds the matcher's numbers, which start at 1 in each process. */
typedef struct {
    GArray *blocks; /* uint64_t: the indices of its full blocks */
    uint32_t *tail; /* the block being filled */
    uint64_t count; /* of numbers */
} queue_t;

struct request_numbers {
    bool has_requests;
    const process_t *process;
    queue_t *queues;   /* by context_get_number() - 1 */
    uint64_t base;     /* the last number of the earlier processes; added when reading */
    uint64_t last;     /* the highest number so far */
    GPtrArray *memory; /* the first blocks; the rest are in the file */
    uint64_t block_count;
    int fd;
    GError *error;

    const queue_t *queue; /* being read */
    uint64_t position;
    const uint32_t *block;
    uint32_t buffer[NUMBERS_PER_BLOCK];
};

request_numbers_t *request_numbers_new(const profile_t *profile)
{
    request_numbers_t *numbers = g_new0(request_numbers_t, 1);

    numbers->has_requests = profile_has_requests(profile);
    numbers->memory = g_ptr_array_new_with_free_func(g_free);
    numbers->fd = -1;
    return numbers;
}

static void check_transfer(request_numbers_t *numbers, ssize_t size)
{
    if (size != BLOCK_SIZE && numbers->error == nullptr) {
        g_set_error(&numbers->error, ANALYSIS_ERROR, 0,
                    "cannot use a temporary file in %s (TMPDIR): %s", g_get_tmp_dir(),
                    g_strerror(size < 0 ? errno : ENOSPC));
    }
}

static off_t get_file_offset(uint64_t block)
{
    return (off_t)((block - MAX_MEMORY_BLOCKS) * BLOCK_SIZE);
}

static void store_block(request_numbers_t *numbers, queue_t *queue)
{
    uint64_t block = numbers->block_count++;

    g_array_append_val(queue->blocks, block);
    if (block < MAX_MEMORY_BLOCKS) {
        g_ptr_array_add(numbers->memory, g_steal_pointer(&queue->tail));
        return;
    }
    if (numbers->fd < 0 && numbers->error == nullptr) {
        g_autofree char *path = nullptr;

        numbers->fd = g_file_open_tmp(nullptr, &path, &numbers->error);
        if (path != nullptr) {
            g_unlink(path);
        }
    }
    check_transfer(numbers, pwrite(numbers->fd, queue->tail, BLOCK_SIZE, get_file_offset(block)));
}

static void push_number(request_numbers_t *numbers, queue_t *queue, uint32_t number)
{
    /* Of many threads, most have few requests, so the first block grows by doubling. */
    if (queue->count < NUMBERS_PER_BLOCK && (queue->count & (queue->count - 1)) == 0) {
        queue->tail = g_renew(uint32_t, queue->tail, MAX(2 * queue->count, 1));
    }
    queue->tail = queue->tail ?: g_malloc(BLOCK_SIZE);
    queue->tail[queue->count++ % NUMBERS_PER_BLOCK] = number;
    if (queue->count % NUMBERS_PER_BLOCK == 0) {
        store_block(numbers, queue);
    }
}

static void free_queues(request_numbers_t *numbers)
{
    for (size_t i = 0; numbers->process != nullptr && i < numbers->process->context_count; i++) {
        g_array_unref(numbers->queues[i].blocks);
        g_free(numbers->queues[i].tail);
    }
    g_free(numbers->queues);
    g_ptr_array_set_size(numbers->memory, 0);
    numbers->block_count = 0;
}

static queue_t *get_queue(const request_numbers_t *numbers, const thread_context_t *context)
{
    return &numbers->queues[context_get_number(context) - 1];
}

static void number_requests(request_numbers_t *numbers, const process_t *process,
                            const replay_options_t *options)
{
    g_autoptr(request_matcher_t) matcher =
        request_matcher_new(process, &(request_matcher_options_t){.pinned = options->pinned});
    g_autoptr(replay_t) replay = request_matcher_open_replay(process, options->to, options->pinned);

    free_queues(numbers);
    numbers->process = process;
    numbers->base = numbers->last;
    numbers->queues = g_new0(queue_t, process->context_count);
    for (size_t i = 0; i < process->context_count; i++) {
        numbers->queues[i].blocks = g_array_new(false, false, sizeof(uint64_t));
    }
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        uint32_t number = request_matcher_handle_event(matcher, event)->number;

        numbers->last = MAX(numbers->last, numbers->base + number);
        push_number(numbers, get_queue(numbers, event->context), number);
    }
}

static uint64_t count_events(const thread_context_t *context, replay_options_t options)
{
    g_autoptr(replay_t) replay = nullptr;
    uint64_t count = 0;

    options.kinds = EVENTS_OF_REQUESTS;
    replay = replay_context(context, &options);
    while (replay_next(replay) != nullptr) {
        count++;
    }
    return count;
}

void request_numbers_start_context(request_numbers_t *numbers, const thread_context_t *context,
                                   const replay_options_t *options)
{
    if (!numbers->has_requests) {
        return;
    }
    if (numbers->process != context->process) {
        number_requests(numbers, context->process, options);
    }
    numbers->queue = get_queue(numbers, context);
    numbers->position = 0;
    numbers->block = nullptr;
    /* Such a replay skips the start of the queue, but ends with it. */
    if (options->from != 0 || options->last != 0) {
        uint64_t replayed_count = count_events(context, *options);

        numbers->position = subtract_saturating(numbers->queue->count, replayed_count);
    }
}

static const uint32_t *load_block(request_numbers_t *numbers, uint64_t index)
{
    const queue_t *queue = numbers->queue;
    uint64_t block;

    if (index == queue->blocks->len) {
        return queue->tail;
    }
    block = g_array_index(queue->blocks, uint64_t, index);
    if (block < MAX_MEMORY_BLOCKS) {
        return numbers->memory->pdata[block];
    }
    check_transfer(numbers,
                   pread(numbers->fd, numbers->buffer, BLOCK_SIZE, get_file_offset(block)));
    return numbers->buffer;
}

uint64_t request_numbers_read_next(request_numbers_t *numbers)
{
    uint64_t position = numbers->position++;

    if (numbers->queue == nullptr || position >= numbers->queue->count) {
        return 0;
    }
    if (numbers->block == nullptr || position % NUMBERS_PER_BLOCK == 0) {
        numbers->block = load_block(numbers, position / NUMBERS_PER_BLOCK);
    }
    return numbers->error == nullptr ? numbers->base + numbers->block[position % NUMBERS_PER_BLOCK]
                                     : 0;
}

const GError *request_numbers_get_error(const request_numbers_t *numbers)
{
    return numbers->error;
}

void request_numbers_free(request_numbers_t *numbers)
{
    free_queues(numbers);
    g_ptr_array_unref(numbers->memory);
    g_clear_error(&numbers->error);
    if (numbers->fd >= 0) {
        close(numbers->fd);
    }
    g_free(numbers);
}
