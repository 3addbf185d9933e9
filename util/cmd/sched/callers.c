#include "util/cmd/sched/callers.h"

#include "util/base/text.h"

struct caller {
	bool is_scheduler;
	size_t length;
	char name[];
};

static bool is_scheduler_function(const char *name)
{
	return !strcmp(name, "schedule") || !strcmp(name, "__schedule") || !strcmp(name, "preempt_schedule") ||
	       starts_with(name, "perf_trace_sched_") || starts_with(name, "__traceiter_sched_");
}

static const struct caller *caller_of(struct resolver *resolver, struct frame *frame)
{
	if (likely(frame->memo.pointer))
		return frame->memo.pointer;

	const char *name = frame->symbol ? symbol__name(frame->symbol) : "[unknown]";
	struct outbuf *text = &resolver->scratch;

	text->size = 0;
	outbuf__put_name(text, name);

	struct caller *caller = arena__alloc(&resolver->arena, sizeof(*caller) + text->size);

	caller->is_scheduler = frame->cpumode == PERF_RECORD_MISC_KERNEL && is_scheduler_function(name);
	caller->length = text->size;
	memcpy(caller->name, outbuf__string(text), text->size);
	frame->memo.pointer = caller;
	return caller;
}

void sched_event__put_callers(const struct sched_event *event, int limit, struct outbuf *out)
{
	struct resolver *resolver = event->worker->resolver;
	const struct task_view *task = event->source->task;
	const struct call_chain chain = resolver__chain(resolver, task, event->source->evsel, event->sample);
	int shown = 0;

	for (u32 i = 0; i < chain.length && shown < limit; i++) {
		const struct caller *caller =
			caller_of(resolver, resolver__frame(resolver, task, chain.entries[i], event->time));

		if (caller->is_scheduler)
			continue;
		if (shown++)
			outbuf__put(out, " <- ", 4);
		outbuf__put(out, caller->name, caller->length);
	}
}
