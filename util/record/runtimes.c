#include "util/record/runtimes.h"

#include <sys/mman.h>
#include <sys/random.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/signals.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/base/threads.h"
#include "util/bpf/relay.h"
#include "util/capture/mapped-file.h"
#include "util/capture/synthesize.h"
#include "util/runtime/runtime.h"

/* A runtime's place here gives its table's address. Native code is last. */
static const struct runtime *const known[] = { &python_runtime, &hotspot_runtime, &node_runtime, &dotnet_runtime,
	                                       &native_runtime };

#define RUNTIME_COUNT ARRAY_SIZE(known)
#define NATIVE (RUNTIME_COUNT - 1)
#define SHORT_ROUND_NS (5 * NSEC_PER_MSEC)

/* A sample is drained in the round after its own at the latest, and a session holds it for another. */
#define ROUNDS_IN_FLIGHT 3

struct runtime_process {
	size_t runtime;
	pid_t pid;
	u64 began_at, ended_at;
	bool has_ended, is_announced;
	void *data;                      /* NULL if the runtime leaves it alone */
	struct runtime_process *earlier; /* with that pid */
};

struct runtimes {
	struct runtime_host host;
	struct session *session;
	void *states[RUNTIME_COUNT];
	struct runtime_table tables[RUNTIME_COUNT];
	size_t stored_functions[RUNTIME_COUNT];

	pthread_mutex_t lock;     /* for the processes and host.capture */
	struct hashmap processes; /* the newest, by pid and runtime */
	VEC(struct runtime_process *) ended;
	struct hashmap files; /* a bit for each runtime that they hold, and one more */
	u64 rounds[ROUNDS_IN_FLIGHT];
	struct outbuf made;
	u64_vec chains[MAX_WORKERS];
};

struct runtimes *runtimes__new(const struct capture *capture, struct workload *workload, bool keeps_copy_size)
{
	struct runtimes *self = xcalloc(1, sizeof(*self));

	self->host = (struct runtime_host){ .capture = capture,
		                            .evlist = capture->evlist,
		                            .target = capture->target,
		                            .workload = workload,
		                            .keeps_copy_size = keeps_copy_size,
		                            .clock = evlist__at(capture->evlist, 0)->attr.clockid };
	pthread_mutex_init(&self->host.lock, NULL);
	pthread_mutex_init(&self->lock, NULL);
	return self;
}

static struct runtime_process *process_at(const struct runtimes *self, pid_t pid, size_t runtime, u64 time)
{
	struct runtime_process *process = hashmap__get(&self->processes, (u32)pid, runtime).pointer;

	while (process && process->began_at > time)
		process = process->earlier;
	return process;
}

static struct runtime_process *add_process(struct runtimes *self, pid_t pid, size_t runtime, u64 time, void *data)
{
	union hashmap_value *newest = hashmap__slot(&self->processes, (u32)pid, runtime);
	const struct runtime_process process = { runtime, pid, time, .data = data, .earlier = newest->pointer };

	return newest->pointer = xmemdup(&process, sizeof(process));
}

static bool find_pieces(void *context, const struct task_view *task, const struct sample *sample,
                        struct stack_pieces *pieces)
{
	struct runtimes *self = context;

	pthread_mutex_lock(&self->lock);

	const struct runtime_process *process = process_at(self, sample->pid, NATIVE, UINT64_MAX);

	/* The samples of a program come later than the news of its end. */
	if (self->states[NATIVE] && (!process || (process->has_ended && sample->time >= process->ended_at)))
		add_process(self, sample->pid, NATIVE, process ? process->ended_at : 0,
		            native_runtime.attach(self->states[NATIVE], sample->pid, NULL));
	process = process_at(self, sample->pid, NATIVE, sample->time);
	pthread_mutex_unlock(&self->lock);
	return process && process->data && native_runtime.find_pieces(process->data, task, sample, pieces);
}

