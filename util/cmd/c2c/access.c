#include "util/cmd/c2c/access.h"

#include "util/event/data-source.h"

static u32 kind_if(bool condition, enum access_kind kind)
{
	return condition ? KIND(kind) : 0;
}

static u32 kinds_of_hit(u64 data_src)
{
	const u64 snoop = DATA_SOURCE(data_src, SNOOP, 5);
	const bool is_remote = data_source__is_remote(data_src), is_modified = snoop & PERF_MEM_SNOOP_HITM;
	const u32 peer =
		kind_if(DATA_SOURCE(data_src, SNOOPX, 2) & SNOOPX_PEER, is_remote ? LOAD_REMOTE_PEER : LOAD_LOCAL_PEER);

	switch (data_source__level(data_src)) {
	case LEVEL_UNKNOWN:
		return 0;
	case LEVEL_UNCACHED:
		return KIND(LOAD_UNCACHED);
	case LEVEL_IO:
		return KIND(LOAD_IO);
	case LEVEL_L1:
		return KIND(LOAD_L1);
	case LEVEL_L1_BUFFER:
	case LEVEL_L2_BUFFER:
		return KIND(LOAD_FILL_BUFFER);
	case LEVEL_L2:
		return peer | KIND(is_modified ? LOAD_LOCAL_HITM : LOAD_L2);
	case LEVEL_RAM:
	case LEVEL_CXL:
	case LEVEL_PMEM:
		return peer | KIND(is_remote ? LOAD_REMOTE_DRAM : LOAD_LOCAL_DRAM) |
		       KIND(snoop & PERF_MEM_SNOOP_HIT ? LOAD_SHARED : LOAD_EXCLUSIVE);
	default:
		return peer | KIND(is_remote     ? is_modified ? LOAD_REMOTE_HITM : LOAD_REMOTE_HIT
		                   : is_modified ? LOAD_LOCAL_HITM
		                                 : LOAD_LLC);
	}
}

static u32 kinds_of_store(u64 data_src, bool missed)
{
	const enum memory_level level = data_source__level(data_src);

	return level == LEVEL_UNKNOWN    ? KIND(STORE_NO_LEVEL)
	       : level == LEVEL_UNCACHED ? KIND(STORE_UNCACHED)
	                                 : KIND(level == LEVEL_L1 && !missed ? STORE_L1_HIT : STORE_L1_MISS);
}

u32 access_kinds(u64 data_src, bool has_address)
{
	const u64 operation = DATA_SOURCE(data_src, OP, 5), blocked = DATA_SOURCE(data_src, BLK, 3);
	const bool missed = data_source__missed(data_src);
	const u32 kinds = KIND(ACCESS_ANY) |
	                  kind_if(DATA_SOURCE(data_src, LOCK, 2) & PERF_MEM_LOCK_LOCKED, ACCESS_LOCKED) |
	                  kind_if(blocked & PERF_MEM_BLK_DATA, LOAD_BLOCKED_BY_DATA) |
	                  kind_if(blocked & PERF_MEM_BLK_ADDR, LOAD_BLOCKED_BY_ADDRESS);

	if (operation & PERF_MEM_OP_LOAD)
		return kinds | KIND(ACCESS_LOAD) |
		       (!has_address ? KIND(LOAD_NO_ADDRESS)
		        : missed     ? KIND(LOAD_MISS)
		                     : kinds_of_hit(data_src));
	if (operation & PERF_MEM_OP_STORE)
		return kinds | KIND(ACCESS_STORE) |
		       (has_address ? kinds_of_store(data_src, missed) : KIND(STORE_NO_ADDRESS));
	return kinds | KIND(ACCESS_UNKNOWN);
}
