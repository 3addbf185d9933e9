#include "util/cmd/inject/inject.h"

#include <sys/stat.h>

#include "util/capture/synthesize.h"
#include "util/cmd/inject/build-ids.h"
#include "util/cmd/inject/jitted.h"
#include "util/cmd/inject/sleeps.h"
#include "util/cmd/inject/used-maps.h"
#include "util/perf-data/output.h"
#include "util/perf-data/writer.h"
#include "util/record/rewrite.h"

#define FLUSH_SIZE (1 * MIB)

struct inject {
	struct session *session;
	struct writer *writer;
	struct outbuf *records;
	struct features written; /* at the start of the output */
	size_t event_count;
	struct id_table ids;
	struct jitted *jitted;
	struct unwinder *unwinder; /* with --convert-callchain */
	u64 stacks, cut_stacks;
	bool merges_sleeps, holds_maps;
	struct sleeps sleeps;
	struct used_maps used_maps;
};

static int refuse_aux_data(const struct session *session, struct error *err)
{
	return error__set(err, "%s holds an AUX area trace, which cannot be copied. Record without that event.",
	                  session->name);
}

static int check_input(const struct session *session, const struct inject_options *options, struct error *err)
{
	const struct header *header = session->header;

	if (header->swap)
		return error__set(err, "%s has the other byte order. Run inject on a machine like the recording one.",
		                  session->name);
	if (features__has(&header->features, FEATURE_AUXTRACE))
		return refuse_aux_data(session, err);
	evlist_for_each(evsel, &header->evlist) {
		const struct perf_event_attr *attr = &evsel->attr;

		if (options->convert_callchain && (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
		    !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
			return error__set(err,
			                  "%s has stack copies without call chains. Record with --call-graph dwarf.",
			                  session->name);
		if (options->jit &&
		    !(attr->use_clockid && attr->clockid == CLOCK_MONOTONIC && evsel->trailer_time_offset))
			return error__set(err,
			                  "%s is not timed by the clock that jitdumps use. Record with -k 1, or skip "
			                  "inject: report and script read jitdumps themselves.",
			                  session->name);
	}
	return options->sched_stat ? sleeps__check(&header->evlist, err) : 0;
}

/* The others describe how the input was stored, or are built anew. */
static bool is_carried_over(unsigned int feature)
{
	return feature != FEATURE_DIRECTORY && feature != FEATURE_COMPRESSED && feature != FEATURE_UNFINISHED &&
	       feature != FEATURE_BUILD_ID && feature != FEATURE_EVENT_DESCRIPTIONS && feature != FEATURE_GROUPS;
}

/* Copies the features that `written` lacks, or has in another form. */
static void copy_features(const struct features *from, const struct features *written, bool pipe, struct features *to)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		const struct outbuf *payload = &from->payloads[feature], *old = &written->payloads[feature];

		if (!features__has(from, feature) || !is_carried_over(feature))
			continue;
		if (features__has(written, feature) && old->size == payload->size &&
		    (!old->size || !memcmp(old->data, payload->data, old->size)))
			continue;

		/* In a pipe, each record of a private feature continues the one before. */
		const size_t skip = pipe && feature >= FEATURE_FIRST_PRIVATE ? MIN(old->size, payload->size) : 0;
		struct outbuf *out = features__set(to, feature);

		if (payload->size > skip)
			outbuf__put(out, payload->data + skip, payload->size - skip);
	}
}

static void flush(struct inject *inject)
{
	struct error err;

	/* The records are in order, so a round can end anywhere. */
	if (inject->records->size && writer__flush(inject->writer, true, &err))
		session__stop(inject->session, &err);
}

static void copy(struct inject *inject, const struct record *record)
{
	outbuf__put(inject->records, record, record->size);
}

static void add_due_code(struct inject *inject, u64 time)
{
	struct error err;

	if (inject->jitted && jitted__add_mappings(inject->jitted, time, inject->records, &err))
		session__stop(inject->session, &err);
}

static void clear_registers(const struct sample_regs *regs)
{
	if (regs->abi)
		memset((void *)regs->values, 0, (size_t)__builtin_popcountll(regs->mask) * sizeof(u64));
}

