/* Identifies a UCX file by the plausibility of its header, which has no magic number. */
#include "reader/input/ucx_header.h"

#include <inttypes.h>

static_assert(sizeof(ucx_header_3_t) <= INPUT_PREFIX_SIZE, "the prefix holds any header");

static bool is_text(const char *field, size_t size)
{
    return field[0] != '\0' && g_utf8_validate(field, (gssize)strnlen(field, size), nullptr);
}

static bool is_valid_mode(uint32_t mode)
{
    return mode >= UCX_MODE_ACCUM && mode <= (UCX_MODE_ACCUM | UCX_MODE_LOG);
}

static uint32_t get_version(const input_prefix_t *prefix)
{
    return ((const ucx_header_2_t *)prefix->bytes)->version;
}

static bool is_unversioned(const input_prefix_t *prefix)
{
    const ucx_header_unversioned_t *header = (const void *)prefix->bytes;

    return prefix->size >= sizeof(*header) && is_valid_mode(header->mode) && header->pid != 0 &&
           header->ticks_per_second >= 1'000'000 && header->ticks_per_second < UINT64_C(1) << 40 &&
           (uint8_t)header->command[0] > ' ' && is_text(header->host, sizeof(header->host));
}

bool ucx_matches_prefix(const input_prefix_t *prefix)
{
    uint32_t version = MIN(get_version(prefix), GUINT32_SWAP_LE_BE(get_version(prefix)));
    const ucx_process_t *process = version == 2 ? &((const ucx_header_2_t *)prefix->bytes)->process
                                                : &((const ucx_header_3_t *)prefix->bytes)->process;

    if (version < 2 || version > UINT8_MAX) {
        return is_unversioned(prefix);
    }
    return (process->library[0] == '/' && is_text(process->library, sizeof(process->library))) ||
           (version <= 3 && process->pid != 0 && is_valid_mode(process->mode));
}

static bool check_version(const input_t *input)
{
    uint32_t version = get_version(&input->prefix);
    size_t header_size = version == 2 ? sizeof(ucx_header_2_t) : sizeof(ucx_header_3_t);

    if (version > UINT8_MAX && is_unversioned(&input->prefix)) {
        INPUT_ADD_PROBLEM(input, "a profile in the unversioned format of UCX 1.2 to 1.6; formats 2 "
                                 "and 3, of UCX 1.7 and later, can be read");
    } else if (version > UINT8_MAX) {
        INPUT_ADD_PROBLEM(input, "a UCX profile from a machine of the other byte order; read it on "
                                 "a machine of that byte order");
    } else if (version > 3 || version < 2) {
        INPUT_ADD_PROBLEM(input, "a UCX profile of format %u; formats 2 and 3 can be read",
                          version);
    } else if (input->prefix.size < header_size) {
        INPUT_ADD_PROBLEM(
            input,
            "a UCX profile that is cut short at byte %zu, in its %zu-byte header; all is lost",
            input->prefix.size, header_size);
    } else {
        return true;
    }
    return false;
}

static ucx_header_t convert_format_2(const ucx_header_2_t *raw)
{
    return (ucx_header_t){
        .version = raw->version,
        .process = raw->process,
        .ticks_per_second = raw->ticks_per_second,
        .locations_offset = sizeof(*raw),
        .location_count = raw->locations,
        .threads_offset = sizeof(*raw) + (uint64_t)raw->locations * sizeof(ucx_location_t),
        .threads_end = UINT64_MAX,
        .thread_count = raw->threads,
    };
}

static ucx_header_t convert_format_3(const ucx_header_3_t *raw)
{
    return (ucx_header_t){
        .version = raw->version,
        .process = raw->process,
        .ticks_per_second = raw->ticks_per_second,
        .environment = raw->environment,
        .locations_offset = raw->locations.offset,
        .location_count = raw->locations.size / sizeof(ucx_location_t),
        .threads_offset = raw->threads.offset,
        .threads_end = raw->threads.offset + raw->threads.size,
        .thread_count = UINT64_MAX,
    };
}

bool ucx_parse_header(const input_t *input, ucx_header_t *header)
{
    const void *raw = input->prefix.bytes;

    if (!check_version(input)) {
        return false;
    }
    *header = get_version(&input->prefix) == 2 ? convert_format_2(raw) : convert_format_3(raw);
    if (header->ticks_per_second == 0 ||
        header->location_count > UCSPROF_SITE_MASK - UCX_FIRST_SITE ||
        header->threads_end < header->threads_offset || !is_valid_mode(header->process.mode)) {
        INPUT_ADD_PROBLEM(input,
                          "a UCX profile whose header is damaged (mode %u, %" PRIu64
                          " locations, %" PRIu64 " ticks per second); all is lost",
                          header->process.mode, header->location_count, header->ticks_per_second);
        return false;
    }
    return true;
}
