#include "util/cmd/trace/tracer.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/cmd/trace/decoders.h"
#include "util/cmd/trace/files.h"
#include "util/cmd/trace/lines.h"
#include "util/cmd/trace/summary.h"
#include "util/resolve/variables.h"
#include "util/sys/id-set.h"

#define FLUSH_SIZE (256 * KIB)

/* What the functions that handle one sample share. */
struct traced_sample {
	struct tracer *tracer;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	const struct event_handler *handler;
	struct traced_thread *thread;
};

static bool is_named(const struct trace_options *options, const char *name)
{
	vec_for_each(choice, &options->events) {
		vec_for_each(glob, &choice->names) {
			if (!fnmatch(*glob, name, 0))
				return true;
		}
	}
	return false;
}

static enum event_use use_of_tracepoint(const struct tracer *tracer, const struct tracepoint *tracepoint,
                                        struct event_handler *handler)
{
	const char *name = tracepoint__name(tracepoint);
	const bool enters = !strcmp(name, ENTER_EVENT);

	if (tracer->options->run_times && !strcmp(name, RUN_TIME_EVENT)) {
		handler->values = tracepoint__field(tracepoint, "runtime");
		handler->charged = tracepoint__field(tracepoint, "pid");
		handler->current = tracepoint__field(tracepoint, "common_pid");
		return USE_RUN_TIME;
	}
	if (!enters && strcmp(name, EXIT_EVENT) != 0)
		return payload_fields__find(&handler->payload, tracepoint) ? USE_FIELDS : USE_OTHER;
	handler->number = tracepoint__field(tracepoint, "id");
	handler->values = tracepoint__field(tracepoint, enters ? "args" : "ret");
	if (!handler->number || !handler->values || !trace_options__wants_syscalls(tracer->options))
		return USE_NOTHING;
	return enters ? USE_ENTER : USE_EXIT;
}

static enum event_use choose_use(const struct tracer *tracer, const struct session *session, const struct evsel *evsel,
                                 struct event_handler *handler)
{
	const struct trace_options *options = tracer->options;
	const struct tracepoint *tracepoint = session__tracepoint(session, evsel);
	const bool shows_all = !options->events.count && !options->faults;
	const unsigned int fault = evsel__is_software(evsel, PERF_COUNT_SW_PAGE_FAULTS_MAJ)   ? FAULTS_MAJOR
	                           : evsel__is_software(evsel, PERF_COUNT_SW_PAGE_FAULTS_MIN) ? FAULTS_MINOR
	                                                                                      : 0;

	if (evsel->index < tracer->first_own_event ||
	    (!tracer->is_live && is_named(options, tracepoint ? tracepoint__name(tracepoint) : evsel->name)))
		return USE_OTHER;
	if (tracer->is_live && evsel__is_software(evsel, PERF_COUNT_SW_BPF_OUTPUT))
		return USE_COPY;
	if (fault)
		return shows_all || (options->faults & fault) ? USE_FAULT : USE_NOTHING;

	const enum event_use use = tracepoint ? use_of_tracepoint(tracer, tracepoint, handler) : USE_OTHER;

	return use == USE_OTHER && !shows_all ? USE_NOTHING : use;
}

/* "probe:f" also finds "probe:f/max-stack=4/". */
static bool is_event(const struct evsel *evsel, const char *name)
{
	const char *rest = name ? after_prefix(evsel->name, name) : NULL;

	return rest && (!*rest || *rest == '/');
}

int tracer__check_switches(const struct tracer *tracer, const struct evlist *evlist, struct error *err)
{
	const char *missing[] = { tracer->options->switch_on, tracer->options->switch_off };

	evlist_for_each(evsel, evlist) {
		for (size_t i = 0; i < ARRAY_SIZE(missing); i++)
			missing[i] = is_event(evsel, missing[i]) ? NULL : missing[i];
	}
	if (!missing[0] && !missing[1])
		return 0;
	return error__set(err, "--switch-%s names '%s', which is not traced. Add it with -e.",
	                  missing[0] ? "on" : "off", missing[0] ?: missing[1]);
}

