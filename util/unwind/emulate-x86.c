/* What x86 instructions do to the stack and to the registers that a caller relies on. */
#include "util/unwind/emulation.h"
#include "util/unwind/x86-decode.h"

#define CODE_MATCHES(image, offset, text) code_matches(image, offset, text, sizeof(text) - 1)

/* Opcode extensions. */
enum {
	GROUP1_ADD = 0,
	GROUP1_SUB = 5,
	GROUP1_CMP = 7
};
enum {
	GROUP5_CALL = 2,
	GROUP5_JUMP = 4,
	GROUP5_PUSH = 6
};

static struct symbolic_value *register_of(struct emulation *run, u8 number)
{
	static const u8 dwarf_numbers_64[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return &run->registers[run->abi->word_size == 8 && number < 8 ? dwarf_numbers_64[number] : number];
}

static void push(struct emulation *run, struct symbolic_value value)
{
	struct symbolic_value *sp = &run->registers[run->abi->stack_pointer];

	*sp = term__plus(*sp, -run->abi->word_size);
	emulation__store(run, *sp, value);
}

static struct symbolic_value pop(struct emulation *run)
{
	struct symbolic_value *sp = &run->registers[run->abi->stack_pointer];
	const struct symbolic_value value = emulation__load(run, *sp);

	run->popped_record |= sp->kind == TERM_SUM && sp->base == run->abi->frame_pointer && !sp->offset;
	*sp = term__plus(*sp, run->abi->word_size);
	return value;
}

static enum flow do_return(struct emulation *run)
{
	run->registers[run->abi->return_address] = pop(run);
	return FLOW_RETURN;
}

static struct symbolic_value address_of(struct emulation *run, const struct x86_instruction *instruction)
{
	if (instruction->rm == X86_NO_BASE || !instruction->in_memory)
		return (struct symbolic_value){ 0 };
	return term__plus(*register_of(run, instruction->rm), instruction->displacement);
}

static struct symbolic_value read_rm(struct emulation *run, const struct x86_instruction *instruction)
{
	return instruction->in_memory ? emulation__load(run, address_of(run, instruction))
	                              : *register_of(run, instruction->rm);
}

static void write_rm(struct emulation *run, const struct x86_instruction *instruction, struct symbolic_value value)
{
	if (!instruction->is_full_width)
		value = (struct symbolic_value){ 0 };
	if (!instruction->in_memory)
		*register_of(run, instruction->rm) = value;
	else if (value.kind != TERM_UNKNOWN &&
	         (BIT(value.base) & (run->abi->callee_saved | BIT(run->abi->stack_pointer))))
		emulation__store(run, address_of(run, instruction), value);
}

static void write_reg(struct emulation *run, const struct x86_instruction *instruction, struct symbolic_value value)
{
	*register_of(run, instruction->reg) = instruction->is_full_width ? value : (struct symbolic_value){ 0 };
}

/* A jump through the GOT is a tail call. Any other indirect jump may stay in the function. */
static enum flow jump_indirectly(struct emulation *run, const struct x86_instruction *instruction, u64 start)
{
	const bool is_32_bit = run->abi->word_size == 4;

	if (run->is_generated)
		return FLOW_LOST;

	/* A PLT's header has pushed two words for the dynamic loader, the second just now. */
	if (CODE_MATCHES(run->image, start - 6, "\xff\x35") ||
	    (is_32_bit &&
	     (CODE_MATCHES(run->image, start - 6, "\xff\xb3") || CODE_MATCHES(run->image, start - 2, "\xff\x31")))) {
		pop(run);
		pop(run);
	} else if (!instruction->is_absolute && !(is_32_bit && instruction->in_memory && instruction->rm == 3)) {
		return FLOW_LOST;
	}
	return do_return(run);
}

/* Forgets the register that an instruction overwrites. Those left out never write the stack or frame pointer. */
static void forget_result(struct emulation *run, const struct x86_instruction *instruction)
{
	const struct symbolic_value unknown = { 0 };
	const u16 opcode = instruction->opcode;

	switch (opcode) {
	case 0x00 ... 0x37: /* arithmetic, without cmp */
		if ((opcode & 7) == 1)
			write_rm(run, instruction, unknown);
		else if ((opcode & 7) == 3)
			write_reg(run, instruction, unknown);
		break;
	case 0x40 ... 0x4f: /* inc, dec */
	case 0x91 ... 0x97: /* xchg */
	case 0xb8 ... 0xbf: /* mov */
		*register_of(run, instruction->opcode_register) = unknown;
		break;
	case 0x87: /* xchg */
		write_rm(run, instruction, unknown);
		write_reg(run, instruction, unknown);
		break;
	case 0x63: /* movsxd */
	case 0x69: /* imul */
	case 0x6b:
	case X86_TWO_BYTE + 0x40 ... X86_TWO_BYTE + 0x4f: /* cmov */
	case X86_TWO_BYTE + 0xaf:                         /* imul */
	case X86_TWO_BYTE + 0xb6 ... X86_TWO_BYTE + 0xb8: /* movzx, popcnt */
	case X86_TWO_BYTE + 0xbc ... X86_TWO_BYTE + 0xbf: /* bsf, bsr, movsx */
		write_reg(run, instruction, unknown);
		break;
	case 0xc1: /* shifts */
	case 0xd1:
	case 0xd3:
	case 0xc7:                /* mov */
	case X86_TWO_BYTE + 0x7e: /* movq */
		write_rm(run, instruction, unknown);
		break;
	default:
		break;
	}
}

static void move_data(struct emulation *run, const struct x86_instruction *instruction)
{
	const struct unwind_abi *abi = run->abi;
	const u8 extension = instruction->reg & 7;

	switch (instruction->opcode) {
	case 0x50 ... 0x57:
		push(run, *register_of(run, instruction->opcode_register));
		break;
	case 0x58 ... 0x5f:
		*register_of(run, instruction->opcode_register) = pop(run);
		break;
	case 0x68: /* push an immediate, or the flags */
	case 0x6a:
	case 0x9c:
		push(run, (struct symbolic_value){ 0 });
		break;
	case 0x8f: /* pop to memory, or to the flags */
	case 0x9d:
		pop(run);
		break;
	case 0x81:
	case 0x83:
		if (extension == GROUP1_ADD || extension == GROUP1_SUB)
			write_rm(run, instruction,
			         term__plus(read_rm(run, instruction), extension == GROUP1_ADD
			                                                       ? instruction->immediate
			                                                       : -instruction->immediate));
		else if (extension != GROUP1_CMP)
			write_rm(run, instruction, (struct symbolic_value){ 0 });
		break;
	case 0x89:
		write_rm(run, instruction, *register_of(run, instruction->reg));
		break;
	case 0x8b:
		write_reg(run, instruction, read_rm(run, instruction));
		break;
	case 0x8d: /* lea */
		write_reg(run, instruction, address_of(run, instruction));
		break;
	case 0xc9: /* leave */
		run->registers[abi->stack_pointer] = run->registers[abi->frame_pointer];
		run->registers[abi->frame_pointer] = pop(run);
		break;
	default:
		forget_result(run, instruction);
	}
}

static enum flow execute(struct emulation *run, u64 *target)
{
	const u64 start = run->offset;
	struct cursor code = code_at(run->image, start);
	struct x86_instruction instruction;

