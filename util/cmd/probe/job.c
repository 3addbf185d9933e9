#include "util/cmd/probe/job.h"

#include "util/base/interner.h"
#include "util/buildid/debuginfod.h"
#include "util/buildid/markers.h"
#include "util/cmd/probe/browse.h"
#include "util/cmd/probe/events.h"
#include "util/cmd/probe/filter.h"

int probe_job__add(struct probe_job *job, enum probe_action action, const char *text, struct error *err)
{
	struct probe_task task = { .action = action, .text = text, .targets_before = job->target_names.count };
	int result = 0;

	if (action == ACTION_ADD || action == ACTION_DEFINE || action == ACTION_VARIABLES)
		result = probe_request__parse(&task.request, text, &job->arena, err);
	else if (action == ACTION_LINES)
		result = source_range__parse(&task.range, text, &job->arena, err);
	else if (text)
		result = name_filter__check(text, err);
	if (!result && action == ACTION_VARIABLES && (task.request.argument_count || task.request.event))
		return error__set(err, "-V takes a probe point alone, without a name or arguments.");
	vec_push(&job->tasks, task);
	job->actions |= BIT(action);
	return result;
}

/* A task takes the last -x or -m before it, or else the first. */
static size_t target_index(const struct probe_task *task)
{
	return task->targets_before ? task->targets_before - 1 : 0;
}

static struct probe_target *target_of(struct probe_job *job, const struct probe_task *task,
                                      const struct probe_point *point, struct error *err)
{
	const struct target_name kernel = { .kind = PROBE_KERNEL };

	return probe_targets__get(&job->targets,
	                          job->target_names.count ? job->target_names.items[target_index(task)] : kernel, point,
	                          err);
}

static int plan_cached_markers(struct probe_job *job, struct probe_plan *plan, const struct probe_request *request,
                               struct error *err)
{
	const struct probe_point *point = &request->point;
	auto_cached_markers cached_markers markers = { 0 };
	auto_interner struct interner paths = { 0 };

	cached_markers__read(&markers, job->targets.options.symbols.buildid_dir);
	vec_for_each(marker, &markers) {
		if (probe_point__names_marker(point, marker->provider, marker->name) &&
		    (!point->file || cached_marker__is_in(marker, point->file)))
			interner__string(&paths, marker->path);
	}
	if (!paths.values.count)
		return error__set(
			err,
			"no file in the build-id cache has the marker '%s'. Name the file with -x, or add it with "
			"'perf buildid-cache --add FILE'. 'perf list sdt' shows the known ones.",
			point->text);
	vec_for_each(path, &paths.values) {
		struct probe_target *target = probe_targets__get(
			&job->targets, (struct target_name){ PROBE_PROGRAM, path->bytes }, NULL, err);

		if (!target || probe_plan__add(plan, target, request, err))
			return -1;
	}
	return 0;
}

static int plan_task(struct probe_job *job, struct probe_plan *plan, const struct probe_task *task, struct error *err)
{
	const struct probe_point *point = &task->request.point;

	if (point->kind == POINT_MARKER && (point->file || !job->target_names.count))
		return plan_cached_markers(job, plan, &task->request, err);

	struct probe_target *target = target_of(job, task, point, err);

	return target ? probe_plan__add(plan, target, &task->request, err) : -1;
}

static int make_plan(struct probe_job *job, struct probe_plan *plan, struct error *err)
{
	vec_for_each(task, &job->tasks) {
		if (task->action != ACTION_DELETE && plan_task(job, plan, task, err))
			return -1;
	}
	return 0;
}

static int print_definitions(struct probe_job *job, struct outbuf *out, struct error *err)
{
	auto_struct(probe_plan) plan = { 0 };

	if (make_plan(job, &plan, err))
		return -1;
	vec_for_each(definition, &plan.definitions) {
		auto_free char *text =
			job->bootconfig
				? xasprintf("ftrace.event.kprobes.%s.probes %s '%s%s%s'", definition->event,
		                            probe_definitions__starts_event(&plan.definitions, definition) ? "=" : "+=",
		                            definition->place, definition->is_return ? "%return" : "",
		                            definition->arguments)
				: probe_definition__text(definition);

		if (job->bootconfig && definition->is_uprobe)
			return error__set(err,
			                  "a boot configuration has only the kernel's probes. Leave out --bootconfig.");
		outbuf__put_name_between(out, "", text, "\n");
	}
	return 0;
}

/* Nothing is removed for the sake of a replacement that has a mistake. */
static int rehearse(struct probe_job *job, struct error *err)
{
	const int verbose = log_level.verbose;
	auto_struct(probe_plan) plan = { 0 };

	log_level.verbose = -1;

	const int result = make_plan(job, &plan, err);

	log_level.verbose = verbose;
	return result;
}

