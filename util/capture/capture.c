#include "util/capture/capture.h"

#include <errno.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

#include "util/base/file.h"
#include "util/base/signals.h"
#include "util/capture/open.h"
#include "util/capture/stand-ins.h"
#include "util/capture/uprobes.h"
#include "util/event/heap.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* Waking at a quarter leaves the rest of the ring to ride out a busy scheduler. */
#define WATERMARK_DIVISOR 4
#define LARGEST_RING (1 * GIB)

/* Rings are pinned. By default all together take at most this, and unless they are small this fraction of memory. */
#define ALL_RINGS_LIMIT (512 * MIB)
#define RINGS_PER_MEMORY 32
#define SMALL_RING (512 * KIB)

/* Each pass picks up the threads that began during the last. A process that keeps spawning must not hold us. */
#define ATTACH_PASSES 8

/* A new thread has taken its share of the events some time before it shows in /proc. */
#define CLONE_TIME_NS (3 * NSEC_PER_MSEC)

#define REQUEST_REPEATS 2

enum open_outcome {
	OPENED,
	TASK_GONE,
	RING_TOO_LARGE,
	REFUSED
};

size_t affordable_ring(size_t wanted, size_t count, u64 memory)
{
	while (wanted * count > ALL_RINGS_LIMIT || (wanted > SMALL_RING && wanted * count > memory / RINGS_PER_MEMORY))
		wanted /= 2;
	return wanted;
}

size_t largest_ring(size_t count, size_t other)
{
	const u64 page = (u64)sysconf(_SC_PAGESIZE);
	struct rlimit limit;
	size_t size = LARGEST_RING;

	if (has_capability(CAP_IPC_LOCK) || kernel_sysctl("perf_event_paranoid", 2) < 0 ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return size;

	const u64 budget = (u64)kernel_sysctl("perf_event_mlock_kb", 0) * KIB * (u64)sysconf(_SC_NPROCESSORS_ONLN) +
	                   limit.rlim_cur;

	while (size > page && (size + page + (other ? other + page : 0)) * count > budget)
		size /= 2;
	return size;
}

static bool runs_on(const struct capture *capture, const struct evsel *evsel, int cpu)
{
	return evsel == capture->tracker || (id_set__contains(&capture->target->cpus, cpu) &&
	                                     (!evsel->cpus.count || id_set__contains(&evsel->cpus, cpu)));
}

static enum open_outcome connect_to_ring(struct capture *capture, struct cpu_rings *rings,
                                         const struct open_event *event, struct error *err)
{
	const struct evsel *evsel = event->evsel;
	const int fd = event->fd;
	const size_t size = event->has_stand_in ? capture->copy_ring_size : capture->ring_size;
	struct ring *ring = event->has_stand_in          ? &rings->copies.ring
	                    : evsel->attr.write_backward ? &rings->backward
	                                                 : &rings->forward;

	if (ring == &rings->forward)
		vec_push(&rings->fds, fd);
	if (ring->control && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)) {
		error__format_errno(err, "cannot connect %s to the ring of CPU %d", evsel->name, rings->cpu);
		return REFUSED;
	}
	if (ring->control || !ring__map(ring, fd, size, evsel->attr.write_backward))
		return OPENED;

	/* The task exited after the event was opened. */
	if (errno == ENODEV)
		return TASK_GONE;
	error__format_errno(err, "cannot map a ring of %zu KB for each CPU", size / 1024);
	if (err->code == EPERM)
		error__append(err, ".\nThat is above the lock limit. Use a smaller -m, raise 'ulimit -l' or the "
		                   "kernel.perf_event_mlock_kb sysctl, or stop this user's other profilers.");
	else if (err->code == ENOMEM)
		error__append(err, ". Use a smaller -m.");
	return err->code == EPERM || err->code == ENOMEM ? RING_TOO_LARGE : REFUSED;
}

