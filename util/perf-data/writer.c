#include "util/perf-data/writer.h"

#include "util/base/compress.h"
#include "util/base/file.h"

#define COMPRESSION_ZSTD 1

/* Upstream unpacks each COMPRESSED record into a buffer of the size that the header states, in whole pages. */
#define COMPRESSION_INPUT_LIMIT (256 * KIB)
#define STATED_UNPACKED_SIZE (COMPRESSION_INPUT_LIMIT + 128 * KIB)

struct writer {
	int fd;
	bool pipe;
	struct file_header header;
	struct file_section sections[FEATURE_BITS];
	struct compressor *compressor;
	struct outbuf records, packed, staged;
	u64 file_size, record_bytes;
};

struct outbuf *writer__records(struct writer *writer)
{
	return &writer->records;
}

u64 writer__file_size(const struct writer *writer)
{
	return writer->file_size;
}

u64 writer__record_bytes(const struct writer *writer)
{
	return writer->record_bytes;
}

static int write_failed(struct error *err)
{
	return error__errno(err, "cannot write the recording");
}

static void put_feature_table(const struct writer *writer, const u64 *bits, struct outbuf *out)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		if (feature_bit(bits, feature))
			outbuf__put(out, &writer->sections[feature], sizeof(struct file_section));
	}
}

/* Appends the payloads to `out`, whose first byte will lie at `out_offset` in the file. */
static void place_features(struct writer *writer, const struct features *features, u64 out_offset, struct outbuf *out)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		const struct outbuf *payload = &features->payloads[feature];

		if (!features__has(features, feature))
			continue;
		writer->sections[feature] = (struct file_section){ out_offset + out->size, payload->size };
		outbuf__put(out, payload->data, payload->size);
		outbuf__align(out, 0);
	}
}

static void put_attr_table(struct writer *writer, const struct evlist *evlist, struct outbuf *out)
{
	const u32 attr_size = evlist__attr_size(evlist);
	struct file_section ids = { .offset = out->size };

	evlist_for_each(evsel, evlist)
		outbuf__put(out, evsel->ids.items, evsel->ids.count * sizeof(u64));
	writer->header.attr_entry_size = attr_size + sizeof(ids);
	writer->header.attrs =
		(struct file_section){ out->size, evlist->evsels.count * writer->header.attr_entry_size };
	evlist_for_each(evsel, evlist) {
		ids = (struct file_section){ ids.offset + ids.size, evsel->ids.count * sizeof(u64) };
		evsel__put_attr(evsel, attr_size, out);
		outbuf__put(out, &ids, sizeof(ids));
	}
}

/*
 * Upstream's inject looks each bit of `features` up in a table of the features that it knows, and crashes on others.
 * So the bits of ours are stored as the offset of `event_types`, which is empty.
 */
static struct file_header with_hidden_private_features(struct file_header header)
{
	u64 *last_word = &header.features[FEATURE_FIRST_PRIVATE / 64];

	header.event_types.offset = *last_word >> FEATURE_FIRST_PRIVATE % 64;
	*last_word &= BIT(FEATURE_FIRST_PRIVATE % 64) - 1;
	return header;
}

static void begin_file(struct writer *writer, const struct evlist *evlist, const struct features *features,
                       struct outbuf *out)
{
	struct file_header *header = &writer->header;
	struct spare_table_footer footer;

	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	outbuf__fill(out, 0, sizeof(*header));
	put_attr_table(writer, evlist, out);
	place_features(writer, features, 0, out);

	memcpy(footer.features, features->present, sizeof(footer.features));
	memcpy(footer.magic, SPARE_TABLE_MAGIC, sizeof(footer.magic));
	put_feature_table(writer, footer.features, out);
	outbuf__put(out, &footer, sizeof(footer));

	/* Upstream takes an empty data section for a damaged file. */
	header->data = (struct file_section){ out->size, sizeof(struct record) };
	record__end(out, record__begin(out, RECORD_FINISHED_ROUND, 0));

	memcpy(header->features, features->present, sizeof(header->features));
	header->features[FEATURE_UNFINISHED / 64] |= BIT(FEATURE_UNFINISHED % 64);
	put_feature_table(writer, header->features, out);

	const struct file_header stored = with_hidden_private_features(*header);

	memcpy(out->data, &stored, sizeof(stored));
}

