/* Finding source files, and lines in them. */
#include <ctype.h>
#include <fnmatch.h>

#include "util/cmd/probe/sites.h"

int source_text__find(struct source_text *source, const char *path, const char *folder, struct error *err)
{
	for (const char *end = path; folder && end; end = *end ? strchr(end + 1, '/') : NULL) {
		auto_free char *moved = xasprintf("%s/%s", folder, end);

		if (!source_text__read(source, moved))
			return 0;
	}
	if (source_text__read(source, path))
		return error__advise(err, "Pass -s with the folder that holds it.", "cannot read the source file %s",
		                     path);
	return 0;
}

bool source_text__line_matches(const struct source_text *source, u32 line, const char *glob)
{
	const char *text = source_text__line(source, line);

	if (!text)
		return false;

	auto_free char *packed = xstrdup(text);
	char *to = packed;

	for (const char *at = packed; *at; at++) {
		if (!isspace((u8)*at))
			*to++ = *at;
	}
	*to = '\0';
	return !fnmatch(glob, packed, 0);
}
