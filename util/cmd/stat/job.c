#include "util/cmd/stat/job.h"

#include "util/base/file.h"
#include "util/cmd/stat/run.h"
#include "util/sys/procfs.h"
#include "util/sys/sysfs.h"

static int show_total(struct job *job, struct error *err)
{
	return view__show_total(&job->view, job->subject,
	                        job->target.kind == TARGET_COMMAND ? &job->command_times : NULL, err);
}

static int run_all(struct job *job, struct error *err)
{
	const struct stat_options *options = job->options;
	struct error hook_error;
	int hook_result = 0;

	for (s64 done = 0; (!options->repeats || done < options->repeats) && !hook_result && !job__is_interrupted(job);
	     done++) {
		hook_result = job__run_hook(job, "--pre", options->pre_command, &hook_error);
		if (hook_result || job__is_interrupted(job))
			break;
		if (job__run_once(job, err) || (!options->repeats && show_total(job, err)))
			return -1;
		hook_result = job__run_hook(job, "--post", options->post_command, &hook_error);
	}
	if ((job->view.run_times_ns.count && show_total(job, err)) ||
	    (job->store.writer && store__finish(&job->store, err)))
		return -1;
	if (hook_result)
		*err = hook_error;
	return hook_result;
}

static bool share_refusal(const string_vec *refusals, size_t a, size_t b)
{
	return refusals->items[a] && refusals->items[b] && !strcmp(refusals->items[a], refusals->items[b]);
}

/* Scripts grep the output for an event's name, so the events are named only when their reasons differ. */
static void explain_unsupported(const struct job *job)
{
	const string_vec *refusals = &job->refusals;
	auto_outbuf struct outbuf names = { 0 };

	for (size_t i = 0; i < refusals->count; i++) {
		bool explained = !refusals->items[i], stands_alone = true;

		names.size = 0;
		for (size_t other = 0; other < refusals->count && !explained; other++) {
			if (share_refusal(refusals, i, other))
				outbuf__printf(&names, "%s%s", names.size ? ", " : " ",
				               evlist__at(job->evlist, other)->name);
			else if (refusals->items[other])
				stands_alone = false;
			explained = other < i && names.size;
		}
		if (!explained)
			log_line(view__owns_stderr(&job->view), "", "Cannot count%s: %s",
			         stands_alone ? " some events" : outbuf__string(&names), refusals->items[i]);
	}
}

static char *describe_subject(const struct job *job)
{
	const struct target_options *typed = &job->options->target;
	bool all_uncore = job->evlist->evsels.count;
	struct outbuf words = { 0 };

	evlist_for_each(evsel, job->evlist)
		all_uncore &= evsel->counting.uncore;
	if (target_options__name_tasks(typed))
		return xasprintf("%s '%s'", typed->pids ? "process id" : typed->tids ? "thread id" : "user", typed->pids ?: typed->tids ?: typed->user);
	if (typed->cpus && !typed->all_cpus)
		return xasprintf("'CPU(s) %s'", typed->cpus);
	if (job->target.kind != TARGET_COMMAND || all_uncore)
		return xstrdup("'system wide'");
	for (char *const *word = job->command; *word; word++)
		outbuf__printf(&words, "%c%s", word == job->command ? '\'' : ' ', *word);
	outbuf__putc(&words, '\'');
	return outbuf__string(&words);
}

/* A command's own pid is filled in for each run. */
static int choose_target(struct job *job, struct error *err)
{
	const struct target_options *typed = &job->options->target;
	struct target *target = &job->target;

	if (target__init(target, typed, *job->command ? getpid() : 0, err))
		return -1;
	if (typed->cpus && target->kind != TARGET_CPUS)
		return error__set(err, "-C counts whole CPUs, so it does not go with -p, -t or -u.");
	if (job->aggregation != PER_THREAD)
		return job->aggregation == OVERALL || target->kind == TARGET_CPUS
		               ? 0
		               : error__set(err, "-A and the --per-* options for parts of the machine need -a or -C.");
	if (target->kind == TARGET_COMMAND || typed->cpus || typed->cgroups.count)
		return error__set(err, "--per-thread needs running threads: -p, -t, -u, or -a without -C and -G.");
	if (target->kind == TARGET_CPUS) {
		target->kind = TARGET_USER;
		procfs__processes(&target->ids);
	}
	return 0;
}

static int find_places(struct job *job, struct error *err)
{
	if (job->aggregation != OVERALL)
		topology__read(&job->view.places);
	if (job->aggregation == PER_CACHE)
		return cpu_domains__read_caches(&job->view.domains, job->options->view.cache_level, err);
	return job->aggregation == PER_CLUSTER ? cpu_domains__read_clusters(&job->view.domains, err) : 0;
}

/* With that, the cycles stand still in system management mode, and APERF does not. */
static int freeze_on_smi(struct job *job, struct error *err)
{
	auto_free char *path = xasprintf("%s/bus/event_source/devices/%s/freeze_on_smi", sysfs_root(),
	                                 job->view.figures.plan.metrics.items[0].core[0] ? "cpu_core" : "cpu");
	auto_free char *setting = read_linef("%s", path);

	if (!setting)
		return error__set(err, "--smi-cost needs %s, which only Intel's driver has. -M smi_num counts SMIs.",
		                  path);
	if (strcmp(setting, "0") != 0)
		return 0;
	if (overwrite_file(path, "1\n", 2))
		return error__advise(err, "Run as root.", "--smi-cost cannot write %s", path);
	job->smi_switch = xstrdup(path);
	return 0;
}

static int set_up(struct job *job, struct error *err)
{
	struct stat_options *options = job->options;
	struct stat_view *view = &job->view;

	if (control__open(&job->control, options->control, err) || choose_target(job, err) ||
	    event_choice__complete(&options->events, &job->target, &view->figures.plan, err) ||
	    target__assign_cgroups(&job->target, &options->target, job->evlist, err) || find_places(job, err) ||
	    view__open(view, &options->view, err))
		return -1;
	view->silent |= options->recording && !strcmp(options->recording, "-");
	view->style.shows_spread = options->repeats > 1;
	view->style.hides_idle = job->aggregation == PER_THREAD && job->target.kind == TARGET_USER;
	job->subject = describe_subject(job);
	sigprocmask(SIG_BLOCK, NULL, &job->inherited_mask);
	sigaction(SIGINT, NULL, &job->inherited_interrupt);
	return options->events.metrics.smi_cost ? freeze_on_smi(job, err) : 0;
}

int count_events(struct stat_options *options, char *const *command, int *status, struct error *err)
{
	struct job job = {
		.options = options,
		.command = command,
		.evlist = &options->events.evlist,
		.aggregation = view_options__aggregation(&options->view, OVERALL),
	};
	const int result = set_up(&job, err) ?: run_all(&job, err);

	if (!result)
		explain_unsupported(&job);
	*status = job.status ?: result ? EXIT_FAILURE : EXIT_SUCCESS;
	string_vec__free(&job.refusals);
	if (job.smi_switch && overwrite_file(job.smi_switch, "0\n", 2))
		pr_warning("%s is still 1. Write 0 to it.", job.smi_switch);
	free(job.smi_switch);
	free(job.subject);
	store__close(&job.store);
	view__close(&job.view);
	control__close(&job.control);
	target__free(&job.target);
	return result;
}
