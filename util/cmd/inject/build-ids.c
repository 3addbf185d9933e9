#include "util/cmd/inject/build-ids.h"

#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/store.h"
#include "util/sys/kernel.h"

struct path_state {
	const struct dso *first;
	bool from_input, listed;
	bool contested; /* an unknown binary had this path too, and would take the entry for its own */
};

void mmap2_record__set_build_id(struct mmap2_record *record, const struct build_id *id)
{
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->build_id_size = id->size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->build_id, id->bytes, sizeof(record->build_id));
}

static struct path_state *state_of(struct id_table *table, const char *path)
{
	const u32 place = interner__add(&table->paths, path, strlen(path));

	return vec_item_for(&table->states, place);
}

static void list(struct id_table *table, struct build_id_entry entry, const char *path)
{
	entry.path = (char *)interner__string(&table->paths, path);
	state_of(table, path)->listed = true;
	if (table->pipe)
		build_id_entry__put(&entry, table->pipe);
	else
		vec_push(&table->entries, entry);
}

static int add_known(struct id_table *table, char *text, struct error *err)
{
	const char *id = strsep(&text, " \t");
	struct build_id_entry entry = { 0 };

	if (!text || !build_id__parse(&entry.id, id))
		return error__set(err, "--known-build-ids expects a build id in hex, a space and a path, not '%s%s%s'.",
		                  id, text ? " " : "", text ?: "");
	entry.path = (char *)interner__string(&table->paths, trim(text));
	vec_push(&table->known, entry);
	return 0;
}

static int add_known_from_file(struct id_table *table, const char *path, struct error *err)
{
	auto_free char *text = read_file(path, NULL);
	char *rest = text;

	if (!text)
		return error__errno(err, "cannot read the build ids in %s", path);
	mend_line_ends(text, strlen(text));
	for (char *line; (line = next_line(&rest));) {
		if (*line && add_known(table, line, err))
			return -1;
	}
	return 0;
}

int id_table__add_known(struct id_table *table, const char *list, struct error *err)
{
	auto_strings string_vec items = { 0 };

	split_list(&items, list, ",");
	vec_for_each(item, &items) {
		const char *path = after_prefix(*item, "file://");

		if (path ? add_known_from_file(table, path, err) : add_known(table, *item, err))
			return -1;
	}
	return 0;
}

void id_table__take_input(struct id_table *table)
{
	const struct header *header = table->session->header;

	for (; table->taken < header->build_ids.count; table->taken++) {
		const struct build_id_entry *entry = &header->build_ids.items[table->taken];

		list(table, *entry, entry->path);
		state_of(table, entry->path)->from_input = true;
	}
}

static bool is_this_system(const struct header *header)
{
	struct utsname running;

	return header->hostname && header->os_release && !uname(&running) &&
	       !strcmp(header->hostname, running.nodename) && !strcmp(header->os_release, running.release);
}

static struct build_id running_module_id(const struct dso *dso)
{
	kernel_modules modules = { 0 };
	struct build_id id = { 0 };

	kernel__modules(&modules);
	vec_for_each(module, &modules) {
		auto_free char *name = xasprintf("[%s]", module->name);

		if (!strcmp(name, dso->name) && module->start == dso->identity.load_address)
			kernel__module_build_id(module->name, &id);
	}
	kernel_modules__free(&modules);
	return id;
}

/* Empty unless the binary at hand is the recorded one. Kernel code must still lie where it did. */
static struct build_id find_id(const struct id_table *table, struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;
	struct build_id id = { 0 };

	vec_for_each(known, &table->known) {
		if (!strcmp(known->path, identity->path))
			return known->id;
	}
	if (identity->build_id.size)
		return identity->id_is_checksum ? id : identity->build_id;
	if (identity->kind == DSO_FILE || identity->kind == DSO_VDSO ||
	    (identity->kind == DSO_KERNEL && dso->options->vmlinux))
		return dso__image(dso) ? dso__image(dso)->build_id : id;
	if (!is_this_system(table->session->header))
		return id;
	if (identity->kind == DSO_MODULE)
		return running_module_id(dso);
	if (identity->kind == DSO_KERNEL && dso__symbols(dso)->symbols.count && !dso->bias)
		kernel__build_id(&id);
	return id;
}

static void keep_in_cache(struct id_table *table, const struct dso_identity *identity)
{
	struct error err;

	if (table->cache_failed ||
	    dso__store(dsos__get(table->session->machine.dsos, identity), &table->kallsyms, &err) >= 0)
		return;
	table->cache_failed = true;
	pr_warning("%s", err.text);
}

static void add_dso(void *context, struct dso *dso)
{
	struct id_table *table = context;
	struct dso_identity identity = dso->identity;

	identity.build_id = find_id(table, dso);
	if (!identity.build_id.size)
		return;

	const struct path_state *state = state_of(table, identity.path);
	const u8 cpumode = dso__is_kernel(dso) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	if (!state->listed && !state->contested && (!state->first || state->first == dso))
		list(table, (struct build_id_entry){ .id = identity.build_id, .cpumode = cpumode, .pid = -1 },
		     identity.path);
	keep_in_cache(table, &identity);
}

static struct dso_hits *hits_of(struct id_table *table)
{
	table->hits.on_first_hit = add_dso;
	table->hits.context = table;
	return &table->hits;
}

struct build_id id_table__mapping(struct id_table *table, const struct mapping *mapping, struct dso *dso)
{
	struct build_id id = { 0 };

	if (table->marks_all && dso && !mapping->build_id.size)
		id = find_id(table, dso);
	if (!table->adds_hit || !dso || !(mapping->prot & PROT_EXEC))
		return id;
	if (dso->identity.kind == DSO_FILE) {
		struct path_state *state = state_of(table, dso->identity.path);

		state->first = state->first ?: dso;
		if (state->first != dso && !mapping->build_id.size && !state->from_input) {
			id = find_id(table, dso);
			state->contested |= !id.size;
		}
	}
	if (table->adds_all)
		dso_hits__add(hits_of(table), dso);
	return id;
}

void id_table__sample(struct id_table *table, struct resolver *resolver, const struct event *event,
                      const struct sample *sample)
{
	if (table->adds_hit && !table->adds_all)
		dso_hits__add_unwound(hits_of(table), resolver, event, sample);
}

void id_table__deferred_chain(struct id_table *table, const struct event *event)
{
	const struct deferred_callchain_record *chain = (const void *)event->record;
	const size_t room = (event->record->size - sizeof(*chain)) / sizeof(u64);

	if (table->adds_hit)
		dso_hits__add_chain(hits_of(table), event->task, PERF_RECORD_MISC_USER, chain->ips,
		                    MIN(chain->count, room));
}

void id_table__add_file(struct id_table *table, const char *path, const struct build_id *id)
{
	if (!table->adds_hit || state_of(table, path)->listed)
		return;
	list(table, (struct build_id_entry){ .id = *id, .cpumode = PERF_RECORD_MISC_USER, .pid = -1 }, path);
}

void id_table__describe(const struct id_table *table, struct features *features)
{
	struct outbuf *out = table->entries.count ? features__set(features, FEATURE_BUILD_ID) : NULL;

	vec_for_each(entry, &table->entries) {
		if (!table->states.items[interner__find(&table->paths, entry->path, strlen(entry->path))].contested)
			build_id_entry__put(entry, out);
	}
}

void id_table__free(struct id_table *table)
{
	vec_free(&table->entries);
	vec_free(&table->known);
	interner__free(&table->paths);
	vec_free(&table->states);
	dso_hits__free(&table->hits);
	free(table->kallsyms);
}
