#include "util/perf-data/reader.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/sample.h"
#include "util/perf-data/input.h"
#include "util/perf-data/simpleperf.h"

/* Event names can follow the synthesized records of a pipe, so this many are read ahead, and two for each event. */
#define LONGEST_PRELUDE 100000
#define LARGEST_PRELUDE (64 * MIB)

#define LARGEST_TRACING_DATA (64 * MIB)
#define LARGEST_SIMPLEPERF_RECORD (128 * MIB)

/* See header__revisits_events(). A real pipe has a few dozen such records, or an old one, one for each tracepoint. */
#define MOST_REVISITS 4096
#define MOST_EVENTS_REVISITED (MOST_REVISITS * MOST_REVISITS)

/* Beside 1, 0 and -1: the record was simpleperf's. */
#define TRANSLATED 2

/* One file of records. A directory-mode recording has several. */
struct stream {
	struct input input;
	struct window stored;

	/* Records inside COMPRESSED records. One may straddle several of those. */
	struct window unpacked;
	struct decompressor *zstd;
	struct cursor packed;
	struct chunk *packed_chunk;
	u64 unpacked_size;
	bool unpacking;

	u64 newest_time;
	bool ended;
};

struct reader {
	struct header header;
	VEC(struct stream *) streams;
	struct stream *current;
	struct cursor payload; /* of the last HEADER_TRACING_DATA record */

	struct outbuf pieces, whole; /* of a record of simpleperf */
	struct cursor event_ids;     /* the pairs in `whole` that are still to be passed on */
	struct chunk *translated;

	VEC(struct stored_record) prelude;
	size_t replayed;
	u64 held_bytes;
	u32 revisits;
	struct error note;
};

struct header *reader__header(struct reader *reader)
{
	return &reader->header;
}

struct window *reader__file_window(struct reader *reader)
{
	struct window *window = &reader->streams.items[0]->stored;

	return reader->streams.count > 1 || window->read || window->writable ? NULL : window;
}

const char *reader__note(const struct reader *reader)
{
	return *reader->note.text ? reader->note.text : NULL;
}

static ssize_t unpack(void *context, void *buffer, size_t room, struct error *err)
{
	struct stream *stream = context;
	const ssize_t produced = decompressor__run(stream->zstd, &stream->packed, buffer, room);

	if (produced < 0)
		return error__set(err, "the compressed record before byte %" PRIu64 " is damaged.",
		                  window__offset(&stream->stored));
	stream->unpacked_size += (u64)produced;
	if (input__check_growth(&stream->input, window__offset(&stream->stored), stream->unpacked_size, err))
		return -1;
	return produced;
}

static void start_unpacking(struct stream *stream, const struct stored_record *stored)
{
	const struct record *record = stored->record;
	struct cursor body = cursor__over(record + 1, record->size - sizeof(*record), false);

	if (!stream->zstd) {
		stream->zstd = decompressor__new(CODEC_ZSTD);
		stream->unpacked = (struct window){ .held = stream->stored.held, .read = unpack, .context = stream };
	}
	stream->packed = record->type == RECORD_COMPRESSED2 ? cursor__split(&body, cursor__u64(&body)) : body;
	chunk__put(stream->packed_chunk);
	stream->packed_chunk = chunk__get(stored->chunk);
	stream->unpacking = true;
}

/* Makes one of upstream's records that change the header. */
static int make_record(struct reader *reader, u32 type, u64 first_word, struct cursor rest,
                       struct stored_record *stored)
{
	auto_outbuf struct outbuf record = { 0 };

	record__begin(&record, type, 0);
	outbuf__put_u64(&record, first_word);
	outbuf__put(&record, rest.at, cursor__left(&rest));
	record__end(&record, 0);
	chunk__put(reader->translated);
	reader->translated = chunk__new(record.size);
	*stored = (struct stored_record){ memcpy(reader->translated->bytes, record.data, record.size),
		                          reader->translated, true };
	return 1;
}

static __attribute__((noinline)) int take_event_ids(struct reader *reader, struct stored_record *stored)
{
	const size_t size = MIN(cursor__left(&reader->event_ids), (size_t)(32 * KIB));

	return make_record(reader, RECORD_EVENT_UPDATE, EVENT_UPDATE_IDS, cursor__split(&reader->event_ids, size),
	                   stored);
}

