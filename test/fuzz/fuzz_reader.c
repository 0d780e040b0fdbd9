/* Reads the input as a profile, unchanged and then with valid checksums, and checks the model's
 * invariants. It then runs one view and one export, which the input's checksum selects.
 *
 * A live file is mostly zeros, which would absorb nearly every mutation. So an input that starts
 * with `Z` is sparse, a list of extents: a 32-bit offset, an 8-bit size, and that many bytes. */
#include "export/exports.h"
#include "format/live.h"
#include "format/live_items.h"
#include "model/history.h"
#include "model/replay.h"
#include "model/totals.h"
#include "reader/merge.h"
#include "report/views/views.h"
#include "report/writers/writers.h"

#include <sys/mman.h>
#include <unistd.h>

#define MAX_FILE_SIZE (1U << 21)
#define PAGE_SIZE     4096U
/* In UCX's format, zeros decode as empty threads. More of them only slow the fuzzer down. */
#define MAX_CONTEXTS 64

static GByteArray *expand_sparse_input(const uint8_t *data, size_t size)
{
    GByteArray *file = (GByteArray *)g_array_new(FALSE, TRUE, 1);
    uint32_t offset;

    if (size == 0 || data[0] != 'Z') {
        return g_byte_array_append(file, data, (guint)size);
    }
    for (size_t position = 1; position + 5 <= size && position + 5 + data[position + 4] <= size;
         position += 5U + data[position + 4]) {
        memcpy(&offset, data + position, sizeof(offset));
        offset %= MAX_FILE_SIZE;
        g_byte_array_set_size(file, MAX(file->len, offset + data[position + 4] + 1));
        memcpy(file->data + offset, data + position + 5, data[position + 4]);
    }
    return g_byte_array_set_size(file, file->len - (file->len > 0));
}

/* Sets the checksum of the chunk at `position`, and returns the position of the next chunk. */
static uint64_t seal_chunk(GByteArray *file, uint64_t position)
{
    ucsprof_chunk_t *chunk;

    if (position + sizeof(*chunk) > file->len) {
        return file->len;
    }
    chunk = (void *)(file->data + position);
    if (chunk->kind == UCSPROF_CHUNK_EXTENT) {
        ucsprof_chunk_seal(chunk, nullptr);
    } else if (position + sizeof(*chunk) + chunk->size <= file->len) {
        ucsprof_chunk_seal(chunk, chunk + 1);
    }
    return position + ucsprof_chunk_get_span(chunk);
}

static void seal_block(GByteArray *file, uint64_t position)
{
    ucsprof_block_t *block = (void *)(file->data + position);
    ucsprof_live_site_t *site;
    uint32_t item_offset = 0;

    if (block->kind == UCSPROF_BLOCK_LOG || block->kind == UCSPROF_BLOCK_PINNED) {
        seal_chunk(file, position + sizeof(*block));
        block->quick_sum = ucsprof_log_block_get_quick_sum((const void *)block);
    }
    while (block->kind == UCSPROF_BLOCK_SITES &&
           (site = ucsprof_block_next_item(block, &item_offset))) {
        if (UCSPROF_KEY_KIND(site->key) == UCSPROF_ITEM_SITE) {
            site->checksum = ucsprof_checksum(&site->line, UCSPROF_KEY_SITE(site->key) -
                                                               offsetof(ucsprof_live_site_t, line));
        }
    }
}

static bool seal_file(GByteArray *file)
{
    ucsprof_header_t *header = (void *)file->data;

    if (file->len < sizeof(*header) || memcmp(header->magic, UCSPROF_MAGIC, 8) != 0) {
        return false;
    }
    header->checksum = ucsprof_checksum(header, offsetof(ucsprof_header_t, checksum));
    for (uint64_t position = sizeof(*header); position < file->len;) {
        position = seal_chunk(file, position);
    }
    if (header->features & UCSPROF_FEATURE_LIVE) {
        seal_chunk(file, offsetof(ucsprof_control_t, process_info));
        for (uint64_t position = PAGE_SIZE; position + UCSPROF_BLOCK_SIZE <= file->len;
             position += PAGE_SIZE) {
            seal_block(file, position);
        }
    }
    return true;
}

static void check_accumulator(const accumulator_t *accumulator, void *)
{
    g_auto(histogram_t) histogram = {};
    uint64_t median;

    g_assert_true(g_utf8_validate(accumulator->site->name, -1, nullptr));
    accumulator_add_histogram(accumulator, &histogram);
    histogram_get_percentiles(&histogram, (double[]){0.5}, 1, &median);
}

static void check_history_entry(const history_entry_t *entry, void *process)
{
    g_assert_true(entry->begin_second < entry->end_second && entry->begin <= entry->end &&
                  entry->end <= ((process_t *)process)->end);
    check_accumulator(&entry->totals, nullptr);
}

static void check_slowest_call(const slowest_call_t *call, void *)
{
    g_assert_true(g_utf8_validate(call->site->name, -1, nullptr));
}

static void check_inflight(const inflight_entry_t *inflight_entry, void *process)
{
    g_assert_true(inflight_entry->begin <= inflight_entry->stage_time &&
                  inflight_entry->stage_time <= ((process_t *)process)->end);
}

