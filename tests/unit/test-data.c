/* What the writer writes, the reader reads: whole, cut off, or unfinished. */
#include "tests/unit/unit.h"
#include "util/perf-data/reader.h"
#include "util/perf-data/writer.h"

static const struct writer_options modes[] = {
	{ .pipe = false },
	{ .pipe = false, .compression_level = 1 },
	{ .pipe = true },
	{ .pipe = true, .compression_level = 3 },
};

struct recording {
	struct memory_file file;
	struct writer *writer;
	struct outbuf samples; /* all that were given to the writer */
	u64 seed;
};

static void describe_event(struct evlist *evlist, const char *name, u64 config, u64 id)
{
	struct evsel *evsel = evlist__add(evlist);

	evsel->attr.type = PERF_TYPE_SOFTWARE;
	evsel->attr.config = config;
	evsel->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CALLCHAIN;
	evsel__set_name(evsel, xstrdup(name));
	evsel__compute_layout(evsel);
	evlist__add_id(evlist, evsel, id);
}

static struct recording begin(const struct writer_options *mode)
{
	struct recording recording = { .file = memory_file__new("", 0), .seed = 7 };
	struct evlist evlist = { 0 };
	struct features features = { 0 };
	struct error err;

	describe_event(&evlist, "first", PERF_COUNT_SW_CPU_CLOCK, 100);
	describe_event(&evlist, "second", PERF_COUNT_SW_PAGE_FAULTS, 101);
	feature__put_string(features__set(&features, FEATURE_HOSTNAME), "early");
	recording.writer = writer__new(recording.file.fd, mode, &evlist, &features, &err);
	assert_non_null(recording.writer);
	features__free(&features);
	evlist__free(&evlist);
	return recording;
}

static void add_round(struct recording *recording, int samples, u64 deepest)
{
	struct outbuf *out = writer__records(recording->writer);
	struct error err;

	for (int i = 0; i < samples; i++) {
		const size_t start = record__begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
		const u64 depth = i ? next_random(&recording->seed) % deepest : deepest;

		outbuf__put_u64(out, 100 + (u64)i % 2);
		outbuf__put_u64(out, depth);
		for (u64 frame = 0; frame < depth; frame++)
			outbuf__put_u64(out, random_of_any_width(&recording->seed));
		record__end(out, start);
	}
	outbuf__put(&recording->samples, out->data, out->size);
	assert_int_equal(writer__flush(recording->writer, true, &err), 0);
}

static void finish(struct recording *recording)
{
	struct features late = { 0 };
	struct error err;

	feature__put_string(features__set(&late, FEATURE_OS_RELEASE), "late");
	assert_int_equal(writer__finish(recording->writer, &late, &err), 0);
	assert_int_equal(writer__file_size(recording->writer), lseek(recording->file.fd, 0, SEEK_END));
	assert_int_equal(writer__record_bytes(recording->writer), recording->samples.size);
	features__free(&late);
}

static void discard(struct recording *recording)
{
	writer__delete(recording->writer);
	outbuf__free(&recording->samples);
	close(recording->file.fd);
}

struct reading {
	bool opened, has_late_feature;
	size_t sample_bytes;
	char message[256]; /* the reader's note, or why it did not open */
};

/* Checks that the samples read are a prefix of those written, and that the events have their names. */
static struct reading read_back(const char *path, const struct outbuf *written)
{
	struct error err = { 0 };
	struct reader *reader = reader__open(path, false, &err);
	struct reading reading = { .opened = reader };
	struct stored_record stored;
	int status;

	if (!reader) {
		snprintf(reading.message, sizeof(reading.message), "%.255s", err.text);
		return reading;
	}
	while ((status = reader__next(reader, &stored, &err)) > 0) {
		if (stored.changes_header)
			reader__apply(reader, &stored);
		if (stored.record->type != PERF_RECORD_SAMPLE)
			continue;
		assert_in_range(stored.record->size, 1, written->size - reading.sample_bytes);
		assert_memory_equal(stored.record, written->data + reading.sample_bytes, stored.record->size);
		reading.sample_bytes += stored.record->size;
	}
	assert_string_equal(err.text, "");
	assert_int_equal(status, 0);

	const struct header *header = reader__header(reader);

	if (reading.sample_bytes) {
		assert_int_equal(header->evlist.evsels.count, 2);
		assert_string_equal(evlist__by_id(&header->evlist, 101)->name, "second");
		assert_int_equal(evlist__by_id(&header->evlist, 101)->attr.config, PERF_COUNT_SW_PAGE_FAULTS);
		assert_string_equal(header->hostname, "early");
	}
	reading.has_late_feature = header->os_release && !strcmp(header->os_release, "late");
	snprintf(reading.message, sizeof(reading.message), "%s", reader__note(reader) ? reader__note(reader) : "");
	reader__close(reader);
	return reading;
}

static struct reading read_back_through(const char *tool, const struct recording *recording)
{
	auto_free char *command = xasprintf("%s <%s", tool, recording->file.path);
	FILE *pipe = popen(command, "r");

