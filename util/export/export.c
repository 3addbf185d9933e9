#include "util/export/export.h"

u64 export__wall_time(const struct session *session, u64 time)
{
	const struct header *header = session->header;
	struct cursor clock = header__feature(header, FEATURE_CLOCK_DATA);
	struct timespec now;

	cursor__take(&clock, 2 * sizeof(u32));

	const u64 wall = cursor__u64(&clock), own = cursor__u64(&clock);

	if (!clock.failed)
		return wall + time - own;
	clock_gettime(CLOCK_REALTIME, &now);

	const u64 end = header->modified ? (u64)header->modified * NSEC_PER_SEC : timespec_ns(now);

	return end - MIN(end, session->stats.last_sample_time - time);
}

u64 export__interval(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->freq)
		return attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
	return evsel__is_clock(evsel) ? attr->sample_period : 0;
}

const char *export__build_id(const struct dso *dso, char text[BUILD_ID_TEXT_SIZE])
{
	const struct build_id none = { 0 };

	return build_id__format(dso->identity.id_is_checksum ? &none : &dso->identity.build_id, text);
}
