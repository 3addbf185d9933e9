/* Finds the files for this CPU in a folder: by Intel's or the kernel's mapfile.csv, by Arm's mapping.json, or all. */
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/metric/cpu.h"
#include "util/metric/forms.h"

#define MAX_FILE_SIZE (64 * MIB)

struct document {
	const char *path, *core;
	struct json_node root;
};

struct folder_search {
	const char *cpu, *core;
	bool is_hybrid, has_map;
	struct arena arena;
	VEC(struct document) documents;
	struct standard_entries standard;
};

static char *read_limited(const char *path, size_t *size, struct error *err)
{
	struct stat status;

	if (!stat(path, &status) && (u64)status.st_size > MAX_FILE_SIZE) {
		error__format(err, 0, "%s is larger than %d MB, which no file of metrics is.", path,
		              (int)(MAX_FILE_SIZE / MIB));
		return NULL;
	}

	char *text = read_file(path, size);

	if (!text)
		error__format_errno(err, "cannot read %s", path);
	return text;
}

static int parse_file(struct folder_search *search, const char *path, struct json_node *root, struct error *err)
{
	size_t size;
	auto_free char *text = read_limited(path, &size, err);
	struct error reason;

	if (!text)
		return -1;
	return json_node__parse(root, &search->arena, text, size, &reason)
	               ? error__set(err, "%s: %s", path, reason.text)
	               : 0;
}

/* One that is not wanted only has entries for others to extend. */
static int add_file(struct folder_search *search, const char *path, const char *core, bool is_wanted, struct error *err)
{
	struct document document = { .path = arena__strdup(&search->arena, path), .core = core };

	if (parse_file(search, path, &document.root, err))
		return -1;
	standard_entries__add(&search->standard, &document.root);
	if (is_wanted)
		vec_push(&search->documents, document);
	return 0;
}

/* Without its map, only the name of one of Intel's files tells its kind of core, as in alderlake_gracemont_core.json.
 */
static const char *core_by_name(const struct folder_search *search, const char *name)
{
	if (!search->is_hybrid || search->core)
		return search->core;
	return strstr(name, "cove_core") ? "cpu_core" : strstr(name, "mont_core") ? "cpu_atom" : NULL;
}

/* The kernel's metricgroups.json has only words about the groups. */
static int add_files(struct folder_search *search, const char *folder, bool is_wanted, struct error *err)
{
	auto_strings string_vec names = { 0 };

	if (list_directory(folder, &names))
		return error__errno(err, "cannot read the folder %s", folder);
	vec_for_each(name, &names) {
		auto_free char *path = xasprintf("%s/%s", folder, *name);

		if (**name != '.' && ends_with(*name, ".json") && !ends_with(*name, "metricgroups.json") &&
		    add_file(search, path, core_by_name(search, *name), is_wanted, err))
			return -1;
	}
	return 0;
}

enum map_column {
	MAP_CPU,
	MAP_FILE = 2,
	MAP_KIND,
	MAP_CORE = 6,
	MAP_COLUMNS
};

/* People copy only the files that they need, so others may be missing. */
static int add_intel_file(struct folder_search *search, const char *path, char *const *columns, struct error *err)
{
	static const char *const kinds[] = { "core",    "hybridcore",    "uncore", "uncore experimental",
		                             "metrics", "retire latency" };
	static const char *const roles[] = { "Core", "Atom", "LowPower_Atom" };
	static const char *const pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	const int role = find_word(columns[MAP_CORE], roles, ARRAY_SIZE(roles));

	if (find_word(columns[MAP_KIND], kinds, ARRAY_SIZE(kinds)) < 0 || access(path, F_OK))
		return 0;
	return add_file(search, path, role < 0 ? search->core : pmus[role], true, err);
}

/* Intel's has a line for each file. The kernel's names folders, and its first match counts. */
static int follow_csv_map(struct folder_search *search, const char *folder, const char *map, struct error *err)
{
	size_t size;
	auto_free char *text = read_limited(map, &size, err);
	char *rest = text;

	if (!text)
		return -1;
	mend_line_ends(text, size);
	for (char *line; (line = next_line(&rest));) {
		char *columns[MAP_COLUMNS], nothing[1] = "";

		for (size_t i = 0; i < MAP_COLUMNS; i++)
			columns[i] = trim(strsep(&line, ",") ?: nothing);
		if (!*columns[MAP_FILE] || !cpu__matches(search->cpu, columns[MAP_CPU]))
			continue;

		auto_free char *path =
			xasprintf("%s/%s", folder, after_prefix(columns[MAP_FILE], "/") ?: columns[MAP_FILE]);

		if (!ends_with(path, ".json"))
			return add_files(search, folder, false, err) ?: add_files(search, path, true, err);
		if (add_intel_file(search, path, columns, err))
			return -1;
	}
	return 0;
}

