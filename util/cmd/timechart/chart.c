#include "util/cmd/timechart/chart.h"

#include <errno.h>

#include "util/cmd/sched/scheduler.h"

#define CALLERS_SHOWN 12

/* The state that power:cpu_idle gives when a CPU wakes. */
#define IDLE_EXIT UINT32_MAX

/* How to read a tracepoint that is not the scheduler's. */
struct chart_source {
	enum {
		SOURCE_UNSEEN,
		SOURCE_NONE,
		SOURCE_IDLE,
		SOURCE_FREQUENCY,
		SOURCE_CALL_ENTRY,
		SOURCE_CALL_EXIT
	} kind;
	const struct tracepoint_field *value, *cpu;
	const struct io_call *call;
};

static struct chart_source describe_source(const struct tracepoint *tracepoint)
{
	const char *name = tracepoint__name(tracepoint);
	const bool is_idle = !strcmp(name, "power:cpu_idle");
	bool is_entry;
	const struct io_call *call = io_call__of(tracepoint, &is_entry);

	if (call)
		return (struct chart_source){ is_entry ? SOURCE_CALL_ENTRY : SOURCE_CALL_EXIT,
			                      tracepoint__field(tracepoint, is_entry ? "fd" : "ret"), NULL, call };
	if (is_idle || !strcmp(name, "power:cpu_frequency"))
		return (struct chart_source){ is_idle ? SOURCE_IDLE : SOURCE_FREQUENCY,
			                      tracepoint__field(tracepoint, "state"),
			                      tracepoint__field(tracepoint, "cpu_id"), NULL };
	return (struct chart_source){ .kind = SOURCE_NONE };
}

static void add_slice(slice_vec *slices, struct slice slice)
{
	if (slice.start && slice.end > slice.start)
		vec_push(slices, slice);
}

static void close_slice(slice_vec *slices, struct slice *open, u64 time)
{
	open->end = time;
	add_slice(slices, *open);
	*open = (struct slice){ 0 };
}

static void see_power(struct chart *chart, const struct chart_source *source, const struct sched_event *event)
{
	const u64 number = field__number(source->cpu, event->sample);
	const u32 state = (u32)field__number(source->value, event->sample);

	if (number >= SCHED_MAX_CPUS || chart->options->no_power)
		return;

	struct cpu_lane *cpu = vec_item_for(&chart->cpus, number);

	if (source->kind == SOURCE_FREQUENCY) {
		close_slice(&cpu->frequencies, &cpu->open_frequency, event->time);
		cpu->open_frequency = (struct slice){ .start = event->time, .value = state, .kind = SLICE_FREQUENCY };
		return;
	}
	close_slice(&cpu->idle_states, &cpu->open_idle_state, event->time);
	if (state != IDLE_EXIT)
		cpu->open_idle_state = (struct slice){ .start = event->time, .value = state, .kind = SLICE_IDLE_STATE };
}

static bool continues(const struct slice *last, const struct slice *call, u64 distance)
{
	return last->kind == call->kind && last->note == call->note && last->fd == call->fd &&
	       time_since(last->end, call->start) <= distance &&
	       (call->kind != SLICE_FAILED || last->value == call->value);
}

static void see_call(struct chart *chart, const struct chart_source *source, const struct sched_event *event)
{
	struct task_lane *lane = vec_item_for(&chart->tasks, event->current->index);
	const s64 value = (s64)field__number(source->value, event->sample);
	struct slice call = lane->open_call;

	lane->open_call = (struct slice){ 0 };
	if (source->kind == SOURCE_CALL_ENTRY) {
		lane->open_call = (struct slice){ .start = event->time,
			                          .note = source->call->name,
			                          .kind = source->call->kind,
			                          .fd = source->value ? (s32)value : -1 };
		return;
	}
	if (call.note != source->call->name || (value == -EAGAIN && chart->options->skip_eagain))
		return;
	call.end = MAX(event->time, call.start + 1);
	call.value = value;
	call.kind = value < 0 ? SLICE_FAILED : call.kind;
	lane->call_time += call.end - call.start;
	if (!lane->calls.count || !continues(vec_last(&lane->calls), &call, chart->options->io_merge_distance)) {
		add_slice(&lane->calls, call);
		return;
	}
	vec_last(&lane->calls)->end = MAX(call.end, vec_last(&lane->calls)->end);
	if (value > 0 && __builtin_add_overflow(vec_last(&lane->calls)->value, value, &vec_last(&lane->calls)->value))
		vec_last(&lane->calls)->value = INT64_MAX;
}

