#include "builtin.h"
#include "util/session/session.h"

struct evlist_args {
	const char *input;
	struct session_options session;
	bool frequency, groups, details, trace_fields;
};

#define OPTION_STRUCT struct evlist_args
static const struct option evlist_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_BOOL('F', "freq", frequency, "show the sampling frequency or period"),
	OPT_BOOL('v', "verbose", details, "show every field of the attr"),
	OPT_BOOL('g', "group", groups, "show groups in braces"),
	OPT_BOOL(0, "trace-fields", trace_fields, "show the fields of tracepoints"),
	OPT_BOOL('f', "force", session.force, "read a recording that belongs to another user"),
	OPT_END,
};

static void format_event(const struct session *session, const struct evsel *evsel, const struct evlist_args *args,
                         struct outbuf *out)
{
	const struct perf_event_attr *attr = &evsel->attr;
	const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

	if (args->groups && evsel->leader != evsel)
		return;
	if (args->groups && evsel->group_size > 1)
		evsel__format_braced(&session->header->evlist, evsel, out);
	else
		outbuf__put_name(out, evsel->name);
	if (args->details) {
		outbuf__puts(out, ": ");
		attr__format(attr, ": ", ", ", out);
	} else if (args->frequency) {
		outbuf__printf(out, ": sample_%s=%llu", attr->freq ? "freq" : "period", attr->sample_period);
	}
	if (args->trace_fields) {
		outbuf__puts(out, args->details || args->frequency ? ", " : ": ");
		outbuf__puts(out, tracepoint ? "trace_fields: " : "(not a tracepoint)");
		if (tracepoint)
			tracepoint__format_field_names(tracepoint, out);
	}
	outbuf__putc(out, '\n');
}

static int run_evlist(struct cli *cli, int argc, char **argv)
{
	struct evlist_args args = { 0 };
	struct outbuf out = { 0 };
	auto_struct(dsos) dsos = { 0 };
	struct error err;

	if (command__parse(&evlist_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (args.groups && (args.details || args.frequency || args.trace_fields))
		return command__usage_error(&evlist_command, "--group shows only names. Leave out the other options.");

	auto_ptr(session) session = session__open(args.input, &args.session, &dsos, &err);

	if (!session)
		return command__fail(&err);
	evlist_for_each(evsel, &session->header->evlist)
		format_event(session, evsel, &args, &out);
	if (reader__note(session->reader))
		pr_warning("%s %s", session->name, reader__note(session->reader));
	return command__print(&out);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "List the events of a recording",
	.usage = "evlist [<options>]",
	.options = evlist_options,
	.run = run_evlist,
};
