/* Follows a chain of x86-64 calls from the outside in. */
#include "runtime/stalls/call_chain.h"

#include "runtime/stalls/sources.h"

#include <sys/param.h>

#ifdef __x86_64__

constexpr unsigned WINDOW_WORDS = 1024;
constexpr unsigned MAX_STEPS = 32;
constexpr unsigned MAX_WRAPPER_SIZE = 256;

enum {
    OPCODE_MOV_EAX = 0xb8,
    OPCODE_CALL = 0xe8,
    OPCODE_JMP = 0xe9,
    OPCODE_BND = 0xf2,
    OPCODE_INDIRECT = 0xff,
    MODRM_CALL_RIP = 0x15,
    MODRM_JMP_RIP = 0x25
};

/* The header of .eh_frame_hdr, in the encoding that linkers use. The entries follow it. */
typedef struct {
    uint8_t version;
    uint8_t encodings[3];
    int32_t frames;
    uint32_t entry_count;
} unwind_index_t;

constexpr uint8_t ENCODING_DATAREL_SDATA4 = 0x3b;

/* Offsets from the header, sorted by `start`. */
typedef struct {
    int32_t start;
    int32_t description;
} unwind_entry_t;

/* Returns the size of the function that starts at `start`, or 0. */
static uint32_t get_function_size(const ucsprof_module_table_t *modules, uint64_t start)
{
    const ucsprof_module_t *module = ucsprof_module_table_find(modules, start);
    uint64_t base = module ? module->unwind_index : 0;
    unwind_index_t index;
    unwind_entry_t entry;
    uint32_t description[4]; /* its length, its CIE, the start and the size */

    if (base == 0 || !UCSPROF_READ_OBJECT(index, base) ||
        index.encodings[2] != ENCODING_DATAREL_SDATA4) {
        return 0;
    }
    for (uint32_t low = 0, high = index.entry_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (!UCSPROF_READ_OBJECT(entry, base + sizeof(index) + middle * sizeof(entry))) {
            return 0;
        }
        if (base + (uint64_t)entry.start == start) {
            return UCSPROF_READ_OBJECT(description, base + (uint64_t)entry.description)
                       ? description[3]
                       : 0;
        }
        if (base + (uint64_t)entry.start < start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

static uint64_t add_displacement(uint64_t address, const uint8_t *bytes)
{
    int32_t displacement;

    memcpy(&displacement, bytes, sizeof(displacement));
    return address + (uint64_t)displacement;
}

static uint64_t read_pointer(uint64_t address)
{
    uint64_t pointer;

    return UCSPROF_READ_OBJECT(pointer, address) ? pointer : 0;
}

/* Returns the function to which `target` leads if it is a PLT entry, and else `target`. */
static uint64_t resolve_plt_entry(uint64_t target)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t code[12];
    size_t offset;

    if (!UCSPROF_READ_OBJECT(code, target)) {
        return 0;
    }
    offset = memcmp(code, endbr64, sizeof(endbr64)) == 0 ? sizeof(endbr64) : 0;
    offset += code[offset] == OPCODE_BND;
    return code[offset] == OPCODE_INDIRECT && code[offset + 1] == MODRM_JMP_RIP
               ? read_pointer(add_displacement(target + offset + 6, code + offset + 2))
               : target;
}

/* Returns the target of the call or jump that ends at `end`, or 0 if there is no such instruction.
 * `opcode` is that of its direct form, and `modrm` selects its form through the GOT. */
static uint64_t decode_branch(uint64_t end, uint8_t opcode, uint8_t modrm)
{
    uint8_t code[6];

    if (!UCSPROF_READ_OBJECT(code, end - sizeof(code))) {
        return 0;
    }
    if (code[1] == opcode) {
        return resolve_plt_entry(add_displacement(end, code + 2));
    }
    return code[0] == OPCODE_INDIRECT && code[1] == modrm
               ? read_pointer(add_displacement(end, code + 2))
               : 0;
}

/* True if the function is small and every system call instruction in it has the same number. */
static bool decode_wrapper(uint64_t start, uint32_t size, uint32_t *number)
{
    uint8_t code[MAX_WRAPPER_SIZE];
    bool is_found = false;

    if (size > sizeof(code) || ucsprof_read_memory(code, start, size) != size) {
        return false;
    }
    for (uint32_t offset = 2; offset + 2 <= size; offset++) {
        uint32_t value = 0;

        if (memcmp(code + offset, "\x0f\x05", 2) != 0) {
            continue;
        }
        if (offset >= 5 && code[offset - 5] == OPCODE_MOV_EAX) {
            memcpy(&value, code + offset - 4, sizeof(value));
        } else if (memcmp(code + offset - 2, "\x31\xc0", 2) != 0) { /* xor %eax,%eax */
            return false;
        }
        if (is_found && value != *number) {
            return false;
        }
        *number = value;
        is_found = true;
    }
    return is_found;
}

/* Returns the function to which the one at `start` has jumped, or 0 unless there is only one. Only
 * a small function is searched; a larger one must end with the jump. */
static uint64_t find_tail_callee(const ucsprof_module_table_t *modules, uint64_t start,
                                 uint32_t size)
{
    uint64_t callee = decode_branch(start + size, OPCODE_JMP, MODRM_JMP_RIP);
    uint8_t code[MAX_WRAPPER_SIZE];

    if (size > sizeof(code) || ucsprof_read_memory(code, start, size) != size) {
        return callee;
    }
    callee = get_function_size(modules, callee) != 0 ? callee : 0;
    for (uint32_t offset = 0; offset + 5 <= size; offset++) {
        uint64_t target = code[offset] == OPCODE_JMP
                              ? decode_branch(start + offset + 5, OPCODE_JMP, MODRM_JMP_RIP)
                              : 0;

        if (target != 0 && target != callee && get_function_size(modules, target) != 0) {
            if (callee != 0) {
                return 0;
            }
            callee = target;
        }
    }
    return callee;
}

bool ucsprof_call_chain_find(const ucsprof_module_table_t *modules, uint64_t scope_sp,
                             ucsprof_kernel_call_t *call)
{
    uint64_t words[WINDOW_WORDS];
    size_t count = WINDOW_WORDS;
    size_t index;
    uint64_t callee;

    /* The stack may end within the window. */
    while (count > 0 && ucsprof_read_memory(words, scope_sp - count * sizeof(words[0]),
                                            count * sizeof(words[0])) < count * sizeof(words[0])) {
        count /= 4;
    }
    index = count - 1;
    callee = count > 0 ? decode_branch(words[index], OPCODE_CALL, MODRM_CALL_RIP) : 0;
    for (unsigned step = 0; callee != 0 && step < MAX_STEPS; step++) {
        uint32_t size = get_function_size(modules, callee);
        size_t inner = index;

        if (size == 0) {
            return false;
        }
        if (decode_wrapper(callee, size, &call->number)) {
            call->pc = callee;
            call->sp = scope_sp - (count - index) * sizeof(words[0]);
            return true;
        }
        while (inner > 0 && words[inner - 1] - callee - 1 >= size) {
            inner--;
        }
        if (inner > 0) {
            index = inner - 1;
            callee = decode_branch(words[index], OPCODE_CALL, MODRM_CALL_RIP);
        } else {
            callee = find_tail_callee(modules, callee, size);
        }
    }
    return false;
}

#else

bool ucsprof_call_chain_find(const ucsprof_module_table_t *, uint64_t, ucsprof_kernel_call_t *)
{
    return false;
}

#endif
