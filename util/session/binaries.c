#include "util/session/binaries.h"

typedef VEC(bool) hit_vec; /* by DSO index */

static inline bool mark(hit_vec *hits, struct worker *worker, const struct maps *maps, u64 address)
{
	const struct map *map = map_cache__find(&worker->resolver->maps, maps, address);

	if (map) {
		vec_grow_zeroed(hits, map->dso->index + 1);
		hits->items[map->dso->index] = true;
	}
	return map;
}

static inline void mark_in_mode(hit_vec *hits, struct worker *worker, const struct task_view *task, u64 address,
                                u8 cpumode)
{
	if (cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_KERNEL)
		mark(hits, worker, cpumode == PERF_RECORD_MISC_USER ? &task->maps : &task->kernel_maps, address);
}

static void mark_in_any_mode(hit_vec *hits, struct worker *worker, const struct task_view *task, u64 address)
{
	if (address && !mark(hits, worker, &task->maps, address))
		mark(hits, worker, &task->kernel_maps, address);
}

static void mark_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	hit_vec *hits = (hit_vec *)context + worker->index;
	const struct call_chain chain = resolver__chain(worker->resolver, event->task, event->layout, sample);

	mark_in_mode(hits, worker, event->task, sample->ip, sample->cpumode);
	for (u32 i = 0; i < chain.length; i++)
		mark_in_mode(hits, worker, event->task, chain.entries[i].ip, chain.entries[i].cpumode);
	for (u32 i = 0; i < sample->branch_count; i++) {
		mark_in_any_mode(hits, worker, event->task, sample->branches[i].from);
		mark_in_any_mode(hits, worker, event->task, sample->branches[i].to);
	}
}

static void ignore_sample(UNUSED void *context, UNUSED struct worker *worker, UNUSED const struct event *event,
                          UNUSED const struct sample *sample)
{
}

static int read_records(struct session *session, hit_vec *hits, struct error *err)
{
	hit_vec *own = xcalloc((size_t)session->threads, sizeof(*own));
	const struct consumer consumer = { .context = own,
		                           .sample = hits ? mark_sample : ignore_sample,
		                           .verbatim = !hits };
	const int result = session__run(session, &consumer, err);

	for (int i = 0; i < session->threads; i++) {
		for (size_t index = 0; hits && index < own[i].count; index++) {
			if (index == hits->count)
				vec_push(hits, false);
			hits->items[index] |= own[i].items[index];
		}
		vec_free(&own[i]);
	}
	free(own);
	return result;
}

static bool records_may_add_ids(const struct header *header)
{
	evlist_for_each(evsel, &header->evlist) {
		if (evsel->attr.build_id)
			return true;
	}
	return header->pipe || !features__has(&header->features, FEATURE_BUILD_ID);
}

/* Equal for binaries with the same id and path. */
static u32 binary_number(struct interner *seen, const struct dso *dso)
{
	struct outbuf key = { 0 };

	outbuf__put(&key, dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE);
	outbuf__put_u32(&key, dso->identity.build_id.size ? UINT32_MAX : dso->index);
	outbuf__puts(&key, dso->identity.path);

	const u32 number = interner__add(seen, key.data, key.size);

	outbuf__free(&key);
	return number;
}

static void gather(binary_vec *binaries, struct session *session, const hit_vec *hits)
{
	struct dsos *dsos = session->machine.dsos;
	const size_t mapped = dsos->all.count;
	struct interner seen = { 0 };

	vec_for_each(entry, &session->header->build_ids) {
		const struct listed_binary binary = listed_binary(dsos, &entry->id, entry->path);

		if (binary_number(&seen, binary.dso) == binaries->count)
			vec_push(binaries, binary);
	}
	for (size_t index = 0; index < mapped; index++) {
		struct dso *dso = dsos->all.items[index];

		if (dso->identity.kind == DSO_KSYMBOL || dso->identity.kind == DSO_MEMORY)
			continue;

		const u32 number = binary_number(&seen, dso);

		if (number == binaries->count)
			vec_push(binaries, (struct listed_binary){ .path = dso->identity.path });

		/* A mapping says more about a binary than the table does. */
		binaries->items[number].dso = dso;
		binaries->items[number].hit |= index < hits->count && hits->items[index];
	}
	interner__free(&seen);
}

int binaries__of_recording(binary_vec *binaries, struct session *session, bool with_hits, struct error *err)
{
	hit_vec hits = { 0 };
	size_t kept = 0;
	int result = 0;

	session->options.no_itrace |= !with_hits;
	if (with_hits || records_may_add_ids(session->header))
		result = read_records(session, with_hits ? &hits : NULL, err);
	else if (reader__note(session->reader))
		pr_warning("%s %s", session->name, reader__note(session->reader));
	gather(binaries, session, &hits);
	vec_free(&hits);

	/* An AUX trace is not decoded, and may run through any of them. */
	if (!with_hits || session->stats.records[RECORD_AUXTRACE])
		return result;
	vec_for_each(binary, binaries) {
		if (binary->hit)
			binaries->items[kept++] = *binary;
	}
	binaries->count = kept;
	return result;
}
