#include "util/buildid/markers.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/upkeep.h"
#include "util/symbol/sdt.h"

#define SHORT_ID_FORMAT "(%.12s)"

static void read_file_markers(void *context, const struct build_id *id, const char *path)
{
	cached_markers *all = context;
	auto_ptr(elf_file) file = *path == '/' && !strstr(path, ".ko") ? elf_file__open(path) : NULL;
	auto_vec sdt_markers markers = { 0 };

	if (file && !elf_file__is_debug_only(file))
		elf_file__read_markers(file, &markers);
	if (!markers.count)
		return;

	const struct build_id own = file->build_id.size ? file->build_id : elf_file__content_id(file);

	for (size_t i = 0; i < markers.count && build_id__equal(&own, id); i++) {
		vec_push(all, (struct cached_marker){ .provider = xstrdup(markers.items[i].provider),
		                                      .name = xstrdup(markers.items[i].name),
		                                      .path = xstrdup(path) });
		build_id__format(id, vec_last(all)->build_id);
	}
}

static int compare_names(const struct cached_marker *a, const struct cached_marker *b)
{
	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

static int compare_markers(const void *a, const void *b)
{
	return compare_names(a, b)
	               ?: strcmp(((const struct cached_marker *)a)->path, ((const struct cached_marker *)b)->path);
}

static void free_marker(struct cached_marker *marker)
{
	free(marker->provider);
	free(marker->name);
	free(marker->path);
}

void cached_markers__read(cached_markers *markers, const char *directory)
{
	size_t kept = 0;

	if (directory)
		cache__visit(directory, read_file_markers, markers);
	vec_sort(markers, compare_markers);
	vec_for_each(marker, markers) {
		struct cached_marker *last = kept ? &markers->items[kept - 1] : NULL;

		if (last && !compare_markers(last, marker)) {
			free_marker(marker);
			continue;
		}
		if (last && !compare_names(last, marker))
			last->is_ambiguous = marker->is_ambiguous = true;
		markers->items[kept++] = *marker;
	}
	markers->count = kept;
}

void cached_markers__free(cached_markers *markers)
{
	vec_for_each(marker, markers)
		free_marker(marker);
	vec_free(markers);
}

char *cached_marker__name(const struct cached_marker *marker)
{
	return marker->is_ambiguous ? xasprintf("sdt_%s:%s@%s" SHORT_ID_FORMAT, marker->provider, marker->name,
	                                        marker->path, marker->build_id)
	                            : xasprintf("sdt_%s:%s", marker->provider, marker->name);
}

bool cached_marker__is_in(const struct cached_marker *marker, const char *file)
{
	auto_free char *listed = xasprintf("%s" SHORT_ID_FORMAT, marker->path, marker->build_id);

	return !strcmp(file, listed) || starts_with(marker->build_id, file) || paths_name_one_file(file, marker->path);
}
