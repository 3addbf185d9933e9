/* Turns each record into a call of the handler that the script has for it. */
#include "util/cmd/script/interpreter.h"
#include "util/cmd/script/names.h"
#include "util/cmd/script/sample-dict.h"
#include "util/cmd/script/scripting.h"

#define SCRIPT_MODULE "__main__"
#define CONTEXT_MODULE "perf_trace_context"
#define CONTEXT_NAME "perf_script_context"

/* Several fit into the socket's buffer, so that neither side waits for the other. */
#define FRAME_SIZE (48 * KIB)

#define UNHANDLED_ARGUMENTS 3
#define OLD_SWITCH_ARGUMENTS 9 /* without the two about guests */

struct argument {
	const struct tracepoint_field *field;
	enum python_type type;
};

/* What becomes of one event's samples. */
struct binding {
	bool is_bound;
	const struct script_function *function; /* NULL when the script does not want them */
	char *event_name;                       /* NULL unless it is a tracepoint */
	bool is_unhandled, takes_sample_dict;
	VEC(struct argument) arguments;
	const struct tracepoint_field *pid, *flags, *preempt_count, *lock_depth;
};

struct dispatcher {
	const struct script_options *options;
	struct sample_filter filter;
	struct interpreter python;
	struct pickle pickle;
	VEC(struct binding) bindings;
	const struct script_function *context_switch, *throttle, *unthrottle;

	/* These tell perf_trace_context about the next sample. NULL when the script never asks it. */
	const struct script_function *set_common_fields, *set_place;
	bool python_left;
};

static void define_value_name(void *context, const struct value_name *value)
{
	struct dispatcher *dispatcher = context;
	struct pickle *pickle = &dispatcher->pickle;
	auto_free char *event_name = handler_name(value->tracepoint);

	pickle__begin_call(pickle, "perf_runner", "define_value_name");
	pickle__common_text(pickle, event_name, strlen(event_name));
	pickle__constant(pickle, value->field);
	if (value->delimiter)
		pickle__constant(pickle, value->delimiter);
	else
		pickle__op(pickle, PICKLE_NONE);
	pickle__unsigned(pickle, value->value);
	pickle__constant(pickle, value->name);
	pickle__end_call(pickle);
}

static void bind_tracepoint(struct dispatcher *dispatcher, struct binding *binding, const struct tracepoint *tracepoint)
{
	size_t count;
	const struct tracepoint_field *fields = own_fields(tracepoint, &count);

	binding->event_name = handler_name(tracepoint);
	binding->function = interpreter__function(&dispatcher->python, binding->event_name);
	binding->is_unhandled = !binding->function;
	if (binding->is_unhandled)
		binding->function = interpreter__function(&dispatcher->python, "trace_unhandled");
	if (!binding->function)
		return;
	binding->takes_sample_dict = (size_t)binding->function->arguments ==
	                             1 + (binding->is_unhandled ? UNHANDLED_ARGUMENTS : COMMON_ARGUMENTS + count);
	for (size_t i = 0; i < count; i++)
		vec_push(&binding->arguments, (struct argument){ &fields[i], python_type_of(&fields[i]) });
	binding->pid = tracepoint__field(tracepoint, "common_pid");
	binding->flags = tracepoint__field(tracepoint, "common_flags");
	binding->preempt_count = tracepoint__field(tracepoint, "common_preempt_count");
	binding->lock_depth = tracepoint__field(tracepoint, "common_lock_depth");
	tracepoint__visit_value_names(tracepoint, define_value_name, dispatcher);
}

static const struct binding *binding_of(struct dispatcher *dispatcher, const struct session *session,
                                        const struct evsel *evsel)
{
	struct binding *binding = vec_item_for(&dispatcher->bindings, evsel->index);

	if (likely(binding->is_bound))
		return binding;

	const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

	binding->is_bound = true;
	if (tracepoint)
		bind_tracepoint(dispatcher, binding, tracepoint);
	else
		binding->function = interpreter__function(&dispatcher->python, "process_event");
	if (!binding->function)
		pr_debug("the script has no handler for %s", evsel->name);
	return binding;
}

static void put_field(struct pickle *pickle, const struct argument *argument, const struct sample *sample)
{
	const struct tracepoint_field *field = argument->field;

	if (argument->type == PYTHON_STR) {
		size_t length;
		const char *text = field__text(field, sample, &length);

		pickle__common_text(pickle, text, length);
	} else if (argument->type == PYTHON_BYTEARRAY) {
		const struct cursor bytes = field__bytes(field, sample);

		pickle__bytearray(pickle, bytes.at, cursor__left(&bytes));
	} else if (field->is_signed) {
		pickle__signed(pickle, (s64)field__number(field, sample));
	} else {
		pickle__unsigned(pickle, field__number(field, sample));
	}
}

