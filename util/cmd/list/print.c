#include "util/cmd/list/print.h"

#include "util/base/json.h"

#define NAME_COLUMNS 52

static const char *const kind_names[KIND_COUNT] = {
	[KIND_HARDWARE] = "Hardware event",
	[KIND_SOFTWARE] = "Software event",
	[KIND_TOOL] = "Tool event",
	[KIND_CACHE] = "Hardware cache event",
	[KIND_PMU] = "Kernel PMU event",
	[KIND_VENDOR] = "Vendor event",
	[KIND_RAW] = "Raw hardware event descriptor",
	[KIND_BREAKPOINT] = "Hardware breakpoint",
	[KIND_TRACEPOINT] = "Tracepoint event",
};

static const char *const restrictions[] = {
	[AVAILABLE] = NULL,
	[AVAILABLE_IN_USER_MODE] = "user mode only",
	[NEEDS_PRIVILEGE] = "needs privilege",
	[NEEDS_TERMS] = "needs more terms",
	[UNSUPPORTED] = "not supported",
};

static void put_note(const char *text, const char *before, const char *after, struct outbuf *out)
{
	if (!text)
		return;
	outbuf__puts(out, before);
	outbuf__put_name(out, text);
	outbuf__puts(out, after);
}

void catalog__format_text(const struct catalog *catalog, const struct listing_style *style, struct outbuf *out)
{
	vec_for_each(event, &catalog->events) {
		const size_t start = out->size;

		put_note(event->name, "  ", "", out);
		put_note(event->alias, " OR ", "", out);
		outbuf__fill(out, ' ', (s64)(start + NAME_COLUMNS) - (s64)out->size);
		put_note(kind_names[event->kind], " [", "]", out);
		put_note(restrictions[event->availability], " (", ")", out);
		outbuf__putc(out, '\n');
		put_note(style->long_descriptions ? event->long_description : NULL, "       [", "]\n", out);
		put_note(style->descriptions || style->long_descriptions ? event->description : NULL, "       [", "]\n",
		         out);
		put_note(style->details ? event->encoding : NULL, "        ", "\n", out);
	}
}

static void put_member(const char *key, const char *value, struct outbuf *out)
{
	if (!value)
		return;
	outbuf__printf(out, "\t\"%s\": ", key);
	json__put_string(out, value);
	outbuf__puts(out, ",\n");
}

void catalog__format_json(const struct catalog *catalog, struct outbuf *out)
{
	outbuf__putc(out, '[');
	vec_for_each(event, &catalog->events) {
		outbuf__puts(out, event == catalog->events.items ? "\n{\n" : ",\n{\n");
		put_member("Unit", event->pmu, out);
		put_member("EventName", event->name, out);
		put_member("EventAlias", event->alias, out);
		put_member("ScaleUnit", event->scale_unit, out);
		put_member("EventType", kind_names[event->kind], out);
		put_member("BriefDescription", event->description, out);
		put_member("PublicDescription", event->long_description, out);
		put_member("Encoding", event->encoding, out);
		put_member("Restriction", restrictions[event->availability], out);
		outbuf__printf(out, "\t\"CanOpen\": %s\n}", listed_event__can_open(event) ? "true" : "false");
	}
	outbuf__puts(out, "\n]\n");
}

void catalog__format_names(const struct catalog *catalog, struct outbuf *out)
{
	const size_t start = out->size;

	vec_for_each(event, &catalog->events) {
		if (event->is_syntax || !listed_event__can_open(event))
			continue;
		put_note(event->name, out->size > start ? " " : "", "", out);
		put_note(event->alias, " ", "", out);
	}
	outbuf__putc(out, '\n');
}
