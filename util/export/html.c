/* The page: ui/html/template.html with the styles, the scripts and the profile as JSON, which model.js reads. */
#include "util/base/json.h"
#include "util/export/export.h"
#include "util/export/palette.h"
#include "util/symbol/shorten.h"

static const struct {
	const char *name, *text;
} page_files[] = {
#include "flame-page.inc"
};

struct html_page {
	const struct flame *flame;
	struct destination *to;
	struct json json;
	struct outbuf name, quoted;
};

/* In a script element only '<' has a meaning. */
static void put_escaped_name(struct html_page *page, const char *key)
{
	struct outbuf *out = json__value(&page->json, key);

	page->quoted.size = 0;
	json__put_string(&page->quoted, outbuf__string(&page->name));
	for (size_t i = 0; i < page->quoted.size; i++) {
		if (page->quoted.data[i] == '<')
			outbuf__puts(out, "\\u003c");
		else
			outbuf__putc(out, page->quoted.data[i]);
	}
}

static void put_name(struct html_page *page, const char *key, const char *name)
{
	page->name.size = 0;
	outbuf__put_name(&page->name, name);
	put_escaped_name(page, key);
}

static void put_looks(struct json *json)
{
	json__printf(json, "change", "{\"same\":%u,\"grown\":%u,\"shrunk\":%u,\"full\":%g}", COLOUR_UNCHANGED,
	             COLOUR_GROWN, COLOUR_SHRUNK, FULL_COLOUR_CHANGE);
	json__open(json, "kinds", '[');
	for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
		json__printf(json, NULL, "{\"label\":\"%s\",\"running\":%u,\"waiting\":%u,\"hasRow\":%d}",
		             frame_kinds[kind].label, frame_kinds[kind].running, frame_kinds[kind].waiting,
		             kind != FRAME_THREAD);
	json__close(json, ']');
}

static void put_events(struct html_page *page)
{
	struct json *json = &page->json;

	json__signed(json, "event", (int)page->flame->event);
	json__signed(json, "waits", (int)page->flame->waits);
	json__open(json, "events", '[');
	vec_for_each(event, &page->flame->events) {
		json__open(json, NULL, '{');
		json__unsigned(json, "isOffCpu", event->is_off_cpu);
		json__unsigned(json, "isTime", event->is_time);
		json__unsigned(json, "canMerge", event->can_merge);
		put_name(page, "name", event->name);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__open(json, "tracks", '[');
	vec_for_each(track, &page->flame->tracks) {
		json__open(json, NULL, '{');
		json__signed(json, "pid", track->pid);
		json__signed(json, "tid", track->tid);
		json__unsigned(json, "event", track->event);
		json__unsigned(json, "isBaseline", track->is_baseline);
		put_name(page, "name", track->comm);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_numbers(struct html_page *page, const u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json__unsigned(&page->json, NULL, numbers[i]);
	destination__drain(page->to);
}

/* [kind, running colour, waiting colour, binary, name], and a shorter name if there is one. */
static void put_frame(struct html_page *page, const struct flame_frame *frame)
{
	json__open(&page->json, NULL, '[');
	put_numbers(page, (u64[]){ frame->kind, flame_frame__colour(frame, false), flame_frame__colour(frame, true) },
	            3);
	put_name(page, NULL, frame->binary);
	put_name(page, NULL, frame->name);

	const size_t whole = page->name.size;

	shorten_name(&page->name, 0);
	if (page->name.size != whole)
		put_escaped_name(page, NULL);
	json__close(&page->json, ']');
}

/* Names that the filters left out stay out of the file. */
static void put_tree(struct html_page *page)
{
	const struct flame *flame = page->flame;
	auto_free u32 *numbers = xcalloc(flame->frames.count, sizeof(u32)); /* plus one */
	struct json *json = &page->json;
	u32 used = 0;

	vec_for_each(node, &flame->nodes)
		numbers[node->frame] = 1;
	json__open(json, "frames", '[');
	for (size_t i = 0; i < flame->frames.count; i++) {
		if (!numbers[i])
			continue;
		numbers[i] = ++used;
		put_frame(page, &flame->frames.items[i]);
	}
	json__close(json, ']');
	json__open(json, "nodes", '[');
	for (size_t i = 0; i < flame->nodes.count; i++)
		put_numbers(page, (u64[]){ numbers[flame->nodes.items[i].frame] - 1, i - flame->nodes.items[i].parent },
		            2);
	json__close(json, ']');
	json__open(json, "cells", '[');
	vec_for_each(cell, &flame->cells)
		put_numbers(page,
		            (u64[]){ cell->node - (cell == flame->cells.items ? 0 : cell[-1].node), cell->track,
		                     cell->slot, cell->weight.period, cell->weight.count },
		            5);
	json__close(json, ']');
}

static void put_profile(const struct flame *flame, struct destination *to)
{
	struct html_page page = { .flame = flame, .to = to, .json.out = &to->text };
	auto_free char *loss = export__loss_notice(flame->profile);

	json__open(&page.json, NULL, '{');
	json__unsigned(&page.json, "isDiff", flame->is_diff);
	json__unsigned(&page.json, "slotCount", flame->slot_count);
	json__unsigned(&page.json, "slotNs", flame->slot_ns);
	put_name(&page, "title", flame__busiest_name(flame));
	put_name(&page, "notice", loss ?: "");
	put_looks(&page.json);
	put_events(&page);
	put_tree(&page);
	json__close(&page.json, '}');
	outbuf__free(&page.name);
	outbuf__free(&page.quoted);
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
static void write_html(const struct flame *flame, struct destination *to)
{
	const char *rest = page_file("template", strlen("template"));

	for (const char *mark; (mark = strstr(rest, "{{"));) {
		const size_t length = strcspn(mark + 2, "}");
		const char *file = page_file(mark + 2, length);

		outbuf__put(&to->text, rest, (size_t)(mark - rest));
		if (file)
			outbuf__puts(&to->text, file);
		else
			put_profile(flame, to);
		rest = mark + length + 4;
	}
	outbuf__puts(&to->text, rest);
}

const struct flame_format html_format = { ".html", .is_interactive = true, .write = write_html };
