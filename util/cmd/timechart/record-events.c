/* The events that timechart record asks for. */
#include "util/cmd/sched/record-events.h"
#include "util/cmd/timechart/chart.h"
#include "util/cmd/timechart/timechart.h"

static int list_calls(struct outbuf *list, struct error *err)
{
	for (const struct io_call *call = io_calls; call->name; call++) {
		auto_free char *entry = xasprintf("sys_enter_%s", call->name);
		auto_free char *exit = xasprintf("sys_exit_%s", call->name);

		if (event_list__add_if_present(list, "syscalls", entry, err) < 0 ||
		    event_list__add_if_present(list, "syscalls", exit, err) < 0)
			return -1;
	}
	return list->size ? 0
	                  : error__set(err, "this kernel has no system call events. It needs CONFIG_FTRACE_SYSCALLS.");
}

int timechart__list_events(struct outbuf *list, bool tasks, bool power, bool io, struct error *err)
{
	if (io)
		return list_calls(list, err);
	if ((tasks && event_list__add_scheduler(list, false, err)) ||
	    (power && (event_list__add_if_present(list, "power", "cpu_idle", err) < 0 ||
	               event_list__add_if_present(list, "power", "cpu_frequency", err) < 0)))
		return -1;
	return list->size ? 0 : error__set(err, "this kernel has no power events. Leave -P out.");
}
