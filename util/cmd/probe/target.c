#include "util/cmd/probe/target.h"

#include <errno.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/cmd/probe/btf.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/relocate.h"
#include "util/sys/kernel.h"
#include "util/sys/process-root.h"

/* The kernel splits a definition at these, and has no quotes. */
#define UNQUOTABLE " \t\n\r\f\v#"

static struct elf_file *open_elf(const char *path, struct error *err)
{
	struct elf_file *file = elf_file__open(path);

	if (!file && access(path, R_OK))
		error__format_errno(err, "cannot read %s", path);
	else if (!file)
		error__format(err, 0, "%s is not an ELF file. Name a compiled program, library, kernel or module.",
		              path);
	return file;
}

/* Takes ownership of `file`. Without one, the DSO looks for it. */
static void set_dso(struct probe_target *target, const char *path, struct build_id id, struct elf_file *file)
{
	target->dso =
		dsos__get(&target->dsos, &(struct dso_identity){ .kind = DSO_FILE, .path = path, .build_id = id });
	if (file)
		dso__adopt_image(target->dso, file);
}

static char *search_path(const char *name)
{
	return (access(name, F_OK) ? find_program(name) : NULL) ?: xstrdup(name);
}

/* The process whose root a path such as "/proc/12/root/bin/sh" starts from, or zero. Moves `path` past that. */
static pid_t take_root(const char **path)
{
	const char *digits = after_prefix(*path, "/proc/");
	char *end = NULL;
	const long pid = digits ? strtol(digits, &end, 10) : 0;

	if (pid <= 0 || pid > INT32_MAX || !starts_with(end, "/root/"))
		return 0;
	*path = end + strlen("/root");
	return (pid_t)pid;
}

static int open_program(struct probe_target *target, const char *name, struct error *err)
{
	const char *inner = name;
	const pid_t pid = take_root(&inner) ?: target->options->pid;
	auto_free char *path = pid ? path_in_root_of(pid, inner, &inner, err) : search_path(name);
	auto_free char *real = path && !pid ? realpath(path, NULL) : NULL;
	struct elf_file *file = path ? open_elf(real ?: path, err) : NULL;

	if (!file)
		return -1;
	target->name = xstrdup(strpbrk(file->path, UNQUOTABLE) && *path == '/' ? path : file->path);
	target->image = file;
	set_dso(target, file->path, file->build_id, file);
	if (file->header.e_type == ET_REL)
		return error__set(err, "%s is not linked. Pass a program or library to -x, and a kernel module to -m.",
		                  name);
	return 0;
}

/* kallsyms__parse() skips the lines whose kind it does not know. */
static void hide_data_symbols(char *text)
{
	for (char *at = text; at && (at = strchr(at, ' ')); at = strchr(at, '\n')) {
		if (at[1] && !strchr("tTwW", at[1]))
			at[1] = '?';
	}
}

static int read_kallsyms(struct probe_target *target, struct error *err)
{
	size_t size;

	target->kallsyms = read_file(RUNNING_KALLSYMS, &size);
	if (!target->kallsyms)
		return error__errno(err, "cannot read " RUNNING_KALLSYMS);
	hide_data_symbols(target->kallsyms);
	kallsyms__parse(target->kallsyms, size, target->kind == PROBE_MODULE ? target->name : NULL, &target->names);
	if (!target->names.symbols.count)
		return error__set(err,
		                  "kernel.kptr_restrict hides the addresses in " RUNNING_KALLSYMS ". Run as root.");
	return 0;
}

static int open_named_image(struct probe_target *target, const char *path, const struct build_id *running,
                            struct error *err)
{
	auto_free char *real = realpath(path, NULL);
	struct elf_file *file = open_elf(real ?: path, err);

	if (!file)
		return -1;
	set_dso(target, file->path, file->build_id, file);
	target->image = dso__dwarf_file(target->dso) ?: file;
	if (!target->options->is_offline && running->size && file->build_id.size &&
	    !build_id__equal(running, &file->build_id))
		return error__set(err,
		                  "%s is not the build that is running: its build id differs. Pass the right file, or "
		                  "use -D to only print the definition.",
		                  path);
	return 0;
}

static int open_kernel(struct probe_target *target, struct error *err)
{
	struct utsname system = { 0 };
	struct dso_identity identity = { .kind = DSO_KERNEL, .path = KERNEL_DSO_NAME, .os_release = system.release };

	target->name = xstrdup("the kernel");
	kernel__build_id(&identity.build_id);
	if (target->options->symbols.vmlinux)
		return open_named_image(target, target->options->symbols.vmlinux, &identity.build_id, err);
	uname(&system);

	struct dso *kernel = dsos__get(&target->dsos, &identity);
	const struct elf_file *file = dso__image(kernel);

	if (!file || !elf_file__has_dwarf(file))
		file = dso__debug_file(kernel);
	return file && elf_file__has_dwarf(file) ? open_named_image(target, file->path, &identity.build_id, err)
	                                         : read_kallsyms(target, err);
}

