/*
 * Intel's cores. The source is github.com/intel/perfmon: the TMA 5 formulas in each folder's metrics/, the codes in its
 * events/, and the models in mapfile.csv.
 */
#include "util/metric/built-in.h"

/* The architectural events, and the page walks as most cores count them. */
static const struct built_in any_core[] = {
	{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
	{ "INST_RETIRED.ANY", "event=0xc0" },
	{ "BR_INST_RETIRED.ALL_BRANCHES", "event=0xc4" },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", "event=0xc5" },
	{ "LONGEST_LAT_CACHE.MISS", "event=0x2e,umask=0x41" },
	{ "LONGEST_LAT_CACHE.REFERENCE", "event=0x2e,umask=0x4f" },
	{ "DTLB_LOAD_MISSES.WALK_COMPLETED", "event=0x08,umask=0x0e" },
	{ "DTLB_STORE_MISSES.WALK_COMPLETED", "event=0x49,umask=0x0e" },
	{ "ITLB_MISSES.WALK_COMPLETED", "event=0x85,umask=0x0e" },
	{ "kilo_instructions", "INST_RETIRED.ANY / 1000" },
	{ "branch_misprediction_ratio", "BR_MISP_RETIRED.ALL_BRANCHES / BR_INST_RETIRED.ALL_BRANCHES" },
	{ "branch_mpki", "BR_MISP_RETIRED.ALL_BRANCHES / kilo_instructions" },
	{ "ll_cache_read_miss_ratio", "LONGEST_LAT_CACHE.MISS / LONGEST_LAT_CACHE.REFERENCE" },
	{ "dtlb_mpki", "(DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED) / kilo_instructions" },
	{ "itlb_mpki", "ITLB_MISSES.WALK_COMPLETED / kilo_instructions" },
	{ 0 },
};

/* SKL/, ICL/ and SPR/ agree on these. The ratios are Info_Memory_L1MPKI and its like, which count retired loads. */
static const struct built_in big_core[] = {
	{ "MEM_INST_RETIRED.ALL_LOADS", "event=0xd0,umask=0x81" },
	{ "MEM_LOAD_RETIRED.L1_MISS", "event=0xd1,umask=0x08" },
	{ "MEM_LOAD_RETIRED.L2_MISS", "event=0xd1,umask=0x10" },
	{ "MEM_LOAD_RETIRED.L3_MISS", "event=0xd1,umask=0x20" },
	{ "L2_RQSTS.ALL_CODE_RD", "event=0x24,umask=0xe4" },
	{ "l1d_cache_miss_ratio", "MEM_LOAD_RETIRED.L1_MISS / MEM_INST_RETIRED.ALL_LOADS" },
	{ "l1d_cache_mpki", "MEM_LOAD_RETIRED.L1_MISS / kilo_instructions" },
	{ "l1i_cache_mpki", "L2_RQSTS.ALL_CODE_RD / kilo_instructions" },
	{ "l2_cache_miss_ratio", "MEM_LOAD_RETIRED.L2_MISS / MEM_LOAD_RETIRED.L1_MISS" },
	{ "l2_cache_mpki", "MEM_LOAD_RETIRED.L2_MISS / kilo_instructions" },
	{ "ll_cache_read_mpki", "MEM_LOAD_RETIRED.L3_MISS / kilo_instructions" },

	{ "all_fields", "PERF_METRICS.FRONTEND_BOUND + PERF_METRICS.BAD_SPECULATION + PERF_METRICS.RETIRING"
	                " + PERF_METRICS.BACKEND_BOUND" },
	{ "tma_frontend_bound", "PERF_METRICS.FRONTEND_BOUND / all_fields - INT_MISC.UOP_DROPPING / slots" },
	{ "tma_bad_speculation", "max(1 - (tma_frontend_bound + tma_backend_bound + tma_retiring), 0)" },
	{ "tma_backend_bound", "PERF_METRICS.BACKEND_BOUND / all_fields" },
	{ "tma_retiring", "PERF_METRICS.RETIRING / all_fields" },
	{ "tma_fetch_latency", "PERF_METRICS.FETCH_LATENCY / all_fields - INT_MISC.UOP_DROPPING / slots" },
	{ "tma_fetch_bandwidth", "max(tma_frontend_bound - tma_fetch_latency, 0)" },
	{ "tma_branch_mispredicts", "PERF_METRICS.BRANCH_MISPREDICTS / all_fields" },
	{ "tma_machine_clears", "max(tma_bad_speculation - tma_branch_mispredicts, 0)" },
	{ "tma_memory_bound", "PERF_METRICS.MEMORY_BOUND / all_fields" },
	{ "tma_core_bound", "max(tma_backend_bound - tma_memory_bound, 0)" },
	{ "tma_light_operations", "max(tma_retiring - tma_heavy_operations, 0)" },
	{ "tma_heavy_operations", "PERF_METRICS.HEAVY_OPERATIONS / all_fields" },
	{ 0 },
};

/* ICL/, ICX/, TGL/ and RKL/, where PERF_METRICS has only the first level. */
static const struct built_in sunny_cove[] = {
	{ "INT_MISC.UOP_DROPPING", "event=0x0d,umask=0x10" },
	{ "INT_MISC.CLEARS_COUNT", "event=0x0d,umask=0x01,cmask=1,edge=1" },
	{ "MACHINE_CLEARS.COUNT", "event=0xc3,umask=0x01,cmask=1,edge=1" },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=0x01,cmask=5" },
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", "event=0xa3,umask=0x14,cmask=20" },
	{ "CYCLE_ACTIVITY.STALLS_TOTAL", "event=0xa3,umask=0x04,cmask=4" },
	{ "EXE_ACTIVITY.1_PORTS_UTIL", "event=0xa6,umask=0x02" },
	{ "EXE_ACTIVITY.2_PORTS_UTIL", "event=0xa6,umask=0x04" },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40,cmask=2" },
	{ "UOPS_ISSUED.ANY", "event=0x0e,umask=0x01" },
	{ "UOPS_RETIRED.SLOTS", "event=0xc2,umask=0x02" },
	{ "UOPS_DECODED.DEC0", "event=0x56,umask=0x01" },
	{ "IDQ.MITE_UOPS", "event=0x79,umask=0x04" },
	{ "IDQ.MS_UOPS", "event=0x79,umask=0x30" },
	{ "tma_backend_bound", "PERF_METRICS.BACKEND_BOUND / all_fields + 5 * INT_MISC.CLEARS_COUNT / slots" },
	{ "tma_fetch_latency",
	  "(5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE - INT_MISC.UOP_DROPPING) / slots" },
	{ "tma_branch_mispredicts",
	  "BR_MISP_RETIRED.ALL_BRANCHES / (BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)"
	  " * tma_bad_speculation" },
	{ "tma_memory_bound", "(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES) * tma_backend_bound"
	                      " / (CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL"
	                      " + tma_retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)" },
	{ "tma_heavy_operations", "UOPS_RETIRED.SLOTS / UOPS_ISSUED.ANY * IDQ.MS_UOPS / slots"
	                          " + tma_retiring * (UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0:c1) / IDQ.MITE_UOPS" },
	{ 0 },
};

/* SKL/, SKX/ and CLX/, which have no PERF_METRICS. A thread's share of a core's slots is an estimate there. */
static const struct built_in skylake[] = {
	{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=1" },
	{ "CPU_CLK_UNHALTED.REF_XCLK", "event=0x3c,umask=0x01" },
	{ "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "event=0x3c,umask=0x02" },
	{ "INT_MISC.RECOVERY_CYCLES", "event=0x0d,umask=0x01" },
	{ "INT_MISC.RECOVERY_CYCLES_ANY", "event=0x0d,umask=0x01,any=1" },
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", "event=0x9c,umask=0x01" },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=0x01,cmask=4" },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40" },
	{ "UOPS_RETIRED.RETIRE_SLOTS", "event=0xc2,umask=0x02" },
	{ "UOPS_RETIRED.MACRO_FUSED", "event=0xc2,umask=0x04" },
	{ "core_cycles",
	  "CPU_CLK_UNHALTED.THREAD if #smt_on < 1 else CPU_CLK_UNHALTED.THREAD_ANY / 2 if #core_wide else"
	  " CPU_CLK_UNHALTED.THREAD / 2 * (1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)" },
	{ "issue_slots", "4 * core_cycles" },
	{ "recovery_slots", "4 * (INT_MISC.RECOVERY_CYCLES_ANY / 2 if #smt_on else INT_MISC.RECOVERY_CYCLES)" },
	{ "tma_frontend_bound", "IDQ_UOPS_NOT_DELIVERED.CORE / issue_slots" },
	{ "tma_bad_speculation", "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + recovery_slots) / issue_slots" },
	{ "tma_backend_bound", "1 - tma_frontend_bound - (UOPS_ISSUED.ANY + recovery_slots) / issue_slots" },
	{ "tma_retiring", "UOPS_RETIRED.RETIRE_SLOTS / issue_slots" },
	{ "tma_fetch_latency", "4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / issue_slots" },
	{ "tma_heavy_operations",
	  "(UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - INST_RETIRED.ANY) / issue_slots" },
	{ 0 },
};

/* SPR/, EMR/, GNR/, and the big cores of ADL/ and MTL/. */
static const struct built_in golden_cove[] = {
	{ "INT_MISC.UOP_DROPPING", "event=0xad,umask=0x10" },
	{ "DTLB_LOAD_MISSES.WALK_COMPLETED", "event=0x12,umask=0x0e" },
	{ "DTLB_STORE_MISSES.WALK_COMPLETED", "event=0x13,umask=0x0e" },
	{ "ITLB_MISSES.WALK_COMPLETED", "event=0x11,umask=0x0e" },
	{ 0 },
};

/* The big cores of LNL/ and ARL/, whose PERF_METRICS need no correction. */
static const struct built_in lion_cove[] = {
	{ "tma_frontend_bound", "PERF_METRICS.FRONTEND_BOUND / all_fields" },
	{ "tma_bad_speculation", "PERF_METRICS.BAD_SPECULATION / all_fields" },
	{ "tma_fetch_latency", "PERF_METRICS.FETCH_LATENCY / all_fields" },
	{ 0 },
};

/* SRF/, GRR/, and the small cores of MTL/. The formulas for all small cores are in E-core_TMA_Metrics.csv. */
static const struct built_in crestmont[] = {
	{ "MEM_UOPS_RETIRED.ALL_LOADS", "event=0xd0,umask=0x81" },
	{ "MEM_LOAD_UOPS_RETIRED.L1_MISS", "event=0xd1,umask=0x40" },
	{ "MEM_LOAD_UOPS_RETIRED.L2_MISS", "event=0xd1,umask=0x80" },
	{ "ICACHE.MISSES", "event=0x80,umask=0x02" },
	{ "l1d_cache_miss_ratio", "MEM_LOAD_UOPS_RETIRED.L1_MISS / MEM_UOPS_RETIRED.ALL_LOADS" },
	{ "l1d_cache_mpki", "MEM_LOAD_UOPS_RETIRED.L1_MISS / kilo_instructions" },
	{ "l1i_cache_mpki", "ICACHE.MISSES / kilo_instructions" },
	{ "l2_cache_miss_ratio", "MEM_LOAD_UOPS_RETIRED.L2_MISS / MEM_LOAD_UOPS_RETIRED.L1_MISS" },
	{ "l2_cache_mpki", "MEM_LOAD_UOPS_RETIRED.L2_MISS / kilo_instructions" },
	{ "ll_cache_read_mpki", "LONGEST_LAT_CACHE.MISS / kilo_instructions" },

	{ "TOPDOWN_FE_BOUND.ALL_P", "event=0x71" },
	{ "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", "event=0x71,umask=0x72" },
	{ "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH", "event=0x71,umask=0x8d" },
	{ "TOPDOWN_RETIRING.ALL_P", "event=0x72" },
	{ "TOPDOWN_BAD_SPECULATION.ALL_P", "event=0x73" },
	{ "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS", "event=0x73,umask=0x03" },
	{ "TOPDOWN_BAD_SPECULATION.MISPREDICT", "event=0x73,umask=0x04" },
	{ "TOPDOWN_BE_BOUND.ALL_P", "event=0x74" },
	{ "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", "event=0x74,umask=0x01" },
	{ "issue_slots", "6 * CPU_CLK_UNHALTED.THREAD" },
	{ "tma_frontend_bound", "TOPDOWN_FE_BOUND.ALL_P / issue_slots" },
	{ "tma_bad_speculation", "TOPDOWN_BAD_SPECULATION.ALL_P / issue_slots" },
	{ "tma_backend_bound", "TOPDOWN_BE_BOUND.ALL_P / issue_slots" },
	{ "tma_retiring", "TOPDOWN_RETIRING.ALL_P / issue_slots" },
	{ "tma_ifetch_latency", "TOPDOWN_FE_BOUND.FRONTEND_LATENCY / issue_slots" },
	{ "tma_ifetch_bandwidth", "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH / issue_slots" },
	{ "tma_branch_mispredicts", "TOPDOWN_BAD_SPECULATION.MISPREDICT / issue_slots" },
	{ "tma_machine_clears", "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS / issue_slots" },
	{ "tma_resource_bound", "tma_backend_bound - tma_core_bound" },
	{ "tma_core_bound", "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / issue_slots" },
	{ 0 },
};

/* The small cores of ADL/. */
static const struct built_in gracemont[] = {
	{ "MEM_LOAD_UOPS_RETIRED.L1_MISS", "event=0xd1,umask=0x08" },
	{ "MEM_LOAD_UOPS_RETIRED.L2_MISS", "event=0xd1,umask=0x10" },
	{ "TOPDOWN_RETIRING.ALL_P", "event=0xc2" },
	{ "issue_slots", "5 * CPU_CLK_UNHALTED.THREAD" },
	{ "tma_bad_speculation", "1 - (tma_frontend_bound + tma_backend_bound + tma_retiring)" },
	{ 0 },
};

/* The small cores of LNL/ and ARL/. */
static const struct built_in skymont[] = {
	{ "TOPDOWN_FE_BOUND.ALL_P", "event=0x9c,umask=0x01" },
	{ "TOPDOWN_BE_BOUND.ALL_P", "event=0xa4,umask=0x02" },
	{ "TOPDOWN_RETIRING.ALL_P", "event=0xc2,umask=0x02" },
	{ "issue_slots", "8 * CPU_CLK_UNHALTED.THREAD" },
	{ 0 },
};

#define MODELS(list) "GenuineIntel-6-(" list ")"
#define ALDER_LAKE "97|9A|B7|BA|BF"
#define METEOR_LAKE "AA|AC|B5"
#define LUNAR_AND_ARROW_LAKE "BD|C5|C6"

const struct core_model intel_cores[] = {
	{ MODELS("4E|5E|8E|9E|A5|A6|55"), NULL, { any_core, big_core, sunny_cove, skylake } },
	{ MODELS("7D|7E|6A|6C|8C|8D|A7"), NULL, { any_core, big_core, sunny_cove } },
	{ MODELS("8F|CF|AD|AE"), NULL, { any_core, big_core, golden_cove } },
	{ MODELS(ALDER_LAKE "|" METEOR_LAKE), "cpu_core", { any_core, big_core, golden_cove } },
	{ MODELS(LUNAR_AND_ARROW_LAKE), "cpu_core", { any_core, big_core, golden_cove, lion_cove } },
	{ MODELS("BE"), NULL, { any_core, crestmont, gracemont } },
	{ MODELS(ALDER_LAKE), "cpu_atom", { any_core, crestmont, gracemont } },
	{ MODELS("AF|B6"), NULL, { any_core, crestmont } },
	{ MODELS(METEOR_LAKE), "cpu_atom", { any_core, crestmont } },
	{ MODELS("C5"), "cpu_lowpower", { any_core, crestmont } },
	{ MODELS(LUNAR_AND_ARROW_LAKE), "cpu_atom", { any_core, crestmont, skymont } },
	{ 0 },
};
