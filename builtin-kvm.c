#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/kvm/stat.h"
#include "util/machine/guest-kernel.h"

#define GUEST_FILES "--guestkallsyms --guestmodules --guestvmlinux"

/* What every subcommand takes. Its option tables include each other at `sides`, which must stay first. */
struct kvm_args {
	struct kvm_sides sides;
	struct guest_choice choice;
	const char *output;
	string_vec inputs;
};

#define OPTION_STRUCT struct kvm_args
static const struct option guest_options[] = {
	OPT_INCLUDE(kvm_side_option_table, sides),
	OPT_STRING(0, "guestkallsyms", choice.kallsyms, "file", "a copy of the guest's /proc/kallsyms"),
	OPT_STRING(0, "guestmodules", choice.modules, "file", "a copy of the guest's /proc/modules"),
	OPT_STRING(0, "guestvmlinux", choice.vmlinux, "file", "the guest's kernel image"),
	OPT_LACKING(0, "guestmount", "Pass --guestkallsyms and --guestmodules."),
	OPT_LACKING(0, "guest-code", "It names a guest's kernel code, from --guestkallsyms or --guestvmlinux."),
	OPT_END,
};

static const struct option writer_options[] = {
	OPT_INCLUDE(guest_options, sides),
	OPT_STRING('o', "output", output, "file", "the recording"),
	OPT_END,
};

static const struct option reader_options[] = {
	OPT_INCLUDE(guest_options, sides),
	OPT_STRINGS('i', "input", inputs, "file", "the recording"),
	OPT_END,
};
#undef OPTION_STRUCT

static int choose_subject(void *target, const char *value, struct error *err)
{
	static const char *const names[] = { [KVM_VMEXIT] = "vmexit", [KVM_MMIO] = "mmio", [KVM_IOPORT] = "ioport" };
	struct kvm_options *options = target;
	const int subject = find_word(value, names, ARRAY_SIZE(names));

	if (subject < 0)
		return error__set(err, "--event must be vmexit, mmio or ioport, not '%s'.", value);
	options->subject = (enum kvm_subject)subject;
	return 0;
}

static int choose_key(void *target, const char *value, struct error *err)
{
	((struct kvm_options *)target)->style.sort = value;
	return table_columns__check_keys(kvm_columns, value, err);
}

static int set_ring_size(void *target, const char *value, struct error *err)
{
	return options__set(sampling_option_table, &((struct kvm_stat *)target)->sampling, "mmap-pages", value, err);
}

