#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/library.h"
#include "util/bpf/copier-programs.h"
#include "util/capture/open.h"
#include "util/sys/procfs.h"

#define MOST_TASKS 32768
#define MOST_UNREAD_CALLS 2048
#define VERIFIER_LOG_SIZE (1 * MIB)
#define KERNEL_MINOR_BITS 20

struct libbpf {
	typeof(bpf_map_create) *map_create;
	typeof(bpf_map_update_elem) *map_update_elem;
	typeof(bpf_prog_load) *prog_load;
	typeof(bpf_raw_tracepoint_open) *raw_tracepoint_open;
};

struct copier {
	struct libbpf bpf;
	struct copier_setting setting;
	int programs[PROGRAM_COUNT];
	int_vec fds;
};

static int load_library(struct libbpf *bpf, struct error *err)
{
#define FUNCTION(name)                                                                                                 \
	{                                                                                                              \
		"bpf_" #name, offsetof(struct libbpf, name)                                                            \
	}
	static const struct library_symbol functions[] = { FUNCTION(map_create), FUNCTION(map_update_elem),
		                                           FUNCTION(prog_load), FUNCTION(raw_tracepoint_open) };

	return library__load(LIBRARY_BPF, functions, ARRAY_SIZE(functions), bpf, err);
}

static int keep(struct copier *copier, int fd)
{
	if (fd >= 0)
		vec_push(&copier->fds, fd);
	return fd;
}

static int explain(const char *action, struct error *err)
{
	error__format_errno(err, "cannot %s", action);
	error__append(err, err->code == EPERM ? ". That takes root, or CAP_BPF and CAP_PERFMON." : ".");
	return -1;
}

static int create_maps(struct copier *copier, struct error *err)
{
	const struct {
		enum bpf_map_type type;
		u32 key_size, value_size, entries;
	} shapes[MAP_COUNT] = {
		[MAP_PLANS] = { BPF_MAP_TYPE_ARRAY, sizeof(u32), sizeof(struct copy_plan), ABI_KINDS * SYSCALL_LIMIT },
		[MAP_SEEDS] = { BPF_MAP_TYPE_HASH, sizeof(u32), sizeof(u32), MOST_TASKS },
		[MAP_FOLLOWED] = { BPF_MAP_TYPE_HASH, sizeof(u64), sizeof(u32), MOST_TASKS },
		[MAP_UNREAD] = { BPF_MAP_TYPE_HASH, sizeof(u64), sizeof(struct copier_call), MOST_UNREAD_CALLS },
		[MAP_SCRATCH] = { BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(u32), sizeof(struct copier_scratch),
		                  PROGRAM_COUNT },
		[MAP_OUTPUT] = { BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(u32), sizeof(u32),
		                 (u32)sysconf(_SC_NPROCESSORS_CONF) },
	};

	for (size_t i = 0; i < MAP_COUNT; i++) {
		copier->setting.maps[i] =
			keep(copier, copier->bpf.map_create(shapes[i].type, "perf_trace", shapes[i].key_size,
		                                            shapes[i].value_size, shapes[i].entries, NULL));
		if (copier->setting.maps[i] < 0)
			return explain("create a BPF map", err);
	}
	return 0;
}

static int load_program(struct copier *copier, enum copier_program program, struct error *err)
{
	/* A program of this type runs before the tracepoint's samples are written, so its copies precede the result. */
	const enum bpf_prog_type type =
		program == PROGRAM_RETURN ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_RAW_TRACEPOINT;
	auto_free char *log = xcalloc(1, VERIFIER_LOG_SIZE);
	struct bpf_prog_load_opts options = { .sz = sizeof(options), .log_buf = log, .log_size = VERIFIER_LOG_SIZE };
	struct bpf_code code = { 0 };

	copier_program__assemble(program, &copier->setting, &code);

	/* The kernel lets only programs under the GPL read memory. */
	copier->programs[program] =
		keep(copier, copier->bpf.prog_load(type, "perf_trace", "GPL", code.instructions.items,
	                                           code.instructions.count, &options));
	if (copier->programs[program] < 0) {
		explain("load a BPF program", err);
		pr_debug("%s", log);
	}
	bpf_code__free(&code);
	return copier->programs[program] < 0 ? -1 : 0;
}

static void identify_namespace(struct copier_setting *setting)
{
	struct stat status;

	if (procfs__in_initial_pid_namespace() || stat("/proc/self/ns/pid", &status))
		return;
	setting->namespace_device = (u64)major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
	setting->namespace_inode = status.st_ino;
}