char *installed_module_path(const char *name)
{
	struct utsname system = { 0 };

	uname(&system);

	auto_free char *list = read_filef(NULL, "/lib/modules/%s/modules.dep", system.release);
	char *rest = list;

	for (char *line; (line = next_line(&rest));) {
		const char *path = strsep(&line, ":");
		auto_free char *own = kernel__module_name(path);

		if (own && !strcmp(own, name))
			return *path == '/' ? xstrdup(path) : xasprintf("/lib/modules/%s/%s", system.release, path);
	}
	return xasprintf("[%s]", name);
}

static bool is_loaded(const char *name)
{
	auto_free char *path = xasprintf("/sys/module/%s/initstate", name);

	return !access(path, F_OK);
}

static int open_module(struct probe_target *target, const char *name, struct error *err)
{
	auto_free char *as_file = xasprintf("%s.ko", name);
	struct build_id running = { 0 };

	target->name = kernel__module_name(name);

	const bool is_path = target->name;

	if (!is_path && strchr(name, '/'))
		return error__set(err, "%s is not a kernel module: its name does not end in .ko. Use -x for a program.",
		                  name);
	target->name = target->name ?: kernel__module_name(as_file);
	kernel__module_build_id(target->name, &running);

	auto_free char *path = is_path ? xstrdup(name) : installed_module_path(target->name);

	if (is_path || !is_loaded(target->name)) {
		if (!is_path && *path != '/')
			return error__set(
				err, "no module named %s is loaded or installed. Pass the path of its .ko file.", name);
		return open_named_image(target, path, &running, err);
	}
	if (running.size) {
		set_dso(target, path, running, NULL);
		target->image = dso__dwarf_file(target->dso);
	}
	return target->image ? 0 : read_kallsyms(target, err);
}

static void read_symbols(struct probe_target *target)
{
	if (!elf_file__read_symbols(target->image, false, &target->names) && dso__debug_file(target->dso))
		elf_file__read_symbols(dso__debug_file(target->dso), false, &target->names);
	elf_file__read_symbols(target->image, true, &target->names);
}

static u64 kernel_address(const struct probe_target *target, const char *name, u64 otherwise)
{
	const struct symbol *symbol = target->kind == PROBE_KERNEL ? symtab__find_by_name(&target->names, name) : NULL;

	return symbol ? symbol->start : otherwise;
}

static void finish(struct probe_target *target)
{
	const u16 machine = target->image ? target->image->header.e_machine : EM_NONE;

	if (target->image) {
		elf_file__link((struct elf_file *)target->image);
		read_symbols(target);
	}
	vec_for_each(symbol, &target->names.symbols)
		vec_push(&target->places.symbols, *symbol);
	symtab__finish(&target->places);
	target->text_base = kernel_address(target, "_text", 0);
	target->code_start = kernel_address(target, "_stext", 0);
	target->code_end = kernel_address(target, "_etext", UINT64_MAX);
	target->arch = machine == EM_X86_64    ? &arch_x86_64
	               : machine == EM_386     ? &arch_i386
	               : machine == EM_AARCH64 ? &arch_arm64
	               : machine == EM_NONE    ? arch__find(NULL)
	                                       : NULL;
	if (target->arch)
		target->abi = target->arch->unwind_abi ?: target->arch->unwind_abi_32;
}

struct probe_target *probe_target__open(enum probe_target_kind kind, const char *name,
                                        const struct probe_options *options, struct error *err)
{
	struct probe_target *target = xcalloc(1, sizeof(*target));

	*target = (struct probe_target){
		.kind = kind, .options = options, .dsos.options = options->symbols, .names.keep_mangled = true
	};
	if (kind == PROBE_PROGRAM  ? open_program(target, name, err)
	    : kind == PROBE_MODULE ? open_module(target, name, err)
	                           : open_kernel(target, err)) {
		probe_target__close(target);
		return NULL;
	}
	finish(target);
	return target;
}

void probe_target__close(struct probe_target *target)
{
	if (!target)
		return;
	debug_info__delete(target->debug);
	kernel_types__delete(target->types);
	symtab__free(&target->places);
	symtab__free(&target->names);
	dsos__free(&target->dsos);
	free(target->kallsyms);
	free(target->name);
	free(target);
}

