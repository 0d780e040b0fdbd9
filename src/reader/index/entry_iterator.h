/* Iterates over the entries of one kind of chunk, loading a chunk at a time. */
#ifndef UCSPROF_READER_INDEX_ENTRY_ITERATOR_H
#define UCSPROF_READER_INDEX_ENTRY_ITERATOR_H

#include "reader/base/timebase.h"
#include "reader/index/section.h"

/* Consecutive elements of section->chunks. */
typedef struct {
    section_t *section;
    const chunk_ref_t *chunks;
    size_t count;
} chunk_range_t;

typedef struct {
    ucsprof_entry_t entry;    /* the current one; its strings point into `buffer` */
    const chunk_ref_t *chunk; /* that holds `entry` */
    chunk_range_t remaining;
    const timebase_t *timebase;
    uint32_t kind;
    GByteArray *buffer;
    const uint8_t *at;
    const uint8_t *end;
} entry_iterator_t;

/* All chunks of `section` but its logs. */
static inline chunk_range_t section_get_chunks(section_t *section)
{
    return (chunk_range_t){section, (const chunk_ref_t *)(void *)section->chunks->data,
                           section->chunks->len};
}

/* Visits the chunks of `kind` in `range`. `timebase` converts their ticks. */
entry_iterator_t entry_iterator_create(chunk_range_t range, ucsprof_chunk_kind_t kind,
                                       const timebase_t *timebase);
void entry_iterator_clear(entry_iterator_t *iterator);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(entry_iterator_t, entry_iterator_clear)

/* Returns false at the end. A malformed entry is reported, and the rest of its chunk is skipped. */
bool entry_iterator_next(entry_iterator_t *iterator);

/* The two halves of that, for a caller with its own decoder. The first makes `at` the start of an
 * entry, or returns false. The second reports that entry as malformed. */
bool entry_iterator_load(entry_iterator_t *iterator);
void entry_iterator_reject_chunk(entry_iterator_t *iterator);

/* Reports `error` for the chunk of the current entry. */
void entry_iterator_report_error(const entry_iterator_t *iterator, const char *error);

/* These four read the number at index `field` of the current entry. */

static inline uint64_t entry_get_number(const entry_iterator_t *iterator, unsigned field)
{
    return iterator->entry.numbers[field];
}

static inline uint64_t entry_get_duration(const entry_iterator_t *iterator, unsigned field)
{
    return timebase_get_duration(iterator->timebase, entry_get_number(iterator, field));
}

static inline uint64_t entry_get_time(const entry_iterator_t *iterator, unsigned field)
{
    return timebase_get_time(iterator->timebase, entry_get_number(iterator, field));
}

static inline const site_t *entry_get_site(const entry_iterator_t *iterator, unsigned field)
{
    return site_map_find(&iterator->remaining.section->sites, entry_get_number(iterator, field));
}

#endif