static void check_totals(const thread_context_t *context)
{
    g_autoptr(GArray) nodes = context_read_nodes(context);

    for (guint i = 1; i < nodes->len; i++) {
        g_assert_true(g_array_index(nodes, path_node_t, i).parent < i);
    }
    context_visit_accumulators(context, check_accumulator, nullptr);
    context_visit_slowest_calls(context, check_slowest_call, nullptr);
    context_visit_period_calls(context, check_slowest_call, nullptr);
    if (context == context->process->contexts[0]) {
        process_visit_history(context->process, check_history_entry, context->process);
    }
    g_array_unref(context_read_open_scopes(context));
}

static void check_nesting(const thread_context_t *context, const replay_options_t *options)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(event_t));
    g_autoptr(replay_t) replay = replay_context(context, options);

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_BEGIN) {
            g_array_append_val(open, *event);
        } else if (event->kind == EVENT_END) {
            const event_t *begin = &g_array_index(open, event_t, open->len - 1);

            g_assert_true(open->len > 0 && begin->site == event->site &&
                          begin->depth == event->depth && event->self <= event->duration &&
                          event->begin + event->duration + event->suspended == event->time);
            g_array_set_size(open, open->len - 1);
        }
    }
    g_assert_true(open->len == 0);
}

static void check_order(const profile_t *profile, const replay_options_t *options)
{
    g_autoptr(replay_t) replay = replay_merged(profile->contexts, profile->context_count, options);
    uint64_t time = options->from;

    for (const event_t *event; (event = replay_next(replay)) != nullptr; time = event->time) {
        g_assert_true(event->time >= time && (options->to == 0 || event->time <= options->to));
    }
}

static profile_t *open_descriptor(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    return profile_open((const char *[]){path, nullptr}, nullptr, nullptr);
}

static void check_merging(const profile_t *profile)
{
    int fd = memfd_create("merged", 0);
    g_autoptr(profile_t) merged = nullptr;

    g_assert_true(
        merge_write(profile->processes, profile->process_count, fd, nullptr, nullptr, nullptr));
    merged = open_descriptor(fd);
    g_assert_true(merged != nullptr && merged->process_count == profile->process_count &&
                  merged->context_count == profile->context_count);
    close(fd);
}

static void check_profile(const profile_t *profile)
{
    const replay_options_t replays[] = {
        {.pinned = true, .durations = true},
        {.from = profile->end / 3, .to = profile->end / 3 * 2},
        {.last = 5},
    };

    for (size_t i = 0; i < profile->process_count; i++) {
        process_visit_inflight(profile->processes[i], check_inflight, profile->processes[i]);
    }
    for (size_t i = 0; i < profile->context_count; i++) {
        check_totals(profile->contexts[i]);
    }
    for (size_t k = 0; k < G_N_ELEMENTS(replays); k++) {
        for (size_t i = 0; i < profile->context_count; i++) {
            check_nesting(profile->contexts[i], &replays[k]);
        }
        check_order(profile, &replays[k]);
    }
    check_merging(profile);
}

static void show_view(analysis_t *analysis, uint32_t selector, FILE *out)
{
    text_style_t style = {.width = 80};
    table_t *table = table_new(table_writer_new(selector % (FORMAT_JSON + 1), out, out, &style));
    size_t count = 1;

    while (views[count].name != nullptr) {
        count++;
    }
    views[(selector >> 8) % count].fill(analysis, &(view_options_t){}, table);
    table_close(table);
}

static void write_export(analysis_t *analysis, uint32_t selector, FILE *out)
{
    g_autoptr(notes_t) notes = notes_new();
    export_job_t job = {.analysis = analysis, .files = {out, out, out}, .notes = notes};
    g_autoptr(GError) error = nullptr;
    size_t count = 1;

    while (exports[count].name != nullptr) {
        count++;
    }
    /* An export takes longer than all the rest, so only one input in four gets one. */
    selector %= 4 * count;
    if (selector < count && exports[selector].write != nullptr &&
        !(exports[selector].flags & EXPORT_DIRECTORY)) {
        exports[selector].write(&job, &error);
    }
}

static void run_view_and_export(profile_t *profile, uint32_t selector)
{
    g_autoptr(analysis_t) analysis = analysis_new(profile, nullptr, nullptr);
    FILE *out = fopen("/dev/null", "w");

    g_assert(out != nullptr);
    if (analysis != nullptr) {
        show_view(analysis, selector, out);
        write_export(analysis, selector >> 16, out);
    }
    fclose(out);
}

static void read_bytes(const GByteArray *file)
{
    int fd = memfd_create("input", 0);
    g_autoptr(profile_t) profile = nullptr;

    g_assert_true(write(fd, file->data, file->len) == (ssize_t)file->len);
    profile = open_descriptor(fd);
    if (profile != nullptr && profile->context_count <= MAX_CONTEXTS) {
        check_profile(profile);
        run_view_and_export(profile, ucsprof_checksum(file->data, file->len));
    }
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) file = expand_sparse_input(data, size);

    read_bytes(file);
    if (seal_file(file)) {
        read_bytes(file);
    }
    return 0;
}
