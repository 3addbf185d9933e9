/* The serial stage after ordering: keeps the machine current, and pins each event to a view of its thread. */
#include "util/session/pipeline.h"

/* These wait for the end of a batch. With few in flight, they are still in the cache when they are reused. */
#define MOST_RETIRED_MAP_NODES 1024

static const struct task_view *make_view(struct session *session, struct batch *batch, struct thread *thread)
{
	struct task_view *view = arena__alloc(&batch->arena, sizeof(*view));

	*view = (struct task_view){
		.pid = thread->pid,
		.tid = thread->tid,
		.comm = thread->comm,
		.maps = thread->process->maps,
		.kernel_maps = session->machine.kernel_maps,
		.is_in_exec = thread->process->leaving_old_program,
		.has_runtime = thread->process->has_runtime,
		.serial = ++session->machine.dsos->last_serial,
	};
	thread->view = view;
	thread->view_batch = batch->serial;
	return view;
}

static inline bool has_current_view(const struct thread *thread, u64 batch_serial, u64 kernel_version)
{
	const struct task_view *view = thread->view;

	return thread->view_batch == batch_serial && view->comm == thread->comm &&
	       view->maps.version == thread->process->maps.version && view->kernel_maps.version == kernel_version;
}

static inline const struct task_view *view_of(struct session *session, struct batch *batch, struct thread *thread)
{
	return likely(has_current_view(thread, batch->serial, session->machine.kernel_maps.version))
	               ? thread->view
	               : make_view(session, batch, thread);
}

static void submit(struct session *session)
{
	batches__submit(session);
	postponed__check(session);
}

/* The caller keeps its chunk reference; the batch takes one of its own. */
static inline __attribute__((always_inline)) void emit(struct session *session, const struct queued_record *queued,
                                                       const struct evsel *evsel, u64 count)
{
	struct pipeline *pipeline = session->pipeline;
	const bool may_wait = unlikely(pipeline->postponed.allowed) && queued->cpumode == PERF_RECORD_MISC_KERNEL;
	struct batch *waiting = may_wait ? postponed__batch(session) : NULL;
	struct batch *batch = waiting ? waiting : pipeline->filling;
	struct chunk *chunk = queued->chunk;
	struct thread *thread = machine__thread(&session->machine, queued->pid, queued->tid);

	if (unlikely(thread->process->leaving_old_program) && queued->type == PERF_RECORD_SAMPLE &&
	    queued->cpumode == PERF_RECORD_MISC_USER)
		process__enter_new_program(thread->process);
	/* No record switches in a thread that ran already when the recording began. */
	if (unlikely(!thread->running) && queued->type == PERF_RECORD_SAMPLE && !evsel__is_off_cpu(evsel))
		machine__set_running(&session->machine, thread, true);
	if (!waiting)
		batch__hold(batch, chunk);

	struct event *event = &batch->events[batch->count++];

	prefetch_for_writing((const char *)event + EVENT_PREFETCH_BYTES);

	/* A sample that waits is copied, so that it keeps no part of the file mapped. */
	*event = (struct event){
		.record = waiting ? arena__memdup(&batch->arena, queued->record, queued->size) : queued->record,
		.evsel = evsel,
		.layout = queued->evsel,
		.task = view_of(session, batch, thread),
		.offset = chunk->offset + (u64)((const u8 *)queued->record - chunk->bytes),
		.count = count,
		.parallelism = session->machine.running + !thread->running,
		.has_exited = thread->exited,
		.position = pipeline->emitted++,
	};
	if (unlikely(queued->type != PERF_RECORD_SAMPLE) && pipeline->consumer.observe)
		pipeline->consumer.observe(pipeline->consumer.context, queued->record, queued->time);
	if (pipeline->reduces)
		reduce__add_event(batch);
	else if (pipeline->consumer.ordered)
		worker__consume(pipeline->workers, event, 1);
	batch->records++;
	batch->bytes += queued->size;
	if (unlikely(batch__is_full(batch)) && !waiting)
		submit(session);
}

/* A sampled group gives one sample for each member whose counter moved, weighted by how far. */
static void emit_group_members(struct session *session, const struct queued_record *queued, const struct sample *sample)
{
	for (u32 i = 0; i < sample->counter_count; i++) {
		const struct counter_value counter = sample__counter(sample, queued->evsel, i);
		const struct evsel *member = evlist__by_id(&session->header->evlist, counter.id);
		union hashmap_value *last = hashmap__slot(&session->pipeline->counter_values, counter.id,
		                                          queued->evsel->attr.inherit ? (u32)queued->tid : 0);

		/* Stored plus one, because the map takes no zeros. */
		const u64 moved = counter.value - (last->number ? last->number - 1 : 0);

		last->number = MAX(counter.value + 1, UINT64_C(1));
		if (member && moved)
			emit(session, queued, member, moved);
	}
}

