#include "util/cmd/trace/record-filter.h"

#include "util/record/writer.h"
#include "util/sys/procfs.h"

/* A tracepoint's common_pid is the id in the initial namespace. Elsewhere only our name tells us apart. */
char *trace_record__own_calls_filter(void)
{
	struct task_status status;

	if (procfs__in_initial_pid_namespace() || !procfs__status(getpid(), &status))
		return xasprintf("common_pid != %d && COMM != \"" WRITER_THREAD_NAME "\"", getpid());
	return xasprintf("COMM != \"%s\" && COMM != \"" WRITER_THREAD_NAME "\"", status.comm);
}
