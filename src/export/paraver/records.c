/* Packs Paraver's records as varints for the sorter, and formats them afterwards. A packed record
 * has its kind, task, thread and CPU plus 1, followed by the fields that packed_kind_t lists. */
#include "export/paraver/records.h"

#include "export/base/output.h"
#include "export/base/time_format.h"
#include "export/paraver/record_sorter.h"
#include "format/entry.h"
#include "text/number_format.h"

/* No machine has more; a larger number comes from a damaged file. */
constexpr int MAX_CPUS = 65536;

/* With their bytes, these take about 4 MiB. */
constexpr size_t MAX_LATE_RECORDS = 1 << 17;

typedef enum {
    PACKED_STATE,   /* duration, state */
    PACKED_EVENT,   /* type index, value */
    PACKED_NUMBER,  /* type index, scalar kind, bits */
    PACKED_MESSAGE, /* receiver's task, thread and CPU plus 1; duration, size, tag */
} packed_kind_t;

struct record_writer {
    objects_t *objects;
    type_table_t *types;
    record_sorter_t *sorter;
    bool *failed;
    uint32_t task;
    uint64_t end; /* the latest time in any record */
    buffer_t output;
    time_cache_t time_cache;
};

record_writer_t *record_writer_new(objects_t *objects, type_table_t *types, bool *failed)
{
    record_writer_t *writer = g_new0(record_writer_t, 1);

    writer->objects = objects;
    writer->types = types;
    writer->sorter = record_sorter_new(MAX_LATE_RECORDS);
    writer->failed = failed;
    return writer;
}

void record_writer_free(record_writer_t *writer)
{
    record_sorter_free(writer->sorter);
    g_free(writer);
}

void record_writer_start_task(record_writer_t *writer, uint32_t task)
{
    writer->task = task;
    record_sorter_start_sequence(writer->sorter);
}

/* Also extends the node's CPUs and the trace's duration to include `position`. */
static inline uint8_t *pack_position(record_writer_t *writer, uint8_t *at, uint32_t task,
                                     position_t position)
{
    uint32_t cpu = position.cpu >= 0 && position.cpu < MAX_CPUS ? (uint32_t)position.cpu + 1 : 0;

    if (cpu != 0) {
        node_t *node = objects_get_node(writer->objects, task);

        node->cpu_count = MAX(node->cpu_count, cpu);
    }
    writer->end = MAX(writer->end, position.time);
    return ucsprof_varint_put(ucsprof_varint_put(ucsprof_varint_put(at, task), position.thread),
                              cpu);
}

static inline uint8_t *pack_header(record_writer_t *writer, uint8_t *at, packed_kind_t kind,
                                   position_t position)
{
    *at++ = (uint8_t)kind;
    return pack_position(writer, at, writer->task, position);
}

static inline void add_packed(record_writer_t *writer, uint64_t time, const uint8_t *packed,
                              const uint8_t *end)
{
    if (!record_sorter_add(writer->sorter, time, packed, (size_t)(end - packed))) {
        *writer->failed = true;
    }
}

void record_writer_add_state(record_writer_t *writer, position_t begin, uint64_t end,
                             thread_state_t state)
{
    uint8_t packed[MAX_SORTED_RECORD_SIZE];
    uint8_t *at = pack_header(writer, packed, PACKED_STATE, begin);

    writer->end = MAX(writer->end, end);
    at = ucsprof_varint_put(ucsprof_varint_put(at, end - begin.time), PARAVER_STATE(state));
    add_packed(writer, begin.time, packed, at);
}

void record_writer_add_event(record_writer_t *writer, position_t position, const event_type_t *type,
                             int64_t value)
{
    uint8_t packed[MAX_SORTED_RECORD_SIZE];
    uint8_t *at = pack_header(writer, packed, PACKED_EVENT, position);

    at = ucsprof_varint_put(ucsprof_varint_put(at, type->index), (uint64_t)value);
    add_packed(writer, position.time, packed, at);
}

void record_writer_add_number(record_writer_t *writer, position_t position, event_type_t *type,
                              scalar_t number)
{
    uint8_t packed[MAX_SORTED_RECORD_SIZE];
    uint8_t *at = pack_header(writer, packed, PACKED_NUMBER, position);

    scale_add_number(&type->scale, number);
    at = ucsprof_varint_put(ucsprof_varint_put(at, type->index), number.kind);
    add_packed(writer, position.time, packed, ucsprof_varint_put(at, number.bits));
}