static void see_other(struct chart *chart, const struct sched_event *event)
{
	struct chart_source *source = vec_item_for(&chart->sources, event->format->evsel->index);

	if (source->kind == SOURCE_UNSEEN)
		*source = describe_source(event->format->tracepoint);
	chart->has_content |= source->kind != SOURCE_NONE;
	if (source->call)
		see_call(chart, source, event);
	else if (source->kind != SOURCE_NONE)
		see_power(chart, source, event);
}

static const char *callers_of(struct chart *chart, const struct sched_event *event)
{
	if (!sched_event__has_callers(event))
		return NULL;
	chart->scratch.size = 0;
	sched_event__put_callers(event, CALLERS_SHOWN, &chart->scratch);
	return interner__string(&chart->notes, outbuf__string(&chart->scratch));
}

/* The task's turn as far as it has come at `time`. */
static struct task_lane *add_turn(struct chart *chart, const struct sched_task *task, u64 time)
{
	struct task_lane *lane = vec_item_for(&chart->tasks, task->index);
	const struct turn *turn = &task->turn;
	const u64 start = task->running ? turn->started_at ?: chart->scheduler.first_time : time;

	add_slice(&lane->states, (struct slice){ .start = turn->left_at,
	                                         .end = turn->ready_at ?: start,
	                                         .note = lane->left_in,
	                                         .kind = turn->left_state == 'D' ? SLICE_BLOCKED : SLICE_SLEEPING });
	add_slice(
		&lane->states,
		(struct slice){ .start = turn->ready_at, .end = start, .note = lane->left_in, .kind = SLICE_WAITING });
	if (!task->running)
		return lane;
	add_slice(&lane->states,
	          (struct slice){ .start = start, .end = time, .value = task->cpu, .kind = SLICE_RUNNING });
	add_slice(&vec_item_for(&chart->cpus, task->cpu)->runs,
	          (struct slice){ .start = start, .end = time, .value = task->index, .kind = SLICE_BUSY });
	lane->run_time += time_since(start, time);
	return lane;
}

static void see(void *context, const struct sched_event *event)
{
	struct chart *chart = context;

	chart->has_content |= event->kind == SCHED_EVENT_SWITCH;
	if (event->kind == SCHED_EVENT_OTHER) {
		see_other(chart, event);
	} else if (event->kind == SCHED_EVENT_SWITCH && !sched_task__is_idle(event->task)) {
		add_turn(chart, event->task, event->time)->left_in = callers_of(chart, event);
	} else if (event->kind == SCHED_EVENT_WAKEUP && event->makes_ready) {
		struct task_lane *lane = vec_item_for(&chart->tasks, event->task->index);

		vec_push(&lane->wakeups, (struct wakeup){ event->time, event->in_interrupt ? NULL : event->current,
		                                          callers_of(chart, event) });
	}
}

static void lose(void *chart, const struct sched_task *task, u64 time)
{
	add_turn(chart, task, time)->left_in = NULL;
}

/* Ends what is still going on when the recording does. */
static void finish(struct chart *chart)
{
	const struct scheduler *scheduler = &chart->scheduler;

	vec_grow_zeroed(&chart->tasks, scheduler->tasks.count);
	vec_grow_zeroed(&chart->cpus, scheduler->cpus.count);
	vec_for_each(each, &scheduler->tasks) {
		const struct sched_task *task = *each;

		if (!task->exited && !sched_task__is_idle(task))
			add_turn(chart, task, scheduler->last_time);
	}
	vec_for_each(cpu, &chart->cpus) {
		close_slice(&cpu->idle_states, &cpu->open_idle_state, scheduler->last_time);
		close_slice(&cpu->frequencies, &cpu->open_frequency, scheduler->last_time);
	}
}

int chart__read(struct chart *chart, struct session *session, struct error *err)
{
	const struct sched_observer observer = { chart, see, lose, .wants_other_events = true };

	if (scheduler__run(&chart->scheduler, session, &observer, err))
		return -1;
	if (!chart->has_content)
		return error__set(
			err, "%s has no switches, power events or I/O calls. Make it with 'perf timechart record'.",
			session->name);
	finish(chart);
	return 0;
}

void chart__free(struct chart *chart)
{
	vec_for_each(lane, &chart->tasks) {
		vec_free(&lane->states);
		vec_free(&lane->calls);
		vec_free(&lane->wakeups);
	}
	vec_for_each(lane, &chart->cpus) {
		vec_free(&lane->runs);
		vec_free(&lane->idle_states);
		vec_free(&lane->frequencies);
	}
	vec_free(&chart->tasks);
	vec_free(&chart->cpus);
	vec_free(&chart->sources);
	interner__free(&chart->notes);
	outbuf__free(&chart->scratch);
	scheduler__free(&chart->scheduler);
}
