/* The formats of other tools, a file for each. Documentation/perf-data.adoc and perf-flame.adoc describe them. */
#pragma once

#include "util/base/destination.h"
#include "util/report/flame.h"

struct export
{
	struct session *session;
	const struct filter_options *filter;
	struct profile *profile; /* finished; NULL for a format that reads the session itself */
	struct destination *to;
	bool may_replace;
	bool has_all_records, has_wall_time; /* for CTF */
};

/* A format of data convert. */
struct export_format {
	const char *title;
	bool is_binary;
	bool is_folder; /* it makes its own files; the destination has only their folder's name, and gets their size */
	bool needs_force;                      /* to replace a file */
	const struct profile_options *profile; /* what it is written from, but for the filters */
	int (*write)(const struct export *export, struct error *err);
};

extern const struct export_format pprof_format, firefox_format, perfetto_format, json_format, ctf_format;

/* Runs the session and writes to the destination, which the caller then publishes. */
int export__run(struct export *export, const struct export_format *format, struct error *err);

/* A format of flame. */
struct flame_format {
	const char *ending;
	bool is_interactive; /* it offers threads, times and the other events */
	bool has_only_names;
	void (*write)(const struct flame *flame, struct destination *to);
};

extern const struct flame_format html_format, svg_format, folded_format;

/* Nanoseconds since the epoch for a time of the samples' clock, after the run. An estimate without clock data. */
u64 export__wall_time(const struct session *session, u64 time);

/* The id in hex; empty for a binary that has none of its own. */
const char *export__build_id(const struct dso *dso, char text[BUILD_ID_TEXT_SIZE]);

/* "The kernel lost N samples.", or NULL. The caller frees it. */
char *export__loss_notice(const struct profile *profile);
