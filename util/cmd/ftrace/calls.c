#include "util/cmd/ftrace/calls.h"

#include "util/cmd/ftrace/exits.h"
#include "util/sys/id-set.h"

#define NO_STACK UINT32_MAX
#define SMALLEST_PAGE (4 * KIB)

/* Above these, arm64 may sign a return address. */
#define ADDRESS_MASK (BIT(48) - 1)

struct open_call {
	u64 start, caller;
	u64 jumped_at; /* zero unless it has jumped away */
	u32 stack;
	bool jumps_back, is_diverted;
	struct call_maker thread;
	struct stack_verdict verdict;
	u8 record[]; /* of its entry, when recording */
};

struct hit_source {
	const struct session *session;
	const struct evsel *evsel;
	const struct sample *sample;
	struct worker *worker; /* these two are NULL when recording */
	const struct event *event;
};

struct call_hit {
	u64 steps, caller;
	u64 frame, owner; /* the key of its call */
};

static const struct call_fields *fields_of(struct calls *calls, const struct session *session,
                                           const struct evsel *evsel)
{
	struct call_fields *fields = vec_item_for(&calls->fields, evsel->index);
	const struct tracepoint *format = fields->steps ? NULL : session__tracepoint(session, evsel);

	if (format)
		*fields = (struct call_fields){ tracepoint__field(format, STEPS_FIELD),
			                        tracepoint__field(format, STACK_POINTER_FIELD),
			                        tracepoint__field(format, CALLER_FIELD),
			                        tracepoint__field(format, GOROUTINE_FIELD),
			                        tracepoint__field(format, STACK_TOP_FIELD) };
	return fields;
}

/* With `is_back`, of the call that has just returned to this place. */
static struct call_hit read_hit(struct calls *calls, const struct hit_source *source, bool is_back)
{
	const struct sample *sample = source->sample;

	/* Each CPU has an idle task, and all have the id 0. */
	if (!calls->probes)
		return (struct call_hit){ .steps = source->evsel->index ? CALL_RETURNS : CALL_ENTERS,
			                  .frame = (u32)sample->tid,
			                  .owner = sample->tid > 0 ? 0 : (u32)sample->cpu };

	const struct call_fields *fields = fields_of(calls, source->session, source->evsel);
	struct call_hit hit = { .steps = field__number(fields->steps, sample),
		                .caller = field__number(fields->caller, sample),
		                .frame = field__number(fields->stack_pointer, sample),
		                .owner = sample->cpumode == PERF_RECORD_MISC_KERNEL ? 0 : (u64)(u32)sample->pid << 32 };

	if (is_back || (hit.steps & CALL_HAS_RETURNED))
		hit.frame -= calls->probes->popped;
	if (fields->goroutine) {
		hit.owner |= (u32)(field__number(fields->stack_top, sample) - hit.frame);
		hit.frame = field__number(fields->goroutine, sample);
	}
	return hit;
}

static void write_call(const struct calls *calls, struct open_call *call, u64 ns)
{
	const struct sifted_record *sifted = calls->sifted;
	const struct evsel *entry = evlist__at(&sifted->session->header->evlist, 0);

	memcpy(call->record + entry->time_offset, &calls->now, sizeof(u64));
	memcpy(call->record + entry->sample_min_size - sizeof(u64), &ns, sizeof(u64));
	outbuf__put(sifted->out, call->record, ((const struct record *)call->record)->size);
	record_totals__add_sample(sifted->totals, calls->now, call->verdict, entry);
}

/* `end` is zero when it was not seen. */
static void settle(struct calls *calls, struct open_call *call, u64 end)
{
	calls->jumped_away += !end && call->jumped_at;
	calls->diverted -= call->is_diverted;
	end = end ?: call->jumped_at;
	if (end)
		histogram__add(calls->histogram, end - call->start);
	else
		calls->unfinished++;
	if (end && call->stack != NO_STACK)
		calling_stacks__count(&calls->stacks, call->stack, &call->thread, end - call->start);
	if (end && calls->sifted)
		write_call(calls, call, end - call->start);
	free(call);
}

static u32 read_stack(struct calls *calls, const struct call_hit *hit, const struct hit_source *source)
{
	const struct sample *sample = source->sample;

	calling_stacks__read(&calls->stacks, source->worker, source->event, sample,
	                     calls->probes && calls->probes->skips_caller ? hit->caller : 0);

	/* The return probe of an outer call has taken the place of that one's caller, and so has cut this stack. */
	for (u64 above = sizeof(u32); above < sample->stack_size && hit->owner && calls->diverted &&
	                              calling_stacks__newest_is_cut(&calls->stacks);
	     above += sizeof(u32)) {
		const struct open_call *outer = hashmap__get(&calls->open, hit->frame + above, hit->owner).pointer;

		if (outer && outer->is_diverted) {
			calling_stacks__continue(&calls->stacks, outer->stack);
			break;
		}
	}
	return calling_stacks__keep(&calls->stacks);
}

