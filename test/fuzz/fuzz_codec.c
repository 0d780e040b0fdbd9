/* Decodes the input as entries and as log records. Each must be equal after a round trip. */
#include "format/entry.h"
#include "format/record.h"

#include <assert.h>
#include <stdlib.h>

static void rewrite_entry(const ucsprof_entry_t *entry)
{
    uint8_t *buffer = malloc(ucsprof_entry_get_max_size(entry));
    uint8_t *end = ucsprof_entry_put(buffer, entry);
    ucsprof_entry_t decoded;

    assert(ucsprof_entry_get(buffer, end, &decoded) == end);
    assert(memcmp(entry->numbers, decoded.numbers, sizeof(decoded.numbers)) == 0);
    for (int i = 0; i < UCSPROF_ENTRY_STRINGS; i++) {
        assert(entry->strings[i].size == decoded.strings[i].size);
        assert(memcmp(entry->strings[i].data, decoded.strings[i].data, decoded.strings[i].size) ==
               0);
    }
    free(buffer);
}

static void rewrite_record(const ucsprof_record_t *record)
{
    uint8_t *buffer = malloc(UCSPROF_RECORD_MAX + (record->bytes ? 2 + record->size : 0));
    uint8_t *end = buffer + ucsprof_record_put(buffer, 0, record);
    ucsprof_record_t decoded = {};

    assert(ucsprof_record_get(buffer, end, &decoded) == end);
    assert(decoded.op == record->op && decoded.site == record->site);
    /* An end that names no site has only the short form. */
    if (record->op != UCSPROF_OP_END || record->site != 0) {
        assert(decoded.param32 == record->param32 && decoded.param64 == record->param64);
        assert(decoded.size == record->size);
    }
    free(buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ucsprof_record_t record = {};
    ucsprof_entry_t entry;

    for (const uint8_t *position = data;
         (position = ucsprof_entry_get(position, data + size, &entry)) != nullptr;) {
        rewrite_entry(&entry);
    }
    for (const uint8_t *position = data;
         (position = ucsprof_record_get(position, data + size, &record)) != nullptr;) {
        rewrite_record(&record);
    }
    return 0;
}
