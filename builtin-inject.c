#include "builtin.h"
#include "util/cmd/inject/inject.h"
#include "util/session/analysis.h"

struct inject_args {
	const char *input;
	struct analysis analysis;
	struct inject_options inject;
};

static int choose_unwinder(void *target, const char *value, struct error *err)
{
	return options__set(analysis_option_table, &((struct inject_args *)target)->analysis, "unwind-style", value,
	                    err);
}

#define OPTION_STRUCT struct inject_args
static const struct option inject_option_table[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING('o', "output", inject.output, "file", "the copy; by default -, which is stdout"),
	OPT_BOOL('b', "build-ids", inject.build_ids, "add the build ids of the binaries that samples touch"),
	OPT_BOOL(0, "buildid-all", inject.all_build_ids, "add the build ids of all mapped binaries"),
	OPT_BOOL('B', "mmap2-buildids", inject.only_used_maps,
	         "keep only the mappings that samples touch, with their ids"),
	OPT_BOOL(0, "mmap2-buildid-all", inject.ids_in_maps, "put a build id in every mapping"),
	OPT_STRING(0, "known-build-ids", inject.known_ids, "id path,...", "the build ids to use for these files"),
	OPT_BOOL('s', "sched-stat", inject.sched_stat, "give each sched_switch the time that its task then slept"),
	OPT_BOOL('j', "jit", inject.jit, "turn the functions of jitdumps into mapped files"),
	OPT_BOOL(0, "convert-callchain", inject.convert_callchain,
	         "turn stack copies into call chains, and leave out all process memory"),
	OPT_CALLBACK(0, "unwind-style", REQUIRED, choose_unwinder, "libdw|libunwind", "what walks those copies"),
	OPT_STRING('k', "vmlinux", analysis.dsos.options.vmlinux, "file",
	           "the recorded kernel's image, for its build id"),
	OPT_BOOL(0, "ignore-vmlinux", analysis.dsos.options.ignore_vmlinux, "do not search for a vmlinux"),
	OPT_STRING(0, "kallsyms", analysis.dsos.options.kallsyms, "file", "the recorded kernel's /proc/kallsyms"),
	OPT_LACKING(0, "itrace", "It decodes no AUX area traces. Record branches with -b."),
	OPT_LACKING(0, "strip", "It goes with --itrace, which this perf lacks too. Record branches with -b."),
	OPT_LACKING(0, "vm-time-correlation", "It decodes no AUX area traces. 'perf kvm' samples guests."),
	OPT_LACKING(0, "guest-data", "'perf kvm --guest' samples a guest from its host."),
	OPT_LACKING(0, "guestmount", "Give 'perf kvm' the guest's --guestkallsyms."),
	OPT_LACKING(0, "aslr", "'perf data convert --to-pprof' and folded stacks hold no load addresses."),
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

	const struct inject_options *options = &args.inject;

	if (options->known_ids &&
	    !(options->build_ids || options->all_build_ids || options->ids_in_maps || options->only_used_maps))
		return command__usage_error(&inject_command, "--known-build-ids needs -b, -B or their -all forms.");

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
