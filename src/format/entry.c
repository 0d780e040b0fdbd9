/* Writes and reads entries. */
#include "format/entry.h"

#include <string.h>

size_t ucsprof_entry_get_max_size(const ucsprof_entry_t *entry)
{
    size_t max_size =
        (size_t)UCSPROF_VARINT_MAX * (UCSPROF_ENTRY_NUMBERS + UCSPROF_ENTRY_STRINGS + 2);

    for (unsigned i = 0; i < UCSPROF_ENTRY_STRINGS; i++) {
        max_size += entry->strings[i].size;
    }
    return max_size;
}

uint8_t *ucsprof_entry_put(uint8_t *at, const ucsprof_entry_t *entry)
{
    unsigned number_count = UCSPROF_ENTRY_NUMBERS;
    unsigned string_count = UCSPROF_ENTRY_STRINGS;

    while (number_count > 0 && entry->numbers[number_count - 1] == 0) {
        number_count--;
    }
    while (string_count > 0 && entry->strings[string_count - 1].size == 0) {
        string_count--;
    }
    at = ucsprof_varint_put(at, number_count);
    for (unsigned i = 0; i < number_count; i++) {
        at = ucsprof_varint_put(at, entry->numbers[i]);
    }
    at = ucsprof_varint_put(at, string_count);
    for (unsigned i = 0; i < string_count; i++) {
        at = ucsprof_varint_put(at, entry->strings[i].size);
        if (entry->strings[i].size > 0) {
            at = mempcpy(at, entry->strings[i].data, entry->strings[i].size);
        }
    }
    return at;
}

const uint8_t *ucsprof_entry_get(const uint8_t *at, const uint8_t *end, ucsprof_entry_t *entry)
{
    uint64_t count;
    uint64_t value;

    memset(entry->numbers, 0, sizeof(entry->numbers));
    for (unsigned i = 0; i < UCSPROF_ENTRY_STRINGS; i++) {
        entry->strings[i] = (ucsprof_text_t){"", 0};
    }
    at = ucsprof_varint_get(at, end, &count);
    for (uint64_t i = 0; at != nullptr && i < count; i++) {
        at = ucsprof_varint_get(at, end, i < UCSPROF_ENTRY_NUMBERS ? &entry->numbers[i] : &value);
    }
    at = at ? ucsprof_varint_get(at, end, &count) : nullptr;
    for (uint64_t i = 0; at != nullptr && i < count; i++) {
        at = ucsprof_varint_get(at, end, &value);
        if (at == nullptr || value > (uint64_t)(end - at)) {
            return nullptr;
        }
        if (i < UCSPROF_ENTRY_STRINGS) {
            entry->strings[i] = (ucsprof_text_t){(const char *)at, value};
        }
        at += value;
    }
    return at;
}