static enum open_outcome classify_refusal(struct capture *capture, struct evsel *evsel, pid_t tid, struct error *err)
{
	const int code = errno;

	if (code == ESRCH || (capture->target->kind == TARGET_USER && (code == EACCES || code == EPERM)))
		return TASK_GONE;

	/* The inherited duplicates hold this CPU's debug registers. */
	if (code == ENOSPC && capture->has_duplicates)
		return OPENED;
	explain_settled_refusal(evsel, tid, code, err);
	return REFUSED;
}

/* Samples do without their copies where this fails. */
static void open_copies(struct capture *capture, struct cpu_rings *rings, const struct evsel *evsel, pid_t tid,
                        unsigned long flags)
{
	const struct evsel half = evsel__only_copies(evsel, capture->copy_ring_size);
	const int fd = open_event(&half, tid, rings->cpu, -1, flags);
	struct ring *ring = &rings->copies.ring;
	struct error unused;

	if (fd < 0)
		return;
	vec_push(&capture->copy_fds, fd);
	evsel__apply_filter(evsel, fd, &unused);
	if (ring->control)
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
	else
		ring__map(ring, fd, capture->copy_ring_size, false);
}

/* `half` is the event, or the part of it to open. */
static enum open_outcome open_half(struct capture *capture, struct cpu_rings *rings, const struct evsel *half,
                                   struct open_event event, int *leader_fd, struct error *err)
{
	struct evsel *evsel = evlist__at(capture->evlist, event.evsel->index);
	const int cgroup_fd = capture->cgroup_fds.items[evsel->index];

	event.fd = open_event(half, cgroup_fd < 0 ? event.tid : cgroup_fd, rings->cpu,
	                      evsel->leader == evsel ? -1 : *leader_fd, cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	if (event.fd < 0)
		return classify_refusal(capture, evsel, event.tid, err);
	*leader_fd = evsel->leader == evsel ? event.fd : *leader_fd;
	ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id);
	vec_push(&capture->events, event);
	return evsel__apply_filter(evsel, event.fd, err) ? REFUSED : connect_to_ring(capture, rings, &event, err);
}

static enum open_outcome open_on_cpu(struct capture *capture, struct cpu_rings *rings, pid_t tid, struct error *err)
{
	int leader_fd = -1, copying_leader_fd = -1; /* a group with stand-ins is opened twice */

	evlist_for_each(evsel, capture->evlist) {
		const int cgroup_fd = capture->cgroup_fds.items[evsel->index];
		const size_t opened = capture->events.count;
		struct evsel half = evsel__without_copies(evsel);
		struct open_event event = { .evsel = evsel, .cpu = rings->cpu, .tid = tid };

		/* A free gets the stack of its allocation. */
		if (evsel__is_heap_live(evsel)) {
			half.attr.sample_stack_user = 0;
			half.attr.exclude_callchain_user = 1;
		}
		if (evsel->leader == evsel)
			leader_fd = copying_leader_fd = -1;
		if (!runs_on(capture, evsel, rings->cpu))
			continue;

		enum open_outcome outcome = open_half(capture, rings, &half, event, &leader_fd, err);

		if (outcome == OPENED && evsel->has_stand_in) {
			half = evsel__only_samples(evsel, capture->copy_ring_size);
			event.has_stand_in = true;
			outcome = open_half(capture, rings, &half, event,
			                    evsel->leader->has_stand_in ? &copying_leader_fd : &leader_fd, err);
		}
		if (outcome != OPENED || opened == capture->events.count)
			return outcome;
		if (evsel->copies_apart)
			open_copies(capture, rings, evsel, cgroup_fd < 0 ? tid : cgroup_fd,
			            cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	}
	return OPENED;
}

/*
 * The kernel swaps the events of related tasks that have the same ones, and whichever exits with the originals reports
 * no counts. One event that is not inherited keeps the originals where they are.
 */
static void anchor_events(struct capture *capture, pid_t tid)
{
	const struct evsel anchor = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
		          .config = PERF_COUNT_SW_DUMMY,
		          .disabled = 1,
		          .exclude_kernel = 1,
		          .exclude_hv = 1 },
		.name = "anchor",
	};

	vec_push(&capture->anchor_fds, open_event(&anchor, tid, -1, -1, 0));
}

