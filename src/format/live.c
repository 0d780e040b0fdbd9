/* Seals the log blocks of a live file. */
#include "format/live.h"

#include <sys/param.h>

/* The quick sum reads whole stripes, from the second one of the block on. */
constexpr size_t STRIPE_SIZE = 128;

typedef uint64_t vector_t [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]];

void ucsprof_log_block_seal(ucsprof_log_block_t *block, uint64_t run, uint64_t end_time)
{
    uint32_t size = (uint32_t)block->log.head;

    memset(block->records + size, 0, -size % UCSPROF_CHUNK_ALIGN);
    block->log.end = end_time;
    block->chunk = ucsprof_chunk_create(UCSPROF_CHUNK_LOG, run, block->block.context, &block->log,
                                        sizeof(block->log) + size);
}

/* Fletcher's two sums for each word of a stripe, at the speed of the first-level cache. They are
 * not folded as a chunk's are, so changes of the top bits of two words can cancel. */
[[gnu::always_inline]] static inline uint64_t sum_stripes(const vector_t *words,
                                                          size_t stripe_count)
{
    constexpr size_t VECTOR_COUNT = STRIPE_SIZE / sizeof(vector_t);
    vector_t first[VECTOR_COUNT] = {};
    vector_t second[VECTOR_COUNT] = {};
    vector_t hash = {};

    for (; stripe_count > 0; stripe_count--, words += VECTOR_COUNT) {
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTOR_COUNT; i++) {
            first[i] += words[i];
            second[i] += first[i];
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTOR_COUNT; i++) {
        hash = (hash << 23 | hash >> 41) + first[i];
        hash = (hash << 23 | hash >> 41) + second[i];
    }
    return ucsprof_mix(ucsprof_mix(0, hash[0]), hash[1]) +
           ucsprof_mix(ucsprof_mix(1, hash[2]), hash[3]);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] static uint64_t sum_stripes_avx2(const vector_t *words, size_t stripe_count)
{
    return sum_stripes(words, stripe_count);
}
#endif

uint64_t ucsprof_log_block_get_quick_sum(const ucsprof_log_block_t *block)
{
    constexpr size_t RECORDS_OFFSET = offsetof(ucsprof_log_block_t, records);
    const ucsprof_log_t *log = &block->log;
    size_t end = RECORDS_OFFSET + MIN((uint32_t)log->head, sizeof(block->records));
    const vector_t *words = (const void *)((const char *)block + STRIPE_SIZE);
    size_t stripe_count = (end - 1) / STRIPE_SIZE;
    uint64_t hash = ucsprof_mix(ucsprof_mix(log->sequence, log->time), log->end) +
                    ucsprof_mix(ucsprof_mix(1, log->first), log->head);

    static_assert(offsetof(ucsprof_log_block_t, log.tid) == STRIPE_SIZE);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        return hash ^ sum_stripes_avx2(words, stripe_count);
    }
#endif
    return hash ^ sum_stripes(words, stripe_count);
}
