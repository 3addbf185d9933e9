/* Reads the header of a file-mode recording, and makes the most of one that is truncated or unfinished. */
#include "util/base/file.h"
#include "util/perf-data/header.h"

struct source {
	struct header *header;
	int fd;
	u64 size;
	u64 budget; /* sections of a sound file do not overlap, so together they cannot outgrow it */
};

static bool read_section(struct source *source, struct file_section section, struct outbuf *out)
{
	out->size = 0;
	if (section.offset > source->size || section.size > source->size - section.offset ||
	    section.size > source->budget ||
	    pread_all(source->fd, outbuf__reserve(out, section.size), section.size, section.offset))
		return false;
	source->budget -= section.size;
	out->size = section.size;
	return true;
}

static struct cursor cursor_over(const struct source *source, const struct outbuf *bytes)
{
	return cursor__over(bytes->data, bytes->size, source->header->swap);
}

static struct file_section take_section(struct cursor *cursor)
{
	const u64 offset = cursor__u64(cursor);

	return (struct file_section){ offset, cursor__u64(cursor) };
}

/* The bitmap is an array of the writer's longs. Every writer stores the hostname, which tells their width. */
static void take_feature_bits(struct cursor *cursor, u64 *bits)
{
	struct cursor narrow = *cursor;

	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = cursor__u64(cursor);
	if (!cursor->swap || feature_bit(bits, FEATURE_HOSTNAME))
		return;
	for (size_t i = 0; i < FEATURE_BITS / 64; i++) {
		bits[i] = cursor__u32(&narrow);
		bits[i] |= (u64)cursor__u32(&narrow) << 32;
	}
}

static bool read_events(struct source *source, const struct file_header *file)
{
	auto_outbuf struct outbuf table = { 0 }, ids = { 0 };
	const u64 entry_size = file->attr_entry_size;
	bool sound = entry_size >= PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) &&
	             file->attrs.size / entry_size <= LARGEST_EVENT_COUNT && read_section(source, file->attrs, &table);
	struct cursor entries = cursor_over(source, &table);

	while (sound && cursor__left(&entries) >= entry_size) {
		const struct cursor attr = cursor__split(&entries, entry_size - sizeof(struct file_section));

		sound = read_section(source, take_section(&entries), &ids) &&
		        header__add_event(source->header, attr, cursor_over(source, &ids));
	}

	/* Upstream's 'sched stats record' stores no event. */
	if (sound && !file->attrs.size && feature_bit(file->features, FEATURE_CPU_DOMAINS))
		evlist__add(&source->header->evlist)->attr =
			(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	return sound && source->header->evlist.evsels.count;
}

static u64 table_size(const u64 *bits)
{
	u64 count = 0;

	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		count += (u64)__builtin_popcountll(bits[i]);
	return count * sizeof(struct file_section);
}

/* Reads the features that are not known yet. Returns whether the table and all of them were there. */
static bool read_features(struct source *source, const u64 *bits, u64 table_offset)
{
	struct features *features = &source->header->features;
	auto_outbuf struct outbuf table = { 0 };
	bool whole = read_section(source, (struct file_section){ table_offset, table_size(bits) }, &table);
	struct cursor sections = cursor_over(source, &table);

	for (unsigned int feature = 0; feature < FEATURE_BITS && cursor__left(&sections); feature++) {
		if (!feature_bit(bits, feature))
			continue;

		const struct file_section section = take_section(&sections);

		if (features__has(features, feature))
			continue;
		if (read_section(source, section, features__set(features, feature))) {
			header__decode_feature(source->header, feature);
		} else {
			features__clear(features, feature);
			whole = false;
		}
	}
	return whole;
}

static bool read_spare_features(struct source *source, u64 data_offset)
{
	struct spare_table_footer footer;

	if (data_offset < sizeof(footer) ||
	    pread_all(source->fd, &footer, sizeof(footer), data_offset - sizeof(footer)) ||
	    memcmp(footer.magic, SPARE_TABLE_MAGIC, sizeof(footer.magic)) != 0)
		return false;

	struct cursor bits = cursor__over(footer.features, sizeof(footer.features), source->header->swap);
	u64 features[FEATURE_BITS / 64];

	take_feature_bits(&bits, features);
	return read_features(source, features, data_offset - sizeof(footer) - table_size(features));
}

static void locate_data_and_features(struct source *source, const struct file_header *file, struct error *note)
{
	struct header *header = source->header;
	const u64 available = source->size - file->data.offset;

	header->data = file->data;
	if (feature_bit(file->features, FEATURE_UNFINISHED) && file->data.size <= available) {
		/* The table after the data may be half overwritten. */
		read_spare_features(source, file->data.offset);
		error__format(note, 0,
		              "is unfinished: its recorder was killed or is still running. It ends at byte %" PRIu64
		              ".",
		              file->data.offset + file->data.size);
	} else if (file->data.size > available) {
		header->data.size = available;
		error__format(note, 0,
		              "is truncated: it ends at byte %" PRIu64 ", but its records ran to byte %" PRIu64 ".",
		              source->size, file->data.offset + file->data.size);
		if (!read_spare_features(source, file->data.offset))
			error__append(note, " Its event names, build ids and tracepoint formats are lost.");
	} else if (!file->data.size && available && !feature_bit(file->features, FEATURE_RECORDER_NOTES) &&
	           !feature_bit(file->features, FEATURE_DIRECTORY)) {
		header->data.size = available;
		error__format(note, 0,
		              "is unfinished: its recorder was killed or is still running. It ends at byte %" PRIu64
		              ", without event names, build ids or tracepoint formats.",
		              source->size);
	} else if (!read_features(source, file->features, file->data.offset + file->data.size)) {
		read_spare_features(source, file->data.offset);
		error__format(note, 0,
		              "is truncated: it ends at byte %" PRIu64 ", inside the header that follows its records.",
		              source->size);
	}
	features__clear(&header->features, FEATURE_UNFINISHED);
}

int header__read_file(struct header *header, int fd, u64 file_size, struct error *note, struct error *err)
{
	struct source source = { .header = header, .fd = fd, .size = file_size, .budget = 2 * file_size };
	struct file_header raw = { 0 }, file = { 0 };

	if (file_size < offsetof(struct file_header, features) || pread_all(fd, &raw, MIN(sizeof(raw), file_size), 0))
		return error__set(err, "it ends inside its header, at byte %" PRIu64 ".", file_size);

	struct cursor cursor = cursor__over(&raw.size, sizeof(raw) - sizeof(raw.magic), header->swap);

	file.size = cursor__u64(&cursor);
	file.attr_entry_size = cursor__u64(&cursor);
	file.attrs = take_section(&cursor);
	file.data = take_section(&cursor);
	file.event_types = take_section(&cursor);
	if (file.size >= sizeof(file))
		take_feature_bits(&cursor, file.features);

	/* The bits of our own features. No real section begins that early. */
	if (!file.event_types.size && file.event_types.offset < BIT(FEATURE_BITS - FEATURE_FIRST_PRIVATE))
		file.features[FEATURE_FIRST_PRIVATE / 64] |= file.event_types.offset << FEATURE_FIRST_PRIVATE % 64;

	if (file.data.offset > file_size)
		return error__set(err, "it ends at byte %" PRIu64 ", before its records begin.", file_size);
	if (!read_events(&source, &file))
		return error__set(err, "its list of events is damaged or cut off.");
	locate_data_and_features(&source, &file, note);
	return 0;
}
