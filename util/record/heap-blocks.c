#include "util/record/heap-blocks.h"

#include <sys/mman.h>

#include "util/record/heap-samples.h"

/* Where unloaded libraries are mapped anew, for the stacks that still lead into them. No program has code there. */
#define UNLOADED_CODE_START (UINT64_C(1) << 55)

#define MOST_NAMED_PROGRAMS 5

struct held_block {
	u64 bytes, allocated_at;
	const char *comm;
	s32 tid;
	struct record record; /* and its body */
};

struct heap_process {
	s32 pid;
	u32 threads;
	const char *unseen;    /* the program's name, until its library reports */
	struct hashmap blocks; /* by address */
	struct hashmap comms;  /* by tid */
	VEC(struct mmap2_record *) code;
	struct outbuf exit; /* the leader's record waits for the other threads, since upstream then forgets the maps */
};

void heap_blocks__init(struct heap_blocks *heap, const struct evlist *evlist, struct record_totals *totals)
{
	heap->totals = totals;
	evlist_for_each(evsel, evlist) {
		if (evsel__is_heap(evsel))
			*(evsel__is_heap_live(evsel) ? &heap->live : &heap->allocated) = evsel;
	}
}

static struct heap_process *process_of(struct heap_blocks *heap, s32 pid)
{
	union hashmap_value *slot = hashmap__slot(&heap->processes, (u32)pid, 0);

	return slot->pointer = slot->pointer
	                               ?: xmemdup(&(struct heap_process){ .pid = pid, .threads = 1 },
	                                          sizeof(struct heap_process));
}

static void heap_process__delete(struct heap_process *process)
{
	hashmap_for_each(entry, &process->blocks)
		free(entry->value.pointer);
	hashmap__free(&process->blocks);
	hashmap__free(&process->comms);
	vec_for_each(record, &process->code)
		free(*record);
	vec_free(&process->code);
	outbuf__free(&process->exit);
	free(process);
}

void heap_blocks__free(struct heap_blocks *heap)
{
	hashmap_for_each(entry, &heap->processes)
		heap_process__delete(entry->value.pointer);
	hashmap__free(&heap->processes);
	hashmap__free(&heap->threads);
	interner__free(&heap->comms);
	interner__free(&heap->unseen);
}

static void store_u64(char *at, u64 value)
{
	memcpy(at, &value, sizeof(value));
}

static void put_trailer(const struct heap_blocks *heap, s32 pid, s32 tid, size_t start)
{
	const struct sample trailer = { .pid = pid, .tid = tid, .time = heap->now, .id = heap->live->ids.items[0] };

	sample__put_trailer(&trailer, heap->live, heap->out);
	record__end(heap->out, start);
}

/* Readers forget a thread that has exited, so it is named again. If its id is in use, the process stands in for it. */
static s32 restate_thread(struct heap_blocks *heap, struct heap_process *process, const struct held_block *block)
{
	const s32 owner = (s32)hashmap__get(&heap->threads, (u32)block->tid, 0).number;

	if (owner || block->tid == process->pid || !block->comm)
		return !owner || owner == process->pid ? block->tid : process->pid;

	const size_t start = record__begin(heap->out, PERF_RECORD_COMM, 0);

	outbuf__put_u32(heap->out, (u32)process->pid);
	outbuf__put_u32(heap->out, (u32)block->tid);
	record__put_string(heap->out, start, block->comm);
	put_trailer(heap, process->pid, block->tid, start);
	return block->tid;
}

static void put_live_sample(struct heap_blocks *heap, struct heap_process *process, const struct held_block *block,
                            bool is_freed)
{
	const struct evsel *live = heap->live;
	const s32 tid = restate_thread(heap, process, block);
	const size_t start = heap->out->size;

	outbuf__put(heap->out, &block->record, block->record.size);
	store_u64(heap->out->data + start + live->id_offset, live->ids.items[0]);
	memcpy(heap->out->data + start + live->tid_offset + sizeof(u32), &tid, sizeof(tid));
	store_u64(heap->out->data + start + live->time_offset, heap->now);
	store_u64(heap->out->data + start + live->sample_min_size - sizeof(u64), is_freed ? 0 : block->bytes);
	heap->totals->count += !is_freed;
	heap->totals->first_time = heap->totals->first_time ?: heap->now;
	heap->totals->last_time = MAX(heap->totals->last_time, heap->now);
}

