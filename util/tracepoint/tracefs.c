#include "util/tracepoint/tracefs.h"

#include <errno.h>
#include <fnmatch.h>

#include "util/base/arena.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/kernel.h"
#include "util/tracepoint/tracing-data.h"

/* A plain name is taken on trust, which spares listing thousands of directories. */
static void list_matches(const char *directory, const char *glob, string_vec *matches)
{
	auto_strings string_vec names = { 0 };

	if (!strpbrk(glob, "*?[/")) {
		vec_push(matches, xstrdup(glob));
		return;
	}
	list_directory(directory, &names);
	vec_for_each(name, &names) {
		if (!fnmatch(glob, *name, 0))
			vec_push(matches, xstrdup(*name));
	}
}

static int find_in_system(const char *events, const char *system, const char *name_glob, tracepoint_ids *found,
                          struct error *err)
{
	auto_free char *directory = xasprintf("%s/%s", events, system);
	auto_strings string_vec names = { 0 };

	list_matches(directory, name_glob, &names);
	vec_for_each(name, &names) {
		errno = 0;

		auto_free char *text = read_linef("%s/%s/id", directory, *name);
		u64 id;

		if (text && parse_u64(text, &id))
			vec_push(found, (struct tracepoint_id){ xasprintf("%s:%s", system, *name), id });
		else if (errno == EACCES)
			return error__set_code(
				err, EACCES,
				"this user may not read %s/%s/id. Run perf as root, or let your group read tracefs.",
				directory, *name);
	}
	return 0;
}

int tracefs__find(const char *system_glob, const char *name_glob, tracepoint_ids *found, struct error *err)
{
	auto_free char *root = tracefs__path(err);

	if (!root)
		return -1;

	auto_free char *events = xasprintf("%s/events", root);
	auto_strings string_vec systems = { 0 };
	int result = 0;

	list_matches(events, system_glob, &systems);
	for (size_t i = 0; i < systems.count && !result; i++)
		result = find_in_system(events, systems.items[i], name_glob, found, err);
	return result;
}

void tracepoint_ids__free(tracepoint_ids *ids)
{
	vec_for_each(id, ids)
		free(id->name);
	vec_free(ids);
}

static const struct tracepoint_id *find_id(const tracepoint_ids *ids, u64 id)
{
	vec_for_each(item, ids) {
		if (item->id == id)
			return item;
	}
	return NULL;
}

/* An evsel's name usually leads straight to its directory. */
static bool name_leads_to(const char *root, const struct evsel *evsel, tracepoint_ids *needed)
{
	const char *colon = evsel->name ? strchr(evsel->name, ':') : NULL;

	if (!colon)
		return false;

	auto_free char *system = xstrndup(evsel->name, (size_t)(colon - evsel->name));
	auto_free char *name = xstrndup(colon + 1, strcspn(colon + 1, ":/"));
	auto_free char *text = read_linef("%s/events/%s/%s/id", root, system, name);
	u64 id;

	if (!text || !parse_u64(text, &id) || id != evsel->attr.config)
		return false;
	vec_push(needed, (struct tracepoint_id){ xasprintf("%s:%s", system, name), id });
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct tracepoint_id *)a)->name, ((const struct tracepoint_id *)b)->name);
}

static int find_needed(const char *root, const struct evlist *evlist, tracepoint_ids *needed, struct error *err)
{
	auto_tracepoint_ids tracepoint_ids all = { 0 };

	evlist_for_each(evsel, evlist) {
		const u64 id = evsel->attr.config;

		if (evsel->attr.type != PERF_TYPE_TRACEPOINT || find_id(needed, id) ||
		    name_leads_to(root, evsel, needed))
			continue;
		if (!all.count && tracefs__find("*", "*", &all, err))
			return -1;
		if (!find_id(&all, id))
			return error__set(
				err, "this kernel has no tracepoint with the id %" PRIu64 ". Name it as system:event.",
				id);
		vec_push(needed, (struct tracepoint_id){ xstrdup(find_id(&all, id)->name), id });
	}
	vec_sort(needed, compare_names);
	return 0;
}

static int read_text(struct arena *arena, struct cursor *text, const char *root, const char *file, struct error *err)
{
	size_t size;
	auto_free char *bytes = read_filef(&size, "%s/%s", root, file);

	if (!bytes)
		return error__errno(err, "cannot read %s/%s", root, file);
	*text = cursor__over(arena__memdup(arena, bytes, size), size, false);
	return 0;
}

static int read_parts(const char *root, const tracepoint_ids *needed, struct arena *arena, struct tracing_data *data,
                      struct error *err)
{
	bool has_string_pointers = false;

	if (read_text(arena, &data->header_page, root, "events/header_page", err) ||
	    read_text(arena, &data->header_event, root, "events/header_event", err))
		return -1;
	vec_for_each(id, needed) {
		const size_t length = strcspn(id->name, ":");
		struct event_format format = { .system = arena__strndup(arena, id->name, length) };
		auto_free char *file = xasprintf("events/%s/%s/format", format.system, id->name + length + 1);

		if (read_text(arena, &format.text, root, file, err))
			return -1;
		vec_push(&data->formats, format);
		if (strcmp(format.system, "syscalls") &&
		    memmem(format.text.at, cursor__left(&format.text), "char *", strlen("char *")))
			has_string_pointers = true;
	}

	/* The table names constant strings by address. Without it they print as addresses, which is no failure. */
	struct error reason;

	if (has_string_pointers && read_text(arena, &data->printk_formats, root, "printk_formats", &reason))
		pr_debug("%s", reason.text);
	return 0;
}

int tracefs__describe(const struct evlist *evlist, struct outbuf *tracing_data, struct error *err)
{
	auto_free char *root = tracefs__path(err);

	if (!root)
		return -1;

	struct tracing_data data = { .long_size = sizeof(long), .page_size = (u32)sysconf(_SC_PAGESIZE) };
	auto_tracepoint_ids tracepoint_ids needed = { 0 };
	auto_arena struct arena arena = { 0 };
	const bool failed = find_needed(root, evlist, &needed, err) || read_parts(root, &needed, &arena, &data, err);

	if (!failed)
		tracing_data__write(&data, tracing_data);
	vec_free(&data.formats);
	return failed ? -1 : 0;
}