/* Fills `stored` only if there is something to pass on at once. */
static void translate(struct reader *reader, struct cursor whole, struct stored_record *stored)
{
	const u32 type = cursor__u32(&whole);

	cursor__take(&whole, 2 * sizeof(u16));
	if (type == SIMPLEPERF_EVENT_IDS) {
		reader->event_ids = cursor__split(&whole, cursor__u64(&whole) * 2 * sizeof(u64));
		return;
	}

	const struct cursor contents = cursor__split(&whole, cursor__u32(&whole));

	if (type == SIMPLEPERF_KALLSYMS && !contents.failed && !reader->header.kallsyms)
		reader->header.kallsyms = xstrndup((const char *)contents.at, cursor__left(&contents));
	if ((type == SIMPLEPERF_TRACING_DATA || type == RECORD_HEADER_TRACING_DATA) && !contents.failed) {
		reader->payload = contents;
		make_record(reader, RECORD_HEADER_TRACING_DATA, 0, (struct cursor){ 0 }, stored);
	}
}

static __attribute__((noinline)) int take_simpleperf_record(struct reader *reader, struct window *window,
                                                            struct stored_record *stored, struct error *err)
{
	const struct record start = *(const struct record *)window->at;
	const u32 size = (u32)start.misc << 16 | start.size;

	if (size < sizeof(start) || size + reader->pieces.size > LARGEST_SIMPLEPERF_RECORD)
		return error__set(err, "it is damaged: the record at byte %" PRIu64 " claims to be %u bytes long.",
		                  window__offset(window), size);

	const int status = window__need(window, size, err);

	if (status <= 0)
		return status;
	*stored = (struct stored_record){ 0 };
	if (start.type == SIMPLEPERF_PIECE) {
		outbuf__put(&reader->pieces, window->at + sizeof(start), size - sizeof(start));
	} else {
		const bool is_joined = start.type == SIMPLEPERF_LAST_PIECE;

		reader->whole.size = 0;
		outbuf__put(&reader->whole, is_joined ? (u8 *)reader->pieces.data : window->at,
		            is_joined ? reader->pieces.size : size);
		outbuf__free(&reader->pieces);
		translate(reader, cursor__over(reader->whole.data, reader->whole.size, false), stored);
	}
	window__advance(window, size);
	return TRANSLATED;
}

static inline int take_record(struct reader *reader, struct window *window, struct stored_record *stored,
                              struct error *err)
{
	int status = window__need(window, sizeof(struct record), err);

	if (unlikely(status <= 0))
		return status;

	u16 size = ((const struct record *)window->at)->size;

	size = reader->header.swap ? bswap_16(size) : size;
	if (unlikely(is_simpleperf_record(((const struct record *)window->at)->type)) && !reader->header.swap)
		return take_simpleperf_record(reader, window, stored, err);
	if (unlikely(size < sizeof(struct record))) {
		if (reader__note(reader))
			return 0;
		return error__set(err,
		                  "it is damaged: the record at byte %" PRIu64
		                  " has no size. To read what comes before, cut it there with 'head -c'.",
		                  window__offset(window));
	}
	status = window__need(window, size, err);
	if (unlikely(status <= 0))
		return status;

	struct record *record = (struct record *)window->at;

	if (unlikely(reader->header.swap)) {
		*record = (struct record){ bswap_32(record->type), bswap_16(record->misc), size };
		record__swap_body(record, &reader->header.evlist);
	}
	*stored = (struct stored_record){ .record = record, .chunk = window->chunk };
	window__advance(window, size);
	return 1;
}

/* Two record types are followed by a payload that their size does not count. */
static int take_payload(struct reader *reader, struct window *window, struct stored_record *stored, struct error *err)
{
	const struct record *record = stored->record;
	struct cursor body = cursor__over(record + 1, record->size - sizeof(*record), false);
	const u64 size = record->type == RECORD_AUXTRACE ? cursor__u64(&body) : cursor__u32(&body);
	struct stream *stream = reader->current;

	/* Old versions of simpleperf count it after all. */
	if (record->type != RECORD_AUXTRACE && size > sizeof(u32) && size <= cursor__left(&body)) {
		reader->payload = cursor__split(&body, size);
		return 1;
	}

	/* The window may move on, and the record must outlive that. */
	chunk__get(stored->chunk);
	chunk__put(stream->packed_chunk);
	stream->packed_chunk = stored->chunk;
	if (record->type == RECORD_AUXTRACE)
		return window__skip(window, size, err);
	if (size > LARGEST_TRACING_DATA)
		return error__set(err, "it is damaged: its tracepoint formats claim to be %" PRIu64 " bytes long.",
		                  size);

	const int status = window__need(window, size, err);

	if (status > 0) {
		reader->payload = cursor__over(window->at, size, false);
		window->at += size;
	}
	return status;
}

