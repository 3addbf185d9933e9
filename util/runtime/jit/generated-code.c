#include "util/runtime/jit/generated-code.h"

#include <stdio.h>

#include "util/runtime/jit/file.h"
#include "util/runtime/jit/jit.h"
#include "util/sys/procfs.h"

/* How far off an estimate of the time of day can be. */
#define ESTIMATE_SLACK_NS (2 * NSEC_PER_SEC)

struct stored_jit_section {
	struct jit_section section;
	u64 older; /* of the same pid: a place in `all`, plus one */
};

void jit_sections__free(struct jit_sections *sections)
{
	vec_free(&sections->all);
	hashmap__free(&sections->newest);
	*sections = (struct jit_sections){ .header = sections->header, .recording = sections->recording };
}

/* A pipe can add to the feature at any time. */
static void index_sections(struct jit_sections *sections)
{
	struct cursor payload = header__feature(sections->header, FEATURE_JIT_CODE);
	struct jit_section section;

	if (cursor__left(&payload) == sections->payload_size)
		return;
	jit_sections__free(sections);
	sections->payload_size = cursor__left(&payload);
	if (cursor__u32(&payload) != JIT_FORMAT_VERSION) {
		pr_warning("the recording's names for generated code are in a newer format. Use a newer perf.");
		return;
	}
	while (jit_section__take(&section, &payload)) {
		union hashmap_value *newest = hashmap__slot(&sections->newest, section.pid, 0);

		vec_push(&sections->all, (struct stored_jit_section){ section, newest->number });
		newest->number = sections->all.count;
	}
}

static void add_stored(struct jit_sections *sections, const struct process_code *code, s32 pid, u64 time,
                       struct jit_origin *origin)
{
	const struct jit_section *first = NULL;

	index_sections(sections);
	if (!sections->all.items)
		return;
	for (u64 place = hashmap__get(&sections->newest, (u32)pid, 0).number; place;) {
		const struct stored_jit_section *stored = &sections->all.items[place - 1];
		const struct jit_section *section = &stored->section;

		place = stored->older;

		/* Each file of --switch-output announces the running processes again, without a time. */
		if ((time && section->first_time > time) || section->first_time < code->forked_at ||
		    section->format >= JIT_FORMAT_COUNT || (first && first->first_time != section->first_time))
			continue;
		first = section;
		origin->stored[section->format] = section->functions;
		origin->uid = section->uid;
		origin->started_at = section->started_at;
	}
}

/*
 * The time of day of a sample time. One estimate counts back from the file's age, and is late for a copy; the other
 * counts from this boot, and is late after a reboot. So the earlier one is used.
 */
static u64 estimate_time_of_day(const struct header *header, u64 time)
{
	u64 estimate = clock_ns(CLOCK_REALTIME) - MAX(clock_ns(CLOCK_BOOTTIME), time) + time;

	if (header->modified) {
		const u64 age = MAX(header->last_sample_time, time) - time,
			  written = (u64)header->modified * NSEC_PER_SEC;

		estimate = MIN(estimate, written - MIN(age, written));
	}
	return time && estimate > ESTIMATE_SLACK_NS ? estimate - ESTIMATE_SLACK_NS : 0;
}

void process_code__create_dso(struct process_code *code, struct jit_sections *sections, struct dsos *dsos, s32 pid,
                              u64 time)
{
	const struct header *header = sections->header;
	const struct evsel *evsel = evlist__at(&header->evlist, 0);
	struct jit_origin origin = {
		.dump_path = code->dump_path,
		.has_monotonic_times = evsel && evsel->attr.use_clockid && evsel->attr.clockid == CLOCK_MONOTONIC,
		.started_at = estimate_time_of_day(header, code->began_at),
		.recorded_at = header->modified ? ((u64)header->modified + 1) * NSEC_PER_SEC : 0,
		.parent = code->parent,
		.forked_at = code->forked_at,
	};
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	code->dso = dsos__get(dsos, &(struct dso_identity){ .kind = DSO_JIT,
	                                                    .path = path,
	                                                    .pid = pid,
	                                                    .recording = sections->recording,
	                                                    .load_address = ++dsos->last_serial });
	add_stored(sections, code, pid, time, &origin);
	dso__set_jit_origin(code->dso, &origin);
}

bool process_has_perf_map(s32 pid)
{
	struct task_status status;
	char path[64];

	if (!procfs__status(pid, &status))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/root/tmp/perf-%d.map", pid, status.innermost_tgid);
	return !access(path, F_OK);
}
