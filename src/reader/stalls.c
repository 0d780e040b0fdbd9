/* Implements model/stall.h: chooses the latest version of each stall, and decodes it. */
#include "reader/stalls.h"

#include "model/totals.h"
#include "reader/stall_decoder.h"

#include <stdlib.h>

typedef struct {
    stall_set_t model;      /* first */
    GPtrArray *allocations; /* everything that `model` points to */
} owned_set_t;

/* A STALL entry, while its parts are being collected. */
typedef struct {
    stall_t stall;
    uint64_t id;
    uint64_t version;
    uint64_t open_until;
    uint64_t open_part;
    uint64_t module_count;
    GArray *parts; /* stall_part_t, by INDEX */
} stall_builder_t;

constexpr unsigned MAX_PART_COUNT = 64;

static void free_builder(void *pointer)
{
    stall_builder_t *builder = pointer;

    g_array_unref(builder->parts);
    g_free(builder);
}

static stall_builder_t *create_builder(stall_decoder_t *decoder, const entry_iterator_t *entries)
{
    stall_builder_t *builder = g_new(stall_builder_t, 1);
    stall_t *stall = &builder->stall;

    *builder = (stall_builder_t){
        .stall = {.process = decoder->process,
                  .context = stall_decoder_get_context(decoder, entries, UCSPROF_STALL_CONTEXT),
                  .tid = (uint32_t)entry_get_number(entries, UCSPROF_STALL_TID),
                  .site = entry_get_site(entries, UCSPROF_STALL_SITE),
                  .begin = entry_get_time(entries, UCSPROF_STALL_BEGIN),
                  .end = entry_get_time(entries, UCSPROF_STALL_END),
                  .nested = entry_get_duration(entries, UCSPROF_STALL_NESTED),
                  .usual = entry_get_duration(entries, UCSPROF_STALL_USUAL),
                  .is_open = entry_get_number(entries, UCSPROF_STALL_OPEN_UNTIL) != 0},
        .id = entry_get_number(entries, UCSPROF_STALL_ID),
        .version = entry_get_number(entries, UCSPROF_STALL_VERSION),
        .open_until = entry_get_time(entries, UCSPROF_STALL_OPEN_UNTIL),
        .open_part = entry_get_number(entries, UCSPROF_STALL_OPEN_PART),
        .module_count = entry_get_number(entries, UCSPROF_STALL_MODULE_COUNT),
        .parts = g_array_new(FALSE, FALSE, sizeof(stall_part_t)),
    };
    stall->end = MAX(stall->end, stall->begin);
    stall->callers =
        stall_decoder_read_sites(decoder, entries, UCSPROF_STALL_CALLERS, &stall->caller_count);
    return builder;
}

static entry_iterator_t iterate_section(const stall_decoder_t *decoder, section_t *section,
                                        ucsprof_chunk_kind_t kind)
{
    return entry_iterator_create(section_get_chunks(section), kind,
                                 &get_indexed_process(decoder->process)->timebase);
}

/* Returns the latest version of each stall since the section's reset, keyed by its id. */
static GHashTable *read_builders(stall_decoder_t *decoder, section_t *section)
{
    GHashTable *builders =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, free_builder);
    g_auto(entry_iterator_t) entries = iterate_section(decoder, section, UCSPROF_CHUNK_STALL);

    while (entry_iterator_next(&entries)) {
        const uint64_t *numbers = entries.entry.numbers;
        const stall_builder_t *other = g_hash_table_lookup(builders, &numbers[UCSPROF_STALL_ID]);

        if (numbers[UCSPROF_STALL_BEGIN] >= section_get_number(section, UCSPROF_PROCESS_START) &&
            (other == nullptr || other->version < numbers[UCSPROF_STALL_VERSION])) {
            stall_builder_t *builder = create_builder(decoder, &entries);

            g_hash_table_replace(builders, &builder->id, builder);
        }
    }
    return builders;
}

static stall_builder_t *find_owner(GHashTable *by_version, const entry_iterator_t *entries,
                                   unsigned field)
{
    return g_hash_table_lookup(by_version, &entries->entry.numbers[field]);
}

static void read_parts(stall_decoder_t *decoder, section_t *section, GHashTable *by_version)
{
    g_auto(entry_iterator_t) entries = iterate_section(decoder, section, UCSPROF_CHUNK_PART);

    while (entry_iterator_next(&entries)) {
        stall_builder_t *builder = find_owner(by_version, &entries, UCSPROF_PART_OWNER);

        if (builder != nullptr && builder->parts->len < MAX_PART_COUNT &&
            entry_get_number(&entries, UCSPROF_PART_INDEX) == builder->parts->len) {
            stall_part_t part = stall_decoder_read_part(decoder, &entries);

            g_array_append_val(builder->parts, part);
        }
    }
}