static void note_early_end(struct reader *reader, const struct stream *stream)
{
	const struct window *window = &stream->stored;
	const u64 end = window->read ? window__offset(window) + window__available(window) : window->limit;

	if (!reader__note(reader) && (window__offset(window) < end || window__available(&stream->unpacked)))
		error__format(&reader->note, 0, "is truncated: it ends at byte %" PRIu64 ", inside a record.", end);
}

static u32 most_revisits(const struct reader *reader)
{
	return MOST_EVENTS_REVISITED / MAX((u32)reader->header.evlist.evsels.count, (u32)MOST_REVISITS);
}

static int next_in_stream(struct reader *reader, struct stream *stream, struct stored_record *stored, struct error *err)
{
	for (;;) {
		if (unlikely(cursor__left(&reader->event_ids)))
			return take_event_ids(reader, stored);

		const bool unpacking = stream->unpacking;
		int status = take_record(reader, unpacking ? &stream->unpacked : &stream->stored, stored, err);

		if (!status && unpacking) {
			stream->unpacking = false;
			continue;
		}
		if (!status)
			note_early_end(reader, stream);
		if (unlikely(status == TRANSLATED) && !stored->record)
			continue;
		if (status != 1 || likely(stored->record->type < RECORD_USER_TYPES))
			return MIN(status, 1);

		const u32 type = stored->record->type;

		if (type == RECORD_HEADER_ATTR && reader->header.evlist.evsels.count >= LARGEST_EVENT_COUNT)
			return error__set(err, "it is damaged: it has more than %d events.", LARGEST_EVENT_COUNT);
		if (header__revisits_events(stored->record) && ++reader->revisits > most_revisits(reader))
			return error__set(err, "it is damaged: it describes its events more than %u times.",
			                  most_revisits(reader));
		stored->changes_header = header__takes_record(stored->record);
		reader->payload = (struct cursor){ 0 };
		if (unpacking)
			return 1;
		if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
			start_unpacking(stream, stored);
			continue;
		}
		if (type == RECORD_AUXTRACE || type == RECORD_HEADER_TRACING_DATA)
			status = take_payload(reader, &stream->stored, stored, err);
		if (!status && !reader__note(reader))
			error__format(&reader->note, 0,
			              "is truncated: it ends near byte %" PRIu64 ", inside a record's payload.",
			              window__offset(&stream->stored));
		return status;
	}
}

static struct stream *stream_furthest_behind(const struct reader *reader)
{
	struct stream *behind = NULL;

	vec_for_each(stream, &reader->streams) {
		if (!(*stream)->ended && (!behind || (*stream)->newest_time < behind->newest_time))
			behind = *stream;
	}
	return behind;
}

/* Keeps the files of a directory abreast in time, so that a bounded queue can order them. */
static int next_in_directory(struct reader *reader, struct stored_record *stored, struct error *err)
{
	while ((reader->current = stream_furthest_behind(reader))) {
		struct stream *stream = reader->current;
		const int status = next_in_stream(reader, stream, stored, err);

		if (status < 0)
			return -1;
		stream->ended = !status;

		/* A round says nothing about the other files. */
		if (!status || stored->record->type == RECORD_FINISHED_ROUND)
			continue;
		if (stored->record->type == PERF_RECORD_SAMPLE) {
			const struct evsel *evsel = evlist__owner(&reader->header.evlist, stored->record);

			if (evsel && evsel->time_offset && stored->record->size >= evsel->sample_min_size)
				stream->newest_time = load_u64((const u8 *)stored->record + evsel->time_offset);
		}
		return 1;
	}
	return 0;
}

struct window *reader__plain_window(struct reader *reader)
{
	struct stream *stream = reader->current;

	if (reader->prelude.count || reader->streams.count > 1 || reader->header.swap)
		return NULL;
	return stream->unpacking ? &stream->unpacked : &stream->stored;
}

