#include "util/capture/breakpoint.h"

#include <linux/hw_breakpoint.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/mapped-file.h"
#include "util/capture/open.h"
#include "util/symbol/dso.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/procfs.h"

struct watched {
	u64 address;
	u64 size; /* zero when unknown */
	bool is_code;
};

static bool find_in_file(const struct elf_file *file, const struct proc_map *map, const char *name,
                         struct watched *found)
{
	struct symtab symtab = { 0 };
	u64 mapped_address;

	elf_file__read_symbols(file, false, &symtab);
	elf_file__read_symbols(file, true, &symtab);

	const struct symbol *symbol = symtab__find_by_name(&symtab, name);
	const bool known = symbol && elf_file__address_of(file, map->offset, &mapped_address);

	if (known) {
		*found = (struct watched){ symbol->start - mapped_address + map->start,
			                   symbol->flags & SYMBOL_SIZELESS ? 0 : symbol->size, false };
		vec_for_each(segment, &file->segments)
			found->is_code |= segment->executable && symbol->start - segment->address < segment->size;
	}
	symtab__free(&symtab);
	return known;
}

/* Maps are in address order, so the executable comes before its libraries. */
static bool find_in_process(pid_t pid, char *maps, const char *name, struct watched *found)
{
	char *rest = maps;
	struct proc_map map;
	u64 last_inode = 0;
	bool known = false;

	for (const char *line; !known && (line = next_line(&rest));) {
		if (!procfs__parse_map(line, &map) || map.offset || !map.inode || map.inode == last_inode)
			continue;

		const struct mapping mapping = { .pid = (u32)pid,
			                         .start = map.start,
			                         .length = map.end - map.start,
			                         .major = map.major,
			                         .minor = map.minor,
			                         .inode = map.inode,
			                         .path = map.path };
		auto_close const int fd = open_mapped_file(&mapping, -1);
		struct elf_file *file = fd < 0 ? NULL : elf_file__from_fd(fd, map.path);

		known = file && find_in_file(file, &map, name, found);
		elf_file__close(file);
		last_inode = map.inode;
	}
	return known;
}

static bool find_in_modules(const char *kallsyms, const char *name, struct watched *found)
{
	auto_free char *wanted = xasprintf(" %s\t[", name);
	const char *line = strstr(kallsyms, wanted);

	if (!line || line == kallsyms)
		return false;
	found->is_code = line[-1] == 't' || line[-1] == 'T';
	while (line > kallsyms && line[-1] != '\n')
		line--;
	found->address = strtoull(line, NULL, 16);
	return found->address;
}

static int find_in_kernel(const char *name, bool searched_process, struct watched *found, struct error *err)
{
	size_t size = 0;
	auto_free char *text = read_file(RUNNING_KALLSYMS, &size);
	const u64 code_start = text ? kallsyms__address_of(text, "_stext") : 0,
		  code_end = text ? kallsyms__address_of(text, "_etext") : 0;
	struct symtab symtab = { 0 };

	found->address = text ? kallsyms__address_of(text, name) : 0;
	if (!found->address && text && find_in_modules(text, name, found))
		return 0;
	if (!found->address && code_start)
		return error__set(
			err, "there is no symbol '%s' in %s/proc/kallsyms. Check its spelling, or give its address.",
			name, searched_process ? "the profiled program, or in " : "");
	if (!found->address)
		return error__set(err, "there is no symbol '%s' %s, and the kernel's addresses are hidden.\n%s", name,
		                  searched_process ? "in the profiled program" : "to be seen",
		                  how_to_see_kernel_addresses());
	kallsyms__parse(text, size, NULL, &symtab);
	symtab__finish(&symtab);

	const struct symbol *symbol = symtab__find(&symtab, found->address);

	/* Only the distance to the next symbol is known, and that includes padding. */
	found->size = symbol && symbol->size < sizeof(u64) ? symbol->size : 0;
	found->is_code = found->address >= code_start && found->address < code_end;
	symtab__free(&symtab);
	return 0;
}