struct debug_info *probe_target__debug_info(struct probe_target *target)
{
	const struct elf_file *file = target->image && !target->debug_loaded ? dso__dwarf_file(target->dso) : NULL;

	if (file && !(target->debug = debug_info__new(file, dso__dwz_file(target->dso), target->image)))
		pr_warning("%s: its debug information is damaged, and is not used.", file->path);
	target->debug_loaded = true;
	return target->debug;
}

struct debug_info *probe_target__require_debug_info(struct probe_target *target, const char *purpose, struct error *err)
{
	static const char *const remedies[] = {
		[PROBE_KERNEL] = "Install the kernel's debug package, or pass -k VMLINUX.",
		[PROBE_MODULE] = "Install the kernel's debug package, or pass -m with a .ko file that has it.",
		[PROBE_PROGRAM] =
			"Build it with -g, install its -dbgsym or -debuginfo package, or set DEBUGINFOD_URLS.",
	};

	if (!probe_target__debug_info(target))
		error__format(err, 0, "%s needs debug information, and none was found for %s. %s", purpose,
		              target->name, remedies[target->kind]);
	return target->debug;
}

bool probe_target__is_code(const struct probe_target *target, u64 address)
{
	if (address < target->code_start || address >= target->code_end)
		return false;
	if (!target->image)
		return true;
	vec_for_each(segment, &target->image->segments) {
		if (segment->executable && address - segment->address < segment->size)
			return true;
	}
	return false;
}

static bool is_ambiguous(const struct probe_target *target, const struct symbol *symbol)
{
	vec_for_each(other, &target->names.symbols) {
		if (other->start != symbol->start && !strcmp(other->raw_name, symbol->raw_name))
			return true;
	}
	return false;
}

static bool format_from_symbol(const struct probe_target *target, u64 address, struct outbuf *out)
{
	const struct symbol *symbol = symtab__find(&target->places, address);
	const bool is_usable = symbol && !strpbrk(symbol->raw_name, UNQUOTABLE) && !is_ambiguous(target, symbol);

	/* A kernel may be built without the names of its data. */
	if (target->text_base && address >= target->text_base &&
	    (!is_usable || !probe_target__is_code(target, address)))
		outbuf__printf(out, "_text+%" PRIu64, address - target->text_base);
	else if (is_usable)
		outbuf__printf(out, "%s+%" PRIu64, symbol->raw_name, address - symbol->start);
	else
		return false;
	return true;
}

int probe_target__format_code(const struct probe_target *target, u64 address, struct outbuf *out, struct error *err)
{
	u64 offset;

	if (target->kind != PROBE_KERNEL && strpbrk(target->name, UNQUOTABLE))
		return error__set(err,
		                  "the kernel takes no name with a blank or '#' in it, as in %s. Make a link to the "
		                  "file, and pass the link's absolute path.",
		                  target->name);
	if (target->kind != PROBE_KERNEL)
		outbuf__printf(out, "%s:", target->name);
	if (target->kind == PROBE_PROGRAM && elf_file__offset_of(target->image, address, &offset))
		outbuf__printf(out, "0x%" PRIx64, offset);
	else if (target->kind == PROBE_PROGRAM || !format_from_symbol(target, address, out))
		return error__set(err,
		                  "no symbol of %s names the code at 0x%" PRIx64
		                  " alone, so the kernel cannot be told the place. Probe another one.",
		                  target->name, address);
	return 0;
}

bool probe_target__format_data(const struct probe_target *target, u64 address, u64 probe, struct outbuf *out)
{
	u64 offset;

	outbuf__putc(out, '@');
	if (target->kind != PROBE_PROGRAM)
		return format_from_symbol(target, address, out);

	/* The kernel adds this to where the probe's segment would begin the file, so it is no true file offset. */
	if (!elf_file__offset_of(target->image, probe, &offset))
		return false;
	outbuf__printf(out, "+%" PRId64, (s64)(address - probe + offset));
	return true;
}

char *probe_target__find_module(const struct probe_target *kernel, const char *function)
{
	if (kernel->kind != PROBE_KERNEL || (kernel->image && kernel->options->is_offline) ||
	    symtab__find_by_name(&kernel->names, function))
		return NULL;

	auto_free char *text = read_file(RUNNING_KALLSYMS, NULL);
	auto_free char *wanted = xasprintf(" %s\t[", function);
	const char *found = text ? strstr(text, wanted) : NULL;

	return found ? xstrndup(found + strlen(wanted), strcspn(found + strlen(wanted), "]")) : NULL;
}
