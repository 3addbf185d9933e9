#include "util/record/scribe.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/signals.h"
#include "util/base/statistics.h"
#include "util/base/workers.h"
#include "util/data/output.h"
#include "util/data/writer.h"
#include "util/record/binaries.h"
#include "util/record/jit-watch.h"
#include "util/record/pieces.h"
#include "util/record/restate.h"
#include "util/record/rewrite.h"
#include "util/record/waits.h"
#include "util/resolve/quality.h"
#include "util/session/session.h"

/* With two rounds held for ordering, a kill loses well under half a second. */
#define FLUSH_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define FLUSH_SIZE (1 * MIB)

/* From this far behind, dumps are stored as they are, to be unwound by whoever reads them. */
#define TOO_FAR_BEHIND (96 * MIB)

/* A flight recorder's task and map records wait in memory for the samples, up to this much. */
#define FLIGHT_QUEUE_SIZE (32 * MIB)

struct scribe {
	struct scribe_options options;
	struct header *header;
	struct backlog *backlog;
	pthread_t thread;

	struct dsos dsos;
	struct session *session;
	struct binaries binaries;
	struct jit_watch *jits;
	struct unwinder *unwinder;
	struct waits waits;

	struct output output;
	struct writer *writer;
	struct pieces pieces;
	u64 last_flush_ns, first_time, last_time;

	u64 samples, finished_bytes, record_bytes;
	u64 not_walked; /* samples whose dumps are left to the reader */
	struct stack_quality quality;
	bool has_news; /* the file holds more than what was restated */
	bool stop_wanted, failed, full;
	struct error error;
};

bool scribe__wants_to_stop(const struct scribe *scribe)
{
	return __atomic_load_n(&scribe->stop_wanted, __ATOMIC_RELAXED);
}

static void check(struct scribe *scribe, int result)
{
	scribe->failed |= result;
	if (scribe->failed || scribe->full)
		__atomic_store_n(&scribe->stop_wanted, true, __ATOMIC_RELAXED);
}

static struct dso *identify_mapping(void *context, const struct mapping *mapping, u64 time,
                                    struct dso_identity *identity)
{
	struct scribe *scribe = context;

	jit_watch__mapping(scribe->jits, mapping, identity, time);
	return binaries__dso(&scribe->binaries, identity);
}

static void mark_chain(struct scribe *scribe, const struct task_view *task, const unaligned_u64 *ips, size_t length)
{
	const struct maps *maps = &task->kernel_maps;

	for (size_t i = 0; i < length; i++) {
		if (is_context_marker(ips[i]))
			maps = ips[i] == (u64)PERF_CONTEXT_KERNEL ? &task->kernel_maps : &task->maps;
		else
			binaries__mark(&scribe->binaries, maps, ips[i]);
	}
}

static void mark_either(struct scribe *scribe, const struct task_view *task, u64 address)
{
	binaries__mark(&scribe->binaries, (s64)address < 0 ? &task->kernel_maps : &task->maps, address);
}

static void mark_hits(struct scribe *scribe, const struct task_view *task, const struct sample *sample)
{
	binaries__mark(&scribe->binaries, sample->cpumode == PERF_RECORD_MISC_KERNEL ? &task->kernel_maps : &task->maps,
	               sample->ip);
	mark_chain(scribe, task, sample->chain, sample->chain_length);
	for (u32 i = 0; i < sample->branch_count; i++) {
		mark_either(scribe, task, sample->branches[i].from);
		mark_either(scribe, task, sample->branches[i].to);
	}
}