static int find_symbol(const char *name, const struct target *target, struct watched *found, struct error *err)
{
	const bool has_process = target->kind != TARGET_CPUS && target->kind != TARGET_USER;

	if (!has_process)
		return find_in_kernel(name, false, found, err);

	const pid_t pid = target->ids.items[0];
	auto_free char *maps = read_filef(NULL, "/proc/%d/maps", pid);

	if (!maps)
		return error__set(err,
		                  "cannot look for '%s' in task %d: it belongs to another user, or has exited. Run "
		                  "perf as that user or as root.",
		                  name, pid);
	if (!find_in_process(pid, maps, name, found)) {
		if (find_in_kernel(name, true, found, err)) {
			if (target->kind == TARGET_COMMAND)
				error__append(err, "\nA shared library is not loaded yet when the command starts; its "
				                   "symbols need -p.");
			return -1;
		}
		pr_info("The profiled program has no symbol '%s', so the kernel's is watched.", name);
		return 0;
	}
	if (target->kind == TARGET_PROCESSES && target->ids.count > 1)
		return error__set(err, "'%s' has its own address in each process. Name one process with -p.", name);
	return 0;
}

static int choose_length(struct evsel *evsel, const struct arch *arch, u64 size, struct error *err)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (attr->bp_len >= 32 ||
	    (attr->bp_len && (!(arch->watch_lengths & BIT(attr->bp_len)) || attr->bp_addr % attr->bp_len)))
		return error__set(
			err, "%s: this CPU watches 1, 2, 4 or 8 bytes, at an address that is a multiple of the length.",
			evsel->name);
	if (attr->bp_len)
		return 0;
	attr->bp_len = (u64)(31 - __builtin_clz(arch->watch_lengths));
	while (attr->bp_addr % attr->bp_len || (size && attr->bp_len > size))
		attr->bp_len /= 2;
	if (size > attr->bp_len)
		pr_info("%s: a debug register covers only %llu of its %" PRIu64
		        " bytes. Add +OFFSET to watch another part.",
		        evsel->name, attr->bp_len, size);
	return 0;
}

static int fit_cpu(struct evsel *evsel, u64 size, struct error *err)
{
	struct perf_event_attr *attr = &evsel->attr;
	const struct arch *arch = arch__find(NULL);

	if ((attr->bp_type & HW_BREAKPOINT_X) && attr->bp_type != HW_BREAKPOINT_X)
		return error__set(err, "%s: one debug register watches either execution or data. Use two events.",
		                  evsel->name);
	if (!arch) {
		attr->bp_len = attr->bp_len ? attr->bp_len : HW_BREAKPOINT_LEN_4;
		return 0;
	}
	if (attr->bp_type == HW_BREAKPOINT_R && !arch->watches_reads_alone)
		return error__set(
			err, "%s: %s CPUs cannot watch reads alone. Use :rw, and add a :w event to tell them apart.",
			evsel->name, arch->name);
	if (attr->bp_type != HW_BREAKPOINT_X)
		return choose_length(evsel, arch, size, err);
	if (attr->bp_len && attr->bp_len != arch->instruction_breakpoint_length)
		return error__set(err, "%s: a breakpoint on execution covers one instruction. Leave out the length.",
		                  evsel->name);
	attr->bp_len = arch->instruction_breakpoint_length;
	return 0;
}

static int evsel__place_breakpoint(struct evsel *evsel, const struct target *target, struct error *err)
{
	struct perf_event_attr *attr = &evsel->attr;
	const u64 offset = attr->bp_addr;
	struct watched found = { 0 };

	if (evsel->request.breakpoint_symbol) {
		if (find_symbol(evsel->request.breakpoint_symbol, target, &found, err))
			return -1;
		attr->bp_addr = found.address + offset;

		/* After an exec, the address would mean something else. */
		attr->remove_on_exec = (s64)attr->bp_addr > 0;
		if (found.is_code && !evsel->request.access_mode)
			attr->bp_type = HW_BREAKPOINT_X;
	}
	return fit_cpu(evsel, found.size > offset ? found.size - offset : 0, err);
}

int evlist__place_breakpoints(struct evlist *evlist, const struct target *target, struct workload *workload,
                              struct error *err)
{
	evlist_for_each(evsel, evlist) {
		if (evsel->request.breakpoint_symbol && target->kind == TARGET_COMMAND && !workload->held_after_exec &&
		    workload__load(workload, err))
			return -1;
		if (evsel->attr.type == PERF_TYPE_BREAKPOINT && evsel__place_breakpoint(evsel, target, err))
			return -1;
	}
	return 0;
}