static void copy_without_memory(struct inject *inject, struct resolver *resolver, const struct event *event,
                                const struct sample *sample)
{
	const size_t start = inject->records->size;
	struct sample written;

	if (sample->user_regs.abi && (event->evsel->attr.sample_type & PERF_SAMPLE_STACK_USER)) {
		const struct unwound_stack stack = unwinder__walk(inject->unwinder, event->task, sample);

		put_unwound_sample(event->record, sample, &stack, inject->records);
		inject->stacks++;
		inject->cut_stacks += stack.end != UNWIND_WHOLE;
	} else {
		put_plain_sample(event->record, sample, &resolver->maps, &event->task->maps, inject->records);
		clear_user_registers(inject->unwinder, event->task, sample, (u8 *)inject->records->data + start);
	}
	sample__parse(&written, event->evsel, (const struct record *)(inject->records->data + start));
	clear_registers(&written.interrupt_regs);
	if (written.stack)
		memset((void *)written.stack, 0, written.stack_capacity);
}

/* The sample at `start`, which is the last of the records, is replaced by what comes of it. */
static void merge_sleep(struct inject *inject, const struct event *event, const struct sample *sample, size_t start)
{
	auto_free struct record *record = xmemdup(inject->records->data + start, inject->records->size - start);
	struct event copied = *event;

	copied.record = record;
	inject->records->size = start;
	if (!sleeps__take(&inject->sleeps, inject->session, &copied, sample, inject->records))
		copy(inject, record);
}

static void copy_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct inject *inject = context;

	add_due_code(inject, sample->time);
	id_table__sample(&inject->ids, worker->resolver, event, sample);
	if (inject->holds_maps)
		used_maps__need_for_sample(&inject->used_maps, event, sample, inject->records);

	const size_t start = inject->records->size;

	if (inject->unwinder)
		copy_without_memory(inject, worker->resolver, event, sample);
	else
		copy(inject, event->record);
	if (inject->merges_sleeps)
		merge_sleep(inject, event, sample, start);
	if (inject->records->size >= FLUSH_SIZE)
		flush(inject);
}

static void copy_mapping(struct inject *inject, const struct event *event, const struct sample *sample)
{
	struct mapping mapping;
	struct error err;

	record__read_mapping(event->record, &mapping);

	const struct map *map = maps__find(
		cpumode_is_kernel(mapping.cpumode) ? &event->task->kernel_maps : &event->task->maps, mapping.start);

	/* This would hide the jitted files that lie in it. */
	if (inject->jitted && map && map->dso->identity.kind == DSO_JIT && jitted__covers(inject->jitted, mapping.pid))
		return;
	if (inject->jitted && jitted__see_mapping(inject->jitted, &mapping, event->evsel, sample, &err))
		session__stop(inject->session, &err);

	const struct build_id own_id = id_table__mapping(&inject->ids, &mapping, map ? map->dso : NULL);
	const size_t start = inject->records->size;

	if (own_id.size && inject->ids.marks_all && event->record->type == PERF_RECORD_MMAP) {
		mapping.build_id = own_id;
		synthesize_mapping(&(struct synthesizer){ .layout = event->evsel, .out = inject->records }, &mapping);
		inject->records->size -= event->evsel->trailer_size;
		sample__put_trailer(sample, event->evsel, inject->records);
	} else {
		copy(inject, event->record);
	}
	if (own_id.size && event->record->type == PERF_RECORD_MMAP2)
		mmap2_record__set_build_id((void *)(inject->records->data + start), &own_id);
	if (inject->holds_maps)
		used_maps__hold(&inject->used_maps, event, map, inject->records, start);
}

static void copy_deferred_chain(struct inject *inject, const struct event *event, const struct sample *sample)
{
	const struct deferred_callchain_record *chain = (const void *)event->record;

	id_table__deferred_chain(&inject->ids, event);
	if (inject->holds_maps)
		used_maps__need(&inject->used_maps, event, sample, (const unaligned_u64 *)(chain + 1),
		                MIN(chain->count, (chain->header.size - sizeof(*chain)) / sizeof(u64)),
		                inject->records);
	copy(inject, event->record);
}

