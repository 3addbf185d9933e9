#include "util/cmd/ftrace/tracer.h"

#include <errno.h>
#include <fcntl.h>

#include "util/base/file.h"
#include "util/base/signals.h"
#include "util/base/text.h"
#include "util/cmd/ftrace/tracer-settings.h"
#include "util/cmd/probe/filter.h"
#include "util/sys/kernel.h"
#include "util/sys/procfs.h"

/* The kernel wakes a reader only when its buffer is half full. */
#define POLL_NS (50 * NSEC_PER_MSEC)
#define READ_SIZE (64 * KIB)

struct trace_run {
	const struct trace_reader *reader;
	struct workload workload;
	struct target target;
	struct trace_instance instance;
	struct outbuf text; /* read, but not handed on */
	int pipe_fd;
	bool interrupted;
};

/* Reads for a while. Returns 1 if there may be more, 0 if not, or -1. */
static int read_some(struct trace_run *run, struct error *err)
{
	struct outbuf *text = &run->text;
	ssize_t got = 1;

	while (got > 0 && text->size < READ_SIZE) {
		got = read(run->pipe_fd, outbuf__reserve(text, READ_SIZE), READ_SIZE);
		text->size += (size_t)MAX(got, 0);
	}
	if (got < 0 && errno != EAGAIN && errno != EINTR)
		return error__errno(err, "cannot read %s/trace_pipe", run->instance.folder);

	char *last = memrchr(text->data, '\n', text->size);

	if (!last)
		return 0;
	*last = '\0';
	if (run->reader->read(run->reader->context, text->data, err))
		return -1;
	text->size -= (size_t)(last + 1 - text->data);
	memmove(text->data, last + 1, text->size);
	return got > 0;
}

static bool is_over(struct trace_run *run)
{
	bool is_alive = run->target.kind == TARGET_CPUS || run->target.kind == TARGET_COMMAND;
	struct task_status status;

	run->interrupted |= signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP);
	vec_for_each(id, &run->target.ids)
		is_alive = is_alive || (procfs__status(*id, &status) && !status.zombie);
	return run->interrupted || !is_alive || (run->workload.started && workload__has_ended(&run->workload));
}

static void warn_about_losses(const struct trace_run *run)
{
	u64 lost = 0;

	vec_for_each(cpu, &run->target.cpus) {
		auto_free char *stats = read_filef(NULL, "%s/per_cpu/cpu%d/stats", run->instance.folder, *cpu);
		char *rest = stats;

		for (const char *line; (line = next_line(&rest));)
			lost += strtoull(after_prefix(line, "overrun:") ?: after_prefix(line, "dropped events:") ?: "", NULL, 10);
	}
	if (lost)
		pr_warning("the kernel dropped %" PRIu64 " events. Trace fewer functions, or raise -m.", lost);
}

static int follow(struct trace_run *run, u64 delay_ns, struct error *err)
{
	struct pollfd polled = { run->pipe_fd, POLLIN, 0 };
	int more = 0;

	if ((!delay_ns && trace_instance__switch(&run->instance, true, err)) ||
	    (run->workload.pid && workload__start(&run->workload, err)))
		return -1;
	for (u64 now = monotonic_ns(), on_at = now + delay_ns; now < on_at && !is_over(run); now = monotonic_ns())
		signals__poll(NULL, 0, MIN(on_at - now, POLL_NS));
	if (delay_ns && !is_over(run) && trace_instance__switch(&run->instance, true, err))
		return -1;
	while (more >= 0 && !is_over(run)) {
		signals__poll(&polled, 1, more ? 0 : POLL_NS);
		more = read_some(run, err);
	}
	if (more < 0 || trace_instance__switch(&run->instance, false, err))
		return -1;
	while ((more = read_some(run, err)) > 0)
		;
	if (!more)
		warn_about_losses(run);
	return more;
}

static int set_up(struct trace_run *run, const struct tracer_options *options, char *const *command, struct error *err)
{
	auto_free char *root = tracefs__path(err);

	if (!root || (*command && workload__prepare(&run->workload, command, false, err)))
		return -1;
	signals__watch(SIGINT);
	signals__watch(SIGTERM);
	signals__watch(SIGCHLD);
	signals__watch_unless_ignored(SIGHUP);
	signal(SIGPIPE, SIG_IGN);

	const char *tracer = options->tracer ?: kernel_has_tracer(root, GRAPH_TRACER) ? GRAPH_TRACER : FUNCTION_TRACER;

	if (target__init(&run->target, &options->target, run->workload.pid, err) ||
	    trace_instance__want_options(&run->instance, options, tracer, &run->target, err) ||
	    trace_instance__open(&run->instance, root, tracer, err))
		return -1;

	/* Only this file has the heading. */
	auto_free char *heading = read_filef(NULL, "%s/trace", run->instance.folder);
	auto_free char *path = xasprintf("%s/trace_pipe", run->instance.folder);

	outbuf__puts(&run->text, heading ?: "");
	run->pipe_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (run->pipe_fd < 0)
		return error__errno(err, "cannot open %s", path);
	return read_some(run, err) < 0 ? -1 : 0;
}

int tracer__run(const struct tracer_options *options, char *const *command, const struct trace_reader *reader,
                int *status, struct error *err)
{
	struct trace_run run = { .reader = reader, .pipe_fd = -1 };
	const int result =
		set_up(&run, options, command, err) ?: follow(&run, (u64)options->delay_ms * NSEC_PER_MSEC, err);

	close_pointee(&run.pipe_fd);
	trace_instance__free(&run.instance);
	workload__stop(&run.workload);
	*status = run.interrupted && run.workload.status > 128 ? 0 : run.workload.status;
	target__free(&run.target);
	outbuf__free(&run.text);
	return result;
}

int tracer__list_functions(const char *filter, struct outbuf *out, struct error *err)
{
	auto_free char *root = name_filter__check(filter, err) ? NULL : tracefs__path(err);
	auto_free char *text = root ? read_filef(NULL, "%s/available_filter_functions", root) : NULL;
	char *rest = text;

	if (root && !text)
		return error__advise(err, "That takes root, and a kernel with CONFIG_DYNAMIC_FTRACE.",
		                     "cannot read %s/available_filter_functions", root);
	for (const char *line; (line = next_line(&rest));) {
		auto_free char *name = xstrndup(line, strcspn(line, " "));

		if (!starts_with(name, "__ftrace_invalid_address") && name_filter__accepts(filter, name, line))
			outbuf__put_name_between(out, "", line, "\n");
	}
	return text ? 0 : -1;
}
