/* The source files that the page names, and what it holds of their text. */
#include <sys/stat.h>

#include "util/base/source-text.h"
#include "util/base/text.h"
#include "util/export/html.h"

/* The lines that are kept around a sampled one, and between two of one function. */
#define CONTEXT_LINES 5
#define LONGEST_GAP 40

struct line_span {
	u64 first, last;
};

struct quoted_file {
	struct dso *dso; /* one that was built from it */
	VEC(struct line_span) spans;
};

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct line_span *)a)->first, ((const struct line_span *)b)->first);
}

static void find_spans(const struct html_profile *page, struct quoted_file *files)
{
	const struct flame_site *before = NULL;

	vec_for_each(site, &page->flame->sites) {
		if (!site->file || !page->sites[site - page->flame->sites.items])
			continue;

		struct quoted_file *file = &files[site->file - 1];
		const u64 line = site->location->line;

		if (!before || before->frame != site->frame || before->file != site->file ||
		    line - before->location->line > LONGEST_GAP)
			vec_push(&file->spans, (struct line_span){ .first = line - MIN(line, (u64)CONTEXT_LINES) });
		vec_last(&file->spans)->last = line + CONTEXT_LINES;
		file->dso = site->location->dso;
		before = site;
	}
}

static bool read_source(struct source_text *text, const char *path, const char *symfs)
{
	auto_free char *moved = symfs && *path == '/' ? xasprintf("%s%s", symfs, path) : NULL;

	return (moved && !source_text__read(text, moved)) || !source_text__read(text, path);
}

static bool is_newer_than_binary(const struct source_text *text, struct dso *dso)
{
	struct stat binary;

	return dso__image(dso) && !stat(dso__image(dso)->path, &binary) && text->modified_at > binary.st_mtime;
}

static void put_line(struct html_profile *page, u64 number, const char *text)
{
	page->scratch.size = 0;
	for (size_t length; *text; text += length + !!text[length]) {
		length = strcspn(text, "\t");
		outbuf__put_escaped(&page->scratch, text, length);
		outbuf__put(&page->scratch, text + length, !!text[length]);
	}
	json__open(&page->json, NULL, '[');
	json__unsigned(&page->json, NULL, number);
	json__string(&page->json, NULL, outbuf__string(&page->scratch));
	json__close(&page->json, ']');
}

static bool put_text(struct html_profile *page, const char *path, struct quoted_file *file)
{
	auto_struct(source_text) text = { 0 };
	u64 number = 1;

	if (!read_source(&text, path, file->dso->options->symfs))
		return false;
	json__bool(&page->json, "isNewer", is_newer_than_binary(&text, file->dso));
	json__open(&page->json, "lines", '[');
	vec_sort(&file->spans, compare_spans);
	vec_for_each(span, &file->spans) {
		for (number = MAX(number, span->first); number <= MIN(span->last, (u64)text.lines.count); number++)
			put_line(page, number, source_text__line(&text, number));
	}
	json__close(&page->json, ']');
	return true;
}

void html_profile__put_files(struct html_profile *page)
{
	const struct flame *flame = page->flame;
	auto_free struct quoted_file *files = xcalloc(flame->files.count, sizeof(*files));
	size_t named = 0, quoted = 0;

	find_spans(page, files);
	json__unsigned(&page->json, "contextLines", CONTEXT_LINES);
	json__unsigned(&page->json, "longestGap", LONGEST_GAP);
	json__bool(&page->json, "embedsSource", flame->embeds_source);
	json__open(&page->json, "files", '[');
	for (size_t i = 0; i < flame->files.count; i++) {
		if (!page->files[i])
			continue;
		named++;
		json__open(&page->json, NULL, '{');
		html_profile__put_name(page, "name", dso__source_name(files[i].dso, flame->files.items[i]));
		quoted += flame->embeds_source && put_text(page, flame->files.items[i], &files[i]);
		json__close(&page->json, '}');
		vec_free(&files[i].spans);
	}
	json__close(&page->json, ']');
	if (!flame->embeds_source || flame->view != VIEW_DEFAULT)
		return;
	if (named)
		pr_info("The page holds source text from %zu of %zu files%s.", quoted, named,
		        quoted < named ? "; the rest cannot be read here" : "");
	else
		pr_warning("--source found no source lines. Build with -g, or install the debug packages.");
}
