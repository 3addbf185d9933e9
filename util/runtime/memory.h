/* Reads a running process's memory in blocks, and keeps them. What is there is input like any other. */
#pragma once

#include <sys/types.h>

#include "util/base/hashmap.h"
#include "util/base/vec.h"

#define MEMORY_BLOCK_SIZE 512

struct memory_block {
	u64 address;
	bool is_readable, was_used;
	u8 bytes[MEMORY_BLOCK_SIZE];
};

/* A zeroed one with a pid is empty. */
struct process_memory {
	pid_t pid;
	struct hashmap places; /* of blocks, plus one */
	VEC(struct memory_block) blocks;
};

bool process_memory__read(struct process_memory *memory, u64 address, void *to, size_t size);

/* A number of up to eight bytes; zero if it cannot be read. */
u64 process_memory__number(struct process_memory *memory, u64 address, size_t size);

/* Cut to fit, and empty if it cannot be read. */
void process_memory__string(struct process_memory *memory, u64 address, char *text, size_t size);

/* Reads anew, in one system call, the blocks that were used since the last time. Drops the others. */
void process_memory__refresh(struct process_memory *memory);
void process_memory__clear(struct process_memory *memory);
void process_memory__free(struct process_memory *memory);
