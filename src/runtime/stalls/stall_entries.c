/* Builds STALL, PART, STACK and WAIT entries. */
#include "runtime/stalls/stall_entries.h"

#include "runtime/stalls/system_calls.h"

#include <elf.h>
#include <stdio.h>
#include <sys/param.h>

#ifdef __x86_64__
constexpr unsigned MACHINE = EM_X86_64;
#else
constexpr unsigned MACHINE = EM_AARCH64;
#endif

/* The strings of one entry. */
typedef struct {
    uint8_t scopes[UCSPROF_MAX_LISTED_SCOPES * UCSPROF_VARINT_MAX];
    uint8_t numbers[UCSPROF_MAX_SAMPLES * UCSPROF_VARINT_MAX];
    uint8_t module_counts[UCSPROF_MAX_SAMPLES * UCSPROF_VARINT_MAX];
    char name[24];
} strings_t;

static ucsprof_text_t make_text(const uint8_t *start, const uint8_t *end)
{
    return (ucsprof_text_t){(const char *)start, (size_t)(end - start)};
}

static ucsprof_text_t encode_scopes(const ucsprof_scope_list_t *list, strings_t *strings)
{
    uint8_t *at = strings->scopes;

    for (uint32_t i = 0; i < list->count; i++) {
        at = ucsprof_varint_put(at, list->sites[i]);
    }
    return make_text(strings->scopes, at);
}

static ucsprof_entry_t encode_evidence(const ucsprof_evidence_t *evidence, strings_t *strings)
{
    uint32_t number = evidence->system_call_plus_1 - 1;
    const char *name = ucsprof_system_call_find(number)->name;

    if (evidence->system_call_plus_1 != 0 && name[0] == '\0') {
        (void)snprintf(strings->name, sizeof(strings->name), "syscall_%u", number);
        name = strings->name;
    }
    return (ucsprof_entry_t){
        .numbers = {[UCSPROF_PART_CAUSE] = evidence->cause,
                    [UCSPROF_PART_OBJECT] = evidence->object,
                    [UCSPROF_PART_ADDRESS] = evidence->address,
                    [UCSPROF_PART_DESCRIPTOR] = evidence->fd_plus_1,
                    [UCSPROF_PART_HOLDER_TID] = evidence->holder_tid,
                    [UCSPROF_PART_HOLDER_CONTEXT] = evidence->holder_serial},
        .strings = {[UCSPROF_PART_SYSTEM_CALL] = ucsprof_text_from_string(name),
                    [UCSPROF_PART_PATH] = ucsprof_text_from_string(evidence->path),
                    [UCSPROF_PART_HOLDER_SCOPES] =
                        encode_scopes(&evidence->holder_scopes, strings)}};
}

/* Returns the empty text if the stall's `module_count` applies to every sample. */
static ucsprof_text_t encode_module_counts(const ucsprof_pc_reservoir_t *reservoir,
                                           uint32_t module_count, strings_t *strings)
{
    uint8_t *at = strings->module_counts;
    bool is_needed = false;

    for (uint32_t i = 0; i < reservoir->count; i++) {
        uint32_t count = reservoir->module_counts[i] ?: module_count;

        is_needed |= count != module_count;
        at = ucsprof_varint_put(at, count);
    }
    return make_text(strings->module_counts, is_needed ? at : strings->module_counts);
}

static void write_part(ucsprof_slot_writer_t *writer, const ucsprof_stall_t *stall, uint32_t index)
{
    const ucsprof_observation_t *observation = stall->observation;
    const ucsprof_share_t *share = &stall->split.shares[index];
    ucsprof_evidence_t bare = {.cause = share->cause, .object = share->object};
    strings_t strings;
    ucsprof_entry_t entry = encode_evidence(share->part ? &share->part->evidence : &bare, &strings);

    entry.numbers[UCSPROF_PART_OWNER] = stall->version;
    entry.numbers[UCSPROF_PART_INDEX] = index;
    entry.numbers[UCSPROF_PART_TIME] = share->time;
    if (share->cause == UCSPROF_CAUSE_PAGE_FAULTS) {
        entry.numbers[UCSPROF_PART_MINOR_FAULTS] = observation->minor_faults;
        entry.numbers[UCSPROF_PART_MAJOR_FAULTS] = observation->major_faults;
    }
    if (share->part != nullptr && share->part < observation->parts + UCSPROF_FIXED_PART_COUNT) {
        const ucsprof_pc_reservoir_t *reservoir =
            &observation->reservoirs[share->part - observation->parts];
        uint8_t *at = strings.numbers;

        for (uint32_t i = 0; i < reservoir->count; i++) {
            at = ucsprof_varint_put(at, reservoir->pcs[i]);
        }
        entry.strings[UCSPROF_PART_SAMPLES] = make_text(strings.numbers, at);
        entry.strings[UCSPROF_PART_MODULE_COUNTS] =
            encode_module_counts(reservoir, stall->module_count, &strings);
    }
    ucsprof_slot_writer_add(writer, UCSPROF_CHUNK_PART, &entry);
}

