#include "util/perf-data/header.h"

#include "util/base/checksum.h"
#include "util/perf-data/simpleperf.h"

/* Writers before 2.6.36 had no pid field, so this is what a reader finds where it expects the kernel's name. */
#define KERNEL_NAME_WITHOUT_PID "nel.kallsyms]"

struct cursor header__feature(const struct header *header, enum feature feature)
{
	const struct outbuf *payload = &header->features.payloads[feature];

	return cursor__over(payload->data, payload->size, header->swap);
}

struct evsel *header__add_event(struct header *header, struct cursor attr, struct cursor ids)
{
	if (cursor__left(&attr) < PERF_ATTR_SIZE_VER0)
		return NULL;

	struct evsel *evsel = evlist__add(&header->evlist);

	attr__read(&evsel->storage, attr.at, cursor__left(&attr), header->swap);
	evsel__compute_layout(evsel);
	while (cursor__left(&ids) >= sizeof(u64))
		evlist__add_id(&header->evlist, evsel, cursor__u64(&ids));
	return evsel;
}

void header__name_events(struct header *header)
{
	while (header->named_events < header->evlist.evsels.count) {
		struct evsel *evsel = evlist__at(&header->evlist, header->named_events++);
		struct outbuf name = { 0 };

		if (evsel->name)
			continue;
		attr__format_name(&evsel->attr, &name);
		evsel->name = outbuf__string(&name);
		evsel->has_made_up_name = true;
	}
}

static void add_build_id(struct header *header, struct cursor *body, u16 misc, s32 pid)
{
	const u8 *bytes = cursor__take(body, BUILD_ID_MAX_SIZE + 4);
	const char *path = cursor__string(body);

	if (body->failed)
		return;

	const struct build_id_entry entry = {
		.id = build_id__from(bytes,
		                     misc & RECORD_MISC_BUILD_ID_SIZE ? bytes[BUILD_ID_MAX_SIZE] : BUILD_ID_MAX_SIZE),
		.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.pid = pid,
		.path = xstrdup(path),
	};

	vec_push(&header->build_ids, entry);
}

static void decode_build_ids(struct header *header, struct cursor table)
{
	const size_t first_path = offsetof(struct build_id_record, path);
	const bool has_pids =
		cursor__left(&table) < first_path + sizeof(KERNEL_NAME_WITHOUT_PID) ||
		memcmp(table.at + first_path, KERNEL_NAME_WITHOUT_PID, sizeof(KERNEL_NAME_WITHOUT_PID)) != 0;

	while (cursor__left(&table)) {
		cursor__u32(&table);

		const u16 misc = cursor__u16(&table), size = cursor__u16(&table);
		struct cursor body = cursor__split(&table, (u64)size - sizeof(struct record));

		add_build_id(header, &body, misc, has_pids ? (s32)cursor__u32(&body) : -1);
	}
}

static void decode_event_names(struct header *header, struct cursor cursor)
{
	const u32 count = cursor__u32(&cursor), attr_size = cursor__u32(&cursor);

	for (u32 i = 0; i < count && !cursor.failed; i++) {
		cursor__take(&cursor, attr_size);

		const u32 id_count = cursor__u32(&cursor);
		const char *name = feature__take_string(&cursor);
		struct cursor ids = cursor__split(&cursor, (u64)id_count * sizeof(u64));
		struct evsel *evsel = id_count ? evlist__by_id(&header->evlist, cursor__u64(&ids)) : NULL;

		if (!evsel && count == header->evlist.evsels.count)
			evsel = evlist__at(&header->evlist, i);
		if (evsel && *name)
			evsel__set_name(evsel, xstrdup(name));
	}
}

static void decode_groups(struct header *header, struct cursor cursor)
{
	u64 next_free = 0;

	for (u32 count = cursor__u32(&cursor); count && !cursor.failed; count--) {
		const char *name = feature__take_string(&cursor);
		const u64 first = cursor__u32(&cursor), size = cursor__u32(&cursor);

		if (cursor.failed || !size || first < next_free || first + size > header->evlist.evsels.count)
			return;
		evlist__set_group(&header->evlist, first, size,
		                  *name && strcmp(name, "{anon_group}") != 0 ? name : NULL);
		next_free = first + size;
	}
}

void header__decode_feature(struct header *header, enum feature feature)
{
	struct cursor cursor = header__feature(header, feature);

	switch (feature) {
	case FEATURE_BUILD_ID:
		decode_build_ids(header, cursor);
		break;
	case FEATURE_HOSTNAME:
		header->hostname = feature__take_string(&cursor);
		break;
	case FEATURE_OS_RELEASE:
		header->os_release = feature__take_string(&cursor);
		break;
	case FEATURE_ARCH:
		header->arch = feature__take_string(&cursor);
		break;
	case FEATURE_EVENT_DESCRIPTIONS:
		decode_event_names(header, cursor);
		break;
	case FEATURE_GROUPS:
		decode_groups(header, cursor);
		break;
	case FEATURE_SAMPLE_TIMES:
		header->first_sample_time = cursor__u64(&cursor);
		header->last_sample_time = cursor__u64(&cursor);
		break;
	case FEATURE_SIMPLEPERF_FILES ... FEATURE_SIMPLEPERF_FIRST_MAPS:
		header->is_simpleperf = true;
		if (feature == FEATURE_SIMPLEPERF_META_INFO)
			simpleperf__name_events(&header->evlist, cursor);
		break;
	default:
		header->unknown_features += feature > FEATURE_LAST_UPSTREAM && feature < FEATURE_FIRST_PRIVATE;
		break;
	}
}

