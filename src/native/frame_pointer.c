/* Derives a frame's size from its function's prologue, and confirms it by the call instruction in
 * front of the return address. */
#include "native/frame_pointer.h"

#include <dwarf.h>
#include <stdlib.h>

constexpr size_t WORD_SIZE = 8;
constexpr size_t MAX_PROLOGUE_SIZE = 96;
constexpr size_t MAX_CALL_SIZE = 7;
constexpr size_t DIRECT_CALL_SIZE = 5;
constexpr int RBP = 6;
constexpr int LAST_GENERAL_REGISTER = 15;

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    int32_t value;

    if (size == 1) {
        return (int8_t)bytes[0];
    }
    memcpy(&value, bytes, sizeof(value));
    return value;
}

/* The bytes below rbp in which the function has pushed callee-saved registers. */
static uint64_t get_saved_register_size(module_file_t *file, uint64_t address)
{
    g_autofree Dwarf_Frame *frame = module_file_find_frame(file, address);
    uint64_t size = 0;

    for (int number = 0; number <= LAST_GENERAL_REGISTER; number++) {
        Dwarf_Op buffer[3];
        Dwarf_Op *ops;
        size_t count;

        if (number != RBP && dwarf_frame_register(frame, number, buffer, &ops, &count) == 0 &&
            count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
            size += WORD_SIZE;
        }
    }
    return size;
}

/* The operand of the first `sub $N, %rsp` or `add $-N, %rsp` between `start` and `end`, or 0. */
static uint64_t get_local_size(const module_file_t *file, uint64_t start, uint64_t end)
{
    size_t size = MIN(end - start, MAX_PROLOGUE_SIZE);
    const uint8_t *code = module_file_get_code(file, start, size);

    for (size_t i = 0; code != nullptr && i + 4 <= size; i++) {
        size_t operand_size = code[i + 1] == 0x83 ? 1 : 4;

        if (code[i] == 0x48 && (code[i + 1] == 0x83 || code[i + 1] == 0x81) &&
            (code[i + 2] == 0xec || code[i + 2] == 0xc4) && i + 3 + operand_size <= size) {
            return (uint64_t)llabs(read_signed(&code[i + 3], operand_size));
        }
    }
    return 0;
}

/* The size of `call *OPERAND` with the given ModRM and SIB bytes, or 0 for another instruction. */
static size_t get_indirect_call_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool lacks_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;

    if ((modrm >> 3 & 7) != 2) {
        return 0;
    }
    return 2 + (size_t)has_sib + (mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
}

/* Whether a call instruction ends at `return_address`. Sets *target if the call is direct. */
static bool decode_call(const unwind_input_t *input, uint64_t return_address, uint64_t *target)
{
    uint64_t bias = 0;
    const module_file_t *file = input->find_module(return_address - 1, &bias, input->data);
    const uint8_t *code =
        file != nullptr
            ? module_file_get_code(file, return_address - bias - MAX_CALL_SIZE, MAX_CALL_SIZE)
            : nullptr;

    if (code == nullptr) {
        return false;
    }
    if (code[MAX_CALL_SIZE - DIRECT_CALL_SIZE] == 0xe8) {
        *target = return_address + (uint64_t)read_signed(&code[MAX_CALL_SIZE - 4], 4);
        return true;
    }
    for (size_t size = 2; size <= MAX_CALL_SIZE; size++) {
        const uint8_t *call = &code[MAX_CALL_SIZE - size];

        if (call[0] == 0xff && get_indirect_call_size(call[1], size > 2 ? call[2] : 0) == size) {
            return true;
        }
    }
    return false;
}

/* Whether the function moves rsp by an amount that its prologue does not show: it aligns the stack,
 * probes it page by page, or calls alloca(). A false match only makes the caller stricter. */
static bool has_dynamic_frame(const module_file_t *file, uint64_t start, uint64_t end)
{
    size_t size = end - start;
    const uint8_t *code = module_file_get_code(file, start, size);

    for (size_t i = 0; code != nullptr && i + 7 <= size; i++) {
        bool is_wide = code[i] == 0x48 || code[i] == 0x4c;
        /* sub %reg, %rsp; mov %reg, %rsp; and $N, %rsp; sub $4096, %rsp */
        if (is_wide &&
            (((code[i + 1] == 0x29 || code[i + 1] == 0x89) && (code[i + 2] & 0xc7) == 0xc4) ||
             ((code[i + 1] | 2) == 0x83 && code[i + 2] == 0xe4) ||
             memcmp(&code[i], "\x48\x81\xec\x00\x10\x00\x00", 7) == 0)) {
            return true;
        }
    }
    return code == nullptr;
}

bool frame_pointer_recover(const unwind_input_t *input, uint64_t pc, uint64_t sp,
                           uint64_t *frame_pointer)
{
    uint64_t bias = 0;
    module_file_t *file = input->find_module(pc, &bias, input->data);
    uint64_t start = module_file_find_function_start(file, pc - bias);
    uint64_t return_address;
    uint64_t expected;
    bool is_static;

    if (start == 0) {
        return false;
    }
    is_static = !has_dynamic_frame(file, start, pc - bias);
    expected =
        sp + get_saved_register_size(file, pc - bias) + get_local_size(file, start, pc - bias);
    /* The frame is larger than `expected` if it is dynamic or has pushed arguments. Its locals may
     * then hold stale return addresses, so only a direct call of this function counts. */
    for (uint64_t candidate = expected;
         stack_read_word(input->stack, candidate + WORD_SIZE, &return_address);
         candidate += WORD_SIZE) {
        uint64_t target = 0;

        if (decode_call(input, return_address, &target) &&
            (target == start + bias || (is_static && candidate == expected))) {
            *frame_pointer = candidate;
            return true;
        }
    }
    return false;
}
