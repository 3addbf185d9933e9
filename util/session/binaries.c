#include "util/session/binaries.h"

void dso_hits__add_unwound(struct dso_hits *hits, struct resolver *resolver, const struct event *event,
                           const struct sample *sample)
{
	dso_hits__add_sample(hits, event->task, sample);
	if (!sample->user_regs.abi)
		return;

	const struct call_chain chain = resolver__chain(resolver, event->task, event->layout, sample);

	for (u32 i = 0; i < chain.length; i++)
		dso_hits__add_chain(hits, event->task, chain.entries[i].cpumode, &chain.entries[i].ip, 1);
}

static void mark_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	dso_hits__add_unwound((struct dso_hits *)context + worker->index, worker->resolver, event, sample);
}

static void ignore_sample(UNUSED void *context, UNUSED struct worker *worker, UNUSED const struct event *event,
                          UNUSED const struct sample *sample)
{
}

static int read_records(struct session *session, struct dso_hits *hits, struct error *err)
{
	auto_free struct dso_hits *own = xcalloc((size_t)session->threads, sizeof(*own));
	const struct consumer consumer = { .context = own,
		                           .sample = hits ? mark_sample : ignore_sample,
		                           .verbatim = !hits };
	const int result = session__run(session, &consumer, err);

	for (int i = 0; i < session->threads; i++) {
		vec_for_each(dso, &session->machine.dsos->all) {
			if (hits && dso_hits__has(&own[i], *dso))
				dso_hits__add(hits, *dso);
		}
		dso_hits__free(&own[i]);
	}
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
	auto_outbuf struct outbuf key = { 0 };

	outbuf__put(&key, dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE);
	outbuf__put_u32(&key, dso->identity.build_id.size ? UINT32_MAX : dso->index);
	outbuf__puts(&key, dso->identity.path);
	return interner__add(seen, key.data, key.size);
}

static void gather(binary_vec *binaries, struct session *session, const struct dso_hits *hits)
{
	struct dsos *dsos = session->machine.dsos;
	const size_t mapped = dsos->all.count;
	auto_struct(interner) seen = { 0 };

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
		binaries->items[number].hit |= dso_hits__has(hits, dso);
	}
}

int binaries__of_recording(binary_vec *binaries, const char *path, const struct session_options *options,
                           struct dsos *dsos, bool with_hits, struct error *err)
{
	auto_ptr(session) session = session__open(path, options, dsos, err);
	auto_struct(dso_hits) hits = { 0 };
	int result = 0;

	if (!session)
		return -1;
	session->options.no_itrace |= !with_hits;
	session->options.resolver.view = VIEW_ALL;
	if (with_hits || records_may_add_ids(session->header))
		result = read_records(session, with_hits ? &hits : NULL, err);
	else if (reader__note(session->reader))
		pr_warning("%s %s", session->name, reader__note(session->reader));
	gather(binaries, session, &hits);

	/* An AUX trace is not decoded, and may run through any of them. */
	if (with_hits && !session->stats.records[RECORD_AUXTRACE])
		vec_keep_if(binary, binaries, binary->hit);
	return result;
}
