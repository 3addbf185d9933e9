#include "util/kvm/stat.h"

#include "util/base/text.h"
#include "util/cli/idle.h"
#include "util/kvm/sides.h"
#include "util/kvm/watch.h"
#include "util/sys/id-set.h"

struct kvm_stat_args {
	struct kvm_sides sides;
	string_vec inputs;
	struct kvm_options kvm;
	struct analysis analysis;
	struct sampling sampling;
	struct target_options target;
	int interval;
	bool stdio;
};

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
	struct kvm_options *options = target;

	options->by_time = !strcmp(value, "time");
	return options->by_time || !strcmp(value, "sample")
	               ? 0
	               : error__set(err, "--key must be sample or time, not '%s'.", value);
}

static int set_ring_size(void *target, const char *value, struct error *err)
{
	return options__set(sampling_option_table, &((struct kvm_stat_args *)target)->sampling, "mmap-pages", value,
	                    err);
}

#define OPTION_STRUCT struct kvm_options
static const struct option table_options[] = {
	OPT_CALLBACK(0, "event", REQUIRED, choose_subject, "vmexit|mmio|ioport", "what makes a row"),
	OPT_INT(0, "vcpu", vcpu, 0, "n", "only this virtual processor"),
	OPT_CALLBACK('k', "key", REQUIRED, choose_key, "sample|time", "sort by count or by mean time"),
	OPT_STRING('p', "pid", pid_list, "pid,...", "only these processes"),
	OPT_U64(0, "duration", slow_us, "us", "name each event that takes longer than this"),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct kvm_stat_args
static const struct option stat_report_options[] = {
	OPT_STRINGS('i', "input", inputs, "file", "the recording; - is stdin"),
	OPT_INCLUDE(kvm_side_option_table, sides),
	OPT_INCLUDE(table_options, kvm),
	OPT_BOOL(0, "stdio", stdio, "print the table as text (default)"),
	OPT_BOOL('f', "force", analysis.session.force, "read a recording that belongs to another user"),
	OPT_VERBOSE,
	OPT_END,
};

static const struct option stat_live_options[] = {
	OPT_INCLUDE(table_options, kvm),
	OPT_BOOL('a', "all-cpus", target.all_cpus, "all guests (default without a command)"),
	OPT_INT('d', "display", interval, 1, "seconds", "the time between tables"),
	OPT_CALLBACK('m', "mmap-pages", REQUIRED, set_ring_size, "pages|size", "the size of each CPU's ring"),
	OPT_VERBOSE,
	OPT_END,
};

static int report_exits(struct cli *cli, struct kvm_stat_args *args, struct kvm_exits *exits, struct error *err)
{
	const string_vec *inputs = &args->inputs;
	const struct consumer consumer = kvm_exits__consumer(exits);
	struct outbuf out = { 0 };

	if (inputs->count > 1)
		return command__usage_error(&kvm_stat_report_command, "name one recording.");
	warn_about_idle(cli, { inputs->count, "--host --no-guest",
	                       "with -i: here it only chooses the recording. Leave it out." });
	if ((args->kvm.pid_list && id_set__parse(&args->kvm.pids, args->kvm.pid_list, "process ids", err)) ||
	    analysis__prepare(&args->analysis, cli, err))
		return command__fail(err);

	struct session *session = analysis__open(
		&args->analysis, inputs->count ? *inputs->items : kvm_sides__recording(&args->sides), err);
	const bool failed =
		!session || session__run(session, &consumer, err) || kvm_exits__check_events(exits, session, err);

	session__delete(session);
	if (failed)
		return command__fail(err);
	kvm_exits__format(exits, &out);
	return command__print(&out);
}

static int watch_exits(struct cli *cli, struct kvm_stat_args *args, struct kvm_exits *exits, char *const *command,
                       struct error *err)
{
	const struct consumer consumer = kvm_exits__consumer(exits);
	struct live live = { 0 };

	args->target.pids = args->kvm.pid_list;

	const bool failed = options__set(sampling_option_table, &args->sampling, "event", KVM_EVENTS, err) ||
	                    analysis__prepare(&args->analysis, cli, err) ||
	                    live__open(&live, cli, &args->analysis, &args->sampling, &args->target, command, err) ||
	                    kvm_exits__check_events(exits, live.session, err) || live__start(&live, &consumer, err) ||
	                    kvm_exits__watch(exits, &live, (u64)args->interval * NSEC_PER_SEC, err);
	const int status = tap__stop_workload(&live.tap);

	live__close(&live);
	return failed ? workload_failure_status(status, command__fail(err)) : status;
}

static int show_exits(const struct command *command, struct cli *cli, int argc, char **argv)
{
	struct kvm_stat_args args = { .sides.guest = true, .kvm.vcpu = ALL_VCPUS, .interval = 1 };
	struct kvm_exits exits = { .options = &args.kvm };
	struct error err;
	const int status = command__parse(command, cli, &args, argc, argv) < 0 ? EXIT_USAGE
	                   : command == &kvm_stat_live_command ? watch_exits(cli, &args, &exits, argv, &err)
	                                                       : report_exits(cli, &args, &exits, &err);

	kvm_exits__free(&exits);
	vec_free(&args.kvm.pids);
	string_vec__free(&args.inputs);
	evlist__free(&args.sampling.evlist);
	analysis__free(&args.analysis);
	return status;
}

static int run_stat_report(struct cli *cli, int argc, char **argv)
{
	return show_exits(&kvm_stat_report_command, cli, argc, argv);
}

static int run_stat_live(struct cli *cli, int argc, char **argv)
{
	return show_exits(&kvm_stat_live_command, cli, argc, argv);
}

const struct command kvm_stat_report_command = {
	.name = "kvm stat report",
	.summary = "Count and time the recorded exits",
	.usage = "kvm stat report [<options>]",
	.options = stat_report_options,
	.run = run_stat_report,
};

const struct command kvm_stat_live_command = {
	.name = "kvm stat live",
	.summary = "Count and time exits as they happen",
	.usage = "kvm stat live [<options>] [<command>]",
	.options = stat_live_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_stat_live,
};