struct unwound_stack runtimes__unwind(struct runtimes *self, struct worker *worker, const struct task_view *task,
                                      const struct sample *sample)
{
	struct unwinder *unwinder = resolver__unwinder(worker->resolver);
	const struct runtime_process *splicing = NULL;

	if (!self)
		return unwinder__walk(unwinder, task, sample);
	pthread_mutex_lock(&self->lock);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime_process *process = process_at(self, sample->pid, i, sample->time);

		if (process && process->data && known[i]->step_out)
			unwinder__set_runtime(unwinder, (struct runtime_code){ known[i]->step_out, process->data });
		else if (process && process->data && known[i]->splice)
			splicing = process;
	}
	pthread_mutex_unlock(&self->lock);

	const struct unwound_stack stack =
		splicing ? known[splicing->runtime]->splice(splicing->data, worker->index, unwinder, task, sample)
			 : unwinder__walk(unwinder, task, sample);

	unwinder__set_runtime(unwinder, (struct runtime_code){ 0 });
	return stack;
}

static void add_frames(void *context, struct worker *worker, const struct event *event, struct sample *sample)
{
	struct runtimes *self = context;
	u64_vec *chain = &self->chains[worker->index];

	if (!event->task->has_runtime || !sample->user_regs.abi ||
	    !(event->layout->attr.sample_type & PERF_SAMPLE_STACK_USER))
		return;

	const struct unwound_stack stack = runtimes__unwind(self, worker, event->task, sample);
	const u32 head = sample__kernel_entries(sample), room = 2 * (stack.length + UNWIND_END_COUNT);

	vec_reserve(chain, (size_t)head + room);
	memcpy(chain->items, sample->chain, head * sizeof(u64));
	sample->chain = chain->items;
	sample->chain_length = head + unwound_stack__store(&stack, chain->items + head, room);
	sample->is_unwound = true;
}

/* The build id stands in the first record that maps the table, so it cannot be made from the contents. */
void runtimes__join(struct runtimes *self, struct session *session, bool is_live, bool keeps_names)
{
	if (!self)
		return;
	self->session = session;
	self->host.keeps_names = keeps_names;
	session->runtimes = self;
	session->options.resolver.stacks.find = find_pieces;
	session->options.resolver.stacks.context = self;
	session->add_runtime_frames = is_live ? add_frames : NULL;
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		struct dso_identity identity = { DSO_TABLE, known[i]->table_name, .build_id.size = BUILD_ID_MAX_SIZE };

		if (identity.path && getrandom(identity.build_id.bytes, BUILD_ID_MAX_SIZE, 0) > 0)
			self->tables[i] = (struct runtime_table){ dsos__get(session->machine.dsos, &identity),
				                                  FIRST_TABLE_ADDRESS + i * TABLE_SIZE };
	}
}

/* An MMAP2 record, with a note of the functions from `*first` on if that is given. */
static void put_table_mapping(const struct runtime_table *table, const struct evsel *evsel, const struct sample *place,
                              size_t *first, struct outbuf *out)
{
	const struct mapping mapping = { .pid = (u32)place->pid,
		                         .tid = (u32)place->tid,
		                         .start = table->address,
		                         .length = TABLE_SIZE,
		                         .build_id = table->dso->identity.build_id,
		                         .prot = PROT_READ | PROT_EXEC,
		                         .flags = MAP_PRIVATE,
		                         .cpumode = PERF_RECORD_MISC_USER,
		                         .path = table->dso->identity.path };
	const size_t start = out->size;

	synthesize_mapping(&(struct synthesizer){ .layout = evsel, .out = out }, &mapping);
	out->size -= evsel->trailer_size;
	if (first)
		*first = dso__put_table_note(table->dso, *first, out);
	sample__put_trailer(place, evsel, out);
	record__end(out, start);
}

void runtimes__put_new_functions(struct runtimes *self, const struct evsel *evsel, const struct record *sample,
                                 struct outbuf *out)
{
	struct sample place;

	for (size_t i = 0; self && i < RUNTIME_COUNT; i++) {
		while (self->tables[i].dso && self->stored_functions[i] < dso__table_length(self->tables[i].dso) &&
		       sample__parse(&place, evsel, sample))
			put_table_mapping(&self->tables[i], evsel, &place, &self->stored_functions[i], out);
	}
}

void runtimes__begin_file(struct runtimes *self)
{
	if (self)
		memset(self->stored_functions, 0, sizeof(self->stored_functions));
}

static void end_process(struct runtimes *self, struct runtime_process *process, u64 time)
{
	if (!process || process->has_ended || time < process->began_at)
		return;
	process->has_ended = true;
	process->ended_at = time;
	vec_push(&self->ended, process);
	if (process->data && known[process->runtime]->leave)
		known[process->runtime]->leave(process->data);
}

