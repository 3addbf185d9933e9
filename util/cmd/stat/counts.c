#include "util/cmd/stat/counts.h"

void counts__init(struct counts *counts, const struct evlist *evlist)
{
	*counts = (struct counts){ 0 };
	evlist_for_each(evsel, evlist)
		vec_push(&counts->counters, (struct counter){ .evsel = evsel });
}

void counts__free(struct counts *counts)
{
	vec_for_each(counter, &counts->counters)
		vec_free(&counter->slots);
	vec_free(&counts->counters);
	vec_free(&counts->threads);
	vec_free(&counts->cpus);
}

struct slot *counter__add_slot(struct counter *counter, int cpu, u32 thread)
{
	vec_push(&counter->slots, (struct slot){ .cpu = cpu, .thread = thread, .fd = -1 });
	return vec_last(&counter->slots);
}

void counts__advance(struct counts *counts)
{
	vec_for_each(counter, &counts->counters) {
		vec_for_each(slot, &counter->slots)
			slot->before = slot->now;
	}
}

bool evsels__share_scope(const struct evsel *a, const struct evsel *b)
{
	const struct perf_event_attr *x = &a->attr, *y = &b->attr;

	return x->exclude_user == y->exclude_user && x->exclude_kernel == y->exclude_kernel &&
	       x->exclude_hv == y->exclude_hv && x->exclude_host == y->exclude_host &&
	       x->exclude_idle == y->exclude_idle && !strcmp(a->cgroup ?: "", b->cgroup ?: "");
}
