#include "util/symbol/kallsyms-parts.h"

#include <pthread.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/kallsyms.h"

/* Fewer say too little about the order. */
#define FEWEST_PARTS 16

/* A few lines, among which a part may begin. */
#define PROBE_SIZE 256

struct kallsyms_part {
	u64 start;
	size_t begin, end; /* its text ends with the next part's first line, which gives its last symbol a size */
	char *text;
	struct symtab symtab;
	_Atomic bool is_loaded;
};

struct kallsyms_parts {
	char *text;
	size_t size;
	bool keep_mangled;
	pthread_mutex_t lock;
	VEC(struct kallsyms_part) all;
};

/* Begins a part at a line whose address is above the last one's, if there is one. False if addresses fall. */
static bool cut_near(struct kallsyms_parts *parts, size_t offset, struct symtab *seen)
{
	const char *probe = parts->text + offset;
	const char *before = memchr(probe, '\n', PROBE_SIZE), *last = memrchr(probe, '\n', PROBE_SIZE);
	char copy[PROBE_SIZE] = "";

	if (before == last)
		return true;
	seen->symbols.count = 0;
	kallsyms__parse(memcpy(copy, before + 1, (size_t)(last - before - 1)), (size_t)(last - before - 1), NULL, seen);
	for (size_t i = 1; i < seen->symbols.count; i++) {
		const struct symbol *symbol = &seen->symbols.items[i];
		const char *name = before + 1 + (symbol->raw_name - copy);

		if (symbol->start == symbol[-1].start)
			continue;
		if (symbol->start < symbol[-1].start || symbol[-1].start < vec_last(&parts->all)->start)
			return false;

		const char *line = (const char *)memrchr(before, '\n', (size_t)(name - before)) + 1;
		const char *end = memchr(name, '\n', (size_t)(last + 1 - name));

		vec_last(&parts->all)->end = (size_t)(end - parts->text);
		vec_push(&parts->all,
		         (struct kallsyms_part){ symbol->start, (size_t)(line - parts->text), .end = parts->size });
		break;
	}
	return true;
}

static bool cut(struct kallsyms_parts *parts, const char *anchor, size_t part_size)
{
	auto_free char *line_end = xasprintf(" %s\n", anchor);
	const char *found = memmem(parts->text, parts->size, line_end, strlen(line_end));
	auto_struct(symtab) seen = { 0 };

	if (!found)
		return false;
	vec_push(&parts->all, (struct kallsyms_part){ .end = parts->size });
	for (size_t at = (size_t)(found - parts->text) + part_size; at + PROBE_SIZE <= parts->size; at += part_size) {
		if (!cut_near(parts, at, &seen))
			return false;
		at = MAX(at, vec_last(&parts->all)->begin);
	}
	return parts->all.count >= FEWEST_PARTS;
}

struct kallsyms_parts *kallsyms_parts__open(const char *path, const char *anchor, size_t part_size)
{
	size_t size;
	char *text = map_file(path, &size);

	if (!text)
		return NULL;

	struct kallsyms_parts *parts = xcalloc(1, sizeof(*parts));

	parts->text = text;
	parts->size = size;
	pthread_mutex_init(&parts->lock, NULL);
	if (cut(parts, anchor, part_size))
		return parts;
	kallsyms_parts__delete(parts);
	return NULL;
}

void kallsyms_parts__delete(struct kallsyms_parts *parts)
{
	if (!parts)
		return;
	vec_for_each(part, &parts->all) {
		symtab__free(&part->symtab);
		free(part->text);
	}
	vec_free(&parts->all);
	munmap(parts->text, parts->size);
	pthread_mutex_destroy(&parts->lock);
	free(parts);
}

static char *copy_text(const struct kallsyms_parts *parts, const struct kallsyms_part *part)
{
	const size_t size = part->end - part->begin;
	char *text = memcpy(xmalloc(size + 1), parts->text + part->begin, size);

	text[size] = '\0';
	return text;
}

char *kallsyms_parts__first_text(const struct kallsyms_parts *parts, size_t *size)
{
	*size = parts->all.items->end;
	return copy_text(parts, parts->all.items);
}

static void load(struct kallsyms_parts *parts, struct kallsyms_part *part)
{
	pthread_mutex_lock(&parts->lock);
	if (!part->is_loaded) {
		part->text = copy_text(parts, part);
		part->symtab.keep_mangled = parts->keep_mangled;
		kallsyms__parse(part->text, part->end - part->begin, NULL, &part->symtab);
		symtab__finish(&part->symtab);
		part->is_loaded = true;
	}
	pthread_mutex_unlock(&parts->lock);
}

static const struct symtab *part_at(void *context, u64 address)
{
	struct kallsyms_parts *parts = context;
	struct kallsyms_part *part = parts->all.items;

	for (size_t length = parts->all.count; length > 1; length -= length / 2)
		part += part[length / 2].start <= address ? length / 2 : 0;
	if (!part->is_loaded)
		load(parts, part);
	return &part->symtab;
}

void kallsyms_parts__attach(struct kallsyms_parts *parts, struct symtab *first)
{
	parts->keep_mangled = first->keep_mangled;
	first->rest = (struct symtab_rest){ parts->all.items[1].start, part_at, parts };
}
