#include "util/cmd/kvm/stat.h"

#include "util/cli/terminal.h"
#include "util/cmd/kvm/exits.h"
#include "util/record/live.h"
#include "util/sys/id-set.h"

int kvm_stat__report(struct kvm_stat *stat, struct cli *cli, struct outbuf *out, struct error *err)
{
	if ((stat->kvm.pid_list && id_set__parse(&stat->kvm.pids, stat->kvm.pid_list, "process ids", err)) ||
	    analysis__prepare(&stat->analysis, cli, err))
		return -1;

	auto_struct(kvm_exits) exits = { .options = &stat->kvm };
	const struct consumer consumer = kvm_exits__consumer(&exits);
	const char *path = stat->inputs.count ? *stat->inputs.items : kvm_sides__recording(&stat->sides);
	auto_ptr(session) session = analysis__open(&stat->analysis, path, err);

	if (!session || session__run(session, &consumer, err) || kvm_exits__check_events(&exits, session, err))
		return -1;
	kvm_exits__format(&exits, out);
	return 0;
}

static int print_interval(struct kvm_exits *exits, const struct session *session, struct error *err)
{
	const bool is_csv = exits->options->style.separator;
	auto_outbuf struct outbuf out = { 0 };
	struct timespec now;
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	localtime_r(&now.tv_sec, &local);

	/* The lines about slow events must stay to be read. */
	outbuf__puts(&out, isatty(STDOUT_FILENO) && !is_csv && !exits->options->slow_us ? CLEAR_SCREEN : "");
	outbuf__printf(&out, "%s%02d:%02d:%02d.%06ld%s", is_csv ? "# " : "", local.tm_hour, local.tm_min, local.tm_sec,
	               now.tv_nsec / (long)NSEC_PER_USEC, is_csv ? "\n" : "");
	kvm_exits__format(exits, &out);
	if (session__lost_samples(session))
		outbuf__printf(&out, "%sLost events: %" PRIu64 "\n\n", is_csv ? "# " : "",
		               session__lost_samples(session));
	kvm_exits__reset(exits);

	return outbuf__flush(&out, STDOUT_FILENO, err);
}

/* Prints a table for each interval of a started run, and one for the rest when it ends. */
static int kvm_exits__watch(struct kvm_exits *exits, struct live *live, u64 interval_ns, struct error *err)
{
	u64 now = monotonic_ns(), due = now + interval_ns;

	while (live__pump(live, -1, due - now)) {
		now = monotonic_ns();
		if (now < due)
			continue;
		if (print_interval(exits, live->session, err))
			return -1;
		due = now + interval_ns;
	}
	return live__finish(live, err) ? -1 : print_interval(exits, live->session, err);
}

int kvm_stat__watch(struct kvm_stat *stat, struct cli *cli, char *const *command, int *status, struct error *err)
{
	auto_struct(kvm_exits) exits = { .options = &stat->kvm };
	const struct consumer consumer = kvm_exits__consumer(&exits);
	struct live live = { 0 };

	stat->target.pids = stat->kvm.pid_list;

	const bool failed = options__set(sampling_option_table, &stat->sampling, "event", KVM_EVENTS, err) ||
	                    analysis__prepare(&stat->analysis, cli, err) ||
	                    live__open(&live, cli, &stat->analysis, &stat->sampling, &stat->target, command, err) ||
	                    kvm_exits__check_events(&exits, live.session, err) || live__start(&live, &consumer, err) ||
	                    kvm_exits__watch(&exits, &live, (u64)stat->interval * NSEC_PER_SEC, err);

	*status = sampler__stop_workload(&live.sampler);
	live__close(&live);
	return failed ? -1 : 0;
}

void kvm_stat__free(struct kvm_stat *stat)
{
	vec_free(&stat->kvm.pids);
	string_vec__free(&stat->inputs);
	evlist__free(&stat->sampling.evlist);
	analysis__free(&stat->analysis);
}