static void read_stacks(stall_decoder_t *decoder, section_t *section, GHashTable *by_version)
{
    g_auto(entry_iterator_t) entries = iterate_section(decoder, section, UCSPROF_CHUNK_STACK);

    while (entry_iterator_next(&entries)) {
        stall_builder_t *builder = find_owner(by_version, &entries, UCSPROF_STACK_OWNER);
        uint64_t index = entry_get_number(&entries, UCSPROF_STACK_PART);

        if (builder != nullptr && index < builder->parts->len) {
            stall_decoder_add_stack(decoder, &entries,
                                    &g_array_index(builder->parts, stall_part_t, index));
        }
    }
}

/* Returns the stall_builder_t of `section` with their parts in the file's order, keyed by id. */
static GHashTable *read_section(stall_decoder_t *decoder, section_t *section)
{
    GHashTable *builders = read_builders(decoder, section);
    g_autoptr(GHashTable) by_version = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GList) values = g_hash_table_get_values(builders);
    g_auto(entry_iterator_t) modules = iterate_section(decoder, section, UCSPROF_CHUNK_MODULE);

    stall_decoder_read_modules(decoder, &modules);
    for (const GList *link = values; link != nullptr; link = link->next) {
        stall_builder_t *builder = link->data;

        builder->stall.modules =
            stall_decoder_get_modules(decoder, builder->module_count, &builder->stall.module_count);
        g_hash_table_insert(by_version, &builder->version, builder);
    }
    read_parts(decoder, section, by_version);
    read_stacks(decoder, section, by_version);
    return builders;
}

static bool is_still_open(const stall_t *stall)
{
    g_autoptr(GArray) scopes = stall->context ? context_read_open_scopes(stall->context) : nullptr;

    for (guint i = 0; scopes != nullptr && i < scopes->len; i++) {
        if (g_array_index(scopes, open_scope_t, i).begin == stall->begin) {
            return true;
        }
    }
    return false;
}

/* The wait in progress is taken to last until the watchdog's next look. Any later time is unknown.
 */
static void extend_to_process_end(stall_builder_t *builder)
{
    stall_t *stall = &builder->stall;
    uint64_t end = MAX(stall->process->end, stall->end);

    if (builder->open_part - 1 < builder->parts->len) {
        g_array_index(builder->parts, stall_part_t, builder->open_part - 1).time +=
            CLAMP(builder->open_until, stall->end, end) - stall->end;
    }
    stall->end = end;
}

static int compare_parts(const void *left, const void *right)
{
    return ORDER(((const stall_part_t *)right)->time, ((const stall_part_t *)left)->time);
}

/* Makes the times of `parts` add up to `total`. A remainder within the error of the clock
 * conversion goes to the longest part, and a larger one to a part of unknown cause. */
static void balance_parts(GArray *parts, uint64_t total)
{
    uint64_t remaining = total;

    g_array_sort(parts, compare_parts);
    for (guint i = 0; i < parts->len; i++) {
        stall_part_t *part = &g_array_index(parts, stall_part_t, i);

        part->time = MIN(part->time, remaining);
        remaining -= part->time;
    }
    if (parts->len > 0 && remaining <= total / 1000) {
        g_array_index(parts, stall_part_t, 0).time += remaining;
    } else {
        stall_part_t unknown = {.time = remaining, .system_call = "", .fd = -1, .path = ""};

        g_array_append_val(parts, unknown);
        g_array_sort(parts, compare_parts);
    }
}

static stall_t finish_stall(stall_decoder_t *decoder, stall_builder_t *builder)
{
    stall_t *stall = &builder->stall;

    if (stall->is_open && is_still_open(stall)) {
        extend_to_process_end(builder);
    }
    stall->duration = stall->end - stall->begin;
    stall->nested = MIN(stall->nested, stall->duration);
    balance_parts(builder->parts, stall->duration - stall->nested);
    stall->part_count = builder->parts->len;
    stall->parts = stall_decoder_copy_array(decoder, builder->parts);
    for (size_t i = 0; i < stall->part_count; i++) {
        stall->cause_times[stall->parts[i].cause] += stall->parts[i].time;
    }
    for (ucsprof_cause_t cause = 0; cause < UCSPROF_CAUSE_COUNT; cause++) {
        if (stall->cause_times[cause] > stall->cause_times[stall->cause]) {
            stall->cause = cause;
        }
    }
    return *stall;
}

