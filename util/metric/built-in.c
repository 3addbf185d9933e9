/* What each built-in metric means, and the formulas that hold on any machine. */
#include "util/metric/built-in.h"

#include "util/base/text.h"
#include "util/metric/cpu.h"
#include "util/metric/definitions.h"

#define LEVEL_1 "TopdownL1"
#define LEVEL_2(parent) "TopdownL2;" parent "_group"

/* A unit of "%" multiplies by a hundred. A name holds for each vendor that has a formula for it, after any "tma_". */
static const struct metric_meaning {
	const char *name, *groups, *unit, *description;
} meanings[] = {
	{ "CPUs_utilized", "Default", "CPUs", "CPU time for each second that passes" },
	{ "cs_per_second", "Default", "cs/sec", "Context switches for each second of CPU time" },
	{ "migrations_per_second", "Default", "migrations/sec", "Moves to another CPU for each second of CPU time" },
	{ "page_faults_per_second", "Default", "faults/sec", "Page faults for each second of CPU time" },
	{ "cycles_frequency", "Default", "GHz", "The clock rate while running" },
	{ "insn_per_cycle", "Default", "instructions", "Instructions that retire in a cycle" },
	{ "branch_frequency", "Default", "M/sec", "Branches for each second of CPU time" },
	{ "branch_miss_rate", "Default", "%", "Mispredicted branches, by the kernel's generic events" },
	{ "frontend_cycles_idle", "Default", NULL, "The fraction of cycles in which the front end stalls" },
	{ "backend_cycles_idle", "Default", NULL, "The fraction of cycles in which the back end stalls" },
	{ "stalled_cycles_per_instruction", "Default", NULL,
	  "The larger kind of stalled cycles, for each instruction" },
	{ "l1d_miss_rate", "Default2", "%", "Loads that miss the L1 data cache, by the kernel's generic events" },
	{ "llc_miss_rate", "Default2", "%", "Loads that miss the last-level cache, by the kernel's generic events" },
	{ "l1i_miss_rate", "Default3", "%", "Fetches that miss the L1 cache, by the kernel's generic events" },
	{ "dtlb_miss_rate", "Default3", "%", "Loads that miss the TLB, by the kernel's generic events" },
	{ "itlb_miss_rate", "Default3", "%", "Fetches that miss the TLB, by the kernel's generic events" },
	{ "l1_prefetch_miss_rate", "Default4", "%",
	  "Prefetches that miss the L1 cache, by the kernel's generic events" },
	{ "tsx_transactional_cycles", "transaction", "%", "Cycles inside transactions" },
	{ "tsx_aborted_cycles", "transaction", "%", "Cycles in transactions that abort" },
	{ "tsx_cycles_per_transaction", "transaction", "cycles / transaction", "The length of a transaction" },
	{ "smi_cycles", "smi", "%", "Cycles in system management mode; needs --smi-cost" },
	{ "smi_num", "smi", "SMI#", "System management interrupts" },

	{ "frontend_bound", LEVEL_1, "%", "Issue slots that stay empty because no instruction was fetched in time" },
	{ "bad_speculation", LEVEL_1, "%",
	  "Issue slots that go to work which is thrown away, or to recovering from it" },
	{ "backend_bound", LEVEL_1, "%", "Issue slots that stay empty because memory or execution units are busy" },
	{ "retiring", LEVEL_1, "%", "Issue slots that do useful work" },
	{ "smt_contention", LEVEL_1, "%", "Issue slots that go to the core's other thread" },
	{ "frontend_stalled_cycles", LEVEL_1, "%", "Cycles in which the front end delivers nothing" },
	{ "backend_stalled_cycles", LEVEL_1, "%", "Cycles in which the back end accepts nothing" },

	{ "fetch_latency", LEVEL_2("frontend_bound"), "%", "Slots lost while the front end delivers nothing at all" },
	{ "fetch_bandwidth", LEVEL_2("frontend_bound"), "%", "Slots lost while the front end delivers too little" },
	{ "ifetch_latency", LEVEL_2("frontend_bound"), "%", "Slots lost to misses and redirections of the front end" },
	{ "ifetch_bandwidth", LEVEL_2("frontend_bound"), "%", "Slots lost to the limits of decoding" },
	{ "branch_mispredicts", LEVEL_2("bad_speculation"), "%", "Slots lost to mispredicted branches" },
	{ "machine_clears", LEVEL_2("bad_speculation"), "%", "Slots lost to other flushes of the pipeline" },
	{ "memory_bound", LEVEL_2("backend_bound"), "%", "Slots lost waiting for loads and stores" },
	{ "resource_bound", LEVEL_2("backend_bound"), "%",
	  "Slots lost to full queues and buffers, memory's among them" },
	{ "core_bound", LEVEL_2("backend_bound"), "%", "Slots lost to the limits of execution" },
	{ "light_operations", LEVEL_2("retiring"), "%", "Slots that retire instructions of a single operation" },
	{ "heavy_operations", LEVEL_2("retiring"), "%", "Slots that retire instructions of several operations" },

	{ "frontend_bound_latency", LEVEL_2("frontend_bound"), "%", "Slots lost while nothing at all is delivered" },
	{ "frontend_bound_bandwidth", LEVEL_2("frontend_bound"), "%", "Slots lost while too little is delivered" },
	{ "bad_speculation_mispredicts", LEVEL_2("bad_speculation"), "%", "Slots lost to mispredicted branches" },
	{ "bad_speculation_pipeline_restarts", LEVEL_2("bad_speculation"), "%", "Slots lost to other flushes" },
	{ "backend_bound_memory", LEVEL_2("backend_bound"), "%", "Slots lost waiting for loads" },
	{ "backend_bound_cpu", LEVEL_2("backend_bound"), "%", "Slots lost to the limits of execution" },
	{ "retiring_fastpath", LEVEL_2("retiring"), "%", "Slots that retire directly decoded operations" },
	{ "retiring_microcode", LEVEL_2("retiring"), "%", "Slots that retire microcode" },

	{ "frontend_bound_by_latency", LEVEL_2("frontend_bound"), "%", "Slots lost while nothing at all is delivered" },
	{ "frontend_bound_by_bandwidth", LEVEL_2("frontend_bound"), "%", "Slots lost while too little is delivered" },
	{ "bad_speculation_from_mispredicts", LEVEL_2("bad_speculation"), "%", "Slots lost to mispredicted branches" },
	{ "bad_speculation_from_pipeline_restarts", LEVEL_2("bad_speculation"), "%", "Slots lost to other flushes" },
	{ "backend_bound_by_memory", LEVEL_2("backend_bound"), "%", "Slots lost waiting for loads" },
	{ "backend_bound_by_cpu", LEVEL_2("backend_bound"), "%", "Slots lost to the limits of execution" },
	{ "retiring_from_fastpath", LEVEL_2("retiring"), "%", "Slots that retire directly decoded operations" },
	{ "retiring_from_microcode", LEVEL_2("retiring"), "%", "Slots that retire microcode" },

	{ "frontend_mem_bound", LEVEL_2("frontend_bound"), "%", "The front end's stalls that wait for caches or TLBs" },
	{ "frontend_core_bound", LEVEL_2("frontend_bound"), "%", "The front end's other stalls" },
	{ "backend_mem_bound", LEVEL_2("backend_bound"), "%", "The back end's stalls that wait for caches or TLBs" },
	{ "backend_core_bound", LEVEL_2("backend_bound"), "%", "The back end's other stalls" },

	{ "branch_misprediction_ratio", "Branch", "%", "Retired branches that were mispredicted" },
	{ "branch_mpki", "Branch", "MPKI", "Mispredicted branches in a thousand instructions" },
	{ "l1d_cache_miss_ratio", "Cache", "%", "Accesses to the L1 data cache that miss" },
	{ "l1d_cache_mpki", "Cache", "MPKI", "Misses of the L1 data cache in a thousand instructions" },
	{ "l1i_cache_mpki", "Cache", "MPKI", "Misses of the L1 instruction cache in a thousand instructions" },
	{ "l2_cache_miss_ratio", "Cache", "%", "Accesses to the L2 cache that miss" },
	{ "l2_cache_mpki", "Cache", "MPKI", "Misses of the L2 cache in a thousand instructions" },
	{ "ll_cache_read_miss_ratio", "Cache", "%", "Reads of the last-level cache that miss" },
	{ "ll_cache_read_mpki", "Cache", "MPKI", "Reads that miss the last-level cache in a thousand instructions" },
	{ "dtlb_mpki", "TLB", "MPKI", "Page walks for data in a thousand instructions" },
	{ "itlb_mpki", "TLB", "MPKI", "Page walks for code in a thousand instructions" },
	{ "dtlb_walk_ratio", "TLB", "%", "Data accesses that need a page walk" },
	{ "itlb_walk_ratio", "TLB", "%", "Fetches that need a page walk" },
};

