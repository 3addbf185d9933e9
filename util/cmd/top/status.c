/* The line that says what top samples, and at what rate. */
#include "util/base/statistics.h"
#include "util/cmd/top/top.h"

static void format_target(const struct top *top, struct outbuf *out)
{
	const struct target_options *options = &top->options->target;
	const size_t cpus = top->live.sampler.target.cpus.count;
	const char *label = options->pids ? "pid " : options->tids ? "tid " : options->user ? "user " : NULL;

	if (label) {
		outbuf__puts(out, label);
		outbuf__put_name(out, options->pids ? options->pids : options->tids ? options->tids : options->user);
	} else {
		outbuf__puts(out, top->own_processes_only ? "your processes" : "all");
	}
	if (options->cpus) {
		outbuf__puts(out, ", CPU ");
		outbuf__put_name(out, options->cpus);
	} else {
		outbuf__printf(out, ", %zu CPU%s", cpus, cpus == 1 ? "" : "s");
	}
}

void top__format_status(const struct top *top, u32 series, struct outbuf *out)
{
	const struct series *event = &top->report.profile->series.items[series];
	const struct top_counts *last = &top->last;

	outbuf__printf(out, "%" PRIu64 " samples/s  kernel: %.1f%%",
	               last->samples * NSEC_PER_SEC / MAX(top->last_interval_ns, UINT64_C(1)),
	               percent_of(last->kernel, last->samples));
	if (last->idle)
		outbuf__printf(out, "  idle: %.0f%%", percent_of(last->idle, last->idle + last->samples));
	outbuf__printf(out, "  lost: %" PRIu64 "/%" PRIu64, top->lost_in_interval, top->lost);
	/* The modes come before the event and the target, which a narrow terminal cuts off. */
	outbuf__printf(out, "%s%s%s%s", top->options->zero ? " [zeroing]" : "", top->paused ? " [frozen]" : "",
	               top->options->hide_kernel ? " [no kernel]" : "", top->options->hide_user ? " [no user]" : "");
	outbuf__printf(out, "  [%" PRIu64 "%s ", event->frequency ?: event->period, event->frequency ? "Hz" : "");
	outbuf__put_name(out, event->name);
	outbuf__puts(out, "]  (");
	format_target(top, out);
	outbuf__puts(out, ")");
}
