/*
 * A Perfetto trace: a series of packets, written as the records come. Each event is a sequence of its own, in which
 * names, frames and stacks are numbered on first use. The numbers of fields are those of perfetto_trace.proto.
 */
#include "util/base/text.h"
#include "util/export/export.h"
#include "util/export/protobuf.h"

/* clang-format off */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_FTRACE = 1, PACKET_PROCESS_TREE = 2, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED = 12, PACKET_FLAGS = 13, PACKET_SYSTEM = 45, PACKET_DEFAULTS = 59, PACKET_TRACK = 60, PACKET_SAMPLE = 66,
};
enum { SEQUENCE_BEGINS = 1, SEQUENCE_GOES_ON = 2 };
enum {
	INTERNED_NAMES = 5, INTERNED_FRAMES = 6, INTERNED_STACKS = 7, INTERNED_BUILD_IDS = 16, INTERNED_PATHS = 17,
	INTERNED_MAPPINGS = 19, INTERNED_ANNOTATIONS = 29,
};
enum { ENTRY_ID = 1, STRING_BYTES = 2, STACK_FRAMES = 2, MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING = 3, FRAME_ADDRESS = 4 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_MODE, SAMPLE_COUNT };
enum { DEFAULTS_SAMPLE = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_PERIOD = 1, TIMEBASE_FREQUENCY = 2, TIMEBASE_NAME = 10 };
enum { TREE_PROCESS = 1, TREE_THREAD = 2, PROCESS_PID = 1, PROCESS_COMMAND = 3, THREAD_TID = 1, THREAD_NAME, THREAD_PID };
enum { TRACK_ID = 1, TRACK_NAME = 2, TRACK_THREAD = 4, TRACK_PARENT = 5, OWNER_PID = 1, OWNER_TID = 2 };
enum { SLICE_ANNOTATION = 4, SLICE_TYPE = 9, SLICE_TRACK = 11, SLICE_NAME = 23, SLICE_BEGINS = 1, SLICE_ENDS = 2 };
enum { ANNOTATION_NAME = 10, ANNOTATION_TEXT = 17 };
enum { SYSTEM_UNAME = 1, UNAME_SYSTEM = 1, UNAME_RELEASE = 3, UNAME_MACHINE = 4 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2, FTRACE_TIME = 1, FTRACE_TID = 2, FTRACE_SWITCH = 4, FTRACE_WAKING = 20 };
enum { SWITCH_COMM = 1, SWITCH_TID, SWITCH_STATE = 4, SWITCH_NEXT_COMM, SWITCH_NEXT_TID };

