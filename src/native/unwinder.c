/* Evaluates the rules that libdw decodes. libdwfl's own unwinder is not used: it falls back on
 * frame pointers, which would turn arbitrary stack contents into frames. */
#include "native/unwinder.h"

#include "native/frame_pointer.h"

#include <dwarf.h>

constexpr unsigned MAX_FRAME_COUNT = 256;
constexpr size_t MAX_OPERAND_COUNT = 8;

/* DWARF register numbers. */
enum {
    X86_64_RBP = 6,
    X86_64_RSP = 7,
    X86_64_RIP = 16,
    AARCH64_SP = 31
};

/* The higher bits of a return address may hold a pointer authentication code. */
constexpr uint64_t AARCH64_ADDRESS_MASK = (UINT64_C(1) << 48) - 1;

typedef struct {
    uint64_t values[STALL_MAX_REGISTERS];
    uint64_t known_mask;
} registers_t;

/* The state of one DWARF expression. */
typedef struct {
    const stall_stack_t *stack;
    const registers_t *registers;
    uint64_t cfa;
    uint64_t operands[MAX_OPERAND_COUNT];
    size_t count;
} evaluator_t;

static bool is_register_known(const registers_t *registers, uint64_t number)
{
    return number < STALL_MAX_REGISTERS && (registers->known_mask >> number & 1);
}

static void set_register(registers_t *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known_mask |= UINT64_C(1) << number;
}

static bool push_operand(evaluator_t *evaluator, uint64_t value)
{
    if (evaluator->count == MAX_OPERAND_COUNT) {
        return false;
    }
    evaluator->operands[evaluator->count++] = value;
    return true;
}

static bool push_register(evaluator_t *evaluator, uint64_t number, uint64_t offset)
{
    return is_register_known(evaluator->registers, number) &&
           push_operand(evaluator, evaluator->registers->values[number] + offset);
}

static bool apply_binary_operator(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Supports what compilers, PLTs and signal trampolines use. */
static bool apply_operation(evaluator_t *evaluator, const Dwarf_Op *op)
{
    uint64_t *top = evaluator->count > 0 ? &evaluator->operands[evaluator->count - 1] : nullptr;

    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push_operand(evaluator, op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push_operand(evaluator, op->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(evaluator, op->atom - DW_OP_breg0, op->number);
    case DW_OP_bregx:
        return push_register(evaluator, op->number, op->number2);
    case DW_OP_regx:
        return push_register(evaluator, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push_operand(evaluator, evaluator->cfa);
    case DW_OP_stack_value:
        return true;
    case DW_OP_plus_uconst:
        return top != nullptr && apply_binary_operator(DW_OP_plus, top, op->number);
    case DW_OP_deref:
        return top != nullptr && stack_read_word(evaluator->stack, *top, top);
    default:
        return evaluator->count-- >= 2 && apply_binary_operator(op->atom, top - 1, *top);
    }
}

static bool evaluate_expression(evaluator_t *evaluator, const Dwarf_Op *ops, size_t count,
                                uint64_t *result)
{
    evaluator->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!apply_operation(evaluator, &ops[i])) {
            return false;
        }
    }
    *result = evaluator->count > 0 ? evaluator->operands[evaluator->count - 1] : 0;
    return evaluator->count > 0;
}

static bool evaluate_cfa(evaluator_t *evaluator, Dwarf_Frame *frame)
{
    Dwarf_Op *ops;
    size_t count;

    return dwarf_frame_cfa(frame, &ops, &count) == 0 &&
           evaluate_expression(evaluator, ops, count, &evaluator->cfa);
}

static bool is_cfa_relative_to(Dwarf_Frame *frame, unsigned number)
{
    Dwarf_Op *ops;
    size_t count;

    return dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
           ops->number == number;
}

/* Sets *value to what the register `number` held in the caller of `frame`. */
static bool restore_register(evaluator_t *evaluator, Dwarf_Frame *frame, unsigned number,
                             uint64_t *value)
{
    Dwarf_Op buffer[3];
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_register(frame, (int)number, buffer, &ops, &count) != 0) {
        return false;
    }
    if (count == 0) {
        /* ops is nullptr if the frame has not changed the register; else the value is lost. */
        *value = evaluator->registers->values[number];
        return ops == nullptr && is_register_known(evaluator->registers, number);
    }
    return evaluate_expression(evaluator, ops, count, value) &&
           (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx ||
            stack_read_word(evaluator->stack, *value, value));
}