static void add_section(stall_decoder_t *decoder, section_t *section, stall_set_t *set,
                        GArray *stalls)
{
    g_autoptr(GHashTable) builders = read_section(decoder, section);
    g_autoptr(GList) values = g_hash_table_get_values(builders);
    g_auto(entry_iterator_t) entries = iterate_section(decoder, section, UCSPROF_CHUNK_WATCHDOG);

    for (const GList *link = values; link != nullptr; link = link->next) {
        stall_t stall = finish_stall(decoder, link->data);

        g_array_append_val(stalls, stall);
    }
    if (entry_iterator_next(&entries)) {
        set->evicted_count += entry_get_number(&entries, UCSPROF_WATCHDOG_EVICTED);
        set->refused_sources |= (unsigned)entry_get_number(&entries, UCSPROF_WATCHDOG_REFUSED);
    }
}

static int compare_stalls(const void *left, const void *right)
{
    const stall_t *a = left;
    const stall_t *b = right;

    return ORDER(a->begin, b->begin) ?: ORDER(a->tid, b->tid) ?: ORDER(b->end, a->end);
}

static int compare_waits(const void *left, const void *right)
{
    return ORDER(((const thread_wait_t *)left)->tid, ((const thread_wait_t *)right)->tid);
}

static void read_waits(stall_decoder_t *decoder, section_t *section, stall_set_t *set)
{
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(thread_wait_t));
    g_auto(entry_iterator_t) entries = iterate_section(decoder, section, UCSPROF_CHUNK_WAIT);
    uint64_t end = decoder->process->end;

    while (entry_iterator_next(&entries)) {
        uint64_t begin = entry_get_time(&entries, UCSPROF_PART_TIME);
        thread_wait_t wait = {
            .context = stall_decoder_get_context(decoder, &entries, UCSPROF_PART_INDEX),
            .tid = (uint32_t)entry_get_number(&entries, UCSPROF_PART_OWNER),
            .begin = MIN(begin, end),
            .part = stall_decoder_read_part(decoder, &entries),
        };

        wait.part.time = end - wait.begin;
        if (wait.context == nullptr || !wait.context->finished) {
            g_array_append_val(waits, wait);
        }
    }
    g_array_sort(waits, compare_waits);
    set->waits = stall_decoder_copy_array(decoder, waits);
    set->wait_count = waits->len;
}

stall_set_t *process_read_stalls(const process_t *process)
{
    const indexed_process_t *indexed = get_indexed_process(process);
    owned_set_t *set = g_new0(owned_set_t, 1);
    g_autoptr(GArray) stalls = g_array_new(FALSE, FALSE, sizeof(stall_t));
    g_auto(stall_decoder_t) decoder = stall_decoder_create(process);

    set->allocations = g_ptr_array_ref(decoder.allocations);
    if (process->extra & UCSPROF_EXTRA_STALLS) {
        for (guint i = 0; i < indexed->epochs->len; i++) {
            add_section(&decoder, g_array_index(indexed->epochs, epoch_t, i).primary, &set->model,
                        stalls);
        }
        g_array_sort(stalls, compare_stalls);
        set->model.stalls = stall_decoder_copy_array(&decoder, stalls);
        set->model.stall_count = stalls->len;
        read_waits(&decoder, indexed->latest, &set->model);
    }
    return &set->model;
}

void stall_set_free(stall_set_t *set)
{
    g_ptr_array_unref(((owned_set_t *)set)->allocations);
    g_free(set);
}

static int compare_versions(const void *left, const void *right)
{
    return ORDER(((const stall_builder_t *)left)->version,
                 ((const stall_builder_t *)right)->version);
}

static void append_unwound_stacks(GPtrArray *payloads, const stall_builder_t *builder,
                                  stall_unwinder_t *unwind, void *data)
{
    for (guint index = 0; index < builder->parts->len; index++) {
        const stall_part_t *part = &g_array_index(builder->parts, stall_part_t, index);

        for (const stall_stack_t *stack = part->stacks;
             stack != nullptr && stack < part->stacks + part->stack_count; stack++) {
            g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(uint64_t));

            g_array_append_vals(callers, stack->callers, (guint)stack->caller_count);
            if (unwind != nullptr && stack->memory_size > 0) {
                unwind(&builder->stall, stack, callers, data);
            }
            g_ptr_array_add(payloads,
                            encode_unwound_stack(builder->version, index, stack, callers));
        }
    }
}

GPtrArray *section_encode_unwound_stacks(const process_t *process, section_t *section,
                                         stall_unwinder_t *unwind, void *data)
{
    GPtrArray *payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_auto(stall_decoder_t) decoder = stall_decoder_create(process);
    g_autoptr(GHashTable) builders = read_section(&decoder, section);
    g_autoptr(GList) values = g_list_sort(g_hash_table_get_values(builders), compare_versions);

    for (const GList *link = values; link != nullptr; link = link->next) {
        append_unwound_stacks(payloads, link->data, unwind, data);
    }
    return payloads;
}
