#include "util/record/writer.h"

#include <errno.h>

#include "util/base/signals.h"
#include "util/base/threads.h"
#include "util/perf-data/output.h"
#include "util/perf-data/writer.h"
#include "util/record/binaries.h"
#include "util/record/feeder.h"
#include "util/record/heap-blocks.h"
#include "util/record/heap-samples.h"
#include "util/record/lock-waits.h"
#include "util/record/pieces.h"
#include "util/record/restate.h"
#include "util/record/rewrite.h"
#include "util/record/run-delays.h"
#include "util/record/runtimes.h"
#include "util/record/sieve.h"
#include "util/record/waits.h"
#include "util/runtime/jit/watch.h"
#include "util/session/session.h"

/* With two rounds held for ordering, a kill loses well under half a second. */
#define FLUSH_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define FLUSH_SIZE (1 * MIB)

/* Unwinding takes a few microseconds, so one thread keeps up with the samples of many CPUs. */
#define CPUS_PER_THREAD 8

/* A flight recorder's task and map records wait in memory for the samples, up to this much. */
#define FLIGHT_QUEUE_SIZE (32 * MIB)

/* What a worker says of the record that follows it in the batch's text. */
struct record_note {
	const struct evsel *evsel;
	u64 time;
	s32 tid;
	bool is_raw_dump, has_runtime;
	struct stack_verdict verdict;
};

struct record_writer {
	struct record_writer_options options;
	struct header *header;
	struct backlog *backlog;
	pthread_t thread;

	struct dsos dsos;
	struct session *session;
	struct binaries binaries;
	struct jit_watch *jits;
	struct dso_hits *hits; /* for each worker */
	struct waits waits;
	struct heap_blocks heap;
	struct lock_waits *locks;

	struct output output;
	struct writer *writer;
	struct pieces pieces;
	u64 last_flush_ns;
	u64 round_time; /* of the newest sample at the last FINISHED_ROUND */

	struct record_totals totals;
	bool has_news; /* the file holds more than what was restated */
	bool stop_wanted, failed;
	struct error error;
};

bool record_writer__wants_to_stop(const struct record_writer *self)
{
	return __atomic_load_n(&self->stop_wanted, __ATOMIC_RELAXED);
}

static void check(struct record_writer *self, int result)
{
	self->failed |= result;
	if (self->failed || self->totals.full)
		__atomic_store_n(&self->stop_wanted, true, __ATOMIC_RELAXED);
}

static struct dso *identify_mapping(void *context, const struct mapping *mapping, u64 time,
                                    struct dso_identity *identity)
{
	struct record_writer *self = context;

	jit_watch__mapping(self->jits, mapping, identity, time);
	return binaries__dso(&self->binaries, identity);
}

static void observe_record(void *context, const struct record *record, u64 time)
{
	jit_watch__task(((struct record_writer *)context)->jits, record, time);
}

static struct stack_verdict put_sample(const struct record_writer *self, struct worker *worker,
                                       const struct event *event, const struct sample *sample)
{
	struct dso_hits *hits = &self->hits[worker->index];
	struct resolver *resolver = worker->resolver;
	const struct task_view *task = event->task;
	struct outbuf *out = worker->out;

	dso_hits__add_sample(hits, task, sample);
	if (!(event->evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) || !sample->user_regs.abi) {
		const struct call_chain chain = resolver__chain(resolver, task, event->evsel, sample);

		put_plain_sample(event->record, sample, &resolver->maps, &task->maps, out);
		if (sample->user_regs.abi && self->options.unwind)
			dso_hits__add_address(hits, &task->maps,
			                      clear_user_registers(resolver__unwinder(resolver), task, sample,
			                                           (u8 *)out->data + out->size - event->record->size));
		return call_chain__judge(&chain, resolver, task);
	}
	if (!self->options.unwind) {
		put_raw_sample(event->record, sample, out);
		return (struct stack_verdict){ 0 };
	}

	const struct unwound_stack stack = task->has_runtime
	                                           ? runtimes__unwind(self->options.runtimes, worker, task, sample)
	                                           : unwinder__walk(resolver__unwinder(resolver), task, sample);

	for (u32 i = 0; i < stack.length; i++)
		dso_hits__add_address(hits, &task->maps, stack.entries[i].ip);
	put_unwound_sample(event->record, sample, &stack, out);
	return unwound_stack__judge(&stack, resolver, task);
}

