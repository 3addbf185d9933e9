/* A catalog as text for people, as JSON with upstream's keys, or as bare names. */
#include "util/base/json.h"
#include "util/cmd/list/catalog.h"

#define NAME_COLUMNS 52

static const char *const kind_names[KIND_COUNT] = {
	[KIND_HARDWARE] = "Hardware event",
	[KIND_SOFTWARE] = "Software event",
	[KIND_SDT] = "SDT event",
	[KIND_TOOL] = "Tool event",
	[KIND_CACHE] = "Hardware cache event",
	[KIND_PMU] = "Kernel PMU event",
	[KIND_VENDOR] = "Vendor event",
	[KIND_RAW] = "Raw hardware event descriptor",
	[KIND_BREAKPOINT] = "Hardware breakpoint",
	[KIND_METRIC] = "Metric",
	[KIND_METRIC_GROUP] = "Metric group",
	[KIND_TRACEPOINT] = "Tracepoint event",
};

static const char *const restrictions[] = {
	[AVAILABLE] = NULL,
	[AVAILABLE_IN_USER_MODE] = "user mode only",
	[NEEDS_PRIVILEGE] = "needs privilege",
	[NEEDS_TERMS] = "needs more terms",
	[NEEDS_PROBE] = "needs perf probe",
	[UNSUPPORTED] = "not supported",
};

static void put_note(const char *text, const char *before, const char *after, struct outbuf *out)
{
	if (text)
		outbuf__put_name_between(out, before, text, after);
}

void catalog__format_text(const struct catalog *catalog, const struct listing_style *style, struct outbuf *out)
{
	vec_for_each(event, &catalog->events) {
		const size_t start = out->size;

		put_note(event->name, "  ", "", out);
		put_note(event->alias, " OR ", "", out);
		outbuf__fill(out, ' ', (s64)(start + NAME_COLUMNS) - (s64)out->size);
		put_note(kind_names[event->kind], " [", "]", out);
		put_note(event->kind == KIND_METRIC ? event->pmu : NULL, " [", "]", out);
		put_note(restrictions[event->availability], " (", ")", out);
		outbuf__putc(out, '\n');
		put_note(style->long_descriptions ? event->long_description : NULL, "       [", "]\n", out);
		put_note(style->descriptions || style->long_descriptions ? event->description : NULL, "       [", "]\n",
		         out);
		put_note(style->details ? event->encoding : NULL, "        ", "\n", out);
	}
}

static void put_member(struct json *json, const char *key, const char *value)
{
	if (value)
		json__string(json, key, value);
}

void catalog__format_json(const struct catalog *catalog, struct outbuf *out)
{
	outbuf__putc(out, '[');
	vec_for_each(event, &catalog->events) {
		/* As in upstream, the objects are not indented. */
		struct json json = { .out = out, .style = JSON_INDENTED };

		outbuf__puts(out, event == catalog->events.items ? "\n" : ",\n");
		json__open(&json, NULL, '{');
		put_member(&json, "Unit", event->pmu);
		put_member(&json,
		           event->kind == KIND_METRIC         ? "MetricName"
		           : event->kind == KIND_METRIC_GROUP ? "MetricGroup"
		                                              : "EventName",
		           event->name);
		put_member(&json, "MetricGroup", event->groups);
		put_member(&json, "EventAlias", event->alias);
		put_member(&json, "ScaleUnit", event->scale_unit);
		put_member(&json, "EventType", kind_names[event->kind]);
		put_member(&json, "BriefDescription", event->description);
		put_member(&json, "PublicDescription", event->long_description);
		put_member(&json, event->kind == KIND_METRIC ? "MetricExpr" : "Encoding", event->encoding);
		put_member(&json, "Restriction", restrictions[event->availability]);
		json__bool(&json, "CanOpen", listed_event__can_open(event));
		json__close(&json, '}');
	}
	outbuf__puts(out, "\n]\n");
}

void catalog__format_names(const struct catalog *catalog, struct outbuf *out)
{
	const size_t start = out->size;

	vec_for_each(event, &catalog->events) {
		if (event->is_syntax || !(listed_event__can_open(event) || event->kind == KIND_SDT))
			continue;
		put_note(event->name, out->size > start ? " " : "", "", out);
		put_note(event->alias, " ", "", out);
	}
	outbuf__putc(out, '\n');
}
