#include "util/cmd/sched/decoder.h"

#include <ctype.h>

static const struct known_tracepoint {
	const char *name;
	enum sched_event_kind kind;
	const char *tid, *comm, *prio;
} known_tracepoints[] = {
	{ "sched:sched_switch", SCHED_EVENT_SWITCH, "prev_pid", "prev_comm", "prev_prio" },
	{ "sched:sched_waking", SCHED_EVENT_WAKEUP, "pid", "comm", "prio" },
	{ "sched:sched_wakeup", SCHED_EVENT_WAKEUP, "pid", "comm", "prio" },
	{ "sched:sched_wakeup_new", SCHED_EVENT_WAKEUP, "pid", "comm", "prio" },
	{ "sched:sched_migrate_task", SCHED_EVENT_MIGRATION, "pid", "comm", "prio" },
	{ "sched:sched_stat_runtime", SCHED_EVENT_RUNTIME, "pid", "comm", "prio" },
	{ "sched:sched_process_fork", SCHED_EVENT_FORK, "child_pid", "child_comm", "prio" },
};

static bool is_named(const struct tracepoint *tracepoint, const char *name)
{
	return tracepoint && !strcmp(tracepoint__name(tracepoint), name);
}

static struct id_field id_field(const struct tracepoint *tracepoint, const char *name)
{
	const struct tracepoint_field *field = tracepoint__field(tracepoint, name);

	return (struct id_field){ field, field ? field->offset : 0 };
}

static u32 plain_end(struct id_field id)
{
	if (!id.field)
		return 0;
	return id.field->size == sizeof(u32) && !id.field->swap && id.offset <= UINT16_MAX ? id.offset + id.field->size
	                                                                                   : UINT32_MAX;
}

static struct task_fields task_fields(const struct tracepoint *tracepoint, const char *tid, const char *comm,
                                      const char *prio)
{
	return (struct task_fields){ id_field(tracepoint, tid), tracepoint__field(tracepoint, comm),
		                     tracepoint__field(tracepoint, prio) };
}

static struct sched_format describe(const struct tracepoint *tracepoint)
{
	struct sched_format format = {
		.tracepoint = tracepoint,
		.context_tid = id_field(tracepoint, "common_pid"),
		.context_flags = tracepoint__field(tracepoint, "common_flags"),
		.next = task_fields(tracepoint, "next_pid", "next_comm", "next_prio"),
		.state = tracepoint__field(tracepoint, "prev_state"),
		.runtime = tracepoint__field(tracepoint, "runtime"),
		.from_cpu = tracepoint__field(tracepoint, "orig_cpu"),
		.to_cpu = tracepoint__field(tracepoint, "dest_cpu"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(known_tracepoints); i++) {
		const struct known_tracepoint *known = &known_tracepoints[i];

		if (is_named(tracepoint, known->name)) {
			format.kind = known->kind;
			format.task = task_fields(tracepoint, known->tid, known->comm, known->prio);
		}
	}
	format.plain_size = format.context_tid.field ? MAX(plain_end(format.context_tid),
	                                                   MAX(plain_end(format.task.tid), plain_end(format.next.tid)))
	                                             : UINT32_MAX;
	return format;
}

static int check(const struct sched_format *format, const struct evsel *evsel, struct error *err)
{
	const u64 needed = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

	if (format->kind == SCHED_EVENT_OTHER)
		return 0;
	if ((evsel->attr.sample_type & needed) != needed)
		return error__set(err,
		                  "the samples of %s lack their payload, time or CPU. Record with -R -T --sample-cpu.",
		                  tracepoint__name(format->tracepoint));
	if (!format->task.tid.field || !format->context_tid.field ||
	    (format->kind == SCHED_EVENT_SWITCH && (!format->next.tid.field || !format->state)))
		return error__set(err, "the recording's format of %s lacks the usual fields. Record it again.",
		                  tracepoint__name(format->tracepoint));
	return 0;
}

int sched_decoder__load(struct sched_decoder *decoder, const struct session *session, struct error *err)
{
	bool has_waking = false;

	decoder->formats.count = 0;
	evlist_for_each(evsel, &session->header->evlist) {
		vec_push(&decoder->formats, describe(session__tracepoint(session, evsel)));

		const struct sched_format *format = vec_last(&decoder->formats);

		if (check(format, evsel, err))
			return -1;
		decoder->has[format->kind] = true;
		has_waking |= is_named(format->tracepoint, "sched:sched_waking");
	}

	/* Both tell of the same wake-up, but only sched_waking always fires in the waker. */
	vec_for_each(format, &decoder->formats) {
		if (has_waking && is_named(format->tracepoint, "sched:sched_wakeup"))
			format->kind = SCHED_EVENT_OTHER;
	}
	return 0;
}

void sched_decoder__free(struct sched_decoder *decoder)
{
	vec_free(&decoder->formats);
	hashmap__free(&decoder->letters);
}

/* The bits have moved between kernels, so the print format is asked. Names are left out: they could hold the label. */
static char letter_by_format(const struct sched_format *format, const struct sample *sample, u64 state)
{
	static const char label[] = "prev_state=";
	const struct cursor name = field__bytes(format->task.comm, sample);
	auto_free u8 *payload = xmemdup(sample->raw, sample->raw_size);
	auto_outbuf struct outbuf text = { 0 };

	if (cursor__left(&name))
		memset(payload + (name.at - sample->raw), 0, cursor__left(&name));
	tracepoint__format(format->tracepoint, payload, sample->raw_size, NULL, NULL, &text);

	const char *found = strstr(outbuf__string(&text), label);
	const int letter = found ? (u8)found[strlen(label)] : 0;

	if (isascii(letter) && isalpha(letter))
		return (char)letter;

	/* The two lowest bits have always meant the same. */
	return state & 1 ? 'S' : state & 2 ? 'D' : state ? '?' : 'R';
}

char sched_decoder__find_state(struct sched_decoder *decoder, const struct sched_format *format,
                               const struct sample *sample, u64 state)
{
	union hashmap_value *letter = hashmap__slot(&decoder->letters, state, 0);

	if (!letter->number)
		letter->number = (u8)letter_by_format(format, sample, state);
	if (state < USUAL_STATES)
		decoder->usual_letters[state] = (char)letter->number;
	return (char)letter->number;
}