static void put_feature_records(unsigned int feature, const struct outbuf *payload, struct outbuf *out)
{
	const size_t room = RECORD_MAX_SIZE - sizeof(struct record) - sizeof(u64);
	size_t done = 0;

	if (payload->size > room && feature < FEATURE_FIRST_PRIVATE)
		return;
	do {
		const size_t start = record__begin(out, RECORD_HEADER_FEATURE, 0),
			     part = MIN(payload->size - done, room);

		outbuf__put_u64(out, feature);
		if (feature < FEATURE_FIRST_PRIVATE)
			feature__put_whole_words(feature, payload, out);
		else if (part)
			outbuf__put(out, payload->data + done, part);
		record__end(out, start);
		done += part;
	} while (done < payload->size);
}

static void put_tracing_data_record(const struct outbuf *payload, struct outbuf *out)
{
	const size_t start = record__begin(out, RECORD_HEADER_TRACING_DATA, 0);

	outbuf__put_u32(out, (u32)ALIGN_UP(payload->size, 8));
	outbuf__put_u32(out, 0);
	record__end(out, start);
	outbuf__put(out, payload->data, payload->size);
	outbuf__align(out, start);
}

static void put_pipe_features(const struct features *features, struct outbuf *out)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		const struct outbuf *payload = &features->payloads[feature];

		/* Upstream prints a complaint for each feature record that it does not know. */
		if (!features__has(features, feature) || feature == FEATURE_RECORDER_NOTES)
			continue;
		if (feature == FEATURE_TRACING_DATA)
			put_tracing_data_record(payload, out);
		else if (feature == FEATURE_BUILD_ID)
			outbuf__put(out, payload->data, payload->size);
		else
			put_feature_records(feature, payload, out);
	}
}

static int begin_pipe(const struct evlist *evlist, const struct features *features, struct outbuf *out,
                      struct error *err)
{
	const u32 attr_size = evlist__attr_size(evlist);

	outbuf__put(out, PERF_MAGIC, PERF_MAGIC_SIZE);
	outbuf__put_u64(out, PIPE_HEADER_SIZE);
	evlist_for_each(evsel, evlist) {
		const size_t start = record__begin(out, RECORD_HEADER_ATTR, 0);

		evsel__put_attr(evsel, attr_size, out);
		outbuf__put(out, evsel->ids.items, evsel->ids.count * sizeof(u64));
		if (out->size - start > RECORD_MAX_SIZE)
			return error__set(err,
			                  "%s is open %zu times, more than the pipe format can hold. Record to a file.",
			                  evsel->name, evsel->ids.count);
		record__end(out, start);
	}
	put_pipe_features(features, out);
	evlist_for_each(evsel, evlist) {
		if (!evsel->ids.count)
			continue;

		const size_t start = record__begin(out, RECORD_EVENT_UPDATE, 0);

		outbuf__put_u64(out, EVENT_UPDATE_NAME);
		outbuf__put_u64(out, evsel->ids.items[0]);
		record__put_string(out, start, evsel->name);
		record__end(out, start);
	}
	return 0;
}

static void describe_compression(struct features *features, int level)
{
	const u32 version = 0, ratio = 1;
	const u32 fields[] = { version, COMPRESSION_ZSTD, (u32)level, ratio, STATED_UNPACKED_SIZE };

	if (level)
		outbuf__put(features__set(features, FEATURE_COMPRESSED), fields, sizeof(fields));
	else
		features__clear(features, FEATURE_COMPRESSED);
}

struct writer *writer__new(int fd, const struct writer_options *options, const struct evlist *evlist,
                           struct features *features, struct error *err)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));
	int result = 0;

	writer->fd = fd;
	writer->pipe = options->pipe;
	writer->compressor = options->compression_level ? compressor__new(options->compression_level) : NULL;
	features__describe_events(features, evlist);
	describe_compression(features, options->compression_level);
	if (writer->pipe)
		result = begin_pipe(evlist, features, &writer->staged, err);
	else
		begin_file(writer, evlist, features, &writer->staged);
	if (result || (write_all(fd, writer->staged.data, writer->staged.size) && write_failed(err))) {
		writer__delete(writer);
		return NULL;
	}
	writer->file_size = writer->staged.size;
	return writer;
}

