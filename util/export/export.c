#include "util/export/export.h"

int export__run(struct export *export, const struct export_format *format, struct error *err)
{
	if (format->is_binary && isatty(export->to->fd))
		return error__set(err, "%s is binary, and %s is a terminal. Pipe it, or name a file.", format->title,
		                  export->to->name);
	if (!format->profile)
		return format->write(export, err);

	struct profile_options options = *format->profile;

	options.filter = export->filter;
	options.selected_only = true;
	options.pools_unnamed &= !export->filter->symbols;

	auto_ptr(profile) profile = export->profile = profile__new(&options);

	if (profile__add_session(profile, export->session, 0, err))
		return -1;
	profile__finish(profile);
	return format->write(export, err);
}

u64 export__wall_time(const struct session *session, u64 time)
{
	const struct header *header = session->header;
	struct timespec now;
	u64 wall;

	if (header__time_of_day(header, time, &wall))
		return wall;
	clock_gettime(CLOCK_REALTIME, &now);

	const u64 end = header->modified ? (u64)header->modified * NSEC_PER_SEC : timespec_ns(now);

	return end - MIN(end, session->stats.last_sample_time - time);
}

const char *export__build_id(const struct dso *dso, char text[BUILD_ID_TEXT_SIZE])
{
	const struct build_id none = { 0 };

	return build_id__format(dso->identity.id_is_checksum ? &none : &dso->identity.build_id, text);
}

char *export__loss_notice(const struct profile *profile)
{
	return profile->lost_samples ? xasprintf("The kernel lost %" PRIu64 " samples.", profile->lost_samples) : NULL;
}