/* Workers run this, side by side. */
static void note_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct record_writer *self = context;
	const size_t start = worker->out->size;
	struct record_note note = { event->evsel, sample->time, sample->tid, .has_runtime = event->task->has_runtime,
		                    .is_raw_dump = !self->options.unwind && sample->user_regs.abi &&
		                                   (event->evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) };

	/* The idle task waits for nothing, and a thread's last switch is for good. */
	if (event->evsel == self->waits.evsel && (sample->tid <= 0 || event->has_exited))
		return;
	if (heap_blocks__own(&self->heap, event->evsel) && !heap_hit__is_genuine(sample))
		return;
	outbuf__put(worker->out, &note, sizeof(note));
	if (event->evsel == self->heap.live)
		outbuf__put(worker->out, event->record, event->record->size);
	else
		note.verdict = put_sample(self, worker, event, sample);
	if (event->evsel == self->heap.allocated)
		heap_hit__complete(event, sample, self->options.heap_library, worker->out, start + sizeof(note));
	memcpy(worker->out->data + start, &note, sizeof(note));
	if (self->locks && lock_waits__owns(self->locks, event->evsel))
		lock_waits__prepare(self->locks, worker, event, start + sizeof(note));
}

static void note_record(UNUSED void *context, struct worker *worker, const struct event *event,
                        UNUSED const struct sample *sample)
{
	outbuf__put(worker->out, &(struct record_note){ .evsel = event->evsel }, sizeof(struct record_note));
	outbuf__put(worker->out, event->record, event->record->size);
}

/* At the end of a round, readers release all that is older than the round before. A held wait must not be. */
static void flush(struct record_writer *self)
{
	const bool ends_round = waits__oldest_held(&self->waits) >= self->round_time;

	if (!self->failed && writer__records(self->writer)->size) {
		/* With a second end of the round, a reader passes all of it on. */
		if (self->options.unbuffered && !self->waits.evsel)
			record__end(writer__records(self->writer),
			            record__begin(writer__records(self->writer), RECORD_FINISHED_ROUND, 0));
		check(self, writer__flush(self->writer, ends_round, &self->error));
		self->round_time = ends_round ? self->totals.last_time : self->round_time;
	}
	self->last_flush_ns = monotonic_ns();
}

/* Compressed records count only once they are written. */
static u64 file_size(struct record_writer *self)
{
	return writer__file_size(self->writer) +
	       (self->options.compression_level ? 0 : writer__records(self->writer)->size);
}

static void after_record(struct record_writer *self)
{
	self->has_news = true;
	if (writer__records(self->writer)->size >= FLUSH_SIZE)
		flush(self);
	if (self->options.max_size && self->totals.finished_bytes + file_size(self) >= self->options.max_size) {
		self->totals.full = true;
		check(self, 0);
	}
}

static void sift(struct record_writer *self, const struct record_note *note, const struct record *record)
{
	if (self->options.sift)
		self->options.sift(self->options.sift_context,
		                   &(struct sifted_record){ self->session, note->evsel, record, note->verdict,
		                                            writer__records(self->writer), &self->totals });
}

static void write_sample(struct record_writer *self, const struct record_note *note, const struct record *record)
{
	self->totals.raw_dumps += note->is_raw_dump;
	if (note->evsel == self->waits.evsel) {
		struct held_sample *held = waits__begin(&self->waits, note->tid, note->time);

		outbuf__put(&held->record, record, record->size);
		held->verdict = note->verdict;
		return;
	}
	if (heap_blocks__own(&self->heap, note->evsel)) {
		heap_blocks__add(&self->heap, note->evsel, record, note->verdict);
	} else if (self->locks && lock_waits__owns(self->locks, note->evsel)) {
		lock_waits__take(self->locks, note->evsel, record, note->verdict, writer__records(self->writer));
	} else if (!self->options.sift) {
		outbuf__put(writer__records(self->writer), record, record->size);
		record_totals__add_sample(&self->totals, note->time, note->verdict, note->evsel);
	}
	after_record(self);
}

static void write_record(struct record_writer *self, const struct record_note *note, const struct record *record)
{
	struct outbuf *out = writer__records(self->writer);
	const size_t size = out->size;
	struct sample trailer;

	const bool is_stored = !self->waits.evsel || record->type != RECORD_DELAY_NOTE;

	if (self->locks)
		lock_waits__follow(self->locks, record, out);
	if (is_stored && self->heap.live)
		heap_blocks__follow(&self->heap, note->evsel, record);
	else if (is_stored)
		outbuf__put(out, record, record->size);
	if (self->waits.evsel) {
		sample__parse_trailer(&trailer, note->evsel ?: evlist__at(&self->header->evlist, 0), record);
		waits__follow(&self->waits, record, &trailer);
	}
	if (out->size > size)
		after_record(self);
}

