#include "builtin.h"
#include "util/cmd/inject/inject.h"
#include "util/session/analysis.h"

struct inject_args {
	const char *input;
	struct analysis analysis;
	struct inject_options inject;
};

#define OPTION_STRUCT struct inject_args
static const struct option inject_option_table[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING('o', "output", inject.output, "file", "the copy; by default -, which is stdout"),
	OPT_BOOL('b', "build-ids", inject.build_ids, "add the build ids of the binaries that samples touch"),
	OPT_BOOL(0, "buildid-all", inject.all_build_ids, "add the build ids of all mapped binaries"),
	OPT_BOOL('j', "jit", inject.jit, "turn the functions of jitdumps into mapped files"),
	OPT_BOOL(0, "convert-callchain", inject.convert_callchain,
	         "turn stack copies into call chains, and leave out all process memory"),
	OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),
	OPT_VERBOSE,
	OPT_END,
};

static int run_inject(struct cli *cli, int argc, char **argv)
{
	struct inject_args args = { .inject.output = "-" };
	struct error err;

	if (command__parse(&inject_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	return analysis__finish(&args.analysis, session, session ? inject__run(session, &args.inject, &err) : -1, &err);
}

const struct command inject_command = {
	.name = "inject",
	.summary = "Copy a recording, adding build ids or generated code",
	.usage = "inject [<options>]",
	.options = inject_option_table,
	.run = run_inject,
};