void writer__delete(struct writer *writer)
{
	if (!writer)
		return;
	compressor__delete(writer->compressor);
	outbuf__free(&writer->records);
	outbuf__free(&writer->packed);
	outbuf__free(&writer->staged);
	free(writer);
}

/* The length of the longest run of whole records that fits the limit, but at least one record. */
static size_t whole_records(const char *records, size_t size)
{
	size_t length = 0;

	while (length < size) {
		const size_t next = ((const struct record *)(records + length))->size;

		if (length && length + next > COMPRESSION_INPUT_LIMIT)
			break;
		length += next;
	}
	return length;
}

static int compress_records(struct writer *writer, struct outbuf *out, struct error *err)
{
	const size_t room = RECORD_MAX_SIZE - sizeof(struct record);

	for (size_t done = 0, length; done < writer->records.size; done += length) {
		length = whole_records(writer->records.data + done, writer->records.size - done);
		writer->packed.size = 0;
		if (compressor__run(writer->compressor, writer->records.data + done, length, &writer->packed))
			return error__set(err, "zstd failed to compress the recording.");
		for (size_t at = 0; at < writer->packed.size; at += room) {
			const size_t start = record__begin(out, RECORD_COMPRESSED, 0);

			outbuf__put(out, writer->packed.data + at, MIN(writer->packed.size - at, room));
			record__end(out, start);
		}
	}
	return 0;
}

/*
 * Appends `data_size` bytes of records, which `out` holds together with a new feature table. The old table lies
 * where the records must go. So everything past it is written first, and the file stays whole through that, the
 * only write that is slow or can fill the disk. Two small writes then switch over.
 */
static int commit(struct writer *writer, const struct outbuf *out, size_t data_size, const u64 *features,
                  struct error *err)
{
	struct file_header header = writer->header;
	const u64 offset = header.data.offset + header.data.size;
	const size_t overlap = MIN(writer->file_size - offset, out->size);

	header.data.size += data_size;
	memcpy(header.features, features, sizeof(header.features));

	const struct file_header stored = with_hidden_private_features(header);

	if (pwrite_all(writer->fd, out->data + overlap, out->size - overlap, offset + overlap) ||
	    pwrite_all(writer->fd, out->data, overlap, offset) || pwrite_all(writer->fd, &stored, sizeof(stored), 0))
		return write_failed(err);
	writer->header = header;
	writer->file_size = offset + out->size;
	return 0;
}

int writer__flush(struct writer *writer, bool ends_round, struct error *err)
{
	struct outbuf *out = writer->compressor ? &writer->staged : &writer->records;
	int result = 0;

	writer->record_bytes += writer->records.size;
	writer->staged.size = 0;
	if (writer->compressor)
		result = compress_records(writer, out, err);
	if (ends_round)
		record__end(out, record__begin(out, RECORD_FINISHED_ROUND, 0));

	const size_t data_size = out->size;

	if (!result && data_size && writer->pipe) {
		result = write_all(writer->fd, out->data, data_size) ? write_failed(err) : 0;
		writer->file_size += data_size;
	} else if (!result && data_size) {
		put_feature_table(writer, writer->header.features, out);
		result = commit(writer, out, data_size, writer->header.features, err);
	}
	writer->records.size = 0;
	return result;
}

int writer__finish(struct writer *writer, const struct features *late, struct error *err)
{
	struct outbuf *out = &writer->staged;
	auto_outbuf struct outbuf table = { 0 };
	u64 bits[FEATURE_BITS / 64];

	if (writer__flush(writer, false, err))
		return -1;
	out->size = 0;
	if (writer->pipe) {
		put_pipe_features(late, out);
		writer->file_size += out->size;
		return write_all(writer->fd, out->data, out->size) ? write_failed(err) : 0;
	}

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		bits[i] = writer->header.features[i] | late->present[i];
	bits[FEATURE_UNFINISHED / 64] &= ~BIT(FEATURE_UNFINISHED % 64);

	/* The table comes first, but is known only once the payloads have their places. */
	put_feature_table(writer, bits, out);
	place_features(writer, late, writer->header.data.offset + writer->header.data.size, out);
	put_feature_table(writer, bits, &table);
	if (table.size)
		memcpy(out->data, table.data, table.size);
	return commit(writer, out, 0, bits, err);
}
