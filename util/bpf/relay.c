#include "util/bpf/relay.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/bpf/relay-types.h"
#include "util/capture/open.h"
#include "util/capture/synthesize.h"
#include "util/sys/procfs.h"

struct relay {
	const struct capture *capture;
	struct bpf_loader *head;
	VEC(struct bpf_loader *) programs;
	int_vec carriers; /* see attach_to_tracepoints() */
	bool is_ruled_out;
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
static bool has_samplers(const struct evlist *evlist, bool only_inherited)
{
	evlist_for_each(evsel, evlist) {
		if (takes_stacks(evsel) && !is_tracepoint(evsel) && (evsel->attr.inherit || !only_inherited))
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
static void attach_to_tracepoints(struct relay *self, const struct bpf_loader *loader)
{
	auto_hashmap struct hashmap done = { 0 };

	vec_for_each(event, &self->capture->events) {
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
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_loader__program(loader, "on_tracepoint")))
			ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_loader__program(loader, "on_probe"));
	}
}

static void attach_head(struct relay *self)
{
	struct error err;

	self->head = bpf_loader__new("relay", NULL, 0, NULL, &err);
	self->is_ruled_out =
		!self->head || !attach_to_samplers(self->capture, bpf_loader__program(self->head, "on_sample"));
}

struct relay *relay__new(const struct capture *capture)
{
	struct relay *self = xcalloc(1, sizeof(*self));

	self->capture = capture;
	self->is_ruled_out =
		!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
	if (!self->is_ruled_out && has_samplers(capture->evlist, true) && relay__is_harmless(self))
		attach_head(self);
	return self;
}

bool relay__is_harmless(const struct relay *self)
{
	return self->head || !has_samplers(self->capture->evlist, false) || !tracing_programs_are_loaded();
}

static struct bpf_loader *load(const struct evlist *evlist, const char *name, struct error *err)
{
	struct relay_settings settings = { .copy_size = LARGEST_STACK_COPY };
	const char *programs[4] = { "on_sample" };
	struct stat status;

	evlist_for_each(evsel, evlist) {
		if (takes_stacks(evsel))
			settings.copy_size = MIN(settings.copy_size, evsel->attr.sample_stack_user);
		if (takes_stacks(evsel) && is_tracepoint(evsel)) {
			programs[1] = "on_tracepoint";
			programs[2] = "on_probe";
		}
	}
	if (!procfs__in_initial_pid_namespace() && !stat("/proc/self/ns/pid", &status))
		settings.namespace_inode = status.st_ino;
	return bpf_loader__new(name, &settings, sizeof(settings), programs, err);
}

struct bpf_loader *relay__add(struct relay *self, const char *name, bool has_begun, bpf_message_fn *take, void *context)
{
	if (!self->is_ruled_out && !self->head && !(has_begun && has_samplers(self->capture->evlist, true)))
		attach_head(self);
	if (self->is_ruled_out || !self->head)
		return NULL;

	struct error err;
	struct bpf_loader *loader = load(self->capture->evlist, name, &err);

	if (!loader || bpf_loader__open_ring(loader, "messages", take, context, &err) ||
	    bpf_loader__set(self->programs.count ? *vec_last(&self->programs) : self->head, "later", &(u32){ 0 },
	                    &(int){ bpf_loader__program(loader, "on_sample") }, &err)) {
		pr_debug("the BPF program %s cannot run: %s", name, err.text);
		bpf_loader__delete(loader);
		return NULL;
	}
	attach_to_tracepoints(self, loader);
	vec_push(&self->programs, loader);
	return loader;
}

void relay__delete(struct relay *self)
{
	if (!self)
		return;
	vec_for_each(fd, &self->carriers)
		close(*fd);
	vec_for_each(loader, &self->programs)
		bpf_loader__delete(*loader);
	bpf_loader__delete(self->head);
	vec_free(&self->carriers);
	vec_free(&self->programs);
	free(self);
}
