/* perf trace -i. */
#include <fnmatch.h>

#include "util/cmd/trace/trace.h"
#include "util/cmd/trace/tracer.h"
#include "util/sys/id-set.h"

static bool has_event(const struct session *session, const char *glob)
{
	evlist_for_each(evsel, &session->header->evlist) {
		const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

		if (!fnmatch(glob, tracepoint ? tracepoint__name(tracepoint) : evsel->name, 0))
			return true;
	}
	return false;
}

static bool has_software_event(const struct session *session, u64 config)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if (evsel__is_software(evsel, config))
			return true;
	}
	return false;
}

static int check_events(const struct session *session, const struct tracer *tracer, struct error *err)
{
	const struct trace_options *options = tracer->options;
	const bool major = has_software_event(session, PERF_COUNT_SW_PAGE_FAULTS_MAJ),
		   minor = has_software_event(session, PERF_COUNT_SW_PAGE_FAULTS_MIN);
	const bool needs_syscalls =
		options->events.count || options->faults ? trace_options__wants_syscalls(options) : !major && !minor;

	if (needs_syscalls && !(has_event(session, ENTER_EVENT) && has_event(session, EXIT_EVENT)))
		return error__set(err, "%s holds no system calls. Make it with 'perf trace record'.", session->name);
	if (options->faults && !(options->faults & ((major ? FAULTS_MAJOR : 0) | (minor ? FAULTS_MINOR : 0))))
		return error__set(
			err, "%s holds no such page faults. Record them with -d -c 1 -e major-faults,minor-faults.",
			session->name);
	if (options->least_frames &&
	    !(evlist__sample_types(&session->header->evlist) & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
		return error__set(err, "%s holds no stacks for --min-stack. Record it with --call-graph.",
		                  session->name);
	if (options->run_times && !has_event(session, RUN_TIME_EVENT))
		return error__set(err, "%s holds no run times for --sched. Record it with -e " RUN_TIME_EVENT ".",
		                  session->name);
	if (options->summary_mode == SUMMARY_BY_CGROUP &&
	    !(evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_CGROUP))
		return error__set(err, "%s holds no cgroups. Record it with --all-cgroups.", session->name);
	vec_for_each(choice, &options->events) {
		vec_for_each(glob, &choice->names) {
			if (!has_event(session, *glob))
				return error__set(err, "%s holds no event %s. 'perf evlist' shows what it has.",
				                  session->name, *glob);
		}
	}
	return tracer__check_switches(tracer, &session->header->evlist, err);
}

int trace_recording(const struct trace_options *options, struct session *session, struct error *err)
{
	const struct target_options *target = &options->target;
	const bool is_stream = session->header->pipe;
	auto_struct(tracer) tracer = { 0 };

	if (tracer__init(&tracer, options, session->header->arch, err) ||
	    (target->pids && id_set__parse(&tracer.only_tasks, target->pids, "process ids", err)) ||
	    (target->tids && id_set__parse(&tracer.only_tasks, target->tids, "thread ids", err)) ||
	    (target->cpus && id_set__parse(&tracer.only_cpus, target->cpus, "CPUs", err)) ||
	    (!is_stream && check_events(session, &tracer, err)) || trace_printer__open(&tracer.printer, err))
		return -1;

	const struct consumer consumer = tracer__consumer(&tracer);

	if (session__run(session, &consumer, err) || tracer__finish(&tracer, session, err))
		return -1;
	if (tracer.saw_pointers && !tracer.saw_contents)
		pr_info("%s holds only the addresses of paths and other pointers. A live perf trace shows their "
		        "contents.",
		        session->name);
	return is_stream ? check_events(session, &tracer, err) : 0;
}
