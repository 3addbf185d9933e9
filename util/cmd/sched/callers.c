/* The call chain of a scheduler's event, as one line. */
#include "util/base/text.h"
#include "util/cmd/sched/scheduler.h"

/* Nothing for the scheduler's own functions. */
static void format_caller(UNUSED struct resolver *resolver, struct frame *frame, UNUSED u32 style, struct outbuf *out)
{
	static const char *const own[] = { "schedule", "__schedule", "preempt_schedule" };
	const char *name = frame->symbol ? symbol__name(frame->symbol) : "[unknown]";

	if (frame->cpumode != PERF_RECORD_MISC_KERNEL ||
	    (find_word(name, own, ARRAY_SIZE(own)) < 0 && !starts_with(name, "perf_trace_sched_") &&
	     !starts_with(name, "__traceiter_sched_")))
		outbuf__put_name(out, name);
}

void sched_event__put_callers(const struct sched_event *event, int limit, struct outbuf *out)
{
	int shown = 0;

	stack_for_each_frame(each, event->worker->resolver, event->view, event->format->evsel, event->sample, 0) {
		const struct frame_text *caller = resolver__text(each.resolver, each.frame, 0, format_caller);

		if (shown >= limit)
			break;
		if (caller->length && shown++)
			outbuf__put(out, " <- ", 4);
		outbuf__put(out, caller->text, caller->length);
	}
}