static const struct built_in any_machine[] = {
	{ "cpu_seconds", "(cpu\\-clock if #target_cpu else task\\-clock) / 1e9" },
	{ "CPUs_utilized", "cpu_seconds / duration_time" },
	{ "cs_per_second", "context\\-switches / cpu_seconds" },
	{ "migrations_per_second", "cpu\\-migrations / cpu_seconds" },
	{ "page_faults_per_second", "page\\-faults / cpu_seconds" },
	{ "cycles_frequency", "cycles / cpu_seconds / 1e9" },
	{ "insn_per_cycle", "instructions / cycles" },
	{ "branch_frequency", "branches / cpu_seconds / 1e6" },
	{ "branch_miss_rate", "branch\\-misses / branches" },
	{ "frontend_cycles_idle", "stalled\\-cycles\\-frontend / cycles" },
	{ "backend_cycles_idle", "stalled\\-cycles\\-backend / cycles" },
	{ "stalled_cycles_per_instruction",
	  "max(stalled\\-cycles\\-frontend, stalled\\-cycles\\-backend if has_event(stalled\\-cycles\\-backend) else 0)"
	  " / instructions" },
	{ "l1d_miss_rate", "L1\\-dcache\\-load\\-misses / L1\\-dcache\\-loads" },
	{ "llc_miss_rate", "LLC\\-load\\-misses / LLC\\-loads" },
	{ "l1i_miss_rate", "L1\\-icache\\-load\\-misses / L1\\-icache\\-loads" },
	{ "dtlb_miss_rate", "dTLB\\-load\\-misses / dTLB\\-loads" },
	{ "itlb_miss_rate", "iTLB\\-load\\-misses / iTLB\\-loads" },
	{ "l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches" },

	/* From intel/perfmon, scripts/create_perf_json.py. sysfs has the events where they count. */
	{ "tsx_transactional_cycles", "cycles\\-t / cycles" },
	{ "tsx_aborted_cycles", "max(cycles\\-t - cycles\\-ct, 0) / cycles" },
	{ "tsx_cycles_per_transaction", "cycles\\-t / tx\\-start" },
	{ "smi_cycles", "1 - cycles / msr@aperf\\,cpu\\=cpu@ if msr@smi@ > 0 else 0" },
	{ "smi_num", "msr@smi@" },

	/* The names that the vendors' formulas take for granted. */
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "NaN", "#NA" },
	{ "TSC", "msr@tsc@" },
	{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
	{ "SYSTEM_TSC_TICKS", "#system_tsc_freq * duration_time" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "duration_time * 1000" },
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "1 + #smt_on" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CORES_PER_SOCKET", "#num_cores / #num_packages" },
	{ "CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
	{ 0 },
};

static const struct metric_meaning *find_meaning(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (!strcmp(meanings[i].name, after_prefix(name, "tma_") ?: name))
			return &meanings[i];
	}
	return NULL;
}

