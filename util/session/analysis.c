#include "util/session/analysis.h"

#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/buildid/debuginfod.h"
#include "util/runtime/jit/jit.h"

/* Not a plain flag, which would accept --itrace and then ignore it. */
static int skip_itrace(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	((struct analysis *)target)->session.no_itrace = true;
	return 0;
}

static int choose_unwinder(void *target, const char *value, struct error *err)
{
	const bool is_libunwind = !strcmp(value, "libunwind");

	if (!is_libunwind && strcmp(value, "builtin"))
		return error__set(err, "--unwinder must be builtin or libunwind, not '%s'.", value);
	((struct analysis *)target)->session.resolver.unwinder = is_libunwind ? UNWINDER_LIBUNWIND : UNWINDER_BUILT_IN;
	return 0;
}

/* Upstream's spelling. */
static int choose_unwind_style(void *target, const char *value, struct error *err)
{
	if (strcmp(value, "libdw") && strcmp(value, "libunwind"))
		return error__set(err, "--unwind-style must be libdw or libunwind, not '%s'.", value);
	return choose_unwinder(target, strcmp(value, "libdw") ? value : "builtin", err);
}

#define OPTION_STRUCT struct session_options
const struct option switch_option_table[] = {
	OPT_GROUP("Filters"),
	OPT_STRING(0, "switch-on", switch_on, "event", "only samples after this event"),
	OPT_STRING(0, "switch-off", switch_off, "event", "no samples after this event, until the next --switch-on"),
	OPT_BOOL(0, "show-on-off-events", shows_switches, "keep those two events' own samples"),
	OPT_END,
};