	assert_non_null(pipe);

	auto_free char *path = xasprintf("/proc/self/fd/%d", fileno(pipe));
	const struct reading reading = read_back(path, &recording->samples);

	assert_int_equal(pclose(pipe), 0);
	return reading;
}

static void assert_whole(struct reading reading, const struct recording *recording)
{
	assert_string_equal(reading.message, "");
	assert_int_equal(reading.sample_bytes, recording->samples.size);
	assert_true(reading.has_late_feature);
}

TEST(every_mode_reads_back_from_a_file_or_a_pipe)
{
	const u64 deepest_that_fits = (RECORD_MAX_SIZE - sizeof(struct record)) / sizeof(u64) - 2;

	for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
		struct recording recording = begin(&modes[mode]);

		add_round(&recording, 1, 1);
		add_round(&recording, 0, 1);
		add_round(&recording, 300, deepest_that_fits);
		add_round(&recording, 20000, 20);
		finish(&recording);
		assert_whole(read_back(recording.file.path, &recording.samples), &recording);
		assert_whole(read_back_through("cat", &recording), &recording);
		assert_whole(read_back_through("zstd -q -1", &recording), &recording);
		discard(&recording);
	}
}

TEST(a_recording_without_samples_is_whole)
{
	for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
		struct recording recording = begin(&modes[mode]);

		finish(&recording);
		assert_whole(read_back(recording.file.path, &recording.samples), &recording);
		discard(&recording);
	}
}

TEST(a_cut_at_any_offset_yields_a_prefix)
{
	for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
		struct recording recording = begin(&modes[mode]);
		u64 round_ends[5], round_bytes[5];

		for (size_t round = 0; round < ARRAY_SIZE(round_ends); round++) {
			add_round(&recording, 8, 6);
			round_ends[round] = writer__file_size(recording.writer);
			round_bytes[round] = recording.samples.size;
		}
		finish(&recording);

		size_t longer_gave = recording.samples.size;

		for (u64 size = writer__file_size(recording.writer); size--;) {
			assert_int_equal(ftruncate(recording.file.fd, (off_t)size), 0);

			const struct reading reading = read_back(recording.file.path, &recording.samples);

			assert_in_range(reading.sample_bytes, 0, longer_gave);
			longer_gave = reading.sample_bytes;
			for (size_t round = 0; round < ARRAY_SIZE(round_ends); round++)
				assert_true(size < round_ends[round] || reading.sample_bytes >= round_bytes[round]);

			/* A pipe may have been cut between two records, which looks whole. */
			const bool between_records =
				modes[mode].pipe && (modes[mode].compression_level || size % 8 == 0);

			if (!reading.opened || !between_records)
				assert_true(*reading.message || reading.has_late_feature);
		}
		discard(&recording);
	}
}

TEST(an_unfinished_file_holds_every_flushed_record)
{
	for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
		struct recording recording = begin(&modes[mode]);

		for (int round = 0; round < 4; round++) {
			const struct reading reading = read_back(recording.file.path, &recording.samples);

			assert_true(reading.opened);
			assert_int_equal(reading.sample_bytes, recording.samples.size);
			if (!modes[mode].pipe)
				assert_contains(reading.message, "is unfinished");
			add_round(&recording, 1 + 100 * round, 30);
		}
		discard(&recording);
	}
}

TEST(a_kill_while_the_feature_table_is_overwritten_loses_nothing)
{
	struct recording recording = begin(&modes[0]);
	struct file_header header;
	char next_records[512];

	add_round(&recording, 50, 10);
	memset(next_records, 0x5a, sizeof(next_records));
	assert_int_equal(pread_all(recording.file.fd, &header, sizeof(header), 0), 0);

	const u64 table_offset = header.data.offset + header.data.size;

	assert_int_equal(pwrite_all(recording.file.fd, next_records, sizeof(next_records), table_offset), 0);
	assert_int_equal(read_back(recording.file.path, &recording.samples).sample_bytes, recording.samples.size);
	discard(&recording);
}

TEST(other_files_are_refused)
{
	static const char text[] = "This is a letter, and no recording of any kind.\n";
	const struct memory_file letter = memory_file__new(text, sizeof(text)), empty = memory_file__new("", 0);
	const struct outbuf nothing = { 0 };

	assert_contains(read_back(letter.path, &nothing).message, "not a perf recording");
	assert_contains(read_back(empty.path, &nothing).message, "empty");
	close(letter.fd);
	close(empty.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_mode_reads_back_from_a_file_or_a_pipe),
		cmocka_unit_test(a_recording_without_samples_is_whole),
		cmocka_unit_test(a_cut_at_any_offset_yields_a_prefix),
		cmocka_unit_test(an_unfinished_file_holds_every_flushed_record),
		cmocka_unit_test(a_kill_while_the_feature_table_is_overwritten_loses_nothing),
		cmocka_unit_test(other_files_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
