/* A small assembler for BPF, so that the build needs no compiler for it. */
#pragma once

#include <linux/bpf.h>

#include "util/base/vec.h"

/* R0 holds results, R1 to R5 arguments, R6 to R9 survive calls, and the stack lies below FP. */
enum bpf_register {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	FP
};

/* A zeroed one is empty. */
struct bpf_code {
	VEC(struct bpf_insn) instructions;
	int_vec labels; /* where each stands */
};

int bpf_code__new_label(struct bpf_code *code);
void bpf_code__place(struct bpf_code *code, int label);

/* `operation` is BPF_MOV, BPF_ADD and the like, on 64 bits. */
void bpf_code__op(struct bpf_code *code, u8 operation, enum bpf_register to, s32 constant);
void bpf_code__op_register(struct bpf_code *code, u8 operation, enum bpf_register to, enum bpf_register from);
void bpf_code__address(struct bpf_code *code, enum bpf_register to, enum bpf_register base, s32 offset);
void bpf_code__map(struct bpf_code *code, enum bpf_register to, int map_fd);
void bpf_code__constant(struct bpf_code *code, enum bpf_register to, u64 constant);

/* `size` is BPF_B, BPF_H, BPF_W or BPF_DW. */
void bpf_code__load(struct bpf_code *code, u8 size, enum bpf_register to, enum bpf_register base, int offset);
void bpf_code__store(struct bpf_code *code, u8 size, enum bpf_register base, int offset, enum bpf_register from);
void bpf_code__store_constant(struct bpf_code *code, u8 size, enum bpf_register base, int offset, s32 constant);

/* `condition` is BPF_JEQ, BPF_JGT and the like. */
void bpf_code__jump_if(struct bpf_code *code, enum bpf_register left, u8 condition, s32 right, int label);
void bpf_code__jump_if_register(struct bpf_code *code, enum bpf_register left, u8 condition, enum bpf_register right,
                                int label);
void bpf_code__jump(struct bpf_code *code, int label);
void bpf_code__call(struct bpf_code *code, enum bpf_func_id helper);

/* Appends a return, and points the jumps at their labels. */
void bpf_code__finish(struct bpf_code *code, s32 result);
void bpf_code__free(struct bpf_code *code);
