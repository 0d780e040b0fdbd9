/* Loads chunks and decodes their entries. */
#include "reader/index/entry_iterator.h"

entry_iterator_t entry_iterator_create(chunk_range_t range, ucsprof_chunk_kind_t kind,
                                       const timebase_t *timebase)
{
    return (entry_iterator_t){
        .remaining = range, .timebase = timebase, .kind = kind, .buffer = g_byte_array_new()};
}

void entry_iterator_clear(entry_iterator_t *iterator)
{
    g_byte_array_unref(iterator->buffer);
}

void entry_iterator_report_error(const entry_iterator_t *iterator, const char *error)
{
    section_report_read_error(iterator->remaining.section, iterator->chunk, error);
}

bool entry_iterator_load(entry_iterator_t *iterator)
{
    for (chunk_range_t *range = &iterator->remaining; iterator->at == iterator->end;
         range->chunks++, range->count--) {
        if (range->count == 0) {
            return false;
        }
        if (range->chunks->header.kind == iterator->kind) {
            iterator->chunk = range->chunks;
            iterator->at = section_load_chunk(range->section, iterator->chunk, iterator->buffer);
            iterator->end = iterator->at ? iterator->at + iterator->chunk->header.size : nullptr;
        }
    }
    return true;
}

void entry_iterator_reject_chunk(entry_iterator_t *iterator)
{
    iterator->at = iterator->end = nullptr;
    entry_iterator_report_error(iterator, "malformed entry");
}

bool entry_iterator_next(entry_iterator_t *iterator)
{
    while (entry_iterator_load(iterator)) {
        iterator->at = ucsprof_entry_get(iterator->at, iterator->end, &iterator->entry);
        if (iterator->at != nullptr) {
            return true;
        }
        entry_iterator_reject_chunk(iterator);
    }
    return false;
}
