/* Converts a file of UCX's profiler to a section, so that every view and export can read it. */
#include "reader/input/ucx.h"

#include "reader/base/timebase.h"
#include "reader/input/log_writer.h"
#include "reader/input/spool.h"
#include "reader/input/ucx_header.h"

#include <inttypes.h>

constexpr unsigned ARRAY_BUFFER_SIZE = 1U << 16;
/* The variables share one entry with the other strings of the process. */
constexpr unsigned MAX_VARIABLES_SIZE = UCSPROF_ENTRY_MAX / 2;

/* A fixed-size character array that need not be terminated. */
#define FIELD_TEXT(field) ((ucsprof_text_t){field, strnlen(field, sizeof(field))})

typedef struct {
    ucx_thread_t header;
    uint64_t totals_offset;
    uint64_t event_count; /* below header.events if the file is truncated */
} thread_block_t;

typedef struct {
    const input_t *input;
    ucx_header_t header;
    GArray *threads;   /* thread_block_t */
    GByteArray *types; /* the ucsprof_kind_t of each location */
    uint64_t start_ticks;
    uint64_t end_ticks;
    bool is_truncated;
    uint64_t bad_event_count;
    ucsprof_writer_t writer;
} converter_t;

/* Reads an array in the file through a buffer. */
typedef struct {
    const input_t *input;
    uint64_t offset; /* of the first element after those in `buffer` */
    uint64_t remaining_count;
    size_t element_size;
    size_t position; /* in `buffer` */
    size_t buffered_size;
    uint8_t buffer[ARRAY_BUFFER_SIZE];
} array_reader_t;

static array_reader_t *array_reader_new(const input_t *input, uint64_t offset, uint64_t count,
                                        size_t element_size)
{
    array_reader_t *reader = g_new(array_reader_t, 1);

    reader->input = input;
    reader->offset = offset;
    reader->remaining_count = count;
    reader->element_size = element_size;
    reader->position = reader->buffered_size = 0;
    return reader;
}

static void array_reader_refill(array_reader_t *reader)
{
    size_t size = reader->element_size;
    size_t count = (size_t)MIN(reader->remaining_count, ARRAY_BUFFER_SIZE / size);

    count =
        input_file_read(reader->input->file, reader->buffer, count * size, reader->offset) / size;
    reader->position = 0;
    reader->buffered_size = count * size;
    reader->remaining_count -= count;
    reader->offset += reader->buffered_size;
    input_report_progress(reader->input, reader->offset);
}

/* Returns nullptr at the end of the array, or of the file. */
static inline const void *array_reader_next(array_reader_t *reader)
{
    if (reader->position == reader->buffered_size) {
        array_reader_refill(reader);
        if (reader->buffered_size == 0) {
            return nullptr;
        }
    }
    reader->position += reader->element_size;
    return reader->buffer + reader->position - reader->element_size;
}

static void find_threads(converter_t *ucx)
{
    uint64_t offset = ucx->header.threads_offset;
    uint64_t size = ucx->input->size;

    ucx->is_truncated = offset > size;
    while (!ucx->is_truncated && ucx->threads->len < ucx->header.thread_count &&
           offset < ucx->header.threads_end) {
        thread_block_t thread = {.totals_offset = offset + sizeof(thread.header)};

        if (input_file_read(ucx->input->file, &thread.header, sizeof(thread.header), offset) <
            sizeof(thread.header)) {
            ucx->is_truncated = true;
            break;
        }
        offset = thread.totals_offset + ucx->header.location_count * sizeof(ucx_total_t);
        thread.event_count =
            MIN(thread.header.events, subtract_saturating(size, offset) / sizeof(ucx_event_t));
        ucx->is_truncated = offset > size || thread.event_count < thread.header.events;
        offset += thread.event_count * sizeof(ucx_event_t);
        ucx->start_ticks = ucx->threads->len == 0 ? thread.header.start : ucx->start_ticks;
        ucx->start_ticks = MIN(ucx->start_ticks, thread.header.start);
        ucx->end_ticks = MAX(ucx->end_ticks, MAX(thread.header.start, thread.header.end));
        g_array_append_val(ucx->threads, thread);
    }
}

/* UCX has no run id. This one is equal for all copies of a file, so that they count once. */
static uint64_t make_run_id(const converter_t *ucx)
{
    uint64_t times[] = {ucx->start_ticks, ucx->header.process.pid};

    return (uint64_t)ucsprof_checksum(&ucx->header.process, sizeof(ucx->header.process)) << 32 |
           ucsprof_checksum(times, sizeof(times));
}

/* Returns a new string: the UCX_ variables that format 3 saves, separated by spaces. */
static char *read_variables(const converter_t *ucx)
{
    size_t size = (size_t)MIN(ucx->header.environment.size, MAX_VARIABLES_SIZE);
    char *text = g_malloc0(size + 1);

    input_file_read(ucx->input->file, text, size, ucx->header.environment.offset);
    return text;
}

