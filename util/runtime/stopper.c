#include "util/runtime/stopper.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/arch.h"
#include "util/capture/open.h"
#include "util/capture/stack-plan.h"
#include "util/capture/synthesize.h"
#include "util/event/heap.h"
#include "util/runtime/ptracer.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* A thread that blocks the signal keeps the kernel's samples, after this many. */
#define MOST_UNANSWERED 8

/*
 * A clock's first period is a part of the usual one, and another for each thread. So threads that end within a period
 * get their share of samples.
 */
#define PHASES 8
#define PHASE_STEP 3
#define LONGEST_STOPPING_NS (50 * NSEC_PER_USEC)

struct trigger {
	int fd; /* closed once `until` is set; -1 if another serves it */
	pid_t tid;
	const struct evsel *evsel;
	u64 count;
	u64 first_period; /* of a clock, until its first stop */
	u64 since, until, last_stop, resumed_at;
	u32 unanswered;
};

struct stopper {
	struct runtime_host *host;
	struct readings *readings;
	pid_t pid;
	u64 first_stack_top;
	read_stopped_fn *read;
	void *context;
	int signal;
	struct ptracer *ptracer;
	int_vec listed; /* the threads to take, unless all have the events */
	u32 thread_count;
	struct hashmap by_fd;

	/* Under the readings' lock. */
	struct hashmap by_thread;    /* the newest triggers, by tid and event */
	VEC(struct trigger *) ended; /* whose samples may still come */
};

static bool can_stand_in_for(const struct evsel *evsel)
{
	const u64 type = evsel->attr.sample_type;

	return (type & PERF_SAMPLE_STACK_USER) && !(type & ~SYNTHESIZED_SAMPLE_FIELDS) && !evsel->attr.exclude_user &&
	       evsel->attr.sample_period && !evsel__counts_occurrences(evsel) && !evsel->cgroup && evsel->ids.count;
}

/* The copy of a breakpoint hits at the same instruction, so the kernel's sample stays, and only gets its reading. */
static bool can_accompany(const struct evsel *evsel)
{
	return (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) && evsel->attr.type == PERF_TYPE_BREAKPOINT &&
	       !evsel->attr.freq && evsel->attr.sample_period == 1 && !evsel__is_heap_live(evsel);
}

static u64 clock_period(const struct evsel *evsel)
{
	return evsel->attr.freq ? NSEC_PER_SEC / evsel->attr.sample_freq : evsel->attr.sample_period;
}

/* Two clocks of one period would fall into step, and their signals would merge. So the first serves both. */
static const struct evsel *leader_of(const struct evlist *evlist, const struct evsel *evsel)
{
	evlist_for_each(other, evlist) {
		if (can_stand_in_for(other) && evsel__is_clock(other) && evsel__is_clock(evsel) &&
		    clock_period(other) == clock_period(evsel))
			return other;
	}
	return evsel;
}

static int open_trigger(const struct evsel *evsel, pid_t tid, u64 first_period, int signal)
{
	const struct evsel copy = {
		.attr = { .type = evsel->attr.type,
		          .config = evsel->attr.config,
		          .bp_type = evsel->attr.bp_type,
		          .config1 = evsel->attr.config1,
		          .config2 = evsel->attr.config2,
		          .sample_period = first_period ?: evsel->attr.sample_period,
		          .freq = evsel->attr.freq && !first_period,
		          .exclude_kernel = 1,
		          .exclude_hv = 1,
		          .exclude_guest = evsel->attr.exclude_guest },
		.name = evsel->name,
	};
	const int fd = open_event(&copy, tid, -1, -1, 0);

	if (fd < 0 || !(fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }) ||
	                fcntl(fd, F_SETSIG, signal) || fcntl(fd, F_SETFL, O_ASYNC)))
		return fd;
	close(fd);
	return -1;
}

static void free_trigger(struct stopper *self, struct trigger *trigger)
{
	if (hashmap__get(&self->by_thread, (u32)trigger->tid, trigger->evsel->index).pointer == trigger)
		hashmap__remove(&self->by_thread, (u32)trigger->tid, trigger->evsel->index);
	if (hashmap__get(&self->by_fd, (u32)trigger->fd, 0).pointer == trigger)
		hashmap__remove(&self->by_fd, (u32)trigger->fd, 0);
	free(trigger);
}