static void free_block(struct heap_blocks *heap, struct heap_process *process, u64 address)
{
	auto_free struct held_block *block = hashmap__get(&process->blocks, address, 0).pointer;

	if (!block)
		return;
	hashmap__remove(&process->blocks, address, 0);
	put_live_sample(heap, process, block, true);
	heap->used_bytes -= block->bytes;
}

void heap_blocks__add(struct heap_blocks *heap, const struct evsel *evsel, const struct record *record,
                      struct stack_verdict verdict)
{
	struct sample sample;

	sample__parse(&sample, evsel, record);

	const struct heap_block facts = evsel == heap->live ? heap_hit__block(&sample) : sample__heap_block(&sample);
	struct heap_process *process = process_of(heap, sample.pid);

	heap->now = MAX(heap->now, sample.time);
	process->unseen = NULL;
	free_block(heap, process, facts.address);
	if (evsel == heap->live)
		return;

	struct held_block *block = xmalloc(sizeof(*block) + record->size);

	*block = (struct held_block){ .bytes = facts.bytes,
		                      .allocated_at = sample.time,
		                      .comm = hashmap__get(&process->comms, (u32)sample.tid, 0).pointer,
		                      .tid = sample.tid };
	memcpy((u8 *)block + offsetof(struct held_block, record), record, record->size);
	hashmap__slot(&process->blocks, facts.address, 0)->pointer = block;
	outbuf__put(heap->out, record, record->size);
	record_totals__add_sample(heap->totals, sample.time, verdict, evsel);
	heap->allocated_bytes += facts.bytes;
	heap->used_bytes += facts.bytes;
	if (heap->used_bytes > heap->peak_bytes) {
		heap->peak_bytes = heap->used_bytes;
		heap->peak_time = sample.time;
	}
}

static int compare_ages(const void *a, const void *b)
{
	return COMPARE((*(struct held_block *const *)a)->allocated_at, (*(struct held_block *const *)b)->allocated_at);
}

/* Returns their bytes. */
static u64 put_blocks(struct heap_blocks *heap, struct heap_process *process, bool are_freed)
{
	auto_vec VEC(struct held_block *) blocks = { 0 };
	u64 bytes = 0;

	hashmap_for_each(entry, &process->blocks)
		vec_push(&blocks, entry->value.pointer);
	vec_sort(&blocks, compare_ages);
	vec_for_each(block, &blocks) {
		put_live_sample(heap, process, *block, are_freed);
		bytes += (*block)->bytes;
	}
	if (process->unseen)
		interner__string(&heap->unseen, process->unseen);
	return bytes;
}

/* What an exec discards has not leaked. */
static void end_program(struct heap_blocks *heap, struct heap_process *process, bool by_exec)
{
	const u64 bytes = put_blocks(heap, process, by_exec);

	heap->used_bytes -= bytes;
	heap->leaked_bytes += by_exec ? 0 : bytes;
	if (process->exit.size && !by_exec) {
		const size_t start = heap->out->size;

		outbuf__put(heap->out, process->exit.data, sizeof(struct task_record));
		put_trailer(heap, process->pid, process->pid, start);
	}
	hashmap__remove(&heap->processes, (u32)process->pid, 0);
	heap_process__delete(process);
}

static void name_thread(struct heap_blocks *heap, u32 pid, u32 tid, const char *comm)
{
	struct heap_process *process = process_of(heap, (s32)pid);

	hashmap__slot(&heap->threads, tid, 0)->number = pid;
	if (comm)
		hashmap__slot(&process->comms, tid, 0)->pointer = (void *)comm;
}

static void follow_comm(struct heap_blocks *heap, const struct comm_record *record)
{
	const char *comm = interner__string(&heap->comms, record->comm);

	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		end_program(heap, process_of(heap, (s32)record->pid), true);
		process_of(heap, (s32)record->pid)->unseen = comm;
	}
	name_thread(heap, record->pid, record->tid, comm);
}

static void follow_fork(struct heap_blocks *heap, const struct task_record *record)
{
	struct heap_process *parent = process_of(heap, (s32)record->ppid), *child = process_of(heap, (s32)record->pid);

	name_thread(heap, record->pid, record->tid, hashmap__get(&parent->comms, record->ptid, 0).pointer);
	if (child == parent) {
		child->threads++;
		return;
	}
	vec_for_each(code, &parent->code)
		vec_push(&child->code, xmemdup(*code, (*code)->header.size));
}

