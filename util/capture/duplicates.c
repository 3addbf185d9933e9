#include "util/capture/duplicates.h"

#include "util/event/sample.h"

/* The next task to have this id may descend from another thread. */
static void forget(struct duplicate_filter *duplicates, u32 tid)
{
	for (u64 slot = 0; slot < duplicates->ring_count * duplicates->evlist->evsels.count; slot++)
		hashmap__remove(&duplicates->chosen, tid, slot);
}

bool duplicate_filter__is_repeat(struct duplicate_filter *duplicates, size_t ring, const struct record *record)
{
	const struct evsel *evsel = evlist__owner(duplicates->evlist, record);
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct sample sample;

	if (!evsel || !(is_sample ? sample__parse : sample__parse_trailer)(&sample, evsel, record))
		return false;
	if (record->type == PERF_RECORD_EXIT)
		vec_push(&duplicates->exited, sample.tid);

	/* A thread that execs takes over its leader's id. */
	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		forget(duplicates, (u32)sample.tid);

	/* Other records state a fact, and do no harm twice. */
	if (!sample.id || (!is_sample && record->type != PERF_RECORD_SWITCH))
		return false;

	u64 *chosen = &hashmap__slot(&duplicates->chosen, (u32)sample.tid,
	                             ring * duplicates->evlist->evsels.count + evsel->index)
	                       ->number;

	*chosen = *chosen ? *chosen : sample.id;
	return *chosen != sample.id;
}

/* Other rings may hold a task's samples until the round after its exit was read. */
void duplicate_filter__end_round(struct duplicate_filter *duplicates)
{
	vec_for_each(tid, &duplicates->exited_before)
		forget(duplicates, (u32)*tid);
	vec_free(&duplicates->exited_before);
	duplicates->exited_before = duplicates->exited;
	duplicates->exited = (int_vec){ 0 };
}

void duplicate_filter__free(struct duplicate_filter *duplicates)
{
	hashmap__free(&duplicates->chosen);
	vec_free(&duplicates->exited);
	vec_free(&duplicates->exited_before);
}
