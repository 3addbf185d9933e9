#include "util/machine/guest-kernel.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/kernel.h"

static struct dso *add_map(struct guest_kernel *guest, struct dsos *dsos, enum dso_kind kind, const char *name,
                           u64 start, u64 size)
{
	const struct dso_identity identity = { .kind = kind, .path = name, .load_address = start, .size = size };
	const struct map map = { .start = start,
		                 .end = start + MIN(size, UINT64_MAX - start),
		                 .dso = dsos__get(dsos, &identity) };

	map.dso->options = &guest->options;
	maps__insert(&guest->maps, &map, ++dsos->last_serial);
	return map.dso;
}

static int add_modules(struct guest_kernel *guest, struct dsos *dsos, const char *path, struct error *err)
{
	auto_free char *text = read_file(path, NULL);
	kernel_modules modules = { 0 };

	if (!text)
		return error__errno(err, "cannot read --guestmodules %s", path);
	kernel_modules__parse(&modules, text);
	vec_for_each(module, &modules) {
		auto_free char *name = xasprintf("[%s]", module->name);

		if (module->start)
			add_map(guest, dsos, DSO_MODULE, name, module->start, module->size);
	}
	kernel_modules__free(&modules);
	return 0;
}

int guest_kernel__start(const char *kallsyms, u64 *start, struct error *err)
{
	auto_free char *text = read_file(kallsyms, NULL);

	if (!text)
		return error__errno(err, "cannot read the guest's symbols in %s", kallsyms);
	mend_line_ends(text, strlen(text));
	*start = kallsyms__address_of(text, "_text");
	return *start ? 0
	              : error__set(err, "%s has no address for _text. Copy the guest's /proc/kallsyms as root.",
	                           kallsyms);
}

int guest_kernel__load(struct guest_kernel *guest, struct dsos *dsos, const char *kallsyms, const char *vmlinux,
                       const char *modules, struct error *err)
{
	const char *source = kallsyms ? kallsyms : vmlinux;

	guest->options = (struct symbol_options){ .kallsyms = kallsyms,
		                                  .vmlinux = vmlinux,
		                                  .buildid_dir = dsos->options.buildid_dir,
		                                  .no_demangle = dsos->options.no_demangle };
	if (source && access(source, R_OK))
		return error__errno(err, "cannot read the guest's symbols in %s", source);
	if (source && !dso__symbols(add_map(guest, dsos, DSO_KERNEL, GUEST_KERNEL_NAME, 0, UINT64_MAX))->symbols.count)
		return error__set(err, "%s has no symbols with addresses. Copy the guest's /proc/kallsyms as root.",
		                  source);
	return modules ? add_modules(guest, dsos, modules, err) : 0;
}
