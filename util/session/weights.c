/* --weight: a tracepoint's field takes the place of its samples' periods. */
#include "util/session/pipeline.h"

static bool is_number(const struct tracepoint_field *field)
{
	return !field->is_array && !field->is_string && !field->is_dynamic;
}

const struct tracepoint_field *session__weight_field(const struct session *session, const struct evsel *evsel)
{
	const struct tracepoint_field *field =
		session->options.weight && (evsel->attr.sample_type & PERF_SAMPLE_RAW)
			? tracepoint__field(session__tracepoint(session, evsel), session->options.weight)
			: NULL;

	return field && is_number(field) ? field : NULL;
}

static void list_numbers(const struct tracepoint *tracepoint, struct interner *seen, struct outbuf *out)
{
	size_t count = 0;
	const struct tracepoint_field *fields = tracepoint ? tracepoint__fields(tracepoint, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		const size_t known = seen->values.count;

		if (is_number(&fields[i]) && !fields[i].is_common && *fields[i].name != '_' &&
		    interner__add(seen, fields[i].name, strlen(fields[i].name)) == known)
			outbuf__put_name_between(out, known ? ", " : "", fields[i].name, "");
	}
}

void weights__find_fields(struct session *session)
{
	auto_interner struct interner seen = { 0 };
	auto_outbuf struct outbuf names = { 0 };
	bool found = false;
	struct error err;

	evlist_for_each(evsel, &session->header->evlist) {
		vec_push(&session->pipeline->weight_fields, session__weight_field(session, evsel));
		found |= *vec_last(&session->pipeline->weight_fields) != NULL;
		if (evsel->attr.sample_type & PERF_SAMPLE_RAW)
			list_numbers(session__tracepoint(session, evsel), &seen, &names);
	}
	if (found)
		return;
	error__format(&err, 0, "no event of %s has a numeric field '%s' for --weight. ", session->name,
	              session->options.weight);
	if (names.size)
		error__append(&err, "Choose from: %s.", outbuf__string(&names));
	else
		error__append(&err, "Record a tracepoint, or a probe that fetches the value.");
	session__stop(session, &err);
}

u64 weights__of_sample(const struct tracepoint_field *field, const struct evsel *evsel, const struct sample *sample)
{
	const u64 value = field__number(field, sample);

	/* With a stored period and no frequency, the kernel samples every hit, and the period is not a count of hits.
	 */
	const u64 hits = evsel->attr.freq || !(evsel->attr.sample_type & PERF_SAMPLE_PERIOD) ? sample->period : 1;

	/* Probes fetch a register as unsigned, so an error code is a huge number. */
	return (s64)value < 0 ? 0 : value * hits;
}