/* Returns false for a sample that counts as its period after all. */
static __attribute__((noinline)) bool emit_counted(struct session *session, const struct queued_record *queued)
{
	const struct evsel *evsel = queued->evsel;
	const struct tracepoint_field *field = *vec_item_for(&session->pipeline->weight_fields, evsel->index);
	struct sample sample;
	u64 weight;

	if (!field && !((evsel->attr.sample_type & PERF_SAMPLE_READ) && (evsel->attr.read_format & PERF_FORMAT_ID)))
		return false;
	if (!sample__parse(&sample, evsel, queued->record))
		session->stats.malformed_records++;
	else if (!field)
		emit_group_members(session, queued, &sample);
	else if ((weight = weights__of_sample(field, evsel, &sample)))
		emit(session, queued, evsel, weight);
	return true;
}

static inline __attribute__((always_inline)) void deliver_sample(struct session *session,
                                                                 const struct queued_record *queued)
{
	if (likely(!(queued->evsel->attr.sample_type & session->pipeline->counting_fields)) ||
	    !emit_counted(session, queued))
		emit(session, queued, queued->evsel, 0);
	chunk__put(queued->chunk);
}

void deliver_held_samples(void *session, const struct queued_record *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		deliver_sample(session, &samples[i]);
}

static bool names_its_thread(u32 type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_NAMESPACES;
}

static __attribute__((noinline)) void deliver_other(struct session *session, const struct queued_record *queued)
{
	struct pipeline *pipeline = session->pipeline;
	const struct task_record *task = (const void *)queued->record;
	const struct comm_record *named = (const void *)queued->record;
	struct queued_record subject = *queued;

	if (queued->type == RECORD_CALLCHAIN_DEFERRED || queued->type == PERF_RECORD_EXIT)
		deferred__release(&pipeline->deferred, queued, deliver_held_samples, session);
	machine__apply(&session->machine, queued->record, queued->time);
	if (session->machine.map_pool.retired.count >= MOST_RETIRED_MAP_NODES)
		submit(session);
	if (queued->type == PERF_RECORD_CGROUP || queued->type == PERF_RECORD_NAMESPACES)
		cgroups__apply(pipeline, queued->record);
	if (record__is_switch(queued->record))
		machine__set_running(&session->machine, machine__thread(&session->machine, queued->pid, queued->tid),
		                     !(queued->record->misc & PERF_RECORD_MISC_SWITCH_OUT));
	if (pipeline->postponed.allowed)
		postponed__start(session);

	/* A synthesized record's sample_id fields are zero, and a FORK's are the parent's. */
	if (names_its_thread(queued->type) && (s32)named->pid != -1) {
		subject.pid = (s32)named->pid;
		subject.tid = (s32)named->tid;
	} else if (queued->type == PERF_RECORD_EXIT || queued->type == PERF_RECORD_FORK) {
		subject.pid = (s32)task->pid;
		subject.tid = (s32)task->tid;
	}
	if (pipeline->consumer.record)
		emit(session, &subject, queued->evsel, 0);
	chunk__put(queued->chunk);
}

static inline bool is_usual(const struct pipeline *pipeline, const struct evsel *evsel)
{
	return !(evsel->attr.sample_type & pipeline->counting_fields) &&
	       !(attr__flags(&evsel->attr) & ATTR_FLAG_DEFER_CALLCHAIN);
}

/* The thread of a sample that changes nothing in the machine; otherwise NULL. */
static inline const struct thread *settled_thread(const struct session *session, const struct queued_record *queued)
{
	const struct thread *thread = machine__recent_thread(&session->machine, queued->pid, queued->tid);

	return likely(queued->type == PERF_RECORD_SAMPLE && thread && is_usual(session->pipeline, queued->evsel) &&
	              !(thread->process->leaving_old_program && queued->cpumode == PERF_RECORD_MISC_USER) &&
	              (thread->running || !thread__may_run(thread)))
	               ? thread
	               : NULL;
}

/* The sample and its followers, up to the first that was taken in this mode. */
static inline u32 count_alike(const struct queued_record *first, size_t most, int other_mode)
{
	const u32 count = (u32)MIN((size_t)first->followers + 1, most);

	for (u32 i = 0; unlikely(other_mode >= 0) && i < count; i++) {
		if (first[i].cpumode == other_mode)
			return i;
	}
	return count;
}

