#include "util/buildid/binaries.h"

#include "util/base/text.h"
#include "util/sys/kernel.h"

static enum dso_kind kind_of_path(const char *path)
{
	auto_free char *module = kernel__module_name(path);

	if (starts_with(path, KERNEL_DSO_NAME) || starts_with(path_basename(path), "vmlinux"))
		return DSO_KERNEL;
	if (starts_with(path, "[vdso"))
		return DSO_VDSO;
	return module || *path == '[' ? DSO_MODULE : DSO_FILE;
}

struct listed_binary listed_binary(struct dsos *dsos, const struct build_id *id, const char *path)
{
	const enum dso_kind kind = kind_of_path(path);
	const struct dso_identity identity = { .kind = kind,
		                               .path = kind == DSO_KERNEL ? KERNEL_DSO_NAME : path,
		                               .build_id = *id };

	return (struct listed_binary){ .dso = dsos__get(dsos, &identity),
		                       .path = interner__string(&dsos->strings, path) };
}

void binaries__format_line(const struct build_id *id, const char *path, struct outbuf *out)
{
	char text[BUILD_ID_TEXT_SIZE];

	outbuf__printf(out, "%-*s ", 2 * BUILD_ID_MAX_SIZE, build_id__format(id, text));
	outbuf__put_name(out, path);
	outbuf__putc(out, '\n');
}

void binaries__format(const binary_vec *binaries, struct outbuf *out)
{
	vec_for_each(binary, binaries) {
		if (binary__has_build_id(binary))
			binaries__format_line(&binary->dso->identity.build_id, binary->path, out);
		else
			pr_debug("%s has no build id", binary->path);
	}
}

int binaries__parse(binary_vec *binaries, char *text, struct dsos *dsos, struct error *err)
{
	char *line;

	for (size_t number = 1; (line = next_line(&text)); number++) {
		struct build_id id;

		/* Upstream lists a binary that has no id by its path alone. */
		if (!*line || *line == '/' || *line == '[')
			continue;
		if (!build_id__parse(&id, strsep(&line, " \t")) || !line)
			return error__set(err,
			                  "line %zu of stdin is not a build id and a path. Pipe in the output of "
			                  "'perf buildid-list', or name a recording.",
			                  number);
		vec_push(binaries, listed_binary(dsos, &id, trim(line)));
	}
	return 0;
}

static bool has_ids_of(const binary_vec *all, const binary_vec *part)
{
	auto_struct(interner) ids = { 0 };
	bool has_all = true;

	vec_for_each(binary, all)
		interner__add(&ids, binary->dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE);
	vec_for_each(binary, part)
		has_all &= !binary__has_build_id(binary) ||
		           interner__find(&ids, binary->dso->identity.build_id.bytes, BUILD_ID_MAX_SIZE) >= 0;
	return has_all;
}

bool binaries__same_ids(const binary_vec *a, const binary_vec *b)
{
	return has_ids_of(a, b) && has_ids_of(b, a);
}
