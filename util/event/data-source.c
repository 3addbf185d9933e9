#include "util/event/data-source.h"

#define REMOTE_RAM_BITS (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)
#define REMOTE_CACHE_BITS (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)

/* Sandy Bridge numbers remote RAM as L3, so the bits come first. */
enum memory_level data_source__level(u64 data_src)
{
	static const struct {
		u16 bits;
		enum memory_level level;
	} levels[] = {
		{ PERF_MEM_LVL_L1, LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, LEVEL_L1_BUFFER },
		{ PERF_MEM_LVL_L2, LEVEL_L2 },
		{ PERF_MEM_LVL_L3, LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM | REMOTE_RAM_BITS, LEVEL_RAM },
		{ REMOTE_CACHE_BITS, LEVEL_ANY_CACHE },
		{ PERF_MEM_LVL_IO, LEVEL_IO },
		{ PERF_MEM_LVL_UNC, LEVEL_UNCACHED },
	};
	const u64 number = DATA_SOURCE(data_src, LVLNUM, 4);

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (DATA_SOURCE(data_src, LVL, 14) & levels[i].bits)
			return levels[i].level;
	}
	return number == PERF_MEM_LVLNUM_NA ? LEVEL_UNKNOWN : (enum memory_level)number;
}

/* Before Zen 4, IBS gives the bits of both L3 and a remote cache for any cache of the same node. */
bool data_source__is_remote(u64 data_src)
{
	const u64 bits = DATA_SOURCE(data_src, LVL, 14);

	return !(bits & PERF_MEM_LVL_L3) &&
	       ((bits & (REMOTE_RAM_BITS | REMOTE_CACHE_BITS)) ||
	        (DATA_SOURCE(data_src, REMOTE, 1) && DATA_SOURCE(data_src, HOPS, 3) != PERF_MEM_HOPS_0));
}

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
		[LEVEL_L2_BUFFER] = "L2 MHB",
		[LEVEL_MEMORY_SIDE_CACHE] = "Memory-side Cache",
		[LEVEL_UNCACHED] = "Uncached",
		[LEVEL_CXL] = "CXL",
		[LEVEL_IO] = "I/O",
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
	const u64 level = DATA_SOURCE(data_src, LVL, 14);
	const char *numbered = numbered_level(DATA_SOURCE(data_src, LVLNUM, 4));

	static const char *const hops[8] = { "", "core, same node ", "node, same socket ", "socket, same board ",
		                             "board " };

	if (numbered)
		outbuf__printf(out, "%s%s%s", DATA_SOURCE(data_src, REMOTE, 1) ? "Remote " : "",
		               hops[DATA_SOURCE(data_src, HOPS, 3)] ?: "", numbered);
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

	format_bits(DATA_SOURCE(data_src, SNOOP, 5) | DATA_SOURCE(data_src, SNOOPX, 2) << 5, results, out);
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
	const u64 tlb = DATA_SOURCE(data_src, TLB, 7);

	format_bits(tlb, levels, out);
	outbuf__printf(out, "%s%s", tlb & PERF_MEM_TLB_HIT ? " hit" : "", tlb & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source__format_lock(u64 data_src, struct outbuf *out)
{
	const u64 lock = DATA_SOURCE(data_src, LOCK, 2);

	outbuf__puts(out, lock & PERF_MEM_LOCK_NA ? "N/A" : lock & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
}

void data_source__format_blocked(u64 data_src, struct outbuf *out)
{
	static const struct named_bit causes[] = { { PERF_MEM_BLK_DATA, "Data" },
		                                   { PERF_MEM_BLK_ADDR, "Addr" },
		                                   { 0 } };

	outbuf__putc(out, ' ');
	format_bits(DATA_SOURCE(data_src, BLK, 3), causes, out);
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
	format_bits(DATA_SOURCE(data_src, OP, 5), operations, out);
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
