#include "builtin.h"
#include "util/base/file.h"
#include "util/cmd/probe/target.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/kernel.h"

static const struct option kallsyms_options[] = {
	OPT_VERBOSE,
	OPT_END,
};

/* A symbol ends where the next begins. */
static u64 end_of(const struct symtab *symtab, const struct symbol *symbol, u64 limit)
{
	u64 end = MIN(symbol->start + symbol->size, limit);

	vec_for_each(other, &symtab->symbols)
		end = other->start > symbol->start ? MIN(end, other->start) : end;
	return end;
}

/* Appends to each name's lines. Without a module, those of the kernel itself. Returns how many symbols there are. */
static size_t search(const char *kallsyms, const struct kernel_module *module, char *const *names, struct outbuf *lines)
{
	auto_free char *text = xstrdup(kallsyms);
	auto_free char *path = module ? installed_module_path(module->name) : xstrdup(KERNEL_DSO_NAME);
	auto_struct(symtab) symtab = { .keep_mangled = true };
	const u64 base = module ? module->start : 0;

	kallsyms__parse(text, strlen(text), module ? module->name : NULL, &symtab);
	for (; *names; names++, lines++) {
		vec_for_each(symbol, &symtab.symbols) {
			if (strcmp(symbol->raw_name, *names) != 0)
				continue;

			const bool is_inside = module && symbol->start - base < module->size;
			const u64 end = end_of(&symtab, symbol, is_inside ? base + module->size : UINT64_MAX);

			outbuf__put_name(lines, *names);
			outbuf__put_name_between(lines, ": [", module ? module->name : "kernel", "] ");
			outbuf__put_name(lines, path);
			outbuf__printf(lines, " %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n", symbol->start,
			               end, symbol->start - base, end - base);
		}
	}
	return symtab.symbols.count;
}

static int run_kallsyms(struct cli *cli, int argc, char **argv)
{
	const int count = command__parse(&kallsyms_command, cli, NULL, argc, argv);
	struct error err;

	if (count <= 0)
		return count ? EXIT_USAGE : command__usage_error(&kallsyms_command, "name a symbol, such as vfs_read.");

	auto_free char *text = read_file(RUNNING_KALLSYMS, NULL);
	auto_free struct outbuf *lines = xcalloc((size_t)count, sizeof(*lines));
	__attribute__((cleanup(kernel_modules__free))) kernel_modules modules = { 0 };
	struct outbuf out = { 0 };
	int status = 0;

	if (!text)
		error__format_errno(&err, "cannot read " RUNNING_KALLSYMS);
	else
		error__format(&err, 0,
		              "the kernel hides the addresses in " RUNNING_KALLSYMS " from this user. Run as root.");
	if (!text || !search(text, NULL, argv, lines))
		return command__fail(&err);
	kernel__modules(&modules);

	/* The modules' lines come last. */
	const char *first_tag = strchrnul(text, '['), *before = memrchr(text, '\n', (size_t)(first_tag - text));

	vec_for_each(module, &modules)
		search(before ?: text, module, argv, lines);
	for (int i = 0; i < count; i++) {
		if (!lines[i].size) {
			outbuf__put_name_between(&out, "", argv[i], ": not found\n");
			status = EXIT_FAILURE;
		}
		outbuf__put(&out, lines[i].data, lines[i].size);
		outbuf__free(&lines[i]);
	}
	return command__print(&out) ?: status;
}

const struct command kallsyms_command = {
	.name = "kallsyms",
	.summary = "Look up symbols of the running kernel",
	.usage = "kallsyms [<options>] <symbol>...",
	.options = kallsyms_options,
	.max_operands = -1,
	.run = run_kallsyms,
};
