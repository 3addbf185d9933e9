/*
 * AMD's Zen cores. The source is the Processor Programming Reference (PPR) of each family, under "Performance
 * Measurement" and "Pipeline Utilization", as AMD has also put it in the kernel's tree, in pmu-events/arch/x86/amdzen*.
 */
#include "util/metric/built-in.h"

/* Zen 3, family 19h model 01h, and what later cores keep of it. A core cannot count its L3 cache. */
static const struct built_in any_zen[] = {
	{ "ls_not_halted_cyc", "event=0x76" },
	{ "ex_ret_instr", "event=0xc0" },
	{ "ex_ret_brn", "event=0xc2" },
	{ "ex_ret_brn_misp", "event=0xc3" },
	{ "l2_request_g1.all_dc", "event=0x60,umask=0xe8" },
	{ "l2_request_g1.cacheable_ic_read", "event=0x60,umask=0x10" },
	{ "l2_cache_req_stat.ic_dc_miss_in_l2", "event=0x64,umask=0x09" },
	{ "l2_cache_req_stat.ic_dc_hit_in_l2", "event=0x64,umask=0xf6" },
	{ "ls_l1_d_tlb_miss.all_l2_miss", "event=0x45,umask=0xf0" },
	{ "bp_l1_tlb_miss_l2_tlb_miss.all", "event=0x85,umask=0x07" },
	{ "kilo_instructions", "ex_ret_instr / 1000" },
	{ "branch_misprediction_ratio", "ex_ret_brn_misp / ex_ret_brn" },
	{ "branch_mpki", "ex_ret_brn_misp / kilo_instructions" },
	{ "l1d_cache_mpki", "l2_request_g1.all_dc / kilo_instructions" },
	{ "l1i_cache_mpki", "l2_request_g1.cacheable_ic_read / kilo_instructions" },
	{ "l2_cache_miss_ratio", "l2_cache_req_stat.ic_dc_miss_in_l2"
	                         " / (l2_cache_req_stat.ic_dc_miss_in_l2 + l2_cache_req_stat.ic_dc_hit_in_l2)" },
	{ "l2_cache_mpki", "l2_cache_req_stat.ic_dc_miss_in_l2 / kilo_instructions" },
	{ "dtlb_mpki", "ls_l1_d_tlb_miss.all_l2_miss / kilo_instructions" },
	{ "itlb_mpki", "bp_l1_tlb_miss_l2_tlb_miss.all / kilo_instructions" },
	{ 0 },
};

/* Family 17h, model 31h. */
static const struct built_in zen_2[] = {
	{ "l2_request_g1.all_dc", "event=0x60,umask=0xc8" },
	{ 0 },
};

/* What the cores with events for the slots agree on. */
static const struct built_in pipeline[] = {
	{ "bp_l1_tlb_miss_l2_tlb_miss.all", "event=0x85,umask=0x0f" },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=0x01" },
	{ "de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e" },
	{ "de_no_dispatch_per_slot.smt_contention", "event=0x1a0,umask=0x60" },
	{ "de_src_op_disp.all", "event=0xaa,umask=0x07" },
	{ "ex_ret_ops", "event=0xc1" },
	{ "ex_ret_ucode_ops", "event=0x1c2" },
	{ "ex_no_retire.not_complete", "event=0xd6,umask=0x02" },
	{ "ex_no_retire.load_not_complete", "event=0xd6,umask=0xa2" },
	{ "memory_share", "d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)" },
	{ "mispredict_share", "d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + restarts)" },
	{ "restart_share", "d_ratio(restarts, ex_ret_brn_misp + restarts)" },
	{ "frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / dispatch_slots" },
	{ "bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / dispatch_slots" },
	{ "backend_bound", "de_no_dispatch_per_slot.backend_stalls / dispatch_slots" },
	{ "retiring", "ex_ret_ops / dispatch_slots" },
	{ "smt_contention", "de_no_dispatch_per_slot.smt_contention / dispatch_slots" },
	{ 0 },
};

/* Family 19h, model 11h. */
static const struct built_in zen_4[] = {
	{ "resyncs_or_nc_redirects", "event=0x96" },
	{ "restarts", "resyncs_or_nc_redirects" },
	{ "dispatch_slots", "6 * ls_not_halted_cyc" },
	{ "frontend_bound_latency", "de_no_dispatch_per_slot.no_ops_from_frontend:c6 / ls_not_halted_cyc" },
	{ "frontend_bound_bandwidth", "frontend_bound - frontend_bound_latency" },
	{ "bad_speculation_mispredicts", "mispredict_share * bad_speculation" },
	{ "bad_speculation_pipeline_restarts", "restart_share * bad_speculation" },
	{ "backend_bound_memory", "memory_share * backend_bound" },
	{ "backend_bound_cpu", "(1 - memory_share) * backend_bound" },
	{ "retiring_fastpath", "retiring - retiring_microcode" },
	{ "retiring_microcode", "ex_ret_ucode_ops / dispatch_slots" },
	{ 0 },
};

/* Family 1Ah, models 02h and 50h: Zen 5 and Zen 6, for which AMD has renamed the second level. */
static const struct built_in zen_5[] = {
	{ "l2_request_g1.all_dc", "event=0x60,umask=0xe0" },
	{ "bp_redirects.resync", "event=0x9f,umask=0x01" },
	{ "restarts", "bp_redirects.resync" },
	{ "dispatch_slots", "8 * ls_not_halted_cyc" },
	{ "frontend_bound_by_latency", "de_no_dispatch_per_slot.no_ops_from_frontend:c8 / ls_not_halted_cyc" },
	{ "frontend_bound_by_bandwidth", "frontend_bound - frontend_bound_by_latency" },
	{ "bad_speculation_from_mispredicts", "mispredict_share * bad_speculation" },
	{ "bad_speculation_from_pipeline_restarts", "restart_share * bad_speculation" },
	{ "backend_bound_by_memory", "memory_share * backend_bound" },
	{ "backend_bound_by_cpu", "(1 - memory_share) * backend_bound" },
	{ "retiring_from_fastpath", "retiring - retiring_from_microcode" },
	{ "retiring_from_microcode", "ex_ret_ucode_ops / dispatch_slots" },
	{ 0 },
};

const struct core_model amd_cores[] = {
	{ "AuthenticAMD-23-[346-9A][0-9A-F]", NULL, { any_zen, zen_2 } },
	{ "AuthenticAMD-25-([0-9A-F]|[2-5][0-9A-F])", NULL, { any_zen } },
	{ "AuthenticAMD-25-[0-9A-F]+", NULL, { any_zen, pipeline, zen_4 } },
	{ "AuthenticAMD-26-[0-9A-F]+", NULL, { any_zen, pipeline, zen_5 } },
	{ 0 },
};
