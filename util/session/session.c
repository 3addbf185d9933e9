#include "util/session/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/session/pipeline.h"

/* A small record keeps its whole chunk, so the queue's own limit does not bound the memory. */
#define MOST_BYTES_AROUND_QUEUE (512 * MIB)

#define RECORDS_PER_PROGRESS_UPDATE 8192

static void load_tracepoints(struct session *session)
{
	struct error err;

	if (session->tried_tracepoints || !features__has(&session->header->features, FEATURE_TRACING_DATA))
		return;
	session->tried_tracepoints = true;
	session->tracepoints = tracepoints__new(header__feature(session->header, FEATURE_TRACING_DATA),
	                                        session->options.only_printed, &err);
	if (!session->tracepoints)
		pr_warning("%s: %s", session->name, err.text);
	evlist_for_each(evsel, &session->header->evlist) {
		const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

		if (tracepoint && evsel->has_made_up_name)
			evsel__set_name(evsel, xstrdup(tracepoint__name(tracepoint)));
	}
}

static struct session *create(const char *name, struct header *header, const struct session_options *options,
                              struct dsos *dsos)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->name = xstrdup(name);
	session->options = *options;
	session->header = header;
	session->threads = workers__count(options->jobs);
	machine__init(&session->machine, dsos, header);
	load_tracepoints(session);
	return session;
}

struct session *session__new(struct header *header, const struct session_options *options, struct dsos *dsos)
{
	return create("the recording", header, options, dsos);
}

static bool stdin_is_pipe(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);
}

/* Scripts and CI jobs often run with an empty pipe on stdin, which is no reason to ignore perf.data. */
static const char *default_input(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	if (!stdin_is_pipe())
		return DEFAULT_RECORDING;
	while (poll(&input, 1, -1) < 0 && errno == EINTR)
		;
	return input.revents & POLLIN ? "-" : DEFAULT_RECORDING;
}

static int name_input(const char *name, struct error *err)
{
	const struct error cause = *err;

	error__format(err, cause.code, "%s: %s", name, cause.text);
	return -1;
}

struct session *session__open(const char *path, const struct session_options *options, struct dsos *dsos,
                              struct error *err)
{
	const bool may_be_piped = (!path || !strcmp(path, "-")) && stdin_is_pipe();

	path = path ? path : default_input();

	const char *name = strcmp(path, "-") ? path : "stdin";
	struct reader *reader = reader__open(path, options->force, err);

	if (!reader) {
		name_input(name, err);
		if (err->code == ENOENT)
			error__append(err, ". Run 'perf record' first, or name a recording with -i.");
		if (may_be_piped && (err->code == ENOENT || name != path))
			error__append(err, " %sTo pipe a recording in, make it with 'perf record -o -'.",
			              name == path ? "The pipe on stdin is empty. " : "");
		return NULL;
	}

	if (unwinder__check(reader__header(reader)->arch, options->resolver.unwinder, err)) {
		name_input(name, err);
		reader__close(reader);
		return NULL;
	}

	struct session *session = create(name, reader__header(reader), options, dsos);

	session->reader = reader;
	return session;
}

static void warn_about_gaps(const struct session *session)
{
	const struct session_stats *stats = &session->stats;
	const u64 lost = session__lost_samples(session), samples = stats->records[PERF_RECORD_SAMPLE];
	const char *name = session->name;

	if (reader__note(session->reader))
		pr_warning("%s %s", name, reader__note(session->reader));
	if (lost)
		pr_warning("%s: the kernel lost %" PRIu64 " samples (%.2f%%). Record with a larger -m or a lower -F.",
		           name, lost, 100.0 * (double)lost / ((double)lost + (double)samples));
	if (stats->out_of_order)
		pr_warning("%s: %" PRIu64 " events were out of order, so some may have the wrong names.%s", name,
		           stats->out_of_order, " If report.queue-size is set, raise it.");
	if (stats->unknown_records)
		pr_warning("%s: skipped %" PRIu64 " records of unknown types.", name, stats->unknown_records);
	if (stats->malformed_records)
		pr_warning("%s: skipped %" PRIu64 " records that are malformed or belong to no event.", name,
		           stats->malformed_records);
	if (session->header->unknown_features)
		pr_warning("%s: skipped %u unknown header features.", name, session->header->unknown_features);
	if (stats->records[RECORD_AUXTRACE] && !session->options.no_itrace)
		pr_warning("%s: its AUX area trace (%" PRIu64
		           " records) is not decoded. --no-itrace silences this notice.",
		           name, stats->records[RECORD_AUXTRACE]);
}

