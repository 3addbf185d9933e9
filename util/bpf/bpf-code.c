#include "util/bpf/bpf-code.h"

static void emit(struct bpf_code *code, int opcode, u8 to, u8 from, int offset, s32 constant)
{
	vec_push(&code->instructions,
	         (struct bpf_insn){
			 .code = (u8)opcode, .dst_reg = to, .src_reg = from, .off = (int16_t)offset, .imm = constant });
}

int bpf_code__new_label(struct bpf_code *code)
{
	vec_push(&code->labels, -1);
	return (int)code->labels.count - 1;
}

void bpf_code__place(struct bpf_code *code, int label)
{
	code->labels.items[label] = (int)code->instructions.count;
}

void bpf_code__op(struct bpf_code *code, u8 operation, enum bpf_register to, s32 constant)
{
	emit(code, BPF_ALU64 | operation, to, 0, 0, constant);
}

void bpf_code__op_register(struct bpf_code *code, u8 operation, enum bpf_register to, enum bpf_register from)
{
	emit(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void bpf_code__address(struct bpf_code *code, enum bpf_register to, enum bpf_register base, s32 offset)
{
	bpf_code__op_register(code, BPF_MOV, to, base);
	bpf_code__op(code, BPF_ADD, to, offset);
}

static void emit_wide(struct bpf_code *code, enum bpf_register to, u8 meaning, u64 value)
{
	emit(code, BPF_DW | BPF_IMM, to, meaning, 0, (s32)value);
	emit(code, 0, 0, 0, 0, (s32)(value >> 32));
}

void bpf_code__map(struct bpf_code *code, enum bpf_register to, int map_fd)
{
	emit_wide(code, to, BPF_PSEUDO_MAP_FD, (u32)map_fd);
}

void bpf_code__constant(struct bpf_code *code, enum bpf_register to, u64 constant)
{
	emit_wide(code, to, 0, constant);
}

void bpf_code__load(struct bpf_code *code, u8 size, enum bpf_register to, enum bpf_register base, int offset)
{
	emit(code, BPF_LDX | BPF_MEM | size, to, base, offset, 0);
}

void bpf_code__store(struct bpf_code *code, u8 size, enum bpf_register base, int offset, enum bpf_register from)
{
	emit(code, BPF_STX | BPF_MEM | size, base, from, offset, 0);
}

void bpf_code__store_constant(struct bpf_code *code, u8 size, enum bpf_register base, int offset, s32 constant)
{
	emit(code, BPF_ST | BPF_MEM | size, base, 0, offset, constant);
}

void bpf_code__jump_if(struct bpf_code *code, enum bpf_register left, u8 condition, s32 right, int label)
{
	emit(code, BPF_JMP | condition, left, 0, label, right);
}

void bpf_code__jump_if_register(struct bpf_code *code, enum bpf_register left, u8 condition, enum bpf_register right,
                                int label)
{
	emit(code, BPF_JMP | condition | BPF_X, left, right, label, 0);
}

void bpf_code__jump(struct bpf_code *code, int label)
{
	bpf_code__jump_if(code, R0, BPF_JA, 0, label);
}

void bpf_code__call(struct bpf_code *code, enum bpf_func_id helper)
{
	emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void bpf_code__finish(struct bpf_code *code, s32 result)
{
	vec_for_each(instruction, &code->instructions) {
		const int next = (int)(instruction - code->instructions.items) + 1;

		if (BPF_CLASS(instruction->code) == BPF_JMP && BPF_OP(instruction->code) != BPF_CALL)
			instruction->off = (int16_t)(code->labels.items[instruction->off] - next);
	}
	bpf_code__op(code, BPF_MOV, R0, result);
	emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void bpf_code__free(struct bpf_code *code)
{
	vec_free(&code->instructions);
	vec_free(&code->labels);
}