static unsigned get_sp_number(const stall_stack_t *stack)
{
    return stack->machine == EM_X86_64 ? X86_64_RSP : AARCH64_SP;
}

/* Replaces the `registers` of the frame at `pc` with those of its caller. Returns the return
 * address, or 0 if it is unknown. */
static uint64_t unwind_frame(const unwind_input_t *input, uint64_t pc, registers_t *registers)
{
    const stall_stack_t *stack = input->stack;
    uint64_t bias = 0;
    module_file_t *file = input->find_module(pc, &bias, input->data);
    g_autofree Dwarf_Frame *frame = file ? module_file_find_frame(file, pc - bias) : nullptr;
    bool is_signal_frame = false;
    int return_number = dwarf_frame_info(frame, nullptr, nullptr, &is_signal_frame);
    uint64_t sp = registers->values[get_sp_number(stack)];
    evaluator_t evaluator = {.stack = stack, .registers = registers};
    registers_t caller = {};
    uint64_t value;

    if (return_number < 0) {
        return 0;
    }
    if (stack->machine == EM_X86_64 && !is_register_known(registers, X86_64_RBP) &&
        is_cfa_relative_to(frame, X86_64_RBP) && frame_pointer_recover(input, pc, sp, &value)) {
        set_register(registers, X86_64_RBP, value);
    }
    if (!evaluate_cfa(&evaluator, frame) || evaluator.cfa < sp) {
        return 0;
    }
    for (unsigned number = 0; number < STALL_MAX_REGISTERS; number++) {
        if (restore_register(&evaluator, frame, number, &value)) {
            set_register(&caller, number, value);
        }
    }
    set_register(&caller, get_sp_number(stack), evaluator.cfa);
    if (!is_register_known(&caller, (unsigned)return_number)) {
        return 0;
    }
    *registers = caller;
    value = caller.values[return_number] + is_signal_frame;
    value &= stack->machine == EM_AARCH64 ? AARCH64_ADDRESS_MASK : UINT64_MAX;
    return value - 1 != pc || evaluator.cfa != sp ? value : 0;
}

/* Keeps a corrupt stack or wrong rules from passing data off as a return address. */
static bool is_code_address(const unwind_input_t *input, uint64_t address)
{
    uint64_t bias = 0;
    const module_file_t *file = input->find_module(address, &bias, input->data);

    return file != nullptr &&
           (file->elf == nullptr || module_file_get_code(file, address - bias, 1) != nullptr);
}

void unwind_stack(const unwind_input_t *input, GArray *callers)
{
    const stall_stack_t *stack = input->stack;
    registers_t registers = {.known_mask = stack->register_mask};
    uint64_t pc = stack->pc;

    if (stack->machine != EM_X86_64 && stack->machine != EM_AARCH64) {
        return;
    }
    memcpy(registers.values, stack->registers, sizeof(registers.values));
    set_register(&registers, get_sp_number(stack), stack->sp);
    if (stack->machine == EM_X86_64) {
        set_register(&registers, X86_64_RIP, pc);
    }
    for (unsigned i = 0; i < MAX_FRAME_COUNT; i++) {
        uint64_t return_address = unwind_frame(input, pc, &registers);

        pc = return_address - 1;
        if (return_address == 0 || !is_code_address(input, pc)) {
            return;
        }
        g_array_append_val(callers, return_address);
    }
}
