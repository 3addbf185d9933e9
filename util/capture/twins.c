#include "util/capture/twins.h"

#include "util/event/sample.h"

/* The next task to have this id may descend from another thread. */
static void forget(struct twins *twins, u32 tid)
{
	for (u64 slot = 0; slot < twins->ring_count * twins->evlist->evsels.count; slot++)
		hashmap__remove(&twins->chosen, tid, slot);
}

bool twins__is_repeat(struct twins *twins, size_t ring, const struct record *record)
{
	const struct evsel *evsel = evlist__owner(twins->evlist, record);
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct sample sample;

	if (!evsel || !(is_sample ? sample__parse : sample__parse_trailer)(&sample, evsel, record))
		return false;
	if (record->type == PERF_RECORD_EXIT)
		vec_push(&twins->exited, sample.tid);

	/* A thread that execs takes over its leader's id. */
	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		forget(twins, (u32)sample.tid);

	/* Other records state a fact, and do no harm twice. */
	if (!sample.id || (!is_sample && record->type != PERF_RECORD_SWITCH))
		return false;

	u64 *chosen = &hashmap__slot(&twins->chosen, (u32)sample.tid, ring * twins->evlist->evsels.count + evsel->index)
	                       ->number;

	*chosen = *chosen ? *chosen : sample.id;
	return *chosen != sample.id;
}

/* Other rings may hold a task's samples until the round after its exit was read. */
void twins__end_round(struct twins *twins)
{
	vec_for_each(tid, &twins->exited_before)
		forget(twins, (u32)*tid);
	vec_free(&twins->exited_before);
	twins->exited_before = twins->exited;
	twins->exited = (int_vec){ 0 };
}

void twins__free(struct twins *twins)
{
	hashmap__free(&twins->chosen);
	vec_free(&twins->exited);
	vec_free(&twins->exited_before);
}