static void put_sample_with_dump(struct scribe *scribe, const struct event *event, const struct sample *sample,
                                 struct outbuf *out)
{
	if (scribe->options.unwind && backlog__bytes(scribe->backlog) < TOO_FAR_BEHIND) {
		const struct unwound_stack stack = unwinder__walk(scribe->unwinder, event->task, sample);

		mark_chain(scribe, event->task, stack.ips, stack.length);
		scribe->quality.whole += stack.end == UNWIND_WHOLE;
		scribe->quality.cut += stack.end != UNWIND_WHOLE;
		if (stack.end != UNWIND_NO_INFO) {
			put_unwound_sample(event->record, sample, &stack, out);
			return;
		}
	} else {
		scribe->not_walked++;
	}
	put_raw_sample(event->record, sample, out);
}

static void flush(struct scribe *scribe)
{
	if (!scribe->failed && writer__records(scribe->writer)->size)
		check(scribe, writer__flush(scribe->writer, true, &scribe->error));
	scribe->last_flush_ns = monotonic_ns();
}

/* Compressed records count only once they are written. */
static u64 file_size(struct scribe *scribe)
{
	return writer__file_size(scribe->writer) +
	       (scribe->options.compression_level ? 0 : writer__records(scribe->writer)->size);
}

static void after_record(struct scribe *scribe)
{
	scribe->has_news = true;
	if (writer__records(scribe->writer)->size >= FLUSH_SIZE)
		flush(scribe);
	if (scribe->options.max_size && scribe->finished_bytes + file_size(scribe) >= scribe->options.max_size) {
		scribe->full = true;
		check(scribe, 0);
	}
}

static void count_samples(struct scribe *scribe, u64 count, u64 time)
{
	if (!count)
		return;
	scribe->samples += count;
	scribe->first_time = scribe->first_time ? MIN(scribe->first_time, time) : time;
	scribe->last_time = MAX(scribe->last_time, time);
}

static void write_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct scribe *scribe = context;

	if (scribe->failed || scribe->full)
		return;

	const bool begins_wait = event->evsel == scribe->waits.evsel;
	struct outbuf *out = begins_wait ? waits__begin(&scribe->waits, &scribe->session->machine, sample)
	                                 : writer__records(scribe->writer);

	if (!out)
		return;

	const struct stack_quality before = scribe->quality;

	mark_hits(scribe, event->task, sample);
	if ((event->evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) && sample->user_regs.abi) {
		put_sample_with_dump(scribe, event, sample, out);
	} else {
		outbuf__put(out, event->record, event->record->size);
		if (sample->chain) {
			const struct call_chain chain =
				resolver__chain(worker->resolver, event->task, event->evsel, sample);

			stack_quality__count(&scribe->quality, worker->resolver, event->task, &chain);
		}
	}

	/* It may turn out to be no wait, and the summary must not count more stacks than samples. */
	if (begins_wait)
		scribe->quality = before;
	count_samples(scribe, !begins_wait, sample->time);
	after_record(scribe);
}

static void write_record(void *context, UNUSED struct worker *worker, const struct event *event,
                         const struct sample *sample)
{
	struct scribe *scribe = context;

	jit_watch__task(scribe->jits, event->record, sample->time);
	if (scribe->failed || scribe->full)
		return;
	outbuf__put(writer__records(scribe->writer), event->record, event->record->size);
	if (scribe->waits.evsel)
		count_samples(scribe,
		              waits__follow(&scribe->waits, event->record, sample, writer__records(scribe->writer)),
		              sample->time);
	after_record(scribe);
}

static bool is_out_of_space(const struct error *err)
{
	return err->code == ENOSPC || err->code == EDQUOT || err->code == EFBIG;
}

static int begin_file(struct scribe *scribe, struct error *err)
{
	if (output__create(&scribe->output, scribe->options.path, err))
		return -1;
	if (scribe->output.pipe && scribe->options.splits)
		return error__set(err, "--switch-output needs a file, not a pipe.");

	const struct writer_options options = { .pipe = scribe->output.pipe,
		                                .compression_level = scribe->options.compression_level };

	scribe->writer =
		writer__new(scribe->output.fd, &options, &scribe->header->evlist, &scribe->header->features, err);
	scribe->first_time = scribe->last_time = 0;
	scribe->has_news = false;
	return scribe->writer ? 0 : -1;
}