/* Returns whether the record is still to be written. */
static bool follow_exit(struct heap_blocks *heap, const struct task_record *record)
{
	struct heap_process *process = process_of(heap, (s32)record->pid);
	const bool leads = record->tid == record->pid;

	if (leads)
		outbuf__put(&process->exit, record, sizeof(*record));
	hashmap__remove(&process->comms, record->tid, 0);
	if (!--process->threads)
		end_program(heap, process, false);
	hashmap__remove(&heap->threads, record->tid, 0);
	return !leads;
}

static bool move_address(char *at, const struct mmap2_record *from, u64 to)
{
	const u64 offset = load_u64(at) - from->start;

	if (offset < from->length)
		store_u64(at, to + offset);
	return offset < from->length;
}

/* Its blocks are written later, when their addresses would mean the file that has taken its place. */
static void move_unloaded_code(struct heap_blocks *heap, struct heap_process *process, struct mmap2_record *code,
                               u16 trailer_size)
{
	const u64 start = UNLOADED_CODE_START + heap->moved_bytes;
	bool is_used = false;
	struct sample sample;

	hashmap_for_each(entry, &process->blocks) {
		struct record *record = &((struct held_block *)entry->value.pointer)->record;

		sample__parse(&sample, heap->live, record);
		is_used |= move_address((char *)record + heap->live->ip_offset, code, start);
		for (u32 i = 0; i < sample.chain_length; i++)
			is_used |= move_address((char *)&sample.chain[i], code, start);
	}
	if (!is_used)
		return;

	const size_t at = heap->out->size;

	heap->moved_bytes += code->length;
	code->start = start;
	outbuf__put(heap->out, code, code->header.size - trailer_size);
	put_trailer(heap, process->pid, process->pid, at);
}

static void follow_mapping(struct heap_blocks *heap, const struct evsel *evsel, const struct mmap2_record *record)
{
	struct heap_process *process = process_of(heap, (s32)record->pid);

	vec_for_each(code, &process->code) {
		if ((*code)->start < record->start + record->length &&
		    record->start < (*code)->start + (*code)->length) {
			(*code)->pid = (*code)->tid = record->pid;
			move_unloaded_code(heap, process, *code, evsel->trailer_size);
			free(*code);
			*code = NULL;
		}
	}
	vec_keep_if(code, &process->code, *code);
	if ((record->prot & PROT_EXEC) && record->path[0] == '/' && record->path[1] != '/')
		vec_push(&process->code, xmemdup(record, record->header.size));
}

void heap_blocks__follow(struct heap_blocks *heap, const struct evsel *evsel, const struct record *record)
{
	struct sample trailer;

	if (evsel && sample__parse_trailer(&trailer, evsel, record))
		heap->now = MAX(heap->now, trailer.time);
	if (record->type == PERF_RECORD_COMM)
		follow_comm(heap, (const void *)record);
	else if (record->type == PERF_RECORD_FORK)
		follow_fork(heap, (const void *)record);
	else if (record->type == PERF_RECORD_MMAP2 && evsel && record__cpumode(record) == PERF_RECORD_MISC_USER)
		follow_mapping(heap, evsel, (const void *)record);
	if (record->type != PERF_RECORD_EXIT || follow_exit(heap, (const void *)record))
		outbuf__put(heap->out, record, record->size);
}

void heap_blocks__end_file(struct heap_blocks *heap)
{
	hashmap_for_each(entry, &heap->processes)
		put_blocks(heap, entry->value.pointer, false);
}

void heap_blocks__print_summary(const struct heap_blocks *heap)
{
	auto_outbuf struct outbuf text = { 0 };
	const size_t unseen = heap->unseen.values.count;

	outbuf__put_time(&text, heap->peak_time, 0, true);
	if (heap->peak_bytes)
		pr_info("[ perf record: %.3f MB allocated, %.3f MB not freed, at most %.3f MB in use (--time %s) ]",
		        (double)heap->allocated_bytes / MIB, (double)(heap->leaked_bytes + heap->used_bytes) / MIB,
		        (double)heap->peak_bytes / MIB, outbuf__string(&text));
	text.size = 0;
	for (u32 i = 0; i < MIN(unseen, (size_t)MOST_NAMED_PROGRAMS); i++)
		outbuf__put_name_between(&text, i ? ", " : "", interner__bytes(&heap->unseen, i), "");
	if (unseen)
		pr_warning("--heap did not see what these programs allocated: %s%s. Such a program is static, has an "
		           "allocator built in, or was started without LD_PRELOAD.",
		           outbuf__string(&text), unseen > MOST_NAMED_PROGRAMS ? " and more" : "");
}