/* The tracepoints that Perfetto draws as scheduling, with their fields in the order of its messages. */
static const struct sched_tracepoint {
	const char *name;
	u32 message;
	const char *fields[8];
} sched_tracepoints[] = {
	{ "sched:sched_switch", FTRACE_SWITCH,
	  { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid", "next_prio" } },
	{ "sched:sched_waking", FTRACE_WAKING, { "comm", "pid", "prio", "success", "target_cpu" } },
	{ "sched:sched_wakeup", FTRACE_WAKING, { "comm", "pid", "prio", "success", "target_cpu" } },
	{ "sched:sched_wakeup_new", FTRACE_WAKING, { "comm", "pid", "prio", "success", "target_cpu" } },
};
/* clang-format on */

/* As prev_state has them. */
enum {
	STATE_RUNNABLE = 0,
	STATE_SLEEPING = 1,
	STATE_DEAD = 16
};

#define COMMON_SEQUENCE 1

struct perfetto_sequence {
	u32 id;
	const struct sched_tracepoint *sched; /* NULL for other events */
	const struct tracepoint_field *fields[8];

	struct hashmap frames, mappings, written_stacks; /* to their numbers */
	struct hashmap counts;                           /* by CPU, plus one */
	struct stack_table stacks;
};

struct perfetto {
	const struct export *export;
	struct sample_filter filter;
	VEC(struct perfetto_sequence) sequences; /* by evsel */
	bool has_switches, has_sched_waking, has_off_cpu;

	struct hashmap names;   /* (tid, pid) to the comm that was last written, and (pid, NO_PID) for a process */
	struct hashmap tracks;  /* (tid, name) to its number */
	struct hashmap running; /* CPU to tid */
	struct hashmap away;    /* the threads with an open slice */
	u32_vec path;
	struct outbuf packet, interned, message, part, text;
};

#define NO_PID UINT64_MAX

static void put_text(struct perfetto *trace, struct outbuf *out, u32 field, const char *text, size_t length)
{
	outbuf__put_escaped(&trace->text, text, length);
	protobuf__nest(out, field, &trace->text);
}

static void put_name(struct perfetto *trace, struct outbuf *out, u32 field, const char *name)
{
	put_text(trace, out, field, name, strlen(name));
}

/* Even zero, where the reader tells that from an absent field. */
static void put_present(struct outbuf *out, u32 field, u64 value)
{
	protobuf__put_varint(out, field << 3 | WIRE_VARINT);
	protobuf__put_varint(out, value);
}

/* Ends a packet that holds trace->message, and what was interned for it. */
static void put_packet(struct perfetto *trace, u32 field, u32 sequence, u64 time)
{
	struct outbuf *packet = &trace->packet;

	protobuf__put_number(packet, PACKET_TIME, time);
	protobuf__put_number(packet, PACKET_SEQUENCE, sequence);
	if (sequence != COMMON_SEQUENCE)
		protobuf__put_number(packet, PACKET_FLAGS,
		                     field == PACKET_DEFAULTS ? SEQUENCE_BEGINS : SEQUENCE_GOES_ON);
	if (trace->interned.size)
		protobuf__nest(packet, PACKET_INTERNED, &trace->interned);
	protobuf__nest(packet, field, &trace->message);
	protobuf__nest(&trace->export->to->text, TRACE_PACKET, packet);
	destination__drain(trace->export->to);
}

/* A pipe's header is whole by its first sample. The kernel's version says what the bits of prev_state mean. */
static void learn_events(struct perfetto *trace)
{
	const struct header *header = trace->export->session->header;

	trace->has_switches = evlist__has_switches(&header->evlist);
	evlist_for_each(evsel, &header->evlist) {
		trace->has_sched_waking |= !strcmp(evsel->name, sched_tracepoints[1].name);
		trace->has_off_cpu |= evsel__is_off_cpu(evsel);
	}
	put_name(trace, &trace->part, UNAME_SYSTEM, "Linux");
	put_name(trace, &trace->part, UNAME_RELEASE, header->os_release ?: "");
	put_name(trace, &trace->part, UNAME_MACHINE, header->arch ?: "");
	protobuf__nest(&trace->message, SYSTEM_UNAME, &trace->part);
	put_packet(trace, PACKET_SYSTEM, COMMON_SEQUENCE, 0);
}

static struct perfetto_sequence *sequence_of(struct perfetto *trace, const struct evsel *evsel, u64 time)
{
	struct perfetto_sequence *sequence = vec_item_for(&trace->sequences, evsel->index);

	if (sequence->id)
		return sequence;

	const struct tracepoint *tracepoint = session__tracepoint(trace->export->session, evsel);
	auto_outbuf struct outbuf timebase = { 0 };

	sequence->id = COMMON_SEQUENCE + 1 + evsel->index;
	stack_table__init(&sequence->stacks);
	for (size_t i = 0;
	     tracepoint && (evsel->attr.sample_type & PERF_SAMPLE_CPU) && i < ARRAY_SIZE(sched_tracepoints); i++) {
		if (!strcmp(tracepoint__name(tracepoint), sched_tracepoints[i].name))
			sequence->sched = &sched_tracepoints[i];
	}
	for (size_t i = 0; sequence->sched && sequence->sched->fields[i]; i++)
		sequence->fields[i] = tracepoint__field(tracepoint, sequence->sched->fields[i]);
	protobuf__put_number(&timebase, evsel->attr.freq ? TIMEBASE_FREQUENCY : TIMEBASE_PERIOD,
	                     evsel->attr.sample_period);
	put_name(trace, &timebase, TIMEBASE_NAME, evsel->name);
	protobuf__nest(&trace->part, DEFAULTS_TIMEBASE, &timebase);
	protobuf__nest(&trace->message, DEFAULTS_SAMPLE, &trace->part);
	put_packet(trace, PACKET_DEFAULTS, sequence->id, time);
	return sequence;
}

/* Until its first thread is seen, a process goes by the name of another. */
static void name_task(struct perfetto *trace, const struct task_view *task, u64 time)
{
	if (!trace->names.count)
		learn_events(trace);

	union hashmap_value *name = hashmap__slot(&trace->names, (u32)task->tid, (u32)task->pid);
	int tid;

	if (name->pointer == task->comm)
		return;
	name->pointer = (void *)task->comm;

	/* A thread without a known name may yet get one from the scheduler's tracepoints. */
	if (task->pid <= 0 || (*task->comm == ':' && parse_int(task->comm + 1, &tid) && tid == task->tid))
		return;
	if (!hashmap__slot(&trace->names, (u32)task->pid, NO_PID)->number++ || task->pid == task->tid) {
		protobuf__put_number(&trace->part, PROCESS_PID, (u32)task->pid);
		put_name(trace, &trace->part, PROCESS_COMMAND, task->comm);
		protobuf__nest(&trace->message, TREE_PROCESS, &trace->part);
	}
	protobuf__put_number(&trace->part, THREAD_TID, (u32)task->tid);
	put_name(trace, &trace->part, THREAD_NAME, task->comm);
	protobuf__put_number(&trace->part, THREAD_PID, (u32)task->pid);
	protobuf__nest(&trace->message, TREE_THREAD, &trace->part);
	put_packet(trace, PACKET_PROCESS_TREE, COMMON_SEQUENCE, time);
}

/* --- Stacks */

static void intern_string(struct perfetto *trace, u32 table, u64 id, const char *text)
{
	protobuf__put_number(&trace->part, ENTRY_ID, id);
	put_name(trace, &trace->part, STRING_BYTES, text);
	protobuf__nest(&trace->interned, table, &trace->part);
}

static u64 intern_mapping(struct perfetto *trace, struct perfetto_sequence *sequence, const struct dso *dso)
{
	union hashmap_value *known = hashmap__slot(&sequence->mappings, (uintptr_t)dso, 0);

	if (known->number)
		return known->number;

	const u64 id = known->number = sequence->mappings.count;
	const char *path = dso ? dso__long_name(dso) : "[unknown]";
	const struct build_id *build_id = dso && !dso->identity.id_is_checksum ? &dso->identity.build_id : NULL;

	/* The reader puts a slash before each part. */
	intern_string(trace, INTERNED_PATHS, id, path + (*path == '/'));
	protobuf__put_number(&trace->part, ENTRY_ID, id);
	protobuf__put_bytes(&trace->part, STRING_BYTES, build_id ? build_id->bytes : NULL,
	                    build_id ? build_id->size : 0);
	protobuf__nest(&trace->interned, INTERNED_BUILD_IDS, &trace->part);
	protobuf__put_number(&trace->part, ENTRY_ID, id);
	protobuf__put_number(&trace->part, MAPPING_BUILD_ID, id);
	protobuf__put_number(&trace->part, MAPPING_PATH, id);
	protobuf__nest(&trace->interned, INTERNED_MAPPINGS, &trace->part);
	return id;
}

/* A frame is a function, so it has no address. */
static u32 intern_frame(struct perfetto *trace, struct perfetto_sequence *sequence, const struct stack_iterator *each)
{
	union hashmap_value *known =
		hashmap__slot(&sequence->frames, (uintptr_t)each->function, (uintptr_t)each->frame->dso);

	if (known->number)
		return (u32)known->number;

	const u64 id = known->number = sequence->frames.count,
		  mapping = intern_mapping(trace, sequence, each->frame->dso);
	auto_outbuf struct outbuf name = { 0 };

	format_frame_name(each->frame->dso, each->function, &name);
	intern_string(trace, INTERNED_NAMES, id, outbuf__string(&name));
	protobuf__put_number(&trace->part, ENTRY_ID, id);
	protobuf__put_number(&trace->part, FRAME_FUNCTION, id);
	protobuf__put_number(&trace->part, FRAME_MAPPING, mapping);
	put_present(&trace->part, FRAME_ADDRESS, 0);
	protobuf__nest(&trace->interned, INTERNED_FRAMES, &trace->part);
	return (u32)id;
}

static struct stack_iterator start_stack(const struct perfetto *trace, struct worker *worker, const struct event *event,
                                         const struct sample *sample)
{
	const u32 flags =
		STACK_INLINES | STACK_MARKED | STACK_SAMPLED | (trace->filter.hide_unresolved ? STACK_NAMED : 0);
	const struct stack_iterator each =
		stack_iterator__start(worker->resolver, event->task, event->layout, sample, flags);

	return each.entries_left
	               ? each
	               : stack_iterator__at(worker->resolver,
	                                    resolver__sample_frame(worker->resolver, event->task, sample), flags);
}

/* A sample's stack is a list of frames. That of a slice is text, a function a line. */
static u32 intern_stack(struct perfetto *trace, struct perfetto_sequence *sequence, struct stack_iterator each,
                        struct outbuf *text)
{
	u32 stack = 0;

	for (trace->path.count = 0; stack_iterator__next(&each);) {
		vec_push(&trace->path, intern_frame(trace, sequence, &each));
		if (!text)
			continue;
		format_frame_name(each.frame->dso, each.function, &trace->text);
		outbuf__put_name_between(text, text->size ? "\n" : "", outbuf__string(&trace->text), "");
		trace->text.size = 0;
	}
	for (size_t i = trace->path.count; i--;)
		stack = stack_table__child(&sequence->stacks, stack, trace->path.items[i]);
	if (hashmap__slot(&sequence->written_stacks, stack, 0)->number++)
		return stack;
	protobuf__put_number(&trace->part, ENTRY_ID, stack);
	if (text)
		protobuf__nest(&trace->part, STRING_BYTES, text);
	for (size_t i = trace->path.count; !text && i--;)
		protobuf__put_number(&trace->part, STACK_FRAMES, trace->path.items[i]);
	protobuf__nest(&trace->interned, text ? INTERNED_ANNOTATIONS : INTERNED_STACKS, &trace->part);
	return stack;
}

/* --- Waits, as slices on a track beneath their thread */

static u64 track_of(struct perfetto *trace, const struct task_view *task, const char *name)
{
	const u64 thread = (u64)(u32)task->pid << 32 | (u32)task->tid;
	u64 parent = 0;

	for (int level = 0; level < 2; level++) {
		union hashmap_value *known = hashmap__slot(&trace->tracks, thread, level ? (uintptr_t)name : 0);

		if (!known->number) {
			known->number = trace->tracks.count;
			protobuf__put_number(&trace->message, TRACK_ID, known->number);
			protobuf__put_number(&trace->message, TRACK_PARENT, parent);
			if (level) {
				put_name(trace, &trace->message, TRACK_NAME, name);
			} else {
				put_present(&trace->part, OWNER_PID, (u32)task->pid);
				put_present(&trace->part, OWNER_TID, (u32)task->tid);
				protobuf__nest(&trace->message, TRACK_THREAD, &trace->part);
			}
			put_packet(trace, PACKET_TRACK, COMMON_SEQUENCE, 0);
		}
		parent = known->number;
	}
	return parent;
}

/* Without a name it is the end of one. */
static void put_slice(struct perfetto *trace, u32 sequence, u64 track, const char *name, u64 time)
{
	protobuf__put_number(&trace->message, SLICE_TYPE, name ? SLICE_BEGINS : SLICE_ENDS);
	protobuf__put_number(&trace->message, SLICE_TRACK, track);
	if (name)
		put_name(trace, &trace->message, SLICE_NAME, name);
	put_packet(trace, PACKET_TRACK_EVENT, sequence, MAX(time, UINT64_C(1)));
}

static const char *wait_name(bool is_runnable)
{
	return is_runnable ? "waiting for a CPU" : "blocked";
}

static void put_wait(struct perfetto *trace, struct perfetto_sequence *sequence, struct worker *worker,
                     const struct event *event, const struct sample *sample)
{
	const u64 track = track_of(trace, event->task, event->evsel->name);
	const bool is_runnable = resolver__sample_frame(worker->resolver, event->task, sample)->kind == FRAME_MARKER;
	auto_outbuf struct outbuf text = { 0 };
	const u32 stack = intern_stack(trace, sequence, start_stack(trace, worker, event, sample), &text);

	put_name(trace, &trace->part, ANNOTATION_NAME, "stack");
	protobuf__put_number(&trace->part, ANNOTATION_TEXT, stack);
	protobuf__nest(&trace->message, SLICE_ANNOTATION, &trace->part);
	put_slice(trace, sequence->id, track, wait_name(is_runnable), sample->time - MIN(sample->time, sample->period));
	put_slice(trace, sequence->id, track, NULL, sample->time);
}

/* --- Scheduling, as the kernel's tracepoints */

/* Its payload is trace->part. */
static void put_ftrace(struct perfetto *trace, u32 message, s32 tid, const struct sample *sample)
{
	protobuf__put_number(&trace->text, FTRACE_TIME, sample->time);
	put_present(&trace->text, FTRACE_TID, (u32)MAX(tid, 0));
	protobuf__nest(&trace->text, message, &trace->part);
	put_present(&trace->message, BUNDLE_CPU, (u32)sample->cpu);
	protobuf__nest(&trace->message, BUNDLE_EVENT, &trace->text);
	put_packet(trace, PACKET_FTRACE, COMMON_SEQUENCE, 0);
}

static void put_tracepoint(struct perfetto *trace, const struct perfetto_sequence *sequence,
                           const struct sample *sample)
{
	for (u32 i = 0; sequence->sched->fields[i]; i++) {
		const struct tracepoint_field *field = sequence->fields[i];
		size_t length;
		const char *text = field && field->is_string ? field__text(field, sample, &length) : NULL;

		if (text)
			put_text(trace, &trace->part, i + 1, text, length);
		else if (field)
			put_present(&trace->part, i + 1, field__number(field, sample));
	}
	put_ftrace(trace, sequence->sched->message, sample->tid, sample);
}

/* What else runs on the CPU is not known, so it is idle between the recording's threads. */
static void put_switch(struct perfetto *trace, const struct task_view *task, const struct sample *sample, bool is_in,
                       u64 state)
{
	const u64 running = hashmap__get(&trace->running, (u32)sample->cpu, 0).number;

	if (task->tid <= 0 || (running == (u64)task->tid + 1) == is_in)
		return;
	hashmap__slot(&trace->running, (u32)sample->cpu, 0)->number = is_in ? (u64)task->tid + 1 : 1;
	put_name(trace, &trace->part, SWITCH_COMM, is_in ? "swapper" : task->comm);
	put_present(&trace->part, SWITCH_TID, is_in ? 0 : (u32)task->tid);
	put_present(&trace->part, SWITCH_STATE, is_in ? STATE_RUNNABLE : state);
	put_name(trace, &trace->part, SWITCH_NEXT_COMM, is_in ? task->comm : "swapper");
	put_present(&trace->part, SWITCH_NEXT_TID, is_in ? (u32)task->tid : 0);
	put_ftrace(trace, FTRACE_SWITCH, is_in ? 0 : task->tid, sample);
}

/* Switch records become the tracks of the CPUs if they name them, and otherwise waits. */
static void take_record(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct perfetto *trace = context;
	const struct record *record = event->record;
	const bool is_switch = record__is_switch(record), is_exit = record->type == PERF_RECORD_EXIT;
	const bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	const bool is_out = is_exit || (is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT));
	const bool is_runnable = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	const struct task_view *task = event->task;

	if (!(is_switch || is_exit || is_exec) || !task || !sample->time ||
	    !evlist__has_switches(&worker->session->header->evlist) ||
	    !sample_filter__selects(&trace->filter, worker, event, sample))
		return;
	name_task(trace, task, sample->time);
	if (sample->cpu >= 0)
		put_switch(trace, task, sample, !is_out,
		           is_exit       ? STATE_DEAD
		           : is_runnable ? STATE_RUNNABLE
		                         : STATE_SLEEPING);
	if (sample->cpu >= 0 || trace->has_off_cpu || !is_switch ||
	    is_out == !!hashmap__get(&trace->away, (u32)task->tid, 0).number)
		return;
	put_slice(trace, COMMON_SEQUENCE, track_of(trace, task, "off the CPU"), is_out ? wait_name(is_runnable) : NULL,
	          sample->time);
	if (is_out)
		hashmap__slot(&trace->away, (u32)task->tid, 0)->number = 1;
	else
		hashmap__remove(&trace->away, (u32)task->tid, 0);
}

static void put_sample(struct perfetto *trace, struct perfetto_sequence *sequence, struct worker *worker,
                       const struct event *event, const struct sample *sample)
{
	const u32 cpu = (u32)MAX(sample->cpu, 0),
		  stack = intern_stack(trace, sequence, start_stack(trace, worker, event, sample), NULL);
	union hashmap_value *count = hashmap__slot(&sequence->counts, cpu, 0);

	count->number = (MAX(count->number, UINT64_C(1)) + sample->period) ?: 1;
	put_present(&trace->message, SAMPLE_CPU, cpu);
	put_present(&trace->message, SAMPLE_PID, (u32)MAX(event->task->pid, 0));
	put_present(&trace->message, SAMPLE_TID, (u32)MAX(event->task->tid, 0));
	protobuf__put_number(&trace->message, SAMPLE_STACK, stack);
	protobuf__put_number(&trace->message, SAMPLE_MODE, sample->cpumode);
	put_present(&trace->message, SAMPLE_COUNT, count->number - 1);
	put_packet(trace, PACKET_SAMPLE, sequence->id, sample->time);
}

static void take_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct perfetto *trace = context;
	const struct evsel *evsel = event->evsel;
	struct sample part;

	sample = sample_filter__clip(&trace->filter, evsel, sample, &part);
	if (!sample_filter__selects(&trace->filter, worker, event, sample))
		return;
	name_task(trace, event->task, sample->time);

	struct perfetto_sequence *sequence = sequence_of(trace, evsel, sample->time);

	/* These tell of the same twice. Of a command alone, only switch records say when it comes back. */
	if ((sequence->sched == &sched_tracepoints[0] && trace->has_switches) ||
	    (sequence->sched == &sched_tracepoints[2] && trace->has_sched_waking))
		return;
	if (sequence->sched)
		put_tracepoint(trace, sequence, sample);
	else if (evsel__is_off_cpu(evsel) ||
	         (evsel__is_lock_time(evsel) && strcmp(evsel->name, LOCK_RELEASE_EVENT) != 0))
		put_wait(trace, sequence, worker, event, sample);
	else
		put_sample(trace, sequence, worker, event, sample);
}

