/* Decodes the fields of the entries of stalls. */
#include "reader/stall_decoder.h"

#include <stdlib.h>

/* These bound the work for a corrupt file. The runtime writes less. */
constexpr unsigned MAX_STACKS_PER_PART = 16;
constexpr unsigned MAX_MODULE_COUNT = 4096;
constexpr unsigned MAX_CALLER_COUNT = 1024;

typedef struct {
    uint64_t index;
    stall_module_t module;
} indexed_module_t;

typedef struct {
    const stall_module_t *modules;
    size_t count;
} module_map_t;

stall_decoder_t stall_decoder_create(const process_t *process)
{
    return (stall_decoder_t){process, g_ptr_array_new_with_free_func(g_free),
                             g_array_new(FALSE, FALSE, sizeof(indexed_module_t)),
                             g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
}

void stall_decoder_clear(stall_decoder_t *decoder)
{
    g_hash_table_unref(decoder->module_maps);
    g_array_unref(decoder->modules);
    g_ptr_array_unref(decoder->allocations);
}

static void *take_ownership(stall_decoder_t *decoder, void *allocation)
{
    g_ptr_array_add(decoder->allocations, allocation);
    return allocation;
}

void *stall_decoder_copy_array(stall_decoder_t *decoder, GArray *array)
{
    return take_ownership(
        decoder, g_memdup2(array->data, (size_t)array->len * g_array_get_element_size(array)));
}

static int compare_serial_with_context(const void *serial, const void *context)
{
    return ORDER(*(const uint64_t *)serial, (*(thread_context_t *const *)context)->serial);
}

const thread_context_t *stall_decoder_get_context(const stall_decoder_t *decoder,
                                                  const entry_iterator_t *entries, unsigned field)
{
    const process_t *process = decoder->process;
    thread_context_t *const *found =
        process->context_count > 0
            ? (thread_context_t *const *)bsearch(
                  &entries->entry.numbers[field], (const void *)process->contexts,
                  process->context_count, sizeof(*found), compare_serial_with_context)
            : nullptr;

    return found ? *found : nullptr;
}

/* Returns a new array of uint64_t. */
static GArray *read_list(const entry_iterator_t *entries, unsigned field)
{
    ucsprof_text_t text = entries->entry.strings[field];
    GArray *values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint8_t *at = (const uint8_t *)text.data;
    uint64_t value;

    for (const uint8_t *end = at + text.size; at < end;) {
        at = ucsprof_varint_get(at, end, &value);
        if (at == nullptr) {
            entry_iterator_report_error(entries, "malformed list");
            break;
        }
        g_array_append_val(values, value);
    }
    return values;
}

static const uint64_t *read_addresses(stall_decoder_t *decoder, const entry_iterator_t *entries,
                                      unsigned field, size_t *count)
{
    g_autoptr(GArray) addresses = read_list(entries, field);

    *count = addresses->len;
    return stall_decoder_copy_array(decoder, addresses);
}

const site_t *const *stall_decoder_read_sites(stall_decoder_t *decoder,
                                              const entry_iterator_t *entries, unsigned field,
                                              size_t *count)
{
    g_autoptr(GArray) ids = read_list(entries, field);
    const site_t **sites = g_new(const site_t *, ids->len);

    for (guint i = 0; i < ids->len; i++) {
        sites[i] =
            site_map_find(&entries->remaining.section->sites, g_array_index(ids, uint64_t, i));
    }
    *count = ids->len;
    return (const site_t *const *)take_ownership(decoder, (void *)sites);
}

static const char *read_text(stall_decoder_t *decoder, const entry_iterator_t *entries,
                             unsigned field)
{
    ucsprof_text_t text = entries->entry.strings[field];

    return take_ownership(decoder, g_utf8_make_valid(text.data, (gssize)text.size));
}

static void read_samples(stall_decoder_t *decoder, const entry_iterator_t *entries,
                         stall_part_t *part)
{
    g_autoptr(GArray) pcs = read_list(entries, UCSPROF_PART_SAMPLES);
    g_autoptr(GArray) limits = read_list(entries, UCSPROF_PART_MODULE_COUNTS);
    stall_sample_t *samples = g_new0(stall_sample_t, pcs->len);

    for (guint i = 0; i < pcs->len; i++) {
        samples[i].pc = g_array_index(pcs, uint64_t, i);
        if (i < limits->len) {
            samples[i].modules = stall_decoder_get_modules(
                decoder, g_array_index(limits, uint64_t, i), &samples[i].module_count);
        }
    }
    part->samples = take_ownership(decoder, samples);
    part->sample_count = pcs->len;
}

stall_part_t stall_decoder_read_part(stall_decoder_t *decoder, const entry_iterator_t *entries)
{
    uint64_t cause = entry_get_number(entries, UCSPROF_PART_CAUSE);
    uint64_t object = entry_get_number(entries, UCSPROF_PART_OBJECT);
    stall_part_t part = {
        .cause = cause < UCSPROF_CAUSE_COUNT ? (ucsprof_cause_t)cause : UCSPROF_CAUSE_UNKNOWN,
        .object = object <= UCSPROF_OBJECT_QUOTA ? (ucsprof_object_t)object : UCSPROF_OBJECT_NONE,
        .time = entry_get_duration(entries, UCSPROF_PART_TIME),
        .system_call = read_text(decoder, entries, UCSPROF_PART_SYSTEM_CALL),
        .address = entry_get_number(entries, UCSPROF_PART_ADDRESS),
        .fd = (int)MIN(entry_get_number(entries, UCSPROF_PART_DESCRIPTOR), INT_MAX) - 1,
        .path = read_text(decoder, entries, UCSPROF_PART_PATH),
        .holder_tid = (uint32_t)entry_get_number(entries, UCSPROF_PART_HOLDER_TID),
        .holder = stall_decoder_get_context(decoder, entries, UCSPROF_PART_HOLDER_CONTEXT),
        .minor_faults = entry_get_number(entries, UCSPROF_PART_MINOR_FAULTS),
        .major_faults = entry_get_number(entries, UCSPROF_PART_MAJOR_FAULTS),
    };

    part.holder_scopes = stall_decoder_read_sites(decoder, entries, UCSPROF_PART_HOLDER_SCOPES,
                                                  &part.holder_scope_count);
    read_samples(decoder, entries, &part);
    return part;
}

static void read_registers(const entry_iterator_t *entries, stall_stack_t *stack)
{
    g_autoptr(GArray) values = read_list(entries, UCSPROF_STACK_REGISTERS);
    uint64_t mask = entry_get_number(entries, UCSPROF_STACK_REGISTER_MASK);

    for (unsigned number = 0, next = 0; number < STALL_MAX_REGISTERS && next < values->len;
         number++) {
        if (mask >> number & 1) {
            stack->registers[number] = g_array_index(values, uint64_t, next++);
            stack->register_mask |= UINT64_C(1) << number;
        }
    }
}

void stall_decoder_add_stack(stall_decoder_t *decoder, const entry_iterator_t *entries,
                             stall_part_t *part)
{
    ucsprof_text_t memory = entries->entry.strings[UCSPROF_STACK_MEMORY];
    stall_stack_t *stacks;
    stall_stack_t *stack;

    if (part->stack_count == MAX_STACKS_PER_PART) {
        return;
    }
    stacks = take_ownership(decoder, g_new(stall_stack_t, part->stack_count + 1));
    for (size_t i = 0; i < part->stack_count; i++) {
        stacks[i] = part->stacks[i];
    }
    part->stacks = stacks;
    stack = &stacks[part->stack_count++];
    *stack = (stall_stack_t){
        .machine = (uint32_t)entry_get_number(entries, UCSPROF_STACK_MACHINE),
        .pc = entry_get_number(entries, UCSPROF_STACK_PC),
        .sp = entry_get_number(entries, UCSPROF_STACK_SP),
        .memory = take_ownership(decoder, g_memdup2(memory.data, memory.size)),
        .memory_size = memory.size,
        .module_index_limit = entry_get_number(entries, UCSPROF_STACK_MODULE_COUNT),
    };
    if (stack->module_index_limit != 0) {
        stack->modules =
            stall_decoder_get_modules(decoder, stack->module_index_limit, &stack->module_count);
    }
    read_registers(entries, stack);
    stack->callers = read_addresses(decoder, entries, UCSPROF_STACK_CALLERS, &stack->caller_count);
}

static const char *format_build_id(stall_decoder_t *decoder, ucsprof_text_t bytes)
{
    GString *text = g_string_new(nullptr);

    for (size_t i = 0; i < bytes.size; i++) {
        g_string_append_printf(text, "%02x", (uint8_t)bytes.data[i]);
    }
    return take_ownership(decoder, g_string_free(text, FALSE));
}

static int compare_module_indexes(const void *left, const void *right)
{
    return ORDER(((const indexed_module_t *)left)->index, ((const indexed_module_t *)right)->index);
}

void stall_decoder_read_modules(stall_decoder_t *decoder, entry_iterator_t *entries)
{
    g_array_set_size(decoder->modules, 0);
    g_hash_table_remove_all(decoder->module_maps);
    while (decoder->modules->len < MAX_MODULE_COUNT && entry_iterator_next(entries)) {
        ucsprof_text_t path = entries->entry.strings[UCSPROF_MODULE_PATH];
        indexed_module_t module = {
            entry_get_number(entries, UCSPROF_MODULE_INDEX),
            {.path = take_ownership(decoder, g_strndup(path.data, path.size)),
             .build_id = format_build_id(decoder, entries->entry.strings[UCSPROF_MODULE_BUILD_ID]),
             .start = entry_get_number(entries, UCSPROF_MODULE_START),
             .end = entry_get_number(entries, UCSPROF_MODULE_END),
             .bias = entry_get_number(entries, UCSPROF_MODULE_BIAS)}};

        g_array_append_val(decoder->modules, module);
    }
    g_array_sort(decoder->modules, compare_module_indexes);
}

/* Inserts `module` in the sorted `map`, in place of those that it overlaps. */
static void map_module(GArray *map, const stall_module_t *module)
{
    guint index = 0;

    while (index < map->len && g_array_index(map, stall_module_t, index).end <= module->start) {
        index++;
    }
    while (index < map->len && g_array_index(map, stall_module_t, index).start < module->end) {
        g_array_remove_index(map, index);
    }
    g_array_insert_vals(map, index, module, 1);
}

const stall_module_t *stall_decoder_get_modules(stall_decoder_t *decoder, uint64_t index_limit,
                                                size_t *count)
{
    void *key = GUINT_TO_POINTER(MIN(index_limit, MAX_MODULE_COUNT));
    module_map_t *map = g_hash_table_lookup(decoder->module_maps, key);

    if (map == nullptr) {
        g_autoptr(GArray) mapped = g_array_new(FALSE, FALSE, sizeof(stall_module_t));

        for (guint i = 0; i < decoder->modules->len; i++) {
            const indexed_module_t *module = &g_array_index(decoder->modules, indexed_module_t, i);

            if (module->index < index_limit && module->module.start < module->module.end) {
                map_module(mapped, &module->module);
            }
        }
        map = g_new(module_map_t, 1);
        *map = (module_map_t){stall_decoder_copy_array(decoder, mapped), mapped->len};
        g_hash_table_insert(decoder->module_maps, key, map);
    }
    *count = map->count;
    return map->modules;
}

GByteArray *encode_unwound_stack(uint64_t version, unsigned part_index, const stall_stack_t *stack,
                                 const GArray *callers)
{
    uint8_t list[MAX_CALLER_COUNT * UCSPROF_VARINT_MAX];
    uint8_t *end = list;
    GByteArray *payload = g_byte_array_new();
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_STACK_OWNER] = version,
                                         [UCSPROF_STACK_PART] = part_index,
                                         [UCSPROF_STACK_MACHINE] = stack->machine,
                                         [UCSPROF_STACK_PC] = stack->pc,
                                         [UCSPROF_STACK_MODULE_COUNT] = stack->module_index_limit}};

    for (guint i = 0; i < MIN(callers->len, MAX_CALLER_COUNT); i++) {
        end = ucsprof_varint_put(end, g_array_index(callers, uint64_t, i));
    }
    entry.strings[UCSPROF_STACK_CALLERS] = (ucsprof_text_t){(char *)list, (size_t)(end - list)};
    g_byte_array_set_size(payload, (guint)ucsprof_entry_get_max_size(&entry));
    return g_byte_array_set_size(payload,
                                 (guint)(ucsprof_entry_put(payload->data, &entry) - payload->data));
}
