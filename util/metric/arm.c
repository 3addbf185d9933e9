/*
 * Arm's Neoverse cores. The source is gitlab.arm.com/telemetry-solution/telemetry-solution: the file of each core in
 * data/pmu/cpu/specifications/neoverse/, and the parts in mapping.json.
 */
#include "util/metric/built-in.h"

/* What the files of all cores agree on. */
static const struct built_in any_neoverse[] = {
	{ "L1I_CACHE_REFILL", "event=0x01" },
	{ "L1D_CACHE_REFILL", "event=0x03" },
	{ "L1D_CACHE", "event=0x04" },
	{ "INST_RETIRED", "event=0x08" },
	{ "CPU_CYCLES", "event=0x11" },
	{ "L2D_CACHE", "event=0x16" },
	{ "L2D_CACHE_REFILL", "event=0x17" },
	{ "BR_RETIRED", "event=0x21" },
	{ "BR_MIS_PRED_RETIRED", "event=0x22" },
	{ "STALL_FRONTEND", "event=0x23" },
	{ "STALL_BACKEND", "event=0x24" },
	{ "L1D_TLB", "event=0x25" },
	{ "L1I_TLB", "event=0x26" },
	{ "DTLB_WALK", "event=0x34" },
	{ "ITLB_WALK", "event=0x35" },
	{ "LL_CACHE_RD", "event=0x36" },
	{ "LL_CACHE_MISS_RD", "event=0x37" },
	{ "kilo_instructions", "INST_RETIRED / 1000" },
	{ "branch_misprediction_ratio", "BR_MIS_PRED_RETIRED / BR_RETIRED" },
	{ "branch_mpki", "BR_MIS_PRED_RETIRED / kilo_instructions" },
	{ "l1d_cache_miss_ratio", "L1D_CACHE_REFILL / L1D_CACHE" },
	{ "l1d_cache_mpki", "L1D_CACHE_REFILL / kilo_instructions" },
	{ "l1i_cache_mpki", "L1I_CACHE_REFILL / kilo_instructions" },
	{ "l2_cache_miss_ratio", "L2D_CACHE_REFILL / L2D_CACHE" },
	{ "l2_cache_mpki", "L2D_CACHE_REFILL / kilo_instructions" },
	{ "ll_cache_read_miss_ratio", "LL_CACHE_MISS_RD / LL_CACHE_RD" },
	{ "ll_cache_read_mpki", "LL_CACHE_MISS_RD / kilo_instructions" },
	{ "dtlb_mpki", "DTLB_WALK / kilo_instructions" },
	{ "itlb_mpki", "ITLB_WALK / kilo_instructions" },
	{ "dtlb_walk_ratio", "DTLB_WALK / L1D_TLB" },
	{ "itlb_walk_ratio", "ITLB_WALK / L1I_TLB" },
	{ 0 },
};

/* neoverse_n1_r4p1: no events for the slots. */
static const struct built_in n1[] = {
	{ "frontend_stalled_cycles", "STALL_FRONTEND / CPU_CYCLES" },
	{ "backend_stalled_cycles", "STALL_BACKEND / CPU_CYCLES" },
	{ 0 },
};

/* neoverse_v2_r0p0. The others differ in their width, and in where they find the cycles that a flush costs. */
static const struct built_in v2[] = {
	{ "BR_MIS_PRED", "event=0x10" },
	{ "OP_RETIRED", "event=0x3a" },
	{ "OP_SPEC", "event=0x3b" },
	{ "STALL_SLOT_BACKEND", "event=0x3d" },
	{ "STALL_SLOT_FRONTEND", "event=0x3e" },
	{ "STALL_SLOT", "event=0x3f" },
	{ "issue_slots", "8 * CPU_CYCLES" },
	{ "false_stalls", "0" },
	{ "frontend_flush", "BR_MIS_PRED / CPU_CYCLES" },
	{ "backend_flush", "3 * BR_MIS_PRED / CPU_CYCLES" },
	{ "issued_share", "1 - (STALL_SLOT - false_stalls) / issue_slots" },
	{ "frontend_bound", "(STALL_SLOT_FRONTEND - false_stalls) / issue_slots - frontend_flush" },
	{ "bad_speculation", "(1 - OP_RETIRED / OP_SPEC) * issued_share + frontend_flush + backend_flush" },
	{ "backend_bound", "STALL_SLOT_BACKEND / issue_slots - backend_flush" },
	{ "retiring", "OP_RETIRED / OP_SPEC * issued_share" },
	{ 0 },
};

/* neoverse_v1_r1p2 */
static const struct built_in v1[] = {
	{ "frontend_flush", "4 * BR_MIS_PRED / CPU_CYCLES" },
	{ "backend_flush", "0" },
	{ 0 },
};

/* neoverse_v3_r0p0, the first with a second level. That is in shares of the stalled cycles, not of the slots. */
static const struct built_in v3[] = {
	{ "STALL_FRONTEND_MEMBOUND", "event=0x8158" },
	{ "STALL_FRONTEND_CPUBOUND", "event=0x8160" },
	{ "STALL_FRONTEND_FLUSH", "event=0x8162" },
	{ "STALL_BACKEND_MEMBOUND", "event=0x8164" },
	{ "STALL_BACKEND_CPUBOUND", "event=0x816a" },
	{ "issue_slots", "10 * CPU_CYCLES" },
	{ "frontend_flush", "STALL_FRONTEND_FLUSH / CPU_CYCLES" },
	{ "backend_flush", "0" },
	{ "frontend_mem_bound", "STALL_FRONTEND_MEMBOUND / STALL_FRONTEND" },
	{ "frontend_core_bound", "STALL_FRONTEND_CPUBOUND / STALL_FRONTEND" },
	{ "backend_mem_bound", "STALL_BACKEND_MEMBOUND / STALL_BACKEND" },
	{ "backend_core_bound", "STALL_BACKEND_CPUBOUND / STALL_BACKEND" },
	{ 0 },
};

/* neoverse_n2_r0p3 and neoverse_n3_r0p0 */
static const struct built_in five_wide[] = {
	{ "issue_slots", "5 * CPU_CYCLES" },
	{ 0 },
};

/* neoverse_n2_r0p2, which counts a stalled slot too many in each cycle. */
static const struct built_in early_n2[] = {
	{ "false_stalls", "CPU_CYCLES" },
	{ 0 },
};

/* Implementer 0x6d is Microsoft, with Cobalt 100. */
const struct core_model arm_cores[] = {
	{ "0x410fd0c0", NULL, { any_neoverse, n1 } },
	{ "0x410fd400", NULL, { any_neoverse, v2, v1 } },
	{ "0x410fd493", NULL, { any_neoverse, v2, five_wide } },
	{ "0x6d0fd493", NULL, { any_neoverse, v2, five_wide } },
	{ "0x410fd490", NULL, { any_neoverse, v2, five_wide, early_n2 } },
	{ "0x6d0fd490", NULL, { any_neoverse, v2, five_wide, early_n2 } },
	{ "0x410fd4f0", NULL, { any_neoverse, v2 } },
	{ "0x410fd830", NULL, { any_neoverse, v2, v3 } },
	{ "0x410fd840", NULL, { any_neoverse, v2, v3 } },
	{ "0x410fd8e0", NULL, { any_neoverse, v2, v3, five_wide } },
	{ 0 },
};
