#include "util/buildid/upkeep.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/buildid/parts.h"

struct entry {
	struct build_id id;
	char *name; /* within the cache */
};

typedef VEC(struct entry) entry_vec;

static struct elf_file *open_elf(const char *path, struct error *err)
{
	auto_close const int fd = open_regular(path);
	struct elf_file *file = fd < 0 ? NULL : elf_file__from_fd(fd, path);

	if (fd < 0)
		error__format_errno(err, "cannot read %s", path);
	else if (!file)
		error__format(err, 0, "%s is not an ELF file. Name a program, a library or a debug file.", path);
	return file;
}

static struct build_id cache_id(const struct elf_file *file)
{
	return file->build_id.size ? file->build_id : elf_file__content_id(file);
}

/* The name that a recording would give the file, even after it was deleted. */
static char *absolute_path(const char *path)
{
	char *whole = *path == '[' ? xstrdup(path) : realpath(path, NULL);
	auto_free char *given_folder = xasprintf("%.*s.", (int)(path_basename(path) - path), path);
	auto_free char *folder = whole ? NULL : realpath(given_folder, NULL);

	return whole ? whole : folder ? xasprintf("%s/%s", folder, path_basename(path)) : xstrdup(path);
}

static int store(const char *directory, const struct part *part, bool replace, struct error *err)
{
	char id[BUILD_ID_TEXT_SIZE];

	pr_debug("Adding %s %s (%s)", build_id__format(&part->id, id), part->name, part->kind);
	if (replace)
		return cache__replace_bytes(directory, &part->id, part->name, part->kind, part->bytes, part->size, err);
	return cache__add_elf(directory, &part->id, part->name, part->kind, part->file, err);
}

int cache__add_path(const char *directory, const char *path, const char *known_as, bool replace, struct error *err)
{
	struct elf_file *file = open_elf(path, err);

	if (!file)
		return -1;
	if (file->is_truncated) {
		elf_file__close(file);
		return error__set(err, "%s is truncated. Add a whole copy.", path);
	}

	auto_free char *name = known_as ? xstrdup(known_as) : absolute_path(path);
	auto_free char *root = xstrndup(path, known_as ? strlen(path) - strlen(known_as) : 0);
	const struct dso_identity identity = {
		.kind = DSO_FILE, .path = name, .build_id = cache_id(file), .id_is_checksum = !file->build_id.size
	};
	auto_struct(dsos) dsos = { .options.symfs = *root ? root : NULL };
	struct dso *dso = dsos__get(&dsos, &identity);
	auto_struct(parts) parts = { 0 };
	int result = 0;

	dso__adopt_image(dso, file);
	if (elf_file__is_debug_only(file))
		vec_push(&parts.found,
		         (struct part){ identity.build_id, name, CACHE_PART_DEBUG, file->bytes, file->size, file });
	else
		parts__find(&parts, dso);
	vec_for_each(part, &parts.found)
		result = result ? result : store(directory, part, replace, err);
	return result;
}

static bool holds_part(const char *folder)
{
	auto_strings string_vec names = { 0 };
	bool found = false;

	list_directory(folder, &names);
	vec_for_each(name, &names)
		found |= part_kind(*name) != NULL;
	return found;
}

static bool link_leads_to(const char *directory, const struct build_id *id, const struct stat *target)
{
	auto_free char *link = build_id__link_path(directory, id);
	struct stat status;

	return !stat(link, &status) && status.st_dev == target->st_dev && status.st_ino == target->st_ino;
}

/* Follows no symbolic link, so that nothing outside the cache is ever taken for an entry. */
static void find_entries(const char *directory, const char *name, entry_vec *entries)
{
	auto_free char *folder = xasprintf("%s/%s", directory, name);
	auto_strings string_vec children = { 0 };

	list_directory(folder, &children);
	vec_for_each(child, &children) {
		auto_free char *inner = xasprintf("%s%s%s", name, *name ? "/" : "", *child);
		auto_free char *path = xasprintf("%s/%s", directory, inner);
		struct build_id id;
		struct stat status;

		if (!strcmp(inner, CACHE_LINKS) || lstat(path, &status) || S_ISLNK(status.st_mode))
			continue;
		if (*name && build_id__parse(&id, *child) &&
		    (link_leads_to(directory, &id, &status) || holds_part(path)))
			vec_push(entries, (struct entry){ id, xstrdup(name) });
		else if (S_ISDIR(status.st_mode))
			find_entries(directory, inner, entries);
	}
}

