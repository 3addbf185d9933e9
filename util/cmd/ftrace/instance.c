#include "util/cmd/ftrace/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "util/base/file.h"
#include "util/base/text.h"

struct tracer_setting *trace_instance__want(struct trace_instance *instance, const char *file, const char *option,
                                            const char *value)
{
	/* Nothing is traced until all is set up, or while it is taken down. */
	if (!instance->settings.count && strcmp(file, "tracing_on") != 0)
		trace_instance__want(instance, "tracing_on", NULL, "0");
	vec_push(&instance->settings, (struct tracer_setting){ .file = file, .option = option, .is_list = !value });
	if (value)
		vec_push(&vec_last(&instance->settings)->values, xstrdup(value));
	return vec_last(&instance->settings);
}

static bool has_file(const char *folder, const char *file)
{
	auto_free char *path = xasprintf("%s/%s", folder, file);

	return !access(path, F_OK);
}

bool kernel_has_tracer(const char *root, const char *tracer)
{
	auto_free char *text = read_filef(NULL, "%s/available_tracers", root);
	auto_strings string_vec names = { 0 };

	split_list(&names, text ?: "", " ");
	return find_word(tracer, (const char *const *)names.items, names.count) >= 0;
}

/* Opening a list for writing empties it. Returns the number of values that the kernel took, or -1. */
static ssize_t write_values(const char *folder, const char *file, const string_vec *values)
{
	auto_free char *path = xasprintf("%s/%s", folder, file);
	auto_close const int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	ssize_t count = 0;

	if (fd < 0)
		return -1;
	vec_for_each(value, values) {
		auto_free char *line = xasprintf("%s\n", *value);

		pr_debug("writing '%s' to %s", *value, path);
		if (write_all(fd, line, strlen(line)))
			break;
		count++;
	}
	return count;
}

/* Of the forms "7 (expanded: 1408)", "function [module]" and "no pid", only what can be written back. */
static void remember(struct tracer_setting *setting, const char *folder)
{
	auto_free char *text = read_filef(NULL, "%s/%s", folder, setting->file);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		const char *value = after_prefix(line + strcspn(line, "("), "(expanded: ") ?: line;

		/* A trigger, such as "schedule:traceoff", is not removed with the other lines. */
		if (*value && *value != '#' && strcmp(value, "no pid") != 0 && !strchr(value, ':'))
			vec_push(&setting->before, xstrndup(value, strcspn(value, " )")));
	}
	setting->differs =
		text &&
		(setting->values.count != setting->before.count || (setting->values.count && setting->is_list) ||
	         (setting->values.count && strcmp(*setting->values.items, *setting->before.items) != 0));

	/* This one is switched on later. */
	setting->differs |= !strcmp(setting->file, "tracing_on");
}

static int restore(void *context, struct error *err)
{
	const struct trace_instance *instance = context;

	for (size_t i = instance->applied; i--;) {
		const struct tracer_setting *setting = &instance->settings.items[i];

		/* With the tracer still on, emptying its filters would trace everything. */
		if (setting->differs && write_values(instance->folder, setting->file, &setting->before) < 1 &&
		    !strcmp(setting->file, "current_tracer") && errno == EBUSY)
			return error__errno(err, "cannot stop the tracer in %s", instance->folder);
	}
	if (instance->is_own && rmdir(instance->folder) && errno != ENOENT)
		return error__errno(err, "cannot remove %s", instance->folder);
	return 0;
}

static bool make_own(struct trace_instance *instance, const char *root, const char *tracer)
{
	auto_free char *folder = xasprintf("%s/instances/perf-XXXXXX", root);

	if (!mkdtemp(folder))
		return false;
	instance->is_own = kernel_has_tracer(folder, tracer);
	vec_for_each(setting, &instance->settings)
		instance->is_own &= !setting->option || has_file(folder, setting->file);
	if (instance->is_own)
		instance->folder = xstrdup(folder);
	else
		rmdir(folder);
	return instance->is_own;
}

