#include "util/runtime/jit/jit.h"

#include "util/base/file.h"
#include "util/runtime/jit/file.h"
#include "util/runtime/jit/watch.h"
#include "util/symbol/cache-lookup.h"

/* How long, in the time of the samples, one look at a growing file is good for. */
#define REFRESH_NS NSEC_PER_MSEC

struct jit_code {
	struct jit_origin origin;
	struct arena arena;
	struct jit_owner owner;
	struct jit_file files[JIT_FORMAT_COUNT];
	struct jit_index indexes[JIT_FORMAT_COUNT];
	bool is_loaded, follows_files;
	u64 fresh_until;
	bool guessed[JIT_FORMAT_COUNT];
};

static struct jit_code *code_of(const struct dso *dso)
{
	return dso->attachments[DSO_RUNTIME].value;
}

static void stop_following(struct jit_code *code)
{
	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++)
		jit_file__close(&code->files[format]);
	jit_owner__close(&code->owner);
}

static void *new_code(UNUSED struct dso *dso)
{
	return xcalloc(1, sizeof(struct jit_code));
}

static void delete_code(void *value)
{
	struct jit_code *code = value;

	stop_following(code);
	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++) {
		jit_index__free(&code->indexes[format]);
		jit_file__free(&code->files[format]);
	}
	arena__free(&code->arena);
	free(code);
}

void dso__set_jit_origin(struct dso *dso, const struct jit_origin *origin)
{
	if (code_of(dso))
		return;

	struct jit_code *code = dso__attachment(dso, DSO_RUNTIME, new_code, delete_code);

	code->origin = *origin;
	code->owner = (struct jit_owner){ .root_fd = -1, .tmp_fd = -1 };
	if (origin->dump_path)
		code->origin.dump_path = arena__strdup(&code->arena, origin->dump_path);
	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++) {
		const struct cursor *stored = &origin->stored[format];
		const size_t size = cursor__left(stored);

		if (size)
			code->origin.stored[format] =
				cursor__over(arena__memdup(&code->arena, stored->at, size), size, stored->swap);
	}
}

bool dso__has_jit_origin(const struct dso *dso)
{
	return code_of(dso);
}

/* While the process runs, /proc knows its user and its namespaces. */
static void find_owner(const struct dso *dso)
{
	const struct jit_origin *origin = &code_of(dso)->origin;
	struct jit_owner *owner = &code_of(dso)->owner;
	const bool runs = !dso->options->symfs && jit_owner__inspect(owner, dso->identity.pid) &&
	                  (!origin->recorded_at || owner->started_at <= origin->recorded_at);

	if (!runs) {
		jit_owner__close(owner);
		owner->uid = origin->uid;
		owner->inner_pid = dso->identity.pid;
		owner->started_at = dso->options->symfs ? 0 : origin->started_at;
	}
	owner->trust_anyone = dso->options->force;
}

static int open_file(const struct dso *dso, enum jit_format format)
{
	const struct jit_code *code = code_of(dso);
	const char *path = format == JIT_DUMP ? code->origin.dump_path : dso->identity.path;

	if (path && dso->options->symfs) {
		auto_free char *rooted = xasprintf("%s%s", dso__root(dso), path);

		return open_regular(rooted);
	}
	if (format == JIT_PERF_MAP)
		return jit_owner__open_map(&code->owner);
	return path ? jit_owner__open(&code->owner, path) : -1;
}

/* An archive brought it, for this very recording. */
static int open_cached(const struct dso *dso, enum jit_format format)
{
	const struct build_id id = dso__cache_id(dso);
	auto_free char *path = cache__find(dso->options->buildid_dir, &id, jit_cache_part(format));

	return path ? open_regular(path) : -1;
}

const char *jit_cache_part(enum jit_format format)
{
	return format == JIT_DUMP ? CACHE_PART_JIT_DUMP : CACHE_PART_PERF_MAP;
}

static void start_file(const struct dso *dso, enum jit_format format, struct jit_file *file)
{
	const int cached = open_cached(dso, format);
	const int fd = cached >= 0 ? cached : open_file(dso, format);

	if (fd >= 0)
		jit_file__start(file, format, fd,
		                cached >= 0 ? &(struct jit_owner){ .trust_anyone = true } : &code_of(dso)->owner);
}

static void read_files(struct dso *dso)
{
	struct jit_code *code = code_of(dso);

	for (enum jit_format format = 0; format < JIT_FORMAT_COUNT; format++) {
		struct jit_file *file = &code->files[format];

		if (!file->is_open)
			start_file(dso, format, file);
		jit_file__poll(file);
		if (!code->origin.has_monotonic_times) {
			vec_for_each(function, &file->log.functions)
				(*function)->earliest = (*function)->latest = 0;
		}
		jit_index__take(&code->indexes[format], &file->log, dso->options->no_demangle);
	}
}

static bool has_functions(const struct jit_code *code)
{
	return code->indexes[JIT_DUMP].entries.count || code->indexes[JIT_PERF_MAP].entries.count;
}

static void load_code(struct dso *dso)
{
	struct jit_code *code = code_of(dso);

	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++) {
		jit_log__decode(&code->files[format].log, code->origin.stored[format]);
		jit_index__take(&code->indexes[format], &code->files[format].log, dso->options->no_demangle);
	}
	if (has_functions(code))
		return;
	find_owner(dso);
	read_files(dso);

	/* Only a process that still runs can add to its files. */
	code->follows_files = !code->origin.recorded_at && code->owner.root_fd >= 0;
	if (!code->follows_files)
		stop_following(code);
	if (!has_functions(code) && !code->origin.parent)
		dso->problem = DSO_MISSING;
}

static struct jit_code *loaded_code(struct dso *dso)
{
	struct jit_code *code = code_of(dso);

