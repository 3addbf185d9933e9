#include "util/runtime/perf-maps.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/runtime/jit/generated-code.h"

struct perf_maps {
	const struct perf_map_switch *about;
	struct runtime_host *host;
	bool is_switched_on;
	time_t started_at;
	int_vec pids, without_log;
	struct interner folders;
};

/* Both end with a NULL. */
static bool mentions_any(char *const *words, const char *const *texts)
{
	for (; *words; words++) {
		for (const char *const *text = texts; *text; text++) {
			if (strstr(*words, *text))
				return true;
		}
	}
	return false;
}

void *perf_maps__start(const struct perf_map_switch *about, struct runtime_host *host, char *const *command,
                       bool is_expected)
{
	struct perf_maps *self = xcalloc(1, sizeof(*self));

	self->about = about;
	self->host = host;
	self->started_at = time(NULL);
	self->is_switched_on = is_expected && host->keeps_names && !host->workload->held_after_exec &&
	                       !mentions_any(command, about->by_hand) && !mentions_any(environ, about->by_hand);
	for (const char *const *setting = about->settings; self->is_switched_on && *setting; setting++) {
		auto_free char *name = xstrndup(*setting, strcspn(*setting, "="));

		vec_push(&host->workload->environment,
		         getenv(name) ? xasprintf("%s %s", *setting, getenv(name)) : xstrdup(*setting));
	}
	return self;
}

/* The words of /proc/PID/NAME, as one text. NULL once the process has ended. */
static char *read_words(pid_t pid, const char *name)
{
	size_t size = 0;
	char *text = read_filef(&size, "/proc/%d/%s", pid, name);

	for (size_t i = 0; text && i < size; i++)
		text[i] = text[i] ?: ' ';
	if (size)
		return text;
	free(text);
	return NULL;
}

/* A script can ask for the same files, and with -a so can a stranger. Those are not litter. */
static bool writes_for_us(const struct perf_maps *self, pid_t pid, char *command)
{
	auto_free char *environment = read_words(pid, "environ");

	if (!command || !environment)
		return self->host->target->kind == TARGET_COMMAND;
	for (const char *const *setting = self->about->settings; *setting; setting++) {
		if (!strstr(environment, *setting))
			return false;
	}
	return !mentions_any((char *[]){ command, NULL }, self->about->by_hand);
}

void *perf_maps__attach(void *state, pid_t pid, UNUSED const struct runtime_binary *binary)
{
	struct perf_maps *self = state;
	auto_free char *link = xasprintf("/proc/%d/cwd", pid);
	auto_free char *folder = realpath(link, NULL);
	const enum target_kind kind = self->host->target->kind;

	if (self->is_switched_on && (kind == TARGET_COMMAND || self->host->has_begun)) {
		auto_free char *command = read_words(pid, "cmdline");

		if (!writes_for_us(self, pid, command))
			return self;
		vec_push(&self->pids, pid);
		if (!self->about->with_log || !mentions_any((char *[]){ command, NULL }, self->about->with_log))
			vec_push(&self->without_log, pid);
		interner__string(&self->folders, folder ?: ".");
	} else if ((kind == TARGET_PROCESSES || kind == TARGET_THREADS) && !self->host->has_begun &&
	           !process_has_perf_map(pid)) {
		runtime_host__say(self->host, "Process %d writes no perf map, so its %s functions have no names. %s",
		                  pid, self->about->name, self->about->advice);
	}
	return self;
}

static void remove_matches(const struct perf_maps *self, const int_vec *pids, const char *folder, const char *pattern)
{
	auto_strings string_vec names = { 0 };
	const char *mark = strstr(pattern, "PID");
	auto_free char *any = xasprintf("%.*s*%s", (int)(mark - pattern), pattern, mark + strlen("PID"));
	struct stat status;

	list_directory(folder, &names);
	vec_for_each(name, &names) {
		for (size_t i = fnmatch(any, *name, 0) ? pids->count : 0; i < pids->count; i++) {
			auto_free char *own = xasprintf("%.*s%d%s", (int)(mark - pattern), pattern, pids->items[i],
			                                mark + strlen("PID"));
			auto_free char *path = xasprintf("%s/%s", folder, *name);

			/* File times lag the clock. */
			if (!fnmatch(own, *name, 0) && !lstat(path, &status) && status.st_mtime + 1 >= self->started_at)
				unlink(path);
		}
	}
}

void perf_maps__stop(void *state)
{
	struct perf_maps *self = state;

	interner__string(&self->folders, ".");
	for (const char *const *pattern = self->about->litter; *pattern && self->pids.count; pattern++) {
		const char *in_tmp = after_prefix(*pattern, "/tmp/");

		if (in_tmp)
			remove_matches(self, &self->pids, "/tmp", in_tmp);
		for (u32 i = 0; !in_tmp && i < self->folders.values.count; i++)
			remove_matches(self, &self->without_log, interner__bytes(&self->folders, i), *pattern);
	}
	vec_free(&self->pids);
	vec_free(&self->without_log);
	interner__free(&self->folders);
	free(self);
}
