#include "builtin.h"
#include "util/base/text.h"
#include "util/base/threads.h"
#include "util/cmd/archive/archive.h"

#define ARCHIVE_SUFFIX ".tar.bz2"

struct archive_args {
	bool all, unpack;
	const char *output;
	struct session_options session;
};

#define OPTION_STRUCT struct archive_args
static const struct option archive_options[] = {
	OPT_BOOL(0, "all", all, "add the recording itself"),
	OPT_BOOL(0, "unpack", unpack, "unpack an archive into the cache, and its recording into this folder"),
	OPT_STRING('o', "output", output, "file", "the archive, instead of the recording's name and " ARCHIVE_SUFFIX),
	OPT_BOOL('f', "force", session.force, "read files that belong to other users"),
	OPT_INT(0, "jobs", session.jobs, 1, "n", "the number of threads"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

static int pack(const struct cli *cli, const char *named, const struct archive_args *args, struct error *err)
{
	auto_free char *recording = xstrdup(named && strcmp(named, "-") != 0 ? named : DEFAULT_RECORDING);

	for (size_t length = strlen(recording); length > 1 && recording[length - 1] == '/';)
		recording[--length] = '\0';

	auto_free char *output = args->output ? xstrdup(args->output) : xasprintf("%s" ARCHIVE_SUFFIX, recording);
	auto_struct(dsos) dsos = { .options = { .buildid_dir = cli->buildid_dir, .force = args->session.force } };
	auto_vec binary_vec binaries = { 0 };
	const struct archive_request request = {
		.output = output,
		.binaries = &binaries,
		.recording = args->all ? recording : NULL,
		.threads = workers__count(args->session.jobs),
	};
	if (archive__choose_binaries(named, &args->session, &dsos, &binaries, err) || archive__write(&request, err))
		return -1;
	pr_info("Wrote %s. On the other machine, run: perf archive --unpack %s", output, path_basename(output));
	return 0;
}

static int run_archive(struct cli *cli, int argc, char **argv)
{
	struct archive_args args = { 0 };
	struct error err;
	const int operands = command__parse(&archive_command, cli, &args, argc, argv);
	const char *named = operands > 0 ? argv[0] : NULL;

	if (operands < 0)
		return EXIT_USAGE;
	if (args.unpack && (args.all || args.output || args.session.jobs))
		return command__usage_error(&archive_command, "--unpack takes only an archive, -f, -v and -q.");
	if (args.all && named && !strcmp(named, "-"))
		return command__usage_error(&archive_command, "--all needs the recording in a file, not on stdin.");
	if (args.output && !strcmp(args.output, "-"))
		return command__usage_error(&archive_command, "-o needs the name of a file.");
	if (args.unpack ? archive__unpack(named ? named : DEFAULT_RECORDING ARCHIVE_SUFFIX, cli->buildid_dir,
	                                  args.session.force, &err)
	                : pack(cli, named, &args, &err))
		return command__fail(&err);
	return 0;
}

const struct command archive_command = {
	.name = "archive",
	.summary = "Pack the binaries of a recording for another machine",
	.usage = "archive [--all] [<options>] [<recording>]\narchive --unpack [<archive>]",
	.options = archive_options,
	.max_operands = 1,
	.run = run_archive,
};