/* trace_unhandled() gets the same values as a handler, in a dict. */
static inline struct pickle *named(struct pickle *pickle, const struct binding *binding, const char *key)
{
	if (binding->is_unhandled)
		pickle__constant(pickle, key);
	return pickle;
}

static void put_tracepoint_arguments(const struct binding *binding, const struct sample_view *view)
{
	const struct sample *sample = view->sample;
	struct pickle *pickle = view->pickle;

	pickle__constant(pickle, binding->event_name);
	pickle__global(pickle, CONTEXT_MODULE, CONTEXT_NAME);
	if (binding->is_unhandled)
		pickle__op(pickle, PICKLE_MARK);
	pickle__signed(named(pickle, binding, "common_cpu"), sample->cpu);
	pickle__unsigned(named(pickle, binding, "common_s"), sample->time / NSEC_PER_SEC);
	pickle__unsigned(named(pickle, binding, "common_ns"), sample->time % NSEC_PER_SEC);
	pickle__signed(named(pickle, binding, "common_pid"), (s64)field__number(binding->pid, sample));
	pickle__constant(named(pickle, binding, "common_comm"), view->event->task->comm);
	named(pickle, binding, "common_callchain");
	put_call_chain(view);
	vec_for_each(argument, &binding->arguments)
		put_field(named(pickle, binding, argument->field->name), argument, sample);
	if (binding->is_unhandled)
		pickle__op(pickle, PICKLE_DICT);
}

static void update_context(const struct dispatcher *dispatcher, const struct binding *binding,
                           const struct sample_view *view)
{
	struct pickle *pickle = view->pickle;

	if (dispatcher->set_common_fields) {
		const struct tracepoint_field *fields[] = { binding->flags, binding->preempt_count,
			                                    binding->lock_depth };

		pickle__begin_call(pickle, CONTEXT_MODULE, dispatcher->set_common_fields->name);
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			pickle__signed(pickle, fields[i] ? (s64)field__number(fields[i], view->sample) : -1);
		pickle__end_call(pickle);
	}
	if (dispatcher->set_place) {
		pickle__begin_call(pickle, CONTEXT_MODULE, dispatcher->set_place->name);
		put_place(view);
		pickle__end_call(pickle);
	}
}

static void send_calls(struct dispatcher *dispatcher, struct session *session)
{
	dispatcher->python_left =
		dispatcher->python_left || pickle__send(&dispatcher->pickle, dispatcher->python.socket);
	if (dispatcher->python_left || interpreter__is_interrupted())
		session__stop(session, NULL);
}

static void end_call(struct dispatcher *dispatcher, struct session *session)
{
	pickle__end_call(&dispatcher->pickle);
	if (dispatcher->pickle.out.size >= FRAME_SIZE)
		send_calls(dispatcher, session);
}

/* As upstream, only for stack dumps. */
static bool shows_inlines(const struct script_options *options, u64 sample_type)
{
	return !options->no_inlines && (sample_type & PERF_SAMPLE_STACK_USER);
}

static void dispatch_sample(void *context, struct worker *worker, const struct event *event, const struct sample *whole)
{
	struct dispatcher *dispatcher = context;
	struct sample part;
	const struct sample *sample = sample_filter__clip(&dispatcher->filter, event->evsel, whole, &part);
	const struct binding *binding = binding_of(dispatcher, worker->session, event->evsel);
	const struct sample_view view = {
		.pickle = &dispatcher->pickle,
		.worker = worker,
		.event = event,
		.sample = sample,
		.with_chain = !dispatcher->options->hide_call_graph && evsel__has_stacks(event->layout),
		.with_inlines = shows_inlines(dispatcher->options, event->layout->attr.sample_type),
	};

	if (!binding->function || !sample_filter__selects(&dispatcher->filter, worker, event, sample))
		return;
	update_context(dispatcher, binding, &view);
	pickle__begin_call(view.pickle, SCRIPT_MODULE, binding->function->name);
	if (binding->event_name)
		put_tracepoint_arguments(binding, &view);
	if (!binding->event_name || binding->takes_sample_dict)
		put_sample_dict(&view);
	end_call(dispatcher, worker->session);
}

static void put_cpu_and_task(struct pickle *pickle, const struct sample *sample)
{
	pickle__signed(pickle, sample->cpu);
	pickle__signed(pickle, sample->pid);
	pickle__signed(pickle, sample->tid);
}

