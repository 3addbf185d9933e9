#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/debuginfod.h"
#include "util/buildid/kernel-code.h"
#include "util/buildid/sniff.h"
#include "util/buildid/store.h"
#include "util/buildid/upkeep.h"
#include "util/session/binaries.h"
#include "util/sys/process-root.h"

struct buildid_cache_args {
	string_vec add, update, remove, purge;
	bool purge_all, list, downloads;
	const char *missing, *kcore, *directory;
	int pid;
	struct session_options session;
};

static int allow_downloads(void *target, const char *urls, struct error *err)
{
	((struct buildid_cache_args *)target)->downloads = true;
	if (urls)
		setenv("DEBUGINFOD_URLS", urls, true);
	return *(getenv("DEBUGINFOD_URLS") ?: "") ? 0
	                                          : error__set(err, "write --debuginfod=URL, or set DEBUGINFOD_URLS.");
}

#define OPTION_STRUCT struct buildid_cache_args
static const struct option buildid_cache_options[] = {
	OPT_STRINGS('a', "add", add, "file,...", "add ELF files with their debug files, or a recording's binaries"),
	OPT_STRINGS('u', "update", update, "file,...", "add them, replacing the cached copies"),
	OPT_STRINGS('r', "remove", remove, "file,...", "remove the copies of these files as they are now"),
	OPT_STRINGS('p', "purge", purge, "file,...", "remove every version of these files"),
	OPT_BOOL('P', "purge-all", purge_all, "empty the cache"),
	OPT_BOOL('l', "list", list, "list the cache"),
	OPT_STRING('M', "missing", missing, "recording", "list its binaries that the cache lacks"),
	OPT_BOOL('f', "force", session.force, "read a recording that belongs to another user"),
	OPT_CALLBACK(0, "debuginfod", ATTACHED, allow_downloads, "urls",
	             "download a recording's binaries that are not here"),
	OPT_INT(0, "target-ns", pid, 1, "pid", "the paths are those in this process's container"),
	OPT_STRING('k', "kcore", kcore, "/proc/kcore", "add the running kernel's code, for annotate"),
	OPT_VERBOSE,
	OPT_END,
};

/* `known_as` is the end of `path` that --target-ns names, or NULL. */
typedef int cache_action(const struct buildid_cache_args *args, const char *path, const char *known_as,
                         struct error *err);

static int add_recording(const struct buildid_cache_args *args, const char *path, struct error *err)
{
	auto_struct(dsos) dsos = { .options = { .buildid_dir = args->directory,
		                                .download = args->downloads ? debuginfod__download : NULL } };
	auto_vec binary_vec binaries = { 0 };
	auto_free char *kallsyms = NULL;

	if (binaries__of_recording(&binaries, path, &args->session, &dsos, true, err))
		return -1;
	vec_for_each(binary, &binaries) {
		const int stored = binary__has_build_id(binary) ? dso__store(binary->dso, &kallsyms, err) : 1;

		if (stored < 0)
			return -1;
		if (!stored)
			pr_warning("the recorded build of %s was not found.%s", binary->path,
			           args->downloads ? "" : " --debuginfod asks servers for it.");
	}
	return 0;
}

static int add_path(const struct buildid_cache_args *args, const char *path, const char *known_as, struct error *err)
{
	auto_close const int fd = open_regular(path);

	return fd >= 0 && file_is_recording(fd) ? add_recording(args, path, err)
	                                        : cache__add_path(args->directory, path, known_as, false, err);
}

static int update_path(const struct buildid_cache_args *args, const char *path, const char *known_as, struct error *err)
{
	return cache__add_path(args->directory, path, known_as, true, err);
}

static int remove_path(const struct buildid_cache_args *args, const char *path, UNUSED const char *known_as,
                       struct error *err)
{
	return cache__remove_path(args->directory, path, err);
}

static int purge_path(const struct buildid_cache_args *args, const char *path, UNUSED const char *known_as,
                      struct error *err)
{
	return cache__purge(args->directory, path, err);
}

/* One bad file does not stop the others. Returns the exit status. */
static int apply(cache_action *action, const struct buildid_cache_args *args, const string_vec *lists)
{
	auto_strings string_vec paths = { 0 };
	struct error err;
	int status = 0;

	vec_for_each(list, lists) {
		if (access(*list, F_OK) && (*list)[strspn(*list, ", ")])
			split_list(&paths, *list, ",");
		else
			vec_push(&paths, xstrdup(*list));
	}
	vec_for_each(typed, &paths) {
		const char *inner = NULL;
		auto_free char *path = args->pid ? path_in_root_of(args->pid, *typed, &inner, &err) : xstrdup(*typed);

		if (!path || action(args, path, inner, &err))
			status = command__fail(&err);
	}
	return status;
}

static void put_entry(void *out, const struct build_id *id, const char *path)
{
	binaries__format_line(id, path, out);
}

static int list_missing(const char *directory, const struct buildid_cache_args *args, struct outbuf *out)
{
	auto_struct(dsos) dsos = { 0 };
	auto_vec binary_vec binaries = { 0 };
	struct error err;
	const int result = binaries__of_recording(&binaries, args->missing, &args->session, &dsos, false, &err);

	cache__format_missing(directory, &binaries, out);
	return result ? command__fail(&err) : 0;
}

static void buildid_cache_args__free(struct buildid_cache_args *args)
{
	string_vec__free(&args->add);
	string_vec__free(&args->update);
	string_vec__free(&args->remove);
	string_vec__free(&args->purge);
}

static int run_buildid_cache(struct cli *cli, int argc, char **argv)
{
	auto_struct(buildid_cache_args) args = { .directory = cli->buildid_dir };
	const char *directory = cli->buildid_dir;
	struct outbuf out = { 0 };
	struct error err;
	int status = 0;

	if (command__parse(&buildid_cache_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (!args.add.count && !args.update.count && !args.remove.count && !args.purge.count && !args.purge_all &&
	    !args.list && !args.missing && !args.kcore)
		return command__usage_error(&buildid_cache_command, "say what to do, such as --add FILE or --list.");
	if (args.kcore && !paths_name_one_file(args.kcore, "/proc/kcore"))
		return command__usage_error(&buildid_cache_command,
		                            "--kcore takes /proc/kcore. Run it on the kernel that is to be cached.");
	if (args.pid && args.purge.count)
		return command__usage_error(&buildid_cache_command,
		                            "--purge goes by the name in the cache. Leave out --target-ns.");
	if (!directory) {
		pr_error("the build-id cache is turned off. Set HOME, or pass 'perf --buildid-dir DIR'.");
		return EXIT_FAILURE;
	}
	if (args.purge_all && cache__purge(directory, NULL, &err))
		status = command__fail(&err);
	status |= apply(purge_path, &args, &args.purge);
	status |= apply(remove_path, &args, &args.remove);
	status |= apply(add_path, &args, &args.add);
	status |= apply(update_path, &args, &args.update);
	if (args.kcore && cache__add_kcore(directory, &err))
		status = command__fail(&err);
	if (args.list)
		cache__visit(directory, put_entry, &out);
	if (args.missing)
		status |= list_missing(directory, &args, &out);
	return status | command__print(&out);
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "Manage the cache of recorded binaries",
	.usage = "buildid-cache <options>",
	.options = buildid_cache_options,
	.run = run_buildid_cache,
};