static bool holds_trace(const char *root)
{
	auto_free char *folder = xasprintf("%s/per_cpu", root);
	auto_strings string_vec cpus = { 0 };
	bool holds = false;

	list_directory(folder, &cpus);
	vec_for_each(cpu, &cpus) {
		auto_free char *first = read_linef("%s/%s/stats", folder, *cpu);

		holds |= first && strcmp(first, "entries: 0") != 0;
	}
	return holds;
}

static int take_top_level(struct trace_instance *instance, const char *root, struct error *err)
{
	auto_free char *path = xasprintf("%s/current_tracer", root);

	instance->lock_fd = open(path, O_WRONLY | O_CLOEXEC);
	if (instance->lock_fd < 0)
		return error__advise(err, "Run perf as root.", "cannot write to %s", path);

	const bool is_locked = flock(instance->lock_fd, LOCK_EX | LOCK_NB);
	auto_free char *tracer = read_linef("%s", path), *events = read_filef(NULL, "%s/set_event", root);

	if (is_locked || (tracer && strcmp(tracer, "nop") != 0) || (events && *events))
		return error__set(
			err,
			"this takes the kernel's main tracer, which is in use. End the other program. If there is "
			"none: echo nop >%s; echo >%s/set_event",
			path, root);
	if (holds_trace(root))
		return error__set(
			err,
			"this takes the kernel's main tracer, whose buffer holds a trace that would be lost. Save "
			"it if you need it, and then: echo >%s/trace",
			root);
	instance->folder = xstrdup(root);
	return 0;
}

static int apply(const struct trace_instance *instance, const struct tracer_setting *setting, struct error *err)
{
	const ssize_t count = setting->differs ? write_values(instance->folder, setting->file, &setting->values) : 0;

	if (!setting->differs || count == (ssize_t)setting->values.count)
		return 0;
	if (count >= 0 && setting->is_list && errno == EINVAL)
		return error__set(
			err, "%s: the kernel can trace no function that matches '%s'. 'perf ftrace -F' lists them.",
			setting->option, setting->values.items[count]);
	return error__errno(err, "cannot set %s/%s%s%s", instance->folder, setting->file,
	                    setting->option ? " for " : "", setting->option ?: "");
}

int trace_instance__open(struct trace_instance *instance, const char *root, const char *tracer, struct error *err)
{
	if (!kernel_has_tracer(root, tracer))
		return error__set_code(err, TRACER_IS_ABSENT,
		                       "this kernel has no %s tracer. It needs CONFIG_%s_TRACER.", tracer,
		                       strcmp(tracer, "function") ? "FUNCTION_GRAPH" : "FUNCTION");
	trace_instance__want(instance, "current_tracer", NULL, tracer);
	vec_for_each(setting, &instance->settings) {
		if (setting->option && !has_file(root, setting->file))
			return error__set(err, "this kernel's tracer has no %s. Leave out %s.", setting->file,
			                  setting->option);
	}
	if (!make_own(instance, root, tracer) && take_top_level(instance, root, err))
		return -1;
	vec_for_each(setting, &instance->settings)
		remember(setting, instance->folder);
	instance->applied = instance->settings.count;

	int result = watchdog__start(&instance->watchdog, restore, instance, err);

	for (instance->applied = 0; !result && instance->applied < instance->settings.count;)
		result = apply(instance, &instance->settings.items[instance->applied++], err);
	return result;
}

int trace_instance__switch(const struct trace_instance *instance, bool on, struct error *err)
{
	const string_vec value = { .items = (char *[]){ on ? "1" : "0" }, .count = 1 };

	return write_values(instance->folder, "tracing_on", &value) == 1
	               ? 0
	               : error__errno(err, "cannot write to %s/tracing_on", instance->folder);
}

void trace_instance__free(struct trace_instance *instance)
{
	struct error err;

	if (instance->folder && restore(instance, &err))
		pr_warning("%s. That is tried again in the background.", err.text);
	else
		watchdog__dismiss(&instance->watchdog);
	if (instance->lock_fd > 0)
		close(instance->lock_fd);
	vec_for_each(setting, &instance->settings) {
		string_vec__free(&setting->values);
		string_vec__free(&setting->before);
	}
	vec_free(&instance->settings);
	free(instance->folder);
}
