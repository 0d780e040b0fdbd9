/* Encodes and decodes the entries of HISTORY chunks. */
#include "format/history.h"

uint8_t *ucsprof_history_put_header(uint8_t *at, const ucsprof_history_entry_t *entry)
{
    unsigned count = UCSPROF_HISTORY_NUMBERS;

    while (count > 0 && entry->numbers[count - 1] == 0) {
        count--;
    }
    at = ucsprof_varint_put(at, count);
    for (unsigned i = 0; i < count; i++) {
        at = ucsprof_varint_put(at, entry->numbers[i]);
    }
    at = ucsprof_varint_put(at, entry->histogram_size > 0);
    return entry->histogram_size > 0 ? ucsprof_varint_put(at, entry->histogram_size) : at;
}

const uint8_t *ucsprof_history_get_entry(const uint8_t *at, const uint8_t *end,
                                         ucsprof_history_entry_t *entry)
{
    uint64_t count = 0;
    uint64_t value;

    *entry = (ucsprof_history_entry_t){};
    at = ucsprof_varint_get(at, end, &count);
    for (uint64_t i = 0; at != nullptr && i < count; i++) {
        at = ucsprof_varint_get(at, end, i < UCSPROF_HISTORY_NUMBERS ? &entry->numbers[i] : &value);
    }
    at = at ? ucsprof_varint_get(at, end, &count) : nullptr;
    for (uint64_t i = 0; at != nullptr && i < count; i++) {
        at = ucsprof_varint_get(at, end, &value);
        if (at == nullptr || value > (size_t)(end - at)) {
            return nullptr;
        }
        if (i == UCSPROF_HISTORY_HISTOGRAM) {
            entry->histogram = at;
            entry->histogram_size = value;
        }
        at += value;
    }
    return at;
}
