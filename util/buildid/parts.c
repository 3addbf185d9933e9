#include "util/buildid/parts.h"

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/buildid/cache.h"
#include "util/buildid/store.h"
#include "util/runtime/jit/jit.h"
#include "util/runtime/table/table.h"

/* What dwz moved out of several binaries belongs to none of them. */
#define SHARED_DEBUG_NAME "[dwz]"

const char *part_kind(const char *name)
{
	static const char *const kinds[] = { CACHE_PART_ELF,  CACHE_PART_DEBUG,    CACHE_PART_KALLSYMS, CACHE_PART_VDSO,
		                             CACHE_PART_COPY, CACHE_PART_PERF_MAP, CACHE_PART_JIT_DUMP };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strcmp(name, kinds[i]))
			return kinds[i];
	}
	return NULL;
}

bool part_is_elf(const char *kind)
{
	return !strcmp(kind, CACHE_PART_ELF) || !strcmp(kind, CACHE_PART_DEBUG) || !strcmp(kind, CACHE_PART_VDSO) ||
	       !strcmp(kind, CACHE_PART_COPY);
}

bool part_fits(const struct elf_file *file, const char *kind, const struct build_id *id)
{
	/* It is filed under its place in a recording, which the file does not show. */
	if (!strcmp(kind, CACHE_PART_COPY))
		return true;
	if (file->build_id.size)
		return build_id__equal(&file->build_id, id);

	/* Only its binary's debug link can vouch for such a debug file, and readers check that. */
	if (!strcmp(kind, CACHE_PART_DEBUG))
		return true;

	const struct build_id checksum = elf_file__content_id(file);

	return build_id__equal(&checksum, id);
}

static void add(struct parts *parts, struct part part)
{
	vec_for_each(other, &parts->found) {
		if (!build_id__equal(&other->id, &part.id))
			continue;
		if (!strcmp(other->kind, part.kind))
			return;

		/* An id has one folder. */
		part.name = other->name;
	}
	vec_push(&parts->found, part);
}

static const struct elf_file *open_cached(struct parts *parts, const struct dso *dso, const char *kind)
{
	struct elf_file *file = cache__open(dso->options->buildid_dir, &dso->identity.build_id, kind, NULL);

	if (!file)
		return NULL;
	vec_push(&parts->files, file);
	return part_fits(file, kind, &dso->identity.build_id) ? file : NULL;
}

static bool add_elf(struct parts *parts, const struct dso *dso, const char *kind, const struct elf_file *file)
{
	if (file)
		add(parts,
		    (struct part){ dso__cache_id(dso), dso->identity.path, kind, file->bytes, file->size, file });
	return file;
}

static bool add_text(struct parts *parts, const struct dso *dso, const char *kind, char *text, size_t size)
{
	if (!text)
		return false;
	vec_push(&parts->texts, text);
	add(parts, (struct part){ dso__cache_id(dso), dso->identity.path, kind, text, size, NULL });
	return true;
}

static bool add_cached_text(struct parts *parts, const struct dso *dso, const char *kind)
{
	auto_free char *path = cache__find(dso->options->buildid_dir, &dso->identity.build_id, kind);
	size_t size = 0;
	char *text = path ? read_file(path, &size) : NULL;

	return add_text(parts, dso, kind, text, size);
}

static bool add_kallsyms(struct parts *parts, const struct dso *dso)
{
	struct outbuf text = { 0 };

	return add_cached_text(parts, dso, CACHE_PART_KALLSYMS) ||
	       (dso__running_kallsyms(dso, &parts->running_kallsyms, &text) &&
	        add_text(parts, dso, CACHE_PART_KALLSYMS, text.data, text.size));
}

static void add_debug_files(struct parts *parts, struct dso *dso)
{
	const struct elf_file *files[DSO_MAX_EXTRA_FILES];
	const size_t count = dso__extra_files(dso, files);

	for (size_t i = 0; i < count; i++) {
		const struct elf_file *file = files[i];

		add(parts, (struct part){ file->build_id.size ? file->build_id : dso__cache_id(dso),
		                          file == dso->dwz ? SHARED_DEBUG_NAME : dso->identity.path, CACHE_PART_DEBUG,
		                          file->bytes, file->size, file });
	}
}

/* A forked process also runs the code that its ancestors generated. */
static bool add_jit_files(struct parts *parts, struct dso *dso)
{
	bool named = false;

	for (; dso; dso = dso__jit_parent(dso)) {
		for (enum jit_format format = 0; format < JIT_FORMAT_COUNT; format++) {
			auto_close const int fd = dso__open_jit_file(dso, format);
			size_t size = 0;
			char *text = fd < 0 ? NULL : read_fd(fd, &size);

			add_text(parts, dso, jit_cache_part(format), text, size);
		}
		named |= dso->problem == DSO_FINE;
	}
	return named;
}

/* Upstream records no id for a file that only call chains touch. */
static bool add_copy(struct parts *parts, struct dso *dso)
{
	if (dso->identity.kind != DSO_FILE || !add_elf(parts, dso, CACHE_PART_COPY, dso__image(dso)))
		return false;
	add_debug_files(parts, dso);
	return true;
}

/* A vmlinux runs to hundreds of megabytes, so it travels only if it was put in the cache or nothing else serves. */
static bool add_kernel(struct parts *parts, struct dso *dso)
{
	const bool has_kallsyms = add_kallsyms(parts, dso);
	const struct elf_file *vmlinux = has_kallsyms ? open_cached(parts, dso, CACHE_PART_ELF) : dso__image(dso);

	return add_elf(parts, dso, CACHE_PART_ELF, vmlinux) || has_kallsyms;
}

/* The cache lacks it after a kill. A list of build ids names one without its recording. */
static bool add_table(struct parts *parts, struct dso *dso)
{
	struct outbuf file = { 0 };

	if (!dso__table_length(dso))
		return add_elf(parts, dso, CACHE_PART_ELF, dso__image(dso));
	dso__put_table_elf(dso, &file);
	return add_text(parts, dso, CACHE_PART_ELF, file.data, file.size);
}

bool parts__find(struct parts *parts, struct dso *dso)
{
	const enum dso_kind kind = dso->identity.kind;

	if (kind == DSO_JIT)
		return add_jit_files(parts, dso);
	if (kind == DSO_TABLE)
		return add_table(parts, dso);
	if (!dso->identity.build_id.size)
		return add_copy(parts, dso);
	if (kind == DSO_KERNEL)
		return add_kernel(parts, dso);

	const bool has_image =
		add_elf(parts, dso, kind == DSO_VDSO ? CACHE_PART_VDSO : CACHE_PART_ELF, dso__image(dso));

	add_debug_files(parts, dso);
	return (kind == DSO_MODULE && add_kallsyms(parts, dso)) || has_image;
}

void parts__free(struct parts *parts)
{
	vec_for_each(file, &parts->files)
		elf_file__close(*file);
	vec_free(&parts->files);
	vec_free(&parts->found);
	string_vec__free(&parts->texts);
	free(parts->running_kallsyms);
}
