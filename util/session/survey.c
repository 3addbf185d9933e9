/*
 * The workers load the next parts of a file, and frame their samples. Only the feeding thread knows where a record
 * begins, so they guess. It takes a stretch only if it comes to that very byte itself, so a wrong guess costs only
 * time.
 */
#include <sys/mman.h>

#include "util/base/io.h"
#include "util/session/pipeline.h"

/*
 * Copying into memory that is used again costs less than mapping and unmapping, unless most bytes are never looked
 * at, as in stack dumps. A part goes on into the next one, for the record that straddles them.
 */
#define COPIED_PART (512 * KIB)
#define COPIED_OVERLAP (8 * KIB)
#define MAPPED_PART (4 * MIB)
#define MAPPED_OVERLAP (64 * KIB)

#define MOST_PARTS_AHEAD 16
#define RECORDS_FOR_A_GUESS 4
#define SHORTEST_STRETCH 16
#define RECORDS_PER_STEP 1024

struct found_stretch {
	struct stretch stretch;
	size_t first_record, first_count, end_count;
};

struct file_part {
	struct pool_job job;
	struct chunk chunk;
	struct survey *survey;
	size_t loaded; /* the chunk may end sooner, where the next part's first record begins */
	bool is_done;
	VEC(struct queued_record) records;
	VEC(struct found_stretch) stretches;
	VEC(struct event_share) counts;
	size_t next_stretch;
};

static size_t part_size(const struct survey *survey)
{
	return survey->maps ? MAPPED_PART : COPIED_PART;
}

static void unmap(struct file_part *part)
{
	if (part->chunk.bytes)
		munmap(part->chunk.bytes, part->loaded);
	part->chunk.bytes = NULL;
}

/* After a failure the window tries for itself, and says what is wrong. */
static bool load(struct file_part *part)
{
	const struct survey *survey = part->survey;
	struct chunk *chunk = &part->chunk;

	if (!survey->maps) {
		chunk->bytes = chunk->bytes ?: xmalloc(COPIED_PART + COPIED_OVERLAP);
		return !pread_all(survey->fd, chunk->bytes, chunk->size, chunk->offset);
	}
	unmap(part);

	u8 *bytes = mmap(NULL, chunk->size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, survey->fd, (off_t)chunk->offset);

	chunk->bytes = bytes == MAP_FAILED ? NULL : bytes;
	return chunk->bytes;
}

/* Zero unless a whole record could lie here. */
static size_t likely_size(const u8 *at, const u8 *end)
{
	const struct record *record = (const struct record *)at;

	if ((size_t)(end - at) < sizeof(*record) || record->size < sizeof(*record) || record->size > end - at)
		return 0;
	return record->type == PERF_RECORD_SAMPLE || record_type_name(record->type) ? record->size : 0;
}

static bool may_begin_records(const struct evlist *evlist, const u8 *at, const u8 *end)
{
	for (int i = 0; i < RECORDS_FOR_A_GUESS; i++) {
		const struct record *record = (const struct record *)at;
		const size_t size = likely_size(at, end);

		if (!size || size % sizeof(u32) ||
		    (record->type == PERF_RECORD_SAMPLE && !evlist__owner(evlist, record)))
			return false;
		at += size;
	}
	return true;
}

static void keep_stretch(struct file_part *part, const struct framer *framer, struct stretch stretch)
{
	const size_t first_count = part->counts.count;

	vec_for_each(index, &framer->counted)
		vec_push(&part->counts, (struct event_share){ *index, framer->counts.items[*index] });
	vec_push(&part->stretches,
	         (struct found_stretch){ stretch, part->records.count, first_count, part->counts.count });
	part->records.count += stretch.count;
}

/* Many parts may be waiting for their round to end, so they grow by what the rest of the part seems to need. */
static struct queued_record *room_for_records(struct file_part *part, size_t bytes_done)
{
	if (part->records.capacity - part->records.count < RECORDS_PER_STEP) {
		const size_t expected = part->records.count * part_size(part->survey) / (bytes_done + 1);

		part->records.capacity = MAX(expected + expected / 32, part->records.capacity) + RECORDS_PER_STEP;
		part->records.items =
			xreallocarray(part->records.items, part->records.capacity, sizeof(*part->records.items));
	}
	return part->records.items + part->records.count;
}

static void find_stretches(struct file_part *part, struct framer *framer, const struct evlist *evlist)
{
	const u8 *const bytes = part->chunk.bytes, *const end = bytes + part->chunk.size;
	const u8 *const next_part = bytes + MIN(part->chunk.size, part_size(part->survey));
	const u8 *at =
		bytes + (part->survey->start > part->chunk.offset ? part->survey->start - part->chunk.offset : 0);

	for (const u8 *last = at + MIN((size_t)(end - at), MAPPED_OVERLAP); !may_begin_records(evlist, at, end);) {
		if (last - at < (s64)sizeof(u32))
			return;
		at += sizeof(u32);
	}

	/* The feeding thread reads the first record by itself, since that is what moves its window. */
	at += likely_size(at, end);
	while (at < next_part && likely_size(at, end)) {
		struct stretch stretch = { at, .records = room_for_records(part, (size_t)(at - bytes)),
			                   .joins_rounds = part->survey->joins_rounds,
			                   .marks_plain = part->survey->marks_plain };

		framer__frame(framer, evlist, &part->chunk, MAX(next_part, at + likely_size(at, end)), RECORDS_PER_STEP,
		              &stretch);
		if (stretch.count >= SHORTEST_STRETCH)
			keep_stretch(part, framer, stretch);
		framer__clear_counts(framer);
		at = stretch.count ? stretch.end : at + likely_size(at, end);
	}
	if (at >= next_part)
		part->chunk.size = (size_t)(at - bytes);
}