void record_writer_add_message(record_writer_t *writer, message_end_t send, message_end_t receive,
                               uint64_t size, uint32_t tag)
{
    uint8_t packed[MAX_SORTED_RECORD_SIZE] = {PACKED_MESSAGE};
    uint8_t *at = pack_position(writer, packed + 1, send.task, send.position);

    at = pack_position(writer, at, receive.task, receive.position);
    at = ucsprof_varint_put(at, subtract_saturating(receive.position.time, send.position.time));
    add_packed(writer, send.position.time, packed,
               ucsprof_varint_put(ucsprof_varint_put(at, size), tag));
}

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} unpacker_t;

static inline uint64_t unpack_field(unpacker_t *unpacker)
{
    uint64_t value = *unpacker->at;

    unpacker->at = G_LIKELY(value < 0x80) ? unpacker->at + 1
                                          : ucsprof_varint_get(unpacker->at, unpacker->end, &value);
    return value;
}

/* Most CPUs, tasks and threads have one digit. */
static inline char *format_field(char *at, uint64_t number)
{
    at[0] = ':';
    at[1] = (char)('0' + number);
    return number < 10 ? at + 2 : format_integer(at + 1, number);
}

/* Unpacks a thread and a CPU, and formats ":cpu:application:task:thread". */
static inline char *format_object(const record_writer_t *writer, char *at, uint32_t task,
                                  unpacker_t *unpacker)
{
    uint64_t thread = unpack_field(unpacker);
    uint64_t cpu = unpack_field(unpacker);

    at = format_field(at,
                      cpu != 0 ? objects_get_node(writer->objects, task)->first_cpu + cpu - 1 : 0);
    return format_field(format_field(format_field(at, 1), task), thread);
}

static inline char *format_type_and_value(char *at, const event_type_t *type, int64_t value)
{
    memcpy(at, type->field, sizeof(type->field));
    at += type->field_size;
    if (value >= 0) {
        return format_field(at, (uint64_t)value);
    }
    *at++ = ':';
    return format_signed(at, value);
}

/* An integer that its type cannot hold is repeated in a companion type, on the same line. */
static char *format_number(record_writer_t *writer, char *at, unpacker_t *unpacker)
{
    event_type_t *type = type_table_get_by_index(writer->types, (uint32_t)unpack_field(unpacker));
    scalar_t number = {.kind = (scalar_kind_t)unpack_field(unpacker)};
    const event_type_t *companion;
    bool is_exact;
    int64_t value;

    number.bits = unpack_field(unpacker);
    at = format_type_and_value(at, type, scale_convert(&type->scale, number, &is_exact));
    if (is_exact) {
        return at;
    }
    companion = type_table_get_companion(writer->types, type, number, &value);
    return format_type_and_value(at, companion, value);
}

/* Logical and physical times are equal. */
static char *format_message(const record_writer_t *writer, char *at, uint64_t send_time,
                            unpacker_t *unpacker)
{
    uint32_t task = (uint32_t)unpack_field(unpacker);
    uint64_t receive_time;

    at = format_object(writer, format_field(at, send_time), task, unpacker);
    receive_time = send_time + unpack_field(unpacker);
    at = format_field(format_field(at, receive_time), receive_time);
    at = format_field(at, unpack_field(unpacker));
    return format_field(at, unpack_field(unpacker));
}

static bool write_record(uint64_t time, const uint8_t *bytes, size_t size, void *data)
{
    record_writer_t *writer = data;
    packed_kind_t kind = bytes[0];
    unpacker_t unpacker = {bytes + 1, bytes + size};
    uint32_t task = (uint32_t)unpack_field(&unpacker);
    char *at = output_reserve(&writer->output);

    *at++ = kind == PACKED_STATE ? '1' : kind == PACKED_MESSAGE ? '3' : '2';
    at = format_object(writer, at, task, &unpacker);
    *at++ = ':';
    at = format_cached_time(&writer->time_cache, at, time, false);
    if (kind == PACKED_EVENT) {
        const event_type_t *type =
            type_table_get_by_index(writer->types, (uint32_t)unpack_field(&unpacker));

        at = format_type_and_value(at, type, (int64_t)unpack_field(&unpacker));
    } else if (kind == PACKED_NUMBER) {
        at = format_number(writer, at, &unpacker);
    } else if (kind == PACKED_STATE) {
        at = format_field(at, time + unpack_field(&unpacker));
        at = format_field(at, unpack_field(&unpacker));
    } else {
        at = format_message(writer, at, time, &unpacker);
    }
    *at++ = '\n';
    writer->output.cursor = at;
    return !*writer->failed;
}

bool record_writer_write_prv(record_writer_t *writer, int64_t real_time, FILE *file, GError **error)
{
    objects_write_header(writer->objects, real_time, writer->end, file);
    buffer_init(&writer->output, file, writer->failed);
    if (!record_sorter_visit(writer->sorter, write_record, writer, error)) {
        return false;
    }
    buffer_flush(&writer->output, writer->output.cursor);
    return true;
}
