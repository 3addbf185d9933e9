#include "util/record/sampler.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/base/signals.h"
#include "util/capture/blocked-threads.h"
#include "util/capture/open.h"
#include "util/capture/synthesize.h"
#include "util/machine/guest-kernel.h"
#include "util/record/describe.h"
#include "util/record/lock-waits.h"
#include "util/record/run-delays.h"
#include "util/record/waits.h"
#include "util/sys/procfs.h"

#define DRAINING_NICENESS (-10)
#define DRAINING_SLICE_NS (100 * NSEC_PER_USEC)

#define FIRST_THREADS 8
#define EXEC_POLLS 20
#define EXEC_POLL_US 20

static void watch_signals(void)
{
	static const int watched[] = { SIGINT, SIGTERM, SIGCHLD };

	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		signals__watch(watched[i]);

	signals__watch_unless_ignored(SIGHUP);

	/* Both come back as write errors. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int sampler__prepare(struct sampler *sampler, char *const *command, bool stdout_is_taken, struct error *err)
{
	sampler->command = command;
	backlog__init(&sampler->backlog, &sampler->header.evlist);
	if (*command && workload__prepare(&sampler->workload, command, stdout_is_taken, err))
		return -1;
	watch_signals();
	return 0;
}

static int check_realtime(int priority, struct error *err)
{
	const int policy = sched_getscheduler(0);
	struct sched_param before;

	if (priority > sched_get_priority_max(SCHED_FIFO))
		return error__set(err, "-r expects a priority from 1 to %d.", sched_get_priority_max(SCHED_FIFO));
	if (sched_getparam(0, &before) || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority })) {
		error__format_errno(err, "cannot set the realtime priority %d", priority);
		return error__finish(err, ". It needs root, CAP_SYS_NICE or a higher 'ulimit -r'.");
	}
	sched_setscheduler(0, policy, &before);
	return 0;
}

/* Whoever asks for the largest copies wants whole stacks. */
static bool has_chosen_copy_size(const struct sampler *sampler)
{
	evlist_for_each(evsel, &sampler->header.evlist) {
		const u64 size = evsel->request.stack_size ?: sampler->sampling->call_graph.stack_size;

		if (size && size < LARGEST_STACK_COPY)
			return true;
	}
	return false;
}

int sampler__open(struct sampler *sampler, struct sampling *sampling, const struct target_options *target,
                  const string_vec *command_line, struct error *err)
{
	sampler->sampling = sampling;
	sampler->backlog.capture = &sampler->capture;
	sampler->backlog.may_drop_copies = !sampling->keep_dumps;
	if ((sampling->realtime_priority && check_realtime(sampling->realtime_priority, err)) ||
	    target__init(&sampler->target, target, sampler->workload.pid, err) ||
	    sampling__open(sampling, &sampler->header.evlist, &sampler->target, target, &sampler->workload,
	                   &sampler->capture, err) ||
	    lock_waits__add_events(&sampler->header.evlist, sampling, err))
		return -1;
	if (sampling__wants_runtimes(sampling, &sampler->header.evlist) &&
	    evlist__at(&sampler->header.evlist, 0)->attr.use_clockid)
		sampler->runtimes = runtimes__new(&sampler->capture, &sampler->workload, has_chosen_copy_size(sampler));
	return describe_recording(&sampler->header, command_line, err);
}

/* Upstream names no guest code in a recording that lacks this map. */
static void synthesize_guest_kernel(const struct synthesizer *synthesizer, u64 start)
{
	const struct mapping mapping = { .start = start,
		                         .length = UINT64_MAX - start,
		                         .pgoff = start,
		                         .prot = PROT_READ | PROT_EXEC,
		                         .cpumode = PERF_RECORD_MISC_GUEST_KERNEL,
		                         .path = GUEST_KERNEL_NAME "_text" };

	if (start)
		synthesize_mapping(synthesizer, &mapping);
}

static void synthesize_start(struct sampler *sampler)
{
	const struct sampling *sampling = sampler->sampling;
	const struct evlist *evlist = &sampler->header.evlist;
	const struct workload *workload = &sampler->workload;
	auto_outbuf struct outbuf records = { 0 };
	struct synthesizer synthesizer = {
		.layout = evlist__at(evlist, 0),
		.out = &records,
		.data_maps =
			sampling__wants_data_maps(sampling) || (evlist__sample_types(evlist) & PERF_SAMPLE_STACK_USER),
		.no_maps = sampling->unsynthesized & SYNTHESIZE_MAPS,
		.namespaces = sampling->namespaces,
		.inodes_only = sampling->build_ids_in_maps == TRISTATE_OFF,
	};

	synthesize_id_index(&synthesizer, &sampler->capture);
	if (evlist__samples_kernel(evlist) && !synthesize_kernel(&synthesizer))
		pr_warning("the kernel's addresses are hidden, so its samples will have no names.\n%s",
		           how_to_see_kernel_addresses());
	if (sampling->off_cpu)
		synthesize_ksymbol(&synthesizer, RUNNABLE_MARKER_ADDRESS, RUNNABLE_MARKER_SIZE, RUNNABLE_MARKER_NAME);
	synthesize_guest_kernel(&synthesizer, sampling->guest_kernel_start);
	if (sampling->cgroups && !(sampling->unsynthesized & SYNTHESIZE_CGROUPS))
		synthesize_cgroups(&synthesizer);
	if (sampler->target.kind == TARGET_COMMAND && !workload->held_after_exec)
		synthesize_comm(&synthesizer, workload->pid, workload->pid, "perf-exec");
	else if (!(sampling->unsynthesized & SYNTHESIZE_TASKS))
		synthesize_tasks(&synthesizer, &sampler->target);
	record__end(&records, record__begin(&records, RECORD_FINISHED_INIT, 0));
	runtimes__pause(sampler->runtimes, sampling->starts_disabled || sampler->target.kind != TARGET_COMMAND);
	runtimes__start(sampler->runtimes, sampler->command, &records);
	backlog__add_all(&sampler->backlog, &records);
	synthesizer__free(&synthesizer);
}

static void add_blocked_threads(struct sampler *sampler)
{
	const struct evsel *futex_calls = evlist__futex_calls(&sampler->header.evlist);
	auto_outbuf struct outbuf records = { 0 };

	if (sampler->sampling->off_cpu)
		synthesize_blocked_threads(evlist__off_cpu(&sampler->header.evlist), ANY_SYSCALL, &sampler->target,
		                           &records);
	if (futex_calls)
		synthesize_blocked_threads(futex_calls, SYS_futex, &sampler->target, &records);
	runtimes__see_blocked(sampler->runtimes, &records);
	backlog__add_all(&sampler->backlog, &records);
}

static void add_delay_notes(struct sampler *sampler, u64 flags)
{
	auto_outbuf struct outbuf records = { 0 };

	put_delay_notes(evlist__off_cpu(&sampler->header.evlist), &sampler->switched_in,
	                flags | (sampler->paused ? ROUND_PAUSED : 0), &records);
	backlog__add_all(&sampler->backlog, &records);
}

static void add_noting_switches(void *context, const struct record *record)
{
	struct sampler *sampler = context;

	if (record__is_switch(record) && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		const struct evsel *evsel = evlist__owner(&sampler->header.evlist, record);
		struct sample trailer;

		if (evsel && sample__parse_trailer(&trailer, evsel, record))
			vec_push(&sampler->switched_in, trailer.tid);
	}
	backlog__add(&sampler->backlog, record);
}

/* A large buffer would cut the first stacks, and a brief command has no others. */
static void touch_first_stacks(struct sampler *sampler)
{
	const pid_t pid = sampler->workload.pid;
	u64 top = 0;

	/* The exec is still under way. */
	for (int i = 0; i < EXEC_POLLS && !(top = procfs__stat_field(pid, STAT_STACK_TOP)); i++)
		usleep(EXEC_POLL_US);
	procfs__touch_memory(pid, top - LARGEST_STACK_COPY, LARGEST_STACK_COPY);
	sampler->backlog.threads_to_touch = FIRST_THREADS;
}

int sampler__start(struct sampler *sampler, struct error *err)
{
	const bool on_exec = sampler->target.kind == TARGET_COMMAND && !sampler->workload.held_after_exec;

	/* Tracking comes first, so that no task or map falls between /proc and the rings. */
	if (!on_exec)
		capture__enable(&sampler->capture, true);
	synthesize_start(sampler);
	sampler->paused = sampler->sampling->starts_disabled;
	if (sampler->sampling->off_cpu)
		add_delay_notes(sampler, 0);
	sampler->backlog.detached = sampler->target.kind == TARGET_CPUS ? NULL : &sampler->detached;
	if (!on_exec && !sampler->sampling->starts_disabled)
		capture__enable(&sampler->capture, false);
	runtimes__pause(sampler->runtimes, sampler->paused);
	if (sampler->target.kind != TARGET_COMMAND && !sampler->sampling->starts_disabled)
		add_blocked_threads(sampler);
	if (sampler->workload.pid && workload__start(&sampler->workload, err))
		return -1;
	if (sampler->target.kind == TARGET_COMMAND &&
	    (evlist__sample_types(&sampler->header.evlist) & PERF_SAMPLE_STACK_USER))
		touch_first_stacks(sampler);
	if (sampler->sampling->off_cpu) {
		target__threads(&sampler->target, &sampler->switched_in);
		add_delay_notes(sampler, ROUND_FIRST);
	}
	return 0;
}

void sampler__hasten_draining(const struct sampler *sampler)
{
	/* The kernel's sched_attr, whose header clashes with the C library's. */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr = { 0 };

	if (sampler->sampling->realtime_priority)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ sampler->sampling->realtime_priority });
	if (!(evlist__sample_types(&sampler->header.evlist) & PERF_SAMPLE_STACK_USER))
		return;
	setpriority(PRIO_PROCESS, (id_t)gettid(), MIN(getpriority(PRIO_PROCESS, 0), DRAINING_NICENESS));

	/* That takes privileges. From Linux 6.12 on, anybody's thread wakes first if it asks for short slices. */
	if (!syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) && attr.policy == SCHED_OTHER) {
		attr.runtime = DRAINING_SLICE_NS;
		syscall(SYS_sched_setattr, 0, &attr, 0);
	}
}