static const struct event_handler *handler_of(struct tracer *tracer, const struct session *session,
                                              const struct evsel *evsel)
{
	struct event_handler *handler = vec_item_for(&tracer->handlers, evsel->index);

	if (unlikely(handler->use == USE_UNDECIDED)) {
		handler->use = choose_use(tracer, session, evsel, handler);
		handler->turns_on = is_event(evsel, tracer->options->switch_on);
		handler->turns_off = is_event(evsel, tracer->options->switch_off);
	}
	return handler;
}

/* Every 64-bit task has its vDSO and stack above 4 GB. This needs no registers, so it works for any recording. */
static void update_abi(const struct traced_sample *moment)
{
	struct traced_thread *thread = moment->thread;

	if (likely(moment->event->task->maps.version == thread->abi_version))
		return;

	struct process *process = machine__thread(&moment->worker->session->machine, thread->pid, thread->tid)->process;

	/* The samples of system calls are in kernel mode, so the machine cannot tell that the exec is over. */
	if (process->leaving_old_program)
		process__enter_new_program(process);
	thread->abi_version = process->maps.version;
	thread->abi = maps__next(&process->maps, 0) && !maps__next(&process->maps, 4 * GIB) ? ABI_COMPAT : ABI_NATIVE;
	if (thread->abi == ABI_COMPAT && moment->tracer->hides_compat_calls) {
		moment->tracer->hides_compat_calls = false;
		pr_warning(
			"%s is a 32-bit task, and the kernel drops those of its calls that share a number with what ! "
			"leaves out. To see them, name the calls that you want.",
			thread->comm);
	}
}

/* What holds the summary that the thread counts in. */
static struct traced_thread *totals_of(const struct traced_sample *moment)
{
	const enum summary_mode mode = moment->tracer->options->summary_mode;

	if (likely(mode == SUMMARY_BY_THREAD))
		return moment->thread;

	struct traced_thread *group =
		traced_threads__group(&moment->tracer->threads, mode == SUMMARY_TOTAL ? 0 : moment->sample->cgroup);

	if (!group->comm)
		group->comm = mode == SUMMARY_TOTAL ? "total"
		                                    : session__cgroup(moment->worker->session, moment->event, moment->sample) ?: "unknown";
	return group;
}

/* Times count from the first event that was asked for. */
static void count_event(const struct traced_sample *moment)
{
	struct tracer *tracer = moment->tracer;

	totals_of(moment)->events++;
	if (unlikely(!tracer->has_begun) && !tracer->options->full_times)
		tracer->printer.base_time = moment->sample->time;
	tracer->has_begun = true;
}

static void forget_contents(struct call *call)
{
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		call->contents[i].pointer = 0;
}

static void abandon_call(struct tracer *tracer, struct traced_thread *thread)
{
	trace_printer__abandon_entry(&tracer->printer, thread);
	thread->in_call = false;
}

static void read_arguments(const struct traced_sample *moment, struct call *call)
{
	const struct tracepoint_field *field = moment->handler->values;
	struct cursor words = field__bytes(field, moment->sample);
	const u64 mask = call->syscall->abi->word_size == sizeof(u32) ? UINT32_MAX : UINT64_MAX;

	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		call->arguments[i] =
			(field->element_size == sizeof(u32) ? cursor__u32(&words) : cursor__u64(&words)) & mask;
}

static void on_enter(const struct traced_sample *moment)
{
	struct tracer *tracer = moment->tracer;
	struct traced_thread *thread = moment->thread;
	struct call *call = &thread->call;

	if (unlikely(thread->in_call))
		abandon_call(tracer, thread);
	update_abi(moment);
	call->number = field__number(moment->handler->number, moment->sample);
	call->syscall = syscall_table__at(tracer->table, thread->abi, call->number);
	read_arguments(moment, call);
	thread->in_call = true;
	thread->entry_printed = false;
	thread->entry_time = moment->sample->time;
	if (signature__changes_files(call->syscall->signature))
		files__enter(traced_threads__files(&tracer->threads, thread->pid), call);
	if (!call->syscall->shown)
		return;
	if (call->syscall->signature->role == ROLE_USES_FUTEX && !tracer->options->summary_only)
		call->variable =
			maps__find_variable(&moment->event->task->maps, call->arguments[0], &call->variable_offset);
	if (tracer->is_muted)
		return;
	count_event(moment);
	if (!tracer->may_interrupt)
		return;
	if (call->syscall->signature->role != ROLE_EXITS) {
		trace_printer__hold_entry(&tracer->printer, thread);
	} else if (trace_printer__begin_result(&tracer->printer, thread, thread->entry_time, UNKNOWN_TIME)) {
		outbuf__puts(&tracer->printer.out, "?\n");
		thread->in_call = false;
	}
}

