#include "util/base/source-text.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define LARGEST_SOURCE (256 * MIB)

static void split_into_lines(struct source_text *source, size_t size)
{
	char *const end = source->bytes + size;

	for (char *line = source->bytes + (starts_with(source->bytes, "\xef\xbb\xbf") ? 3 : 0); line < end;) {
		char *newline = memchr(line, '\n', (size_t)(end - line)) ?: end;

		*newline = '\0';
		if (newline > line && newline[-1] == '\r')
			newline[-1] = '\0';
		vec_push(&source->lines, line);
		line = newline + 1;
	}
}

int source_text__read(struct source_text *source, const char *path)
{
	auto_close const int fd = open_regular(path);
	struct stat status;
	size_t size;

	*source = (struct source_text){ 0 };
	if (fd < 0 || fstat(fd, &status))
		return -1;

	/* The files of /proc have no size, or no end. */
	if (!status.st_size || (u64)status.st_size > LARGEST_SOURCE) {
		errno = status.st_size ? EFBIG : ENODATA;
		return -1;
	}
	source->bytes = read_fd(fd, &size);
	if (!source->bytes)
		return -1;
	source->modified_at = status.st_mtime;
	split_into_lines(source, size);
	return 0;
}

void source_text__free(struct source_text *source)
{
	free(source->bytes);
	source->bytes = NULL;
	vec_free(&source->lines);
}