static void free_entries(entry_vec *entries)
{
	vec_for_each(entry, entries)
		free(entry->name);
	vec_free(entries);
}

static void remove_empty_parents(char *path, size_t root_length)
{
	for (char *slash; (slash = strrchr(path + root_length + 1, '/'));) {
		*slash = '\0';
		if (rmdir(path))
			break;
	}
}

static int remove_entry(const char *directory, const struct entry *entry, struct error *err)
{
	char id[BUILD_ID_TEXT_SIZE];
	auto_free char *folder = xasprintf("%s/%s/%s", directory, entry->name, build_id__format(&entry->id, id));
	auto_free char *link = build_id__link_path(directory, &entry->id);
	auto_strings string_vec parts = { 0 };

	pr_debug("Removing %s %s", id, entry->name);
	list_directory(folder, &parts);
	vec_for_each(part, &parts) {
		auto_free char *path = xasprintf("%s/%s", folder, *part);

		unlink(path);
	}
	if (rmdir(folder) && (errno != ENOTDIR || unlink(folder)) && errno != ENOENT)
		return error__errno(err, "cannot remove %s", folder);
	remove_empty_parents(folder, strlen(directory));

	/* The link stays if it leads to the same id under another name. */
	if (access(link, F_OK) && !unlink(link))
		remove_empty_parents(link, strlen(directory));
	return 0;
}

/* Removes the entries with the name or the id; all of them when neither is given. Returns their number, or -1. */
static int remove_matching(const char *directory, const char *name, const struct build_id *id, struct error *err)
{
	entry_vec entries = { 0 };
	int count = 0;

	find_entries(directory, "", &entries);
	vec_for_each(entry, &entries) {
		const bool matches = (!name && !id) || (name && !strcmp(entry->name, name + strspn(name, "/"))) ||
		                     (id && build_id__equal(&entry->id, id));

		if (matches && count >= 0)
			count = remove_entry(directory, entry, err) ? -1 : count + 1;
	}
	free_entries(&entries);
	return count;
}

static int require_some(int removed, const char *path, struct error *err)
{
	if (!removed)
		return error__set(err, "%s is not in the cache. 'perf buildid-cache -l' lists what is.", path);
	return removed < 0 ? -1 : 0;
}

int cache__remove_path(const char *directory, const char *path, struct error *err)
{
	auto_ptr(elf_file) file = open_elf(path, err);

	if (!file) {
		if (err->code == ENOENT)
			error__append(err, ". --purge removes the copies of a file that is gone.");
		return -1;
	}

	const struct build_id id = cache_id(file);

	return require_some(remove_matching(directory, NULL, &id, err), path, err);
}

int cache__purge(const char *directory, const char *path, struct error *err)
{
	if (!path)
		return remove_matching(directory, NULL, NULL, err) < 0 ? -1 : 0;

	auto_free char *name = absolute_path(path);
	auto_ptr(elf_file) file = elf_file__open(path);
	const struct build_id id = file ? cache_id(file) : (struct build_id){ 0 };

	return require_some(remove_matching(directory, name, &id, err), path, err);
}

void cache__visit(const char *directory, void (*visit)(void *context, const struct build_id *id, const char *path),
                  void *context)
{
	entry_vec entries = { 0 };

	find_entries(directory, "", &entries);
	vec_for_each(entry, &entries) {
		auto_free char *path = xasprintf("%s%s", *entry->name == '[' ? "" : "/", entry->name);

		visit(context, &entry->id, path);
	}
	free_entries(&entries);
}

void cache__format_missing(const char *directory, const binary_vec *binaries, struct outbuf *out)
{
	vec_for_each(binary, binaries) {
		const struct dso_identity *identity = &binary->dso->identity;
		const char *part = identity->kind == DSO_VDSO ? CACHE_PART_VDSO : CACHE_PART_ELF;
		auto_ptr(elf_file) file = cache__open(directory, &identity->build_id, part, NULL);
		auto_free char *kallsyms = cache__find(directory, &identity->build_id, CACHE_PART_KALLSYMS);
		auto_ptr(elf_file) debug = dso__is_kernel(binary->dso)
		                                   ? cache__open(directory, &identity->build_id, CACHE_PART_DEBUG, NULL)
		                                   : NULL;

		if (binary__has_build_id(binary) && !file && !kallsyms && !debug)
			binaries__format_line(&identity->build_id, binary->path, out);
	}
}