/* NULL for a file of another architecture. */
static struct elf_file *open_binary(const struct mapping *mapping)
{
	auto_close const int fd = open_mapped_file(mapping, -1);
	struct elf_file *file = fd < 0 ? NULL : elf_file__from_fd(fd, mapping->path);

	if (!file || file->header.e_machine == arch__find(NULL)->unwind_abi->elf_machine)
		return file;
	elf_file__close(file);
	return NULL;
}

static u64 runtimes_in(struct runtimes *self, const struct mapping *mapping)
{
	const u64 key =
		mapping->build_id.size ? hash_bytes(mapping->build_id.bytes, mapping->build_id.size) : mapping->inode;
	const u64 device = (u64)mapping->major << 32 | mapping->minor;
	u64 found = hashmap__get(&self->files, key, device).number;
	auto_ptr(elf_file) file = found ? NULL : open_binary(mapping);
	GElf_Sym symbol;

	for (size_t i = 0; file && i < RUNTIME_COUNT; i++)
		found |= known[i]->symbol && elf_file__find_symbol(file, known[i]->symbol, &symbol) ? BIT(i) : 0;
	if (file)
		hashmap__slot(&self->files, key, device)->number = found | BIT(RUNTIME_COUNT);
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		found |= name_matches_any(mapping->path, known[i]->files) ? BIT(i) : 0;
	return found;
}

/* NULL if the mapping does not hold the start of the file's code. */
static struct runtime_process *attach(struct runtimes *self, size_t runtime, const struct mapping *mapping, u64 time)
{
	auto_ptr(elf_file) file = known[runtime]->symbol ? open_binary(mapping) : NULL;
	struct runtime_binary binary = { mapping->path, file, 0 };
	bool is_placed = !known[runtime]->symbol;

	/* A thread can have only one tracer. */
	if (known[runtime]->splice)
		end_process(self, process_at(self, (pid_t)mapping->pid, NATIVE, time), time);
	for (size_t i = 0; file && !is_placed && i < file->segments.count; i++) {
		const struct elf_segment *segment = &file->segments.items[i];

		is_placed = segment->executable && segment->offset - mapping->pgoff < mapping->length;
		binary.bias = mapping->start + segment->offset - mapping->pgoff - segment->address;
	}
	return is_placed ? add_process(self, (pid_t)mapping->pid, runtime, time,
	                               known[runtime]->attach(self->states[runtime], (pid_t)mapping->pid, &binary))
	                 : NULL;
}

static void see_mapping(struct runtimes *self, const struct record *record, u64 time)
{
	const struct evsel *first = evlist__at(self->host.evlist, 0);
	struct mapping mapping;

	record__read_mapping(record, &mapping);
	if (mapping.cpumode != PERF_RECORD_MISC_USER || !(mapping.prot & PROT_EXEC) || *mapping.path != '/' ||
	    (!mapping.inode && !mapping.build_id.size))
		return;

	const u64 found = runtimes_in(self, &mapping);
	const struct sample place = {
		.pid = (s32)mapping.pid, .tid = (s32)mapping.tid, .time = time, .id = first->ids.items[0]
	};

	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (!(found & BIT(i)) || !self->states[i])
			continue;

		struct runtime_process *process = process_at(self, place.pid, i, UINT64_MAX);

		process = process && !process->has_ended ? process : attach(self, i, &mapping, time);
		if (process && process->data && !process->is_announced && self->host.has_begun && self->tables[i].dso) {
			put_table_mapping(&self->tables[i], first, &place, NULL, &self->made);
			process->is_announced = true;
		}
	}
}

/* The records of a fork, an exec and an exit all begin with the pid. */
static void see_task(struct runtimes *self, const struct record *record, u64 time)
{
	const struct task_record *task = (const void *)record;

	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime_process *parent = record->type == PERF_RECORD_FORK && known[i]->fork
		                                               ? process_at(self, (pid_t)task->ppid, i, time)
		                                               : NULL;

		end_process(self, process_at(self, (pid_t)task->pid, i, time), time);
		if (parent && parent->data && (!parent->has_ended || time < parent->ended_at) &&
		    process_at(self, (pid_t)task->pid, i, UINT64_MAX) == process_at(self, (pid_t)task->pid, i, time))
			add_process(self, (pid_t)task->pid, i, time,
			            known[i]->fork(self->states[i], parent->data, (pid_t)task->pid))
				->is_announced = true;
	}
}

