#include "util/perf-data/header.h"

#define STRING_ALIGNMENT 64

struct outbuf *features__set(struct features *features, enum feature feature)
{
	features->present[feature / 64] |= BIT(feature % 64);
	features->payloads[feature].size = 0;
	return &features->payloads[feature];
}

void features__clear(struct features *features, enum feature feature)
{
	features->present[feature / 64] &= ~BIT(feature % 64);
	outbuf__free(&features->payloads[feature]);
}

void features__free(struct features *features)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++)
		features__clear(features, feature);
}

void feature__put_string(struct outbuf *out, const char *text)
{
	const size_t length = strlen(text), room = ALIGN_UP(length + 1, STRING_ALIGNMENT);

	outbuf__put_u32(out, (u32)room);
	outbuf__put(out, text, length);
	outbuf__fill(out, 0, (s64)(room - length));
}

const char *feature__take_string(struct cursor *cursor)
{
	const u32 room = cursor__u32(cursor);
	struct cursor text = cursor__split(cursor, room);

	return cursor__string(&text);
}

/* A payload that is a string, or a count and that many entries. In `fields`, s is a string and w is 32 bits. */
struct feature_layout {
	bool counted;
	char fields[8];
};

/* Those that may end between two 64-bit words, and whose end follows from their contents. */
static const struct feature_layout layouts[] = {
	[FEATURE_HOSTNAME] = { false, "s" },        [FEATURE_OS_RELEASE] = { false, "s" },
	[FEATURE_VERSION] = { false, "s" },         [FEATURE_ARCH] = { false, "s" },
	[FEATURE_CPU_DESCRIPTION] = { false, "s" }, [FEATURE_CPU_ID] = { false, "s" },
	[FEATURE_COMMAND_LINE] = { true, "s" },     [FEATURE_NUMA_TOPOLOGY] = { true, "wwwwws" },
	[FEATURE_PMU_MAPPINGS] = { true, "ws" },    [FEATURE_GROUPS] = { true, "sww" },
	[FEATURE_HYBRID_TOPOLOGY] = { true, "ss" },
};

static const struct feature_layout *layout_of(enum feature feature)
{
	return (size_t)feature < ARRAY_SIZE(layouts) && layouts[feature].fields[0] ? &layouts[feature] : NULL;
}

size_t feature__unpadded_size(enum feature feature, struct cursor payload)
{
	const struct feature_layout *layout = layout_of(feature);
	const size_t size = cursor__left(&payload);

	if (!layout)
		return size;
	for (u32 count = layout->counted ? cursor__u32(&payload) : 1; count && !payload.failed; count--) {
		for (const char *field = layout->fields; *field; field++)
			cursor__take(&payload, *field == 's' ? cursor__u32(&payload) : sizeof(u32));
	}
	return !payload.failed && cursor__left(&payload) < sizeof(u64) ? size - cursor__left(&payload) : size;
}

void feature__put_whole_words(enum feature feature, const struct outbuf *payload, struct outbuf *out)
{
	const struct feature_layout *layout = layout_of(feature);
	const size_t gap = ALIGN_UP(payload->size, sizeof(u64)) - payload->size;
	struct cursor rest = cursor__over(payload->data, payload->size, false);

	if (layout) {
		const size_t before = (layout->counted + strcspn(layout->fields, "s")) * sizeof(u32);

		cursor__take(&rest, before);

		const u32 room = cursor__u32(&rest);
		const void *text = cursor__take(&rest, room);

		if (!rest.failed) {
			outbuf__put(out, payload->data, before);
			outbuf__put_u32(out, room + (u32)gap);
			outbuf__put(out, text, room);
			outbuf__fill(out, 0, (s64)gap);
			outbuf__put(out, rest.at, cursor__left(&rest));
			return;
		}
	}
	outbuf__put(out, payload->data, payload->size);
	outbuf__fill(out, 0, (s64)gap);
}

static void describe_groups(struct features *features, const struct evlist *evlist)
{
	u32 count = 0;

	evlist_for_each(evsel, evlist)
		count += evsel->group_size > 1;
	if (!count)
		return;

	struct outbuf *out = features__set(features, FEATURE_GROUPS);

	outbuf__put_u32(out, count);
	evlist_for_each(evsel, evlist) {
		if (evsel->group_size > 1) {
			feature__put_string(out, evsel->group_name ? evsel->group_name : "{anon_group}");
			outbuf__put_u32(out, evsel->index);
			outbuf__put_u32(out, evsel->group_size);
		}
	}
}

void features__describe_events(struct features *features, const struct evlist *evlist)
{
	struct outbuf *out = features__set(features, FEATURE_EVENT_DESCRIPTIONS);
	const u32 attr_size = evlist__attr_size(evlist);

	outbuf__put_u32(out, (u32)evlist->evsels.count);
	outbuf__put_u32(out, attr_size);
	evlist_for_each(evsel, evlist) {
		evsel__put_attr(evsel, attr_size, out);
		outbuf__put_u32(out, (u32)evsel->ids.count);
		feature__put_string(out, evsel->name);
		outbuf__put(out, evsel->ids.items, evsel->ids.count * sizeof(u64));
	}
	describe_groups(features, evlist);
}

void build_id_entry__put(const struct build_id_entry *entry, struct outbuf *out)
{
	const size_t start = record__begin(out, RECORD_HEADER_BUILD_ID, entry->cpumode | RECORD_MISC_BUILD_ID_SIZE);
	const u8 size[4] = { entry->id.size };

	outbuf__put_u32(out, (u32)entry->pid);
	outbuf__put(out, entry->id.bytes, sizeof(entry->id.bytes));
	outbuf__put(out, size, sizeof(size));
	record__put_string(out, start, entry->path);
	record__end(out, start);
}