struct copier *copier__new(const struct syscall_arch *arch, bool all_tasks, struct error *err)
{
	struct copier *copier = xcalloc(1, sizeof(*copier));
	int result = arch->compat.mask ? 0 : error__set(err, "the BPF program needs a 64-bit kernel.");

	copier->setting = (struct copier_setting){ .arch = arch, .all_tasks = all_tasks };
	identify_namespace(&copier->setting);
	result = result || load_library(&copier->bpf, err) || create_maps(copier, err);
	for (enum copier_program program = 0; !result && program < PROGRAM_COUNT; program++)
		result = load_program(copier, program, err);
	if (!result)
		return copier;
	copier__delete(copier);
	return NULL;
}

static int set_entry(const struct copier *copier, enum copier_map map, u32 key, const void *value, struct error *err)
{
	return copier->bpf.map_update_elem(copier->setting.maps[map], &key, value, BPF_ANY)
	               ? explain("fill a BPF map", err)
	               : 0;
}

int copier__plan(struct copier *copier, enum abi_kind abi, u32 number, const struct copy_plan *plan, struct error *err)
{
	return set_entry(copier, MAP_PLANS, abi * SYSCALL_LIMIT + number, plan, err);
}

/* BPF cannot write to inherited events, so these belong to the CPUs and the programs choose the tasks. */
static int open_output(const struct copier *copier, struct capture *capture, struct error *err)
{
	struct evsel *evsel = evlist__add(capture->evlist);

	evsel->name = xstrdup("bpf-output");
	evsel->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.read_format = evlist__at(capture->evlist, 0)->attr.read_format,
	};
	evsel__compute_layout(evsel);
	vec_for_each(rings, &capture->cpus) {
		struct open_event event = { open_event(evsel, -1, rings->cpu, -1, 0), evsel, 0, rings->cpu, -1 };

		if (event.fd < 0)
			return explain("open the BPF program's output", err);
		ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id);
		vec_push(&capture->events, event);
		evlist__add_id(capture->evlist, evsel, event.id);
		if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, rings->forward.fd))
			return explain("connect the BPF program's output to a ring", err);
		if (set_entry(copier, MAP_OUTPUT, (u32)rings->cpu, &event.fd, err))
			return -1;
	}
	return 0;
}

static bool hook(struct copier *copier, const char *tracepoint, enum copier_program program)
{
	return keep(copier, copier->bpf.raw_tracepoint_open(tracepoint, copier->programs[program])) >= 0;
}

/* The program runs for every task, whichever event holds it. This one is never enabled or inherited. */
static bool hook_return(struct copier *copier, const struct evsel *exit_event)
{
	const struct evsel holder = {
		.attr = { .type = PERF_TYPE_TRACEPOINT, .config = exit_event->attr.config, .disabled = 1 },
		.name = exit_event->name,
	};
	const int fd = keep(copier, open_event(&holder, 0, -1, -1, 0));

	return fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_BPF, copier->programs[PROGRAM_RETURN]);
}

int copier__attach(struct copier *copier, struct capture *capture, const struct evsel *exit_event, const int_vec *tids,
                   struct error *err)
{
	const bool follows_children = exit_event->attr.inherit;

	if (open_output(copier, capture, err))
		return -1;
	vec_for_each(tid, tids) {
		if (set_entry(copier, MAP_SEEDS, (u32)*tid, tid, err))
			return -1;
	}

	/* Older kernels have no tracepoint for it, but an exec allocates memory between reading argv and dropping it.
	 */
	if (hook(copier, "sched_process_exit", PROGRAM_TASK_EXIT) &&
	    (!follows_children || hook(copier, "sched_process_fork", PROGRAM_FORK)) &&
	    hook_return(copier, exit_event) &&
	    (hook(copier, "sched_prepare_exec", PROGRAM_RETRY) || hook(copier, "kmalloc", PROGRAM_RETRY)) &&
	    hook(copier, "sys_enter", PROGRAM_ENTER))
		return 0;
	return explain("attach a BPF program", err);
}

void copier__add_descriptors(const struct copier *copier, int_vec *fds)
{
	vec_for_each(fd, &copier->fds)
		vec_push(fds, *fd);
}

void copier__delete(struct copier *copier)
{
	if (!copier)
		return;
	while (copier->fds.count)
		close(copier->fds.items[--copier->fds.count]);
	vec_free(&copier->fds);
	free(copier);
}
