/* Finds the files that hold what was stripped from a binary. Documentation/perf-symbols.adoc lists the places. */
#include "util/base/checksum.h"
#include "util/base/compress.h"
#include "util/base/text.h"
#include "util/symbol/cache-lookup.h"
#include "util/symbol/locate.h"

#define LARGEST_MINI_DEBUG_INFO (256 * MIB)

/* What tells the right debug file from others. */
struct wanted_file {
	const struct build_id *id;
	bool has_crc;
	u32 crc;
	struct elf_file *symbols_only; /* kept in case no file with DWARF follows */
};

static int directory_length(const char *path)
{
	return (int)(path_basename(path) - path);
}

static char *debug_path_by_id(const struct dso *dso, const char *folder, const struct build_id *id)
{
	auto_free char *root = xasprintf("%s%s", dso__root(dso), folder);
	auto_free char *link = build_id__link_path(root, id);

	return xasprintf("%s.debug", link);
}

static void list_places_by_id(const struct dso *dso, const struct build_id *id, string_vec *places)
{
	char *cached = cache__find(dso->options->buildid_dir, id, CACHE_PART_DEBUG);

	if (cached)
		vec_push(places, cached);
	vec_push(places, debug_path_by_id(dso, DEBUG_ROOT, id));
	if (dso->options->symfs)
		vec_push(places, debug_path_by_id(dso, "", id));
}

static void list_places_by_name(const struct dso *dso, const char *name, string_vec *places)
{
	const char *root = dso__root(dso), *path = dso->identity.path;
	const char *unmerged = starts_with(path, "/usr/") ? path + strlen("/usr") : NULL;

	vec_push(places, xasprintf("%s%.*s%s", root, directory_length(path), path, name));
	vec_push(places, xasprintf("%s%.*s.debug/%s", root, directory_length(path), path, name));
	vec_push(places, xasprintf("%s" DEBUG_ROOT "%.*s%s", root, directory_length(path), path, name));

	/* A package may still file under /lib what the kernel sees under /usr/lib. */
	if (unmerged)
		vec_push(places, xasprintf("%s" DEBUG_ROOT "%.*s%s", root, directory_length(unmerged), unmerged, name));
	if (dso->options->symfs)
		vec_push(places, xasprintf("%s/%s", root, name));
}

static void list_places(const struct dso *dso, const struct elf_file *image, struct wanted_file *wanted,
                        string_vec *places)
{
	struct cursor link = image ? elf_file__section_bytes(image, ".gnu_debuglink") : (struct cursor){ 0 };
	const char *linked = cursor__string(&link), *own = path_basename(dso->identity.path);
	auto_free char *usual = xasprintf("%s.debug", own);

	cursor__take(&link, 3 - strlen(linked) % 4);
	wanted->crc = cursor__u32(&link);
	wanted->has_crc = !link.failed;
	if (wanted->id->size) {
		list_places_by_id(dso, wanted->id, places);
	} else if (wanted->has_crc) {
		const struct build_id stand_in = dso__cache_id(dso);

		list_places_by_id(dso, &stand_in, places);
	}
	if (*dso->identity.path != '/')
		return;
	if (wanted->has_crc)
		list_places_by_name(dso, linked, places);
	if (wanted->id->size && strcmp(linked, usual) != 0)
		list_places_by_name(dso, usual, places);
	if (wanted->id->size && strcmp(linked, own) != 0)
		list_places_by_name(dso, own, places);
}

static bool is_wanted(const struct wanted_file *wanted, const struct elf_file *file)
{
	if (wanted->id->size && file->build_id.size)
		return build_id__equal(&file->build_id, wanted->id);
	return wanted->has_crc && checksum__crc32(file->bytes, file->size) == wanted->crc;
}

/* Returns the file if it ends the search, and otherwise disposes of it. */
static struct elf_file *consider(struct wanted_file *wanted, struct elf_file *file)
{
	const bool matches = file && !file->is_truncated && is_wanted(wanted, file);

	if (matches && elf_file__has_dwarf(file))
		return file;
	if (matches && !wanted->symbols_only && elf_file__section(file, ".symtab", NULL))
		wanted->symbols_only = file;
	else
		elf_file__close(file);
	return NULL;
}

struct elf_file *locate_debug_file(const struct dso *dso, const struct elf_file *image)
{
	static const struct build_id no_id;
	const struct build_id *recorded_id = dso->identity.id_is_checksum ? &no_id : &dso->identity.build_id;
	struct wanted_file wanted = { .id = image ? &image->build_id : recorded_id };
	struct elf_file *file = NULL;
	auto_strings string_vec places = { 0 };

	if (!image || !elf_file__has_dwarf(image) || !elf_file__section(image, ".symtab", NULL))
		list_places(dso, image, &wanted, &places);
	for (size_t i = 0; !file && i < places.count; i++) {
		if (!image || strcmp(places.items[i], image->path) != 0)
			file = consider(&wanted, elf_file__open(places.items[i]));
	}