/* Its keys are whole MIDRs, or else the implementer and the part. */
static int follow_arm_map(struct folder_search *search, const char *folder, const char *map, struct error *err)
{
	const char *name = NULL;
	struct json_node root;
	u64 midr, key;

	if (parse_file(search, map, &root, err))
		return -1;
	json_for_each(node, parse_u64(search->cpu, &midr) ? &root : NULL)
	{
		if (parse_u64(node->key, &key) &&
		    (key == midr || (!name && key == ((midr >> 12 & 0xff000) | (midr >> 4 & 0xfff)))))
			name = json_node__text(node, "name");
	}

	auto_free char *path = name ? xasprintf("%s/specifications/%s.json", folder, name) : NULL;

	return path ? add_file(search, path, search->core, true, err) : 0;
}

/* The folder may also lie above the map, as the top of each source does. */
static int search_folder(struct folder_search *search, const char *top, struct error *err)
{
	static const char *const above_arch[] = { "/arch", "/pmu-events/arch", "/tools/perf/pmu-events/arch" };
	const char *arch = starts_with(search->cpu, "0x") ? "arm64" : "x86";
	auto_strings string_vec folders = { 0 };

	vec_push(&folders, xstrdup(top));
	vec_push(&folders, xasprintf("%s/data/pmu/cpu", top));
	vec_push(&folders, xasprintf("%s/%s", top, arch));
	for (size_t i = 0; i < ARRAY_SIZE(above_arch); i++)
		vec_push(&folders, xasprintf("%s%s/%s", top, above_arch[i], arch));
	vec_for_each(folder, &folders) {
		auto_free char *csv = xasprintf("%s/mapfile.csv", *folder),
			       *json = xasprintf("%s/mapping.json", *folder);
		const bool has_csv = !access(csv, F_OK);

		search->has_map = has_csv || !access(json, F_OK);
		if (search->has_map)
			return has_csv ? follow_csv_map(search, *folder, csv, err)
			               : follow_arm_map(search, *folder, json, err);
	}
	return add_files(search, top, true, err);
}

static int add_folder(struct definitions *set, const char *folder, const char *cpu, const char *core, struct error *err)
{
	struct folder_search search = { .cpu = cpu, .core = core, .is_hybrid = set->cores.count > 1 };
	const size_t before = set->all.count;
	int result = search_folder(&search, folder, err);
	struct error reason;

	for (size_t i = 0; i < search.documents.count && !result; i++) {
		const struct document *document = &search.documents.items[i];
		const struct document_reader reader = { set, &search.standard, document->core,
			                                search.has_map ? NULL : cpu };

		pr_debug("reading metrics from %s", document->path);
		if (document_reader__read(&reader, &document->root, &reason))
			result = error__set(err, "%s: %s", document->path, reason.text);
	}
	if (set->all.count == before)
		vec_push(&set->notices, xasprintf("%s has no events or metrics for this CPU, %s.", folder, cpu));
	standard_entries__free(&search.standard);
	vec_free(&search.documents);
	arena__free(&search.arena);
	return result;
}

/* Arm's kinds of core each have an id, and so their own files. Intel's share one. */
int definitions__add_folders(struct definitions *set, const struct config *config, struct error *err)
{
	auto_strings string_vec paths = { 0 }, ids = { 0 };
	bool ids_differ = false;

	split_list(&paths, config__get(config, "metrics.dir") ?: "", ":");
	if (!paths.count)
		return 0;
	vec_for_each(core, &set->cores) {
		vec_push(&ids, cpu__identify(*core));
		ids_differ |= strcmp(ids.items[0], *vec_last(&ids)) != 0;
	}
	vec_for_each(path, &paths) {
		const char *in_home = getenv("HOME") ? after_prefix(*path, "~/") : NULL;
		auto_free char *folder = in_home ? xasprintf("%s/%s", getenv("HOME"), in_home) : xstrdup(*path);

		for (size_t i = 0; i < ids.count && (ids_differ || !i); i++) {
			if (add_folder(set, folder, ids.items[i], ids_differ ? set->cores.items[i]->name : NULL, err))
				return error__finish(err, "\nThe config variable metrics.dir names that folder.");
		}
	}
	return 0;
}