const struct option weight_option_table[] = {
	OPT_GROUP("Input"),
	OPT_STRING(0, "weight", weight, "field", "count each sample of a probe or tracepoint as this field's value"),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct analysis
const struct option analysis_option_table[] = {
	OPT_GROUP("Input"),
	OPT_BOOL('f', "force", session.force, "read files that belong to other users"),
	OPT_INT(0, "jobs", session.jobs, 1, "n", "the number of threads"),
	OPT_GROUP("Stacks"),
	OPT_INT(0, "max-stack", session.resolver.max_stack, 1, "n", "use only this many frames of each stack"),
	OPT_PARSED(0, "frames", session.resolver.view, frame_view__parse, "view",
	           "for Python and Java: mixed, language, native or all"),
	OPT_CALLBACK(0, "unwinder", REQUIRED, choose_unwinder, "name", "what walks stack dumps: builtin or libunwind"),
	OPT_GROUP("Input"),
	OPT_CALLBACK(0, "no-itrace", NONE, skip_itrace, NULL, "do not mention AUX area traces, which are not decoded"),
	OPT_GROUP("Symbols"),
	OPT_STRING(0, "symfs", dsos.options.symfs, "directory", "look for binaries under this directory"),
	OPT_STRING('k', "vmlinux", dsos.options.vmlinux, "file", "the recorded kernel's image"),
	OPT_BOOL(0, "ignore-vmlinux", dsos.options.ignore_vmlinux, "do not search for a vmlinux"),
	OPT_STRING(0, "kallsyms", dsos.options.kallsyms, "file", "the recorded kernel's /proc/kallsyms"),
	OPT_BOOL(0, "no-demangle", dsos.options.no_demangle, "show names as the linker spells them"),
	OPT_BOOL(0, "full-source-path", dsos.options.full_source_paths, "name source files with their folders"),
	OPT_INCLUDE(switch_option_table, session),
	OPT_GROUP("Output"),
	OPT_VERBOSE,
	OPT_HIDDEN,
	OPT_CALLBACK(0, "unwind-style", REQUIRED, choose_unwind_style, "name", "as --unwinder; libdw is builtin"),
	OPT_UNNEEDED(0, "demangle-kernel", NONE, NULL, "the kernel's names are demangled like any others"),
	OPT_UNNEEDED(0, "modules", NONE, NULL, "the symbols of modules are always loaded"),
	OPT_UNNEEDED(0, "addr2line", REQUIRED, "program", "perf reads source lines itself"),
	OPT_UNNEEDED(0, "addr2line-style", REQUIRED, "name", "perf reads source lines itself"),
	OPT_LACKING(0, "itrace",
	            "It decodes no hardware traces. For the last branches of each sample, record with -b."),
	OPT_LACKING(0, "stitch-lbr", "For stacks of any depth, record with -g."),
	OPT_END,
};

static int check_files(const struct symbol_options *options, struct error *err)
{
	auto_close const int kallsyms = options->kallsyms ? open_regular(options->kallsyms) : -1;
	struct stat status;

	if (options->kallsyms && kallsyms < 0)
		return error__errno(err, "cannot read --kallsyms %s", options->kallsyms);
	if (options->symfs && (stat(options->symfs, &status) || !S_ISDIR(status.st_mode)))
		return error__set(err, "--symfs %s is not a directory.", options->symfs);
	if (options->vmlinux) {
		struct elf_file *vmlinux = elf_file__open(options->vmlinux);

		if (!vmlinux)
			return error__set(err, "-k %s is not a readable ELF file. Name the uncompressed vmlinux.",
			                  options->vmlinux);
		elf_file__close(vmlinux);
	}
	return 0;
}

static int choose_guests(struct analysis *analysis, const struct guest_choice *choice, struct error *err)
{
	const u8 guest_modes = BIT(PERF_RECORD_MISC_GUEST_KERNEL) | BIT(PERF_RECORD_MISC_GUEST_USER);

	analysis->session.skipped_cpumodes =
		(choice->without_guests ? guest_modes : 0) | (choice->without_host ? (u8)~guest_modes : 0);
	analysis->session.resolver.guest_kernel = &analysis->guest.maps;
	return guest_kernel__load(&analysis->guest, &analysis->dsos, choice->kallsyms, choice->vmlinux, choice->modules,
	                          err);
}

int analysis__prepare(struct analysis *analysis, const struct cli *cli, struct error *err)
{
	struct symbol_options *options = &analysis->dsos.options;
	const char *queue_size = config__get(&cli->config, "report.queue-size");

	if (queue_size && !parse_size(queue_size, &analysis->session.queue_size))
		return error__set(err, "config variable report.queue-size must be a size such as 100M, not '%s'.",
		                  queue_size);
	if (analysis->session.shows_switches && !analysis->session.switch_on && !analysis->session.switch_off)
		return error__set(err, "--show-on-off-events needs --switch-on or --switch-off.");
	if (check_files(options, err))
		return -1;
	if (options->symfs) {
		options->symfs = analysis->symfs = xstrdup(options->symfs);
		for (size_t length = strlen(analysis->symfs); length && analysis->symfs[length - 1] == '/';)
			analysis->symfs[--length] = '\0';
	}
	options->buildid_dir = cli->buildid_dir;
	options->force = analysis->session.force;
	options->download = debuginfod__download;
	options->keep_kallsyms = cache__keep_kallsyms;
	return choose_guests(analysis, &cli->guest, err);
}

struct session *analysis__open(struct analysis *analysis, const char *path, struct error *err)
{
	struct session *session = session__open(path, &analysis->session, &analysis->dsos, err);
	const u64 types = session ? evlist__sample_types(&session->header->evlist) : 0;

	if (analysis->session.resolver.unwinder != UNWINDER_BUILT_IN && (types & PERF_SAMPLE_CALLCHAIN) &&
	    !((types & PERF_SAMPLE_STACK_USER) && evlist__holds_memory(&session->header->evlist)))
		pr_warning("--unwinder has no effect on %s, which has no stack dumps. Record with --call-graph dwarf "
		           "--no-unwind.",
		           session->name);
	return session;
}

struct session *analysis__start(struct analysis *analysis, const struct cli *cli, const char *path, struct error *err)
{
	return analysis__prepare(analysis, cli, err) ? NULL : analysis__open(analysis, path, err);
}

static void warn_about(const struct dso *dso)
{
	struct outbuf advice = { 0 };

	dso__explain_problem(dso, &advice);
	pr_warning("%s: %s", dso->identity.path, outbuf__string(&advice));
	outbuf__free(&advice);
}

void analysis__warn_about_changed_files(const struct analysis *analysis)
{
	vec_for_each(dso, &analysis->dsos.all) {
		dso__warn_about_jit(*dso);
		if ((*dso)->problem == DSO_CHANGED)
			warn_about(*dso);
	}
}

void analysis__warn_about_kernel(const struct analysis *analysis)
{
	vec_for_each(dso, &analysis->dsos.all) {
		if ((*dso)->identity.kind == DSO_KERNEL && (*dso)->problem != DSO_FINE)
			warn_about(*dso);
	}
}

void analysis__free(struct analysis *analysis)
{
	/* The exit frees them at once. Only a leak checker needs the binaries taken apart before it. */
	if (!UNDER_ASAN)
		return;
	maps__release(&analysis->guest.maps);
	dsos__free(&analysis->dsos);
	free(analysis->symfs);
}

int analysis__finish(struct analysis *analysis, struct session *session, int status, const struct error *err)
{
	analysis__warn_about_changed_files(analysis);
	session__delete(session);
	analysis__free(analysis);
	return status < 0 ? command__fail(err) : status;
}
