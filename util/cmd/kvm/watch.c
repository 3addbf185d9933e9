#include "util/cmd/kvm/watch.h"

#include "util/cli/terminal.h"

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

int kvm_exits__watch(struct kvm_exits *exits, struct live *live, u64 interval_ns, struct error *err)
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