static int add_probes(struct probe_job *job, struct error *err)
{
	const bool has_stale_names = job->dry_run && job->actions == REPLACING;
	auto_struct(probe_registry) registry = { 0 };
	auto_struct(probe_plan) plan = { .registry = has_stale_names ? NULL : &registry, .renames = job->force };
	auto_outbuf struct outbuf news = { 0 };

	if (probe_registry__open(&registry, err) || make_plan(job, &plan, err) ||
	    probe_registry__add(&registry, &plan.definitions, job->dry_run, err))
		return -1;
	if (log_level.verbose >= 0) {
		probe_events__announce(&plan.definitions, &job->targets, job->dry_run, &news);
		outbuf__flush(&news, STDERR_FILENO, err);
	}
	return 0;
}

/* As upstream lists its cache of probes. */
static void list_cached_markers(const struct probe_job *job, const char *filter, struct outbuf *out)
{
	auto_cached_markers cached_markers markers = { 0 };
	auto_interner struct interner files = { 0 };

	cached_markers__read(&markers, job->targets.options.symbols.buildid_dir);
	vec_for_each(marker, &markers)
		interner__string(&files, marker->path);
	vec_for_each(file, &files.values) {
		const size_t start = out->size;

		vec_for_each(marker, &markers) {
			auto_free char *name = xasprintf("sdt_%s:%s", marker->provider, marker->name);

			if (strcmp(marker->path, file->bytes) != 0 || !name_filter__accepts(filter, marker->name, name))
				continue;
			if (out->size == start) {
				outbuf__put_name(out, marker->path);
				outbuf__printf(out, " (%s):\n", marker->build_id);
			}
			outbuf__put_name(out, name);
			outbuf__put_name_between(out, "=", marker->name, "\n");
		}
	}
}

static int run_on_events(struct probe_job *job, const struct probe_task *task, struct outbuf *out, struct error *err)
{
	const struct probe_target *owner = job->target_names.count ? target_of(job, task, NULL, err) : NULL;
	const struct probe_choice choice = { task->text ?: "*", owner ? owner->name : NULL };

	if (job->target_names.count && !owner)
		return -1;
	if (task->action == ACTION_DELETE)
		return probe_events__remove(&choice, job->dry_run, err);
	return probe_events__list(&choice, &job->targets, out, err);
}

static int run_task(struct probe_job *job, const struct probe_task *task, struct outbuf *out, struct error *err)
{
	if (task->action == ACTION_ADD || task->action == ACTION_DEFINE)
		return 0;
	if (job->cache) {
		list_cached_markers(job, task->text ?: "*", out);
		return 0;
	}
	if (task->action == ACTION_DELETE || task->action == ACTION_LIST)
		return run_on_events(job, task, out, err);

	struct probe_target *target =
		target_of(job, task, task->action == ACTION_LINES ? &task->range.point : &task->request.point, err);

	if (!target)
		return -1;
	if (task->action == ACTION_LINES)
		return browse_lines(target, &task->range, out, err);
	if (task->action == ACTION_VARIABLES)
		return browse_variables(target, &task->request.point, job->filter ?: "!__k???tab_* & !__crc_*",
		                        job->externs, out, err);

	auto_free char *both = task->text && job->filter ? xasprintf("%s | %s", task->text, job->filter) : NULL;

	browse_functions(target, both ?: task->text ?: job->filter ?: "!_*", out);
	return 0;
}

int probe_job__check_targets(const struct probe_job *job, struct error *err)
{
	for (size_t i = 0; i < job->target_names.count; i++) {
		bool is_used = false;

		vec_for_each(task, &job->tasks)
			is_used |= target_index(task) == i;
		if (!is_used)
			return error__set(err, "nothing is asked of %s. Put each -x or -m before its probes.",
			                  job->target_names.items[i].name);
	}
	return 0;
}

int probe_job__run(struct probe_job *job, struct cli *cli)
{
	struct probe_options *options = &job->targets.options;
	struct outbuf out = { 0 };
	struct error err;
	int status = 0;

	options->symbols.buildid_dir = cli->buildid_dir;
	options->symbols.download = debuginfod__download;
	options->symbols.no_demangle = !job->demangle;
	options->is_offline = !(job->actions & (BIT(ACTION_ADD) | BIT(ACTION_LIST)));
	if (job->actions == REPLACING && rehearse(job, &err))
		return command__fail(&err);
	vec_for_each(task, &job->tasks) {
		if (run_task(job, task, &out, &err))
			status = command__fail(&err);
	}
	if ((job->actions & BIT(ACTION_DEFINE)) && print_definitions(job, &out, &err))
		status = command__fail(&err);
	if ((job->actions & BIT(ACTION_ADD)) && !status && add_probes(job, &err))
		status = command__fail(&err);
	if (out.size && !(job->actions & BIT(ACTION_DEFINE)))
		pager__start(&cli->pager, &cli->config);
	return status | command__print(&out);
}
