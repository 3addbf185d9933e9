#include "util/runtime/memory.h"

#include <limits.h>
#include <sys/uio.h>

#include "util/sys/procfs.h"

#define LARGEST_KEPT_READ (4 * MEMORY_BLOCK_SIZE)

static const struct memory_block *block_at(struct process_memory *memory, u64 address)
{
	union hashmap_value *place = hashmap__slot(&memory->places, address, 0);

	if (!place->number) {
		struct memory_block *block = vec_extend(&memory->blocks);

		place->number = memory->blocks.count;
		block->address = address;
		block->is_readable =
			procfs__read_memory(memory->pid, address, block->bytes, MEMORY_BLOCK_SIZE) == MEMORY_BLOCK_SIZE;
	}
	memory->blocks.items[place->number - 1].was_used = true;
	return &memory->blocks.items[place->number - 1];
}

bool process_memory__read(struct process_memory *memory, u64 address, void *to, size_t size)
{
	if (size > LARGEST_KEPT_READ)
		return procfs__read_memory(memory->pid, address, to, size) == size;
	for (size_t part; size; size -= part, address += part) {
		const size_t skipped = address % MEMORY_BLOCK_SIZE;
		const struct memory_block *block = block_at(memory, address - skipped);

		if (!block->is_readable)
			return false;
		part = MIN(size, MEMORY_BLOCK_SIZE - skipped);
		to = mempcpy(to, block->bytes + skipped, part);
	}
	return true;
}

/* The runtimes are known only on little-endian machines. */
u64 process_memory__number(struct process_memory *memory, u64 address, size_t size)
{
	u64 value = 0;

	return process_memory__read(memory, address, &value, size) ? value : 0;
}

void process_memory__string(struct process_memory *memory, u64 address, char *text, size_t size)
{
	size_t length = 0;

	while (length + 1 < size && (text[length] = (char)process_memory__number(memory, address + length, 1)))
		length++;
	text[length] = '\0';
}

void process_memory__refresh(struct process_memory *memory)
{
	struct iovec local[IOV_MAX], remote[IOV_MAX];

	vec_keep_if(block, &memory->blocks, block->was_used && block->is_readable);

	const size_t count = MIN(memory->blocks.count, (size_t)IOV_MAX);

	for (size_t i = 0; i < count; i++) {
		local[i] = (struct iovec){ memory->blocks.items[i].bytes, MEMORY_BLOCK_SIZE };
		remote[i] = (struct iovec){ (void *)(uintptr_t)memory->blocks.items[i].address, MEMORY_BLOCK_SIZE };
	}

	/* It stops at a block that is gone. */
	const ssize_t got = count ? process_vm_readv(memory->pid, local, count, remote, count, 0) : 0;

	memory->blocks.count = (size_t)MAX(got, 0) / MEMORY_BLOCK_SIZE;
	hashmap__free(&memory->places);
	for (size_t i = 0; i < memory->blocks.count; i++) {
		memory->blocks.items[i].was_used = false;
		hashmap__slot(&memory->places, memory->blocks.items[i].address, 0)->number = i + 1;
	}
}

void process_memory__clear(struct process_memory *memory)
{
	memory->blocks.count = 0;
	hashmap__free(&memory->places);
}

void process_memory__free(struct process_memory *memory)
{
	hashmap__free(&memory->places);
	vec_free(&memory->blocks);
}
