#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/synthesize.h"
#include "util/symbol/dso.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/kernel.h"

#define KALLSYMS_STEP (16 * KIB)

/* The size of the kernel's code, from _stext on; zero when it is hidden. */
static u64 code_size_from_iomem(void)
{
	auto_free char *text = read_file("/proc/iomem", NULL);
	char *rest = text;
	u64 first, last;

	for (const char *line; (line = next_line(&rest));) {
		if (ends_with(line, ": Kernel code") && sscanf(line, "%" SCNx64 "-%" SCNx64, &first, &last) == 2 &&
		    last)
			return last - first + 1;
	}
	return 0;
}

/* The kernel takes tens of milliseconds to print all of kallsyms, so reading stops at the symbol. */
static u64 read_until_symbol(int fd, struct outbuf *text, const char *name)
{
	auto_free char *line_end = xasprintf(" %s\n", name);

	for (size_t searched = 0; !strstr(outbuf__string(text) + searched, line_end);) {
		searched = text->size - MIN(text->size, strlen(line_end));

		const ssize_t got = read(fd, outbuf__reserve(text, KALLSYMS_STEP), KALLSYMS_STEP);

		if (got <= 0)
			return 0;
		text->size += (size_t)got;
	}
	return kallsyms__address_of(text->data, name);
}

static bool synthesize_image(const struct synthesizer *synthesizer)
{
	auto_close const int fd = open(RUNNING_KALLSYMS, O_RDONLY | O_CLOEXEC);
	struct mapping mapping = { .pid = (u32)-1,
		                   .prot = PROT_READ | PROT_EXEC,
		                   .cpumode = PERF_RECORD_MISC_KERNEL,
		                   .path = KERNEL_DSO_NAME "_stext" };
	auto_outbuf struct outbuf text = { 0 };
	const u64 code = read_until_symbol(fd, &text, "_stext");

	if (code) {
		const u64 size = code_size_from_iomem();
		const u64 end = size ? code + size : read_until_symbol(fd, &text, "_etext");
		const u64 start = kallsyms__address_of(text.data, "_text");

		if (start)
			mapping.path = KERNEL_DSO_NAME "_text";
		mapping.start = mapping.pgoff = start ? start : code;
		mapping.length = (end ? end : UINT64_MAX) - mapping.start;
	}
	kernel__build_id(&mapping.build_id);
	synthesize_mapping(synthesizer, &mapping);
	return code;
}

/* Maps each module's name to its file, as depmod lists them. */
static void list_module_files(struct interner *names, string_vec *paths)
{
	struct utsname running;
	auto_free char *text =
		uname(&running) ? NULL : read_filef(NULL, "/lib/modules/%s/modules.dep", running.release);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		const char *file = strsep(&line, ":");
		auto_free char *name = kernel__module_name(file);

		if (name && interner__add(names, name, strlen(name)) == paths->count)
			vec_push(paths,
			         *file == '/' ? xstrdup(file) : xasprintf("/lib/modules/%s/%s", running.release, file));
	}
}

static void synthesize_modules(const struct synthesizer *synthesizer)
{
	kernel_modules modules = { 0 };
	auto_struct(interner) names = { 0 };
	auto_strings string_vec paths = { 0 };

	kernel__modules(&modules);
	if (modules.count)
		list_module_files(&names, &paths);
	vec_for_each(module, &modules) {
		const s64 file = interner__find(&names, module->name, strlen(module->name));
		auto_free char *bracketed = xasprintf("[%s]", module->name);
		struct mapping mapping = {
			.pid = (u32)-1,
			.start = module->start,
			.length = module->size,
			.prot = PROT_READ | PROT_EXEC,
			.cpumode = PERF_RECORD_MISC_KERNEL,
			.path = file >= 0 && paths.items ? paths.items[file] : bracketed,
		};

		/* The size counts data too, which newer kernels keep elsewhere. */
		if (module != vec_last(&modules))
			mapping.length = MIN(mapping.length, module[1].start - module->start);
		kernel__module_build_id(module->name, &mapping.build_id);
		if (module->start)
			synthesize_mapping(synthesizer, &mapping);
	}
	kernel_modules__free(&modules);
}

bool synthesize_kernel(const struct synthesizer *synthesizer)
{
	const bool visible = synthesize_image(synthesizer);

	synthesize_modules(synthesizer);
	if (visible)
		synthesize_bpf_code(synthesizer);
	return visible;
}
