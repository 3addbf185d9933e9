#include "builtin.h"
#include "util/base/file.h"
#include "util/buildid/sniff.h"
#include "util/cmd/probe/target.h"
#include "util/session/binaries.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/kernel.h"

struct buildid_list_args {
	const char *input;
	struct session_options session;
	bool with_hits, kernel, kernel_maps;
};

#define OPTION_STRUCT struct buildid_list_args
static const struct option buildid_list_options[] = {
	OPT_STRING('i', "input", input, "file", "a recording or an ELF file; - is stdin"),
	OPT_BOOL('H', "with-hits", with_hits, "only the binaries that samples or their call chains touch"),
	OPT_BOOL('k', "kernel", kernel, "print the build id of the running kernel"),
	OPT_BOOL('m', "kernel-maps", kernel_maps,
	         "print those of the running kernel and its modules, with their addresses"),
	OPT_BOOL('f', "force", session.force, "read a recording that belongs to another user"),
	OPT_VERBOSE,
	OPT_END,
};

static int list_kernel(struct outbuf *out, struct error *err)
{
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	if (!kernel__build_id(&id))
		return error__set(err, "the running kernel shows no build id in /sys/kernel/notes. Is sysfs mounted?");
	outbuf__printf(out, "%s\n", build_id__format(&id, text));
	return 0;
}

static void put_map(const struct build_id *id, u64 start, u64 end, const char *name, struct outbuf *out)
{
	char text[BUILD_ID_TEXT_SIZE];

	outbuf__printf(out, "%s %16" PRIx64 " %16" PRIx64, build_id__format(id, text), start, end);
	outbuf__put_name_between(out, " ", name, "\n");
}

static int list_kernel_maps(struct outbuf *out, struct error *err)
{
	auto_free char *kallsyms = read_file(RUNNING_KALLSYMS, NULL);
	const u64 start =
		kallsyms ? kallsyms__address_of(kallsyms, "_text") ?: kallsyms__address_of(kallsyms, "_stext") : 0;
	kernel_modules modules = { 0 };
	struct build_id id = { 0 };

	if (!start)
		return error__set(err, "the kernel hides its addresses from this user. Run as root, or use -k.");
	kernel__build_id(&id);
	put_map(&id, start, kallsyms__address_of(kallsyms, "_edata") ?: kallsyms__address_of(kallsyms, "_etext"),
	        KERNEL_DSO_NAME, out);
	kernel__modules(&modules);
	vec_for_each(module, &modules) {
		auto_free char *path = installed_module_path(module->name);

		id = (struct build_id){ 0 };
		kernel__module_build_id(module->name, &id);
		put_map(&id, module->start, module->start + module->size, path, out);
	}
	kernel_modules__free(&modules);
	return 0;
}

static int list_elf(const struct elf_file *file, const struct buildid_list_args *args, struct outbuf *out,
                    struct error *err)
{
	if (args->with_hits)
		return error__set(err, "%s is an ELF file, which has no samples. Leave out --with-hits.", file->path);
	if (!file->build_id.size)
		return error__set(err, "%s has no build id. Link it with -Wl,--build-id.", file->path);
	binaries__format_line(&file->build_id, file->path, out);
	return 0;
}

static int list_recording(const struct cli *cli, const struct buildid_list_args *args, struct outbuf *out,
                          struct error *err)
{
	auto_struct(dsos) dsos = { .options = { .buildid_dir = cli->buildid_dir, .force = args->session.force } };
	auto_vec binary_vec binaries = { 0 };
	const int result = binaries__of_recording(&binaries, args->input, &args->session, &dsos, args->with_hits, err);

	binaries__format(&binaries, out);
	return result;
}

static int run_buildid_list(struct cli *cli, int argc, char **argv)
{
	struct buildid_list_args args = { 0 };
	struct outbuf out = { 0 };
	struct error err;
	const int operands = command__parse(&buildid_list_command, cli, &args, argc, argv);

	if (operands < 0)
		return EXIT_USAGE;
	if (operands && args.input)
		return command__usage_error(&buildid_list_command, "name one file, with or without -i.");
	args.input = operands ? argv[0] : args.input;
	if ((args.kernel || args.kernel_maps) && (args.input || args.with_hits))
		return command__usage_error(
			&buildid_list_command,
			"-k and -m are about the running kernel. Leave out the file and --with-hits.");

	auto_ptr(elf_file) file = args.input ? open_unless_recording(args.input) : NULL;
	const int result = args.kernel_maps ? list_kernel_maps(&out, &err)
	                   : args.kernel    ? list_kernel(&out, &err)
	                   : file           ? list_elf(file, &args, &out, &err)
	                                    : list_recording(cli, &args, &out, &err);
	const int status = command__print(&out);

	return result ? command__fail(&err) : status;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "List the build ids in a recording or an ELF file",
	.usage = "buildid-list [<options>] [<file>]",
	.options = buildid_list_options,
	.max_operands = 1,
	.run = run_buildid_list,
};