static int end_file(struct scribe *scribe, struct error *err)
{
	const struct scribe_options *options = &scribe->options;
	auto_free struct features *late = xcalloc(1, sizeof(*late));

	/* Filling the cache takes time, and a kill meanwhile must not cost samples. */
	if (writer__flush(scribe->writer, true, err))
		return -1;

	/* Which binaries a raw dump passes through is not known, so all are kept. */
	binaries__describe(&scribe->binaries, options->all_build_ids || scribe->not_walked, !options->no_build_ids,
	                   !options->no_cache, late);
	if (scribe->output.pipe) {
		features__free(late);
	} else {
		const u64 times[] = { scribe->first_time, scribe->last_time };

		outbuf__put(features__set(late, FEATURE_SAMPLE_TIMES), times, sizeof(times));
	}
	jit_watch__describe(scribe->jits, late);

	const int result = writer__finish(scribe->writer, late, err);

	features__free(late);
	scribe->finished_bytes += writer__file_size(scribe->writer);
	scribe->record_bytes += writer__record_bytes(scribe->writer);
	return result || !options->splits ? result
	                                  : pieces__add(&scribe->pieces, options->path, options->max_files, err);
}

static int switch_files(struct scribe *scribe, struct error *err)
{
	if (end_file(scribe, err))
		return -1;
	writer__delete(scribe->writer);
	scribe->writer = NULL;
	output__close(&scribe->output);
	if (begin_file(scribe, err) || output__publish(&scribe->output, err))
		return -1;

	const struct synthesizer synthesizer = { .layout = evlist__at(&scribe->header->evlist, 0),
		                                 .out = writer__records(scribe->writer) };

	restate_machine(&scribe->session->machine, &synthesizer);
	return 0;
}

/* Unwinding asks for the data maps of files. Those of a program's heap come with them, in great numbers. */
static bool is_heap_noise(const struct mapping *mapping)
{
	return !(mapping->prot & PROT_EXEC) && !mapping->inode && !mapping->build_id.size;
}

/* A time of day by which the record had been written, or zero for one that has no time. */
static u64 latest_wall_time(const struct scribe *scribe, const struct block *block, const struct record *record)
{
	const struct evsel *evsel = evlist__owner(&scribe->header->evlist, record);

	if (!evsel || !evsel->time_offset)
		return 0;

	const u64 time = load_u64((const u8 *)record + record->size - evsel->trailer_time_offset);

	return time ? block->wall_time_ns - (MAX(block->newest_time, time) - time) : 0;
}

static void feed_with_note(struct scribe *scribe, const struct record *record, const struct mapping *mapping)
{
	struct outbuf noted = { 0 };

	put_noted_mapping(record, mapping, &noted);

	struct chunk *chunk = chunk__new(noted.size);

	session__feed(scribe->session, memcpy(chunk->bytes, noted.data, noted.size), chunk);
	chunk__put(chunk);
	outbuf__free(&noted);
}

/* Files are opened before their records are ordered, which takes a round, or in a flight recorder until its dump. */
static void feed_mapping(struct scribe *scribe, const struct block *block, const struct record *record)
{
	struct dso_identity identity;
	struct mapping mapping;

	record__read_mapping(record, &mapping);
	if (!scribe->options.keep_data_maps && is_heap_noise(&mapping))
		return;
	if ((mapping.prot & PROT_EXEC) &&
	    identities__of_mapping(&scribe->session->machine.identities, &mapping, &identity) &&
	    identity.kind == DSO_FILE)
		binaries__take_hold(&scribe->binaries, &mapping, &identity, latest_wall_time(scribe, block, record));
	if (mapping.contents_id.size)
		feed_with_note(scribe, record, &mapping);
	else
		session__feed(scribe->session, record, block->chunk);
}

