/*
 * Everything in a recording but its records: the events, and the feature sections. Each feature's payload is kept
 * as stored; those that commands need are decoded too.
 */
#pragma once

#include <time.h>

#include "util/base/cursor.h"
#include "util/event/evlist.h"
#include "util/perf-data/format.h"

#define LARGEST_EVENT_COUNT 65536

/* Payloads by feature number. A feature may be present and empty. */
struct features {
	u64 present[FEATURE_BITS / 64];
	struct outbuf payloads[FEATURE_BITS];
};

/* Marks the feature present, empties its payload and returns it for filling. */
struct outbuf *features__set(struct features *features, enum feature feature);
void features__clear(struct features *features, enum feature feature);
void features__free(struct features *features);

static inline bool features__has(const struct features *features, enum feature feature)
{
	return feature_bit(features->present, feature);
}

/* Encoders, in the host's byte order. */
void feature__put_string(struct outbuf *out, const char *text);
void features__describe_events(struct features *features, const struct evlist *evlist);

struct build_id_entry {
	struct build_id id;
	u8 cpumode;
	s32 pid; /* -1 for the host */
	char *path;
};

/* Appends the entry as a record. FEATURE_BUILD_ID is a sequence of these. */
void build_id_entry__put(const struct build_id_entry *entry, struct outbuf *out);

struct header {
	struct evlist evlist;
	size_t named_events; /* header__name_events() has seen these */
	struct features features;
	bool swap; /* payloads are in the other byte order; records have been brought into ours */
	bool pipe;
	u32 version;
	struct file_section data;
	time_t modified; /* zero for a stream */

	const char *hostname, *os_release, *arch; /* NULL when not recorded */
	VEC(struct build_id_entry) build_ids;
	u64 first_sample_time, last_sample_time;
	u32 unknown_features;

	bool is_simpleperf; /* among other things, its callers' addresses lie in their calls */
	char *kallsyms;     /* from a record of simpleperf, or NULL */
};

/* Reads the header of a file-mode recording. `note` is set when part of it was missing. */
int header__read_file(struct header *header, int fd, u64 file_size, struct error *note, struct error *err);

/* Whether the record carries part of the header, as in pipe mode. */
bool header__takes_record(const struct record *record);

/* Whether such a record may take time for each event. */
bool header__revisits_events(const struct record *record);

/* `payload` is what follows a HEADER_TRACING_DATA record. */
void header__add_record(struct header *header, const struct record *record, struct cursor payload);

struct evsel *header__add_event(struct header *header, struct cursor attr, struct cursor ids);
void header__decode_feature(struct header *header, enum feature feature);

/* Gives a name to each event that has none. */
void header__name_events(struct header *header);
void header__free(struct header *header);

/* Tells recordings apart, and stays the same when one is copied or compressed. */
u64 header__fingerprint(const struct header *header);

/* Empty when the feature is absent. */
struct cursor header__feature(const struct header *header, enum feature feature);

/* A length-prefixed string of a feature section; "" when it is malformed. */
const char *feature__take_string(struct cursor *cursor);

/* Appends the payload as whole 64-bit words. Where it can, it pads a string: AutoFDO refuses bytes after the end. */
void feature__put_whole_words(enum feature feature, const struct outbuf *payload, struct outbuf *out);

/* The payload's size without the padding of a pipe's record, which other readers refuse in a file. */
size_t feature__unpadded_size(enum feature feature, struct cursor payload);

/* Those that the recorded machine may have, online or not. Zero if the recording does not say. */
u32 header__cpu_count(const struct header *header);

/* A power of two; 64 unless the recording says otherwise. */
u64 header__cache_line_size(const struct header *header);

/* Nanoseconds since the epoch, for a time of the samples. False unless they were recorded with -k. */
bool header__time_of_day(const struct header *header, u64 time, u64 *wall);

/* The text of --header. With `details`, for -I, also the CPUs, their caches and the memory. */
void header__describe(const struct header *header, bool details, struct outbuf *out);

static inline void header__format(const struct header *header, struct outbuf *out)
{
	header__describe(header, false, out);
}
