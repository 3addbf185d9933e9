#include <stdio.h>

#include "arch/syscalls.h"
#include "util/base/text.h"
#include "util/cmd/script/reports.h"

#define LARGEST_ERROR 4095

/* The parts that a report does not tell apart are zero. */
struct call_key {
	const char *comm, *name; /* `name` is NULL for an unknown call */
	s64 number;
	s32 tid, error;
};

struct call_count {
	struct call_key key;
	u64 count;
};

struct call_counter {
	const struct syscall_count_options *options;
	struct sample_filter filter;
	const struct syscall_arch *arch;
	const struct tracepoint *tracepoint;
	const struct tracepoint_field *number, *result;
	int wanted_id; /* zero when the task is given by name */
	struct interner keys;
	VEC(struct call_count) counts;
};

/* Every 64-bit task has its stack above 4 GB. Calls are sampled in the kernel, where an exec has not ended yet. */
static const char *call_name(const struct call_counter *self, struct machine *machine, const struct task_view *task,
                             u64 number)
{
	const struct process *process = machine__thread(machine, task->pid, task->tid)->process;
	const struct maps *maps = process->leaving_old_program ? &process->new_program_maps : &process->maps;
	const bool is_compat =
		self->arch && self->arch->abis[ABI_COMPAT] && maps__next(maps, 0) && !maps__next(maps, 4 * GIB);
	const struct syscall_abi *abi = self->arch ? self->arch->abis[is_compat ? ABI_COMPAT : ABI_NATIVE] : NULL;

	return abi && number < abi->count ? abi->names[number] : NULL;
}

static bool is_wanted_task(const struct call_counter *self, const struct task_view *task)
{
	return !self->options->task || !strcmp(task->comm, self->options->task) ||
	       (self->wanted_id && (task->tid == self->wanted_id || task->pid == self->wanted_id));
}

static void count_call(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct call_counter *self = context;
	const struct syscall_count_options *options = self->options;
	const s64 result = (s64)field__number(self->result, sample);
	struct call_key key = { .comm = options->by_thread || options->failures ? event->task->comm : "" };

	if (session__tracepoint(worker->session, event->evsel) != self->tracepoint ||
	    (options->failures && (result >= 0 || result < -LARGEST_ERROR)) || !is_wanted_task(self, event->task) ||
	    !sample_filter__selects(&self->filter, worker, event, sample))
		return;
	if (options->by_thread || !options->failures) {
		key.number = (s64)field__number(self->number, sample);
		key.name = call_name(self, &worker->session->machine, event->task, (u64)key.number);
		key.number *= !key.name;
	}
	key.tid = options->by_thread ? event->task->tid : 0;
	key.error = options->by_thread && options->failures ? (s32)-result : 0;

	const u32 index = interner__add(&self->keys, &key, sizeof(key));
	struct call_count *count = vec_item_for(&self->counts, index);

	*count = (struct call_count){ key, count->count + 1 };
}

static const char *name_of(const struct call_key *key, char number[24])
{
	snprintf(number, 24, "%" PRId64, key->number);
	return key->name ?: number;
}

static int compare_calls(const struct call_key *a, const struct call_key *b)
{
	char numbers[2][24];

	return strcmp(name_of(a, numbers[0]), name_of(b, numbers[1]));
}

static int compare_counts(const void *left, const void *right, void *context)
{
	const struct syscall_count_options *options = context;
	const struct call_count *a = left, *b = right;
	const int comms = strcmp(a->key.comm, b->key.comm), calls = compare_calls(&a->key, &b->key);

	return (options->by_thread ? comms ?: COMPARE(a->key.tid, b->key.tid) ?: options->failures * calls : 0)
	               ?: COMPARE(b->count, a->count) ?: comms ?: calls ?: COMPARE(a->key.error, b->key.error);
}

static void put_title(const struct syscall_count_options *options, struct outbuf *out)
{
	static const struct {
		const char *title, *columns;
	} layouts[2][2] = {
		{ { "syscall events", "event" }, { "syscall events by comm/pid", "comm [pid]/syscalls" } },
		{ { "failed syscalls by comm", "comm" }, { "syscall errors", "comm [pid]" } },
	};
	const typeof(layouts[0][0]) *layout = &layouts[options->failures][options->by_thread];
	const int width = options->failures ? 30 : 40;

	outbuf__printf(out, "\n%s", layout->title);
	if (options->task)
		outbuf__put_name_between(out, " for ", options->task, "");
	outbuf__printf(out, ":\n\n%-*s  %10s\n", width, layout->columns, "count");
	outbuf__fill(out, '-', width);
	outbuf__puts(out, "  ----------\n");
}

static void put_count(const struct syscall_count_options *options, const struct call_count *row,
                      const struct call_key *before, struct outbuf *out)
{
	const struct call_key *key = &row->key;
	const bool is_new_thread = !before || before->comm != key->comm || before->tid != key->tid;
	char number[24];

	if (options->by_thread && is_new_thread) {
		outbuf__put_name_between(out, "\n", key->comm, " ");
		outbuf__printf(out, "[%d]\n", key->tid);
	}
	if (!options->failures) {
		outbuf__printf(out, options->by_thread ? "  %-38s" : "%-40s", name_of(key, number));
	} else if (!options->by_thread) {
		outbuf__put_name_padded(out, key->comm, -30);
	} else {
		if (is_new_thread || compare_calls(before, key))
			outbuf__printf(out, "  syscall: %s\n", name_of(key, number));
		snprintf(number, sizeof(number), "%d", key->error);
		outbuf__printf(out, "    err = %-20s", options->error_name(key->error) ?: number);
	}
	outbuf__printf(out, "  %10" PRIu64 "\n", row->count);
}

static int find_tracepoint(struct call_counter *self, const struct session *session, struct error *err)
{
	const char *name = self->options->failures ? "raw_syscalls:sys_exit" : "raw_syscalls:sys_enter";

	evlist_for_each(evsel, &session->header->evlist) {
		const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

		if (tracepoint && !strcmp(tracepoint__name(tracepoint), name))
			self->tracepoint = tracepoint;
	}
	self->number = tracepoint__field(self->tracepoint, "id");
	self->result = tracepoint__field(self->tracepoint, "ret");
	return self->number
	               ? 0
	               : error__set(err, "%s has no %s events. Record with 'perf script record %s'.", session->name,
	                            name, self->options->failures ? "failed-syscalls" : "syscall-counts");
}

int syscalls__count(struct session *session, const struct filter_options *filter,
                    const struct syscall_count_options *options, struct outbuf *out, struct error *err)
{
	struct call_counter self = { .options = options, .arch = syscall_arch__find(session->header->arch) };
	const struct consumer consumer = { .context = &self, .sample = count_call, .ordered = true };

	if (options->task && !parse_int(options->task, &self.wanted_id))
		self.wanted_id = 0;

	const int result = find_tracepoint(&self, session, err)
	                           ?: sample_filter__init(&self.filter, filter, session->header, err)
	                           ?: session__run(session, &consumer, err);

	vec_sort_with(&self.counts, compare_counts, (void *)options);
	put_title(options, out);
	vec_for_each(row, &self.counts)
		put_count(options, row, row == self.counts.items ? NULL : &row[-1].key, out);
	sample_filter__free(&self.filter);
	interner__free(&self.keys);
	vec_free(&self.counts);
	return result;
}
