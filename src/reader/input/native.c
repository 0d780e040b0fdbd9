/* Validates the file header, and locates the sections and the stream. */
#include "reader/input/native.h"

#include "reader/input/live_file.h"
#include "reader/input/scan.h"

#include <inttypes.h>

constexpr size_t HEADER_SIZE = sizeof(ucsprof_header_t);

static bool has_magic(const input_prefix_t *prefix)
{
    size_t size = MIN(prefix->size, sizeof(UCSPROF_MAGIC) - 1);

    return size > 0 && memcmp(prefix->bytes, UCSPROF_MAGIC, size) == 0;
}

static ucsprof_chunk_t get_first_chunk(const input_prefix_t *prefix)
{
    ucsprof_chunk_t chunk;

    memcpy(&chunk, prefix->bytes + HEADER_SIZE, sizeof(chunk));
    return chunk;
}

/* A valid first chunk identifies a file whose magic number is damaged. */
bool native_matches_prefix(const input_prefix_t *prefix)
{
    ucsprof_chunk_t chunk = get_first_chunk(prefix);

    return has_magic(prefix) || (chunk.kind != 0 && ucsprof_chunk_is_valid(&chunk));
}

/* Returns false, after adding a problem, if this version cannot read the file. */
static bool check_header(const input_t *input, const ucsprof_header_t *header)
{
    if (input->size < HEADER_SIZE) {
        INPUT_ADD_PROBLEM(input,
                          "cut short at byte %" PRIu64 ", in its %zu-byte header; all is lost",
                          input->size, HEADER_SIZE);
        return false;
    }
    if (header->byte_order == GUINT32_SWAP_LE_BE(UCSPROF_BYTE_ORDER)) {
        INPUT_ADD_PROBLEM(input, "written on a machine of the other byte order; read it on a "
                                 "machine of that byte order");
        return false;
    }
    if (!ucsprof_header_is_valid(header)) {
        return true;
    }
    if (header->features & ~(uint64_t)UCSPROF_FEATURES_KNOWN) {
        INPUT_ADD_PROBLEM(input,
                          "written by a later ucsprof (format version %u, features 0x%" PRIx64
                          "); this one reads version %d, features 0x%x",
                          header->version, header->features, UCSPROF_FORMAT_VERSION,
                          (unsigned)UCSPROF_FEATURES_KNOWN);
        return false;
    }
    if (header->version > UCSPROF_FORMAT_VERSION) {
        INPUT_ADD_NOTE(input,
                       "written by a later ucsprof (format version %u); what it added is skipped",
                       header->version);
    }
    return true;
}

static void report_bad_header(const input_t *input)
{
    INPUT_ADD_PROBLEM(input,
                      "its header is damaged, or disagrees with its size of %" PRIu64 " bytes",
                      input->size);
}

/* header->section and header->length have no checksum. If they are inconsistent, or the checksum of
 * the other fields fails, this adds a problem and substitutes usable values. */
static void repair_header(const input_t *input, ucsprof_header_t *header)
{
    bool is_valid = ucsprof_header_is_valid(header);
    bool is_plain;

    if (!is_valid) {
        bool is_live = get_first_chunk(&input->prefix).kind == UCSPROF_CHUNK_EXTENT;

        header->features = (is_live ? UCSPROF_FEATURE_LIVE : 0) |
                           (header->section != HEADER_SIZE ? UCSPROF_FEATURE_STREAM : 0);
    }
    is_plain = header->features == 0;
    is_valid &= header->reserved == 0 && header->section % UCSPROF_CHUNK_ALIGN == 0;
    if (is_plain ? header->section != HEADER_SIZE
                 : header->section < HEADER_SIZE &&
                       !(header->section == 0 && (header->features & UCSPROF_FEATURE_LIVE))) {
        header->section = HEADER_SIZE;
        is_valid = false;
    }
    header->section -= header->section % UCSPROF_CHUNK_ALIGN;
    if (header->length != 0 && header->length < input->size &&
        (is_plain || header->length <= header->section)) {
        header->length = 0;
        is_valid = false;
    }
    if (!is_valid) {
        report_bad_header(input);
    }
}

static uint64_t get_chunks_end(const input_t *input, const ucsprof_header_t *header)
{
    return header->length != 0 ? MIN(header->length, input->size) : input->size;
}

