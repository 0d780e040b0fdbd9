/* Entries, which make up the payload of every chunk but the logs. An entry is a count of numbers,
 * the numbers, a count of strings, and each string's size and bytes, all in LEB128 varints. */
#ifndef UCSPROF_FORMAT_ENTRY_H
#define UCSPROF_FORMAT_ENTRY_H

#include "common/text.h"

constexpr int UCSPROF_VARINT_MAX = 10;
constexpr int UCSPROF_ENTRY_NUMBERS = 23;
constexpr int UCSPROF_ENTRY_STRINGS = 9;

/* format/fields.h names the indexes. */
typedef struct {
    uint64_t numbers[UCSPROF_ENTRY_NUMBERS];
    ucsprof_text_t strings[UCSPROF_ENTRY_STRINGS];
} ucsprof_entry_t;

/* Writes at most UCSPROF_VARINT_MAX bytes, and returns their end. */
static inline uint8_t *ucsprof_varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at++ = (uint8_t)value;
    return at;
}

/* Returns the end of the varint at `at`, or nullptr if it is too long or extends past `end`. */
static inline const uint8_t *ucsprof_varint_get(const uint8_t *at, const uint8_t *end,
                                                uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            return at;
        }
    }
    return nullptr;
}

/* An upper bound for the bytes that ucsprof_entry_put() writes. */
size_t ucsprof_entry_get_max_size(const ucsprof_entry_t *entry);

/* Writes `entry` without its trailing zeros and empty strings, and returns its end. */
uint8_t *ucsprof_entry_put(uint8_t *at, const ucsprof_entry_t *entry);

/* Returns the end of the entry at `at`, or nullptr if it extends past `end`. The strings of *entry
 * point into the input, absent fields are 0 or empty, and excess fields are skipped. */
const uint8_t *ucsprof_entry_get(const uint8_t *at, const uint8_t *end, ucsprof_entry_t *entry);

#endif