static void put_switch_arguments(struct pickle *pickle, const struct script_function *function,
                                 const struct record *record, const struct sample *sample)
{
	const struct switch_cpu_wide_record *wide =
		record->type == PERF_RECORD_SWITCH_CPU_WIDE ? (const void *)record : NULL;
	const bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const s32 host_machine = -1, no_guest = 0, no_virtual_cpu = -1;

	pickle__unsigned(pickle, sample->time);
	put_cpu_and_task(pickle, sample);
	pickle__signed(pickle, wide ? (s32)wide->other_pid : -1);
	pickle__signed(pickle, wide ? (s32)wide->other_tid : -1);
	pickle__signed(pickle, host_machine);
	pickle__bool(pickle, out);
	pickle__bool(pickle, out && (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
	if (function->arguments != OLD_SWITCH_ARGUMENTS) {
		pickle__signed(pickle, no_guest);
		pickle__signed(pickle, no_virtual_cpu);
	}
}

static void put_throttle_arguments(struct pickle *pickle, const struct throttle_record *record,
                                   const struct sample *sample)
{
	pickle__unsigned(pickle, record->time);
	pickle__unsigned(pickle, record->id);
	pickle__unsigned(pickle, record->stream_id);
	put_cpu_and_task(pickle, sample);
}

static const struct script_function *record_handler(const struct dispatcher *dispatcher, u32 type)
{
	if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
		return dispatcher->context_switch;
	if (type == PERF_RECORD_THROTTLE)
		return dispatcher->throttle;
	return type == PERF_RECORD_UNTHROTTLE ? dispatcher->unthrottle : NULL;
}

static void dispatch_record(void *context, struct worker *worker, const struct event *event,
                            const struct sample *sample)
{
	struct dispatcher *dispatcher = context;
	const struct script_function *function = record_handler(dispatcher, event->record->type);

	/* A recorder at the other end of a pipe may send no more for a long time. */
	if (event->record->type == RECORD_FINISHED_ROUND)
		send_calls(dispatcher, worker->session);
	if (!function || !sample_filter__selects(&dispatcher->filter, worker, event, sample))
		return;
	pickle__begin_call(&dispatcher->pickle, SCRIPT_MODULE, function->name);
	if (function == dispatcher->context_switch)
		put_switch_arguments(&dispatcher->pickle, function, event->record, sample);
	else
		put_throttle_arguments(&dispatcher->pickle, (const void *)event->record, sample);
	end_call(dispatcher, worker->session);
}

static int dispatch(struct dispatcher *dispatcher, struct session *session, struct error *err)
{
	const struct consumer consumer = {
		.context = dispatcher, .sample = dispatch_sample, .record = dispatch_record, .ordered = true
	};
	const struct interpreter *python = &dispatcher->python;

	dispatcher->context_switch = interpreter__function(python, "context_switch");
	dispatcher->throttle = interpreter__function(python, "throttle");
	dispatcher->unthrottle = interpreter__function(python, "unthrottle");
	dispatcher->set_common_fields = interpreter__function(python, "_perf_set_common_fields");
	dispatcher->set_place = interpreter__function(python, "_perf_set_place");
	session->options.resolver.source_lines =
		dispatcher->set_place ||
		shows_inlines(dispatcher->options, evlist__sample_types(&session->header->evlist));
	pickle__start(&dispatcher->pickle);

	const int result = session__run(session, &consumer, err);

	pickle__bool(&dispatcher->pickle, !result);
	pickle__op(&dispatcher->pickle, PICKLE_STOP);
	send_calls(dispatcher, session);
	pickle__free(&dispatcher->pickle);
	vec_for_each(binding, &dispatcher->bindings) {
		free(binding->event_name);
		vec_free(&binding->arguments);
	}
	vec_free(&dispatcher->bindings);
	return result;
}

static int run_python(struct dispatcher *dispatcher, struct session *session, const char *path, char *const *arguments,
                      struct error *err)
{
	struct error ignored;

	if (interpreter__start(&dispatcher->python, path, arguments, session->header->arch, err))
		return -1;
	if (dispatcher->python.is_ready && dispatch(dispatcher, session, err)) {
		interpreter__finish(&dispatcher->python, &ignored);
		return -1;
	}
	return interpreter__finish(&dispatcher->python, err);
}

int python_script__run(struct session *session, const char *path, char *const *arguments,
                       const struct script_options *options, struct error *err)
{
	struct dispatcher dispatcher = { .options = options };
	const int status = sample_filter__init(&dispatcher.filter, &options->filter, session->header, err)
	                           ?: run_python(&dispatcher, session, path, arguments, err);

	sample_filter__free(&dispatcher.filter);
	return status;
}
