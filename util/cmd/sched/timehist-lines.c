#include "util/cmd/sched/timehist-lines.h"

#include "util/base/text.h"
#include "util/cmd/sched/scheduler.h"

#define PRIORITY_WIDTH 8
#define TIME_WIDTH 10
#define IDLE_LABEL "<idle>                        "

_Static_assert(sizeof(IDLE_LABEL) == TIMEHIST_NAME_WIDTH + 1, "the label of idle tasks must fill its column");

/* A task's name as the lines show it, for as long as the task keeps its comm and pid. */
struct task_label {
	const char *comm;
	s32 pid;
	u32 length, padded_length;
	const char *text;
};

static const struct task_label idle_label = { .text = IDLE_LABEL, .padded_length = TIMEHIST_NAME_WIDTH };

enum draft_kind {
	LINE_TEXT,
	LINE_NOTE,
	LINE_SWITCH,
	LINES_AHEAD,
};

/* The text that ends the line follows it. */
struct line_draft {
	union {
		struct turn_times times; /* a note has only the end */
		struct {
			const u8 *drafts;
			size_t size;
			const void *const *labels;
		} ahead;
	};
	const struct task_label *label; /* NULL for one that was drafted ahead */
	s64 priority;
	u32 task, text_size;
	u16 cpu, strip_width;
	u8 kind; /* enum draft_kind */
	char mark, state;
} PACKED;

char *sched_task__label(const struct sched_task *task)
{
	if (sched_task__is_idle(task))
		return xstrdup(task->comm);
	if (task->pid == task->tid || task->pid == -1)
		return xasprintf("%s[%d]", task->comm, task->tid);
	return xasprintf("%s[%d/%d]", task->comm, task->tid, task->pid);
}

void put_milliseconds(struct outbuf *out, u64 ns, int width)
{
	outbuf__put_thousandths(out, ns / NSEC_PER_USEC, width);
}

static __attribute__((noinline)) const struct task_label *make_label(struct timehist_lines *lines,
                                                                     const struct sched_task *task)
{
	struct task_label *label = arena__alloc(&lines->arena, sizeof(*label));
	auto_free char *name = sched_task__label(task);
	struct outbuf *text = &lines->scratch;

	text->size = 0;
	outbuf__put_name(text, name);
	*label = (struct task_label){ .comm = task->comm, .pid = task->pid, .length = (u32)text->size };
	outbuf__fill(text, ' ', TIMEHIST_NAME_WIDTH - (s64)text_width(text->data, text->size));
	label->padded_length = (u32)text->size;
	label->text = arena__memdup(&lines->arena, text->data, text->size);
	return label;
}

static inline const struct task_label *label_of(struct timehist_lines *lines, const struct sched_task *task)
{
	const struct task_label **label = vec_item_for(&lines->labels, task->index);

	if (unlikely(!*label || (*label)->comm != task->comm || (*label)->pid != task->pid))
		*label = make_label(lines, task);
	return *label;
}

const struct task_label *timehist_lines__label(struct timehist_lines *lines, const struct sched_task *task)
{
	return sched_task__is_idle(task) ? &idle_label : label_of(lines, task);
}

/* Upstream's strip has a place more than there are CPUs. */
static s64 strip_width(const struct timehist_lines *lines)
{
	return (s64)lines->scheduler->cpus.count + 1;
}

static void put_header_line(const struct timehist_lines *lines, const char *const words[9], char strip,
                            struct outbuf *out)
{
	outbuf__printf(out, "%15s %6s  ", words[0], words[1]);
	if (lines->options->cpu_visual) {
		for (s64 cpu = 0; cpu < strip_width(lines); cpu++)
			outbuf__putc(out, strip ? strip : "0123456789abcdef"[cpu % 16]);
		outbuf__puts(out, "  ");
	}
	outbuf__printf(out, "%-*s", TIMEHIST_NAME_WIDTH, words[2]);
	if (lines->options->priority)
		outbuf__printf(out, "  %-*s", PRIORITY_WIDTH, words[3]);
	outbuf__printf(out, "  %9s  %9s  %9s", words[4], words[5], words[6]);
	if (lines->options->pre_migrations)
		outbuf__printf(out, "  %9s", words[8]);
	if (lines->options->state)
		outbuf__printf(out, "  %5s", words[7]);
	outbuf__putc(out, '\n');
}