/* Fills tracer->stack, and returns whether it is deep enough. */
static bool take_stack(const struct traced_sample *moment, bool kernel_too)
{
	struct tracer *tracer = moment->tracer;
	int depth = 0;

	tracer->stack.size = 0;
	if (evsel__has_stacks(moment->event->layout))
		depth = put_stack(moment->worker, moment->event, moment->sample, kernel_too,
		                  tracer->options->most_frames, &tracer->stack);
	return depth >= tracer->options->least_frames;
}

static void end_line(struct tracer *tracer)
{
	outbuf__putc(&tracer->printer.out, '\n');
	outbuf__put(&tracer->printer.out, tracer->stack.data, tracer->stack.size);
}

static void report_result(const struct traced_sample *moment, s64 result)
{
	struct tracer *tracer = moment->tracer;
	const struct trace_options *options = tracer->options;
	struct traced_thread *thread = moment->thread;
	const u64 now = moment->sample->time;
	const u64 duration = thread->in_call ? now - MIN(now, thread->entry_time) : UNKNOWN_TIME;

	count_event(moment);

	/* A child's return from fork is its parent's call. */
	if (trace_options__wants_summary(options) &&
	    (thread->in_call || thread->call.syscall->signature->role != ROLE_FORKS))
		call_totals__add(totals_of(moment), &thread->call, result, duration);
	if (options->summary_only || (options->failures_only && !is_error(result)) ||
	    (options->least_duration_ms > 0 &&
	     (!thread->in_call || (double)duration < options->least_duration_ms * NSEC_PER_MSEC)) ||
	    !take_stack(moment, options->kernel_frames) ||
	    !trace_printer__begin_result(&tracer->printer, thread, now, duration))
		return;
	call__put_result(&thread->call, result, &tracer->printer.out);
	end_line(tracer);
	if (!tracer->is_live && !tracer->saw_pointers)
		tracer->saw_pointers =
			thread->in_call && signature__index_of(thread->call.syscall->signature, ARG_STRING) >= 0;
}

/* rt_sigreturn returns as number -1, and an exec under the new program's number for execve. */
static bool is_same_call(const struct call *entered, const struct syscall *returning, u64 number)
{
	return entered->number == number ||
	       ((s64)number == -1 && entered->syscall->name && ends_with(entered->syscall->name, "sigreturn")) ||
	       (entered->syscall->signature->role == ROLE_EXECS && returning->signature->role == ROLE_EXECS);
}

static void on_return(const struct traced_sample *moment)
{
	struct tracer *tracer = moment->tracer;
	struct traced_thread *thread = moment->thread;
	struct call *call = &thread->call;
	const u64 number = field__number(moment->handler->number, moment->sample);
	const s64 result = (s64)field__number(moment->handler->values, moment->sample);

	update_abi(moment);

	const struct syscall *syscall = syscall_table__at(tracer->table, thread->abi, number);

	if (thread->in_call && unlikely(!is_same_call(call, syscall, number)))
		abandon_call(tracer, thread);
	if (unlikely(!thread->in_call)) {
		if ((s64)number == -1)
			return;
		if (thread->contents_number != number)
			forget_contents(call);
		call->syscall = syscall;
		call->number = number;
	}
	if (call->syscall->shown && !tracer->is_muted)
		report_result(moment, result);
	if (thread->in_call && signature__changes_files(call->syscall->signature) && !is_error(result))
		files__succeed(traced_threads__files(&tracer->threads, thread->pid), call, result);
	thread->in_call = false;
	forget_contents(call);
}

