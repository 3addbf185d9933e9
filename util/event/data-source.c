#include "util/event/data-source.h"

#include <linux/perf_event.h>

#define FIELD(value, name, bits) ((value) >> PERF_MEM_##name##_SHIFT & (BIT(bits) - 1))

struct named_bit {
	u64 bit;
	const char *name;
};

/* The names of the bits that are set, joined by " or "; "N/A" when there are none. */
static void format_bits(u64 value, const struct named_bit *bits, struct outbuf *out)
{
	const char *separator = "";

	for (; bits->name; bits++) {
		if (value & bits->bit) {
			outbuf__printf(out, "%s%s", separator, bits->name);
			separator = " or ";
		}
	}
	if (!*separator)
		outbuf__puts(out, "N/A");
}

static const char *numbered_level(u64 number)
{
	static const char *const names[16] = {
		[PERF_MEM_LVLNUM_L1] = "L1",
		[PERF_MEM_LVLNUM_L2] = "L2",
		[PERF_MEM_LVLNUM_L3] = "L3",
		[PERF_MEM_LVLNUM_L4] = "L4",
		[0x5] = "L2 MHB",
		[0x6] = "Memory-side Cache",
		[0x8] = "Uncached",
		[0x9] = "CXL",
		[0xa] = "I/O",
		[PERF_MEM_LVLNUM_ANY_CACHE] = "Any cache",
		[PERF_MEM_LVLNUM_LFB] = "LFB/MAB",
		[PERF_MEM_LVLNUM_RAM] = "RAM",
		[PERF_MEM_LVLNUM_PMEM] = "PMEM",
	};

	return names[number];
}

void data_source__format_level(u64 data_src, struct outbuf *out)
{
	static const struct named_bit levels[] = {
		{ PERF_MEM_LVL_L1, "L1" },
		{ PERF_MEM_LVL_LFB, "LFB/MAB" },
		{ PERF_MEM_LVL_L2, "L2" },
		{ PERF_MEM_LVL_L3, "L3" },
		{ PERF_MEM_LVL_LOC_RAM, "Local RAM" },
		{ PERF_MEM_LVL_REM_RAM1, "Remote RAM (1 hop)" },
		{ PERF_MEM_LVL_REM_RAM2, "Remote RAM (2 hops)" },
		{ PERF_MEM_LVL_REM_CCE1, "Remote Cache (1 hop)" },
		{ PERF_MEM_LVL_REM_CCE2, "Remote Cache (2 hops)" },
		{ PERF_MEM_LVL_IO, "I/O" },
		{ PERF_MEM_LVL_UNC, "Uncached" },
		{ 0 },
	};
	const u64 level = FIELD(data_src, LVL, 14);
	const char *numbered = numbered_level(FIELD(data_src, LVLNUM, 4));

	if (numbered)
		outbuf__printf(out, "%s%s", FIELD(data_src, REMOTE, 1) ? "Remote " : "", numbered);
	else
		format_bits(level, levels, out);
	if (numbered || level >= PERF_MEM_LVL_L1)
		outbuf__puts(out, level & PERF_MEM_LVL_MISS && !(level & PERF_MEM_LVL_HIT) ? " miss" : " hit");
}

void data_source__format_snoop(u64 data_src, struct outbuf *out)
{
	static const struct named_bit results[] = {
		{ PERF_MEM_SNOOP_NONE, "None" },
		{ PERF_MEM_SNOOP_HIT, "Hit" },
		{ PERF_MEM_SNOOP_MISS, "Miss" },
		{ PERF_MEM_SNOOP_HITM, "HitM" },
		{ BIT(5), "Fwd" },
		{ BIT(6), "Peer" },
		{ 0 },
	};

	format_bits(FIELD(data_src, SNOOP, 5) | FIELD(data_src, SNOOPX, 2) << 5, results, out);
}

void data_source__format_tlb(u64 data_src, struct outbuf *out)
{
	static const struct named_bit levels[] = {
		{ PERF_MEM_TLB_L1, "L1" },
		{ PERF_MEM_TLB_L2, "L2" },
		{ PERF_MEM_TLB_WK, "Walker" },
		{ PERF_MEM_TLB_OS, "Fault" },
		{ 0 },
	};
	const u64 tlb = FIELD(data_src, TLB, 7);

	format_bits(tlb, levels, out);
	outbuf__printf(out, "%s%s", tlb & PERF_MEM_TLB_HIT ? " hit" : "", tlb & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source__format_lock(u64 data_src, struct outbuf *out)
{
	const u64 lock = FIELD(data_src, LOCK, 2);

	outbuf__puts(out, lock & PERF_MEM_LOCK_NA ? "N/A" : lock & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
}

void data_source__format_blocked(u64 data_src, struct outbuf *out)
{
	static const struct named_bit causes[] = { { PERF_MEM_BLK_DATA, "Data" },
		                                   { PERF_MEM_BLK_ADDR, "Addr" },
		                                   { 0 } };

	outbuf__putc(out, ' ');
	format_bits(FIELD(data_src, BLK, 3), causes, out);
}

void format_page_size(u64 size, struct outbuf *out)
{
	const char *unit = "BKMG";

	for (; size >= KIB && unit[1]; unit++)
		size /= KIB;
	if (size)
		outbuf__printf(out, "%" PRIu64 "%c", size, *unit);
	else
		outbuf__puts(out, "N/A");
}

void data_source__format(u64 data_src, struct outbuf *out)
{
	static const struct named_bit operations[] = {
		{ PERF_MEM_OP_LOAD, "LOAD" },
		{ PERF_MEM_OP_STORE, "STORE" },
		{ PERF_MEM_OP_PFETCH, "PFETCH" },
		{ PERF_MEM_OP_EXEC, "EXEC" },
		{ 0 },
	};

	outbuf__puts(out, "|OP ");
	format_bits(FIELD(data_src, OP, 5), operations, out);
	outbuf__puts(out, "|LVL ");
	data_source__format_level(data_src, out);
	outbuf__puts(out, "|SNP ");
	data_source__format_snoop(data_src, out);
	outbuf__puts(out, "|TLB ");
	data_source__format_tlb(data_src, out);
	outbuf__puts(out, "|LCK ");
	data_source__format_lock(data_src, out);
	outbuf__puts(out, "|BLK ");
	data_source__format_blocked(data_src, out);
}
