#include "util/cmd/ftrace/stacks.h"

#include <stdio.h>

#include "util/base/text.h"

struct call_maker call_maker_of(const struct event *event, const struct sample *sample)
{
	struct call_maker thread = { .pid = sample->pid, .tid = sample->tid };

	snprintf(thread.comm, sizeof(thread.comm), "%s", event->task->comm);
	return thread;
}

static void add_function(struct calling_stacks *stacks, const struct stack_iterator *each)
{
	vec_push(&stacks->newest,
	         (struct calling_frame){ each->frame->dso, each->function, each->file,
	                                 each->function ? 0 : each->frame->offset, each->line, each->kind });
}

void calling_stacks__read(struct calling_stacks *stacks, struct worker *worker, const struct event *event,
                          const struct sample *sample, u64 skipped_caller)
{
	const struct chain_entry entry = { .ip = skipped_caller, .cpumode = sample->cpumode, .is_return = true };

	stacks->newest.count = 0;
	stack_for_each(each, worker->resolver, event->task, event->evsel, sample, STACK_INLINES | STACK_MARKED) {
		if (skipped_caller && each.address != sample->ip) {
			struct frame *caller = resolver__frame(worker->resolver, event->task, entry, sample->time);

			frame_for_each(added, worker->resolver, caller, STACK_INLINES) {
				if (each.address != skipped_caller)
					add_function(stacks, &added);
			}
			skipped_caller = 0;
		}
		add_function(stacks, &each);
	}
}

bool calling_stacks__newest_is_cut(const struct calling_stacks *stacks)
{
	return stacks->newest.count && vec_last(&stacks->newest)->kind == FRAME_CUT;
}

static const struct calling_frame *frames_of(const struct calling_stacks *stacks, u32 id, size_t *count)
{
	*count = stacks->frames.values.items[id].size / sizeof(struct calling_frame);
	return interner__bytes(&stacks->frames, id);
}

void calling_stacks__continue(struct calling_stacks *stacks, u32 outer)
{
	size_t count, kept = 0;
	const struct calling_frame *frames = frames_of(stacks, outer, &count);

	for (; stacks->newest.items[kept].kind != FRAME_CUT; kept++) {
		const struct dso *dso = stacks->newest.items[kept].dso;

		if (dso && !strcmp(dso->identity.path, "[uprobes]"))
			break;
	}
	stacks->newest.count = kept;
	for (size_t i = 0; i < count; i++)
		vec_push(&stacks->newest, frames[i]);
}

u32 calling_stacks__keep(struct calling_stacks *stacks)
{
	vec_reserve(&stacks->newest, 1);

	const u32 id = interner__add(&stacks->frames, stacks->newest.items,
	                             stacks->newest.count * sizeof(struct calling_frame));

	vec_item_for(&stacks->all, id)->id = id;
	return id;
}

void calling_stacks__count(struct calling_stacks *stacks, u32 id, const struct call_maker *thread, u64 ns)
{
	struct calling_stack *stack = &stacks->all.items[id];

	if (ns >= stack->durations.max)
		stack->slowest = *thread;
	accumulator__add(&stack->durations, ns);
}

static void count_sample(void *stacks, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct call_maker thread = call_maker_of(event, sample);

	calling_stacks__read(stacks, worker, event, sample, 0);
	calling_stacks__count(stacks, calling_stacks__keep(stacks), &thread, sample->period);
}

struct consumer calling_stacks__consumer(struct calling_stacks *stacks)
{
	return (struct consumer){ .context = stacks, .sample = count_sample, .ordered = true };
}

static void put_frame(const struct calling_frame *frame, struct outbuf *out)
{
	const bool is_inlined = frame->kind == FRAME_INLINED || frame->kind == FRAME_KERNEL_INLINED;

	outbuf__putc(out, '\t');
	if (frame->kind == FRAME_CUT) {
		outbuf__puts(out, CUT_STACK_NAME "\n");
		return;
	}
	if (frame->function)
		outbuf__put_name(out, symbol__name(frame->function));
	else
		outbuf__printf(out, "0x%" PRIx64, frame->offset);
	if (frame->file && frame->line) {
		outbuf__put_name_between(out, " at ", path_basename(frame->file), ":");
		outbuf__put_unsigned(out, frame->line, 0, ' ');
	}
	outbuf__put_name_between(out, " (", is_inlined ? "inlined" : frame->dso ? frame->dso->name : "unknown", ")\n");
}

static int compare_stacks(const void *left, const void *right)
{
	const struct calling_stack *a = left, *b = right;

	return COMPARE(b->durations.max, a->durations.max) ?: COMPARE(a->id, b->id);
}

void calling_stacks__format(struct calling_stacks *stacks, size_t most, u64 unit_ns, struct outbuf *out)
{
	vec_keep_if(stack, &stacks->all, stack->durations.count);
	vec_sort(&stacks->all, compare_stacks);
	if (stacks->all.count)
		outbuf__printf(out, "\n# the slowest calls, one for each stack  (%zu of %zu)\n",
		               MIN(most, stacks->all.count), stacks->all.count);
	for (size_t i = 0; i < MIN(most, stacks->all.count); i++) {
		const struct calling_stack *stack = &stacks->all.items[i];
		const struct accumulator *durations = &stack->durations;
		const char *unit = unit_ns > 1 ? "us" : "ns";
		size_t count;

		outbuf__printf(out, "\n%" PRIu64 " %s in ", durations->max / unit_ns, unit);
		outbuf__put_name(out, stack->slowest.comm);
		outbuf__printf(out, " %d/%d; %" PRIu64 " call%s from here, avg %" PRIu64 " %s\n", stack->slowest.pid,
		               stack->slowest.tid, durations->count, durations->count > 1 ? "s" : "",
		               durations->sum / durations->count / unit_ns, unit);
		for (const struct calling_frame *frame = frames_of(stacks, stack->id, &count); count--; frame++)
			put_frame(frame, out);
	}
}

void calling_stacks__free(struct calling_stacks *stacks)
{
	interner__free(&stacks->frames);
	vec_free(&stacks->all);
	vec_free(&stacks->newest);
}