/* The processes of one host read one counter. It serves as their common monotonic clock if they
 * agree on its frequency, so the boot id is made from the host and the frequency. */
static void write_process(converter_t *ucx)
{
    ucsprof_text_t host = FIELD_TEXT(ucx->header.process.host);
    ucsprof_text_t command = FIELD_TEXT(ucx->header.process.command);
    g_autofree char *boot = g_strdup_printf("UCX %.*s %" PRIu64, (int)host.size, host.data,
                                            ucx->header.ticks_per_second);
    g_autofree char *line = g_strchomp(g_strndup(command.data, command.size));
    g_autofree char *first_word = g_strndup(line, strcspn(line, " "));
    g_autofree char *program = g_path_get_basename(first_word);
    g_autofree char *variables = read_variables(ucx);
    ucsprof_entry_t entry = {
        .numbers = {[UCSPROF_PROCESS_RUN] = make_run_id(ucx),
                    [UCSPROF_PROCESS_PID] = ucx->header.process.pid,
                    [UCSPROF_PROCESS_MODE] = ucx->header.process.mode,
                    [UCSPROF_PROCESS_CLOCK] = UCSPROF_CLOCK_CYCLES,
                    [UCSPROF_PROCESS_ENDED] = UCSPROF_ENDED_EXIT,
                    [UCSPROF_PROCESS_START] = ucx->start_ticks,
                    [UCSPROF_PROCESS_UCX_FORMAT] = ucx->header.version},
        .strings = {[UCSPROF_PROCESS_HOST] = host,
                    [UCSPROF_PROCESS_BOOT] = ucsprof_text_from_string(boot),
                    [UCSPROF_PROCESS_COMMAND] = ucsprof_text_from_string(line),
                    [UCSPROF_PROCESS_PROGRAM] = ucsprof_text_from_string(program),
                    [UCSPROF_PROCESS_UCX_VARIABLES] = ucsprof_text_from_string(variables)},
    };

    ucx->writer.run = (uint32_t)entry.numbers[UCSPROF_PROCESS_RUN];
    ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_PROCESS, 0, &entry);
}

/* UCX saves no real time. It writes the file when its last thread ends, so mtime is the end. */
static void write_clock(converter_t *ucx)
{
    double ns_per_tick = 1e9 / (double)ucx->header.ticks_per_second;
    uint64_t monotonic = scale_ticks(ucx->start_ticks, ns_per_tick);
    uint64_t realtime = subtract_saturating(
        ucx->input->mtime, scale_ticks(ucx->end_ticks - ucx->start_ticks, ns_per_tick));

    for (uint64_t second = 0; second <= 1; second++) {
        ucsprof_entry_t entry = {
            .numbers = {[UCSPROF_POINT_TICKS] =
                            ucx->start_ticks + second * ucx->header.ticks_per_second,
                        [UCSPROF_POINT_MONOTONIC] = monotonic + second * UCSPROF_SECOND,
                        [UCSPROF_POINT_REALTIME] = realtime + second * UCSPROF_SECOND}};

        ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_CLOCK, 0, &entry);
    }
}

static void write_sites(converter_t *ucx)
{
    g_autofree array_reader_t *reader =
        array_reader_new(ucx->input, ucx->header.locations_offset, ucx->header.location_count,
                         sizeof(ucx_location_t));

    for (const ucx_location_t *location; (location = array_reader_next(reader)) != nullptr;) {
        uint8_t type = location->type <= UCS_PROFILE_TYPE_REQUEST_FREE ? location->type
                                                                       : UCS_PROFILE_TYPE_SAMPLE;
        ucsprof_entry_t entry = {
            .numbers = {[UCSPROF_SITE_ID] = UCX_FIRST_SITE + ucx->types->len,
                        [UCSPROF_SITE_KIND] = type,
                        [UCSPROF_SITE_LINE] = location->line},
            .strings = {[UCSPROF_SITE_NAME] = FIELD_TEXT(location->name),
                        [UCSPROF_SITE_FILE] = FIELD_TEXT(location->file),
                        [UCSPROF_SITE_FUNCTION] = FIELD_TEXT(location->function)},
        };

        g_byte_array_append(ucx->types, &type, 1);
        ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_SITES, 0, &entry);
    }
    ucx->is_truncated |= ucx->types->len < ucx->header.location_count;
}

static void write_totals(converter_t *ucx, const thread_block_t *thread, uint32_t context)
{
    g_autofree array_reader_t *reader =
        array_reader_new(ucx->input, thread->totals_offset, ucx->types->len, sizeof(ucx_total_t));
    uint32_t location = 0;

    for (const ucx_total_t *total; (total = array_reader_next(reader)) != nullptr; location++) {
        uint8_t type = ucx->types->data[location];

        if (total->count != 0 && type != UCS_PROFILE_TYPE_SCOPE_BEGIN) {
            ucsprof_entry_t entry = {
                .numbers = {
                    [UCSPROF_ACCUMULATOR_KIND] = UCSPROF_ACCUMULATOR_OF_SITE,
                    [UCSPROF_ACCUMULATOR_SITE] = UCX_FIRST_SITE + location,
                    [UCSPROF_ACCUMULATOR_COUNT] = total->count,
                    [UCSPROF_ACCUMULATOR_TOTAL] = type == UCS_PROFILE_TYPE_SCOPE ? total->ticks : 0,
                }};

            ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_ACCUMULATOR, context, &entry);
        }
    }
}