static void thread_began(void *context, pid_t tid)
{
	struct stopper *self = context;
	const struct runtime_host *host = self->host;

	self->thread_count++;
	evlist_for_each(evsel, host->evlist) {
		if (!can_stand_in_for(evsel) && !can_accompany(evsel))
			continue;

		const struct evsel *leader = leader_of(host->evlist, evsel);
		const u64 phase = self->thread_count * PHASE_STEP % PHASES;
		const u64 first_period =
			evsel__is_clock(evsel) ? clock_period(evsel) / PHASES * (2 * phase + 1) / 2 : 0;
		const int fd = leader == evsel ? open_trigger(evsel, tid, first_period, self->signal) : -1;

		if (fd < 0 && (leader == evsel || !hashmap__get(&self->by_thread, (u32)tid, leader->index).pointer))
			continue;
		hold_lock(&self->readings->lock);

		struct trigger *trigger = xmalloc(sizeof(*trigger));

		*trigger = (struct trigger){ fd, tid, evsel, .first_period = first_period,
			                     .since = clock_ns(host->clock) };
		hashmap__slot(&self->by_thread, (u32)tid, evsel->index)->pointer = trigger;
		trigger->resumed_at = trigger->since;
		hashmap__slot(&self->by_fd, (u32)fd, 0)->pointer = trigger;
	}
}

/* by_fd keeps the trigger, for a signal that is on its way. */
static void thread_ended(void *context, pid_t tid)
{
	struct stopper *self = context;

	hold_lock(&self->readings->lock);
	vec_keep_if(old, &self->ended, (*old)->until >= self->readings->passed || (free_trigger(self, *old), false));
	evlist_for_each(evsel, self->host->evlist) {
		struct trigger *trigger = hashmap__get(&self->by_thread, (u32)tid, evsel->index).pointer;

		if (trigger && !trigger->until) {
			close_pointee(&trigger->fd);
			trigger->until = clock_ns(self->host->clock);
			vec_push(&self->ended, trigger);
		}
	}
}

/* By perf's numbers. */
static bool read_registers(pid_t tid, u64 values[64], u64 *thread_pointer)
{
	const struct arch *arch = arch__find(NULL);
	u64 all[64] = { 0 };

	if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &(struct iovec){ all, sizeof(all) }))
		return false;
	if (arch->unwind_abi->elf_machine == EM_AARCH64) {
		memcpy(values, all, arch->unwind_abi->register_count * sizeof(u64));
		return !ptrace(PTRACE_GETREGSET, tid, (void *)NT_ARM_TLS,
		               &(struct iovec){ thread_pointer, sizeof(u64) });
	}

	/* The places in x86-64's user_regs_struct. */
	static const u8 places[] = { 10, 5,  11, 12, 13, 14, 4, 19, 16, 18, 17, 20,
		                     23, 24, 25, 26, 9,  8,  7, 6,  3,  2,  1,  0 };
	const u8 fs_base = 21;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		values[i] = all[places[i]];
	*thread_pointer = all[fs_base];
	return true;
}

/* A clock counts in the kernel too, but its period is fixed. */
static u64 period_of(struct trigger *trigger)
{
	const struct perf_event_attr *attr = &trigger->evsel->attr;
	const u64 before = trigger->count;

	if (!attr->freq)
		return attr->sample_period;
	if (evsel__is_clock(trigger->evsel))
		return clock_period(trigger->evsel);
	return read(trigger->fd, &trigger->count, sizeof(u64)) > 0 ? trigger->count - before : 1;
}

static void take_sample(struct stopper *self, struct trigger *trigger)
{
	const struct evsel *evsel = trigger->evsel;
	const struct unwind_abi *abi = arch__find(NULL)->unwind_abi;
	struct stopped_thread thread = { trigger->tid, .first_stack_top = self->first_stack_top,
		                         .copy_size = evsel->attr.sample_stack_user };
	struct sample sample = { .pid = self->pid, .tid = trigger->tid, .period = period_of(trigger) };
	u64 registers[64] = { 0 };

	if (__atomic_load_n(&self->host->is_paused, __ATOMIC_RELAXED) ||
	    !read_registers(trigger->tid, registers, &thread.thread_pointer))
		return;
	if (evsel->attr.sample_type & PERF_SAMPLE_CPU)
		sample.cpu = (s32)procfs__stat_field(trigger->tid, STAT_CPU);
	sample.ip = registers[abi->pc_perf_number];
	sample.user_regs = (struct sample_regs){ PERF_SAMPLE_REGS_ABI_64, UINT64_MAX, registers };
	thread.sp = registers[abi->perf_numbers[abi->stack_pointer]];

	struct thread_reading *reading = self->read(self->context, &thread, &sample);

	/* The thread is still stopped, so any time is the sample's. This one keeps the samples in order. */
	hold_lock(&self->readings->lock);
	reading->ended = sample.time = clock_ns(self->host->clock);
	reading->began = can_accompany(evsel) ? trigger->resumed_at : sample.time;
	if (!readings__add(self->readings, trigger->tid, reading))
		return;
	trigger->resumed_at = sample.time + 1;
	if (can_accompany(evsel))
		return;
	synthesize_user_sample(evsel, &sample, &self->readings->samples);
	trigger->last_stop = sample.time;
	trigger->unanswered = 0;
}

