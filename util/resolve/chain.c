/*
 * Turns what a sample holds about its stack into a list of addresses.
 *
 * In a stored chain, the entry after a context marker is the exact address where that context was interrupted, and
 * the others are return addresses. A chain that ends in markers was cut, and their number says why.
 */
#include "util/resolve/resolver.h"

static u8 cpumode_of_marker(u64 marker)
{
	switch (marker) {
	case (u64)PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case (u64)PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case (u64)PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case (u64)PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case (u64)PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static void append_stored(struct resolver *resolver, const unaligned_u64 *ips, size_t length, u8 cpumode)
{
	vec_reserve(&resolver->chain, resolver->chain.count + length + 1);

	struct chain_entry *next = resolver->chain.items + resolver->chain.count;
	const bool callers_return = !resolver->header->is_simpleperf;
	bool is_return = false;

	for (size_t i = 0; i < length; i++) {
		const u64 ip = ips[i];

		if (unlikely(is_context_marker(ip))) {
			cpumode = cpumode_of_marker(ip);
			is_return = false;

			/* A deferred part that never came, or garbage. */
			if (cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN && ip != (u64)PERF_CONTEXT_GUEST)
				break;
			continue;
		}
		*next++ = (struct chain_entry){ .ip = ip, .cpumode = cpumode, .is_return = is_return };
		is_return = callers_return;
	}
	resolver->chain.count = (size_t)(next - resolver->chain.items);
}

/* In call-stack mode the last branch record holds the calls that have not returned yet. */
static void append_branch_calls(struct resolver *resolver, const struct sample *sample)
{
	const size_t first_user = sample__kernel_entries(sample) + 1;

	/* The last call's target may be a PLT stub, or a function that has since jumped elsewhere. */
	const u64 leaf = first_user < sample->chain_length ? sample->chain[first_user] : sample->branches[0].to;

	vec_push(&resolver->chain, (struct chain_entry){ .ip = leaf, .cpumode = PERF_RECORD_MISC_USER });
	for (u32 i = 0; i < sample->branch_count; i++)
		vec_push(&resolver->chain,
		         (struct chain_entry){ .ip = sample->branches[i].from, .cpumode = PERF_RECORD_MISC_USER });
}

/* As upstream shows them, callers that are found here are the calls themselves, not their return addresses. */
static enum unwind_end append_walk(struct resolver *resolver, const struct task_view *task, const struct sample *sample)
{
	const struct unwound_stack stack = unwinder__walk(resolver__unwinder(resolver), task, sample);

	vec_reserve(&resolver->chain, resolver->chain.count + stack.length + 1);

	struct chain_entry *next = resolver->chain.items + resolver->chain.count;

	for (const struct chain_entry *entry = stack.entries; entry < stack.entries + stack.length; entry++)
		*next++ = (struct chain_entry){ entry->ip - entry->is_return, entry->cpumode, false,
			                        entry->stack_offset };
	resolver->chain.count += stack.length;
	return stack.end;
}

static u32 kernel_limit(const struct evsel *evsel)
{
	return evsel->attr.sample_max_stack ?: (u32)PERF_MAX_STACK_DEPTH;
}

struct call_chain resolver__chain(struct resolver *resolver, const struct task_view *task, const struct evsel *evsel,
                                  const struct sample *sample)
{
	const size_t limit = resolver->options.max_stack ? (size_t)resolver->options.max_stack : UINT32_MAX;
	struct call_chain chain = { 0 };

	resolver->chain.count = 0;
	if (sample->user_regs.abi && !(evsel->attr.sample_type & PERF_SAMPLE_STACK_USER))
		sample = unwinder__mend_chain(resolver__unwinder(resolver), task, sample);
	if (sample->branch_count && (evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
		append_stored(resolver, sample->chain, sample__kernel_entries(sample), sample->cpumode);
		append_branch_calls(resolver, sample);
	} else if (sample->user_regs.abi && (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) && !sample->is_unwound) {
		append_stored(resolver, sample->chain, sample__kernel_entries(sample), sample->cpumode);
		chain.is_checked = true;
		chain.end = append_walk(resolver, task, sample);
	} else {
		append_stored(resolver, sample->chain, sample->chain_length, sample->cpumode);
		chain.is_checked = (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) && sample->chain_length;
		while (chain.is_checked && chain.end < MIN(UNWIND_END_COUNT - 1U, sample->chain_length) &&
		       sample->chain[sample->chain_length - 1 - chain.end] == (u64)PERF_CONTEXT_USER)
			chain.end++;
	}
	chain.entries = resolver->chain.items;
	chain.length = (u32)MIN(resolver->chain.count, limit);
	chain.is_cut = chain.end != UNWIND_WHOLE || chain.length < resolver->chain.count ||
	               (!chain.is_checked && chain.length == kernel_limit(evsel));
	return chain;
}

u32 resolver__longest_plain_chain(const struct resolver *resolver, const struct evsel *evsel)
{
	const u32 limit = resolver->options.max_stack ? (u32)resolver->options.max_stack : UINT16_MAX;

	if (resolver->header->is_simpleperf || (evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return 0;
	return MIN(limit, evsel->attr.sample_type & PERF_SAMPLE_STACK_USER ? limit : kernel_limit(evsel)) - 1;
}
