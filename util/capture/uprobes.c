#include "util/capture/uprobes.h"

#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/open.h"
#include "util/sys/kernel.h"

/* The file that the event probes, as "PATH:OFFSET", or NULL. The caller frees it. */
static char *probed_place(const struct evsel *evsel)
{
	struct error unused;
	auto_free char *root =
		evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->attr.inherit ? tracefs__path(&unused) : NULL;
	auto_free char *list = root ? read_filef(NULL, "%s/uprobe_events", root) : NULL;
	char *rest = list;

	for (char *line; (line = next_line(&rest));) {
		strsep(&line, ":");

		auto_free char *text = line ? read_linef("%s/events/%s/id", root, strsep(&line, " ")) : NULL;
		u64 id;

		if (text && line && parse_u64(text, &id) && id == evsel->attr.config)
			return xstrdup(strsep(&line, " "));
	}
	return NULL;
}

/*
 * Since Linux 6.12, an inherited event that is read with its samples stops all swapping. Before, one that is not
 * inherited stops it for this thread. Returns whether the descendants are safe too.
 */
static bool stop_swapping(pid_t tid, int_vec *fds)
{
	struct evsel guard = { .attr = { .type = PERF_TYPE_SOFTWARE,
		                         .config = PERF_COUNT_SW_DUMMY,
		                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ,
		                         .inherit = 1,
		                         .disabled = 1,
		                         .exclude_kernel = 1,
		                         .exclude_hv = 1 },
		               .name = "uprobe guard" };
	int fd = open_event(&guard, tid, -1, -1, 0);

	guard.attr.inherit = fd >= 0 || errno != EINVAL;
	fd = guard.attr.inherit ? fd : open_event(&guard, tid, -1, -1, 0);
	if (fd >= 0)
		vec_push(fds, fd);
	return guard.attr.inherit;
}

void keep_uprobes_in_place(const struct evlist *evlist, const struct target *target, int_vec *fds)
{
	auto_vec int_vec tids = { 0 };
	bool is_safe = true;

	evlist_for_each(evsel, evlist) {
		auto_free char *place = target->kind == TARGET_CPUS ? NULL : probed_place(evsel);

		if (place && !tids.count) {
			target__threads(target, &tids);
			vec_for_each(tid, &tids)
				is_safe &= stop_swapping(*tid, fds);
		}

		/* An event on a CPU puts the probe in every process. For a library, that would slow down them all. */
		if (place && !is_safe && target->kind == TARGET_COMMAND && !strstr(path_basename(place), ".so")) {
			const struct evsel everywhere = {
				.attr = { .type = PERF_TYPE_TRACEPOINT, .config = evsel->attr.config, .disabled = 1 },
				.name = evsel->name,
			};
			const int fd = open_event(&everywhere, -1, target->online.items[0], -1, 0);

			if (fd >= 0)
				vec_push(fds, fd);
		}
	}
}
