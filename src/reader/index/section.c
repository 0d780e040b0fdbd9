/* Builds a section from the chunks that a scan finds, and loads them again on demand. */
#include "reader/index/section.h"

#include "reader/base/timebase.h"

#include <inttypes.h>

static const char *intern_string(const section_t *section, ucsprof_text_t text)
{
    return string_pool_intern(section->services->strings, text);
}

static void set_process_entry(section_t *section, const ucsprof_entry_t *entry)
{
    ucsprof_text_t live_path = entry->strings[UCSPROF_PROCESS_LIVE_PATH];

    section->process_entry = *entry;
    section->process_entry.strings[UCSPROF_PROCESS_LIVE_PATH].size = 0;
    for (unsigned i = 0; i < UCSPROF_ENTRY_STRINGS; i++) {
        ucsprof_text_t *text = &section->process_entry.strings[i];

        *text = ucsprof_text_from_string(intern_string(section, *text));
    }
    /* Not interned: a path must keep its bytes even if they are not UTF-8. */
    g_free(section->live_path);
    section->live_path = live_path.size > 0 ? g_strndup(live_path.data, live_path.size) : nullptr;
    section->run = entry->numbers[UCSPROF_PROCESS_RUN];
}

section_t *section_new(const section_services_t *services, const char *path, uint32_t chunk_run)
{
    section_t *section = g_new(section_t, 1);
    /* These values stay if the PROCESS chunk is lost. */
    ucsprof_entry_t defaults = {.numbers = {[UCSPROF_PROCESS_RUN] = chunk_run,
                                            [UCSPROF_PROCESS_ENDED] = UCSPROF_ENDED_SNAPSHOT}};

    *section = (section_t){
        .services = services,
        .path = string_pool_intern(services->strings, ucsprof_text_from_string(path)),
        .chunk_run = chunk_run,
        .sync_points = g_array_new(FALSE, FALSE, sizeof(ucsprof_sync_point_t)),
        .context_entries = g_array_new(FALSE, FALSE, sizeof(context_entry_t)),
        .chunks = g_array_new(FALSE, FALSE, sizeof(chunk_ref_t)),
        .logs = g_array_new(FALSE, FALSE, sizeof(log_ref_t)),
    };
    set_process_entry(section, &defaults);
    site_map_init(&section->sites, services->sites);
    return section;
}

void section_free(section_t *section)
{
    g_array_unref(section->logs);
    g_array_unref(section->chunks);
    g_array_unref(section->context_entries);
    g_array_unref(section->sync_points);
    site_map_clear(&section->sites);
    g_free(section->live_path);
    g_free(section);
}

static void add_context_entry(section_t *section, const ucsprof_chunk_t *chunk,
                              const ucsprof_entry_t *entry)
{
    context_entry_t context = {
        .serial = chunk->context,
        .is_past = chunk->kind == UCSPROF_CHUNK_PAST_CONTEXT,
        .name = intern_string(section, entry->strings[UCSPROF_CONTEXT_NAME]),
        .group = intern_string(section, entry->strings[UCSPROF_CONTEXT_GROUP]),
    };

    memcpy(context.numbers, entry->numbers, sizeof(context.numbers));
    g_array_append_val(section->context_entries, context);
}

static void add_sync_point(section_t *section, const ucsprof_entry_t *entry)
{
    ucsprof_sync_point_t point = {.ticks = entry->numbers[UCSPROF_POINT_TICKS],
                                  .monotonic = entry->numbers[UCSPROF_POINT_MONOTONIC],
                                  .realtime = entry->numbers[UCSPROF_POINT_REALTIME]};

    g_array_append_val(section->sync_points, point);
}

static void add_entry(section_t *section, const ucsprof_chunk_t *chunk,
                      const ucsprof_entry_t *entry)
{
    switch (chunk->kind) {
    case UCSPROF_CHUNK_PROCESS:
        section->has_process_entry = true;
        set_process_entry(section, entry);
        break;
    case UCSPROF_CHUNK_CLOCK:
        add_sync_point(section, entry);
        break;
    case UCSPROF_CHUNK_SITES:
        site_map_add(&section->sites, entry);
        break;
    case UCSPROF_CHUNK_END:
        section->has_end_entry = true;
        memcpy(section->end_entry, entry->numbers, sizeof(section->end_entry));
        break;
    default:
        add_context_entry(section, chunk, entry);
    }
}

