#include "util/cmd/inject/jitted.h"

#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/runtime/jit/file.h"

/* How often, in the time of the samples, a stream's jitdumps are looked at again. */
#define REFRESH_NS NSEC_PER_MSEC

struct dump {
	char *path;
	const struct evsel *evsel;
	struct sample trailer; /* of the record that announced it */
	struct jit_file file;
	size_t next, sorted;
};

struct jitted {
	const struct session *session;
	struct id_table *ids;
	VEC(struct dump *) dumps;
	bool found_any;
	u64 time, next_time; /* of the last record, and of the next thing to do */
	struct outbuf image;
};

struct jitted *jitted__new(const struct session *session, struct id_table *ids)
{
	struct jitted *jitted = xcalloc(1, sizeof(*jitted));

	jitted->session = session;
	jitted->ids = ids;
	return jitted;
}

static void delete_dump(struct dump *dump)
{
	jit_file__free(&dump->file);
	free(dump->path);
	free(dump);
}

void jitted__delete(struct jitted *jitted)
{
	if (!jitted)
		return;
	vec_for_each(dump, &jitted->dumps)
		delete_dump(*dump);
	vec_free(&jitted->dumps);
	outbuf__free(&jitted->image);
	free(jitted);
}

static struct dump **find_dump(const struct jitted *jitted, u32 pid)
{
	vec_for_each(dump, &jitted->dumps) {
		if ((u32)(*dump)->trailer.pid == pid)
			return dump;
	}
	return NULL;
}

bool jitted__covers(const struct jitted *jitted, u32 pid)
{
	return find_dump(jitted, pid);
}

void jitted__forget(struct jitted *jitted, u32 pid)
{
	struct dump **dump = find_dump(jitted, pid);

	if (!dump)
		return;
	delete_dump(*dump);
	*dump = jitted->dumps.items[--jitted->dumps.count];
}

/* A runtime's threads may write their records a little out of order. */
static void read_more(struct dump *dump)
{
	jit_file__poll(&dump->file);
	if (dump->sorted == dump->file.log.functions.count)
		return;

	struct jit_function **functions = dump->file.log.functions.items + dump->next;
	const size_t count = dump->file.log.functions.count - dump->next;
	auto_free struct keyed *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ functions[i]->latest, (uintptr_t)functions[i] };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		functions[i] = (struct jit_function *)(uintptr_t)order[i].value;
	dump->sorted = dump->file.log.functions.count;
}

static bool is_stream(const struct jitted *jitted)
{
	return !jitted->session->header->modified;
}

static int open_dump(const struct jitted *jitted, struct dump *dump, struct error *err)
{
	const struct jit_owner owner = { .trust_anyone = jitted->session->options.force };
	const int fd = open_regular(dump->path);

	if (fd < 0)
		return error__advise(err, "Put it back, or skip inject if this perf made the recording.",
		                     "cannot read the jitdump %s", dump->path);
	dump->file.dump.keep_code = true;
	jit_file__start(&dump->file, JIT_DUMP, fd, &owner);
	if (dump->file.refusal == JIT_FOREIGN)
		return error__set(err, "%s belongs to another user. Pass --force to trust it.", dump->path);
	read_more(dump);
	if (dump->file.dump.damaged && !dump->file.dump.has_header)
		return error__set(err, "%s is not a jitdump. Put the recorded one back.", dump->path);
	if (dump->file.dump.has_header && !dump->file.dump.has_times)
		return error__set(err, "%s is timed by the processor's counter. Have the runtime use CLOCK_MONOTONIC.",
		                  dump->path);
	if (!is_stream(jitted) &&
	    (dump->file.dump.damaged || dump->file.pending.size || dump->file.refusal == JIT_OVERLONG))
		pr_warning("%s is cut or damaged after %zu functions.", dump->path, dump->sorted);
	return 0;
}