static enum open_outcome open_on_thread(struct capture *capture, pid_t tid, struct error *err)
{
	enum open_outcome outcome = OPENED;

	if (tid > 0 && evlist__at(capture->evlist, 0)->attr.inherit_stat)
		anchor_events(capture, tid);
	for (size_t i = 0; outcome == OPENED && i < capture->cpus.count; i++)
		outcome = open_on_cpu(capture, &capture->cpus.items[i], tid, err);
	return outcome == TASK_GONE ? OPENED : outcome;
}

/* A thread that begins during a pass may inherit all events, some or none, so it gets its own in the next. */
static enum open_outcome open_on_all_threads(struct capture *capture, struct error *err)
{
	const struct timespec pause = { .tv_nsec = CLONE_TIME_NS };
	int_vec covered = { 0 }, present = { 0 };
	enum open_outcome outcome = OPENED;
	bool goes_on = true;

	for (int pass = 0; outcome == OPENED && goes_on && pass < ATTACH_PASSES; pass++) {
		if (pass)
			nanosleep(&pause, NULL);
		present.count = 0;
		target__threads(capture->target, &present);
		goes_on = false;
		vec_for_each(tid, &present) {
			if (outcome != OPENED || id_set__contains(&covered, *tid))
				continue;
			id_set__add(&covered, *tid);
			capture->has_duplicates = pass;
			outcome = open_on_thread(capture, *tid, err);
			goes_on =
				capture->tracker && capture->tracker->attr.inherit && !capture->tracker->attr.disabled;
		}
	}
	vec_free(&covered);
	vec_free(&present);
	return outcome;
}

static void close_events(struct capture *capture)
{
	vec_for_each(rings, &capture->cpus) {
		ring__unmap(&rings->forward);
		ring__unmap(&rings->backward);
		ring__unmap(&rings->copies.ring);
		free(rings->copies.joined);
		rings->copies = (struct stack_copies){ 0 };
		vec_free(&rings->fds);
	}
	vec_for_each(fd, &capture->copy_fds)
		close(*fd);
	vec_free(&capture->copy_fds);
	vec_for_each(event, &capture->events)
		close(event->fd);
	capture->events.count = 0;
	vec_for_each(fd, &capture->anchor_fds)
		close_pointee(fd);
	vec_free(&capture->anchor_fds);
}

static int prepare(struct capture *capture, struct error *err)
{
	raise_descriptor_limit();
	evlist_for_each(evsel, capture->evlist) {
		vec_push(&capture->cgroup_fds, evsel->cgroup ? open_cgroup(evsel->cgroup, err) : -1);
		if (evsel->cgroup && *vec_last(&capture->cgroup_fds) < 0)
			return -1;
		if (evsel__is_dummy(evsel) && evsel->attr.mmap && evsel->index)
			capture->tracker = evsel;
		capture->has_stand_ins |= evsel->has_stand_in;
	}
	vec_for_each(cpu, &capture->target->online)
		vec_push(&capture->cpus, (struct cpu_rings){ .cpu = *cpu });
	capture->duplicates =
		(struct duplicate_filter){ .evlist = capture->evlist,
		                           .ring_count = (1U + capture->has_stand_ins) * capture->cpus.count };
	return 0;
}

