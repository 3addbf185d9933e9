/* The options that select samples, shared by every command that reads them. */
#pragma once

#include "util/cli/options.h"
#include "util/session/session.h"

/* As typed. Lists are comma-separated, and "file://PATH" stands for the lines of a file. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids, *cpus, *time;
	const char *symbol_part; /* what a function's name must hold */
	bool hide_unresolved;
};

static inline bool filter_options__any(const struct filter_options *options)
{
	return options->comms || options->dsos || options->symbols || options->pids || options->tids || options->cpus ||
	       options->time || options->hide_unresolved || options->symbol_part;
}

extern const struct option filter_option_table[];

/* The same with -U and -d, for the commands that sum samples up. */
extern const struct option profile_filter_option_table[];

/* --percentage, for a bool: whether shares are of the selected samples alone. */
extern const struct option percentage_option_table[];

struct time_range {
	u64 first, last;
};

struct sample_filter {
	struct interner comms, dsos, symbols;
	VEC(const char *) signatures; /* those of the symbols that have C++ parameters */
	const char *symbol_part;
	int_vec pids, tids, cpus;
	VEC(struct time_range) times; /* by their starts */
	bool selects_tasks, selects_frames, hide_unresolved;
	bool has_heap;
	u64 heap_time; /* at which heap-live is taken; UINT64_MAX for the end */
};

/* `header` is the recording's: it must have the fields that are selected on, and gives percentages their meaning. */
int sample_filter__init(struct sample_filter *filter, const struct filter_options *options, const struct header *header,
                        struct error *err);
void sample_filter__free(struct sample_filter *filter);

bool sample_filter__covers_slowly(const struct sample_filter *filter, const struct sample *sample);

/* --cpu and --time. Samples outside these do not count towards totals either. */
static inline bool sample_filter__covers(const struct sample_filter *filter, const struct sample *sample)
{
	return likely(!filter->cpus.count && !filter->times.count) || sample_filter__covers_slowly(filter, sample);
}

const struct sample *sample_filter__clip_slowly(const struct sample_filter *filter, const struct evsel *evsel,
                                                const struct sample *sample, struct sample *part);

/*
 * Of a wait, only the part within --time counts, and of heap-live only the blocks in use at its end. Returns `part` for
 * those, and otherwise the sample.
 */
static inline const struct sample *sample_filter__clip(const struct sample_filter *filter, const struct evsel *evsel,
                                                       const struct sample *sample, struct sample *part)
{
	return unlikely(filter->times.count) ? sample_filter__clip_slowly(filter, evsel, sample, part) : sample;
}

/* --comms, --pid and --tid. */
bool sample_filter__wants_task(const struct sample_filter *filter, const struct task_view *task);

/* --dsos. */
bool sample_filter__wants_dso(const struct sample_filter *filter, const struct dso *dso);

bool sample_filter__wants_place_slowly(const struct sample_filter *filter, struct dso *dso, const struct symbol *symbol,
                                       u64 offset);

/* --dsos, --symbols and -U. */
static inline bool sample_filter__wants_place(const struct sample_filter *filter, struct dso *dso,
                                              const struct symbol *symbol, u64 offset)
{
	return !filter->selects_frames || sample_filter__wants_place_slowly(filter, dso, symbol, offset);
}

/* All of them at once. */
static inline bool sample_filter__selects(const struct sample_filter *filter, struct worker *worker,
                                          const struct event *event, const struct sample *sample)
{
	if (!sample_filter__covers(filter, sample) ||
	    (filter->selects_tasks && !sample_filter__wants_task(filter, event->task)))
		return false;
	if (!filter->selects_frames || event->record->type != PERF_RECORD_SAMPLE)
		return true;

	const struct frame *frame = resolver__sample_frame(worker->resolver, event->task, sample);

	return sample_filter__wants_place(filter, frame->dso, frame->symbol, frame->offset);
}

/* The only name in a list, or NULL. */
const char *single_name(const struct interner *names);
