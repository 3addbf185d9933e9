#include "util/probe/source.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/file.h"

int source_text__read(struct source_text *source, const char *path, const char *folder, struct error *err)
{
	*source = (struct source_text){ 0 };
	for (const char *end = path; folder && end && !source->bytes; end = *end ? strchr(end + 1, '/') : NULL)
		source->bytes = read_filef(NULL, "%s/%s", folder, end);
	if (!source->bytes && !(source->bytes = read_file(path, NULL))) {
		error__format_errno(err, "cannot read the source file %s", path);
		error__append(err, ". Pass -s with the folder that holds it.");
		return -1;
	}
	for (char *rest = source->bytes; rest && *rest;) {
		char *line = strsep(&rest, "\n");
		const size_t length = strlen(line);

		if (length && line[length - 1] == '\r')
			line[length - 1] = '\0';
		vec_push(&source->lines, line);
	}
	return 0;
}

void source_text__free(struct source_text *source)
{
	free(source->bytes);
	source->bytes = NULL;
	vec_free(&source->lines);
}

bool source_text__line_matches(const struct source_text *source, u32 line, const char *glob)
{
	if (!line || line > source->lines.count)
		return false;

	auto_free char *packed = xstrdup(source->lines.items[line - 1]);
	char *to = packed;

	for (const char *at = packed; *at; at++) {
		if (!isspace((u8)*at))
			*to++ = *at;
	}
	*to = '\0';
	return !fnmatch(glob, packed, 0);
}
