#include "util/cmd/sched/record-events.h"

#include "util/tracepoint/tracefs.h"

int event_list__add_if_present(struct outbuf *list, const char *system, const char *name, struct error *err)
{
	auto_tracepoint_ids tracepoint_ids found = { 0 };
	const int result = tracefs__find(system, name, &found, err) ? -1 : found.count > 0;

	if (result > 0)
		outbuf__printf(list, "%s%s:%s", list->size ? "," : "", system, name);
	return result;
}

int event_list__add_scheduler(struct outbuf *list, bool with_accounting, struct error *err)
{
	static const struct {
		const char *name, *fallback;
		bool is_accounting;
	} others[] = {
		{ "sched_waking", "sched_wakeup", false }, { "sched_wakeup_new", NULL, false },
		{ "sched_process_fork", NULL, false },     { "sched_migrate_task", NULL, true },
		{ "sched_stat_runtime", NULL, true },      { "sched_stat_wait", NULL, true },
		{ "sched_stat_sleep", NULL, true },        { "sched_stat_iowait", NULL, true },
	};
	int found = event_list__add_if_present(list, "sched", "sched_switch", err);

	if (!found)
		return error__set(err, "this kernel has no sched:sched_switch. It needs CONFIG_EVENT_TRACING.");
	for (size_t i = 0; i < ARRAY_SIZE(others) && found >= 0; i++) {
		if (others[i].is_accounting && !with_accounting)
			continue;
		found = event_list__add_if_present(list, "sched", others[i].name, err);
		if (!found && others[i].fallback)
			found = event_list__add_if_present(list, "sched", others[i].fallback, err);
	}
	return found < 0 ? -1 : 0;
}