static void read_plain_file(const input_t *input, const ucsprof_header_t *header,
                            GPtrArray *sections)
{
    guint problem_count = input_get_problem_count(input);
    const section_t *last;

    scan_sections(input, input->file, header->section, get_chunks_end(input, header), sections);
    last = sections->len > 0 ? sections->pdata[sections->len - 1] : nullptr;
    if (input_get_problem_count(input) > problem_count ||
        (last != nullptr && !last->has_end_entry)) {
        return;
    }
    /* The scan cannot notice a truncation exactly between two sections. */
    if (header->length > input->size) {
        INPUT_ADD_PROBLEM(
            input, "cut short at byte %" PRIu64 " of %" PRIu64 "; lost: any process from there on",
            input->size, header->length);
    } else if (last == nullptr) {
        INPUT_ADD_PROBLEM(input, "cut short after its header; all is lost");
    }
}

static bool is_complete(const section_t *section)
{
    return section->has_process_entry && section->has_end_entry;
}

/* Returns the last complete section between `start` and `end`, else the last one, else nullptr. */
static section_t *find_last_section(const input_t *input, uint64_t start, uint64_t end)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);

    scan_sections(input, input->file, start, end, found);
    for (guint i = found->len; i > 0; i--) {
        if (is_complete(found->pdata[i - 1])) {
            return g_ptr_array_steal_index(found, i - 1);
        }
    }
    return found->len > 0 ? g_ptr_array_steal_index(found, found->len - 1) : nullptr;
}

/* The section of a stream lies at the end of the file, so a truncation loses it first. The live
 * data or a periodic snapshot earlier in the file then has the site names and older totals. */
static section_t *recover_stream_section(const input_t *input, const ucsprof_header_t *header)
{
    bool is_truncated = MAX(header->length, header->section) > input->size;
    section_t *section = nullptr;

    INPUT_ADD_PROBLEM(input,
                      "%s: its last totals, at byte %" PRIu64 ", are lost; earlier ones are used "
                      "if there are any",
                      is_truncated ? "cut short" : "damaged", header->section);
    if (header->features & UCSPROF_FEATURE_LIVE) {
        section = live_file_read(input, input_file_get_fd(input->file));
    }
    section = section ?: find_last_section(input, HEADER_SIZE, input->size);
    if (section != nullptr) {
        section->is_damage_reported = true;
        section->damage.is_truncated |= is_truncated;
        section->end_entry[UCSPROF_END_STREAM] = header->section;
    }
    return section;
}

static section_t *read_stream_section(const input_t *input, const ucsprof_header_t *header)
{
    section_t *section = find_last_section(input, header->section, get_chunks_end(input, header));

    if (section == nullptr || !is_complete(section)) {
        g_clear_pointer(&section, section_free);
        return recover_stream_section(input, header);
    }
    if (header->length > input->size) {
        report_bad_header(input);
    }
    return section;
}

static section_t *read_live_section(const input_t *input)
{
    guint problem_count = input_get_problem_count(input);
    section_t *section = live_file_read(input, input_file_get_fd(input->file));

    if (section == nullptr && input_get_problem_count(input) == problem_count) {
        INPUT_ADD_PROBLEM(
            input, "the control block of this live file is damaged or cut short; all is lost");
    }
    return section;
}

/* Returns `section`, or frees it and returns the newer snapshot of its live file. */
static section_t *prefer_live_file(const input_t *input, section_t *section)
{
    section_t *live = section->live_path ? live_file_follow_path(input, section) : nullptr;

    if (live == nullptr) {
        return section;
    }
    section_free(section);
    return live;
}

void native_read_sections(const input_t *input, GPtrArray *sections)
{
    ucsprof_header_t header;

    memcpy(&header, input->prefix.bytes, HEADER_SIZE);
    if (!check_header(input, &header)) {
        return;
    }
    repair_header(input, &header);
    if (header.section == 0 || (header.features & UCSPROF_FEATURE_STREAM)) {
        section_t *section =
            header.section == 0 ? read_live_section(input) : read_stream_section(input, &header);

        if (section != nullptr) {
            g_ptr_array_add(sections, section);
        }
    } else {
        read_plain_file(input, &header, sections);
    }
    for (guint i = 0; i < sections->len; i++) {
        section_t *section = sections->pdata[i];

        if (!section->has_process_entry && (uint32_t)header.run == section->chunk_run) {
            section->run = header.run;
        }
    }
    if (sections->len == 1) {
        sections->pdata[0] = prefer_live_file(input, sections->pdata[0]);
        if ((header.features & UCSPROF_FEATURE_STREAM) && !input->session->totals_only) {
            scan_stream(input, sections->pdata[0]);
        }
    }
}
