/* Scans chunks through a read buffer, and assigns them to sections. */
#include "reader/input/scan.h"

#include <inttypes.h>

constexpr unsigned READ_AHEAD_SIZE = 256 << 10;

typedef struct {
    const input_t *input;
    input_file_t *file;
    uint64_t offset;
    uint64_t end;
    GByteArray *buffer;
    uint64_t buffer_offset;
} scanner_t;

typedef enum {
    SCAN_VALID,
    SCAN_BAD_PAYLOAD, /* the chunk's header is valid */
    SCAN_BAD_HEADER,
    SCAN_TRUNCATED /* the file ends within the chunk */
} scan_result_t;

/* Returns `size` bytes at scanner->offset, or nullptr if fewer remain. */
static const uint8_t *peek_bytes(scanner_t *scanner, size_t size)
{
    if (size > scanner->end - scanner->offset) {
        return nullptr;
    }
    if (scanner->offset + size > scanner->buffer_offset + scanner->buffer->len) {
        size_t count = (size_t)MIN(MAX(size, READ_AHEAD_SIZE), scanner->end - scanner->offset);

        g_byte_array_set_size(scanner->buffer, (guint)count);
        count = input_file_read(scanner->file, scanner->buffer->data, count, scanner->offset);
        g_byte_array_set_size(scanner->buffer, (guint)count);
        scanner->buffer_offset = scanner->offset;
        if (scanner->file == scanner->input->file) {
            input_report_progress(scanner->input, scanner->offset);
        }
        if (count < size) {
            return nullptr;
        }
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): the buffer holds `size` bytes.
    return scanner->buffer->data + (scanner->offset - scanner->buffer_offset);
}

static bool parse_header(const uint8_t *bytes, ucsprof_chunk_t *chunk)
{
    memcpy(chunk, bytes, sizeof(*chunk));
    return chunk->kind != 0 &&
           (chunk->size <= UCSPROF_CHUNK_MAX || chunk->kind == UCSPROF_CHUNK_EXTENT) &&
           ucsprof_chunk_is_valid(chunk);
}

static void skip_to_next_header(scanner_t *scanner)
{
    const uint8_t *bytes;
    ucsprof_chunk_t chunk;

    do {
        scanner->offset += UCSPROF_CHUNK_ALIGN;
        bytes = peek_bytes(scanner, sizeof(chunk));
    } while (bytes != nullptr && !parse_header(bytes, &chunk));
    if (bytes == nullptr) {
        scanner->offset = scanner->end;
    }
}

static bool is_padding_zero(const uint8_t *payload, uint32_t size)
{
    static const uint8_t zeros[UCSPROF_CHUNK_ALIGN];

    return memcmp(payload + size, zeros, -size % UCSPROF_CHUNK_ALIGN) == 0;
}

/* Advances past one chunk, or one run of invalid bytes. *payload is valid until the next call. */
static scan_result_t scan_next_chunk(scanner_t *scanner, chunk_ref_t *ref, const uint8_t **payload)
{
    const uint8_t *bytes = peek_bytes(scanner, sizeof(ref->header));
    uint64_t span;

    *ref = (chunk_ref_t){.file = scanner->file, .offset = scanner->offset};
    if (bytes != nullptr && !parse_header(bytes, &ref->header)) {
        ref->header.kind = CHUNK_KIND_UNKNOWN;
        skip_to_next_header(scanner);
        return SCAN_BAD_HEADER;
    }
    span = ucsprof_chunk_get_span(&ref->header);
    if (ref->header.kind == UCSPROF_CHUNK_EXTENT) {
        scanner->offset += MIN(span, scanner->end - scanner->offset);
        return SCAN_VALID;
    }
    bytes = peek_bytes(scanner, (size_t)span);
    if (bytes == nullptr) {
        scanner->offset = scanner->end;
        return SCAN_TRUNCATED;
    }
    scanner->offset += span;
    *payload = bytes + sizeof(ref->header);
    return ucsprof_payload_is_valid(&ref->header, *payload) &&
                   is_padding_zero(*payload, ref->header.size)
               ? SCAN_VALID
               : SCAN_BAD_PAYLOAD;
}