int capture__open(struct capture *capture, struct evlist *evlist, const struct target *target, size_t ring_size,
                  size_t copy_ring_size, bool may_shrink, struct error *err)
{
	enum open_outcome outcome;

	*capture = (struct capture){
		.evlist = evlist, .target = target, .ring_size = ring_size, .copy_ring_size = copy_ring_size
	};
	if (prepare(capture, err))
		return -1;
	do {
		close_events(capture);
		evlist_for_each(evsel, evlist) {
			if (!evsel->attr.watermark && evsel->attr.wakeup_events)
				continue;
			evsel->attr.watermark = 1;
			evsel->attr.wakeup_watermark = (u32)(capture->ring_size / WATERMARK_DIVISOR);
		}
		outcome = open_on_all_threads(capture, err);
		if (outcome == RING_TOO_LARGE && (!may_shrink || capture->ring_size <= (size_t)sysconf(_SC_PAGESIZE)))
			outcome = REFUSED;
		capture->ring_size /= outcome == RING_TOO_LARGE ? 2 : 1;
		capture->copy_ring_size /= outcome == RING_TOO_LARGE ? 2 : 1;
	} while (outcome == RING_TOO_LARGE);
	if (outcome == REFUSED)
		return -1;
	if (!capture->events.count)
		return error__set(
			err, "no task of the target can be profiled: they have exited, or belong to another user.");
	vec_for_each(event, &capture->events)
		evlist__add_id(evlist, evlist__at(evlist, event->evsel->index), event->id);
	keep_uprobes_in_place(evlist, target, &capture->anchor_fds);
	pr_debug("rings of %zu KB", capture->ring_size / 1024);
	return 0;
}

void capture__close(struct capture *capture)
{
	close_events(capture);
	vec_for_each(fd, &capture->cgroup_fds)
		close_pointee(fd);
	vec_free(&capture->cgroup_fds);
	vec_free(&capture->events);
	vec_free(&capture->cpus);
	duplicate_filter__free(&capture->duplicates);
}

static void control_leaders(const struct capture *capture, unsigned long request, bool tracker_only)
{
	vec_for_each(event, &capture->events) {
		const bool tracks = event->evsel == capture->tracker || evsel__is_heap_live(event->evsel);

		if (event->evsel->leader == event->evsel && tracks == tracker_only)
			ioctl(event->fd, request, 0);
	}
	for (size_t i = 0; !tracker_only && i < capture->copy_fds.count; i++)
		ioctl(capture->copy_fds.items[i], request, 0);
}

/* The kernel passes over a thread that is inheriting the events just then, so the request is made again. */
static void control_samplers(struct capture *capture, unsigned long request)
{
	control_leaders(capture, request, false);
	capture->last_request = request;
	capture->repeats_left = capture->target->kind == TARGET_CPUS ? 0 : REQUEST_REPEATS;
}

void capture__enable(struct capture *capture, bool tracker_only)
{
	if (tracker_only)
		control_leaders(capture, PERF_EVENT_IOC_ENABLE, true);
	else
		control_samplers(capture, PERF_EVENT_IOC_ENABLE);
}

void capture__disable(struct capture *capture)
{
	control_samplers(capture, PERF_EVENT_IOC_DISABLE);
}

bool capture__wait(struct capture *capture, int extra_fd, u64 timeout_ns)
{
	const struct timespec timeout = timespec_of(timeout_ns);
	const size_t count = capture->cpus.count;
	auto_free struct pollfd *polled = xcalloc(2 * count + 1, sizeof(*polled));
	bool alive = false;
	sigset_t mask;

	for (size_t i = 0; i < count; i++) {
		const struct cpu_rings *rings = &capture->cpus.items[i];

		polled[i] = (struct pollfd){
			rings->first_alive < rings->fds.count ? rings->fds.items[rings->first_alive] : -1, POLLIN, 0
		};
		polled[count + 1 + i] =
			(struct pollfd){ rings->copies.ring.control ? rings->copies.ring.fd : -1, POLLIN, 0 };
	}
	if (capture->repeats_left) {
		capture->repeats_left--;
		control_leaders(capture, capture->last_request, false);
	}
	polled[count] = (struct pollfd){ .fd = extra_fd, .events = POLLIN };
	if (!capture->leaves_signals)
		signals__wait_mask(&mask);

	const int ready = ppoll(polled, capture->copy_fds.count || capture->has_stand_ins ? 2 * count + 1 : count + 1,
	                        &timeout, capture->leaves_signals ? NULL : &mask);

	capture->wakeups += ready > !!polled[count].revents;
	for (size_t i = 0; i < count; i++) {
		struct cpu_rings *rings = &capture->cpus.items[i];

		rings->first_alive += !!(polled[i].revents & (POLLHUP | POLLERR));
		if (polled[count + 1 + i].revents & (POLLHUP | POLLERR))
			rings->copies.ring.fd = -1;
		alive |= rings->first_alive < rings->fds.count;
	}
	return alive;
}

