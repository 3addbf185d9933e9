#include "util/event/evlist.h"

#include <byteswap.h>

const char *const tool_event_names[TOOL_EVENT_COUNT] = { NULL, "duration_time", "user_time", "system_time" };

struct evsel *evlist__add(struct evlist *evlist)
{
	struct evsel *evsel = xcalloc(1, sizeof(*evsel));

	evsel->index = (u32)evlist->evsels.count;
	evsel->leader = evsel;
	evsel->group_size = 1;
	vec_push(&evlist->evsels, evsel);
	return evsel;
}

void evlist__add_id(struct evlist *evlist, struct evsel *evsel, u64 id)
{
	vec_push(&evsel->ids, id);
	hashmap__slot(&evlist->by_id, id, 0)->pointer = evsel;
}

void evlist__set_group(struct evlist *evlist, size_t first, size_t size, const char *name)
{
	struct evsel *leader = evlist->evsels.items[first];

	for (size_t i = first; i < first + size; i++) {
		evlist->evsels.items[i]->leader = leader;
		evlist->evsels.items[i]->group_size = 1;
	}
	leader->group_size = (u32)size;
	free(leader->group_name);
	leader->group_name = name ? xstrdup(name) : NULL;
}

void evlist__free(struct evlist *evlist)
{
	vec_for_each(slot, &evlist->evsels) {
		struct evsel *evsel = *slot;

		free(evsel->name);
		free(evsel->group_name);
		free(evsel->filter);
		free(evsel->cgroup);
		free(evsel->request.call_graph);
		free(evsel->request.breakpoint_symbol);
		free(evsel->counting.unit);
		free(evsel->counting.family);
		free(evsel->counting.pmu);
		vec_free(&evsel->ids);
		vec_free(&evsel->cpus);
		free(evsel);
	}
	vec_free(&evlist->evsels);
	hashmap__free(&evlist->by_id);
}

const struct evsel *evlist__owner_by_id(const struct evlist *evlist, const struct record *record, bool swap)
{
	/* All events of a recording keep the id in the same place, or they could not be told apart. */
	const struct evsel *first = evlist__at(evlist, 0);

	if (!first || evlist->evsels.count == 1)
		return first;

	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const size_t offset = is_sample ? first->id_offset : first->trailer_id_offset;

	if (!offset)
		return first;
	if (record->size < offset + sizeof(u64))
		return is_sample ? NULL : first;

	const u64 id = load_u64((const u8 *)record + (is_sample ? offset : record->size - offset));
	const struct evsel *owner = evlist__by_id(evlist, swap ? bswap_64(id) : id);

	/* Synthesized records have no id, and are laid out as the first event's. */
	return owner || (is_sample && id) ? owner : first;
}

bool evlist__samples_kernel(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (!evsel->attr.exclude_kernel)
			return true;
	}
	return false;
}

u64 evlist__sample_types(const struct evlist *evlist)
{
	u64 types = 0;

	evlist_for_each(evsel, evlist) {
		if (!evsel__is_dummy(evsel) || evlist->evsels.count == 1)
			types |= evsel->attr.sample_type;
	}
	return types;
}

u32 evlist__attr_size(const struct evlist *evlist)
{
	u32 size = 0;

	evlist_for_each(evsel, evlist)
		size = MAX(size, attr__needed_size(&evsel->storage));
	return size;
}

void evsel__put_attr(const struct evsel *evsel, u32 size, struct outbuf *out)
{
	union attr_storage stored = evsel->storage;

	stored.attr.size = size;
	outbuf__put(out, &stored, size);
}

static u16 size_of_fields(u64 fields)
{
	return (u16)(__builtin_popcountll(fields) * (int)sizeof(u64));
}

/* The offset of `field` when only `before` precede it, or zero when it is absent. */
static u16 offset_of_field(u64 type, u64 field, u64 before)
{
	return type & field ? sizeof(struct record) + size_of_fields(type & before) : 0;
}

void evsel__compute_layout(struct evsel *evsel)
{
	const u64 type = evsel->attr.sample_type;
	const u64 before_tid = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	const u64 before_id = before_tid | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const u64 from_id = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	evsel->ip_offset = offset_of_field(type, PERF_SAMPLE_IP, PERF_SAMPLE_IDENTIFIER);
	evsel->tid_offset = offset_of_field(type, PERF_SAMPLE_TID, before_tid);
	evsel->time_offset = offset_of_field(type, PERF_SAMPLE_TIME, before_tid | PERF_SAMPLE_TID);
	evsel->id_offset = type & PERF_SAMPLE_IDENTIFIER ? sizeof(struct record)
	                                                 : offset_of_field(type, PERF_SAMPLE_ID, before_id);
	evsel->sample_min_size =
		sizeof(struct record) + size_of_fields(type & (before_id | from_id | PERF_SAMPLE_PERIOD));
	evsel->cpu_offset = offset_of_field(type, PERF_SAMPLE_CPU, before_id | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	evsel->payload_offset =
		evsel->cpu_offset && (type & ~(before_id | from_id | PERF_SAMPLE_PERIOD)) == PERF_SAMPLE_RAW
			? evsel->sample_min_size + sizeof(u32)
			: 0;

	const u64 trailer = evsel->attr.sample_id_all
	                            ? type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | from_id | PERF_SAMPLE_IDENTIFIER)
	                            : 0;

	evsel->trailer_size = size_of_fields(trailer);
	evsel->trailer_tid_offset = trailer & PERF_SAMPLE_TID ? evsel->trailer_size : 0;
	evsel->trailer_time_offset = trailer & PERF_SAMPLE_TIME ? size_of_fields(trailer & ~PERF_SAMPLE_TID) : 0;
	if (trailer & PERF_SAMPLE_IDENTIFIER)
		evsel->trailer_id_offset = sizeof(u64);
	else
		evsel->trailer_id_offset = trailer & PERF_SAMPLE_ID ? size_of_fields(trailer & from_id) : 0;
}

void evsel__set_name(struct evsel *evsel, char *name)
{
	free(evsel->name);
	evsel->name = name;
	evsel->has_made_up_name = false;
}

void evsel__format_braced(const struct evlist *evlist, const struct evsel *leader, struct outbuf *out)
{
	outbuf__put_name_between(out, "", leader->group_name ?: "", "{");
	for (u32 i = 0; i < leader->group_size; i++)
		outbuf__put_name_between(out, i ? "," : "", evlist->evsels.items[leader->index + i]->name, "");
	outbuf__putc(out, '}');
}

#define MEMORY_FIELDS (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)

/* "NOMEMORY". It lies in the attr, so that pipes and copies keep it; sig_data has no other use in a recording. */
#define MEMORY_FREE_MARK UINT64_C(0x59524f4d454d4f4e)

bool evlist__holds_memory(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if ((evsel->attr.sample_type & MEMORY_FIELDS) && evsel->attr.sig_data != MEMORY_FREE_MARK)
			return true;
	}
	return false;
}

void evsel__mark_memory_free(struct evsel *evsel)
{
	if (evsel->attr.sample_type & MEMORY_FIELDS)
		evsel->attr.sig_data = MEMORY_FREE_MARK;
}

const struct evsel *evlist__off_cpu(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (evsel__is_off_cpu(evsel))
			return evsel;
	}
	return NULL;
}

bool evlist__has_switches(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (evsel->attr.context_switch)
			return true;
	}
	return false;
}