/* Whether the valid header `chunk` cannot belong to `section`, which may be nullptr. */
static bool starts_new_section(const section_t *section, const ucsprof_chunk_t *chunk)
{
    return section == nullptr || section->has_end_entry || chunk->run != section->chunk_run ||
           (chunk->kind == UCSPROF_CHUNK_PROCESS && section->has_process_entry);
}

void scan_sections(const input_t *input, input_file_t *file, uint64_t start, uint64_t end,
                   GPtrArray *sections)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    scanner_t scanner = {input, file, start, end, buffer, 0};
    section_t *section = nullptr;
    damage_t unassigned = {}; /* between two sections; the second one takes it */

    while (scanner.offset < scanner.end) {
        const uint8_t *payload = nullptr;
        chunk_ref_t ref;
        scan_result_t result = scan_next_chunk(&scanner, &ref, &payload);
        damage_t *damage;

        if (ref.header.kind == UCSPROF_CHUNK_EXTENT) {
            continue;
        }
        if (result <= SCAN_BAD_PAYLOAD && starts_new_section(section, &ref.header)) {
            section = section_new(input->session->services, input->path, ref.header.run);
            section->damage = unassigned;
            unassigned = (damage_t){};
            g_ptr_array_add(sections, section);
        }
        damage = section == nullptr || section->has_end_entry ? &unassigned : &section->damage;
        if (result == SCAN_VALID) {
            section_add_chunk(section, &ref, payload);
        } else {
            damage_add(damage, ref.header.kind, result == SCAN_TRUNCATED ? end : ref.offset);
            damage->is_truncated = result == SCAN_TRUNCATED;
        }
    }
    if (unassigned.region_count > 0) {
        INPUT_ADD_PROBLEM(input, "%s at byte %" PRIu64 "; lost: any process from there on",
                          unassigned.is_truncated ? "cut short" : "damaged",
                          unassigned.first_offset);
    } else if (section != nullptr && !section->has_end_entry && section->damage.region_count == 0) {
        damage_add(&section->damage, CHUNK_KIND_UNKNOWN, end);
        section->damage.is_truncated = true;
    }
}

void scan_stream(const input_t *input, section_t *section)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    uint64_t stream_end = section->end_entry[UCSPROF_END_STREAM];
    /* A running process may have extended the file since it was opened. stream_end may still be
     * past the end, because the last extent is reserved before it is written. */
    uint64_t file_size = input_file_get_size(input->file);
    /* The stream continues after a periodic snapshot. Errors past stream_end are not damage. */
    uint64_t end = section->live_path != nullptr ? MAX(stream_end, file_size) : stream_end;
    scanner_t scanner = {input, input->file, sizeof(ucsprof_header_t), end, buffer, 0};

    while (scanner.offset < scanner.end) {
        const uint8_t *payload = nullptr;
        chunk_ref_t ref;
        scan_result_t result = scan_next_chunk(&scanner, &ref, &payload);
        uint32_t kind = ref.header.kind;

        if (result == SCAN_VALID) {
            if ((kind == UCSPROF_CHUNK_LOG || kind == UCSPROF_CHUNK_PAST_CONTEXT) &&
                ref.header.run == section->chunk_run) {
                section_add_chunk(section, &ref, payload);
            }
        } else if (ref.offset < stream_end && result == SCAN_TRUNCATED && stream_end > file_size) {
            damage_add(&section->damage, UCSPROF_CHUNK_LOG, file_size);
            section->damage.is_truncated = true;
        } else if (ref.offset < stream_end) {
            damage_add(&section->damage, kind, ref.offset);
        }
    }
}
