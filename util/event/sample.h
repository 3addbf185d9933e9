/* Decodes PERF_RECORD_SAMPLE, and the sample_id fields that end other records. Arrays point into the record. */
#pragma once

#include "util/event/evlist.h"

/* A record's size is 16 bits. */
#define LARGEST_STACK_COPY 65528

/* In a call chain: the user part follows in a CALLCHAIN_DEFERRED record, whose cookie is the next entry. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

static inline bool is_context_marker(u64 entry)
{
	return entry >= (u64)PERF_CONTEXT_MAX;
}

struct branch {
	u64 from, to;
	u64 mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1, cycles : 16, type : 4, speculation : 2,
		new_type : 4, privilege : 3, reserved : 31;
} PACKED;

struct sample_regs {
	u64 abi; /* PERF_SAMPLE_REGS_ABI_NONE when there are no values */
	u64 mask;
	const unaligned_u64 *values;
};

struct counter_value {
	u64 value, id;
};

/* Absent fields are zero, except that pid, tid and cpu are -1 and the period is the attr's. */
struct sample {
	u64 ip, time, addr, id, period;
	s32 pid, tid, cpu;
	u16 misc;
	u8 cpumode;
	bool is_unwound; /* its chain has the user part, though it still has its registers and its stack */

	u32 chain_length, raw_size, branch_count, counter_count;
	const unaligned_u64 *chain;
	const u8 *raw;
	const struct branch *branches;
	const unaligned_u64 *counters; /* see sample__counter() */

	struct sample_regs user_regs, interrupt_regs;
	const u8 *stack;
	u32 stack_size;     /* the bytes that the kernel copied */
	u32 stack_capacity; /* the bytes that the record has room for */
	u32 stack_wanted;   /* the bytes that the event asks for */

	/* Offsets in the record, for rewriting it: the chain's count, the registers' ABI, the end of the stack. */
	u16 chain_offset, user_regs_offset, stack_end_offset;

	u16 instruction_latency, retire_latency;
	u64 weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
};

/* Both fail when the record is too short for its fields. */
bool sample__parse(struct sample *sample, const struct evsel *evsel, const struct record *record);
bool sample__parse_trailer(struct sample *sample, const struct evsel *evsel, const struct record *record);

/* Appends the sample_id fields for a record that perf itself makes. */
void sample__put_trailer(const struct sample *sample, const struct evsel *evsel, struct outbuf *out);

/* One of the values of PERF_SAMPLE_READ. */
struct counter_value sample__counter(const struct sample *sample, const struct evsel *evsel, u32 index);

/* The entries of the call chain that come before its user part, markers included. */
static inline u32 sample__kernel_entries(const struct sample *sample)
{
	u32 count = 0;

	while (count < sample->chain_length && sample->chain[count] != (u64)PERF_CONTEXT_USER)
		count++;
	return count;
}

static inline bool sample_regs__get(const struct sample_regs *regs, unsigned int number, u64 *value)
{
	if (!regs->abi || number >= 64 || !(regs->mask & BIT(number)))
		return false;
	*value = regs->values[__builtin_popcountll(regs->mask & (BIT(number) - 1))];
	return true;
}

/* Brings the body of a record from the other byte order into ours. Its header is ours already. */
void record__swap_body(struct record *record, const struct evlist *evlist);
