/*
 * What record --heap and its preloaded library agree on. The library reports a block by writing to a word that a
 * breakpoint watches, with the facts in registers, so that the kernel takes a sample and its stack.
 */
#pragma once

#include "util/base/types.h"

/* Above vm.mmap_min_addr, and below where linkers put programs. */
#define HEAP_PAGE 0x1f0000
#define HEAP_ALLOCATED_WORD HEAP_PAGE
#define HEAP_FREED_WORD (HEAP_PAGE + 2048)

/* By perf's numbers: ax to dx on x86-64, x0 to x3 on arm64. Freeing address zero says that the library works. */
enum heap_register {
	HEAP_REGISTER_MAGIC, /* a program without the library may have data of its own at the words */
	HEAP_REGISTER_ADDRESS,
	HEAP_REGISTER_SIZE,
	HEAP_REGISTER_BYTES,
	HEAP_REGISTER_COUNT,
};

#define HEAP_MAGIC UINT64_C(0x3150414548465250)

/* "INTERVAL,SEGMENT,COOKIE". An interval of zero follows the program's rate. */
#define HEAP_VARIABLE "PERF_HEAP"

#define HEAP_RINGS 1024

/* A System V segment, by which a program waits for the recorder instead of overflowing a ring. All are bytes. */
struct heap_pacing {
	u64 cookie;
	u64 room; /* zero while nobody drains */
	u64 allocation_cost, free_cost;
	struct heap_ring {
		u64 sent, drained;
	} rings[HEAP_RINGS];
};