static void run_survey(struct session *session, struct pool_job *job, int thread)
{
	struct file_part *part = (struct file_part *)job;
	const bool is_loaded = load(part);

	part->loaded = part->chunk.size = is_loaded ? part->chunk.size : 0;
	if (is_loaded)
		find_stretches(part, &session->pipeline->framers[thread], &session->header->evlist);
}

static void end_survey(struct session *session, struct pool_job *job)
{
	session->pipeline->survey.loading--;
	((struct file_part *)job)->is_done = true;
}

static void spare_part(struct chunk *chunk)
{
	struct file_part *part = chunk->owner;

	vec_push(&part->survey->spare, part);
}

static void ask_for_part(struct session *session)
{
	struct survey *survey = &session->pipeline->survey;
	const size_t size = part_size(survey) + (survey->maps ? MAPPED_OVERLAP : COPIED_OVERLAP);
	struct file_part *part =
		survey->spare.count ? survey->spare.items[--survey->spare.count] : xcalloc(1, sizeof(*part));

	part->job = (struct pool_job){ run_survey, end_survey };
	part->chunk = (struct chunk){ .bytes = part->chunk.bytes,
		                      .size = MIN(size, survey->limit - survey->next_offset),
		                      .offset = survey->next_offset,
		                      .references = 1,
		                      .release = spare_part,
		                      .owner = part };
	part->survey = survey;
	part->is_done = false;
	part->records.count = part->stretches.count = part->counts.count = part->next_stretch = 0;
	survey->next_offset += part_size(survey);
	vec_push(&survey->ahead, part);
	survey->loading++;
	pipeline__submit(session, &part->job);
}

static size_t parts_wanted(const struct session *session)
{
	return MIN((size_t)session->threads * (session->pipeline->survey.maps ? 1 : 2), (size_t)MOST_PARTS_AHEAD);
}

void survey__use_spare_parts(struct session *session)
{
	const struct survey *survey = &session->pipeline->survey;

	while (survey->spare.count && survey->next_offset < survey->limit && session->threads > 1 &&
	       (survey->loading < parts_wanted(session) || pipeline__retire(session, false)))
		ask_for_part(session);
}

static struct file_part *next_part(struct session *session)
{
	struct survey *survey = &session->pipeline->survey;

	while (survey->ahead.count < parts_wanted(session) && survey->next_offset < survey->limit)
		ask_for_part(session);
	while (survey->ahead.count && !survey->ahead.items[0]->is_done)
		pipeline__retire(session, true);
	return survey->ahead.count ? survey->ahead.items[0] : NULL;
}

static struct chunk *supply(void *context, u64 offset, size_t size)
{
	struct session *session = context;
	struct survey *survey = &session->pipeline->survey;

	/* A payload that is skipped may be large. */
	survey->next_offset = MAX(survey->next_offset, offset - offset % part_size(survey));
	survey->current = NULL;
	for (struct file_part *part; (part = next_part(session)) && part->chunk.offset <= offset;) {
		memmove(survey->ahead.items, survey->ahead.items + 1, --survey->ahead.count * sizeof(part));
		if (offset + size <= part->chunk.offset + part->chunk.size)
			return &(survey->current = part)->chunk;
		chunk__put(&part->chunk);
	}
	return NULL;
}

void survey__start(struct session *session)
{
	struct window *window = reader__file_window(session->reader);
	struct survey *survey = &session->pipeline->survey;

	if (!window || window->limit - window__offset(window) < COPIED_PART)
		return;
	*survey = (struct survey){
		.fd = window->fd,
		.start = window__offset(window),
		.limit = window->limit,
		.joins_rounds = session->pipeline->consumer.ignores_rounds,
		.marks_plain = session->pipeline->consumer.reducer,
		.maps = (evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_STACK_USER),
	};
	window->supply = supply;
	window->context = session;
}

const struct stretch *survey__stretch_at(struct survey *survey, const u8 *at, const struct event_share **counts,
                                         size_t *events)
{
	struct file_part *part = survey->current;

	for (; part && part->next_stretch < part->stretches.count; part->next_stretch++) {
		struct found_stretch *found = &part->stretches.items[part->next_stretch];

		if (found->stretch.start > at)
			return NULL;
		if (found->stretch.start < at)
			continue;
		found->stretch.records = part->records.items + found->first_record;
		*counts = part->counts.items + found->first_count;
		*events = found->end_count - found->first_count;
		return &found->stretch;
	}
	return NULL;
}

const u8 *survey__next_start(const struct survey *survey, const u8 *at, const u8 *end)
{
	const struct file_part *part = survey->current;

	for (size_t i = part ? part->next_stretch : 0; part && i < part->stretches.count; i++) {
		if (part->stretches.items[i].stretch.start > at)
			return MIN(end, part->stretches.items[i].stretch.start);
	}
	return end;
}

void survey__forget(struct survey *survey)
{
	survey->current = NULL;
	vec_for_each(part, &survey->ahead)
		(*part)->stretches.count = 0;
}

void survey__free(struct survey *survey)
{
	vec_for_each(part, &survey->ahead)
		chunk__put(&(*part)->chunk);
	vec_for_each(slot, &survey->spare) {
		struct file_part *part = *slot;

		if (survey->maps)
			unmap(part);
		free(part->chunk.bytes);
		vec_free(&part->records);
		vec_free(&part->stretches);
		vec_free(&part->counts);
		free(part);
	}
	vec_free(&survey->ahead);
	vec_free(&survey->spare);
}
