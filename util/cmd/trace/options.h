/* What perf trace is asked to show. A zeroed one shows every system call. */
#pragma once

#include "util/capture/sampling.h"
#include "util/cli/table.h"
#include "util/cmd/trace/table.h"

enum fault_kind {
	FAULTS_MAJOR = 1,
	FAULTS_MINOR = 2,
};

enum payload_source {
	PAYLOADS_AUTO,
	PAYLOADS_KERNEL,
	PAYLOADS_BPF,
	PAYLOADS_NONE,
};

enum summary_mode {
	SUMMARY_BY_THREAD,
	SUMMARY_TOTAL,
	SUMMARY_BY_CGROUP,
};

/* The events of one -e that are not system calls. */
struct traced_events {
	string_vec names, filters;
};

struct trace_options {
	string_vec wanted, unwanted; /* globs of system calls */
	VEC(struct traced_events) events;
	enum tristate syscalls;
	unsigned int faults;

	const char *output, *left_out_pids;
	double least_duration_ms;
	u64 most_events;
	int least_frames, most_frames;
	bool failures_only, kernel_frames, full_times, summary_only, with_summary, errno_summary;
	bool shows_cpus, shows_samples, shows_formats, run_times;
	enum tristate comms;
	struct table_style summary_style;
	enum summary_mode summary_mode;
	int most_summary_rows, delay_ms;
	const char *switch_on, *switch_off;
	bool shows_switches;

	struct target_options target;
	struct call_graph_choice call_graph;
	bool no_runtimes;
	enum payload_source payloads;
	enum tristate inherit;
	size_t ring_size;
};

int trace_options__add_events(struct trace_options *options, const char *list, struct error *err);
int trace_options__add_filter(struct trace_options *options, const char *filter, struct error *err);
void trace_options__free(struct trace_options *options);

bool trace_options__names_other_events(const struct trace_options *options);
bool trace_options__wants_syscalls(const struct trace_options *options);

static inline bool trace_options__wants_summary(const struct trace_options *options)
{
	return options->summary_only || options->with_summary;
}

/* The calls of `machine`, or with NULL of this one, as chosen. The caller frees the table. */
struct syscall_table *trace_options__choose_syscalls(const struct trace_options *options, const char *machine,
                                                     struct error *err);
