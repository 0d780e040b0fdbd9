/* Copies sections into one file. Ticks and ids are not converted, so nothing is rounded, and the
 * same sections always give the same bytes. */
#include "reader/merge.h"

#include "format/writer.h"
#include "reader/stalls.h"

/* The first pass has no writer. It computes the length that the file header needs. */
typedef struct {
    ucsprof_writer_t *writer;
    GByteArray *buffer;
    uint64_t offset;
    uint64_t length;
    const section_t *unreadable_section;
    stall_unwinder_t *unwind;
    void *unwind_data;
    GHashTable *stacks; /* by section: the result of section_encode_unwound_stacks() */
} merge_pass_t;

static void write_payload(merge_pass_t *pass, const section_t *section, uint32_t kind,
                          const uint8_t *payload, size_t size)
{
    ucsprof_chunk_t chunk = ucsprof_chunk_create(kind, section->chunk_run, 0, payload, size);

    pass->offset += ucsprof_chunk_get_span(&chunk);
    if (pass->writer != nullptr) {
        ucsprof_writer_put_chunk(pass->writer, &chunk, payload);
    }
}

static void write_entry(merge_pass_t *pass, const section_t *section, uint32_t kind,
                        const ucsprof_entry_t *entry)
{
    g_autofree uint8_t *payload = g_malloc(ucsprof_entry_get_max_size(entry));

    write_payload(pass, section, kind, payload,
                  (size_t)(ucsprof_entry_put(payload, entry) - payload));
}

/* Stack memory and registers may hold secrets, so STACK chunks are never copied. */
static void write_unwound_stacks(merge_pass_t *pass, const process_t *process, section_t *section)
{
    GPtrArray *payloads = g_hash_table_lookup(pass->stacks, section);

    if (payloads == nullptr) {
        payloads = section_encode_unwound_stacks(process, section, pass->unwind, pass->unwind_data);
        g_hash_table_insert(pass->stacks, section, payloads);
    }
    for (guint i = 0; i < payloads->len; i++) {
        const GByteArray *payload = payloads->pdata[i];

        write_payload(pass, section, UCSPROF_CHUNK_STACK, payload->data, payload->len);
    }
}

static void copy_chunk(merge_pass_t *pass, section_t *section, const chunk_ref_t *ref)
{
    const uint8_t *payload;

    pass->offset += ucsprof_chunk_get_span(&ref->header);
    if (pass->writer == nullptr || pass->writer->error != 0 ||
        pass->unreadable_section != nullptr) {
        return;
    }
    payload = section_load_chunk(section, ref, pass->buffer);
    if (payload == nullptr) {
        pass->unreadable_section = section;
        return;
    }
    ucsprof_writer_put_chunk(pass->writer, &ref->header, payload);
    diagnostics_report_progress(section->services->diagnostics, "merging", pass->offset,
                                pass->length);
}

static void copy_section(merge_pass_t *pass, const process_t *owner, section_t *section)
{
    ucsprof_entry_t process = section->process_entry;
    ucsprof_entry_t end = {};

    /* If the PROCESS chunk is lost, the run id comes from the file header. */
    process.numbers[UCSPROF_PROCESS_RUN] = section->run;
    write_entry(pass, section, UCSPROF_CHUNK_PROCESS, &process);
    for (guint i = 0; i < section->chunks->len; i++) {
        const chunk_ref_t *ref = &g_array_index(section->chunks, chunk_ref_t, i);

        if (ref->header.kind != UCSPROF_CHUNK_STACK) {
            copy_chunk(pass, section, ref);
        }
    }
    write_unwound_stacks(pass, owner, section);
    for (guint i = 0; i < section->logs->len; i++) {
        copy_chunk(pass, section, &g_array_index(section->logs, log_ref_t, i).chunk);
    }
    memcpy(end.numbers, section->end_entry, sizeof(section->end_entry));
    end.numbers[UCSPROF_END_STREAM] = 0;
    end.numbers[UCSPROF_END_DAMAGED] =
        MAX(section->end_entry[UCSPROF_END_DAMAGED] + section->damage.region_count,
            section_is_damaged(section));
    write_entry(pass, section, UCSPROF_CHUNK_END, &end);
}

static void copy_processes(merge_pass_t *pass, process_t *const *processes, size_t count)
{
    pass->offset = sizeof(ucsprof_header_t);
    for (size_t i = 0; i < count; i++) {
        const GPtrArray *sections = get_indexed_process(processes[i])->sections;

        for (guint k = 0; k < sections->len; k++) {
            copy_section(pass, processes[i], sections->pdata[k]);
        }
    }
}

bool merge_write(process_t *const *processes, size_t count, int fd, stall_unwinder_t *unwind,
                 void *unwind_data, GError **error)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_autoptr(GHashTable) stacks =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
    merge_pass_t pass = {
        .buffer = buffer, .unwind = unwind, .unwind_data = unwind_data, .stacks = stacks};
    ucsprof_writer_t writer;
    ucsprof_header_t header;
    int status;

    copy_processes(&pass, processes, count);
    ucsprof_header_init(&header, 0, 0);
    header.length = pass.length = pass.offset;

    pass.writer = &writer;
    ucsprof_writer_open(&writer, fd, -1, 0);
    ucsprof_writer_put_bytes(&writer, &header, sizeof(header));
    copy_processes(&pass, processes, count);
    status = ucsprof_writer_close(&writer);
    if (status != 0) {
        g_set_error_literal(error, PROFILE_ERROR, -status, g_strerror(-status));
    } else if (pass.unreadable_section != nullptr) {
        g_set_error_literal(error, PROFILE_ERROR, 0, "an input changed while it was being merged");
    }
    return status == 0 && pass.unreadable_section == nullptr;
}