static void on_other_event(const struct traced_sample *moment)
{
	struct tracer *tracer = moment->tracer;
	struct traced_thread *thread = moment->thread;
	const bool is_fault = moment->handler->use == USE_FAULT;

	if (tracer->is_muted)
		return;
	count_event(moment);
	if (is_fault && moment->event->evsel->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		totals_of(moment)->major_faults++;
	else if (is_fault)
		totals_of(moment)->minor_faults++;
	if (tracer->options->summary_only || !take_stack(moment, true) ||
	    !trace_printer__begin_event(&tracer->printer, thread, moment->sample->time, is_fault ? 0 : UNKNOWN_TIME))
		return;
	if (is_fault)
		put_fault(moment->worker, moment->event, moment->sample, &tracer->printer.out);
	else
		put_event(moment->worker, moment->event, moment->sample, tracer->options->shows_formats,
		          &tracer->printer.out);
	end_line(tracer);
}

/* A thread that wakes another on a second CPU may bring the account of what runs there up to date. */
static void on_run_time(const struct traced_sample *moment)
{
	const struct event_handler *handler = moment->handler;
	const u64 charged = field__number(handler->charged, moment->sample);
	struct traced_sample of_charged = *moment;

	if (charged != field__number(handler->current, moment->sample))
		of_charged.thread = hashmap__get(&moment->tracer->threads.by_tid, (u32)charged, 0).pointer;
	if (of_charged.thread && !moment->tracer->is_muted)
		totals_of(&of_charged)->run_time += field__number(handler->values, moment->sample);
}

/* The event that does the switching is itself muted, unless it was asked for. */
static void update_muting(struct tracer *tracer, const struct event_handler *handler, u64 time)
{
	const struct trace_options *options = tracer->options;
	const bool switches = tracer->is_switched_off ? handler->turns_on : handler->turns_off;

	if (!tracer->muted_until && options->delay_ms)
		tracer->muted_until = time + (u64)options->delay_ms * NSEC_PER_MSEC;
	tracer->is_switched_off ^= switches;
	tracer->is_muted =
		time < tracer->muted_until || (switches ? !options->shows_switches : tracer->is_switched_off);
	if (switches && tracer->is_switched_off)
		trace_printer__release_entries(&tracer->printer, UINT64_MAX, UINT64_MAX);
}

static bool holds_task(const int_vec *ids, const struct sample *sample)
{
	return id_set__contains(ids, sample->pid) || id_set__contains(ids, sample->tid);
}

static bool is_selected(const struct tracer *tracer, const struct sample *sample)
{
	return !holds_task(&tracer->left_out, sample) &&
	       (!tracer->only_tasks.count || holds_task(&tracer->only_tasks, sample)) &&
	       (!tracer->only_cpus.count || id_set__contains(&tracer->only_cpus, sample->cpu));
}

static void dispatch(const struct traced_sample *moment)
{
	struct tracer *tracer = moment->tracer;
	struct traced_thread *thread = moment->thread;

	switch (moment->handler->use) {
	case USE_ENTER:
		on_enter(moment);
		break;
	case USE_EXIT:
		on_return(moment);
		break;
	case USE_FIELDS:
		thread->contents_number =
			call__take_fields(&thread->call, tracer->table, &moment->handler->payload, moment->sample);
		tracer->saw_contents = true;
		break;
	case USE_COPY:
		update_abi(moment);
		thread->contents_number = call__take_copy(&thread->call, tracer->table, thread->abi, moment->sample);
		break;
	case USE_RUN_TIME:
		on_run_time(moment);
		break;
	default:
		on_other_event(moment);
	}
}

static void on_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct tracer *tracer = context;
	struct traced_sample moment = {
		tracer, worker, event, sample, handler_of(tracer, worker->session, event->evsel), NULL
	};
	struct error err;

	if (unlikely(tracer->may_mute))
		update_muting(tracer, moment.handler, sample->time);
	if (moment.handler->use == USE_NOTHING || (tracer->selects_tasks && !is_selected(tracer, sample)))
		return;
	moment.thread = traced_threads__get(&tracer->threads, sample->pid, sample->tid);

	/* A call keeps the name that it began with, though it be an exec. */
	if (unlikely(moment.thread->comm != event->task->comm) &&
	    !(moment.thread->in_call && moment.handler->use == USE_EXIT)) {
		moment.thread->comm = event->task->comm;
		moment.thread->label.size = 0;
	}
	if (!moment.thread->in_call || moment.handler->use == USE_ENTER || moment.handler->use >= USE_FAULT)
		moment.thread->cpu = sample->cpu;
	if (unlikely(tracer->options->shows_samples) && !tracer->is_muted)
		put_sample_line(worker, event, sample, &tracer->printer.out);
	dispatch(&moment);
	if (unlikely(tracer->printer.out.size >= FLUSH_SIZE) && trace_printer__flush(&tracer->printer, &err))
		session__stop(worker->session, &err);
	else if (unlikely(trace_printer__is_full(&tracer->printer)))
		session__stop(worker->session, NULL);
}

