#include "util/bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "util/base/library.h"

/* clang-format off */
#define LIBBPF_FUNCTIONS(F) \
	F(bpf_map__set_initial_value) F(bpf_map_update_elem) F(bpf_object__close) F(bpf_object__find_map_by_name) \
	F(bpf_object__find_map_fd_by_name) F(bpf_object__find_program_by_name) F(bpf_object__load) \
	F(bpf_object__open_mem) F(bpf_program__fd) F(bpf_raw_tracepoint_open) F(libbpf_set_print) \
	F(bpf_map_delete_elem) F(bpf_object__next_program) F(bpf_program__name) F(bpf_program__set_autoload) \
	F(ring_buffer__consume) F(ring_buffer__free) F(ring_buffer__new)
/* clang-format on */

struct bpf_loader {
#define DECLARE_FUNCTION(name) typeof(name) *name;
	LIBBPF_FUNCTIONS(DECLARE_FUNCTION)
	struct bpf_object *object;
	struct ring_buffer *ring;
	int_vec attachments;
};

static const struct embedded_object {
	const char *name, *bytes;
	size_t size;
} objects[] = {
#define OBJECT(name, bytes) { name, bytes, sizeof(bytes) - 1 },
#include "bpf-objects.inc"
	{ NULL, NULL, 0 },
};

static int explain(const char *action, struct error *err)
{
	error__format_errno(err, "cannot %s", action);
	error__append(err, err->code == EPERM ? ". That takes root, or CAP_BPF and CAP_PERFMON." : ".");
	return -1;
}

/* Among libbpf's warnings is the verifier's account of a program that it refused. */
PRINTF(2, 0) static int log_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
	char *text;

	if (level == LIBBPF_WARN && vasprintf(&text, format, arguments) >= 0) {
		pr_debug("%s", text);
		free(text);
	}
	return 0;
}

/* The verifier takes its time over each. */
static void choose_programs(const struct bpf_loader *loader, const char *const *programs)
{
	for (struct bpf_program *program = NULL;
	     (program = loader->bpf_object__next_program(loader->object, program));) {
		const char *const *name = programs;

		while (*name && strcmp(*name, loader->bpf_program__name(program)) != 0)
			name++;
		loader->bpf_program__set_autoload(program, *name);
	}
}

static int load(struct bpf_loader *loader, const char *name, const void *settings, size_t size,
                const char *const *programs, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { #name, offsetof(struct bpf_loader, name) },
		LIBBPF_FUNCTIONS(DESCRIBE_FUNCTION)
	};
	const struct bpf_object_open_opts options = { .sz = sizeof(options), .object_name = name };
	const struct embedded_object *file = objects;

	if (library__load(LIBRARY_CLANG, NULL, 0, NULL, err) ||
	    library__load(LIBRARY_BPF, functions, ARRAY_SIZE(functions), loader, err))
		return -1;
	while (strcmp(file->name, name))
		file++;
	loader->libbpf_set_print(log_message);
	loader->object = loader->bpf_object__open_mem(file->bytes, file->size, &options);
	if (loader->object && programs)
		choose_programs(loader, programs);
	if (!loader->object ||
	    (size &&
	     loader->bpf_map__set_initial_value(
		     loader->bpf_object__find_map_by_name(loader->object, ".rodata.settings"), settings, size)) ||
	    loader->bpf_object__load(loader->object))
		return explain("load a BPF program", err);
	return 0;
}

struct bpf_loader *bpf_loader__new(const char *name, const void *settings, size_t size, const char *const *programs,
                                   struct error *err)
{
	struct bpf_loader *loader = xcalloc(1, sizeof(*loader));

	if (!load(loader, name, settings, size, programs, err))
		return loader;
	bpf_loader__delete(loader);
	return NULL;
}

int bpf_loader__set(struct bpf_loader *loader, const char *map, const void *key, const void *value, struct error *err)
{
	const int fd = loader->bpf_object__find_map_fd_by_name(loader->object, map);

	return loader->bpf_map_update_elem(fd, key, value, BPF_ANY) ? explain("fill a BPF map", err) : 0;
}

void bpf_loader__unset(struct bpf_loader *loader, const char *map, const void *key)
{
	loader->bpf_map_delete_elem(loader->bpf_object__find_map_fd_by_name(loader->object, map), key);
}

int bpf_loader__open_ring(struct bpf_loader *loader, const char *map, bpf_message_fn *take, void *context,
                          struct error *err)
{
	loader->ring = loader->ring_buffer__new(loader->bpf_object__find_map_fd_by_name(loader->object, map), take,
	                                        context, NULL);
	return loader->ring ? 0 : explain("map a BPF ring", err);
}

void bpf_loader__read_ring(struct bpf_loader *loader)
{
	loader->ring_buffer__consume(loader->ring);
}

int bpf_loader__program(const struct bpf_loader *loader, const char *program)
{
	return loader->bpf_program__fd(loader->bpf_object__find_program_by_name(loader->object, program));
}

static int hold(struct bpf_loader *loader, int fd, struct error *err)
{
	if (fd < 0)
		return explain("attach a BPF program", err);
	vec_push(&loader->attachments, fd);
	return 0;
}

int bpf_loader__attach(struct bpf_loader *loader, const char *program, const char *tracepoint, struct error *err)
{
	return hold(loader, loader->bpf_raw_tracepoint_open(tracepoint, bpf_loader__program(loader, program)), err);
}

int bpf_loader__attach_to_event(struct bpf_loader *loader, const char *program, int fd, struct error *err)
{
	const bool is_attached = !ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_loader__program(loader, program));

	return hold(loader, is_attached ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1, err);
}

void bpf_loader__add_descriptors(const struct bpf_loader *loader, int_vec *fds)
{
	vec_for_each(fd, &loader->attachments)
		vec_push(fds, *fd);
}

void bpf_loader__delete(struct bpf_loader *loader)
{
	if (!loader)
		return;
	while (loader->attachments.count)
		close(loader->attachments.items[--loader->attachments.count]);
	if (loader->ring)
		loader->ring_buffer__free(loader->ring);
	if (loader->object)
		loader->bpf_object__close(loader->object);
	vec_free(&loader->attachments);
	free(loader);
}