bool sampler__is_over(struct sampler *sampler)
{
	sampler->interrupted |= signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP);
	target__notice_idleness(&sampler->target, false);

	/* The command's last delay can be read only until it is reaped. */
	if (sampler->sampling->off_cpu && sampler->workload.pid) {
		siginfo_t child = { 0 };

		if (!waitid(P_PID, (id_t)sampler->workload.pid, &child, WEXITED | WNOHANG | WNOWAIT) &&
		    (!child.si_pid || child.si_code == CLD_TRAPPED))
			return sampler->interrupted;
		sampler__drain(sampler, BLOCK_ENDS_ROUND);
	}
	return sampler->interrupted || (sampler->workload.started && workload__has_ended(&sampler->workload));
}

static void add_loss_counts(struct sampler *sampler)
{
	auto_outbuf struct outbuf records = { 0 };

	vec_for_each(event, &sampler->capture.events) {
		/* A flight recorder drops samples while it is being read, which is no fault. */
		const u64 lost = event->evsel->attr.write_backward ? 0 : capture__lost(&sampler->capture, event);

		if (lost)
			synthesize_lost_samples(&records, event, lost);
	}
	backlog__add_all(&sampler->backlog, &records);
}

void sampler__drain(struct sampler *sampler, enum block_end end)
{
	if (end == BLOCK_ENDS_ROUND && backlog__bytes(&sampler->backlog) > LARGEST_BACKLOG)
		return;
	if (end == BLOCK_ENDS_RECORDING) {
		capture__disable(&sampler->capture);
		runtimes__end_sampling(sampler->runtimes);
	}
	if (sampler->places_losses)
		drain_placing_losses(&sampler->capture, &sampler->backlog, &sampler->losses);
	else if (sampler->sampling->off_cpu)
		capture__drain(&sampler->capture, false, add_noting_switches, sampler);
	else
		capture__drain(&sampler->capture, end != BLOCK_ENDS_ROUND || !sampler->keeps_overwritten, backlog__add,
		               &sampler->backlog);
	if (sampler->sampling->off_cpu)
		add_delay_notes(sampler, end == BLOCK_ENDS_ROUND ? 0 : ROUND_ENDS_FILE);
	if (end == BLOCK_ENDS_RECORDING)
		add_loss_counts(sampler);
	if (sampler->backlog.copies_turned_full)
		runtimes__expect_cuts(sampler->runtimes);
	sampler->backlog.copies_turned_full = false;
	detached_programs__end_round(&sampler->detached);
	backlog__hand_over(&sampler->backlog, end);
}

static void stop_runtimes(struct sampler *sampler)
{
	runtimes__delete(sampler->runtimes);
	sampler->runtimes = NULL;
}

int sampler__stop_workload(struct sampler *sampler)
{
	stop_runtimes(sampler);
	target__notice_idleness(&sampler->target, true);
	detached_programs__finish(&sampler->detached);
	workload__stop(&sampler->workload);

	/* Ctrl-C ends the workload too, and that is how a run is meant to end. */
	return sampler->interrupted && sampler->workload.status > 128 ? 0 : sampler->workload.status;
}

void sampler__close(struct sampler *sampler)
{
	stop_runtimes(sampler);
	detached_programs__finish(&sampler->detached);
	capture__close(&sampler->capture);
	if (sampler->backlog.filling)
		backlog__free(&sampler->backlog);
	vec_free(&sampler->losses);
	vec_free(&sampler->switched_in);
	header__free(&sampler->header);
	target__free(&sampler->target);
}