static void copy_other(void *context, UNUSED struct worker *worker, const struct event *event,
                       const struct sample *sample)
{
	struct inject *inject = context;
	const struct record *record = event->record;
	const struct task_record *task = (const void *)record;
	struct error err;

	if (record->type < RECORD_USER_TYPES)
		add_due_code(inject, sample->time);
	switch (record->type) {
	case RECORD_AUXTRACE:
		refuse_aux_data(inject->session, &err);
		session__stop(inject->session, &err);
		break;
	case RECORD_HEADER_ATTR:
		if (inject->session->header->evlist.evsels.count == inject->event_count)
			break;
		error__format(&err, 0, "%s adds an event after its first samples, which cannot be copied.",
		              inject->session->name);
		session__stop(inject->session, &err);
		break;
	case RECORD_HEADER_EVENT_TYPE:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_FEATURE:
		/* The writer takes these from the header. */
		break;
	case RECORD_HEADER_BUILD_ID:
		id_table__take_input(&inject->ids);
		break;
	case RECORD_FINISHED_ROUND:
		if (reader__may_block(inject->session->reader))
			flush(inject);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		copy_mapping(inject, event, sample);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		copy_deferred_chain(inject, event, sample);
		break;
	default:
		if ((record->type == PERF_RECORD_FORK && task->pid == task->tid && sample->time) ||
		    (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))) {
			used_maps__forget(&inject->used_maps, task->pid);
			if (inject->jitted)
				jitted__forget(inject->jitted, task->pid);
		}
		copy(inject, record);
		break;
	}
	if (inject->records->size >= FLUSH_SIZE)
		flush(inject);
}

static int finish(struct inject *inject, struct output *output, struct error *err)
{
	const struct header *header = inject->session->header;
	auto_struct(features) late = { 0 };

	copy_features(&header->features, &inject->written, output->pipe, &late);
	if (!output->pipe) {
		features__describe_events(&late, &header->evlist);
		id_table__describe(&inject->ids, &late);
	}

	if (writer__finish(inject->writer, &late, err))
		return -1;

	/* A recording's age is what shows that a file without a build id has changed since. */
	if (!output->pipe && header->modified)
		futimens(output->fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, { .tv_sec = header->modified } });
	return output__publish(output, err);
}

static int copy_recording(struct inject *inject, const struct inject_options *options, struct output *output,
                          struct error *err)
{
	struct session *session = inject->session;
	const struct consumer consumer = {
		.context = inject, .sample = copy_sample, .record = copy_other, .ordered = true, .verbatim = true
	};

	/* Unwinding needs maps that no address of a sample lies in. */
	const struct evlist *evlist = &session->header->evlist;

	inject->holds_maps = options->only_used_maps &&
	                     !((evlist__sample_types(evlist) & PERF_SAMPLE_STACK_USER) && evlist__holds_memory(evlist));
	inject->merges_sleeps = options->sched_stat;
	if (options->convert_callchain) {
		inject->unwinder = unwinder__new(session->header->arch, session->options.resolver.unwinder);
		evlist_for_each(evsel, &session->header->evlist) {
			evsel__mark_memory_free(evsel);
			evsel->attr.exclude_callchain_user &= !(evsel->attr.sample_type & PERF_SAMPLE_STACK_USER);
		}
	}
	copy_features(&session->header->features, &inject->written, false, &inject->written);
	inject->writer = writer__new(output->fd, &(struct writer_options){ .pipe = output->pipe },
	                             &session->header->evlist, &inject->written, err);
	if (!inject->writer)
		return -1;
	inject->records = writer__records(inject->writer);
	inject->event_count = session->header->evlist.evsels.count;
	inject->ids = (struct id_table){
		.session = session,
		.pipe = output->pipe ? inject->records : NULL,
		.adds_hit = options->build_ids || options->all_build_ids,
		.adds_all = options->all_build_ids,
		.marks_all = options->ids_in_maps || options->only_used_maps,
	};
	if (options->known_ids && id_table__add_known(&inject->ids, options->known_ids, err))
		return -1;
	id_table__take_input(&inject->ids);
	inject->jitted = options->jit ? jitted__new(session, &inject->ids) : NULL;
	if (session__run(session, &consumer, err))
		return -1;
	if (inject->jitted)
		jitted__warn(inject->jitted);
	if (inject->merges_sleeps && !inject->sleeps.merged)
		pr_warning(
			"-s found no sleeps. The kernel reports them only with: sudo sysctl kernel.sched_schedstats=1");
	if (inject->cut_stacks)
		pr_info("%" PRIu64 " of %" PRIu64 " stacks are cut: the copy or the unwind information ended early.",
		        inject->cut_stacks, inject->stacks);
	return finish(inject, output, err);
}

int inject__run(struct session *session, const struct inject_options *options, struct error *err)
{
	struct inject inject = { .session = session };
	struct output output;

	if (check_input(session, options, err))
		return -1;

	const int result =
		output__create(&output, options->output, err) ? -1 : copy_recording(&inject, options, &output, err);

	jitted__delete(inject.jitted);
	unwinder__delete(inject.unwinder);
	id_table__free(&inject.ids);
	sleeps__free(&inject.sleeps);
	used_maps__free(&inject.used_maps);
	writer__delete(inject.writer);
	features__free(&inject.written);
	output__close(&output);
	return result;
}