/* Returns false if an entry is malformed. */
static bool add_entries(section_t *section, const ucsprof_chunk_t *chunk, const uint8_t *payload)
{
    const uint8_t *end = payload + chunk->size;
    ucsprof_entry_t entry;

    for (const uint8_t *at = payload; at < end;) {
        at = ucsprof_entry_get(at, end, &entry);
        if (at == nullptr) {
            return false;
        }
        add_entry(section, chunk, &entry);
    }
    return true;
}

static uint32_t count_open_records(const uint8_t *at, const uint8_t *end)
{
    ucsprof_record_t record = {};
    uint32_t count = 0;

    while ((at = ucsprof_record_get(at, end, &record)) && record.op >= UCSPROF_OP_UNCOUNTED) {
        count += record.op == UCSPROF_OP_OPEN;
    }
    return count;
}

/* Returns false if the log header does not fit the payload. A record has at least 2 bytes. */
static bool add_log(section_t *section, const chunk_ref_t *chunk, const uint8_t *payload)
{
    log_ref_t ref = {.chunk = *chunk,
                     .section = section,
                     .is_pinned = chunk->header.kind == UCSPROF_CHUNK_PINNED};
    const uint8_t *records;
    uint32_t size;

    if (chunk->header.size < sizeof(ref.log)) {
        return false;
    }
    memcpy(&ref.log, payload, sizeof(ref.log));
    records = payload + sizeof(ref.log);
    size = (uint32_t)ref.log.head;
    if (size > chunk->header.size - sizeof(ref.log) || log_ref_get_record_count(&ref) > size / 2) {
        return false;
    }
    ref.lists_all_open_scopes = count_open_records(records, records + size) >= ref.log.depth;
    g_array_append_val(section->logs, ref);
    return true;
}

void section_add_chunk(section_t *section, const chunk_ref_t *ref, const uint8_t *payload)
{
    bool is_valid = true;

    switch (ref->header.kind) {
    case UCSPROF_CHUNK_LOG:
    case UCSPROF_CHUNK_PINNED:
        is_valid = add_log(section, ref, payload);
        break;
    case UCSPROF_CHUNK_PROCESS:
    case UCSPROF_CHUNK_END:
        is_valid = add_entries(section, &ref->header, payload);
        break;
    case UCSPROF_CHUNK_CLOCK:
    case UCSPROF_CHUNK_SITES:
    case UCSPROF_CHUNK_CONTEXT:
    case UCSPROF_CHUNK_PAST_CONTEXT:
        is_valid = add_entries(section, &ref->header, payload);
        [[fallthrough]];
    default:
        g_array_append_val(section->chunks, *ref);
    }
    if (!is_valid) {
        damage_add(&section->damage, ref->header.kind, ref->offset);
    }
}

bool chunk_kind_is_per_context(uint32_t kind)
{
    return (kind >= UCSPROF_CHUNK_CONTEXT && kind <= UCSPROF_CHUNK_OPEN) ||
           kind == UCSPROF_CHUNK_TRAFFIC || kind == UCSPROF_CHUNK_OPEN_HISTORY ||
           kind == UCSPROF_CHUNK_PERIOD_CALL;
}

/* Chunks of the whole process come first, so that a truncated merged file keeps its site names. */
static int compare_chunks(const void *left, const void *right)
{
    const ucsprof_chunk_t *a = &((const chunk_ref_t *)left)->header;
    const ucsprof_chunk_t *b = &((const chunk_ref_t *)right)->header;

    return ORDER(chunk_kind_is_per_context(a->kind), chunk_kind_is_per_context(b->kind))
               ?: ORDER(a->context, b->context) ?: ORDER(a->kind, b->kind);
}

int log_ref_compare(const log_ref_t *a, const log_ref_t *b)
{
    return ORDER(a->chunk.header.context, b->chunk.header.context)
               ?: ORDER(a->log.sequence, b->log.sequence)
               ?: ORDER(log_ref_get_record_count(b), log_ref_get_record_count(a))
               ?: ORDER(a->chunk.header.kind, b->chunk.header.kind);
}

static int compare_logs(const void *left, const void *right)
{
    return log_ref_compare(left, right);
}

/* Keeps the best chunk of each sequence, and only chunks from after the latest reset. */
static void drop_redundant_logs(section_t *section)
{
    uint64_t start_ticks = section_get_number(section, UCSPROF_PROCESS_START);
    log_ref_t *logs = (log_ref_t *)(void *)section->logs->data;
    guint count = 0;

    for (guint i = 0; i < section->logs->len; i++) {
        bool is_duplicate = count > 0 &&
                            logs[count - 1].chunk.header.context == logs[i].chunk.header.context &&
                            logs[count - 1].log.sequence == logs[i].log.sequence;

        if (!is_duplicate && logs[i].log.time >= start_ticks) {
            logs[count++] = logs[i];
        }
    }
    g_array_set_size(section->logs, count);
}

