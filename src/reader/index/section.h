/* A section: what one file holds of one process. Small chunks are parsed as the scan finds them;
 * the bulk data stays on disk, and the section keeps an index of its chunks. */
#ifndef UCSPROF_READER_INDEX_SECTION_H
#define UCSPROF_READER_INDEX_SECTION_H

#include "common/clock.h"
#include "format/chunk.h"
#include "format/record.h"
#include "reader/base/diagnostics.h"
#include "reader/base/input_file.h"
#include "reader/base/site_map.h"
#include "reader/index/damage.h"

typedef struct section section_t;

/* The objects that all sections of a profile share. They outlive the sections. */
typedef struct {
    diagnostics_t *diagnostics;
    string_pool_t *strings;
    site_table_t *sites;
} section_services_t;

/* The location of a chunk whose checksums were valid at the scan. */
typedef struct {
    input_file_t *file;
    uint64_t offset;
    ucsprof_chunk_t header;
} chunk_ref_t;

/* A LOG or PINNED chunk. */
typedef struct {
    chunk_ref_t chunk;
    ucsprof_log_t log;
    section_t *section;
    /* log.first, plus the thread context's records in earlier reset intervals. */
    uint64_t first_record;
    bool is_pinned; /* it is PINNED, and no other section of the process has it in the ring */
    bool lists_all_open_scopes; /* it has an OPEN record for each of log.depth scopes */
} log_ref_t;

static inline uint32_t log_ref_get_record_count(const log_ref_t *ref)
{
    return (uint32_t)(ref->log.head / UCSPROF_HEAD_RECORD);
}

/* The entry of a CONTEXT or PAST_CONTEXT chunk. */
typedef struct {
    uint32_t serial;
    bool is_past;
    uint64_t numbers[UCSPROF_CONTEXT_NUMBERS];
    const char *name;
    const char *group;
} context_entry_t;

struct section {
    const section_services_t *services;
    const char *path;
    uint64_t run;
    uint32_t chunk_run;       /* the `run` field of its chunks */
    bool is_from_live_file;   /* a snapshot that the reader took, which lies in the spool */
    bool is_behind_live_path; /* `path` is not that live file, but names it in LIVE_PATH */

    bool has_process_entry;
    ucsprof_entry_t process_entry; /* its strings are interned, and LIVE_PATH is empty */
    char *live_path;               /* or nullptr */
    bool has_end_entry;
    uint64_t end_entry[UCSPROF_END_NUMBERS];
    GArray *sync_points;     /* ucsprof_sync_point_t */
    GArray *context_entries; /* context_entry_t */
    site_map_t sites;

    /* After section_finalize(), chunks of the whole process come first. Then both arrays are
     * ordered by thread context: `chunks` further by kind, and `logs` by sequence. */
    GArray *chunks; /* chunk_ref_t of every kind but PROCESS, END, LOG and PINNED */
    GArray *logs;   /* log_ref_t */

    damage_t damage;
    bool is_damage_reported; /* the input layer has added a problem for damage outside `damage` */
    bool has_read_error;     /* section_report_read_error() has been called */
    bool *process_damaged;   /* the flag that a read error sets, or nullptr */
};

section_t *section_new(const section_services_t *services, const char *path, uint32_t chunk_run);
void section_free(section_t *section);

/* `payload` has passed its checksum. */
void section_add_chunk(section_t *section, const chunk_ref_t *ref, const uint8_t *payload);

/* Call after the last chunk. Sorts the index and drops duplicate and stale log chunks. */
void section_finalize(section_t *section);

/* `field` is a UCSPROF_PROCESS_ number. */
static inline uint64_t section_get_number(const section_t *section, unsigned field)
{
    return section->process_entry.numbers[field];
}

/* `field` is a UCSPROF_PROCESS_ string. The result is interned. */
static inline const char *section_get_string(const section_t *section, unsigned field)
{
    return section->process_entry.strings[field].data;
}

static inline bool section_is_damaged(const section_t *section)
{
    return damage_exists(&section->damage) || section->is_damage_reported ||
           section->end_entry[UCSPROF_END_DAMAGED] > 0;
}

/* Whether chunks of `kind`, other than logs, belong to the thread context that they name. */
bool chunk_kind_is_per_context(uint32_t kind);

/* Orders log chunks by thread context and sequence. Of two with one sequence, the chunk with more
 * records comes first, then LOG before PINNED. */
int log_ref_compare(const log_ref_t *a, const log_ref_t *b);

/* Adds a problem for the damage that the scan or the writer found, if there is any. */
void section_report_damage(const section_t *section);

/* Adds a problem for an error found after the scan, such as "malformed entry". Only the first
 * error of a section is reported. */
void section_report_read_error(section_t *section, const chunk_ref_t *ref, const char *error);

/* Reads a chunk into `buffer` and returns its payload. Reports a read error and returns nullptr if
 * the file has changed since the scan. */
const uint8_t *section_load_chunk(section_t *section, const chunk_ref_t *ref, GByteArray *buffer);

#endif
