/* Checksums of the file header and of chunks. */
#include "format/chunk.h"

#include <string.h>

constexpr int STRIPE_WORDS = 8;

/* One round would let a flipped top bit through as two bits, which the next word can cancel. */
static inline uint64_t mix_twice(uint64_t hash, uint64_t word)
{
    return ucsprof_mix(ucsprof_mix(hash, word), 0);
}

/* Fletcher's two sums, separately for each word of a stripe. A streamed chunk is summed on the
 * recording thread, where a CRC would add several percent to every scope. Folding a word's high
 * half into its low half keeps two flipped top bits from cancelling. */
#define DEFINE_SUM(name, width, attributes)                                              \
    attributes static uint64_t name(uint64_t hash, const uint8_t *bytes, size_t stripes) \
    {                                                                                    \
        typedef uint64_t vector_t [[gnu::vector_size((width) * sizeof(uint64_t))]];      \
        vector_t first[STRIPE_WORDS / (width)] = {};                                     \
        vector_t second[STRIPE_WORDS / (width)] = {};                                    \
                                                                                         \
        for (; stripes > 0; stripes--) {                                                 \
            _Pragma("GCC unroll 4") for (int i = 0; i < STRIPE_WORDS / (width);          \
                                         i++, bytes += sizeof(vector_t))                 \
            {                                                                            \
                vector_t words;                                                          \
                                                                                         \
                memcpy(&words, bytes, sizeof(words));                                    \
                first[i] += words ^ (words >> 32);                                       \
                second[i] += first[i];                                                   \
            }                                                                            \
        }                                                                                \
        for (int i = 0; i < STRIPE_WORDS; i++) {                                         \
            hash = mix_twice(mix_twice(hash, first[i / (width)][i % (width)]),           \
                             second[i / (width)][i % (width)]);                          \
        }                                                                                \
        return hash;                                                                     \
    }

DEFINE_SUM(sum_128_bit, 2, )

#ifdef __x86_64__
/* AVX2 halves the stall at the end of a log block. */
DEFINE_SUM(sum_256_bit, 4, [[gnu::target("avx2")]])
#define SUM_STRIPES (__builtin_cpu_supports("avx2") ? sum_256_bit : sum_128_bit)
#else
#define SUM_STRIPES sum_128_bit
#endif

uint32_t ucsprof_checksum(const void *data, size_t size)
{
    const size_t stripe = STRIPE_WORDS * sizeof(uint64_t);
    const uint8_t *bytes = data;
    uint64_t hash = mix_twice(1, size);
    size_t at = size - size % stripe;
    uint64_t word = 0;

    if (at > 0) {
        hash = SUM_STRIPES(hash, bytes, at / stripe);
    }
    for (; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, bytes + at, sizeof(word));
        hash = mix_twice(hash, word);
    }
    for (word = 0; at < size; at++) {
        word = word << 8 | bytes[at];
    }
    return (uint32_t)mix_twice(hash, word);
}

void ucsprof_header_init(ucsprof_header_t *header, uint64_t run, uint64_t features)
{
    *header = (ucsprof_header_t){
        .byte_order = UCSPROF_BYTE_ORDER,
        .version = UCSPROF_FORMAT_VERSION,
        .features = features,
        .run = run,
        .section = (features & UCSPROF_FEATURE_LIVE) ? 0 : sizeof(*header),
    };
    memcpy(header->magic, UCSPROF_MAGIC, sizeof(header->magic));
    header->checksum = ucsprof_checksum(header, offsetof(ucsprof_header_t, checksum));
}

bool ucsprof_header_is_valid(const ucsprof_header_t *header)
{
    return memcmp(header->magic, UCSPROF_MAGIC, sizeof(header->magic)) == 0 &&
           header->byte_order == UCSPROF_BYTE_ORDER &&
           header->checksum == ucsprof_checksum(header, offsetof(ucsprof_header_t, checksum));
}

static uint32_t compute_header_checksum(const ucsprof_chunk_t *chunk)
{
    return ucsprof_checksum(chunk, offsetof(ucsprof_chunk_t, header_checksum));
}

void ucsprof_chunk_seal(ucsprof_chunk_t *chunk, const void *payload)
{
    chunk->payload_checksum = payload ? ucsprof_checksum(payload, chunk->size) : 0;
    chunk->header_checksum = compute_header_checksum(chunk);
}

void ucsprof_chunk_relabel(ucsprof_chunk_t *chunk, ucsprof_chunk_kind_t kind)
{
    uint32_t error_bits = chunk->header_checksum ^ compute_header_checksum(chunk);

    chunk->kind = kind;
    chunk->header_checksum = compute_header_checksum(chunk) ^ error_bits;
}

bool ucsprof_chunk_is_valid(const ucsprof_chunk_t *chunk)
{
    return chunk->header_checksum == compute_header_checksum(chunk);
}

bool ucsprof_payload_is_valid(const ucsprof_chunk_t *chunk, const void *payload)
{
    return chunk->payload_checksum == ucsprof_checksum(payload, chunk->size);
}