bool header__takes_record(const struct record *record)
{
	return (record->type >= RECORD_HEADER_ATTR && record->type <= RECORD_HEADER_BUILD_ID) ||
	       record->type == RECORD_HEADER_FEATURE || record->type == RECORD_EVENT_UPDATE;
}

bool header__revisits_events(const struct record *record)
{
	struct cursor body = cursor__over(record + 1, record->size - sizeof(*record), false);

	return record->type == RECORD_HEADER_EVENT_TYPE || record->type == RECORD_HEADER_TRACING_DATA ||
	       (record->type == RECORD_HEADER_FEATURE && cursor__u64(&body) < FEATURE_FIRST_PRIVATE);
}

static void add_attr_record(struct header *header, struct cursor body)
{
	struct cursor peek = body;

	peek.swap = body.swap = header->swap;
	cursor__u32(&peek);

	const u32 size = cursor__u32(&peek);
	const struct cursor attr = cursor__split(&body, size ? size : PERF_ATTR_SIZE_VER0);

	header__add_event(header, attr, body);
}

static void add_feature_record(struct header *header, struct cursor body)
{
	const u64 feature = cursor__u64(&body);

	if (feature >= FEATURE_BITS) {
		header->unknown_features++;
		return;
	}

	/* Upstream ends its features with an empty one, numbered one past the last that it knows. */
	if (!cursor__left(&body) && feature > FEATURE_STAT && feature < FEATURE_FIRST_PRIVATE)
		return;

	/* A record holds 64 KB at most, so a longer payload of ours continues in the next. */
	if (!features__has(&header->features, feature) || feature < FEATURE_FIRST_PRIVATE)
		features__set(&header->features, feature);
	body.swap = header->swap;
	outbuf__put(&header->features.payloads[feature], body.at, feature__unpadded_size(feature, body));
	header__decode_feature(header, feature);
}

static void rename_event(struct evsel *evsel, struct cursor text)
{
	if (evsel && cursor__left(&text) && *text.at)
		evsel__set_name(evsel, xstrndup((const char *)text.at, cursor__left(&text)));
}

static void name_tracepoints(struct header *header, struct cursor body)
{
	const u64 config = cursor__u64(&body);

	evlist_for_each(evsel, &header->evlist) {
		if (evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->attr.config == config &&
		    (!evsel->name || evsel->has_made_up_name))
			rename_event(evsel, body);
	}
}

static void update_event(struct header *header, struct cursor body)
{
	const u64 kind = cursor__u64(&body);

	if (kind == EVENT_UPDATE_NAME) {
		struct evsel *evsel = evlist__by_id(&header->evlist, cursor__u64(&body));

		rename_event(evsel, body);
	}
	while (kind == EVENT_UPDATE_IDS && cursor__left(&body)) {
		struct evsel *evsel = evlist__at(&header->evlist, cursor__u64(&body));
		const u64 id = cursor__u64(&body);

		if (evsel && !evlist__by_id(&header->evlist, id))
			evlist__add_id(&header->evlist, evsel, id);
	}
}

void header__add_record(struct header *header, const struct record *record, struct cursor payload)
{
	struct cursor body = cursor__over(record + 1, record->size - sizeof(*record), false);

	switch (record->type) {
	case RECORD_HEADER_ATTR:
		add_attr_record(header, body);
		break;
	case RECORD_HEADER_EVENT_TYPE:
		name_tracepoints(header, body);
		break;
	case RECORD_HEADER_TRACING_DATA:
		outbuf__put(features__set(&header->features, FEATURE_TRACING_DATA), payload.at, cursor__left(&payload));
		break;
	case RECORD_HEADER_BUILD_ID:
		add_build_id(header, &body, record->misc, (s32)cursor__u32(&body));
		break;
	case RECORD_HEADER_FEATURE:
		add_feature_record(header, body);
		break;
	default:
		update_event(header, body);
		break;
	}
}

u32 header__cpu_count(const struct header *header)
{
	struct cursor counts = header__feature(header, FEATURE_CPU_COUNTS);

	return cursor__u32(&counts);
}

u64 header__cache_line_size(const struct header *header)
{
	struct cursor cursor = header__feature(header, FEATURE_CACHE_LINE_SIZE);
	const u32 size = cursor__u32(&cursor);

	return size && size <= 4 * KIB && !(size & (size - 1)) ? size : 64;
}

bool header__time_of_day(const struct header *header, u64 time, u64 *wall)
{
	struct cursor clock = header__feature(header, FEATURE_CLOCK_DATA);

	cursor__take(&clock, 2 * sizeof(u32));
	*wall = cursor__u64(&clock) + time;
	*wall -= cursor__u64(&clock);
	return !clock.failed;
}

u64 header__fingerprint(const struct header *header)
{
	const struct evsel *first = evlist__at(&header->evlist, 0);
	auto_free char *facts =
		xasprintf("%s %" PRIx64 " %" PRIx64 " %" PRIx64, header->hostname ? header->hostname : "",
	                  first && first->ids.count ? first->ids.items[0] : 0, header->first_sample_time,
	                  header->data.size * !header->pipe);
	const struct build_id checksum = checksum__id(facts, strlen(facts));

	return be64toh(load_u64(checksum.bytes));
}

void header__free(struct header *header)
{
	vec_for_each(entry, &header->build_ids)
		free(entry->path);
	vec_free(&header->build_ids);
	free(header->kallsyms);
	features__free(&header->features);
	evlist__free(&header->evlist);
}