/* Valid until text is added. Its place is for end_draft(). */
static inline struct line_draft *start_draft(struct outbuf *out, enum draft_kind kind, size_t *place)
{
	struct line_draft *draft = (struct line_draft *)outbuf__reserve(out, sizeof(*draft));

	prefetch_for_writing((const char *)draft + 2 * KIB);
	*place = out->size;
	out->size += sizeof(*draft);
	draft->kind = kind;
	return draft;
}

static inline void end_draft(struct outbuf *out, size_t place)
{
	((struct line_draft *)(out->data + place))->text_size = (u32)(out->size - place - sizeof(struct line_draft));
}

void timehist_lines__put_header(const struct timehist_lines *lines, struct outbuf *out)
{
	static const char dashes[] = "------------------------------";
	static const char *const titles[] = { "time",      "cpu",      "task name", "prio",        "wait time",
		                              "sch delay", "run time", "state",     "pre-mig time" };
	static const char *const units[] = { "", "", "[tid/pid]", "", "(msec)", "(msec)", "(msec)", "", "(msec)" };
	const char *const end = dashes + strlen(dashes);
	const char *const rules[] = { end - 15, end - 6, dashes, end - PRIORITY_WIDTH, end - 9, end - 9,
		                      end - 9,  end - 5, end - 9 };
	size_t place;

	start_draft(out, LINE_TEXT, &place);
	put_header_line(lines, titles, 0, out);
	put_header_line(lines, units, ' ', out);
	put_header_line(lines, rules, '-', out);
	end_draft(out, place);
}

static inline void set_cpu_and_task(const struct timehist_lines *lines, const struct sched_event *event,
                                    const struct task_label *label, char mark, struct line_draft *draft)
{
	draft->label = label;
	draft->task = event->task->index;
	draft->cpu = (u16)event->cpu;
	draft->strip_width = lines->options->cpu_visual ? (u16)strip_width(lines) : 0;
	draft->mark = mark;
}

static void put_next(const struct sched_event *event, struct outbuf *out)
{
	const size_t start = out->size;
	size_t length;
	const char *name = field__text(event->format->next.comm, event->sample, &length);

	outbuf__puts(out, " next: ");
	outbuf__put_escaped(out, name, length);
	outbuf__putc(out, '[');
	outbuf__put_signed(out, event->next->tid, 0);
	outbuf__putc(out, ']');
	outbuf__pad(out, start, -(TIMEHIST_NAME_WIDTH + 1));
}

void timehist_lines__put_switch(struct timehist_lines *lines, const struct sched_event *event,
                                const struct turn_times *times)
{
	const struct timehist_options *options = lines->options;
	const bool is_idle = sched_task__is_idle(event->task);
	const struct task_label *label = event->worker ? timehist_lines__label(lines, event->task) : NULL;
	struct outbuf *out = event->out;
	size_t place;
	struct line_draft *draft = start_draft(out, LINE_SWITCH, &place);

	set_cpu_and_task(lines, event, label, is_idle ? 'i' : 's', draft);
	draft->times = *times;
	draft->state = event->state;
	draft->priority = options->priority ? (s64)field__number(event->format->task.prio, event->sample) : 0;
	if (options->next)
		put_next(event, out);
	else if (options->wakeups)
		outbuf__fill(out, ' ', TIMEHIST_NAME_WIDTH + 2);
	if (options->max_stack && sched_event__has_callers(event)) {
		outbuf__fill(out, ' ', 3);
		sched_event__put_callers(event, options->max_stack, out);
	}
	outbuf__putc(out, '\n');
	end_draft(out, place);
}

