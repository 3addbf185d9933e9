/*
 * Where the calls of a function end. The kernel's return probe puts its own address on the stack, which cuts stacks,
 * aborts a program whose exception passes there, crashes Go, and works only 64 calls deep. So a program's function gets
 * plain probes on its return instructions, and on those of the functions that it ends by jumping to.
 */
#pragma once

#include "util/cmd/probe/sites.h"

/* What a hit says of the call whose frame has that stack pointer. One instruction may say several. */
enum call_step {
	CALL_ENTERS = 1,
	CALL_RETURNS = 2,
	CALL_JUMPS_AWAY = 4,    /* into code that cannot be followed: it ends here, unless a return is seen after all */
	CALL_JUMPS_BACK = 8,    /* to the entry, which is then no new call */
	CALL_IS_DIVERTED = 16,  /* a return probe is set here */
	CALL_HAS_RETURNED = 32, /* that probe's hit */
	CALL_IS_BACK = 64,      /* in a caller, for a call that has jumped away */
};

struct call_site {
	u64 address;
	u8 steps;
};

typedef VEC(struct call_site) call_sites;

/* Sorted by address, each once. With `may_divert`, return probes are used even where an exception could pass. */
int call_sites__find(call_sites *sites, struct probe_target *target, const probe_sites *entries, bool may_divert,
                     struct error *err);