#define OPTION_STRUCT struct kvm_options
static const struct option exit_table_options[] = {
	OPT_CALLBACK(0, "event", REQUIRED, choose_subject, "vmexit|mmio|ioport", "what makes a row"),
	OPT_INT(0, "vcpu", vcpu, 0, "n", "only this virtual processor"),
	OPT_CALLBACK('k', "key", REQUIRED, choose_key, "key,...", "sort by sample (default), time, total, max..."),
	OPT_ALIAS("sort"),
	OPT_SEPARATOR('x', style.separator, "print CSV; times are nanoseconds"),
	OPT_STRING('p', "pid", pid_list, "pid,...", "only these processes"),
	OPT_U64(0, "duration", slow_us, "us", "name each event that takes longer than this"),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct kvm_stat
static const struct option stat_report_options[] = {
	OPT_STRINGS('i', "input", inputs, "file", "the recording; - is stdin"),
	OPT_INCLUDE(kvm_side_option_table, sides),
	OPT_INCLUDE(exit_table_options, kvm),
	OPT_BOOL(0, "stdio", stdio, "print the table as text (default)"),
	OPT_BOOL('f', "force", analysis.session.force, "read a recording that belongs to another user"),
	OPT_VERBOSE,
	OPT_END,
};

static const struct option stat_live_options[] = {
	OPT_INCLUDE(exit_table_options, kvm),
	OPT_BOOL('a', "all-cpus", target.all_cpus, "all guests (default without a command)"),
	OPT_INT('d', "display", interval, 1, "seconds", "the time between tables"),
	OPT_CALLBACK('m', "mmap-pages", REQUIRED, set_ring_size, "pages|size", "the size of each CPU's ring"),
	OPT_VERBOSE,
	OPT_END,
};
#undef OPTION_STRUCT

/* Takes kvm's own options out of the arguments and puts their meaning in `cli`. Returns the operands, or -1. */
static int take_options(struct kvm_args *args, struct cli *cli, int *argc, char **argv)
{
	*args = (struct kvm_args){ .sides.guest = true };

	const int operands = delegate__take_options(cli->command, cli, args, cli->command->inner, argc, argv);

	cli->guest = args->choice;
	cli->guest.without_host = !args->sides.host;
	cli->guest.without_guests = !args->sides.guest;
	warn_about_ignored(
		cli, { operands >= 0 && !args->sides.guest, GUEST_FILES, "with --no-guest. Leave out one of them." });
	if (operands < 0 || args->sides.host || args->sides.guest)
		return operands;
	command__usage_error(cli->command, "--no-guest leaves nothing. Add --host.");
	return -1;
}

static int record_with(const char *events, struct cli *cli, int argc, char **argv)
{
	struct kvm_args args;
	struct error err;

	if (take_options(&args, cli, &argc, argv) < 0)
		return EXIT_USAGE;
	if (args.choice.kallsyms && guest_kernel__start(args.choice.kallsyms, &cli->guest.kernel_start, &err))
		return command__fail(&err);
	warn_about_ignored(cli,
	                   { true, "--guestmodules --guestvmlinux", "on a recording. Pass it to 'perf kvm report'." },
	                   { events && args.output, "--host --no-guest",
	                     "with -o: here it only names the recording. Leave it out." });

	/* The tracepoints are the host's. */
	if (events)
		cli->guest.without_host = cli->guest.without_guests = false;

	const char *const preset[] = { "-o", args.output ?: kvm_sides__recording(&args.sides), events ? "-e" : NULL,
		                       events, NULL };

	return command__run_with(&record_command, preset, cli, argc, argv);
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	return record_with(NULL, cli, argc, argv);
}

static int run_stat_record(struct cli *cli, int argc, char **argv)
{
	return record_with(KVM_EVENTS, cli, argc, argv);
}

static int run_reader(struct cli *cli, int argc, char **argv)
{
	auto_vec VEC(const char *) preset = { 0 };
	struct kvm_args args;
	const struct command *inner = cli->command->inner;
	const int operands = take_options(&args, cli, &argc, argv);

	warn_about_ignored(cli, { operands >= 0 && inner == &buildid_list_command, GUEST_FILES,
	                          "on the list: a recording holds no build ids of guests. Leave it out." });
	if (!args.inputs.count && !operands)
		vec_push(&args.inputs, xstrdup(kvm_sides__recording(&args.sides)));
	vec_for_each(input, &args.inputs) {
		vec_push(&preset, "-i");
		vec_push(&preset, *input);
	}
	vec_push(&preset, NULL);

	const int status = operands < 0 ? EXIT_USAGE : command__run_with(inner, preset.items, cli, argc, argv);

	string_vec__free(&args.inputs);
	return status;
}

static int run_top(struct cli *cli, int argc, char **argv)
{
	struct kvm_args args;

	if (take_options(&args, cli, &argc, argv) < 0)
		return EXIT_USAGE;
	return command__run(&top_command, cli, argc, argv);
}

static int run_diff(struct cli *cli, int argc, char **argv)
{
	struct kvm_args args;
	const int operands = take_options(&args, cli, &argc, argv);

	if (operands < 0)
		return EXIT_USAGE;
	if (operands == 1)
		return command__usage_error(cli->command, "name two recordings, or none.");
	if (operands)
		return command__run(&diff_command, cli, argc, argv);
	cli->guest.without_host = false;
	return command__run_with(&diff_command, (const char *[]){ HOST_RECORDING, GUEST_RECORDING, NULL }, cli, argc,
	                         argv);
}

static int run_stat(struct cli *cli, int argc, char **argv)
{
	if (argc && !is_help_option(*argv))
		return command__run(&stat_command, cli, argc, argv);
	return command__print_usage(cli->command);
}

static int run_stat_report(struct cli *cli, int argc, char **argv)
{
	auto_struct(kvm_stat) stat = { .sides.guest = true, .kvm.vcpu = ALL_VCPUS };
	struct outbuf out = { 0 };
	struct error err;

	if (command__parse(cli->command, cli, &stat, argc, argv) < 0)
		return EXIT_USAGE;
	if (stat.inputs.count > 1)
		return command__usage_error(cli->command, "name one recording.");
	warn_about_ignored(cli, { stat.inputs.count, "--host --no-guest",
	                          "with -i: here it only chooses the recording. Leave it out." });
	return kvm_stat__report(&stat, cli, &out, &err) ? command__fail(&err) : command__print(&out);
}

static int run_stat_live(struct cli *cli, int argc, char **argv)
{
	auto_struct(kvm_stat) stat = { .sides.guest = true, .kvm.vcpu = ALL_VCPUS, .interval = 1 };
	struct error err;
	int status;

	if (command__parse(cli->command, cli, &stat, argc, argv) < 0)
		return EXIT_USAGE;
	if (kvm_stat__watch(&stat, cli, argv, &status, &err))
		return workload_failure_status(status, command__fail(&err));
	return status;
}

static const struct command kvm_record_command = {
	.name = "kvm record",
	.summary = "Sample guests into a recording",
	.usage = "kvm [<options>] record [<record options>] [<command>]",
	.options = writer_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command kvm_report_command = {
	.name = "kvm report",
	.summary = "Show the guests' profile",
	.usage = "kvm [<options>] report [<report options>]",
	.options = reader_options,
	.inner = &report_command,
	.run = run_reader,
};

static const struct command kvm_top_command = {
	.name = "kvm top",
	.summary = "Show the guests' profile, live",
	.usage = "kvm [<options>] top [<top options>]",
	.options = guest_options,
	.inner = &top_command,
	.run = run_top,
};

static const struct command kvm_diff_command = {
	.name = "kvm diff",
	.summary = "Compare recordings of guests, or the host's with the guests'",
	.usage = "kvm [<options>] diff [<diff options>] [<baseline> <recording>...]",
	.options = guest_options,
	.inner = &diff_command,
	.run = run_diff,
};

static const struct command kvm_buildid_list_command = {
	.name = "kvm buildid-list",
	.summary = "List the build ids in a recording of guests",
	.usage = "kvm [<options>] buildid-list [<buildid-list options>]",
	.options = reader_options,
	.inner = &buildid_list_command,
	.run = run_reader,
};

static const struct command kvm_stat_record_command = {
	.name = "kvm stat record",
	.summary = "Record the guests' exits",
	.usage = "kvm [<options>] stat record [<record options>] [<command>]",
	.options = writer_options,
	.inner = &record_command,
	.run = run_stat_record,
};

static const struct command kvm_stat_report_command = {
	.name = "kvm stat report",
	.summary = "Count and time the recorded exits",
	.usage = "kvm stat report [<options>]",
	.options = stat_report_options,
	.run = run_stat_report,
};

static const struct command kvm_stat_live_command = {
	.name = "kvm stat live",
	.summary = "Count and time exits as they happen",
	.usage = "kvm stat live [<options>] [<command>]",
	.options = stat_live_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_stat_live,
};

static const struct command kvm_stat_command = {
	.name = "kvm stat",
	.summary = "Count and time the guests' exits",
	.usage = "kvm [<options>] stat (record | report | live)\nkvm stat [<stat options>] [<command>]",
	.runs_workload = true,
	.inner = &stat_command,
	.run = run_stat,
	.subcommands = (const struct command *const[]){ &kvm_stat_record_command, &kvm_stat_report_command,
	                                                &kvm_stat_live_command, NULL },
};

const struct command kvm_command = {
	.name = "kvm",
	.summary = "Profile KVM guests, and time their exits",
	.usage = "kvm [<options>] (record | report | top | diff | buildid-list | stat)",
	.subcommands = (const struct command *const[]){ &kvm_record_command, &kvm_report_command, &kvm_top_command,
	                                                &kvm_diff_command, &kvm_buildid_list_command, &kvm_stat_command,
	                                                NULL },
};