/* Returns false if the first period ended in the kernel, so that this signal is from its repetition. */
static bool settle_period(struct trigger *trigger)
{
	const u64 first = trigger->first_period, period = clock_period(trigger->evsel);
	u64 count;

	if (!first)
		return true;
	trigger->first_period = 0;
	ioctl(trigger->fd, PERF_EVENT_IOC_PERIOD, &period);
	return read(trigger->fd, &count, sizeof(count)) > 0 && count < first + MAX(first, LONGEST_STOPPING_NS);
}

static bool takes_signal(void *context, pid_t tid, int signal)
{
	struct stopper *self = context;
	siginfo_t about;

	if (signal != self->signal || ptrace(PTRACE_GETSIGINFO, tid, NULL, &about) || about.si_code != POLL_IN)
		return false;

	struct trigger *trigger = hashmap__get(&self->by_fd, (u32)about.si_fd, 0).pointer;

	if (!trigger || trigger->tid != tid)
		return false;
	if (trigger->until || !settle_period(trigger))
		return true;
	evlist_for_each(evsel, self->host->evlist) {
		struct trigger *served = hashmap__get(&self->by_thread, (u32)tid, evsel->index).pointer;

		if (served && leader_of(self->host->evlist, evsel) == trigger->evsel)
			take_sample(self, served);
	}
	return true;
}

enum stopper_reach stopper__reach(const struct runtime_host *host)
{
	bool has_any = false, misses_some = false;

	evlist_for_each(evsel, host->evlist) {
		const bool suits = can_stand_in_for(evsel) || can_accompany(evsel);

		has_any |= suits;
		misses_some |= (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) && !evsel__is_heap_live(evsel) &&
		               (!suits || !evsel->attr.exclude_kernel);
	}
	if (host->target->kind == TARGET_CPUS || host->target->kind == TARGET_USER)
		return STOPPER_WRONG_TARGET;
	if (!has_any || host->target->cpus.count < host->target->online.count)
		return STOPPER_WRONG_EVENTS;
	return misses_some ? STOPPER_REACHES_SOME : STOPPER_REACHES_ALL;
}

bool stopper__seize(struct stopper *self, int signal)
{
	static const struct ptracer_calls calls = { thread_began, thread_ended, takes_signal, NULL };

	self->signal = signal;
	self->ptracer =
		ptracer__new(self->pid, self->listed.count ? &self->listed : NULL,
	                     evlist__at(self->host->evlist, 0)->attr.inherit ? FOLLOW_NEW_THREADS : 0, &calls, self);
	return self->ptracer;
}

/* Only a child process is sure to have inherited the events of -t in all its threads. */
static void list_threads(struct stopper *self)
{
	const struct runtime_host *host = self->host;
	auto_vec int_vec present = { 0 };

	if (host->target->kind != TARGET_THREADS && evlist__at(host->evlist, 0)->attr.inherit)
		return;
	procfs__threads(self->pid, &present);
	vec_for_each(event, &host->capture->events) {
		if (id_set__contains(&present, event->tid))
			id_set__add(&self->listed, event->tid);
	}
}

struct stopper *stopper__new(struct runtime_host *host, struct readings *readings, pid_t pid, read_stopped_fn *read,
                             void *context)
{
	struct stopper *self = xmalloc(sizeof(*self));

	*self = (struct stopper){
		host, readings, pid, procfs__stat_field(pid, STAT_STACK_TOP), read, .context = context
	};
	list_threads(self);
	return self;
}

bool stopper__replaces(struct stopper *self, const struct evsel *evsel, pid_t tid, u64 time)
{
	hold_lock(&self->readings->lock);

	struct trigger *trigger = hashmap__get(&self->by_thread, (u32)tid, evsel->index).pointer;

	/* The thread may have been let go, and taken again. */
	for (size_t i = self->ended.count; trigger && time < trigger->since && i--;) {
		if (self->ended.items[i]->tid == tid && self->ended.items[i]->evsel == evsel)
			trigger = self->ended.items[i];
	}
	return trigger && can_stand_in_for(evsel) && time >= trigger->since &&
	       (!trigger->until || time < trigger->until) &&
	       (time <= trigger->last_stop || ++trigger->unanswered <= MOST_UNANSWERED);
}

void stopper__let_go(struct stopper *self)
{
	ptracer__delete(self->ptracer);
	self->ptracer = NULL;
}

void stopper__delete(struct stopper *self)
{
	if (!self)
		return;
	stopper__let_go(self);
	vec_for_each(trigger, &self->ended)
		free(*trigger);
	vec_free(&self->ended);
	hashmap__free(&self->by_thread);
	hashmap__free(&self->by_fd);
	vec_free(&self->listed);
	free(self);
}