static struct open_call *begin(struct calls *calls, const struct call_hit *hit, const struct hit_source *source)
{
	const struct sifted_record *sifted = calls->sifted;
	struct open_call *call = xmalloc(sizeof(*call) + (sifted ? sifted->record->size : 0));

	*call = (struct open_call){ .start = source->sample->time, .caller = hit->caller, .stack = NO_STACK };
	if (sifted) {
		call->verdict = sifted->verdict;
		memcpy(call->record, sifted->record, sifted->record->size);
	} else if (evsel__has_stacks(source->evsel)) {
		call->stack = read_stack(calls, hit, source);
		call->thread = call_maker_of(source->event, source->sample);
	}
	return hashmap__slot(&calls->open, hit->frame, hit->owner)->pointer = call;
}

static void end(struct calls *calls, const struct call_hit *hit, struct open_call *call, u64 time)
{
	hashmap__remove(&calls->open, hit->frame, hit->owner);
	settle(calls, call, time);
}

static void come_back(struct calls *calls, struct call_hit hit, const struct sample *sample)
{
	struct open_call *call = hashmap__get(&calls->open, hit.frame, hit.owner).pointer;

	if (call && call->jumped_at && call->caller == sample->ip)
		end(calls, &hit, call, sample->time);
}

static void take_hit(struct calls *calls, const struct hit_source *source)
{
	const struct sample *sample = source->sample;
	const struct call_hit hit = read_hit(calls, source, false);

	calls->now = sample->time;
	if (hit.steps & CALL_IS_BACK)
		come_back(calls, read_hit(calls, source, true), sample);
	if (hit.steps == CALL_IS_BACK)
		return;

	struct open_call *call = hashmap__get(&calls->open, hit.frame, hit.owner).pointer;

	/* A return probe's address starts a page. Any other caller shows that the open call is one of the past. */
	const bool sees_return_probe = hit.caller % SMALLEST_PAGE == 0;
	const bool has_its_caller = call && !((hit.caller ^ call->caller) & ADDRESS_MASK);

	if (hit.steps & CALL_ENTERS) {
		const bool goes_on = call && hit.owner &&
		                     ((call->jumps_back && has_its_caller) || (call->is_diverted && sees_return_probe));

		if (call && !goes_on)
			end(calls, &hit, call, 0);
		if (sample->pid == calls->own_pid ||
		    (!goes_on && calls->cpus.count && !id_set__contains(&calls->cpus, sample->cpu)))
			return;
		call = goes_on ? call : begin(calls, &hit, source);
	} else if (!call ||
	           !(hit.steps & CALL_HAS_RETURNED ? call->is_diverted : has_its_caller || sees_return_probe)) {
		return;
	}
	call->jumps_back = hit.steps & CALL_JUMPS_BACK;
	call->jumped_at = hit.steps & CALL_JUMPS_AWAY ? sample->time : 0;
	calls->diverted += (hit.steps & CALL_IS_DIVERTED) && !call->is_diverted;
	call->is_diverted |= hit.steps & CALL_IS_DIVERTED;
	if (hit.steps & (CALL_RETURNS | CALL_HAS_RETURNED))
		end(calls, &hit, call, sample->time);
}

void calls__finish(struct calls *calls)
{
	hashmap_for_each(entry, &calls->open)
		settle(calls, entry->value.pointer, 0);
	hashmap__free(&calls->open);
}

static void take_sample(void *calls, struct worker *worker, const struct event *event, const struct sample *sample)
{
	take_hit(calls, &(struct hit_source){ worker->session, event->evsel, sample, worker, event });
}

/* After a loss, the next end in a frame may be that of a later call. */
static void take_record(void *calls, UNUSED struct worker *worker, const struct event *event,
                        UNUSED const struct sample *sample)
{
	if (event->record->type == PERF_RECORD_LOST)
		calls__finish(calls);
}

struct consumer calls__consumer(struct calls *calls)
{
	return (struct consumer){ .context = calls, .sample = take_sample, .record = take_record, .ordered = true };
}

void calls__sift(void *context, const struct sifted_record *sifted)
{
	struct calls *calls = context;
	const struct record *record = sifted->record;
	struct sample sample;

	calls->sifted = sifted;
	if (!record || record->type == PERF_RECORD_LOST)
		calls__finish(calls);
	else if (record->type == PERF_RECORD_SAMPLE && sample__parse(&sample, sifted->evsel, record))
		take_hit(calls,
		         &(struct hit_source){ .session = sifted->session, .evsel = sifted->evsel, .sample = &sample });
	calls->sifted = NULL;
}

void calls__free(struct calls *calls)
{
	calls__finish(calls);
	calling_stacks__free(&calls->stacks);
	vec_free(&calls->fields);
	vec_free(&calls->cpus);
}
