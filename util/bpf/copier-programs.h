/* The copier's BPF programs, and the maps that they share. */
#pragma once

#include "util/bpf/bpf-code.h"
#include "util/bpf/copier.h"

enum copier_map {
	MAP_PLANS,    /* ABI * SYSCALL_LIMIT + number: struct copy_plan */
	MAP_SEEDS,    /* the ids of the threads that the target began with */
	MAP_FOLLOWED, /* the addresses of traced tasks, which mean the same in every pid namespace */
	MAP_UNREAD,   /* a task's address: the struct copier_call that has copies left to make */
	MAP_SCRATCH,  /* enum copier_program: struct copier_scratch, for each CPU */
	MAP_OUTPUT,
	MAP_COUNT,
};

enum copier_program {
	PROGRAM_ENTER,
	PROGRAM_RETRY,
	PROGRAM_RETURN,
	PROGRAM_FORK,
	PROGRAM_TASK_EXIT,
	PROGRAM_COUNT,
};

struct copier_call {
	u64 arguments[SYSCALL_ARGUMENTS];
	u32 plan, word_size;
};

struct copier_scratch {
	struct copier_call call;
	u64 missed;
	u8 copy[sizeof(struct copy) + LONGEST_COPY];
};

struct copier_setting {
	const struct syscall_arch *arch;
	int maps[MAP_COUNT];
	bool all_tasks;
	u64 namespace_device, namespace_inode; /* of our pid namespace; zero in the initial one */
};

void copier_program__assemble(enum copier_program program, const struct copier_setting *setting, struct bpf_code *code);
