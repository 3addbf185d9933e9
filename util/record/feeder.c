#include "util/record/feeder.h"

#include <sys/mman.h>

#include "util/capture/synthesize.h"
#include "util/record/rewrite.h"
#include "util/sys/sample-clock.h"

/* Unwinding asks for the data maps of files. Those of a program's heap come with them, in great numbers. */
static bool is_heap_noise(const struct mapping *mapping)
{
	return !(mapping->prot & PROT_EXEC) && !mapping->inode && !mapping->build_id.size;
}

/*
 * A time of day by which the record had been written, or zero for one that has no time. The block's own may be long
 * after its newest record, so that one's is measured, once for each block, into `*newest_wall_ns`.
 */
static u64 latest_wall_time(const struct feeder *self, const struct block *block, const struct record *record,
                            u64 *newest_wall_ns)
{
	const struct evsel *evsel = evlist__owner(&self->session->header->evlist, record);

	if (!evsel || !evsel->time_offset)
		return 0;

	const u64 time = load_u64((const u8 *)record + record->size - evsel->trailer_time_offset);
	const int clockid = evsel->attr.use_clockid ? evsel->attr.clockid : -1;

	if (!time)
		return 0;
	if (!*newest_wall_ns)
		*newest_wall_ns =
			MIN(block->wall_time_ns, sample_clock__latest_time_of_day(clockid, block->newest_time));
	return *newest_wall_ns - (MAX(block->newest_time, time) - time);
}

static void take_hold(const struct feeder *self, struct mapping *mapping, u64 latest_wall_ns)
{
	struct identities *identities = &self->session->machine.identities;
	struct dso_identity identity;

	if (!(mapping->prot & PROT_EXEC) || !identities__of_mapping(identities, mapping, &identity))
		return;
	if (identity.kind == DSO_JIT && binaries__find_in_memory(self->binaries, mapping))
		identities__of_mapping(identities, mapping, &identity);
	if (identity.kind == DSO_FILE)
		binaries__take_hold(self->binaries, mapping, &identity, latest_wall_ns);
}

/* A second record, of the same time, maps the file over the copy of its code. */
static void feed_moved_code(const struct feeder *self, const struct record *record, const struct mapping *mapping)
{
	const struct evsel *evsel = evlist__owner(&self->session->header->evlist, record);
	auto_outbuf struct outbuf made = { 0 };
	struct mapping moved;
	auto_free char *path = evsel ? binaries__find_moved_code(self->binaries, mapping, &moved) : NULL;

	if (!path)
		return;
	take_hold(self, &moved, 0);
	synthesize_mapping(&(struct synthesizer){ .layout = evsel, .out = &made }, &moved);
	made.size -= evsel->trailer_size;
	outbuf__put(&made, (const u8 *)record + record->size - evsel->trailer_size, evsel->trailer_size);
	session__feed_copies(self->session, &made);
}

/* Files are opened before their records are ordered, which takes a round, or in a flight recorder until its dump. */
static void feed_mapping(const struct feeder *self, const struct block *block, const struct record *record,
                         u64 *newest_wall_ns)
{
	auto_outbuf struct outbuf noted = { 0 };
	struct mapping mapping;

	record__read_mapping(record, &mapping);
	if (!self->keep_data_maps && is_heap_noise(&mapping))
		return;

	const bool needs_time = (mapping.prot & PROT_EXEC) && mapping.inode && !mapping.build_id.size;

	take_hold(self, &mapping, needs_time ? latest_wall_time(self, block, record, newest_wall_ns) : 0);
	if (mapping.contents_id.size) {
		put_noted_mapping(record, &mapping, &noted);
		session__feed_copies(self->session, &noted);
	} else {
		session__feed(self->session, record, block->chunk);
	}
	feed_moved_code(self, record, &mapping);
}

/* An exit must stay behind its task's samples, because upstream forgets the task there. */
static void feed_selected(const struct feeder *self, const struct block *block, bool samples_and_exits, bool others)
{
	u64 newest_wall_ns = 0;

	for (size_t at = 0; at < block->size;) {
		const struct record *record = (const struct record *)(block->chunk->bytes + at);

		at += record->size;
		if (!(record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_EXIT ? samples_and_exits
		                                                                             : others))
			continue;
		if (record->type == PERF_RECORD_MMAP2)
			feed_mapping(self, block, record, &newest_wall_ns);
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