static int take_notes(void *context, struct outbuf *text, UNUSED struct error *err)
{
	struct record_writer *self = context;
	struct record_note note;

	for (size_t at = 0; at < text->size && !self->failed && !self->totals.full;) {
		const struct record *record = (const struct record *)(text->data + at + sizeof(note));

		memcpy(&note, text->data + at, sizeof(note));
		if (note.has_runtime)
			runtimes__put_new_functions(self->options.runtimes, note.evsel, record,
			                            writer__records(self->writer));
		sift(self, &note, record);
		(record->type == PERF_RECORD_SAMPLE ? write_sample : write_record)(self, &note, record);
		at += sizeof(note) + record->size;
	}
	return 0;
}

static bool is_out_of_space(const struct error *err)
{
	return err->code == ENOSPC || err->code == EDQUOT || err->code == EFBIG;
}

static int begin_file(struct record_writer *self, struct error *err)
{
	if (output__create(&self->output, self->options.path, err))
		return -1;
	if (self->output.pipe && self->options.splits)
		return error__set(err, "--switch-output needs a file, not a pipe.");

	const struct writer_options options = { .pipe = self->output.pipe,
		                                .compression_level = self->options.compression_level };

	self->writer = writer__new(self->output.fd, &options, &self->header->evlist, &self->header->features, err);
	self->waits.out = self->heap.out = self->writer ? writer__records(self->writer) : NULL;
	self->totals.first_time = self->totals.last_time = 0;
	self->has_news = false;
	runtimes__begin_file(self->options.runtimes);
	return self->writer ? 0 : -1;
}

static int end_file(struct record_writer *self, struct error *err)
{
	const struct record_writer_options *options = &self->options;
	auto_free struct features *late = xcalloc(1, sizeof(*late));

	heap_blocks__end_file(&self->heap);
	sift(self, &(struct record_note){ 0 }, NULL);

	/* Filling the cache takes time, and a kill meanwhile must not cost samples. */
	if (writer__flush(self->writer, true, err))
		return -1;

	/* Which binaries a raw dump passes through is not known, so all are kept. */
	binaries__describe(&self->binaries, options->all_build_ids || self->totals.raw_dumps, !options->no_build_ids,
	                   !options->no_cache, late);
	if (self->output.pipe) {
		features__free(late);
	} else {
		const u64 times[] = { self->totals.first_time, self->totals.last_time };

		outbuf__put(features__set(late, FEATURE_SAMPLE_TIMES), times, sizeof(times));
	}
	jit_watch__describe(self->jits, late);

	const int result = writer__finish(self->writer, late, err);

	features__free(late);
	self->totals.finished_bytes += writer__file_size(self->writer);
	self->totals.record_bytes += writer__record_bytes(self->writer);
	return result || !options->splits ? result : pieces__add(&self->pieces, &self->output, options->max_files, err);
}

static int switch_files(struct record_writer *self, struct error *err)
{
	if (end_file(self, err))
		return -1;
	writer__delete(self->writer);
	self->writer = NULL;
	output__close(&self->output);
	if (begin_file(self, err) || output__publish(&self->output, err))
		return -1;
	restate_machine(&self->session->machine, &self->header->evlist, writer__records(self->writer));
	return 0;
}

static void handle(struct record_writer *self, struct block *block)
{
	const struct record_writer_options *options = &self->options;

	runtimes__see_block(options->runtimes, block);
	feeder__feed(&(struct feeder){ self->session, &self->binaries, options->keep_data_maps }, block);
	if (block->end == BLOCK_CONTINUES)
		return;
	if (!options->flight_recorder)
		session__end_round(self->session);
	check(self, session__sync(self->session, block->end != BLOCK_ENDS_ROUND, &self->error));
	runtimes__synced(options->runtimes);
	for (int i = 0; i < self->session->threads; i++)
		dso_hits__merge(&self->binaries.hits, &self->hits[i], &self->dsos);
	jit_watch__poll(self->jits, block->newest_time);
	if (self->failed)
		return;
	if (self->locks && block->end != BLOCK_ENDS_ROUND)
		lock_waits__end_file(self->locks, block->wall_time_ns, writer__records(self->writer));
	if (block->end == BLOCK_ENDS_RECORDING)
		check(self, end_file(self, &self->error));
	else if (block->end == BLOCK_ENDS_FILE ||
	         (options->split_size && self->has_news && file_size(self) >= options->split_size))
		check(self, switch_files(self, &self->error));
	else if (options->unbuffered || monotonic_ns() - self->last_flush_ns >= FLUSH_INTERVAL_NS)
		flush(self);
}

