#include "util/base/library.h"
#include "util/bpf/copier.h"
#include "util/cmd/probe/btf.h"

struct copier *copier__new(UNUSED const struct syscall_arch *arch, UNUSED bool all_tasks, struct error *err)
{
	library__left_out(LIBRARY_BPF, err);
	return NULL;
}

int copier__plan(UNUSED struct copier *copier, UNUSED enum abi_kind abi, UNUSED u32 number,
                 UNUSED const struct copy_plan *plan, UNUSED struct error *err)
{
	abort();
}

int copier__attach(UNUSED struct copier *copier, UNUSED struct capture *capture, UNUSED const struct evsel *exit_event,
                   UNUSED const int_vec *tids, UNUSED struct error *err)
{
	abort();
}

void copier__add_descriptors(UNUSED const struct copier *copier, UNUSED int_vec *fds)
{
}

void copier__delete(UNUSED struct copier *copier)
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