struct sieve {
	struct duplicate_filter *duplicates;
	size_t ring;
	ring_reader_fn *read_record;
	void *context;
};

static void read_unless_repeated(void *context, const struct record *record)
{
	const struct sieve *sieve = context;

	if (!duplicate_filter__is_repeat(sieve->duplicates, sieve->ring, record))
		sieve->read_record(sieve->context, record);
}

void capture__drain_cpu(struct capture *capture, size_t index, bool backward_too, ring_reader_fn *read_record,
                        void *context)
{
	struct cpu_rings *rings = &capture->cpus.items[index];
	struct sieve sieve = { &capture->duplicates, index, read_record, context };
	struct sieve copy_sieve = { &capture->duplicates, capture->cpus.count + index, read_record, context };

	if (capture->has_duplicates) {
		read_record = read_unless_repeated;
		context = &sieve;
	}
	if (capture->has_stand_ins && rings->copies.ring.control) {
		drain_with_stand_ins(capture->evlist,
		                     (struct ring_reader){ &rings->copies.ring, read_record,
		                                           capture->has_duplicates ? &copy_sieve : context },
		                     (struct ring_reader){ &rings->forward, read_record, context });
		return;
	}

	/* A copy that had no sample in two drains never will. */
	const u64 stale = rings->copies_before;

	rings->copies_before = rings->copies.ring.control ? ring__head(&rings->copies.ring) : 0;
	capture->draining = rings;
	ring__drain(&rings->forward, read_record, context);
	capture->draining = NULL;
	stack_copies__release(&rings->copies, stale);
	if (backward_too)
		ring__drain(&rings->backward, read_record, context);
}

void capture__drain(struct capture *capture, bool backward_too, ring_reader_fn *read_record, void *context)
{
	for (size_t i = 0; i < capture->cpus.count; i++)
		capture__drain_cpu(capture, i, backward_too, read_record, context);
	duplicate_filter__end_round(&capture->duplicates);
}

/* Some kernels also count the ticks that a late timer skipped. Those are not lost: the next period covers them. */
static bool only_skipped_ticks(const struct capture *capture, const struct open_event *event)
{
	vec_for_each(rings, &capture->cpus) {
		if (rings->cpu == event->cpu && rings->forward.was_nearly_full)
			return false;
	}
	return evsel__is_software(event->evsel, PERF_COUNT_SW_CPU_CLOCK) ||
	       evsel__is_software(event->evsel, PERF_COUNT_SW_TASK_CLOCK);
}

u64 capture__lost(const struct capture *capture, const struct open_event *event)
{
	const u64 format = event->evsel->attr.read_format;
	const size_t times = (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	const size_t words = 1 + times + 3 * (size_t)event->evsel->leader->group_size;
	auto_free u64 *values = xcalloc(words, sizeof(u64));

	/* A counter is its value, its id and its losses. Only a group's leader takes samples, and it comes first. */
	if (!(format & PERF_FORMAT_LOST) || event->has_stand_in ||
	    ((format & PERF_FORMAT_GROUP) && event->evsel->leader != event->evsel) ||
	    only_skipped_ticks(capture, event) || read(event->fd, values, words * sizeof(u64)) <= 0)
		return 0;
	return values[times + (format & PERF_FORMAT_GROUP ? 3 : 2)];
}
