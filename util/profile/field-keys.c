#include "util/profile/field-keys.h"

#include "util/base/text.h"
#include "util/profile/collector.h"

/* Formats call many addresses unsigned long. */
#define LEAST_ADDRESS BIT(40)

static const struct tracepoint *tracepoint_of(const struct session *session, const struct evsel *evsel)
{
	return evsel->attr.sample_type & PERF_SAMPLE_RAW ? session__tracepoint(session, evsel) : NULL;
}

void field_keys__offer(struct field_keys *fields, const struct session *session)
{
	evlist_for_each(evsel, &session->header->evlist) {
		const struct tracepoint *tracepoint = tracepoint_of(session, evsel);
		size_t count = 0;
		const struct tracepoint_field *all = tracepoint ? tracepoint__fields(tracepoint, &count) : NULL;

		for (size_t i = 0; i < count; i++) {
			/* A name becomes a title. */
			if (text_plain_prefix(all[i].name, strlen(all[i].name)) < strlen(all[i].name))
				continue;
			vec_push(&fields->offered,
			         (struct offered_field){ interner__string(&fields->names, all[i].name),
			                                 interner__string(&fields->names, tracepoint__name(tracepoint)),
			                                 evsel->index, all[i].is_common });
		}
	}
}

void field_keys__free(struct field_keys *fields)
{
	vec_free(&fields->offered);
	interner__free(&fields->names);
}

/* By its number, as in %2, by its name with or without the system, or by a part of that. NULL if there is none. */
static int find_event(const struct field_keys *fields, const char *typed, const char **event, struct error *err)
{
	const char *other = NULL;
	int number;

	*event = NULL;
	vec_for_each(each, &fields->offered) {
		if (*typed == '%' ? parse_int(typed + 1, &number) && number == (s64)each->event_index + 1
		                  : !strcmp(each->event, typed) || !strcmp(strchr(each->event, ':') + 1, typed)) {
			*event = each->event;
			return 0;
		}
		if (strstr(each->event, typed) && each->event != *event) {
			other = *event;
			*event = each->event;
		}
	}
	return other ? error__set(err, "'%s' could be %s or %s. Spell the event out.", typed, other, *event) : 0;
}

static int add_key(struct field_keys *fields, struct key_list *list, struct field_key key, struct error *err)
{
	int slot = 0;

	while (slot < fields->count &&
	       (fields->items[slot].name != key.name || fields->items[slot].event != key.event ||
	        fields->items[slot].is_raw != key.is_raw))
		slot++;
	if (slot == MAX_FIELD_KEYS)
		return error__set(err, "more than %d fields of tracepoints are sort keys. Name the ones that you need.",
		                  MAX_FIELD_KEYS);
	fields->items[slot] = key;
	fields->count = MAX(fields->count, slot + 1);
	key_list__add(list, KEY_FIRST_FIELD + (enum key_id)slot);
	return 0;
}

int field_keys__add(struct field_keys *fields, struct key_list *list, const char *word, struct error *err)
{
	const bool is_raw = ends_with(word, "/raw");
	auto_free char *typed = xstrndup(word, strlen(word) - (is_raw ? strlen("/raw") : 0));
	char *dot = strrchr(typed, '.');
	const char *name = dot ? dot + 1 : typed, *event = NULL;
	const bool wants_all = !strcmp(name, dot ? "*" : "trace_fields");
	int count = 0;

	if (dot) {
		*dot = '\0';
		if (find_event(fields, typed, &event, err))
			return -1;
		if (!event)
			return 0;
	}
	vec_for_each(each, &fields->offered) {
		if ((event && each->event != event) || (wants_all ? each->is_common : strcmp(each->name, name) != 0))
			continue;
		if (add_key(fields, list, (struct field_key){ each->name, event, is_raw || fields->are_raw }, err))
			return -1;
		count++;
	}
	return count;
}

void field_keys__format_key(const struct field_keys *fields, enum key_id key, struct outbuf *out)
{
	const struct field_key typed =
		key_is_field(key) ? fields->items[key - KEY_FIRST_FIELD] : (struct field_key){ .name = keys[key].name };

	if (typed.event)
		outbuf__put_name_between(out, "", typed.event, ".");
	outbuf__printf(out, "%s%s", typed.name, typed.is_raw ? "/raw" : "");
}

const struct tracepoint_field *field_keys__find(const struct field_keys *fields, enum key_id key,
                                                const struct session *session, const struct evsel *evsel)
{
	const struct field_key *wanted = &fields->items[key - KEY_FIRST_FIELD];
	const struct tracepoint *tracepoint = tracepoint_of(session, evsel);

	return tracepoint && (!wanted->event || !strcmp(wanted->event, tracepoint__name(tracepoint)))
	               ? tracepoint__field(tracepoint, wanted->name)
	               : NULL;
}

/* What follows "NAME=" in the tracepoint's text, which spells out flags, states and kernel functions. */
static bool put_printed(const struct sample_source *source, const char *name, struct outbuf *out)
{
	auto_outbuf struct outbuf text = { 0 };
	auto_free char *label = xasprintf(" %s=", name);

	outbuf__putc(&text, ' ');
	worker__format_trace(source->worker, source->event, source->sample, &text);

	const char *found = strstr(outbuf__string(&text), label);
	size_t length = found ? strcspn(found += strlen(label), " ") : 0;

	length -= length && found[length - 1] == ',';
	outbuf__put(out, found, length);
	return length;
}

static void put_number(const struct tracepoint_field *field, u64 value, struct outbuf *out)
{
	if (field->is_signed && !field->is_pointer)
		outbuf__put_signed(out, (s64)value, 0);
	else
		outbuf__printf(out, field->is_pointer || value >= LEAST_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, value);
}

static void put_array(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	struct cursor bytes = field__bytes(field, sample);
	size_t length;

	if (field->is_string) {
		const char *text = field__text(field, sample, &length);

		outbuf__put(out, text, length);
	}
	while (!field->is_string && cursor__left(&bytes))
		outbuf__put_hex(out, cursor__u8(&bytes), 2, '0');
}

u64 field_key_value(const struct sample_source *source, enum key_id key)
{
	struct collector *collector = source->collector;
	const struct field_keys *fields = collector->profile->options.fields;
	const struct evsel *evsel = source->event->evsel;
	const struct tracepoint_field *field = field_keys__find(fields, key, source->worker->session, evsel);
	struct outbuf *text = &collector->scratch;

	text->size = 0;
	if (!field)
		return (uintptr_t) "";
	if (field->is_array || field->is_string || field->is_dynamic) {
		put_array(field, source->sample, text);
		return collector__intern_scratch(collector);
	}

	const u64 value = field__number(field, source->sample);
	union hashmap_value *known = hashmap__slot(&collector->texts, (u64)evsel->index << 32 | key, value);

	if (!known->number) {
		if (fields->items[key - KEY_FIRST_FIELD].is_raw || !put_printed(source, field->name, text))
			put_number(field, value, text);
		known->number = collector__intern_scratch(collector);
	}
	return known->number;
}
