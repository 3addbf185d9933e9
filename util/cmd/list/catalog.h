/* The events that -e can name on this machine, and whether this user can open each. */
#pragma once

#include "util/base/arena.h"
#include "util/cli/config.h"
#include "util/event/evlist.h"

/* In the order of listing. */
enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_CACHE,
	KIND_PMU,
	KIND_VENDOR,
	KIND_RAW,
	KIND_BREAKPOINT,
	KIND_SDT,
	KIND_TRACEPOINT,
	KIND_METRIC, /* these two only when they are asked for */
	KIND_METRIC_GROUP,
	KIND_COUNT,
};

enum availability {
	AVAILABLE,
	AVAILABLE_IN_USER_MODE,
	NEEDS_PRIVILEGE,
	NEEDS_TERMS,
	NEEDS_PROBE,
	UNSUPPORTED,
};

/* Absent strings are NULL. */
struct listed_event {
	enum event_kind kind;
	enum availability availability;
	bool is_syntax; /* the name shows a form to fill in */
	const char *name, *alias, *pmu;
	const char *description, *long_description;
	const char *encoding, *scale_unit;
	const char *groups; /* of a metric, whose encoding is its formula */
};

struct catalog_query {
	const struct config *config;
	u32 kinds;           /* BIT(kind) for each that is wanted whole */
	string_vec patterns; /* globs for events of any kind */
	const char *pmu;     /* only this one's */
	const char *buildid_dir;
	bool with_unsupported; /* hardware events that this machine lacks too */
};

/* A word is a category or a pattern. No word at all asks for everything. */
void catalog_query__parse(struct catalog_query *query, int count, char *const *words);

struct catalog {
	VEC(struct listed_event) events; /* by kind, then name */
	struct arena strings;
};

/* Fails when the only kind asked for cannot be read. */
int catalog__collect(struct catalog *catalog, const struct catalog_query *query, struct error *err);
int catalog__add_metrics(struct catalog *catalog, const struct catalog_query *query, struct error *err);
void catalog__free(struct catalog *catalog);

static inline bool listed_event__can_open(const struct listed_event *event)
{
	return event->availability <= AVAILABLE_IN_USER_MODE;
}

struct listing_style {
	bool descriptions, long_descriptions, details;
};

void catalog__format_text(const struct catalog *catalog, const struct listing_style *style, struct outbuf *out);
void catalog__format_json(const struct catalog *catalog, struct outbuf *out);

/* Only those that can be opened, and SDT markers, on one line. */
void catalog__format_names(const struct catalog *catalog, struct outbuf *out);