/* A result after the gap may belong to another entry, and a descriptor to another file. */
static void report_loss(struct tracer *tracer, u64 count)
{
	trace_printer__release_entries(&tracer->printer, UINT64_MAX, UINT64_MAX);
	outbuf__printf(&tracer->printer.out, "LOST %" PRIu64 " events!\n", count);
	tracer->lost += count;
	hashmap_for_each(entry, &tracer->threads.by_tid) {
		struct traced_thread *thread = entry->value.pointer;

		thread->in_call = false;
		forget_contents(&thread->call);
	}
	hashmap_for_each(entry, &tracer->threads.files_by_pid)
		files__forget_all(entry->value.pointer);
}

static void on_task_exit(struct tracer *tracer, const struct task_record *task)
{
	struct traced_thread *thread = hashmap__get(&tracer->threads.by_tid, task->tid, 0).pointer;

	if (thread) {
		abandon_call(tracer, thread);
		traced_threads__end(&tracer->threads, thread,
		                    thread->events && trace_options__wants_summary(tracer->options));
	}
	if (task->pid == task->tid)
		traced_threads__set_files(&tracer->threads, (s32)task->pid, NULL);
}

static void on_record(void *context, UNUSED struct worker *worker, const struct event *event,
                      const struct sample *sample)
{
	struct tracer *tracer = context;
	struct traced_threads *threads = &tracer->threads;
	const struct record *record = event->record;
	const struct task_record *task = (const void *)record;

	/* A fork without a time only describes a task that was running already. */
	if (record->type == PERF_RECORD_LOST)
		report_loss(tracer, ((const struct lost_record *)record)->lost);
	else if (record->type == PERF_RECORD_EXIT)
		on_task_exit(tracer, task);
	else if (record->type == PERF_RECORD_FORK && sample->time && task->pid != task->ppid)
		traced_threads__set_files(threads, (s32)task->pid,
		                          files__new(traced_threads__files(threads, (s32)task->ppid)));
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		files__exec(traced_threads__files(threads, event->task->pid));
}

int tracer__init(struct tracer *tracer, const struct trace_options *options, const char *machine, struct error *err)
{
	*tracer = (struct tracer){
		.options = options,
		.may_mute = options->delay_ms || options->switch_on || options->switch_off,
		.is_switched_off = options->switch_on,
		.printer = { .options = options, .threads = &tracer->threads },

		/* Otherwise only the result tells whether a call is printed. */
		.may_interrupt = !options->summary_only && !options->failures_only &&
		                 !(options->least_duration_ms > 0) && !options->least_frames,
	};
	tracer->table = trace_options__choose_syscalls(options, machine, err);
	if (!tracer->table)
		return -1;
	return options->left_out_pids ? id_set__parse(&tracer->left_out, options->left_out_pids, "process ids", err)
	                              : 0;
}

struct consumer tracer__consumer(struct tracer *tracer)
{
	tracer->selects_tasks = tracer->left_out.count || tracer->only_tasks.count || tracer->only_cpus.count;
	return (struct consumer){
		.context = tracer, .sample = on_sample, .record = on_record, .ordered = true, .changes_machine = true
	};
}

int tracer__finish(struct tracer *tracer, const struct session *session, struct error *err)
{
	/* The kernel reports a loss with the next record that fits, and the last may have none. */
	if (session__lost_samples(session) > tracer->lost && !trace_printer__is_full(&tracer->printer))
		report_loss(tracer, session__lost_samples(session) - tracer->lost);
	trace_printer__release_entries(&tracer->printer, UINT64_MAX, UINT64_MAX);
	if (trace_options__wants_summary(tracer->options))
		call_totals__put(&tracer->threads, tracer->options, &tracer->printer.out);
	return trace_printer__flush(&tracer->printer, err);
}

void tracer__free(struct tracer *tracer)
{
	trace_printer__close(&tracer->printer);
	traced_threads__free(&tracer->threads);
	free(tracer->table);
	vec_free(&tracer->left_out);
	vec_free(&tracer->only_tasks);
	vec_free(&tracer->only_cpus);
	vec_free(&tracer->handlers);
	outbuf__free(&tracer->stack);
}