static bool changes_program(const struct record *record)
{
	const struct task_record *task = (const void *)record;

	if (record->type == PERF_RECORD_COMM)
		return record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) && task->pid == task->tid;
}

/* Each CPU's records are in order, but a task moves between CPUs. */
static void see_records(struct runtimes *self, const u8 *bytes, size_t size)
{
	auto_vec keyed_vec news = { 0 };
	const struct record *record;
	struct sample trailer;

	for (size_t at = 0; at < size; at += record->size) {
		record = (const struct record *)(bytes + at);

		const struct evsel *evsel = record->type == PERF_RECORD_MMAP2 || changes_program(record)
		                                    ? evlist__owner(self->host.evlist, record)
		                                    : NULL;

		if (evsel && sample__parse_trailer(&trailer, evsel, record))
			vec_push(&news, (struct keyed){ trailer.time, at });
	}
	sort_keyed(news.items, news.count);
	vec_for_each(each, &news) {
		record = (const struct record *)(bytes + each->value);
		(record->type == PERF_RECORD_MMAP2 ? see_mapping : see_task)(self, record, each->key);
	}
}

/* Also sees through wrappers such as env and sh -c, and into a script's first line. */
static bool names_any(char *const *command, const char *const *patterns)
{
	auto_strings string_vec words = { 0 };
	auto_free char *path = *command && patterns ? find_program(*command) : NULL;
	auto_close const int fd = path ? open_regular(path) : -1;
	char line[256] = "";

	if (fd >= 0 && read(fd, line, sizeof(line) - 1) > 0 && starts_with(line, "#!")) {
		line[strcspn(line, "\n")] = '\0';
		split_list(&words, line, " \t");
	}
	for (; *command; command++)
		split_list(&words, *command, " \t\n;&|(");
	vec_for_each(word, &words) {
		if (name_matches_any(*word, patterns))
			return true;
	}
	return false;
}

void runtimes__start(struct runtimes *self, char *const *command, const struct outbuf *records)
{
	if (!self || !self->session)
		return;
	hold_lock(&self->lock);
	self->host.relay = relay__new(self->host.capture);
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		self->states[i] =
			known[i]->start(&self->host, self->tables[i], command, names_any(command, known[i]->commands));

	/* A command that is held after its exec has a tracer until it starts. */
	if (self->host.target->kind != TARGET_COMMAND)
		see_records(self, (const u8 *)records->data, records->size);
	self->host.has_begun = true;
}

void runtimes__see_blocked(struct runtimes *self, const struct outbuf *samples)
{
	const struct record *record;
	struct sample sample;

	if (!self)
		return;
	hold_lock(&self->lock);
	for (size_t at = 0; at < samples->size; at += record->size) {
		record = (const struct record *)(samples->data + at);
		sample__parse(&sample, evlist__owner(self->host.evlist, record), record);
		for (size_t i = 0; i < RUNTIME_COUNT; i++) {
			const struct runtime_process *process = process_at(self, sample.pid, i, sample.time);

			if (process && process->data && known[i]->see_blocked)
				known[i]->see_blocked(process->data, &sample);
		}
	}
}

void runtimes__pause(struct runtimes *self, bool is_paused)
{
	if (self)
		__atomic_store_n(&self->host.is_paused, is_paused, __ATOMIC_RELAXED);
}

void runtimes__end_sampling(struct runtimes *self)
{
	if (!self)
		return;
	runtimes__pause(self, true);
	hold_lock(&self->lock);
	self->host.capture = NULL;
}

static void set_tracing(const struct runtimes *self, bool is_on)
{
	hashmap_for_each(entry, &self->processes) {
		const struct runtime_process *process = entry->value.pointer;

		if (process->data && !process->has_ended && known[process->runtime]->set_tracing)
			known[process->runtime]->set_tracing(process->data, is_on);
	}
}

void runtimes__suspend(struct runtimes *self)
{
	if (!self) {
		signals__suspend();
		return;
	}
	hold_lock(&self->lock);
	set_tracing(self, false);
	signals__suspend();
	set_tracing(self, true);
}

void runtimes__expect_cuts(struct runtimes *self)
{
	if (self)
		runtime_host__hurry_for(&self->host, 2 * ROUNDS_IN_FLIGHT * SHORT_ROUND_NS);
}