int reader__next(struct reader *reader, struct stored_record *stored, struct error *err)
{
	if (unlikely(reader->prelude.count)) {
		if (reader->replayed)
			chunk__put(reader->prelude.items[reader->replayed - 1].chunk);
		if (reader->replayed < reader->prelude.count) {
			*stored = reader->prelude.items[reader->replayed++];
			return 1;
		}
		vec_free(&reader->prelude);
		reader->replayed = 0;
	}
	if (unlikely(reader->streams.count > 1))
		return next_in_directory(reader, stored, err);
	return next_in_stream(reader, reader->current, stored, err);
}

void reader__apply(struct reader *reader, const struct stored_record *stored)
{
	header__add_record(&reader->header, stored->record, reader->payload);
	header__name_events(&reader->header);
}

bool reader__may_block(const struct reader *reader)
{
	const struct stream *stream = reader->current;

	return stream && !stream->input.seekable && !reader->prelude.count && !window__available(&stream->stored);
}

u64 reader__held_bytes(const struct reader *reader)
{
	return reader->held_bytes;
}

void reader__progress(const struct reader *reader, u64 *done, u64 *total)
{
	*done = *total = 0;
	vec_for_each(stream, &reader->streams) {
		*done += window__offset(&(*stream)->stored);
		*total += (*stream)->stored.limit;
	}
}

static bool ends_prelude(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == RECORD_FINISHED_ROUND || type == RECORD_FINISHED_INIT ||
	       type == RECORD_STAT_CONFIG;
}

static int read_prelude(struct reader *reader, struct error *err)
{
	struct stored_record stored;
	u64 size = 0;
	int status;

	while ((status = next_in_stream(reader, reader->current, &stored, err)) > 0) {
		if (stored.changes_header)
			header__add_record(&reader->header, stored.record, reader->payload);
		stored.changes_header = false;
		chunk__get(stored.chunk);
		vec_push(&reader->prelude, stored);
		size += stored.record->size + cursor__left(&reader->payload);
		reader->payload = (struct cursor){ 0 };
		if (ends_prelude(stored.record->type) ||
		    reader->prelude.count >= LONGEST_PRELUDE + 2 * reader->header.evlist.evsels.count ||
		    size > LARGEST_PRELUDE || reader->held_bytes > 4 * LARGEST_PRELUDE)
			break;
	}
	if (status >= 0 && !reader->header.evlist.evsels.count)
		return error__set(err, "it ends before its list of events. Its recorder may have failed.");
	return status < 0 ? -1 : 0;
}

static ssize_t read_payload(void *payload, void *buffer, size_t room, UNUSED struct error *err)
{
	const size_t size = MIN(room, cursor__left(payload));

	if (size)
		memcpy(buffer, cursor__take(payload, size), size);
	return (ssize_t)size;
}

static void close_stream(struct stream *stream)
{
	chunk__put(stream->packed_chunk);
	decompressor__delete(stream->zstd);
	window__close(&stream->unpacked);
	window__close(&stream->stored);
}

/* simpleperf may store the maps and names that were there at the start as a feature. */
static int read_first_maps(struct reader *reader, struct error *err)
{
	struct cursor payload = header__feature(&reader->header, FEATURE_SIMPLEPERF_FIRST_MAPS);
	struct stream *data = reader->current, maps = { .stored = { .read = read_payload, .context = &payload } };
	struct stored_record stored;
	int status;

	reader->current = &maps;
	while ((status = next_in_stream(reader, &maps, &stored, err)) > 0) {
		if (stored.record->type < RECORD_USER_TYPES) {
			chunk__get(stored.chunk);
			vec_push(&reader->prelude, stored);
		}
	}
	reader->current = data;
	close_stream(&maps);
	return status;
}

static struct stream *add_stream(struct reader *reader, const char *path, bool force, struct error *err)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	vec_push(&reader->streams, stream);
	if (input__open(&stream->input, path, force, err))
		return NULL;
	stream->stored = input__window(&stream->input);
	stream->stored.held = &reader->held_bytes;
	stream->stored.writable = reader->header.swap;
	return stream;
}

