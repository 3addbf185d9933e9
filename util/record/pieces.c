#include "util/record/pieces.h"

#include <time.h>

static char *stamped_name(const char *path, u64 centisecond)
{
	const time_t second = (time_t)(centisecond / 100);
	char stamp[32] = "";
	struct tm local;

	strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", localtime_r(&second, &local));
	return xasprintf("%s.%s%02u", path, stamp, (unsigned int)(centisecond % 100));
}

int pieces__add(struct pieces *pieces, struct output *output, int most, struct error *err)
{
	struct timespec now;
	char *name = NULL;

	clock_gettime(CLOCK_REALTIME, &now);
	pieces->last_centisecond =
		MAX(pieces->last_centisecond, (u64)now.tv_sec * 100 + (u64)now.tv_nsec / (10 * NSEC_PER_MSEC) - 1);
	do {
		free(name);
		name = stamped_name(output->path, ++pieces->last_centisecond);
	} while (!access(name, F_OK));
	vec_push(&pieces->kept, name);
	if (output__rename(output, name, err))
		return -1;
	pr_info("[ perf record: Dump %s ]", name);

	/* Without a limit, only the last name is of any further use. */
	if (pieces->kept.count > (size_t)MAX(most, 1)) {
		if (most)
			unlink(pieces->kept.items[0]);
		free(pieces->kept.items[0]);
		memmove(pieces->kept.items, pieces->kept.items + 1, --pieces->kept.count * sizeof(char *));
	}
	return 0;
}
