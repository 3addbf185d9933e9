#include "util/buildid/binaries.h"

#include "util/base/text.h"
#include "util/sys/kernel.h"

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

static enum dso_kind kind_of_path(const char *path)
{
	auto_free char *module = kernel__module_name(path);

	if (starts_with(path, KERNEL_DSO_NAME) || starts_with(path_basename(path), "vmlinux"))
		return DSO_KERNEL;
	if (starts_with(path, "[vdso"))
		return DSO_VDSO;
	return module || *path == '[' ? DSO_MODULE : DSO_FILE;
}

static struct binary listed_binary(struct dsos *dsos, const struct build_id *id, const char *path)
{
	const enum dso_kind kind = kind_of_path(path);
	const struct dso_identity identity = { .kind = kind,
		                               .path = kind == DSO_KERNEL ? KERNEL_DSO_NAME : path,
		                               .build_id = *id };

	return (struct binary){ .dso = dsos__get(dsos, &identity), .path = interner__string(&dsos->strings, path) };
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
		const struct binary binary = listed_binary(dsos, &entry->id, entry->path);

		if (binary_number(&seen, binary.dso) == binaries->count)
			vec_push(binaries, binary);
	}
	for (size_t index = 0; index < mapped; index++) {
		struct dso *dso = dsos->all.items[index];

		if (dso->identity.kind == DSO_KSYMBOL || dso->identity.kind == DSO_MEMORY)
			continue;

		const u32 number = binary_number(&seen, dso);

		if (number == binaries->count)
			vec_push(binaries, (struct binary){ .path = dso->identity.path });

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

void binaries__format_line(const struct build_id *id, const char *path, struct outbuf *out)
{
	char text[BUILD_ID_TEXT_SIZE];

	outbuf__printf(out, "%-*s ", 2 * BUILD_ID_MAX_SIZE, build_id__format(id, text));
	outbuf__put_name(out, path);
	outbuf__putc(out, '\n');
}

void binaries__format(const binary_vec *binaries, struct outbuf *out)
{
	vec_for_each(binary, binaries) {
		if (binary__has_build_id(binary))
			binaries__format_line(&binary->dso->identity.build_id, binary->path, out);
		else
			pr_debug("%s has no build id", binary->path);
	}
}

int binaries__parse(binary_vec *binaries, char *text, struct dsos *dsos, struct error *err)
{
	char *line;

	for (size_t number = 1; (line = next_line(&text)); number++) {
		struct build_id id;

		/* Upstream lists a binary that has no id by its path alone. */
		if (!*line || *line == '/' || *line == '[')
			continue;
		if (!build_id__parse(&id, strsep(&line, " \t")) || !line)
			return error__set(err,
			                  "line %zu of stdin is not a build id and a path. Pipe in the output of "
			                  "'perf buildid-list', or name a recording.",
			                  number);
		vec_push(binaries, listed_binary(dsos, &id, trim(line)));
	}
	return 0;
}

static bool has_ids_of(const binary_vec *all, const binary_vec *part)
{
	struct interner ids = { 0 };
	bool has_all = true;

	vec_for_each(binary, all)
		interner__add(&ids, binary->dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE);
	vec_for_each(binary, part)
		has_all &= !binary__has_build_id(binary) ||
		           interner__find(&ids, binary->dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE) >= 0;
	interner__free(&ids);
	return has_all;
}

bool binaries__same_ids(const binary_vec *a, const binary_vec *b)
{
	return has_ids_of(a, b) && has_ids_of(b, a);
}