int jitted__see_mapping(struct jitted *jitted, const struct mapping *mapping, const struct evsel *evsel,
                        const struct sample *trailer, struct error *err)
{
	struct dump **known = is_jit_dump_path(mapping->path) ? find_dump(jitted, mapping->pid) : NULL;

	if (!is_jit_dump_path(mapping->path) || (known && !strcmp((*known)->path, mapping->path)))
		return 0;

	struct dump *dump = xcalloc(1, sizeof(*dump));

	jitted__forget(jitted, mapping->pid);
	*dump = (struct dump){ .path = xstrdup(mapping->path), .evsel = evsel, .trailer = *trailer };
	dump->trailer.pid = dump->trailer.tid = (s32)mapping->pid;
	vec_push(&jitted->dumps, dump);
	jitted->found_any = true;
	jitted->next_time = 0;
	return open_dump(jitted, dump, err);
}

static void put_mapping(const struct dump *dump, const struct jit_function *function, const char *path,
                        const struct build_id *id, struct outbuf *out)
{
	const size_t start = out->size;
	struct mmap2_record record = {
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER },
		.pid = (u32)dump->trailer.pid,
		.tid = (u32)dump->trailer.tid,
		.start = function->symbol.start,
		.length = function->symbol.size,
		.pgoff = JIT_ELF_CODE_OFFSET,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	mmap2_record__set_build_id(&record, id);
	outbuf__put(out, &record, sizeof(record));
	record__put_string(out, start, path);
	sample__put_trailer(&dump->trailer, dump->evsel, out);
	record__end(out, start);
}

static int add_function(struct jitted *jitted, struct dump *dump, struct outbuf *out, struct error *err)
{
	const struct jit_function *function = dump->file.log.functions.items[dump->next++];
	auto_free char *path = xasprintf("%.*sjitted-%d-%" PRIu64 ".so", (int)(path_basename(dump->path) - dump->path),
	                                 dump->path, dump->trailer.pid, function->code_index);

	if (!function->code)
		return 0;

	const struct build_id id = jit_elf__build(
		&(struct jit_elf){ function, 1, .machine = (u16)dump->file.dump.elf_machine }, &jitted->image);

	if (replace_file(path, jitted->image.data, jitted->image.size, 0644))
		return error__advise(err, "The jitdump's folder must be writable.", "cannot write %s", path);
	id_table__add_file(jitted->ids, path, &id);
	dump->trailer.time = jitted->time = MAX(jitted->time, function->latest);
	put_mapping(dump, function, path, &id, out);
	return 0;
}

static u64 next_load_time(const struct dump *dump)
{
	return dump->next < dump->sorted ? dump->file.log.functions.items[dump->next]->latest : UINT64_MAX;
}

static struct dump *dump_with_next_load(const struct jitted *jitted)
{
	struct dump *first = NULL;

	vec_for_each(dump, &jitted->dumps) {
		if (next_load_time(*dump) < (first ? next_load_time(first) : UINT64_MAX))
			first = *dump;
	}
	return first;
}

int jitted__add_mappings(struct jitted *jitted, u64 time, struct outbuf *out, struct error *err)
{
	if (unlikely(time >= jitted->next_time)) {
		struct dump *next;

		vec_for_each(dump, &jitted->dumps) {
			if (is_stream(jitted))
				read_more(*dump);
		}
		while ((next = dump_with_next_load(jitted)) && next_load_time(next) <= time) {
			if (add_function(jitted, next, out, err))
				return -1;
		}
		jitted->next_time = next ? next_load_time(next) : UINT64_MAX;
		if (is_stream(jitted))
			jitted->next_time = MIN(jitted->next_time, time + REFRESH_NS);
	}
	jitted->time = MAX(jitted->time, time);
	return 0;
}

void jitted__warn(const struct jitted *jitted)
{
	if (!jitted->found_any)
		pr_warning("%s announces no jitdump, so -j added nothing. node writes one with --perf-prof.",
		           jitted->session->name);
}