/* An exit must stay behind its task's samples, because upstream forgets the task there. */
static void feed_selected(struct scribe *scribe, const struct block *block, bool samples_and_exits, bool others)
{
	for (size_t at = 0; at < block->size;) {
		const struct record *record = (const struct record *)(block->chunk->bytes + at);

		at += record->size;
		if (!(record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_EXIT ? samples_and_exits
		                                                                             : others))
			continue;
		if (record->type == PERF_RECORD_MMAP2)
			feed_mapping(scribe, block, record);
		else
			session__feed(scribe->session, record, block->chunk);
	}
}

/* Without times nothing orders the rings, and a task that moved to an earlier CPU would be sampled before its maps. */
static void feed(struct scribe *scribe, const struct block *block)
{
	const bool timed = evlist__sample_types(&scribe->header->evlist) & PERF_SAMPLE_TIME;

	feed_selected(scribe, block, timed, true);
	if (!timed)
		feed_selected(scribe, block, true, false);
}

/* The threads that are still blocked have been so until the block was drained. */
static void cut_waits(struct scribe *scribe, const struct block *block)
{
	const u64 age = clock_ns(CLOCK_REALTIME) - block->wall_time_ns;
	const u64 time = MAX(clock_ns(scribe->waits.evsel->attr.clockid) - age, block->newest_time);

	count_samples(scribe, waits__cut(&scribe->waits, time, writer__records(scribe->writer)), time);
}

static void handle(struct scribe *scribe, const struct block *block)
{
	const struct scribe_options *options = &scribe->options;

	feed(scribe, block);
	if (block->end == BLOCK_CONTINUES)
		return;
	if (!options->flight_recorder)
		session__end_round(scribe->session);
	check(scribe, session__sync(scribe->session, block->end != BLOCK_ENDS_ROUND, &scribe->error));
	jit_watch__poll(scribe->jits, block->newest_time);
	if (scribe->failed)
		return;
	if (scribe->waits.evsel && block->end != BLOCK_ENDS_ROUND && !scribe->full)
		cut_waits(scribe, block);
	if (block->end == BLOCK_ENDS_RECORDING)
		check(scribe, end_file(scribe, &scribe->error));
	else if (block->end == BLOCK_ENDS_FILE ||
	         (options->split_size && scribe->has_news && file_size(scribe) >= options->split_size))
		check(scribe, switch_files(scribe, &scribe->error));
	else if (monotonic_ns() - scribe->last_flush_ns >= FLUSH_INTERVAL_NS)
		flush(scribe);
}

static void *run(void *argument)
{
	struct scribe *scribe = argument;

	pthread_setname_np(pthread_self(), SCRIBE_THREAD_NAME);
	for (bool last = false; !last;) {
		struct block *block = backlog__take(scribe->backlog);

		last = block->end == BLOCK_ENDS_RECORDING;
		if (!scribe->failed)
			handle(scribe, block);
		block__delete(block);
	}

	/* What was written still needs its binaries, and the cache may lie on another disk. */
	if (scribe->failed && !scribe->options.no_build_ids && !scribe->options.no_cache) {
		auto_free struct features *unused = xcalloc(1, sizeof(*unused));

		binaries__describe(&scribe->binaries, scribe->not_walked, true, true, unused);
		features__free(unused);
	}
	return NULL;
}

struct scribe *scribe__new(const struct scribe_options *options, struct header *header, struct backlog *backlog,
                           struct error *err)
{
	const struct session_options session_options = { .jobs = 1,
		                                         .queue_size =
		                                                 options->flight_recorder ? FLIGHT_QUEUE_SIZE : 0 };
	const struct perf_event_attr *first = &evlist__at(&header->evlist, 0)->attr;
	struct scribe *scribe = xcalloc(1, sizeof(*scribe));

