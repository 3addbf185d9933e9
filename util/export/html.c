/* The page: ui/html/template.html with the styles, the scripts and the profile, which is gzipped and in base64. */
#include "util/export/html.h"

#include "util/base/compress.h"
#include "util/export/export.h"
#include "util/export/palette.h"
#include "util/symbol/shorten.h"

static const struct {
	const char *name, *text;
} page_files[] = {
#include "flame-page.inc"
};

static void number_marked(u32 *marks, size_t count)
{
	for (u32 i = 0, used = 0; i < count; i++)
		marks[i] = marks[i] ? ++used : 0;
}

static void find_used(struct html_profile *page)
{
	const struct flame *flame = page->flame;

	page->frames = xcalloc(flame->frames.count, sizeof(u32));
	page->sites = xcalloc(flame->sites.count, sizeof(u32));
	page->files = xcalloc(flame->files.count, sizeof(u32));
	page->track_sizes = xcalloc(flame->tracks.count, sizeof(u32));
	page->epoch = UINT64_MAX;
	vec_for_each(node, &flame->nodes)
		page->sites[node->site] = page->frames[node->frame] = 1;
	for (size_t i = 0; i < flame->sites.count; i++) {
		if (page->sites[i] && flame->sites.items[i].file)
			page->files[flame->sites.items[i].file - 1] = 1;
	}
	vec_for_each(cell, &flame->cells) {
		page->track_sizes[cell->track]++;
		page->epoch = MIN(page->epoch, cell->time / NSEC_PER_SEC);
	}
	number_marked(page->frames, flame->frames.count);
	number_marked(page->sites, flame->sites.count);
	number_marked(page->files, flame->files.count);
}

static void put_looks(struct json *json)
{
	static const char *const roles[FRAME_KIND_COUNT] = {
		[FRAME_THREAD] = "thread", [FRAME_CUT] = "cut", [FRAME_NATIVE] = "native", [FRAME_MARKER] = "marker"
	};

	json__printf(json, "change", "{\"grown\":%u,\"shrunk\":%u,\"full\":%g}", COLOUR_GROWN, COLOUR_SHRUNK,
	             FULL_COLOUR_CHANGE);
	json__open(json, "kinds", '[');
	for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
		json__printf(json, NULL, "{\"label\":\"%s\",\"running\":%u,\"waiting\":%u,\"role\":\"%s\"}",
		             frame_kinds[kind].label, frame_kinds[kind].running, frame_kinds[kind].waiting,
		             roles[kind] ?: "");
	json__close(json, ']');
}

/* The page counts the cut stacks of a selection itself, so their cause goes apart from the rest. */
static void put_notices(struct html_profile *page)
{
	const struct stack_quality *quality = &page->flame->profile->all.quality;
	struct stack_quality cuts = *quality;
	auto_free char *loss = export__loss_notice(page->flame->profile);
	auto_outbuf struct outbuf advice = { 0 };

	json__string(&page->json, "loss", loss ?: "");
	cuts.broken = 0;
	stack_quality__advise(&cuts, "", &advice);
	json__string(&page->json, "cutAdvice", outbuf__string(&advice));
	advice.size = 0;
	stack_quality__advise(&(struct stack_quality){ .unchecked = quality->unchecked, .broken = quality->broken }, "",
	                      &advice);
	json__string(&page->json, "advice",
	             page->flame->profile->has_stacks ? outbuf__string(&advice)
	                                              : "The samples have no stacks. Record with -g.");
}