	/* Upstream files a debug file as the binary when it is added by name. */
	if (!file && places.count && image)
		file = consider(&wanted, cache__open(dso->options->buildid_dir, wanted.id, CACHE_PART_ELF, image));
	if (!file && places.count)
		file = consider(&wanted, download_matching(dso, wanted.id, DOWNLOAD_DEBUG));
	if (!file)
		return wanted.symbols_only;
	elf_file__close(wanted.symbols_only);
	return file;
}

/* DWARF 5's form of the link: a version, a flag, a name and a checksum, which serves as the id. */
static char *read_supplement_link(const struct elf_file *file, struct build_id *id)
{
	struct elf_section section;
	struct cursor link;
	auto_free u8 *unpacked = NULL;

	if (!elf_file__debug_section(file, ".debug_sup", &section) || !elf_section__unpack(&section, &link, &unpacked))
		return NULL;
	cursor__take(&link, sizeof(u16) + sizeof(u8));

	const char *name = cursor__string(&link);
	const u8 size = cursor__u8(&link);
	const void *checksum = cursor__take(&link, size);

	if (link.failed)
		return NULL;
	*id = build_id__from(checksum, size);
	return xstrdup(name);
}

/* The caller frees the name. */
static char *read_dwz_link(const struct elf_file *file, struct build_id *id)
{
	struct cursor link = elf_file__section_bytes(file, ".gnu_debugaltlink");
	const char *name = cursor__string(&link);

	if (link.failed)
		return read_supplement_link(file, id);
	*id = build_id__from(link.at, cursor__left(&link));
	return xstrdup(name);
}

static struct elf_file *open_dwz_file(const char *path, const struct build_id *id)
{
	struct elf_file *file = elf_file__open(path);

	if (file && !file->build_id.size)
		free(read_supplement_link(file, &file->build_id));
	if (file && !file->is_truncated && build_id__equal(&file->build_id, id))
		return file;
	elf_file__close(file);
	return NULL;
}

static void list_dwz_places(const struct dso *dso, const struct elf_file *user, const char *name, string_vec *places)
{
	/* A relative name starts from the real file, not from its link under .build-id. */
	auto_free char *real = realpath(user->path, NULL);
	const char *from = real ?: user->path, *path = dso->identity.path;

	if (*name == '/') {
		vec_push(places, xasprintf("%s%s", dso__root(dso), name));
	} else {
		vec_push(places, xasprintf("%.*s%s", directory_length(from), from, name));
		vec_push(places, xasprintf("%s%.*s%s", dso__root(dso), directory_length(path), path, name));
	}
	vec_push(places, xasprintf("%.*s%s", directory_length(from), from, path_basename(name)));
}

struct elf_file *locate_dwz_file(const struct dso *dso, const struct elf_file *user)
{
	struct build_id id = { 0 };
	auto_free char *name = user ? read_dwz_link(user, &id) : NULL;
	struct elf_file *file = NULL;
	auto_strings string_vec places = { 0 };

	if (!name || !id.size)
		return NULL;
	list_places_by_id(dso, &id, &places);
	list_dwz_places(dso, user, name, &places);
	for (size_t i = 0; !file && i < places.count; i++)
		file = open_dwz_file(places.items[i], &id);
	file = file ?: download_matching(dso, &id, DOWNLOAD_DEBUG);
	if (!file)
		pr_warning("%s: inlined functions will lack names, because the shared debug file %s was not found. "
		           "Install it, or set DEBUGINFOD_URLS.",
		           dso->identity.path, name);
	return file;
}

void list_package_places(const struct dso *dso, const struct elf_file *user, string_vec *places)
{
	auto_free char *name = xasprintf("%s.dwp", path_basename(dso->identity.path));
	auto_free char *own = xasprintf("%s%s", dso__root(dso), dso->identity.path);

	list_places_by_name(dso, name, places);
	if (strcmp(user->path, own) != 0)
		vec_push(places, xasprintf("%s.dwp", user->path));
}

void list_dwo_places(const struct dso *dso, const struct elf_file *user, const char *directory, const char *name,
                     string_vec *places)
{
	auto_free char *built = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", directory, name);
	auto_free char *own = xasprintf("%s%s", dso__root(dso), dso->identity.path);
	const char *const neighbours[] = { user->path, own }, *const names[] = { name, built, path_basename(name) };

	vec_push(places, xstrdup(built));
	if (dso->options->symfs)
		vec_push(places, xasprintf("%s/%s", dso__root(dso), built));
	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(names); j++)
			vec_push(places, xasprintf("%.*s%s", directory_length(neighbours[i]), neighbours[i], names[j]));
	}
}

struct elf_file *open_mini_debug_info(const struct elf_file *image)
{
	const struct cursor packed = elf_file__section_bytes(image, ".gnu_debugdata");
	struct outbuf unpacked = { 0 };

	if (!cursor__left(&packed))
		return NULL;
	if (decompress_all(CODEC_XZ, packed.at, cursor__left(&packed), &unpacked, LARGEST_MINI_DEBUG_INFO))
		unpacked.size = 0;
	return elf_file__from_memory(unpacked.data, unpacked.size, image->path);
}