	if (code)
		dso__load_once(dso, &code->is_loaded, load_code);
	return code;
}

static struct jit_answer find_own(struct dso *dso, u64 address, u64 time)
{
	struct jit_code *code = loaded_code(dso);
	struct jit_answer answer = { 0 };
	u64 until = UINT64_MAX;

	pthread_mutex_lock(&dso->lock);
	if (code->follows_files) {
		if (time >= code->fresh_until) {
			read_files(dso);
			code->fresh_until = time + MIN(REFRESH_NS, UINT64_MAX - time);
			dso->problem = has_functions(code) ? DSO_FINE : dso->problem;
		}
		until = code->fresh_until;
	}
	for (size_t format = 0; format < JIT_FORMAT_COUNT && !answer.function && !answer.is_uncertain; format++) {
		answer = jit_index__find(&code->indexes[format], address, time);
		answer.until = until = MIN(until, answer.until);
		code->guessed[format] |= answer.is_guess;
	}
	pthread_mutex_unlock(&dso->lock);
	return answer;
}

/* A child's own entry that is still to come, or may be, has the inherited function as its rival. */
static struct jit_answer prefer(struct jit_answer own, struct jit_answer inherited, u64 time)
{
	if (own.function && (!inherited.function || !strcmp(own.symbol->raw_name, inherited.symbol->raw_name)))
		return own;
	if (own.function && time >= own.function->earliest)
		return (struct jit_answer){ .until = MIN(own.until, own.function->latest), .is_uncertain = true };
	inherited.until = own.until;
	return inherited;
}

static bool is_settled(const struct jit_answer *answer, u64 time)
{
	return answer->is_uncertain || (answer->function && time >= answer->function->latest);
}

struct jit_answer dso__find_jit_function(struct dso *dso, u64 address, u64 time)
{
	if (!code_of(dso))
		return (struct jit_answer){ .until = UINT64_MAX };
	time = time ? time : UINT64_MAX;

	const struct jit_answer own = find_own(dso, address, time);
	struct jit_answer inherited = { 0 };

	if (is_settled(&own, time))
		return own;
	for (const struct jit_origin *origin = &code_of(dso)->origin; origin->parent;
	     origin = &code_of(origin->parent)->origin) {
		const u64 forked_at = origin->forked_at ? origin->forked_at : UINT64_MAX;
		const struct jit_answer answer = find_own(origin->parent, address, forked_at);

		if (answer.function || answer.is_uncertain)
			inherited = answer;
		if (is_settled(&answer, forked_at))
			break;
	}
	return prefer(own, inherited, time);
}

void dso__list_dumped_code(struct dso *dso, u64 start, u64 end, u64 time, keyed_vec *ranges)
{
	const struct jit_code *code = loaded_code(dso);

	pthread_mutex_lock(&dso->lock);
	jit_index__list(&code->indexes[JIT_DUMP], start, end, time, ranges);
	pthread_mutex_unlock(&dso->lock);
}

const struct jit_function *dso__generated_function(struct dso *dso, s32 pid, u64 address, u64 time)
{
	if (dso->options->jit_watch)
		return jit_watch__find(dso->options->jit_watch, (u32)pid, address, time);
	return dso->identity.kind == DSO_JIT ? dso__find_jit_function(dso, address, time).function : NULL;
}

/* Only commands that sample for themselves pool generated code in DSOs without a process. */
bool dso__runs_now(struct dso *dso)
{
	return dso->options->jit_watch ||
	       (dso->identity.kind == DSO_JIT && (!code_of(dso) || loaded_code(dso)->follows_files));
}

int dso__open_jit_file(struct dso *dso, enum jit_format format)
{
	struct jit_code *code = loaded_code(dso);

	if (!code || !code->indexes[format].entries.count || cursor__left(&code->origin.stored[format]))
		return -1;

	const int cached = open_cached(dso, format);

	if (cached >= 0)
		return cached;
	jit_owner__close(&code->owner);
	find_owner(dso);
	return open_file(dso, format);
}

u16 dso__read_jit_dump(struct dso *dso, struct jit_file *file)
{
	struct jit_code *code = loaded_code(dso);

	pthread_mutex_lock(&dso->lock);
	if (!code->follows_files) {
		jit_owner__close(&code->owner);
		find_owner(dso);
	}
	file->dump.keep_code = true;
	start_file(dso, JIT_DUMP, file);
	pthread_mutex_unlock(&dso->lock);
	jit_file__poll(file);

	const u16 machine = (u16)file->dump.elf_machine;

	jit_file__close(file);
	return machine;
}

struct dso *dso__jit_parent(const struct dso *dso)
{
	return code_of(dso) ? code_of(dso)->origin.parent : NULL;
}

void dso__warn_about_jit(const struct dso *dso)
{
	const struct jit_code *code = code_of(dso);

	for (enum jit_format format = 0; code && format < JIT_FORMAT_COUNT; format++) {
		const char *path = format == JIT_DUMP ? code->origin.dump_path : dso->identity.path;
		const enum jit_refusal refusal = code->files[format].refusal;

		if (refusal == JIT_FOREIGN)
			pr_warning("%s is not used: it belongs to another user. Pass --force to trust it.", path);
		if (refusal == JIT_STALE && !code->indexes[format].entries.count)
			pr_warning("%s is not used: it is older than its process. If it is right, touch it.", path);
		if (refusal == JIT_OVERLONG)
			pr_warning("%s is damaged: an entry in it has no end. Only those before it are used.", path);
		if (code->guessed[format])
			pr_warning("%s gives some addresses several names, and the last is shown. For the right one at "
			           "each time, record %s.",
			           path, format == JIT_DUMP ? "with -k 1" : "to a file with this perf");
	}
}
