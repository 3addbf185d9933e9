#include "util/cmd/sched/decoder.h"

#include <ctype.h>

static const struct known_tracepoint {
	const char *name;
	enum sched_event_kind kind;
	const char *tid, *comm, *prio, *value;
} known_tracepoints[] = {
	{ "sched:sched_switch", SCHED_EVENT_SWITCH, "prev_pid", "prev_comm", "prev_prio", "prev_state" },
	{ "sched:sched_waking", SCHED_EVENT_WAKEUP, "pid", "comm", "prio", "common_flags" },
	{ "sched:sched_wakeup", SCHED_EVENT_WAKEUP, "pid", "comm", "prio", "common_flags" },
	{ "sched:sched_wakeup_new", SCHED_EVENT_WAKEUP, "pid", "comm", "prio", "common_flags" },
	{ "sched:sched_migrate_task", SCHED_EVENT_MIGRATION, "pid", "comm", "prio", NULL },
	{ "sched:sched_stat_runtime", SCHED_EVENT_RUNTIME, "pid", "comm", "prio", "runtime" },
	{ "sched:sched_process_fork", SCHED_EVENT_FORK, "child_pid", "child_comm", "prio", NULL },
};

static bool is_named(const struct tracepoint *tracepoint, const char *name)
{
	return tracepoint && !strcmp(tracepoint__name(tracepoint), name);
}

static u16 plain_place(struct plain_layout *plain, const struct tracepoint_field *field, bool is_usual, u32 bytes_read)
{
	if (!field)
		return 0;
	plain->least_size = MAX(plain->least_size, is_usual && !field->swap ? field->offset + bytes_read : UINT32_MAX);
	return (u16)field->offset;
}

static u16 plain_id(struct plain_layout *plain, const struct tracepoint_field *id)
{
	return plain_place(plain, id, id && id->size == sizeof(u32), sizeof(u32));
}

static u16 plain_name(struct plain_layout *plain, const struct tracepoint_field *name, bool *is_fixed)
{
	*is_fixed = name && name->size == COMM_SIZE;
	return plain_place(plain, *is_fixed ? name : NULL, true, COMM_SIZE);
}

static struct plain_layout lay_out(const struct sched_format *format)
{
	const struct tracepoint_field *value = format->value;
	const bool is_number =
		value && !value->is_array && value->size <= sizeof(u64) && __builtin_popcount(value->size) == 1;
	struct plain_layout plain = { .least_size = format->kind == SCHED_EVENT_OTHER ? UINT32_MAX : COMM_SIZE };

	plain.own_tid = plain_id(&plain, format->context_tid);
	plain.tid = plain_id(&plain, format->task.tid);
	plain.next_tid = plain_id(&plain, format->next.tid);
	plain.name = plain_name(&plain, format->task.comm, &plain.has_name);
	plain.next_name = plain_name(&plain, format->next.comm, &plain.has_next_name);
	plain.value = plain_place(&plain, value, is_number, sizeof(u64));
	plain.value_mask = is_number ? UINT64_MAX >> (64 - 8 * value->size) : 0;
	return plain;
}

static struct task_fields task_fields(const struct tracepoint *tracepoint, const char *tid, const char *comm,
                                      const char *prio)
{
	return (struct task_fields){ tracepoint__field(tracepoint, tid), tracepoint__field(tracepoint, comm),
		                     tracepoint__field(tracepoint, prio) };
}

static struct sched_format describe(const struct evsel *evsel, const struct tracepoint *tracepoint)
{
	struct sched_format format = {
		.index = evsel->index,
		.evsel = evsel,
		.tracepoint = tracepoint,
		.context_tid = tracepoint__field(tracepoint, "common_pid"),
		.next = task_fields(tracepoint, "next_pid", "next_comm", "next_prio"),
		.from_cpu = tracepoint__field(tracepoint, "orig_cpu"),
		.to_cpu = tracepoint__field(tracepoint, "dest_cpu"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(known_tracepoints); i++) {
		const struct known_tracepoint *known = &known_tracepoints[i];

		if (is_named(tracepoint, known->name)) {
			format.kind = known->kind;
			format.task = task_fields(tracepoint, known->tid, known->comm, known->prio);
			format.value = known->value ? tracepoint__field(tracepoint, known->value) : NULL;
		}
	}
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
	if (!format->task.tid || !format->context_tid ||
	    (format->kind == SCHED_EVENT_SWITCH && (!format->next.tid || !format->value)))
		return error__set(err, "the recording's format of %s lacks the usual fields. Record it again.",
		                  tracepoint__name(format->tracepoint));
	return 0;
}

int sched_decoder__load(struct sched_decoder *decoder, const struct session *session, struct error *err)
{
	bool has_waking = false;

	decoder->formats.count = 0;
	evlist_for_each(evsel, &session->header->evlist) {
		vec_push(&decoder->formats, describe(evsel, session__tracepoint(session, evsel)));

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
		format->plain = lay_out(format);
	}
	return 0;
}

void sched_decoder__free(struct sched_decoder *decoder)
{
	vec_free(&decoder->formats);
}

u64 hash_name_field(const struct tracepoint_field *field, const struct sample *sample)
{
	size_t length;
	const char *name = field__text(field, sample, &length);
	u8 padded[COMM_SIZE] = { 0 };

	return length <= COMM_SIZE ? hash_name(memcpy(padded, name, length)) : 0;
}

void sched_format__digest_unusual(const struct sched_format *format, const struct sample *sample,
                                  struct sched_digest *digest)
{
	*digest = (struct sched_digest){
		.value = field__number(format->value, sample),
		.tid = (s32)field__number(format->task.tid, sample),
		.next_tid = (s32)field__number(format->next.tid, sample),
	};
	sched_digest__take_sample(digest, format, format->kind, sample,
	                          (s32)field__number(format->context_tid, sample));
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

char state_letters__find(struct state_letters *letters, const struct sched_format *format, const struct sample *sample,
                         u64 state)
{
	union hashmap_value *letter = hashmap__slot(&letters->all, state, 0);

	if (!letter->number)
		letter->number = (u8)letter_by_format(format, sample, state);
	if (state < USUAL_STATES)
		letters->usual[state] = (char)letter->number;
	return (char)letter->number;
}
