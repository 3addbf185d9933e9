/* The value of each context key for a sample. */
#include "util/event/data-source.h"
#include "util/profile/collector.h"

#define NO_PARENT "[other]"

static u64 intern_scratch(struct collector *collector)
{
	return (uintptr_t)profile__string(collector->profile, collector->scratch.data, collector->scratch.size);
}

typedef void format_fn(u64 origin, struct outbuf *out);

/* The text that `format` makes of `origin`, which is made only once. */
static u64 text_of(struct collector *collector, enum key_id key, u64 origin, format_fn *format)
{
	union hashmap_value *text = hashmap__slot(&collector->texts, key, origin);

	if (!text->number) {
		collector->scratch.size = 0;
		format(origin, &collector->scratch);
		text->number = intern_scratch(collector);
	}
	return text->number;
}

static void format_string(u64 string, struct outbuf *out)
{
	outbuf__puts(out, (const char *)(uintptr_t)string);
}

static u64 constant_text(struct collector *collector, enum key_id key, const char *text)
{
	return text_of(collector, key, (uintptr_t)text, format_string);
}

static void format_frame_symbol(u64 origin, struct outbuf *out)
{
	const struct frame *frame = (const struct frame *)(uintptr_t)origin;

	outbuf__printf(out, "[%c] ", cpumode_level(frame->cpumode));
	location__format_symbol(&(struct location){ .symbol = frame->symbol, .offset = frame->offset }, out);
}

static void format_data_symbol(u64 origin, struct outbuf *out)
{
	const struct frame *frame = (const struct frame *)(uintptr_t)origin;

	format_frame_symbol(origin, out);
	if (frame->symbol)
		outbuf__printf(out, "+0x%x", frame->symbol_offset);
}

static u64 address_text(struct collector *collector, const struct sample_source *source, enum key_id key, u64 address,
                        format_fn *format_symbol)
{
	const struct frame *frame =
		resolver__any_frame(source->worker->resolver, source->event->task, address, source->sample->time);

	if (format_symbol)
		return text_of(collector, key, (uintptr_t)frame, format_symbol);
	return constant_text(collector, key, frame->dso ? frame->dso->name : "[unknown]");
}

/* The innermost function of the stack whose name matches, or NULL. */
static const char *find_parent(struct collector *collector, const struct sample_source *source)
{
	enum {
		MISMATCH = 1,
		MATCH
	};
	struct resolver *resolver = source->worker->resolver;
	const struct event *event = source->event;
	const struct call_chain chain = resolver__chain(resolver, event->task, event->layout, source->sample);

	for (u32 i = 0; i < chain.length; i++) {
		const struct symbol *symbol =
			resolver__frame(resolver, event->task, chain.entries[i], source->sample->time)->symbol;

		if (!symbol)
			continue;

		union hashmap_value *verdict = hashmap__slot(&collector->texts, KEY_COUNT, (uintptr_t)symbol);

		if (!verdict->number)
			verdict->number =
				regexec(collector->profile->options.parent_pattern, symbol__name(symbol), 0, NULL, 0)
					? MISMATCH
					: MATCH;
		if (verdict->number == MATCH)
			return symbol__name(symbol);
	}
	return NULL;
}

static u64 task_id(struct collector *collector, const struct sample_source *source, enum key_id key)
{
	const struct task_view *task = source->event->task;
	const struct thread_name name = { source->sample->time, key != KEY_TGID || task->pid == task->tid,
		                          source->comm };
	const u32 id = (u32)(key == KEY_TGID ? task->pid : task->tid);

	aggregate__name_thread(&collector->aggregate, key, id, &name);
	return id;
}

static u64 trace_text(struct collector *collector, const struct sample_source *source)
{
	collector->scratch.size = 0;
	worker__format_trace(source->worker, source->event, source->sample, &collector->scratch);
	return collector->scratch.size ? intern_scratch(collector) : constant_text(collector, KEY_TRACE, "N/A");
}

static u64 branch_value(struct collector *collector, const struct sample_source *source, enum key_id key)
{
	const struct branch *branch = source->branch;

	switch (key) {
	case KEY_DSO_FROM:
	case KEY_SYMBOL_FROM:
		return address_text(collector, source, key, branch->from,
		                    key == KEY_SYMBOL_FROM ? format_frame_symbol : NULL);
	case KEY_DSO_TO:
	case KEY_SYMBOL_TO:
		return address_text(collector, source, key, branch->to,
		                    key == KEY_SYMBOL_TO ? format_frame_symbol : NULL);
	case KEY_MISPREDICT:
		return constant_text(collector, key, branch->predicted ? "N" : branch->mispredicted ? "Y" : "N/A");
	case KEY_ABORT:
		return constant_text(collector, key, branch->aborted ? "A" : ".");
	case KEY_IN_TX:
		return constant_text(collector, key, branch->in_transaction ? "T" : ".");
	default:
		return branch->cycles;
	}
}

static u64 memory_value(struct collector *collector, const struct sample_source *source, enum key_id key)
{
	static format_fn *const formats[KEY_COUNT] = {
		[KEY_MEM] = data_source__format_level,       [KEY_SNOOP] = data_source__format_snoop,
		[KEY_TLB] = data_source__format_tlb,         [KEY_LOCKED] = data_source__format_lock,
		[KEY_BLOCKED] = data_source__format_blocked,
	};
	const struct sample *sample = source->sample;

	if (formats[key])
		return text_of(collector, key, sample->data_src, formats[key]);
	if (key == KEY_SYMBOL_DADDR || key == KEY_DSO_DADDR)
		return address_text(collector, source, key, sample->addr,
		                    key == KEY_SYMBOL_DADDR ? format_data_symbol : NULL);
	return key == KEY_INS_LAT      ? sample->instruction_latency
	       : key == KEY_RETIRE_LAT ? sample->retire_latency
	                               : sample->weight;
}

static u64 value_of(struct collector *collector, const struct sample_source *source, enum key_id key,
                    const char *parent)
{
	const struct sample *sample = source->sample;

	switch (key) {
	case KEY_COMM:
		return (uintptr_t)source->comm;
	case KEY_PID:
	case KEY_TID:
	case KEY_TGID:
		return task_id(collector, source, key);
	case KEY_HOST:
		return (uintptr_t)collector->host;
	case KEY_CPU:
		return (u64)(s64)sample->cpu;
	case KEY_TIME:
		return sample->time - sample->time % collector->profile->options.time_quantum;
	case KEY_PARENT:
		return constant_text(collector, key, parent ? parent : NO_PARENT);
	case KEY_PARALLELISM:
		return sample_source__parallelism(source);
	case KEY_TRACE:
		return trace_text(collector, source);
	default:
		return key >= FIRST_BRANCH_KEY ? branch_value(collector, source, key)
		                               : memory_value(collector, source, key);
	}
}

u32 collector__context(struct collector *collector, const struct sample_source *source, u32 series)
{
	const struct profile_options *options = &collector->profile->options;
	const struct key_list *context_keys = &collector->profile->context_keys;
	const char *parent = options->parent_pattern ? find_parent(collector, source) : NULL;
	u64 values[1 + KEY_COUNT];

	if (options->exclude_other && !parent)
		return 0;
	values[0] = series;
	for (int i = 0; i < context_keys->count; i++)
		values[1 + i] = value_of(collector, source, context_keys->ids[i], parent);

	const u32 context =
		interner__add(&collector->aggregate.contexts, values, (1 + (size_t)context_keys->count) * sizeof(u64));

	return stack_table__child(&collector->aggregate.stacks, 0, context);
}
