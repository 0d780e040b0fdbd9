/* Checksums: they follow docs/format.md, and damage breaks them. */
#include "format/chunk.h"
#include "format/live.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static uint8_t data[1024];

static void fill_data(void)
{
    unsigned seed = 1;

    for (size_t i = 0; i < sizeof(data); i++) {
        data[i] = (uint8_t)rand_r(&seed);
    }
}

static uint64_t documented_mix(uint64_t h, uint64_t w)
{
    h ^= w;
    for (int round = 0; round < 2; round++) {
        h *= 0x9e3779b97f4a7c15;
        h ^= h >> 32;
    }
    return h;
}

/* Written from the manual's four steps. */
static uint32_t documented_checksum(const uint8_t *bytes, size_t size)
{
    uint64_t w[sizeof(data) / 8];
    uint64_t a[8] = {};
    uint64_t b[8] = {};
    uint64_t h = documented_mix(1, size);
    uint64_t rest = 0;

    memcpy(w, bytes, size);
    for (size_t i = 0; i < size / 64 * 8; i++) {
        a[i % 8] += w[i] ^ (w[i] >> 32);
        b[i % 8] += a[i % 8];
    }
    for (size_t i = 0; size >= 64 && i < 8; i++) {
        h = documented_mix(documented_mix(h, a[i]), b[i]);
    }
    for (size_t i = size / 64 * 8; i < size / 8; i++) {
        h = documented_mix(h, w[i]);
    }
    for (size_t i = size / 8 * 8; i < size; i++) {
        rest = rest * 256 + bytes[i];
    }
    return (uint32_t)documented_mix(h, rest);
}

static void flip_bit(void *bytes, size_t bit)
{
    ((uint8_t *)bytes)[bit / 8] ^= (uint8_t)(1U << bit % 8);
}

START_TEST(checksum_follows_the_manual_at_any_size_and_alignment)
{
    fill_data();
    for (size_t size = 0; size < 300; size++) {
        const uint8_t *start = data + size % 7;

        ck_assert_uint_eq(ucsprof_checksum(start, size), documented_checksum(start, size));
    }
}
END_TEST

START_TEST(any_one_or_two_flipped_bits_change_the_checksum)
{
    const size_t size = 3 * 64 + 11;
    unsigned undetected_count = 0;
    uint32_t original_checksum;

    if (_i == 1) {
        fill_data();
    }
    original_checksum = ucsprof_checksum(data, size);
    for (size_t first = 0; first < 8 * size; first++) {
        flip_bit(data, first);
        undetected_count += ucsprof_checksum(data, size) == original_checksum;
        for (size_t second = 0; second < first; second++) {
            flip_bit(data, second);
            undetected_count += ucsprof_checksum(data, size) == original_checksum;
            flip_bit(data, second);
        }
        flip_bit(data, first);
    }
    ck_assert_uint_eq(undetected_count, 0);
}
END_TEST

START_TEST(swapped_stripes_and_added_zeros_change_the_checksum)
{
    uint8_t swapped[128];

    ck_assert_uint_ne(ucsprof_checksum(data, 64), ucsprof_checksum(data, 128));
    fill_data();
    memcpy(swapped, data + 64, 64);
    memcpy(swapped + 64, data, 64);
    ck_assert_uint_ne(ucsprof_checksum(data, 128), ucsprof_checksum(swapped, 128));
}
END_TEST

START_TEST(any_flipped_bit_of_a_log_block_changes_its_quick_sum)
{
    static const uint32_t sizes[] = {0, 2, 120, 122, sizeof(data)};
    static ucsprof_log_block_t block;
    unsigned undetected_count = 0;
    uint64_t original_sum;

    if (_i % 2 == 1) {
        fill_data();
    }
    memcpy(block.records, data, sizeof(data));
    block.log.head = sizes[_i / 2];
    original_sum = ucsprof_log_block_get_quick_sum(&block);
    for (size_t bit = 0; bit < 8 * (sizeof(block.log) + sizes[_i / 2]); bit++) {
        flip_bit(&block, 8 * offsetof(ucsprof_log_block_t, log) + bit);
        undetected_count += ucsprof_log_block_get_quick_sum(&block) == original_sum;
        flip_bit(&block, 8 * offsetof(ucsprof_log_block_t, log) + bit);
    }
    ck_assert_uint_eq(undetected_count, 0);
}
END_TEST

START_TEST(swapped_pages_change_the_quick_sum)
{
    static ucsprof_log_block_t block = {.log.head = sizeof(block.records)};
    uint64_t original_sum;

    fill_data();
    memcpy(block.records + 4096, data, sizeof(data));
    original_sum = ucsprof_log_block_get_quick_sum(&block);
    memset(block.records + 4096, 0, sizeof(data));
    memcpy(block.records + 8192, data, sizeof(data));
    ck_assert_uint_ne(ucsprof_log_block_get_quick_sum(&block), original_sum);
}
END_TEST

START_TEST(header_is_valid_until_a_fixed_field_changes)
{
    ucsprof_header_t header;

    ucsprof_header_init(&header, 0x1234, UCSPROF_FEATURE_LIVE);
    ck_assert_mem_eq(&header, "\x89UCSPROF", 8);
    for (size_t bit = 0; bit < 8 * sizeof(header); bit++) {
        flip_bit(&header, bit);
        ck_assert_int_eq(ucsprof_header_is_valid(&header), bit / 8 >= 40);
        flip_bit(&header, bit);
    }
}
END_TEST

START_TEST(relabelling_preserves_validity)
{
    ucsprof_chunk_t chunk = {.kind = UCSPROF_CHUNK_LOG, .size = 100, .context = 3};

    ucsprof_chunk_seal(&chunk, data);
    ucsprof_chunk_relabel(&chunk, UCSPROF_CHUNK_PINNED);
    ck_assert(chunk.kind == UCSPROF_CHUNK_PINNED && ucsprof_chunk_is_valid(&chunk));
    ck_assert(ucsprof_payload_is_valid(&chunk, data));
    ck_assert_uint_eq(ucsprof_chunk_get_span(&chunk), 24 + 104);
    data[99]++;
    chunk.context++;
    ucsprof_chunk_relabel(&chunk, UCSPROF_CHUNK_LOG);
    ck_assert(!ucsprof_chunk_is_valid(&chunk) && !ucsprof_payload_is_valid(&chunk, data));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, checksum_follows_the_manual_at_any_size_and_alignment);
    tcase_add_loop_test(tests, any_one_or_two_flipped_bits_change_the_checksum, 0, 2);
    tcase_add_test(tests, swapped_stripes_and_added_zeros_change_the_checksum);
    tcase_add_loop_test(tests, any_flipped_bit_of_a_log_block_changes_its_quick_sum, 0, 10);
    tcase_add_test(tests, swapped_pages_change_the_quick_sum);
    tcase_add_test(tests, header_is_valid_until_a_fixed_field_changes);
    tcase_add_test(tests, relabelling_preserves_validity);
}
