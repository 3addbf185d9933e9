/* Runs python.bpf.c at each sample. It takes a while to load, so that waits for the first sign of Python. */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/bpf/loader.h"
#include "util/capture/open.h"
#include "util/capture/synthesize.h"
#include "util/runtime/python/python.h"
#include "util/sys/procfs.h"

struct python_probe {
	struct python *python;
	struct bpf_loader *relay, *walker;
	int_vec carriers; /* see attach_to_tracepoints() */
	bool is_ruled_out;
	s64 clock_offset; /* from BPF's clock to the samples' */
};

static bool takes_stacks(const struct evsel *evsel)
{
	return evsel->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

static bool is_tracepoint(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT;
}

/* A tracepoint's programs run for every task, but another event's are inherited with it. */
static bool has_inherited_samplers(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (takes_stacks(evsel) && !is_tracepoint(evsel) && evsel->attr.inherit)
			return true;
	}
	return false;
}

static bool attach_to_samplers(const struct capture *capture, int program)
{
	vec_for_each(event, &capture->events) {
		if (takes_stacks(event->evsel) && !is_tracepoint(event->evsel) &&
		    ioctl(event->fd, PERF_EVENT_IOC_SET_BPF, program))
			return false;
	}
	return true;
}

/*
 * Since Linux 6.10 a task inherits an event's program, and its exit then takes that off the tracepoint for everybody.
 * So each program gets an event of its own, which nobody inherits.
 */
static void attach_to_tracepoints(struct python_probe *self, const struct capture *capture)
{
	auto_hashmap struct hashmap done = { 0 };

	vec_for_each(event, &capture->events) {
		const struct evsel *evsel = event->evsel;

		if (!takes_stacks(evsel) || !is_tracepoint(evsel) || hashmap__get(&done, evsel->attr.config, 0).number)
			continue;

		const struct evsel carrier = { .attr = { .type = PERF_TYPE_TRACEPOINT,
			                                 .config = evsel->attr.config,
			                                 .disabled = 1,
			                                 .exclude_kernel = evsel->attr.exclude_kernel },
			                       .name = evsel->name };
		const int fd = open_event(&carrier, event->tid, event->cpu, -1, 0);

		if (fd < 0)
			continue;
		hashmap__slot(&done, evsel->attr.config, 0)->number = 1;
		vec_push(&self->carriers, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_loader__program(self->walker, "on_tracepoint")))
			ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_loader__program(self->walker, "on_probe"));
	}
}

static int take_message(void *context, void *data, UNUSED size_t size)
{
	const struct python_probe *self = context;
	struct python *python = self->python;
	const u32 kind = load_u32(data);

	hold_lock(&python->lock);
	if (kind == PYTHON_WALK) {
		struct python_walk_message walk = *(const struct python_walk_message *)data;

		walk.began += (u64)self->clock_offset;
		walk.ended += (u64)self->clock_offset;
		python__add_walk(python, &walk,
		                 (const struct python_frame *)((const struct python_walk_message *)data + 1));
	} else if (kind == PYTHON_CODE) {
		const struct python_code_message *code = data;
		struct python_image *image = hashmap__get(&python->images, code->serial, 0).pointer;

		if (image)
			python_image__add_code(image, python->table.dso, code);
	} else {
		python__add_page(python, data);
	}
	return 0;
}

static int load(struct python_probe *self, struct error *err)
{
	const struct capture *capture = self->python->host->capture;
	struct python_settings settings = { .copy_size = LARGEST_STACK_COPY };
	const char *programs[4] = { "on_sample" };
	struct stat status;

	evlist_for_each(evsel, capture->evlist) {
		if (takes_stacks(evsel))
			settings.copy_size = MIN(settings.copy_size, evsel->attr.sample_stack_user);
		if (takes_stacks(evsel) && is_tracepoint(evsel)) {
			programs[1] = "on_tracepoint";
			programs[2] = "on_probe";
		}
	}
	if (!procfs__in_initial_pid_namespace() && !stat("/proc/self/ns/pid", &status))
		settings.namespace_inode = status.st_ino;
	self->walker = bpf_loader__new("python", &settings, sizeof(settings), programs, err);
	if (!self->walker || bpf_loader__open_ring(self->walker, "messages", take_message, self, err))
		return -1;

	const int program = bpf_loader__program(self->walker, "on_sample");

	if (self->relay ? bpf_loader__set(self->relay, "later", &(u32){ 0 }, &program, err)
	                : !attach_to_samplers(capture, program) && error__errno(err, "cannot attach a BPF program"))
		return -1;
	attach_to_tracepoints(self, capture);
	return 0;
}

static bool is_ready(struct python_probe *self)
{
	struct error err;

	if (self->walker || self->is_ruled_out || !self->python->host->capture)
		return self->walker;
	self->is_ruled_out = load(self, &err);
	if (self->is_ruled_out) {
		pr_debug("Python's frames cannot be read by BPF: %s", err.text);
		bpf_loader__delete(self->walker);
		self->walker = NULL;
	}
	return self->walker;
}

/* An event with a program takes no samples within other tracing programs, so not beside those unless it has to. */
static void attach_relay(struct python_probe *self)
{
	struct error err;

	if (tracing_programs_are_loaded())
		return;
	self->relay = bpf_loader__new("relay", NULL, 0, NULL, &err);
	self->is_ruled_out = !self->relay || !attach_to_samplers(self->python->host->capture,
	                                                         bpf_loader__program(self->relay, "on_sample"));
}

struct python_probe *python_probe__new(struct python *python, bool is_expected)
{
	struct python_probe *self = xcalloc(1, sizeof(*self));

	self->python = python;
	self->is_ruled_out =
		!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
	if (is_expected)
		is_ready(self);
	else if (!self->is_ruled_out && has_inherited_samplers(python->host->evlist))
		attach_relay(self);
	return self;
}

bool python_probe__follow(struct python_probe *self, pid_t pid, const struct python_program *program)
{
	const struct runtime_host *host = self->python->host;
	struct error err;

	if (!self->walker && !self->relay && host->has_begun && has_inherited_samplers(host->evlist))
		return false;
	return is_ready(self) && !bpf_loader__set(self->walker, "programs", &pid, program, &err);
}

void python_probe__leave(struct python_probe *self, pid_t pid)
{
	bpf_loader__unset(self->walker, "programs", &pid);
}

void python_probe__poll(struct python_probe *self)
{
	const clockid_t clock = self->python->host->clock;

	if (!self->walker)
		return;
	self->clock_offset = clock == CLOCK_MONOTONIC ? 0 : (s64)(clock_ns(clock) - monotonic_ns());
	bpf_loader__read_ring(self->walker);
}

void python_probe__delete(struct python_probe *self)
{
	vec_for_each(fd, &self->carriers)
		close(*fd);
	vec_free(&self->carriers);
	bpf_loader__delete(self->relay);
	bpf_loader__delete(self->walker);
	free(self);
}
