#include "util/session/framer.h"

static __attribute__((noinline)) bool learn_owner(struct recent_owner *owner, const struct evlist *evlist,
                                                  const struct record *record, size_t id_offset, u64 id)
{
	const struct evsel *evsel = record->size >= id_offset + sizeof(u64) ? evlist__owner(evlist, record) : NULL;

	if (!evsel)
		return false;
	*owner = (struct recent_owner){
		.id = id,
		.evsel = evsel,
		.index = evsel->index,
		.least_size = (u8)MAX(evsel->sample_min_size, id_offset + sizeof(u64)),
		.time_offset = (u8)evsel->time_offset,
		.is_usual = evsel->tid_offset && evsel->time_offset && evsel->trailer_size,
	};
	return owner->is_usual;
}

static void count_followers(struct queued_record *records, u32 count)
{
	for (u32 i = count, followers = 0; i-- > 1;) {
		const struct queued_record *next = &records[i];
		struct queued_record *own = &records[i - 1];
		const bool are_alike = !(((uintptr_t)own->evsel ^ (uintptr_t)next->evsel) |
		                         (u32)((own->pid ^ next->pid) | (own->tid ^ next->tid)));

		own->followers = (u16)(followers = (followers + 1) & -(u32)are_alike);
	}
}

static void unmark_unless_plain(const struct framer *framer, const struct evlist *evlist, struct stretch *stretch)
{
	bool is_plain = true;

	vec_for_each(index, &framer->counted)
		is_plain &= evlist->evsels.items[*index]->payload_offset != 0;
	for (u32 i = 0; !is_plain && i < stretch->count; i++)
		stretch->records[i].followers = 0;
}

void framer__frame(struct framer *framer, const struct evlist *evlist, struct chunk *chunk, const u8 *end, size_t room,
                   struct stretch *stretch)
{
	const size_t id_offset = evlist->evsels.count > 1 ? evlist->evsels.items[0]->id_offset : 0;
	struct queued_record *next = stretch->records, *const full = next + room;
	const u16 followers = stretch->marks_plain ? UINT16_MAX : 0;
	const u8 *at = stretch->start;

	vec_grow_zeroed(&framer->counts, evlist->evsels.count);

	u32 *const counts = framer->counts.items;

	for (u64 last = MAX(stretch->earliest, UINT64_C(1));
	     next < full && (size_t)(end - at) >= id_offset + 2 * sizeof(u64);) {
		const struct record *record = (const struct record *)at;
		const u16 size = record->size;

		if (unlikely(record->type != PERF_RECORD_SAMPLE)) {
			if (record->type != RECORD_FINISHED_ROUND || size != sizeof(*record) ||
			    !stretch->joins_rounds || at == stretch->start)
				break;
			stretch->rounds++;
			stretch->round_time = last;
			at += sizeof(*record);
			continue;
		}

		const u64 id = id_offset ? load_u64(at + id_offset) : 0;
		struct recent_owner *owner = &framer->owners[id % RECENT_OWNERS];

		if (unlikely(size > end - at) ||
		    (unlikely(owner->id != id || !owner->is_usual) &&
		     !learn_owner(owner, evlist, record, id_offset, id)) ||
		    unlikely(size < owner->least_size))
			break;

		const u8 *stamp = at + owner->time_offset;
		const u64 time = load_u64(stamp);
		const u32 index = owner->index;

		if (unlikely(time < last || time == UINT64_MAX))
			break;
		next->time = last = time;
		next->record = record;
		next->evsel = owner->evsel;
		next->chunk = chunk;
		memcpy((u8 *)next + offsetof(struct queued_record, pid), stamp - 2 * sizeof(u32), 2 * sizeof(u32));
		next->type = PERF_RECORD_SAMPLE;
		next->size = size;
		next->cpumode = record__cpumode(record);
		next->followers = followers;
		if (unlikely(!counts[index]++))
			vec_push(&framer->counted, index);
		at += size;
		window__prefetch(at);
		prefetch_for_writing(++next + 16);
	}
	stretch->end = at;
	stretch->count = (u32)(next - stretch->records);
	if (framer->counts_followers && !stretch->rounds)
		count_followers(stretch->records, stretch->count);
	if (stretch->marks_plain)
		unmark_unless_plain(framer, evlist, stretch);
}

void framer__forget(struct framer *framer)
{
	if (!framer->counts.count)
		return;
	vec_free(&framer->counts);
	vec_free(&framer->counted);
	memset(framer->owners, 0, sizeof(framer->owners));
}
