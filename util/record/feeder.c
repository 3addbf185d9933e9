#include "util/record/feeder.h"

#include <sys/mman.h>

#include "util/record/rewrite.h"

/* Unwinding asks for the data maps of files. Those of a program's heap come with them, in great numbers. */
static bool is_heap_noise(const struct mapping *mapping)
{
	return !(mapping->prot & PROT_EXEC) && !mapping->inode && !mapping->build_id.size;
}

/* A time of day by which the record had been written, or zero for one that has no time. */
static u64 latest_wall_time(const struct feeder *self, const struct block *block, const struct record *record)
{
	const struct evsel *evsel = evlist__owner(&self->session->header->evlist, record);

	if (!evsel || !evsel->time_offset)
		return 0;

	const u64 time = load_u64((const u8 *)record + record->size - evsel->trailer_time_offset);

	return time ? block->wall_time_ns - (MAX(block->newest_time, time) - time) : 0;
}

static void feed_with_note(const struct feeder *self, const struct record *record, const struct mapping *mapping)
{
	auto_outbuf struct outbuf noted = { 0 };

	put_noted_mapping(record, mapping, &noted);

	struct chunk *chunk = chunk__new(noted.size);

	session__feed(self->session, memcpy(chunk->bytes, noted.data, noted.size), chunk);
	chunk__put(chunk);
}

/* Files are opened before their records are ordered, which takes a round, or in a flight recorder until its dump. */
static void feed_mapping(const struct feeder *self, const struct block *block, const struct record *record)
{
	struct dso_identity identity;
	struct mapping mapping;

	record__read_mapping(record, &mapping);
	if (!self->keep_data_maps && is_heap_noise(&mapping))
		return;
	if ((mapping.prot & PROT_EXEC) &&
	    identities__of_mapping(&self->session->machine.identities, &mapping, &identity) &&
	    identity.kind == DSO_FILE)
		binaries__take_hold(self->binaries, &mapping, &identity, latest_wall_time(self, block, record));
	if (mapping.contents_id.size)
		feed_with_note(self, record, &mapping);
	else
		session__feed(self->session, record, block->chunk);
}

/* An exit must stay behind its task's samples, because upstream forgets the task there. */
static void feed_selected(const struct feeder *self, const struct block *block, bool samples_and_exits, bool others)
{
	for (size_t at = 0; at < block->size;) {
		const struct record *record = (const struct record *)(block->chunk->bytes + at);

		at += record->size;
		if (!(record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_EXIT ? samples_and_exits
		                                                                             : others))
			continue;
		if (record->type == PERF_RECORD_MMAP2)
			feed_mapping(self, block, record);
		else
			session__feed(self->session, record, block->chunk);
	}
}

/* Without times nothing orders the rings, and a task that moved to an earlier CPU would be sampled before its maps. */
void feeder__feed(const struct feeder *self, const struct block *block)
{
	const bool timed = evlist__sample_types(&self->session->header->evlist) & PERF_SAMPLE_TIME;

	feed_selected(self, block, timed, true);
	if (!timed)
		feed_selected(self, block, true, false);
}