u64 runtimes__round_ns(const struct runtimes *self, u64 usual)
{
	return self && monotonic_ns() < __atomic_load_n(&self->host.hurry_until, __ATOMIC_RELAXED)
	               ? MIN(usual, SHORT_ROUND_NS)
	               : usual;
}

static bool is_replaced(const struct runtimes *self, const struct record *record)
{
	const struct evsel *evsel =
		record->type == PERF_RECORD_SAMPLE && record__cpumode(record) == PERF_RECORD_MISC_USER
			? evlist__owner(self->host.evlist, record)
			: NULL;

	if (!evsel || !evsel->tid_offset || !evsel->time_offset)
		return false;

	const u8 *ids = (const u8 *)record + evsel->tid_offset;
	const u64 time = load_u64((const u8 *)record + evsel->time_offset);

	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime_process *process =
			known[i]->replaces ? process_at(self, (pid_t)load_u32(ids), i, time) : NULL;

		if (process && process->data &&
		    known[i]->replaces(process->data, evsel, (pid_t)load_u32(ids + sizeof(u32)), time))
			return true;
	}
	return false;
}

static void drop_replaced(const struct runtimes *self, struct block *block)
{
	size_t kept = 0;

	for (size_t at = 0, size; at < block->size; at += size) {
		const struct record *record = (const struct record *)(block->chunk->bytes + at);

		size = record->size;
		if (is_replaced(self, record))
			continue;
		if (kept < at)
			memmove(block->chunk->bytes + kept, record, size);
		kept += size;
	}
	block->size = kept;
}

void runtimes__see_block(struct runtimes *self, struct block *block)
{
	if (!self || !self->host.has_begun)
		return;
	pthread_mutex_lock(&self->lock);
	self->made.size = 0;
	if (self->host.clock != CLOCK_MONOTONIC)
		self->host.clock_offset = clock_ns(self->host.clock) - monotonic_ns();
	if (block->chunk)
		see_records(self, block->chunk->bytes, block->size);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (known[i]->poll)
			known[i]->poll(self->states[i], block->handed_at, &self->made);
	}
	if (block->chunk && self->processes.count)
		drop_replaced(self, block);
	pthread_mutex_unlock(&self->lock);
	if (block->end != BLOCK_CONTINUES) {
		memmove(self->rounds, self->rounds + 1, sizeof(self->rounds) - sizeof(*self->rounds));
		self->rounds[ROUNDS_IN_FLIGHT - 1] = block->handed_at;
	}
	session__feed_copies(self->session, &self->made);
}

static void forget(struct runtimes *self, struct runtime_process *process)
{
	struct runtime_process **link =
		(struct runtime_process **)&hashmap__slot(&self->processes, (u32)process->pid, process->runtime)
			->pointer;

	if (*link == process && !process->earlier) {
		hashmap__remove(&self->processes, (u32)process->pid, process->runtime);
	} else {
		while (*link != process)
			link = &(*link)->earlier;
		*link = process->earlier;
	}
	if (process->data && known[process->runtime]->forget)
		known[process->runtime]->forget(process->data);
	free(process);
}

static void forget_before(struct runtimes *self, u64 time)
{
	vec_keep_if(process, &self->ended, (*process)->ended_at >= time || (forget(self, *process), false));
}

void runtimes__synced(struct runtimes *self)
{
	if (!self || !self->host.has_begun)
		return;
	hold_lock(&self->lock);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (known[i]->passed)
			known[i]->passed(self->states[i], self->rounds[0]);
	}
	forget_before(self, self->rounds[0]);
}

void runtimes__delete(struct runtimes *self)
{
	if (!self)
		return;
	hashmap_for_each(entry, &self->processes) {
		for (struct runtime_process *process = entry->value.pointer; process; process = process->earlier)
			end_process(self, process, process->began_at);
	}
	forget_before(self, UINT64_MAX);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (self->states[i])
			known[i]->stop(self->states[i]);
	}
	relay__delete(self->host.relay);
	for (size_t i = 0; i < ARRAY_SIZE(self->chains); i++)
		vec_free(&self->chains[i]);
	hashmap__free(&self->processes);
	hashmap__free(&self->files);
	vec_free(&self->ended);
	outbuf__free(&self->made);
	interner__free(&self->host.said);
	pthread_mutex_destroy(&self->host.lock);
	pthread_mutex_destroy(&self->lock);
	free(self);
}