static void write_stack(ucsprof_slot_writer_t *writer, uint64_t version, uint32_t part_index,
                        const ucsprof_raw_stack_t *stack)
{
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_STACK_OWNER] = version,
                                         [UCSPROF_STACK_PART] = part_index,
                                         [UCSPROF_STACK_MACHINE] = MACHINE,
                                         [UCSPROF_STACK_PC] = stack->pc,
                                         [UCSPROF_STACK_MODULE_COUNT] = stack->module_count}};
    uint8_t registers[UCSPROF_MAX_REGISTERS * UCSPROF_VARINT_MAX];
    uint8_t *at = registers;
    long margin;

    if (stack->pc == 0) {
        return;
    }
    for (unsigned number = 0; number < UCSPROF_MAX_REGISTERS; number++) {
        if (stack->register_mask >> number & 1) {
            at = ucsprof_varint_put(at, stack->registers[number]);
        }
    }
    entry.numbers[UCSPROF_STACK_SP] = stack->registers[UCSPROF_SP_REGISTER];
    entry.numbers[UCSPROF_STACK_REGISTER_MASK] = stack->register_mask;
    entry.strings[UCSPROF_STACK_REGISTERS] = make_text(registers, at);
    margin = ucsprof_slot_writer_get_margin(writer, &entry);
    entry.strings[UCSPROF_STACK_MEMORY] =
        (ucsprof_text_t){stack->memory, MIN(stack->size, (size_t)MAX(margin, 0))};
    ucsprof_slot_writer_add(writer, UCSPROF_CHUNK_STACK, &entry);
}

static void write_stacks(ucsprof_slot_writer_t *writer, const ucsprof_stall_t *stall)
{
    const ucsprof_observation_t *observation = stall->observation;
    const ucsprof_time_split_t *split = &stall->split;

    for (uint32_t i = 0; i < split->count; i++) {
        if (split->shares[i].part != nullptr) {
            write_stack(writer, stall->version, i, &split->shares[i].part->stack);
        }
    }
    for (uint32_t i = 0; i < split->count; i++) {
        for (unsigned k = 0; split->shares[i].part == &observation->parts[UCSPROF_USER_PART] &&
                             k < UCSPROF_EXTRA_CPU_STACKS;
             k++) {
            write_stack(writer, stall->version, i, &observation->extra_stacks[k]);
        }
    }
}

/* Returns the value of UCSPROF_STALL_OPEN_PART. */
static uint32_t find_open_part(const ucsprof_stall_t *stall)
{
    for (uint32_t i = 0; stall->open_wait != nullptr && i < stall->split.count; i++) {
        const ucsprof_part_t *part = stall->split.shares[i].part;

        if (part != nullptr &&
            ucsprof_evidence_is_same_activity(&part->evidence, stall->open_wait)) {
            return i + 1;
        }
    }
    return 0;
}

void ucsprof_stall_write(ucsprof_stall_slot_t *slot, const ucsprof_stall_t *stall)
{
    ucsprof_slot_writer_t writer = ucsprof_slot_writer_open(slot, UCSPROF_MAX_SLOT_SIZE);
    strings_t strings;
    ucsprof_entry_t entry = {
        .numbers = {[UCSPROF_STALL_ID] = stall->id,
                    [UCSPROF_STALL_VERSION] = stall->version,
                    [UCSPROF_STALL_CONTEXT] = stall->call.serial,
                    [UCSPROF_STALL_TID] = stall->tid,
                    [UCSPROF_STALL_SITE] = stall->call.site,
                    [UCSPROF_STALL_BEGIN] = stall->call.begin,
                    [UCSPROF_STALL_END] = stall->end,
                    [UCSPROF_STALL_NESTED] = stall->nested,
                    [UCSPROF_STALL_USUAL] = stall->usual,
                    [UCSPROF_STALL_OPEN_UNTIL] = stall->open_until,
                    [UCSPROF_STALL_OPEN_PART] = find_open_part(stall),
                    [UCSPROF_STALL_MODULE_COUNT] = stall->module_count},
        .strings = {[UCSPROF_STALL_CALLERS] = encode_scopes(&stall->callers, &strings)}};

    ucsprof_slot_writer_add(&writer, UCSPROF_CHUNK_STALL, &entry);
    for (uint32_t i = 0; i < stall->split.count; i++) {
        write_part(&writer, stall, i);
    }
    write_stacks(&writer, stall);
    ucsprof_slot_writer_commit(&writer);
}

void ucsprof_wait_write(ucsprof_stall_slot_t *slot, uint32_t tid, uint32_t serial, uint64_t begin,
                        const ucsprof_evidence_t *evidence)
{
    ucsprof_slot_writer_t writer = ucsprof_slot_writer_open(slot, UCSPROF_SMALL_SLOT_SIZE);
    strings_t strings;
    ucsprof_entry_t entry = encode_evidence(evidence, &strings);

    entry.numbers[UCSPROF_PART_OWNER] = tid;
    entry.numbers[UCSPROF_PART_INDEX] = serial;
    entry.numbers[UCSPROF_PART_TIME] = begin;
    ucsprof_slot_writer_add(&writer, UCSPROF_CHUNK_WAIT, &entry);
    ucsprof_slot_writer_commit(&writer);
}
