/* Records for what existed before the events were opened: the kernel, its modules, running tasks and their maps. */
#pragma once

#include "util/capture/capture.h"
#include "util/event/sample.h"

struct synthesizer {
	const struct evsel *layout; /* the first event, whose sample_id fields the records end in */
	struct outbuf *out;
	bool data_maps; /* also maps that are not executable */
	bool no_maps, namespaces;
	bool inodes_only;        /* no build ids in MMAP2 records */
	struct hashmap file_ids; /* (device, inode) to a struct build_id on the heap */
};

void synthesizer__free(struct synthesizer *synthesizer);

void synthesize_id_index(const struct synthesizer *synthesizer, const struct capture *capture);

/* Returns false when kptr_restrict hides the kernel's addresses. */
bool synthesize_kernel(const struct synthesizer *synthesizer);
void synthesize_bpf_code(const struct synthesizer *synthesizer);

/* Whether the kernel has programs for tracepoints or probes. */
bool tracing_programs_are_loaded(void);
void synthesize_tasks(struct synthesizer *synthesizer, const struct target *target);

void synthesize_cgroups(const struct synthesizer *synthesizer);

/* With the task's namespaces, if those are wanted. */
void synthesize_comm(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *comm);
void synthesize_mapping(const struct synthesizer *synthesizer, const struct mapping *mapping);
void synthesize_ksymbol(const struct synthesizer *synthesizer, u64 address, u32 length, const char *name);
void synthesize_lost_samples(struct outbuf *out, const struct open_event *event, u64 lost);

#define SYNTHESIZED_SAMPLE_FIELDS                                                                                      \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |              \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/*
 * Of a thread that is not running. It has those fields, and may have a payload. Its registers are all 64, and its chain
 * holds only the callers.
 */
void synthesize_user_sample(const struct evsel *evsel, const struct sample *sample, struct outbuf *out);