void timehist_lines__put_drafts(struct cursor drafts, const void *const *labels, struct outbuf *out)
{
	size_t place;
	struct line_draft *draft = start_draft(out, LINES_AHEAD, &place);

	draft->ahead.drafts = drafts.at;
	draft->ahead.size = cursor__left(&drafts);
	draft->ahead.labels = labels;
	end_draft(out, place);
}

void timehist_lines__put_note(struct timehist_lines *lines, const struct sched_event *event)
{
	const bool is_migration = event->kind == SCHED_EVENT_MIGRATION;
	struct outbuf *out = event->out;
	size_t place;
	struct line_draft *draft = start_draft(out, LINE_NOTE, &place);

	set_cpu_and_task(lines, event, label_of(lines, event->current), is_migration ? 'm' : ' ', draft);
	draft->times.end = event->time;
	outbuf__fill(out, ' ', (3 + lines->options->pre_migrations) * (TIME_WIDTH + 1) + 1);
	outbuf__puts(out, is_migration ? "migrated: " : "awakened: ");

	const struct task_label *subject = label_of(lines, event->task);

	outbuf__put(out, subject->text, subject->length);
	if (is_migration) {
		outbuf__puts(out, " cpu ");
		outbuf__put_signed(out, (s64)field__number(event->format->from_cpu, event->sample), 0);
		outbuf__puts(out, " => ");
		outbuf__put_signed(out, (s64)field__number(event->format->to_cpu, event->sample), 0);
	}
	outbuf__putc(out, '\n');
	end_draft(out, place);
}

static void format_start(const struct timehist_options *options, const struct line_draft *line,
                         const struct task_label *label, struct outbuf *out)
{
	outbuf__put_time(out, line->times.end, 8, false);
	outbuf__put(out, " [", 2);
	outbuf__put_unsigned(out, line->cpu, 4, '0');
	outbuf__put(out, "]  ", 3);
	if (options->cpu_visual) {
		outbuf__fill(out, ' ', line->cpu);
		outbuf__putc(out, line->mark);
		outbuf__fill(out, ' ', line->strip_width - line->cpu + 1);
	}
	outbuf__put(out, label->text, label->padded_length);
	outbuf__putc(out, ' ');
}

static void format_switch(const struct timehist_options *options, const struct line_draft *line, struct outbuf *out)
{
	const u64 times[] = { line->times.wait, line->times.delay, line->times.run, line->times.pre_migration };
	const size_t start = out->size;

	if (options->priority) {
		outbuf__putc(out, ' ');
		outbuf__put_signed(out, line->priority, 0);
		outbuf__pad(out, start, -(PRIORITY_WIDTH + 2));
	}
	for (size_t i = 0; i < ARRAY_SIZE(times) - !options->pre_migrations; i++) {
		put_milliseconds(out, times[i], TIME_WIDTH);
		outbuf__putc(out, ' ');
	}
	if (options->state) {
		outbuf__fill(out, ' ', 5);
		outbuf__putc(out, line->state);
		outbuf__putc(out, ' ');
	}
}

static void format_lines(const struct timehist_options *options, struct cursor draft, const void *const *labels,
                         struct outbuf *out)
{
	while (cursor__left(&draft)) {
		const struct line_draft *line = (const struct line_draft *)draft.at;

		prefetch(draft.at + 2 * KIB);
		if (line->kind == LINES_AHEAD)
			format_lines(options, cursor__over(line->ahead.drafts, line->ahead.size, false),
			             line->ahead.labels, out);
		else if (line->kind != LINE_TEXT)
			format_start(options, line, labels ? labels[line->task] : line->label, out);
		if (line->kind == LINE_SWITCH)
			format_switch(options, line, out);
		outbuf__put(out, line + 1, line->text_size);
		draft.at += sizeof(*line) + line->text_size;
	}
}

void timehist_lines__format(const struct timehist_options *options, struct cursor draft, struct outbuf *out)
{
	format_lines(options, draft, NULL, out);
}

void timehist_lines__free(struct timehist_lines *lines)
{
	vec_free(&lines->labels);
	arena__free(&lines->arena);
	outbuf__free(&lines->scratch);
}
