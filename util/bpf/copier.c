#include "util/bpf/copier.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/capture/open.h"
#include "util/sys/procfs.h"

#define KERNEL_MINOR_BITS 20

struct bpf_loader *copier__load(const struct syscall_arch *arch, bool all_tasks, struct error *err)
{
	struct copier_settings settings = { .compat = arch->compat, .all_tasks = all_tasks };
	struct stat status;

	if (!arch->compat.mask) {
		error__format(err, 0, "the BPF program needs a 64-bit kernel.");
		return NULL;
	}
	for (enum abi_kind kind = 0; kind < ABI_KINDS; kind++) {
		const struct syscall_abi *abi = arch->abis[kind];

		settings.abis[kind].word_size = abi->word_size;
		memcpy(settings.abis[kind].argument_offsets, abi->argument_offsets, sizeof(abi->argument_offsets));
	}
	if (!procfs__in_initial_pid_namespace() && !stat("/proc/self/ns/pid", &status)) {
		settings.namespace_device = (u64)major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
		settings.namespace_inode = status.st_ino;
	}
	return bpf_loader__new("copier", &settings, sizeof(settings), NULL, err);
}

int copier__plan(struct bpf_loader *copier, enum abi_kind abi, u32 number, const struct copy_plan *plan,
                 struct error *err)
{
	return bpf_loader__set(copier, "plans", &(u32){ abi * SYSCALL_LIMIT + number }, plan, err);
}

/* BPF cannot write to inherited events, so these belong to the CPUs and the programs choose the tasks. */
static int open_output(struct bpf_loader *copier, struct capture *capture, struct error *err)
{
	const struct perf_event_attr *first = &evlist__at(capture->evlist, 0)->attr;
	struct evsel *evsel = evlist__add(capture->evlist);

	evsel->name = xstrdup("bpf-output");
	evsel->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.read_format = first->read_format,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
	};
	evsel__compute_layout(evsel);
	vec_for_each(rings, &capture->cpus) {
		struct open_event event = { open_event(evsel, -1, rings->cpu, -1, 0), evsel, 0, rings->cpu, -1, false };

		if (event.fd < 0)
			return error__errno(err, "cannot open the BPF program's output");
		ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id);
		vec_push(&capture->events, event);
		evlist__add_id(capture->evlist, evsel, event.id);
		if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, rings->forward.fd))
			return error__errno(err, "cannot connect the BPF program's output to a ring");
		if (bpf_loader__set(copier, "output", &event.cpu, &event.fd, err))
			return -1;
	}
	return 0;
}

/* The program runs for every task, whichever event holds it. This one is never enabled or inherited. */
static int attach_to_return(struct bpf_loader *copier, const struct evsel *exit_event, struct error *err)
{
	const struct evsel holder = {
		.attr = { .type = PERF_TYPE_TRACEPOINT, .config = exit_event->attr.config, .disabled = 1 },
		.name = exit_event->name,
	};
	auto_close const int fd = open_event(&holder, 0, -1, -1, 0);

	return fd < 0 ? error__errno(err, "cannot open %s for a BPF program", holder.name)
	              : bpf_loader__attach_to_event(copier, "on_return", fd, err);
}

int copier__attach(struct bpf_loader *copier, struct capture *capture, const struct evsel *exit_event,
                   const int_vec *tids, struct error *err)
{
	const bool follows_children = exit_event->attr.inherit;

	if (open_output(copier, capture, err))
		return -1;
	vec_for_each(tid, tids) {
		if (bpf_loader__set(copier, "seeds", tid, tid, err))
			return -1;
	}
	if (bpf_loader__attach(copier, "on_task_exit", "sched_process_exit", err) ||
	    (follows_children && bpf_loader__attach(copier, "on_fork", "sched_process_fork", err)) ||
	    attach_to_return(copier, exit_event, err))
		return -1;

	/* Older kernels have no tracepoint for it, but an exec allocates memory between reading and dropping argv. */
	if (bpf_loader__attach(copier, "before_exec", "sched_prepare_exec", err) &&
	    bpf_loader__attach(copier, "before_exec", "kmalloc", err))
		return -1;
	return bpf_loader__attach(copier, "on_enter", "sys_enter", err);
}