static void show_progress(const struct session *session)
{
	u64 done, total;

	if (!session->pipeline->consumer.progress)
		return;
	reader__progress(session->reader, &done, &total);
	progress__update(session->pipeline->consumer.progress, done, total);
}

static void forget_framed(struct session *session)
{
	for (int i = 0; i < session->threads; i++)
		framer__forget(&session->pipeline->framers[i]);
	survey__forget(&session->pipeline->survey);
}

static void change_header(struct session *session, const struct stored_record *stored)
{
	const size_t ids = session->header->evlist.by_id.count;

	pipeline__drain(session);
	reader__apply(session->reader, stored);
	session->pipeline->reduces = false;

	/* Most recordings of upstream begin with such updates, which do not bear on framing. */
	if (stored->record->type != RECORD_EVENT_UPDATE || session->header->evlist.by_id.count != ids)
		forget_framed(session);
	load_tracepoints(session);
}

int session__run(struct session *session, const struct consumer *consumer, struct error *err)
{
	struct stored_record stored;
	struct error read_error;
	int status = 0;

	session__start(session, consumer);
	survey__start(session);
	for (u64 unreported = 0; !session->pipeline->stopped; unreported++) {
		struct window *plain = reader__plain_window(session->reader);

		unreported += plain ? feed_samples(session, plain) : 0;
		status = reader__next(session->reader, &stored, &read_error);
		if (status <= 0)
			break;
		if (unlikely(stored.changes_header)) {
			change_header(session, &stored);

			/* A pipe names its machine only now. */
			status =
				unwinder__check(session->header->arch, session->options.resolver.unwinder, &read_error);
			if (status < 0)
				break;
		}
		session__feed(session, stored.record, stored.chunk);
		if (unlikely(reader__held_bytes(session->reader) >
		             session->options.queue_size + MOST_BYTES_AROUND_QUEUE)) {
			flush_older_half(session);
			pipeline__drain(session);
		}

		/* Someone may be watching a live pipe. */
		if (unlikely(stored.record->type == RECORD_FINISHED_ROUND) && reader__may_block(session->reader))
			pipeline__drain(session);
		if (unreported >= RECORDS_PER_PROGRESS_UPDATE) {
			show_progress(session);
			unreported = 0;
		}
	}

	const int result = session__sync(session, true, err);

	if (consumer->progress)
		progress__finish(consumer->progress);
	if (result)
		return -1;
	if (status < 0) {
		*err = read_error;
		return name_input(session->name, err);
	}
	warn_about_gaps(session);
	return 0;
}

void session__delete(struct session *session)
{
	if (!session)
		return;
	if (session->pipeline) {
		batches__free(session);
		forget_framed(session);
		free(session->pipeline->framers);
		order_queue__free(&session->pipeline->queue);
		deferred__free(&session->pipeline->deferred);
		open_blocks__free(&session->pipeline->blocks);
		hashmap__free(&session->pipeline->counter_values);
		vec_free(&session->pipeline->weight_fields);
		vec_free(&session->pipeline->switches.roles);
		hashmap__free(&session->pipeline->cgroups.latest);
		arena__free(&session->pipeline->cgroups.arena);
		pthread_mutex_destroy(&session->pipeline->cgroups.lock);
	}
	machine__free(&session->machine);
	tracepoints__delete(session->tracepoints);
	reader__close(session->reader);
	if (session->pipeline)
		survey__free(&session->pipeline->survey);
	free(session->pipeline);
	vec_free(&session->stats.events);
	free(session->name);
	free(session);
}

struct kernel_lookup {
	struct resolver *resolver;
	const struct task_view *task;
};

static const char *find_kernel_function(void *context, u64 address, u64 *start)
{
	const struct kernel_lookup *lookup = context;
	const struct chain_entry entry = { .ip = address, .cpumode = PERF_RECORD_MISC_KERNEL };
	const struct frame *frame = resolver__frame(lookup->resolver, lookup->task, entry, 0);

	*start = address - frame->symbol_offset;
	return frame->symbol ? symbol__name(frame->symbol) : NULL;
}

void worker__format_trace(struct worker *worker, const struct event *event, const struct sample *sample,
                          struct outbuf *out)
{
	const struct tracepoint *tracepoint = session__tracepoint(worker->session, event->evsel);
	struct kernel_lookup lookup = { worker->resolver, event->task };

	if (tracepoint && sample->raw)
		tracepoint__format(tracepoint, sample->raw, sample->raw_size, find_kernel_function, &lookup, out);
}
