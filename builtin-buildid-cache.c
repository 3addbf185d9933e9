#include "builtin.h"
#include "util/base/text.h"
#include "util/buildid/upkeep.h"
#include "util/session/binaries.h"

struct buildid_cache_args {
	string_vec add, update, remove, purge;
	bool purge_all, list;
	const char *missing;
	struct session_options session;
};

#define OPTION_STRUCT struct buildid_cache_args
static const struct option buildid_cache_options[] = {
	OPT_STRINGS('a', "add", add, "file,...", "add ELF files and their debug files"),
	OPT_STRINGS('u', "update", update, "file,...", "add them, replacing the cached copies"),
	OPT_STRINGS('r', "remove", remove, "file,...", "remove the copies of these files as they are now"),
	OPT_STRINGS('p', "purge", purge, "file,...", "remove every version of these files"),
	OPT_BOOL('P', "purge-all", purge_all, "empty the cache"),
	OPT_BOOL('l', "list", list, "list the cache"),
	OPT_STRING('M', "missing", missing, "recording", "list its binaries that the cache lacks"),
	OPT_BOOL('f', "force", session.force, "read a recording that belongs to another user"),
	OPT_VERBOSE,
	OPT_END,
};

typedef int cache_action(const char *directory, const char *path, struct error *err);

static int add_path(const char *directory, const char *path, struct error *err)
{
	return cache__add_path(directory, path, false, err);
}

static int update_path(const char *directory, const char *path, struct error *err)
{
	return cache__add_path(directory, path, true, err);
}

/* One bad file does not stop the others. Returns the exit status. */
static int apply(cache_action *action, const char *directory, const string_vec *lists)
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
	vec_for_each(path, &paths) {
		if (action(directory, *path, &err))
			status = command__fail(&err);
	}
	return status;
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
	auto_struct(buildid_cache_args) args = { 0 };
	const char *directory = cli->buildid_dir;
	struct outbuf out = { 0 };
	struct error err;
	int status = 0;

	if (command__parse(&buildid_cache_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (!args.add.count && !args.update.count && !args.remove.count && !args.purge.count && !args.purge_all &&
	    !args.list && !args.missing)
		return command__usage_error(&buildid_cache_command, "say what to do, such as --add FILE or --list.");
	if (!directory) {
		pr_error("the build-id cache is turned off. Set HOME, or pass 'perf --buildid-dir DIR'.");
		return EXIT_FAILURE;
	}
	if (args.purge_all && cache__purge(directory, NULL, &err))
		status = command__fail(&err);
	status |= apply(cache__purge, directory, &args.purge);
	status |= apply(cache__remove_path, directory, &args.remove);
	status |= apply(add_path, directory, &args.add);
	status |= apply(update_path, directory, &args.update);
	if (args.list)
		cache__format(directory, &out);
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
