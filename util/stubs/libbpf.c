#include "util/base/library.h"
#include "util/bpf/loader.h"
#include "util/cmd/probe/btf.h"

struct bpf_loader *bpf_loader__new(UNUSED const char *name, UNUSED const void *settings, UNUSED size_t size,
                                   UNUSED const char *const *programs, struct error *err)
{
	library__left_out(LIBRARY_BPF, err);
	return NULL;
}

int bpf_loader__set(UNUSED struct bpf_loader *loader, UNUSED const char *map, UNUSED const void *key,
                    UNUSED const void *value, UNUSED struct error *err)
{
	abort();
}

void bpf_loader__unset(UNUSED struct bpf_loader *loader, UNUSED const char *map, UNUSED const void *key)
{
	abort();
}

int bpf_loader__open_ring(UNUSED struct bpf_loader *loader, UNUSED const char *map, UNUSED bpf_message_fn *take,
                          UNUSED void *context, UNUSED struct error *err)
{
	abort();
}

void bpf_loader__read_ring(UNUSED struct bpf_loader *loader)
{
	abort();
}

int bpf_loader__program(UNUSED const struct bpf_loader *loader, UNUSED const char *program)
{
	abort();
}

int bpf_loader__attach(UNUSED struct bpf_loader *loader, UNUSED const char *program, UNUSED const char *tracepoint,
                       UNUSED struct error *err)
{
	abort();
}

int bpf_loader__attach_to_event(UNUSED struct bpf_loader *loader, UNUSED const char *program, UNUSED int fd,
                                UNUSED struct error *err)
{
	abort();
}

void bpf_loader__add_descriptors(UNUSED const struct bpf_loader *loader, UNUSED int_vec *fds)
{
}

void bpf_loader__delete(UNUSED struct bpf_loader *loader)
{
}

struct kernel_types *kernel_types__load(UNUSED const char *module, struct error *err)
{
	library__left_out(LIBRARY_BPF, err);
	return NULL;
}

void kernel_types__delete(UNUSED struct kernel_types *types)
{
}

bool kernel_types__function(UNUSED struct kernel_types *types, UNUSED const char *name, UNUSED variable_vec *parameters,
                            UNUSED struct type *result)
{
	abort();
}