static void *run(void *argument)
{
	struct record_writer *self = argument;

	pthread_setname_np(pthread_self(), WRITER_THREAD_NAME);
	for (bool last = false; !last;) {
		struct block *block = backlog__take(self->backlog);

		last = block->end == BLOCK_ENDS_RECORDING;
		if (!self->failed)
			handle(self, block);
		block__delete(block);
	}

	/* What was written still needs its binaries, and the cache may lie on another disk. */
	if (self->failed && !self->options.no_build_ids && !self->options.no_cache) {
		auto_free struct features *unused = xcalloc(1, sizeof(*unused));

		binaries__describe(&self->binaries, self->totals.raw_dumps, true, true, unused);
		features__free(unused);
	}
	return NULL;
}

static int count_threads(const struct record_writer_options *options, const struct evlist *evlist, size_t cpus)
{
	const bool unwinds = options->unwind && (evlist__sample_types(evlist) & PERF_SAMPLE_STACK_USER);

	return unwinds ? (int)MIN(2 + cpus / CPUS_PER_THREAD, (size_t)MAX_WORKERS) : 1;
}

struct record_writer *record_writer__new(const struct record_writer_options *options, struct header *header,
                                         struct backlog *backlog, struct error *err)
{
	const struct session_options session_options = {
		.jobs = count_threads(options, &header->evlist, backlog->capture->cpus.count),
		.queue_size = options->flight_recorder ? FLIGHT_QUEUE_SIZE : 0,
		.resolver.stacks.is_running = true,
	};
	const struct perf_event_attr *first = &evlist__at(&header->evlist, 0)->attr;
	struct record_writer *self = xcalloc(1, sizeof(*self));

	self->options = *options;
	self->header = header;
	self->backlog = backlog;
	self->waits.evsel = evlist__off_cpu(&header->evlist);
	self->waits.totals = &self->totals;
	heap_blocks__init(&self->heap, &header->evlist, &self->totals);
	evlist_for_each(evsel, &header->evlist) {
		if (options->unwind && !evsel->attr.sample_regs_intr)
			evsel__mark_memory_free(evsel);
	}
	self->dsos.options = (struct symbol_options){ .buildid_dir = options->buildid_dir };
	self->binaries.dsos = &self->dsos;
	self->dsos.options.jit_watch = self->jits = jit_watch__new(first->use_clockid ? first->clockid : -1);
	self->session = session__new(header, &session_options, &self->dsos);
	self->hits = xcalloc((size_t)self->session->threads, sizeof(*self->hits));
	self->locks = lock_waits__new(self->session, &self->totals);
	runtimes__join(options->runtimes, self->session, false, strcmp(options->path, "-") != 0);
	self->session->machine.identify_mapping = identify_mapping;
	self->session->machine.pools_generated_code = true;
	self->session->machine.context = self;
	session__start(self->session, &(struct consumer){ .context = self,
	                                                  .sample = note_sample,
	                                                  .record = note_record,
	                                                  .observe = observe_record,
	                                                  .take_text = take_notes,
	                                                  .verbatim = true });
	if (!begin_file(self, err))
		return self;
	if (self->output.fd >= 0 && is_out_of_space(err))
		error__append(err, ". Free some space, or choose another place with -o.");
	record_writer__delete(self);
	return NULL;
}

int record_writer__start(struct record_writer *self, struct error *err)
{
	if (output__publish(&self->output, err))
		return -1;
	signals__survive_truncated_maps();
	errno = start_thread(&self->thread, run, self);
	return errno ? error__errno(err, "cannot start a thread") : 0;
}

int record_writer__finish(struct record_writer *self, struct error *err)
{
	pthread_join(self->thread, NULL);
	if (!self->failed) {
		auto_free char *path = self->options.splits ? xasprintf("%s.<timestamp>", self->options.path)
		                                            : output__current_path(&self->output);

		print_record_summary(&self->totals, &self->options, self->session, path);
		heap_blocks__print_summary(&self->heap);
		return 0;
	}
	*err = self->error;
	if (!self->output.pipe)
		error__append(err, ".\nWhat was written until then can be read.%s",
		              is_out_of_space(err) ? " Free some space, or use -o, -z or --max-size." : "");
	return -1;
}

void record_writer__delete(struct record_writer *self)
{
	if (!self)
		return;
	const int threads = self->session->threads;

	session__delete(self->session);
	for (int i = 0; i < threads; i++)
		dso_hits__free(&self->hits[i]);
	free(self->hits);
	waits__free(&self->waits);
	heap_blocks__free(&self->heap);
	lock_waits__delete(self->locks);
	stack_quality__free(&self->totals.quality);
	jit_watch__delete(self->jits);
	binaries__free(&self->binaries);
	dsos__free(&self->dsos);
	writer__delete(self->writer);
	output__close(&self->output);
	string_vec__free(&self->pieces.kept);
	free(self);
}