/* Without a PROCESS entry, the kinds of chunk show the mode. */
static void infer_mode(section_t *section)
{
    uint64_t *mode = &section->process_entry.numbers[UCSPROF_PROCESS_MODE];

    *mode = section->logs->len > 0 ? UCSPROF_MODE_LOG : 0;
    for (guint i = 0; i < section->chunks->len; i++) {
        if (g_array_index(section->chunks, chunk_ref_t, i).header.kind ==
            UCSPROF_CHUNK_ACCUMULATOR) {
            *mode |= UCSPROF_MODE_ACCUM;
        }
    }
}

static bool has_clock_rate(const section_t *section)
{
    timebase_t timebase;
    bool is_valid;

    timebase_init(&timebase, section->sync_points);
    is_valid = timebase_is_valid(&timebase);
    timebase_clear(&timebase);
    return is_valid;
}

void section_finalize(section_t *section)
{
    g_array_sort(section->chunks, compare_chunks);
    g_array_sort(section->logs, compare_logs);
    drop_redundant_logs(section);
    if (!section->has_process_entry) {
        infer_mode(section);
        damage_add_missing(&section->damage, UCSPROF_CHUNK_PROCESS);
    }
    if (!has_clock_rate(section)) {
        damage_add_missing(&section->damage, UCSPROF_CHUNK_CLOCK);
    }
    if (!section->has_end_entry && !section->damage.is_truncated) {
        damage_add_missing(&section->damage, UCSPROF_CHUNK_END);
    }
}

static void add_problem(const section_t *section, const char *message)
{
    diagnostics_t *diagnostics = section->services->diagnostics;
    uint32_t pid = (uint32_t)section_get_number(section, UCSPROF_PROCESS_PID);

    if (pid != 0) {
        diagnostics_add_problem(diagnostics, section->path, "process %u: %s", pid, message);
    } else {
        diagnostics_add_problem(diagnostics, section->path, "%s", message);
    }
}

void section_report_damage(const section_t *section)
{
    uint64_t part_count = section->end_entry[UCSPROF_END_DAMAGED];
    g_autofree char *message = nullptr;

    if (damage_exists(&section->damage)) {
        message = damage_describe(&section->damage);
    } else if (part_count > 0 && !section->is_damage_reported) {
        message =
            g_strdup_printf("%" PRIu64 " part%s of its data %s damaged; totals, names or log "
                            "records may be lost",
                            part_count, part_count == 1 ? "" : "s", part_count == 1 ? "is" : "are");
    }
    if (message != nullptr) {
        add_problem(section, message);
    }
}

void section_report_read_error(section_t *section, const chunk_ref_t *ref, const char *error)
{
    g_autoptr(GString) message = nullptr;

    if (section->has_read_error) {
        return;
    }
    section->has_read_error = true;
    message = g_string_new(nullptr);
    g_string_printf(message, "%s in %s chunk", error, get_chunk_kind_name(ref->header.kind));
    /* The chunks of a live file or a UCX file are in the spool, whose offsets mean nothing. */
    if (!section->is_from_live_file &&
        section_get_number(section, UCSPROF_PROCESS_UCX_FORMAT) == 0) {
        g_string_append_printf(message, " at byte %" PRIu64, ref->offset);
    }
    if (ref->header.context != 0) {
        g_string_append_printf(message, " (thread context %u)", ref->header.context);
    }
    g_string_append(message, "; some of its data is lost");
    add_problem(section, message->str);
    if (section->process_damaged != nullptr) {
        *section->process_damaged = true;
    }
}

const uint8_t *section_load_chunk(section_t *section, const chunk_ref_t *ref, GByteArray *buffer)
{
    /* The extra byte gives an empty payload a non-null address. */
    g_byte_array_set_size(buffer, ref->header.size + 1);
    if (input_file_read(ref->file, buffer->data, ref->header.size,
                        ref->offset + sizeof(ref->header)) == ref->header.size &&
        ucsprof_payload_is_valid(&ref->header, buffer->data)) {
        return buffer->data;
    }
    section_report_read_error(section, ref, "the file changed while it was being read,");
    return nullptr;
}