/* Intel's groups of children have the prefix of its metrics, and AMD and Arm have their own names for the levels. */
static void add_groups(struct definitions *set, struct definition *metric, const char *groups, const char *level_name)
{
	const char *level = after_prefix(groups, "TopdownL");
	auto_free char *own = level ? xasprintf("%s%c;%s%s", level_name, *level,
	                                        level[1] && starts_with(metric->name, "tma_") ? "tma_" : "",
	                                        level[1] ? level + 2 : "")
	                            : NULL;

	definitions__add_groups(set, metric, own ?: groups);
}

static void add_table(struct definitions *set, const struct built_in *table, const char *core, const char *level_name)
{
	for (; table->name; table++) {
		const bool is_event = starts_with(table->text, "event=");
		const struct metric_meaning *meaning = is_event ? NULL : find_meaning(table->name);
		struct definition model = { table->name, core, .is_built_in = true, .is_hidden = !meaning };
		struct definition *known = definitions__find(set, table->name, is_event, core, true);
		struct definition *target = known ?: &model;

		/* An override keeps the place, so that all cores have their metrics in one order. */
		*(is_event ? &target->terms : &target->formula) = table->text;
		if (!known && !meaning)
			definitions__add(set, &model);
		if (known || !meaning)
			continue;
		model.description = meaning->description;
		model.unit = meaning->unit;
		model.scale = !strcmp(meaning->unit ?: "", "%") ? 100 : 1;
		add_groups(set, definitions__add(set, &model), meaning->groups, level_name);
	}
}

static void add_model(struct definitions *set, const struct pmu *core)
{
	static const struct {
		const struct core_model *models;
		const char *level_name;
	} vendors[] = { { intel_cores, "TopdownL" }, { amd_cores, "PipelineL" }, { arm_cores, "Topdown_L" } };
	auto_free char *id = cpu__identify(core);

	for (size_t vendor = 0; vendor < ARRAY_SIZE(vendors); vendor++) {
		for (const struct core_model *model = vendors[vendor].models; model->cpu; model++) {
			if ((model->pmu && strcmp(model->pmu, core->name) != 0) || !cpu__matches(id, model->cpu))
				continue;
			for (size_t i = 0; i < ARRAY_SIZE(model->tables) && model->tables[i]; i++)
				add_table(set, model->tables[i], core->name, vendors[vendor].level_name);
			return;
		}
	}
}

void definitions__add_built_in(struct definitions *set)
{
	add_table(set, any_machine, NULL, "");
	vec_for_each(core, &set->cores) {
		if (*core)
			add_model(set, *core);
	}
}