static int read_magic(struct header *header, struct window *window, struct error *err)
{
	const int status = window__need(window, PIPE_HEADER_SIZE, err);

	if (status < 0)
		return -1;
	if (!status)
		return error__set(err, "it is empty, or too short to be a perf recording.");

	const u64 size = load_u64(window->at + PERF_MAGIC_SIZE);

	header->version = 1;
	if (!memcmp(window->at, PERF_MAGIC_SWAPPED, PERF_MAGIC_SIZE)) {
		header->swap = true;
	} else if (!memcmp(window->at, PERF_MAGIC_V1, PERF_MAGIC_SIZE)) {
		/* This magic reads the same in both byte orders. */
		header->version = 0;
		header->swap = size > UINT32_MAX;
	} else if (memcmp(window->at, PERF_MAGIC, PERF_MAGIC_SIZE) != 0) {
		return error__set(err, "it is not a perf recording. Name a file that 'perf record' wrote.");
	}
	header->pipe = (header->swap ? bswap_64(size) : size) == PIPE_HEADER_SIZE;
	return 0;
}

static int open_main_file(struct reader *reader, const char *path, bool force, struct error *err)
{
	struct header *header = &reader->header;
	struct stream *stream = add_stream(reader, path, force, err);

	if (!stream || read_magic(header, &stream->stored, err))
		return -1;
	reader->current = stream;
	header->modified = stream->input.modified;
	if (header->pipe && !stream->input.seekable) {
		stream->stored.at += PIPE_HEADER_SIZE;
		return read_prelude(reader, err);
	}
	if (!stream->input.seekable && input__make_seekable(&stream->input, &stream->stored, err))
		return -1;
	if (header->pipe)
		header->data = (struct file_section){ PIPE_HEADER_SIZE, stream->input.size - PIPE_HEADER_SIZE };
	else if (header__read_file(header, stream->input.fd, stream->input.size, &reader->note, err))
		return -1;
	window__close(&stream->stored);
	stream->stored = (struct window){
		.held = &reader->held_bytes,
		.fd = stream->input.fd,
		.start = header->data.offset,
		.limit = header->data.offset + header->data.size,
		.writable = header->swap,
	};
	if (header->is_simpleperf && !header->pipe && read_first_maps(reader, err))
		return -1;
	return header->pipe || header->is_simpleperf ? read_prelude(reader, err) : 0;
}

bool is_directory_member(const char *name)
{
	const char *suffix = after_prefix(name, "data.");
	u64 number;

	return suffix ? parse_u64(suffix, &number) : !strcmp(name, "data");
}

/* The user named only the directory, so nothing in it may be a FIFO or a device. */
static int check_members(const char *directory, const string_vec *names, struct error *err)
{
	vec_for_each(name, names) {
		auto_free char *path = xasprintf("%s/%s", directory, *name);
		struct stat status;

		if (is_directory_member(*name) && !stat(path, &status) && !S_ISREG(status.st_mode))
			return error__set(err, "%s in it is not a regular file. Remove that.", *name);
	}
	return 0;
}

static int open_directory(struct reader *reader, const char *directory, bool force, struct error *err)
{
	auto_free char *main_path = xasprintf("%s/data", directory);
	auto_strings string_vec names = { 0 };

	if (access(main_path, F_OK))
		return error__set(err, "it is a directory, but not a recording: it holds no file named 'data'.");

	/* There is a file for each CPU. */
	raise_descriptor_limit();
	list_directory(directory, &names);

	int result = check_members(directory, &names, err) ?: open_main_file(reader, main_path, force, err);

	vec_for_each(name, &names) {
		auto_free char *path = xasprintf("%s/%s", directory, *name);

		if (!result && is_directory_member(*name) && strcmp(path, main_path) != 0 &&
		    !add_stream(reader, path, force, err))
			result = -1;
	}
	return result;
}

struct reader *reader__open(const char *path, bool force, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	struct stat status;
	const bool directory = strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);

	if (directory ? open_directory(reader, path, force, err) : open_main_file(reader, path, force, err)) {
		reader__close(reader);
		return NULL;
	}
	header__name_events(&reader->header);
	return reader;
}

void reader__close(struct reader *reader)
{
	if (!reader)
		return;
	for (size_t i = reader->replayed ? reader->replayed - 1 : 0; i < reader->prelude.count; i++)
		chunk__put(reader->prelude.items[i].chunk);
	vec_free(&reader->prelude);
	vec_for_each(slot, &reader->streams) {
		struct stream *stream = *slot;

		close_stream(stream);
		input__close(&stream->input);
		free(stream);
	}
	vec_free(&reader->streams);
	outbuf__free(&reader->pieces);
	outbuf__free(&reader->whole);
	chunk__put(reader->translated);
	header__free(&reader->header);
	free(reader);
}
