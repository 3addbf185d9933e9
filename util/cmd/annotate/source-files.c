#include "util/cmd/annotate/source-files.h"

#include <errno.h>

static bool read_source(struct source_file *file, const char *root, const char *path)
{
	auto_free char *whole = xasprintf("%s%s", root, path);

	file->problem = !source_text__read(&file->text, whole) ? NULL
	                : errno == ENOENT                      ? "was not found"
	                                                       : "cannot be read";
	return !file->problem;
}

static char *moved_path(const struct source_files *files, const char *path)
{
	const char *rest = path + strspn(path, "/");

	for (int i = 0; i < files->prefix_strip && strchr(rest, '/'); i++) {
		rest = strchr(rest, '/');
		rest += strspn(rest, "/");
	}
	return xasprintf("%s/%s", files->prefix, rest);
}

const struct source_file *source_files__get(struct source_files *files, const char *path, const char *symfs)
{
	const u32 id = interner__add(&files->paths, path, strlen(path));

	if (id < files->files.count)
		return files->files.items[id];

	struct source_file *file = xcalloc(1, sizeof(*file));
	auto_free char *moved = files->prefix ? moved_path(files, path) : NULL;

	file->path = interner__bytes(&files->paths, id);
	if (!(moved && read_source(file, "", moved)) && !(symfs && *path == '/' && read_source(file, symfs, path)))
		read_source(file, "", path);
	vec_push(&files->files, file);
	return file;
}

void source_files__free(struct source_files *files)
{
	vec_for_each(file, &files->files) {
		source_text__free(&(*file)->text);
		free(*file);
	}
	vec_free(&files->files);
	interner__free(&files->paths);
}
