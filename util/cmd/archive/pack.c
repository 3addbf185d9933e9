#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/buildid/parts.h"
#include "util/buildid/sniff.h"
#include "util/cmd/archive/archive.h"
#include "util/cmd/archive/library.h"
#include "util/runtime/jit/jit.h"

#define COPY_SIZE (1 * MIB)

/* `missing` gets a line for each binary that should be there and is not. */
static void find_parts(struct parts *parts, const binary_vec *binaries, struct outbuf *missing)
{
	vec_for_each(binary, binaries) {
		const struct dso_identity *identity = &binary->dso->identity;
		const bool found = parts__find(parts, binary->dso);

		dso__warn_about_jit(binary->dso);
		if (found)
			continue;
		if (identity->build_id.size || identity->kind == DSO_FILE)
			binaries__format_line(&identity->build_id, binary->path, missing);
		else if (identity->kind == DSO_JIT)
			pr_warning("process %d ran generated code, but left no perf map or jitdump to name it.",
			           identity->pid);
		else
			pr_warning("%s is left out: the recording has no build id for it.", binary->path);
	}
}

static void add_parts(struct tar_writer *writer, const struct parts *parts)
{
	auto_interner struct interner linked = { 0 };

	vec_for_each(part, &parts->found) {
		auto_free char *folder = cache__entry_path(&part->id, part->name);
		auto_free char *path = xasprintf("%s/%s", folder, part->kind);
		auto_free char *link = build_id__link_path(".", &part->id);
		auto_free char *target = xasprintf("../../%s", folder);

		pr_debug("%s", path);
		tar_writer__begin_file(writer, path, part->size, time(NULL));
		tar_writer__put(writer, part->bytes, part->size);
		if (interner__find(&linked, link, strlen(link)) < 0)
			tar_writer__add_link(writer, after_prefix(interner__string(&linked, link), "./"), target);
	}
}

static int add_file(struct tar_writer *writer, const char *path, const char *member, struct error *err)
{
	auto_close const int fd = open_regular(path);
	auto_free u8 *buffer = xmalloc(COPY_SIZE);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return error__errno(err, "cannot read %s", path);
	pr_debug("%s", member);
	tar_writer__begin_file(writer, member, (u64)status.st_size, status.st_mtime);
	for (u64 done = 0; done < (u64)status.st_size; done += COPY_SIZE) {
		const size_t size = MIN((u64)status.st_size - done, COPY_SIZE);

		if (pread_all(fd, buffer, size, done))
			return error__errno(err, "cannot read %s", path);
		tar_writer__put(writer, buffer, size);
	}
	return 0;
}

static int add_recording(struct tar_writer *writer, const char *path, struct error *err)
{
	const char *name = path_basename(path);
	auto_strings string_vec files = { 0 };

	/* Unpacking refuses hidden files. */
	name += strspn(name, ".");
	name = *name ? name : DEFAULT_RECORDING;
	if (list_directory(path, &files))
		return add_file(writer, path, name, err);
	vec_for_each(file, &files) {
		auto_free char *inner = xasprintf("%s/%s", path, *file);
		auto_free char *member = xasprintf("%s/%s", name, *file);

		if (is_directory_member(*file) && add_file(writer, inner, member, err))
			return -1;
	}
	return 0;
}

static int write_members(const struct libarchive *lib, const struct archive_request *request, const struct parts *parts,
                         int fd, struct error *err)
{
	struct tar_writer *writer = tar_writer__new(lib, fd, request->threads);
	struct error cause;

	add_parts(writer, parts);

	const int result = request->recording ? add_recording(writer, request->recording, err) : 0;

	if (tar_writer__finish(writer, &cause) && !result)
		return error__set(err, "cannot write %s: %s", request->output, cause.text);
	return result;
}

/* An earlier archive stays until the new one is whole. */
static int write_file(const struct libarchive *lib, const struct archive_request *request, const struct parts *parts,
                      struct error *err)
{
	auto_free char *temporary = xasprintf("%s.XXXXXX", request->output);
	auto_close const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return error__errno(err, "cannot create %s (-o names another place)", request->output);

	int result = write_members(lib, request, parts, fd, err);

	if (!result && rename(temporary, request->output))
		result = error__errno(err, "cannot create %s", request->output);
	if (result)
		unlink(temporary);
	return result;
}

int archive__write(const struct archive_request *request, struct error *err)
{
	struct libarchive lib;
	auto_struct(parts) parts = { 0 };
	auto_outbuf struct outbuf missing = { 0 };
	auto_close const int existing = open_regular(request->output);
	struct stat status;

	if (existing >= 0 && file_is_recording(existing))
		return error__set(err, "%s is a recording, which would be lost. Name another file with -o.",
		                  request->output);
	if (!stat(request->output, &status) && !S_ISREG(status.st_mode))
		return error__set(err, "%s is not a regular file. Name another with -o.", request->output);
	if (libarchive__load(&lib, err))
		return -1;
	find_parts(&parts, request->binaries, &missing);

	const bool empty = !parts.found.count && !request->recording;
	int result = empty ? error__set(err, "there is nothing to archive.") : write_file(&lib, request, &parts, err);

	if (!result && missing.size) {
		error__format(err, 0, "%s is incomplete.", request->output);
		result = 1;
	}
	if (missing.size && (empty || result > 0)) {
		missing.size--;
		error__append(
			err,
			" These are not in the cache, and not on disk as recorded. Restore them, or add them with "
			"'perf buildid-cache --add':\n%s",
			outbuf__string(&missing));
	} else if (empty) {
		error__append(err, " No sample lies in a file; --all packs the recording alone.");
	}
	return result;
}