	scribe->options = *options;
	scribe->header = header;
	scribe->backlog = backlog;
	scribe->waits.evsel = evlist__off_cpu(&header->evlist);
	scribe->dsos.options = (struct symbol_options){ .buildid_dir = options->buildid_dir };
	scribe->binaries.dsos = &scribe->dsos;
	scribe->jits = jit_watch__new(first->use_clockid ? first->clockid : -1);
	scribe->unwinder = unwinder__new(NULL, UNWINDER_BUILT_IN);
	scribe->session = session__new(header, &session_options, &scribe->dsos);
	scribe->session->machine.identify_mapping = identify_mapping;
	scribe->session->machine.pools_generated_code = true;
	scribe->session->machine.context = scribe;
	session__start(scribe->session, &(struct consumer){ .context = scribe,
	                                                    .sample = write_sample,
	                                                    .record = write_record,
	                                                    .ordered = true,
	                                                    .verbatim = true });
	if (!begin_file(scribe, err))
		return scribe;
	if (scribe->output.fd >= 0 && is_out_of_space(err))
		error__append(err, ". Free some space, or choose another place with -o.");
	scribe__delete(scribe);
	return NULL;
}

int scribe__start(struct scribe *scribe, struct error *err)
{
	if (output__publish(&scribe->output, err))
		return -1;
	signals__survive_truncated_maps();
	errno = start_thread(&scribe->thread, run, scribe);
	return errno ? error__errno(err, "cannot start a thread") : 0;
}

static void print_summary(const struct scribe *scribe)
{
	const u64 lost = session__lost_samples(scribe->session);
	struct outbuf text = { 0 };

	if (scribe->full)
		outbuf__printf(&text, "[ perf record: perf size limit reached (%" PRIu64 " KB), stopping session ]\n",
		               scribe->options.max_size / KIB);
	outbuf__printf(&text, "[ perf record: Captured and wrote %.3f MB %s%s (%" PRIu64 " samples)",
	               (double)scribe->finished_bytes / MIB, scribe->options.path,
	               scribe->options.splits ? ".<timestamp>" : "", scribe->samples);
	if (scribe->options.compression_level)
		outbuf__printf(&text, ", compressed (original %.3f MB, ratio is %.3f)",
		               (double)scribe->record_bytes / MIB,
		               (double)scribe->record_bytes / (double)scribe->finished_bytes);
	outbuf__puts(&text, " ]\n");

	/* With --no-unwind only the few samples without a dump were judged. */
	if (scribe->options.unwind || !scribe->not_walked)
		stack_quality__advise(&scribe->quality, "", &text);
	if (scribe->options.unwind && scribe->not_walked)
		outbuf__printf(&text,
		               "%" PRIu64 " samples keep their stack copies, to be unwound when they are read.\n",
		               scribe->not_walked);
	text.size--;
	pr_info("%s", outbuf__string(&text));
	outbuf__free(&text);
	if (lost)
		pr_warning(
			"the kernel lost %" PRIu64
			" samples (%.2f%%), because the rings were full. Use a larger -m, a lower -F or a faster disk.",
			lost, percent_of(lost, lost + scribe->samples));
}

int scribe__finish(struct scribe *scribe, struct error *err)
{
	pthread_join(scribe->thread, NULL);
	if (!scribe->failed) {
		print_summary(scribe);
		return 0;
	}
	*err = scribe->error;
	if (!scribe->output.pipe)
		error__append(err, ".\nWhat was written until then can be read.%s",
		              is_out_of_space(err) ? " Free some space, or use -o, -z or --max-size." : "");
	return -1;
}

void scribe__delete(struct scribe *scribe)
{
	if (!scribe)
		return;
	session__delete(scribe->session);
	waits__free(&scribe->waits);
	unwinder__delete(scribe->unwinder);
	jit_watch__delete(scribe->jits);
	binaries__free(&scribe->binaries);
	dsos__free(&scribe->dsos);
	writer__delete(scribe->writer);
	output__close(&scribe->output);
	string_vec__free(&scribe->pieces.kept);
	free(scribe);
}
