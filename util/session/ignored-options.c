#include "util/session/ignored-options.h"

void session__warn_about_ignored(const struct session *session, struct cli *cli)
{
	bool has_stacks = false;

	evlist_for_each(evsel, &session->header->evlist)
		has_stacks |= evsel__has_stacks(evsel);
	warn_about_ignored(cli, { !has_stacks, STACK_OPTIONS " --kernel-syscall-graph",
	                          "on a recording without stacks. Record with -g." });
}
