#include "util/profile/memory-keys.h"

#include "util/event/data-source.h"

/* Above any physical address. */
#define IN_KERNEL BIT(63)

#define OF_SAMPLE(name, expression)                                                                                    \
	u64 name##_of_sample(const struct sample_source *source, UNUSED enum key_id key)                               \
	{                                                                                                              \
		return source->sample->expression;                                                                     \
	}

/* clang-format off */
OF_SAMPLE(weight, weight)
OF_SAMPLE(instruction_latency, instruction_latency)
OF_SAMPLE(retire_latency, retire_latency)
OF_SAMPLE(data_address, addr)
OF_SAMPLE(physical_address, phys_addr | (source->sample->addr & IN_KERNEL))
OF_SAMPLE(data_page_size, data_page_size)
OF_SAMPLE(code_page_size, code_page_size)
OF_SAMPLE(transaction, transaction)
/* clang-format on */

/* Each of these gives a place among the titles of its key. The last is "Other". */
static u64 find_part(u64 value, const u8 *parts, size_t count)
{
	const u8 *found = memchr(parts, (int)value, count);

	return found ? (u64)(found - parts) : count;
}

u64 operation_part(const struct sample_source *source, UNUSED enum key_id key)
{
	static const u8 parts[] = { PERF_MEM_OP_LOAD, PERF_MEM_OP_STORE, PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE,
		                    PERF_MEM_OP_PFETCH, PERF_MEM_OP_EXEC };

	return find_part(DATA_SOURCE(source->sample->data_src, OP, 5) & ~(u64)PERF_MEM_OP_NA, parts, sizeof(parts));
}

static enum memory_level serving_level(u64 data_src)
{
	return data_source__missed(data_src) ? LEVEL_UNKNOWN : data_source__level(data_src);
}

u64 cache_part(const struct sample_source *source, UNUSED enum key_id key)
{
	static const u8 parts[] = { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_L4, LEVEL_L1_BUFFER, LEVEL_L2_BUFFER };

	return find_part(serving_level(source->sample->data_src), parts, sizeof(parts));
}

u64 memory_part(const struct sample_source *source, UNUSED enum key_id key)
{
	static const u8 parts[] = {
		LEVEL_RAM, LEVEL_MEMORY_SIDE_CACHE, LEVEL_UNCACHED, LEVEL_CXL, LEVEL_IO, LEVEL_PMEM
	};

	return find_part(serving_level(source->sample->data_src), parts, sizeof(parts));
}

u64 tlb_part(const struct sample_source *source, UNUSED enum key_id key)
{
	static const u8 parts[] = { PERF_MEM_TLB_L1, PERF_MEM_TLB_L2, PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2,
		                    PERF_MEM_TLB_MISS };
	const u64 tlb = DATA_SOURCE(source->sample->data_src, TLB, 7);

	return find_part(tlb & (tlb & PERF_MEM_TLB_HIT ? PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2 : PERF_MEM_TLB_MISS), parts,
	                 sizeof(parts));
}

void format_physical_address(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value,
                             struct outbuf *out)
{
	outbuf__puts(out, value & IN_KERNEL ? "[k] " : "[.] ");
	format_bare_address(value & ~IN_KERNEL, out);
}

void format_page_size_key(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	format_page_size(value, out);
}

void format_transaction(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	/* PERF_TXN_ELISION and the bits after it. */
	static const char *const names[] = { "EL", "TX", "SYNC", "ASYNC", "RETRY", "CON", "CAP-WRITE", "CAP-READ" };
	const size_t start = out->size;

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (value & BIT(bit))
			outbuf__printf(out, "%s%s", out->size > start ? " " : "", names[bit]);
	}
	if (value && !(value & (PERF_TXN_SYNC | PERF_TXN_ASYNC)))
		outbuf__puts(out, out->size > start ? " NEITHER" : "NEITHER");
	if (value >> PERF_TXN_ABORT_SHIFT)
		outbuf__printf(out, " :%" PRIx64, value >> PERF_TXN_ABORT_SHIFT);
}
