/* Names for the BPF code that was loaded before the events were opened. The kernel reports only later code itself. */
#include <endian.h>
#include <errno.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/synthesize.h"
#include "util/symbol/kallsyms.h"

#define PROGRAM_PREFIX "bpf_prog_"

/* kallsyms has no sizes. A trampoline or a dispatcher has at most a page. */
#define LARGEST_UNSIZED_PROGRAM (256 * KIB)

/* Newer than the oldest headers that build this. */
#define KIND_DECL_TAG 17
#define KIND_ENUM64 19

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static int open_by_id(enum bpf_cmd command, u32 id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;
	return bpf(command, &attr);
}

static bool read_info(int fd, void *info, u32 size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info = (typeof(attr.info)){ .bpf_fd = (u32)fd, .info_len = size, .info = (uintptr_t)info };
	return fd >= 0 && !bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
}

/* NULL when there is none. The caller frees it. */
static struct btf_header *read_btf(u32 id)
{
	auto_close const int fd = id ? open_by_id(BPF_BTF_GET_FD_BY_ID, id) : -1;
	struct bpf_btf_info info = { 0 };

	if (!read_info(fd, &info, sizeof(info)))
		return NULL;

	struct btf_header *btf = xmalloc(info.btf_size);

	info = (struct bpf_btf_info){ .btf = (uintptr_t)btf, .btf_size = info.btf_size };
	if (read_info(fd, &info, sizeof(info)))
		return btf;
	free(btf);
	return NULL;
}

/* The kernel has verified the BTF. libbpf is optional, and slow to load for this alone. */
static const char *type_name(const struct btf_header *btf, u32 id)
{
	/* What follows a type of each kind, from Documentation/bpf/btf.rst: so many bytes, and so many for each member.
	 */
	static const struct {
		u8 fixed, each;
	} extra[32] = {
		[BTF_KIND_INT] = { 4, 0 },    [BTF_KIND_ARRAY] = { 12, 0 },   [BTF_KIND_STRUCT] = { 0, 12 },
		[BTF_KIND_UNION] = { 0, 12 }, [BTF_KIND_ENUM] = { 0, 8 },     [BTF_KIND_FUNC_PROTO] = { 0, 8 },
		[BTF_KIND_VAR] = { 4, 0 },    [BTF_KIND_DATASEC] = { 0, 12 }, [KIND_DECL_TAG] = { 4, 0 },
		[KIND_ENUM64] = { 0, 12 },
	};
	const char *body = (const char *)btf + btf->hdr_len;

	for (size_t at = 0; at + sizeof(struct btf_type) <= btf->type_len;) {
		struct btf_type type;

		memcpy(&type, body + btf->type_off + at, sizeof(type));
		if (!--id)
			return type.name_off < btf->str_len ? body + btf->str_off + type.name_off : "";

		const u32 kind = type.info >> 24 & 0x1f;

		at += sizeof(type) + extra[kind].fixed + (size_t)extra[kind].each * BTF_INFO_VLEN(type.info);
	}
	return "";
}

/* A program and its subprograms, named as kallsyms names them. */
static void synthesize_program(const struct synthesizer *synthesizer, int fd, u32 count, u32 described)
{
	auto_free u64 *addresses = xcalloc(count, sizeof(*addresses));
	auto_free u32 *lengths = xcalloc(count, sizeof(*lengths));
	auto_free u8 *tags = xcalloc(count, BPF_TAG_SIZE);
	auto_free struct bpf_func_info *functions = xcalloc(count, sizeof(*functions));
	struct bpf_prog_info info = {
		.nr_jited_ksyms = count,
		.jited_ksyms = (uintptr_t)addresses,
		.nr_jited_func_lens = count,
		.jited_func_lens = (uintptr_t)lengths,
		.nr_prog_tags = count,
		.prog_tags = (uintptr_t)tags,
		.nr_func_info = MIN(count, described),
		.func_info_rec_size = described ? sizeof(*functions) : 0,
		.func_info = (uintptr_t)functions,
	};

	if (!read_info(fd, &info, sizeof(info)))
		return;

	auto_free struct btf_header *btf = read_btf(described ? info.btf_id : 0);

	for (u32 i = 0; i < count && addresses[i] && lengths[i]; i++) {
		/* Without BTF, the kernel calls every subprogram "F". */
		const u64 tag = be64toh(load_u64(i ? tags + (size_t)i * BPF_TAG_SIZE : info.tag));
		const char *own = btf ? type_name(btf, functions[i].type_id) : i ? "F" : info.name;
		auto_free char *name = xasprintf(PROGRAM_PREFIX "%016" PRIx64 "%s%s", tag, *own ? "_" : "", own);

		synthesize_ksymbol(synthesizer, addresses[i], lengths[i], name);
	}
}

static void synthesize_from_kallsyms(const struct synthesizer *synthesizer, bool with_programs)
{
	size_t size = 0;
	auto_free char *text = read_file(RUNNING_KALLSYMS, &size);
	auto_struct(symtab) symtab = { 0 };

	if (text)
		kallsyms__parse(text, size, "bpf", &symtab);
	symtab__finish(&symtab);
	vec_for_each(symbol, &symtab.symbols) {
		const bool is_program = starts_with(symbol->raw_name, PROGRAM_PREFIX);
		const u64 largest = is_program ? LARGEST_UNSIZED_PROGRAM : (u64)sysconf(_SC_PAGESIZE);

		if (with_programs || !is_program)
			synthesize_ksymbol(synthesizer, symbol->start, (u32)MIN(symbol->size, largest),
			                   symbol->raw_name);
	}
}

static bool is_called_through_glue(u32 type)
{
	return type == BPF_PROG_TYPE_TRACING || type == BPF_PROG_TYPE_LSM || type == BPF_PROG_TYPE_STRUCT_OPS ||
	       type == BPF_PROG_TYPE_XDP;
}

/* Only kallsyms has trampolines and dispatchers, and it is slow to read. So it is read only if there can be any. */
void synthesize_bpf_code(const struct synthesizer *synthesizer)
{
	union bpf_attr next;
	bool has_glue = false;

	memset(&next, 0, sizeof(next));
	for (; !bpf(BPF_PROG_GET_NEXT_ID, &next); next.start_id = next.next_id) {
		auto_close const int fd = open_by_id(BPF_PROG_GET_FD_BY_ID, next.next_id);
		struct bpf_prog_info info = { 0 };

		if (!read_info(fd, &info, sizeof(info)) || !info.nr_jited_ksyms)
			continue;
		synthesize_program(synthesizer, fd, info.nr_jited_ksyms, info.nr_func_info);
		has_glue |= is_called_through_glue(info.type);
	}

	const bool was_denied = errno == EPERM || errno == EACCES;

	if (has_glue || was_denied)
		synthesize_from_kallsyms(synthesizer, was_denied);
}

bool tracing_programs_are_loaded(void)
{
	union bpf_attr next;

	memset(&next, 0, sizeof(next));
	for (; !bpf(BPF_PROG_GET_NEXT_ID, &next); next.start_id = next.next_id) {
		auto_close const int fd = open_by_id(BPF_PROG_GET_FD_BY_ID, next.next_id);
		struct bpf_prog_info info = { 0 };

		/* Those of another perf come and go with it. */
		if (read_info(fd, &info, sizeof(info)) && !starts_with(info.name, "on_") &&
		    (info.type == BPF_PROG_TYPE_KPROBE || info.type == BPF_PROG_TYPE_TRACEPOINT))
			return true;
	}
	return false;
}
