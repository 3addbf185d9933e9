#include "builtin.h"
#include "util/cmd/check/check.h"

/* Programs choose the features that they use by this number. */
#define UPSTREAM_VERSION "7.2.0"

struct version_args {
	bool build_options;
};

#define OPTION_STRUCT struct version_args
static const struct option version_options[] = {
	OPT_BOOL(0, "build-options", build_options, "list the features, and whether each is on"),
	OPT_END,
};

static int run_version(struct cli *cli, int argc, char **argv)
{
	struct version_args args = { 0 };
	struct outbuf out = { 0 };

	if (command__parse(&version_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	outbuf__puts(&out, "perf version " UPSTREAM_VERSION "-fastperf-" PERF_VERSION "\n");
	for (size_t i = 0; args.build_options && feature__at(i); i++)
		feature__describe(feature__at(i), &out);
	return command__print(&out);
}

const struct command version_command = {
	.name = "version",
	.summary = "Show the version and the build options",
	.usage = "version [--build-options]",
	.options = version_options,
	.run = run_version,
};
