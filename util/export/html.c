/* The page: page/template.html with the styles, the scripts and the profile as JSON. page/model.js reads that. */
#include "util/base/json.h"
#include "util/export/palette.h"
#include "util/export/write.h"
#include "util/symbol/shorten.h"

static const struct {
	const char *name, *text;
} page_files[] = {
#include "flame-page.inc"
};

struct page {
	const struct flame *flame;
	struct flame_output *output;
	struct outbuf *out, name, quoted;
};

/* In a script element only '<' has a meaning. */
static void put_escaped_name(struct page *page)
{
	page->quoted.size = 0;
	json__put_string(&page->quoted, outbuf__string(&page->name));
	for (size_t i = 0; i < page->quoted.size; i++) {
		if (page->quoted.data[i] == '<')
			outbuf__puts(page->out, "\\u003c");
		else
			outbuf__putc(page->out, page->quoted.data[i]);
	}
}

static void put_name(struct page *page, const char *name)
{
	page->name.size = 0;
	outbuf__put_name(&page->name, name);
	put_escaped_name(page);
}

/* Starts an item of a list. */
static void put_comma(struct outbuf *out)
{
	if (out->data[out->size - 1] != '[')
		outbuf__putc(out, ',');
}

static void put_looks(struct page *page)
{
	outbuf__printf(page->out, "\"change\":{\"same\":%u,\"grown\":%u,\"shrunk\":%u,\"full\":%g},\n\"kinds\":[",
	               COLOUR_UNCHANGED, COLOUR_GROWN, COLOUR_SHRUNK, FULL_COLOUR_CHANGE);
	for (int kind = 0; kind < FRAME_KIND_COUNT; kind++) {
		put_comma(page->out);
		outbuf__printf(page->out, "{\"label\":\"%s\",\"running\":%u,\"waiting\":%u}", kind_looks[kind].label,
		               kind_looks[kind].running, kind_looks[kind].waiting);
	}
	outbuf__puts(page->out, "],\n");
}

static void put_events(struct page *page)
{
	const struct flame *flame = page->flame;

	outbuf__printf(page->out, "\"event\":%d,\"waits\":%d,\"events\":[", (int)flame->event, (int)flame->waits);
	vec_for_each(event, &flame->events) {
		put_comma(page->out);
		outbuf__printf(page->out, "{\"isOffCpu\":%d,\"isTime\":%d,\"canMerge\":%d,\"name\":", event->is_off_cpu,
		               event->is_time, event->can_merge);
		put_name(page, event->name);
		outbuf__putc(page->out, '}');
	}
	outbuf__puts(page->out, "],\n\"tracks\":[");
	vec_for_each(track, &flame->tracks) {
		put_comma(page->out);
		outbuf__printf(page->out, "{\"pid\":%d,\"tid\":%d,\"event\":%u,\"isBaseline\":%d,\"name\":", track->pid,
		               track->tid, track->event, track->is_baseline);
		put_name(page, track->comm);
		outbuf__putc(page->out, '}');
	}
	outbuf__puts(page->out, "],\n");
}

/* [kind, running colour, waiting colour, binary, name], and a shorter name if there is one. */
static void put_frame(struct page *page, const struct flame_frame *frame)
{
	outbuf__printf(page->out, "[%d,%u,%u,", frame->kind, flame_frame__colour(frame, false),
	               flame_frame__colour(frame, true));
	put_name(page, frame->binary);
	outbuf__putc(page->out, ',');
	put_name(page, frame->name);

	const size_t whole = page->name.size;

	shorten_name(&page->name, 0);
	if (page->name.size != whole) {
		outbuf__putc(page->out, ',');
		put_escaped_name(page);
	}
	outbuf__putc(page->out, ']');
}

static void put_numbers(struct page *page, const u64 *numbers, size_t count, bool are_first)
{
	for (size_t i = 0; i < count; i++) {
		if (i || !are_first)
			outbuf__putc(page->out, ',');
		outbuf__put_unsigned(page->out, numbers[i], 0, ' ');
	}
	flame_output__drain(page->output);
}

/* Names that the filters left out stay out of the file. */
static void put_tree(struct page *page)
{
	const struct flame *flame = page->flame;
	auto_free u32 *numbers = xcalloc(flame->frames.count, sizeof(u32)); /* plus one */
	u32 used = 0;

	vec_for_each(node, &flame->nodes)
		numbers[node->frame] = 1;
	outbuf__puts(page->out, "\"frames\":[");
	for (size_t i = 0; i < flame->frames.count; i++) {
		if (!numbers[i])
			continue;
		outbuf__puts(page->out, used ? ",\n" : "");
		numbers[i] = ++used;
		put_frame(page, &flame->frames.items[i]);
		flame_output__drain(page->output);
	}
	outbuf__puts(page->out, "],\n\"nodes\":[");
	for (size_t i = 0; i < flame->nodes.count; i++) {
		const struct flame_node *node = &flame->nodes.items[i];

		put_numbers(page, (u64[]){ numbers[node->frame] - 1, i - node->parent }, 2, !i);
	}
	outbuf__puts(page->out, "],\n\"cells\":[");
	for (size_t i = 0; i < flame->cells.count; i++) {
		const struct flame_cell *cell = &flame->cells.items[i];

		put_numbers(page,
		            (u64[]){ cell->node - (i ? cell[-1].node : 0), cell->track, cell->slot, cell->weight.period,
		                     cell->weight.count },
		            5, !i);
	}
	outbuf__putc(page->out, ']');
}

static void put_profile(struct page *page)
{
	const struct flame *flame = page->flame;

	outbuf__printf(page->out, "{\"isDiff\":%d,\"slotCount\":%u,\"slotNs\":%" PRIu64 ",\"title\":",
	               flame->request->baseline != NULL, flame->slot_count, flame->slot_ns);
	put_name(page, flame__busiest_name(flame));
	outbuf__puts(page->out, ",\n");
	put_looks(page);
	put_events(page);
	put_tree(page);
	outbuf__putc(page->out, '}');
}

static const char *page_file(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(page_files); i++) {
		if (strlen(page_files[i].name) == length && !memcmp(page_files[i].name, name, length))
			return page_files[i].text;
	}
	return NULL;
}

/* In the template, {{NAME}} stands for the file of that name, and {{profile}} for the JSON. */
void flame__format_html(const struct flame *flame, struct flame_output *output)
{
	struct page page = { .flame = flame, .output = output, .out = &output->text };
	const char *rest = page_file("template", strlen("template"));

	for (const char *mark; (mark = strstr(rest, "{{"));) {
		const size_t length = strcspn(mark + 2, "}");
		const char *file = page_file(mark + 2, length);

		outbuf__put(page.out, rest, (size_t)(mark - rest));
		if (file)
			outbuf__puts(page.out, file);
		else
			put_profile(&page);
		rest = mark + length + 4;
	}
	outbuf__puts(page.out, rest);
	outbuf__free(&page.name);
	outbuf__free(&page.quoted);
}