	if (!x86_decode(&code, run->abi->word_size == 8, &instruction))
		return FLOW_LOST;
	run->offset = (u64)(code.at - run->image->bytes);
	*target = run->offset + (u64)instruction.immediate;
	switch (instruction.opcode) {
	case 0xc2:
	case 0xc3:
		return do_return(run);
	case 0xe8:
		if (instruction.immediate)
			return FLOW_CALL;

		/* A call of the next instruction is how 32-bit code reads its own address. */
		push(run, (struct symbolic_value){ 0 });
		return FLOW_NEXT;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case X86_TWO_BYTE + 0x80 ... X86_TWO_BYTE + 0x8f:
		return FLOW_BRANCH;
	case 0xff:
		if ((instruction.reg & 7) == GROUP5_JUMP)
			return jump_indirectly(run, &instruction, start);
		if ((instruction.reg & 7) == GROUP5_PUSH)
			push(run, read_rm(run, &instruction));
		return (instruction.reg & 7) == GROUP5_CALL ? FLOW_CALL : FLOW_NEXT;
	default:
		move_data(run, &instruction);
		return FLOW_NEXT;
	}
}

static u64 called_address(const struct elf_file *image, u64 offset, u64 address)
{
	struct cursor code = code_at(image, offset - 5);

	return cursor__u8(&code) == 0xe8 ? address + (u64)(s64)(s32)cursor__u32(&code) : 0;
}

static bool ends_with_indirect_call(const struct elf_file *image, u64 offset)
{
	/* Prefixes do not matter here. */
	static const u8 lengths[] = { 2, 3, 6, 4, 7 };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct cursor rest = code_at(image, offset - lengths[i]), code = cursor__split(&rest, lengths[i]);
		struct x86_instruction instruction;

		if (code.failed || !code.at || *code.at != 0xff)
			continue;
		if (x86_decode(&code, false, &instruction) && !cursor__left(&code) && instruction.reg == GROUP5_CALL)
			return true;
	}
	return false;
}

/* clone's system call, `xor %ebp, %ebp` for the outermost frame, the call, and the system call that ends the thread. */
static bool starts_thread(const struct elf_file *image, u64 offset)
{
	const char *enter = image->header.e_machine == EM_386 ? "\xcd\x80" : "\x0f\x05";
	const struct cursor around = elf_file__bytes(image, offset - 24, 24 + 16);
	const u8 *clone = around.failed ? NULL : memmem(around.at, 24, enter, 2);

	return clone && memmem(clone, (size_t)(around.at + 24 - clone), "\x31\xed", 2) &&
	       memmem(around.at + 24, 16, enter, 2);
}

/* `mov $15, %rax; syscall`, with a ucontext_t on top of the stack. Only glibc gives this code CFI. */
static bool signal_return_row(const struct elf_file *image, u64 offset, struct cfi_row *row)
{
	static const char code[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
	static const u8 saved_registers[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	const s32 first_register_at = 40;

	if (!CODE_MATCHES(image, offset, code) && !CODE_MATCHES(image, offset - 7, code))
		return false;
	*row = (struct cfi_row){
		.cfa = { .kind = CFI_IS_REGISTER,
		         .source = unwind_abi_x86_64.stack_pointer,
		         .offset = first_register_at },
		.count = ARRAY_SIZE(saved_registers),
		.return_register = unwind_abi_x86_64.return_address,
		.is_signal_frame = true,
	};
	for (u32 i = 0; i < row->count; i++)
		row->rules[i] =
			(struct cfi_rule){ .number = saved_registers[i], .kind = CFI_AT_OFFSET, .offset = (s32)i * 8 };
	return true;
}

const struct instruction_set instructions_x86_64 = { execute, ends_with_indirect_call, called_address, starts_thread,
	                                             signal_return_row };
const struct instruction_set instructions_i386 = { execute, ends_with_indirect_call, called_address, starts_thread,
	                                           NULL };