static void perfetto__free(struct perfetto *trace)
{
	struct hashmap *maps[] = { &trace->names, &trace->tracks, &trace->running, &trace->away };
	struct outbuf *buffers[] = { &trace->packet, &trace->interned, &trace->message, &trace->part, &trace->text };

	vec_for_each(sequence, &trace->sequences) {
		hashmap__free(&sequence->frames);
		hashmap__free(&sequence->mappings);
		hashmap__free(&sequence->written_stacks);
		hashmap__free(&sequence->counts);
		stack_table__free(&sequence->stacks);
	}
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		hashmap__free(maps[i]);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		outbuf__free(buffers[i]);
	vec_free(&trace->sequences);
	vec_free(&trace->path);
	sample_filter__free(&trace->filter);
}

static int write_perfetto(const struct export *export, struct error *err)
{
	struct session *session = export->session;
	auto_struct(perfetto) trace = { .export = export };
	struct progress progress;
	const struct consumer consumer = { .context = &trace,
		                           .sample = take_sample,
		                           .record = take_record,
		                           .ordered = true,
		                           .ignores_rounds = true,
		                           .progress = &progress };

	if (!(evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_TIME))
		return error__set(err, "the samples of %s have no times, which a trace needs. Record with -T.",
		                  session->name);
	session->options.resolver.pools_unmapped = !export->filter->symbols;
	progress__start(&progress, "Reading samples");
	if (sample_filter__init(&trace.filter, export->filter, session->header, err) ||
	    session__run(session, &consumer, err))
		return -1;
	if (!trace.names.count)
		learn_events(&trace);
	return 0;
}

const struct export_format perfetto_format = { "Perfetto", .is_binary = true, .write = write_perfetto };