/* A sample in user mode ends an exec. */
static inline int changing_mode(const struct thread *thread)
{
	return thread->process->leaving_old_program ? PERF_RECORD_MISC_USER : -1;
}

size_t count_commuting(void *session, const struct queued_record *records, size_t count)
{
	size_t done = 0;

	for (const struct thread *thread; done < count && (thread = settled_thread(session, &records[done]));)
		done += count_alike(&records[done], count - done, changing_mode(thread));
	return done;
}

/* Of a sample and its followers. */
static inline u64 bytes_of(const struct queued_record *first, u32 count)
{
	return (u64)((const u8 *)first[count - 1].record - (const u8 *)first->record) + first[count - 1].size;
}

/*
 * Does what deliver_sample() does for as long as samples change nothing: their thread is settled, its view is
 * current, and the batch has their chunk and room for one more. Returns how many that were.
 */
static size_t deliver_usual_samples(struct session *session, const struct queued_record *records, size_t count)
{
	struct pipeline *pipeline = session->pipeline;
	struct batch *batch = pipeline->filling;
	struct chunk *const chunk = records->chunk;
	const struct machine *machine = &session->machine;
	const u64 serial = batch->serial, kernel_version = machine->kernel_maps.version;
	const u64 chunk_start = (uintptr_t)chunk->bytes - chunk->offset;
	const u32 position = pipeline->emitted, running = machine->running;
	const int waiting_mode = pipeline->postponed.kernel ? PERF_RECORD_MISC_KERNEL : -1;
	const bool has_reducer = pipeline->consumer.reducer;
	struct event *const first = &batch->events[batch->count], *event = first;
	u64 bytes = batch->bytes;
	u32 done = 0;

	if (chunk->last_batch != serial)
		return 0;
	for (count = MIN(count, (size_t)BATCH_RECORDS - 1 - batch->records);
	     done < count && event < &batch->events[BATCH_EVENTS - 1]; event++) {
		const struct queued_record *queued = &records[done];
		const struct thread *thread = settled_thread(session, queued);

		if (unlikely(!thread || queued->chunk != chunk || (has_reducer && queued_record__is_plain(queued)) ||
		             !has_current_view(thread, serial, kernel_version)))
			break;

		u32 alike = count_alike(queued, count_alike(queued, count - done, waiting_mode), changing_mode(thread));

		while (alike && unlikely(bytes + bytes_of(queued, alike) >= BATCH_BYTES))
			alike /= 2;
		if (unlikely(!alike))
			break;
		prefetch(queued + 2 * RECORD_PREFETCH_DISTANCE);
		prefetch_for_writing((const char *)event + EVENT_PREFETCH_BYTES);
		*event = (struct event){ queued->record,
			                 queued->evsel,
			                 queued->evsel,
			                 thread->view,
			                 (uintptr_t)queued->record - chunk_start,
			                 .parallelism = running + !thread->running,
			                 .has_exited = thread->exited,
			                 .position = position + done,
			                 .followers = alike - 1 };
		bytes += bytes_of(queued, alike);
		done += alike;
	}
	batch->count += (u32)(event - first);
	batch->records += done;
	batch->bytes = bytes;
	pipeline->emitted += done;
	chunk->references -= done;
	if (pipeline->consumer.ordered)
		worker__consume(pipeline->workers, first, done);
	return done;
}

void deliver_records(void *context, const struct queued_record *records, size_t count)
{
	struct session *session = context;
	struct pipeline *pipeline = session->pipeline;

	for (const struct queued_record *queued = records, *end = records + count; queued < end; queued++) {
		if (pipeline->consumer.reducer)
			queued += reduce__add_samples(session, queued, (size_t)(end - queued));
		if (queued < end && !pipeline->consumer.changes_machine && !pipeline->reduces)
			queued += deliver_usual_samples(session, queued, (size_t)(end - queued));
		if (queued == end)
			break;
		if (unlikely(queued->type != PERF_RECORD_SAMPLE))
			deliver_other(session, queued);
		else if (likely(!(attr__flags(&queued->evsel->attr) & ATTR_FLAG_DEFER_CALLCHAIN)) ||
		         pipeline->consumer.verbatim || !deferred__hold(&pipeline->deferred, queued))
			deliver_sample(session, queued);
	}
	if (pipeline->consumer.ordered && !pipeline->reduces)
		survey__use_spare_parts(session);
}
