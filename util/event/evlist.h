/* Event selectors: an evsel is one event with its attr and ids, and an evlist is a recording's events in order. */
#pragma once

#include "util/base/hashmap.h"
#include "util/base/vec.h"
#include "util/event/attr.h"
#include "util/event/records.h"

/* What the event's own terms and modifiers asked for, which a command's options must not override. */
struct evsel_request {
	bool period;                          /* attr.sample_period and attr.freq are set */
	bool privilege;                       /* u, k or h */
	bool max_precise;                     /* P */
	bool sample_read;                     /* S */
	bool weak_group;                      /* W */
	bool access_mode;                     /* a breakpoint names r, w or x */
	bool is_bare;                         /* its samples need no address, period or CPU */
	signed char inherit, time, overwrite; /* 1 on, -1 off, 0 unsaid */
	char *call_graph;
	u64 stack_size;
	char *breakpoint_symbol; /* mem:SYMBOL, resolved when the target is known */
};

/* Times that perf stat takes by itself. Their attr is a dummy's. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_EVENT_COUNT,
};

/* As typed; NULL for TOOL_NONE. */
extern const char *const tool_event_names[TOOL_EVENT_COUNT];

/* How its counts are taken and shown. */
struct evsel_counting {
	enum tool_event tool;
	char *unit;       /* NULL for plain events */
	double scale;     /* units for each count; zero means one */
	bool per_package; /* every CPU of a package gives the same count */
	bool snapshot;    /* a level, which is not summed over time */
	bool uncore;      /* its PMU counts for a part of the machine, never for a task */

	/* When one typed name gave an event on each of several PMUs: that name, and this one's PMU. */
	char *family, *pmu;
};

struct evsel {
	union {
		struct perf_event_attr attr;
		union attr_storage storage;
	};
	char *name;
	bool has_made_up_name; /* from its attr, because the recording stores none */
	u32 index;
	u64_vec ids;

	struct evsel *leader; /* itself outside a group */
	u32 group_size;       /* on the leader; 1 outside a group */
	char *group_name;

	char *filter, *cgroup;
	int_vec cpus; /* the CPUs that its PMU serves; empty for all */
	struct evsel_request request;
	bool copies_apart; /* see capture/stack-copies.h */
	bool has_stand_in; /* see capture/stand-ins.h */
	struct evsel_counting counting;

	/* Where fields lie, from evsel__compute_layout(). Zero when a field is absent. */
	u16 ip_offset, tid_offset, time_offset, id_offset; /* in a sample */
	u16 cpu_offset;
	u16 payload_offset;  /* only with a CPU, and if nothing else varies in size */
	u16 sample_min_size; /* up to the period */
	u16 trailer_size;    /* of the sample_id fields that end other records */
	u16 trailer_tid_offset, trailer_time_offset, trailer_id_offset; /* back from the record's end */
};

struct evlist {
	VEC(struct evsel *) evsels;
	struct hashmap by_id;
};

#define evlist_for_each(each, evlist)                                                                                  \
	for (struct evsel *each = evlist__at(evlist, 0); each; each = evlist__at(evlist, each->index + 1))

static inline struct evsel *evlist__at(const struct evlist *evlist, size_t index)
{
	return index < evlist->evsels.count ? evlist->evsels.items[index] : NULL;
}

/* Appends an evsel with a zeroed attr and no name. */
struct evsel *evlist__add(struct evlist *evlist);
void evlist__add_id(struct evlist *evlist, struct evsel *evsel, u64 id);

/* Makes a group of `size` evsels from `first` on. */
void evlist__set_group(struct evlist *evlist, size_t first, size_t size, const char *name);
void evlist__free(struct evlist *evlist);

static inline struct evsel *evlist__by_id(const struct evlist *evlist, u64 id)
{
	return hashmap__get(&evlist->by_id, id, 0).pointer;
}

/* The evsel that a kernel record belongs to, or NULL. `swap` says that its body is in the other byte order. */
const struct evsel *evlist__owner_by_id(const struct evlist *evlist, const struct record *record, bool swap);

static inline const struct evsel *evlist__owner(const struct evlist *evlist, const struct record *record)
{
	return likely(evlist->evsels.count == 1) ? evlist->evsels.items[0] : evlist__owner_by_id(evlist, record, false);
}

bool evlist__samples_kernel(const struct evlist *evlist);

/* The sample_type bits that any event but a dummy has. */
u64 evlist__sample_types(const struct evlist *evlist);

/* Stored attrs all have one size: the largest that any needs. */
u32 evlist__attr_size(const struct evlist *evlist);
void evsel__put_attr(const struct evsel *evsel, u32 size, struct outbuf *out);

/* Call it whenever sample_type or sample_id_all has changed. */
void evsel__compute_layout(struct evsel *evsel);

/* Takes ownership of `name`. */
void evsel__set_name(struct evsel *evsel, char *name);

/* A group as -e takes it, "{a,b}". */
void evsel__format_braced(const struct evlist *evlist, const struct evsel *leader, struct outbuf *out);

static inline bool evsel__is_software(const struct evsel *evsel, u64 config)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE && evsel->attr.config == config;
}

static inline bool evsel__is_dummy(const struct evsel *evsel)
{
	return evsel__is_software(evsel, PERF_COUNT_SW_DUMMY);
}

static inline bool evsel__is_clock(const struct evsel *evsel)
{
	return evsel__is_software(evsel, PERF_COUNT_SW_TASK_CLOCK) ||
	       evsel__is_software(evsel, PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool evsel__is_generic_hardware(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_HARDWARE || evsel->attr.type == PERF_TYPE_HW_CACHE;
}

/* The type of the core PMU that a generic event is bound to on a hybrid CPU; zero otherwise. */
static inline u32 evsel__bound_pmu(const struct evsel *evsel)
{
	return evsel__is_generic_hardware(evsel) ? (u32)(evsel->attr.config >> PERF_PMU_TYPE_SHIFT) : 0;
}

#define OFF_CPU_EVENT "offcpu-time"

/* Each sample is a wait that ended at its time, and its period is the nanoseconds that it took. */
static inline bool evsel__is_off_cpu(const struct evsel *evsel)
{
	return evsel->name && !strcmp(evsel->name, OFF_CPU_EVENT);
}

#define LOCK_WAIT_EVENT "lock-wait"
#define LOCK_RELEASE_EVENT "lock-release"
#define IDLE_WAIT_EVENT "idle-wait"

/* One of those, from 'lock record --user'. A period is the nanoseconds that a thread waited, or that a release cost. */
static inline bool evsel__is_lock_time(const struct evsel *evsel)
{
	return evsel__is_software(evsel, PERF_COUNT_SW_CONTEXT_SWITCHES) && evsel->name &&
	       (!strcmp(evsel->name, LOCK_WAIT_EVENT) || !strcmp(evsel->name, LOCK_RELEASE_EVENT) ||
	        !strcmp(evsel->name, IDLE_WAIT_EVENT));
}

/* Whether samples may hold stack copies or registers. The mark says that those have been taken out. */
bool evlist__holds_memory(const struct evlist *evlist);
void evsel__mark_memory_free(struct evsel *evsel);

/* NULL when there is none. */
const struct evsel *evlist__off_cpu(const struct evlist *evlist);
bool evlist__has_switches(const struct evlist *evlist);

/* Whether samples carry a call chain, or what it takes to make one. */
static inline bool evsel__has_stacks(const struct evsel *evsel)
{
	return evsel->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}
