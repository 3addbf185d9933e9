/* Ties each instruction to its source line and to the calls that it was inlined through, and says what is missing. */
#include <sys/stat.h>

#include "util/cmd/annotate/annotation.h"
#include "util/dwarf/source-index.h"
#include "util/runtime/table/table.h"

struct line_finder {
	struct annotation *annotation;
	struct interner ids;
	struct hashmap files; /* by the address of their paths */
};

static const struct source_file *file_of(struct line_finder *finder, const char *path)
{
	union hashmap_value *known = hashmap__slot(&finder->files, (uintptr_t)path, 0);
	const struct annotation *annotation = finder->annotation;

	if (known->pointer)
		return known->pointer;
	hold_lock(&annotation->annotator->lock);
	return known->pointer = (void *)source_files__get(&annotation->annotator->sources, path,
	                                                  annotation->dso->options->symfs);
}

static u32 add_line(struct line_finder *finder, u32 parent, const struct source_frame *frame)
{
	struct annotation *annotation = finder->annotation;
	const struct source_file *file = file_of(finder, frame->file);
	const u64 key[] = { (uintptr_t)file, (uintptr_t)frame->function, (u64)parent << 32 | frame->line };
	const u32 id = interner__add(&finder->ids, key, sizeof(key));
	const u32 depth = parent == NO_INDEX ? 0 : annotation->lines.items[parent].depth + 1;

	if (id == annotation->lines.count)
		vec_push(&annotation->lines, (struct source_line){ file, frame->function, frame->line, parent, depth });
	return id;
}

static size_t frames_at(const struct annotation *annotation, u64 address, struct source_frame *frames)
{
	if (annotation__has_only_lines(annotation)) {
		const struct table_function *function = (const struct table_function *)annotation->symbol;

		frames[0] = (struct source_frame){ .file = function->file,
			                           .line = table_function__line(function, address) };
		return 1;
	}
	if (!annotation->code.jit)
		return dso__source_frames(annotation->dso, address, true, frames);

	const struct jit_line *line = jit_function__line(annotation->code.jit, address);

	if (line)
		frames[0] = (struct source_frame){ .file = line->file, .line = line->line };
	return !!line;
}

static void explain_no_lines(struct annotation *annotation)
{
	const char *remedy = "Build it with -g, or install its debug package.";

	if (annotation->dso->identity.kind == DSO_KERNEL)
		remedy = "They need a vmlinux with debug information.";
	else if (annotation->dso->identity.kind == DSO_MODULE)
		remedy = "They need the module's .ko file with debug information.";
	else if (annotation->code.jit)
		remedy = "The jitdump has none.";
	outbuf__printf(&annotation->notes, "No source lines are known for this function. %s\n", remedy);
}

static void start_note(struct outbuf *notes, const struct source_file *file, size_t others)
{
	outbuf__puts(notes, "The source file ");
	outbuf__put_name(notes, file->path);
	if (others)
		outbuf__printf(notes, " (and %zu more)", others);
}

static void explain_files(struct annotation *annotation)
{
	struct stat binary;
	const bool has_age = annotation->code.is_from_file && !stat(annotation->code.origin, &binary);
	auto_vec VEC(const struct source_file *) missing = { 0 }, newer = { 0 };
	auto_hashmap struct hashmap seen = { 0 };

	vec_for_each(line, &annotation->lines) {
		if (hashmap__slot(&seen, (uintptr_t)line->file, 0)->number++)
			continue;
		if (line->file->problem)
			vec_push(&missing, line->file);
		else if (has_age && line->file->text.modified_at > binary.st_mtime)
			vec_push(&newer, line->file);
	}
	if (missing.count) {
		start_note(&annotation->notes, missing.items[0], missing.count - 1);
		outbuf__printf(&annotation->notes, " %s. If it has moved, pass --prefix and --prefix-strip.\n",
		               missing.items[0]->problem);
	}
	if (newer.count) {
		start_note(&annotation->notes, newer.items[0], newer.count - 1);
		outbuf__puts(&annotation->notes, " is newer than the binary, so its lines may be the wrong ones.\n");
	}
}

void annotation__find_lines(struct annotation *annotation)
{
	struct line_finder finder = { .annotation = annotation };
	struct source_frame frames[MAX_SOURCE_FRAMES];

	vec_for_each(instruction, &annotation->instructions) {
		for (size_t i = frames_at(annotation, annotation->symbol->start + instruction->offset, frames); i--;) {
			if (frames[i].file && frames[i].line)
				instruction->line = add_line(&finder, instruction->line, &frames[i]);
		}
	}
	if (annotation->lines.count)
		explain_files(annotation);
	else
		explain_no_lines(annotation);
	interner__free(&finder.ids);
	hashmap__free(&finder.files);
}
