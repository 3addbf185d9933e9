#include "util/annotate/source-files.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define LARGEST_SOURCE (256 * MIB)

static void split_into_lines(struct source_file *file, size_t size)
{
	char *const end = file->text + size;

	for (char *line = file->text + (starts_with(file->text, "\xef\xbb\xbf") ? 3 : 0); line < end;) {
		char *newline = memchr(line, '\n', (size_t)(end - line)) ?: end;

		*newline = '\0';
		if (newline > line && newline[-1] == '\r')
			newline[-1] = '\0';
		vec_push(&file->lines, line);
		line = newline + 1;
	}
}

/* Debug information can name any file, and those of /proc have no size or no end. */
static bool read_source(struct source_file *file, const char *root, const char *path)
{
	auto_free char *whole = xasprintf("%s%s", root, path);
	auto_close const int fd = open_regular(whole);
	struct stat status;
	size_t size;

	file->problem = fd < 0 && errno == ENOENT ? "was not found" : "cannot be read";
	if (fd < 0 || fstat(fd, &status) || !status.st_size || (u64)status.st_size > LARGEST_SOURCE ||
	    !(file->text = read_fd(fd, &size)))
		return false;
	file->problem = NULL;
	file->modified_at = status.st_mtime;
	split_into_lines(file, size);
	return true;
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
		vec_free(&(*file)->lines);
		free((*file)->text);
		free(*file);
	}
	vec_free(&files->files);
	interner__free(&files->paths);
}