static array_reader_t *open_events(const converter_t *ucx, const thread_block_t *thread)
{
    return array_reader_new(
        ucx->input, thread->totals_offset + ucx->header.location_count * sizeof(ucx_total_t),
        thread->event_count, sizeof(ucx_event_t));
}

/* A wrapped ring starts inside scopes. Their number is the largest excess of ends over begins. */
static uint32_t find_initial_depth(const converter_t *ucx, const thread_block_t *thread)
{
    g_autofree array_reader_t *reader = open_events(ucx, thread);
    int64_t depth = 0;
    int64_t min_depth = 0;

    for (const ucx_event_t *event; (event = array_reader_next(reader)) != nullptr;) {
        if (event->location < ucx->types->len) {
            uint8_t type = ucx->types->data[event->location];

            depth += (type == UCS_PROFILE_TYPE_SCOPE_BEGIN) - (type == UCS_PROFILE_TYPE_SCOPE_END);
            min_depth = MIN(min_depth, depth);
        }
    }
    return (uint32_t)-min_depth;
}

/* Returns the number of records written. UCX's location types equal the ops of their records. */
static uint64_t write_log(converter_t *ucx, const thread_block_t *thread, uint32_t context)
{
    g_autofree array_reader_t *reader = open_events(ucx, thread);
    g_autofree log_writer_t *log = g_new(log_writer_t, 1);

    log->writer = &ucx->writer;
    log->context = context;
    log->depth = find_initial_depth(ucx, thread);
    log->log = (ucsprof_log_t){.end = thread->header.start, .tid = thread->header.tid};
    for (const ucx_event_t *event; (event = array_reader_next(reader)) != nullptr;) {
        if (event->location >= ucx->types->len) {
            ucx->bad_event_count++;
            continue;
        }
        log_writer_add(log, &(ucsprof_record_t){.time = event->time,
                                                .param64 = event->param64,
                                                .param32 = event->param32,
                                                .site = UCX_FIRST_SITE + event->location,
                                                .op = ucx->types->data[event->location]});
    }
    log_writer_flush(log);
    return log->log.first;
}

static void write_thread(converter_t *ucx, const thread_block_t *thread, uint32_t context)
{
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_CONTEXT_TID] = thread->header.tid,
                                         [UCSPROF_CONTEXT_START] = thread->header.start,
                                         [UCSPROF_CONTEXT_END] = thread->header.end,
                                         [UCSPROF_CONTEXT_THREADS] = 1}};

    write_totals(ucx, thread, context);
    entry.numbers[UCSPROF_CONTEXT_RECORDS] =
        thread->event_count > 0 ? write_log(ucx, thread, context) : 0;
    ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_CONTEXT, context, &entry);
}

static void write_end(converter_t *ucx)
{
    const input_t *input = ucx->input;
    ucsprof_entry_t entry = {
        .numbers = {[UCSPROF_END_TIME] = ucx->end_ticks,
                    [UCSPROF_END_DAMAGED] = ucx->is_truncated + ucx->bad_event_count}};

    ucsprof_writer_put_entry(&ucx->writer, UCSPROF_CHUNK_END, 0, &entry);
    if (ucx->is_truncated) {
        INPUT_ADD_PROBLEM(input,
                          "cut short at byte %" PRIu64
                          "; lost: any threads, totals and log records "
                          "from there on",
                          input->size);
    }
    if (ucx->bad_event_count > 0) {
        INPUT_ADD_PROBLEM(input,
                          "damaged; lost: %" PRIu64 " log records with an invalid location index",
                          ucx->bad_event_count);
    }
}

void ucx_read_sections(const input_t *input, GPtrArray *sections)
{
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(thread_block_t));
    g_autoptr(GByteArray) types = g_byte_array_new();
    converter_t ucx = {.input = input, .threads = threads, .types = types};
    section_t *section;

    if (!ucx_parse_header(input, &ucx.header) || !spool_begin_section(input, &ucx.writer)) {
        return;
    }
    find_threads(&ucx);
    write_process(&ucx);
    write_clock(&ucx);
    write_sites(&ucx);
    for (guint i = 0; i < threads->len; i++) {
        write_thread(&ucx, &g_array_index(threads, thread_block_t, i), i + 1);
    }
    write_end(&ucx);
    section = spool_end_section(input, &ucx.writer);
    if (section != nullptr) {
        section->is_damage_reported = section->end_entry[UCSPROF_END_DAMAGED] > 0;
        section->damage.is_truncated = ucx.is_truncated;
        g_ptr_array_add(sections, section);
    }
}