static void put_events(struct html_profile *page)
{
	const struct flame *flame = page->flame;
	struct json *json = &page->json;

	json__string(json, "liveName", HEAP_LIVE_EVENT);
	json__signed(json, "event", (int)flame->event);
	json__signed(json, "waits", (int)flame->waits);
	json__open(json, "events", '[');
	vec_for_each(event, &flame->events) {
		const struct series *series = event->series;
		const bool is_release = !strcmp(event->name, LOCK_RELEASE_EVENT);

		json__open(json, NULL, '{');
		json__bool(json, "isOffCpu", event->is_off_cpu);
		json__bool(json, "isWait", event->is_off_cpu || (series->is_lock_time && !is_release));
		json__bool(json, "isSpan", event->is_time && !is_release);
		json__bool(json, "isLive", series->is_heap && !strcmp(event->name, HEAP_LIVE_EVENT));
		json__string(json, "unit", event->is_time ? "ns" : series->is_heap ? "bytes" : "");
		json__bool(json, "canMerge", event->can_merge);
		json__bool(json, "unitsDiffer", event->units_differ);
		json__unsigned(json, "interval", series__interval(series));
		html_profile__put_name(page, "name", event->name);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_tracks(struct html_profile *page)
{
	struct json *json = &page->json;

	json__open(json, "tracks", '[');
	vec_for_each(track, &page->flame->tracks) {
		const u32 size = page->track_sizes[track - page->flame->tracks.items];

		if (!size)
			continue;
		json__open(json, NULL, '{');
		json__signed(json, "pid", track->pid);
		json__signed(json, "tid", track->tid);
		json__unsigned(json, "event", track->event);
		json__unsigned(json, "size", size);
		json__bool(json, "isBaseline", track->is_baseline);
		html_profile__put_name(page, "name", track->comm);
		json__close(json, '}');
	}
	json__close(json, ']');
}

/*
 * [key, kind, running colour, waiting colour, whether it is pooled, binary, name], and a shorter name if there is one.
 * The page's address names a function by its key, which so stays the same when the page is made anew.
 */
static void put_function(struct html_profile *page, const struct flame_frame *frame)
{
	struct json *json = &page->json;
	const u64 key = hash_pair(hash_bytes(frame->name, strlen(frame->name)) + frame->kind,
	                          hash_bytes(frame->binary, strlen(frame->binary)));

	json__open(json, NULL, '[');
	json__unsigned(json, NULL, key >> 34);
	json__unsigned(json, NULL, frame->kind);
	json__unsigned(json, NULL, flame_frame__colour(frame, false));
	json__unsigned(json, NULL, flame_frame__colour(frame, true));
	json__unsigned(json, NULL, !frame->location && frame_kind_is_function(frame->kind));
	html_profile__put_name(page, NULL, frame->binary);
	html_profile__put_name(page, NULL, frame->name);

	const size_t whole = page->scratch.size;

	shorten_name(&page->scratch, 0);
	if (page->scratch.size != whole)
		json__string(json, NULL, outbuf__string(&page->scratch));
	json__close(json, ']');
}

/* [function, [offset, text, place, offset, text, place...]] for each. */
static void put_listings(struct html_profile *page)
{
	struct json *json = &page->json;

	json__open(json, "listings", '[');
	vec_for_each(listing, &page->flame->listings) {
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, page->frames[listing->frame] - 1);
		json__open(json, NULL, '[');
		vec_for_each(instruction, &listing->instructions) {
			json__unsigned(json, NULL, instruction->offset);
			json__string(json, NULL, instruction->text);
			json__string(json, NULL, instruction->place);
		}
		json__close(json, ']');
		json__close(json, ']');
	}
	json__close(json, ']');
}

static void put_names(struct html_profile *page, struct outbuf *out)
{
	const struct flame *flame = page->flame;
	struct json *json = &page->json;

	json->out = out;
	json__open(json, NULL, '{');
	json__bool(json, "isDiff", flame->is_diff);
	json__bool(json, "judgesShares", flame->judges_shares);
	json__unsigned(json, "epoch", page->epoch);
	json__unsigned(json, "slotNs", flame->slot_ns);
	html_profile__put_name(page, "title", flame__busiest_name(flame));
	put_notices(page);
	put_looks(json);
	put_events(page);
	put_tracks(page);
	json__open(json, "functions", '[');
	for (size_t i = 0; i < flame->frames.count; i++) {
		if (page->frames[i])
			put_function(page, &flame->frames.items[i]);
	}
	json__close(json, ']');
	html_profile__put_files(page);
	put_listings(page);
	json__close(json, '}');
}

static void put_packed(const struct outbuf *plain, struct outbuf *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	auto_outbuf struct outbuf packed = { 0 };

	gzip_all(plain->data, plain->size, &packed);

	const size_t size = packed.size;

	outbuf__fill(&packed, 0, 2);
	for (size_t at = 0; at < size; at += 3) {
		const u8 *bytes = (const u8 *)packed.data + at;
		const u32 group = (u32)bytes[0] << 16 | (u32)bytes[1] << 8 | bytes[2];
		char *text = outbuf__reserve(out, 4);

		for (size_t i = 0; i < 4; i++)
			text[i] = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
		out->size += 4;
	}
}

static const char *page_file(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(page_files); i++) {
		if (!strcmp(page_files[i].name, name))
			return page_files[i].text;
	}
	return NULL;
}

/* Its names and its columns, with a comma between them. */
static void put_profile(const struct flame *flame, struct outbuf *out)
{
	static const char *const views[VIEW_ALL + 1] = { [VIEW_LANGUAGE] = "language", [VIEW_NATIVE] = "native" };
	const struct profile *profile = flame->profile;
	struct html_profile page = {
		.flame = flame,
		.has_lifetimes = profile->all.heap.count && !flame->slot_ns && !profile->options.filter->time,
	};
	auto_outbuf struct outbuf plain = { 0 };

	find_used(&page);
	outbuf__printf(out, "<script type=\"application/gzip\" data-frames=\"%s\">\n", views[flame->view] ?: "");
	put_names(&page, &plain);
	put_packed(&plain, out);
	outbuf__puts(out, "\n,");
	plain.size = 0;
	html_profile__put_columns(&page, &plain);
	put_packed(&plain, out);
	outbuf__puts(out, "</script>\n");
	free(page.frames);
	free(page.sites);
	free(page.files);
	free(page.track_sizes);
	outbuf__free(&page.scratch);
}

/* In the template, {{NAME}} stands for the file of that name, and {{profiles}} for the profile in each view. */
static void write_html(const struct flame *flame, struct destination *to)
{
	const char *rest = page_file("template");

	for (const char *mark; (mark = strstr(rest, "{{"));) {
		auto_free char *name = xstrndup(mark + 2, strcspn(mark + 2, "}"));
		const char *file = page_file(name);

		outbuf__put(&to->text, rest, (size_t)(mark - rest));
		outbuf__puts(&to->text, file ?: "");
		for (const struct flame *view = flame; view && !file; view = view->next_view)
			put_profile(view, &to->text);
		rest = mark + strlen(name) + 4;
	}
	outbuf__puts(&to->text, rest);
}

const struct flame_format html_format = { ".html", .is_interactive = true, .write = write_html };
