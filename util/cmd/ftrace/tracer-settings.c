#include "util/cmd/ftrace/tracer-settings.h"

#include "util/base/text.h"
#include "util/capture/capture.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* The kernel writes events much faster than it can print them. */
#define USUAL_BUFFER (16 * MIB)

/* Each sets its file to 1, or to 0 where it starts with "no". One without a word stays as the table says. */
static const struct tracer_switch {
	const char *tracer; /* NULL for both */
	const char *word, *file;
	bool is_on;
} switches[] = {
	{ FUNCTION_TRACER, "call-graph", "options/func_stack_trace", false },
	{ NULL, "irq-info", "options/irq-info", false },
	{ GRAPH_TRACER, "nosleep-time", "options/sleep-time", true },
	{ GRAPH_TRACER, "noirqs", "options/funcgraph-irqs", true },
	{ GRAPH_TRACER, "verbose", "options/funcgraph-proc", false },
	{ GRAPH_TRACER, "verbose", "options/funcgraph-abstime", false },
	{ NULL, "verbose", "options/latency-format", false },
	{ GRAPH_TRACER, "tail", "options/funcgraph-tail", false },
	{ GRAPH_TRACER, "args", "options/funcgraph-args", false },
	{ GRAPH_TRACER, "retval", "options/funcgraph-retval", false },
	{ GRAPH_TRACER, "retval-hex", "options/funcgraph-retval-hex", false },
	{ GRAPH_TRACER, "retaddr", "options/funcgraph-retaddr", false },
	{ GRAPH_TRACER, NULL, "options/funcgraph-duration", true },
	{ NULL, NULL, "options/context-info", true },
	{ NULL, NULL, "options/function-trace", true },
	{ NULL, NULL, "options/raw", false },
	{ NULL, NULL, "options/hex", false },
	{ NULL, NULL, "options/bin", false },
};

static u64 switches_named(const char *word)
{
	u64 bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		bits |= switches[i].word && !strcmp(switches[i].word, word) ? BIT(i) : 0;
	return bits;
}

static bool parse_word(struct tracer_options *options, bool is_graph, char *text)
{
	const char *word = trim(strsep(&text, "="));
	const u64 for_functions = switches_named("call-graph") | switches_named("irq-info");
	u64 bits = switches_named(word) & (is_graph ? ~for_functions : for_functions);
	int number = 1;

	if (text && (!parse_int(text, &number) || number < 0))
		return false;
	if (is_graph && text && !strcmp(word, "depth"))
		options->depth = number;
	else if (is_graph && text && !strcmp(word, "thresh"))
		options->threshold_us = number;
	else if (!bits)
		return false;
	if (number && bits == switches_named("retval-hex"))
		bits |= switches_named("retval");
	options->switches = number ? options->switches | bits : options->switches & ~bits;
	return true;
}

int tracer_options__parse(struct tracer_options *options, const char *tracer, const char *words, struct error *err)
{
	const bool is_graph = !strcmp(tracer, GRAPH_TRACER);
	auto_strings string_vec list = { 0 };

	split_list(&list, words, ",");
	vec_for_each(word, &list) {
		auto_free char *copy = xstrdup(*word);

		if (!parse_word(options, is_graph, copy))
			return error__set(
				err, "'%s' is not an option of the %s tracer. It has %s.", *word, tracer,
				is_graph ? "nosleep-time, noirqs, verbose, tail, args, retval, retval-hex, retaddr, "
					   "thresh=N and depth=N"
					 : "call-graph and irq-info");
	}
	return 0;
}

void tracer_options__free(struct tracer_options *options)
{
	string_vec__free(&options->functions);
	string_vec__free(&options->skipped_functions);
	string_vec__free(&options->graphs);
	string_vec__free(&options->skipped_graphs);
}

static void want_number(struct trace_instance *instance, const char *file, const char *option, u64 number)
{
	auto_free char *text = xasprintf("%" PRIu64, number);

	trace_instance__want(instance, file, number ? option : NULL, text);
}

static int want_names(struct trace_instance *instance, const char *file, const char *option, const string_vec *lists,
                      struct error *err)
{
	struct tracer_setting *setting = trace_instance__want(instance, file, lists->count ? option : NULL, NULL);

	vec_for_each(list, lists)
		split_list(&setting->values, *list, ", \t\n");

	/* The file takes commands too, such as "schedule:traceoff", which would outlast the run. */
	vec_for_each(name, &setting->values) {
		if (strchr(*name, ':') && !starts_with(strchr(*name, ':'), ":mod:"))
			return error__set(err, "%s takes a function, a glob or GLOB:mod:MODULE, not '%s'.", option,
			                  *name);
	}
	return lists->count && !setting->values.count ? error__set(err, "%s needs a function.", option) : 0;
}

/* As the kernel prints it: 32 bits to a group. */
static void want_cpus(struct trace_instance *instance, const struct target *target)
{
	auto_outbuf struct outbuf mask = { 0 };

	for (int group = *vec_last(&target->cpus) / 32; group >= 0; group--) {
		u32 bits = 0;

		vec_for_each(cpu, &target->cpus)
			bits |= *cpu / 32 == group ? 1U << *cpu % 32 : 0;
		outbuf__printf(&mask, "%x%s", bits, group ? "," : "");
	}
	trace_instance__want(instance, "tracing_cpumask", NULL, outbuf__string(&mask));
}

static int want_tasks(struct trace_instance *instance, const struct target *target, struct error *err)
{
	const bool is_everything = target->kind == TARGET_CPUS, has_true_ids = procfs__in_initial_pid_namespace();
	string_vec *traced = &trace_instance__want(instance, "set_ftrace_pid", NULL, NULL)->values;
	auto_vec int_vec tids = { 0 };

	if (!is_everything && !has_true_ids)
		return error__set(err,
		                  "the kernel's tracer does not know the process ids of this pid namespace. Run perf "
		                  "outside the container.");
	if (!is_everything)
		target__threads(target, &tids);
	if (!is_everything && !tids.count)
		return error__set(err, "the process has exited.");
	vec_for_each(tid, &tids)
		vec_push(traced, xasprintf("%d", *tid));

	/* Reading the trace would add to it without end. */
	string_vec *skipped = &trace_instance__want(instance, "set_ftrace_notrace_pid", NULL, NULL)->values;

	if (is_everything && has_true_ids)
		vec_push(skipped, xasprintf("%d", getpid()));
	return 0;
}

int trace_instance__want_options(struct trace_instance *instance, const struct tracer_options *options,
                                 const char *tracer, const struct target *target, struct error *err)
{
	const u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);
	const u64 size = options->buffer_size ?: affordable_ring(USUAL_BUFFER, target->online.count, memory);

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		const struct tracer_switch *each = &switches[i];
		const bool is_given = options->switches & BIT(i), fits = !each->tracer || !strcmp(each->tracer, tracer);

		if (is_given && !fits)
			return error__set(err, "%s is an option of the %s tracer. Add -t %s, or leave it out.",
			                  each->word, each->tracer, each->tracer);
		if (fits)
			trace_instance__want(instance, each->file, is_given ? each->word : NULL,
			                     each->is_on != is_given ? "1" : "0");
	}
	want_number(instance, "buffer_size_kb", options->buffer_size ? "--buffer-size" : NULL,
	            ALIGN_UP(size, KIB) / KIB);
	want_number(instance, "options/function-fork", "--inherit", options->inherit);
	want_cpus(instance, target);
	if (want_tasks(instance, target, err) ||
	    want_names(instance, "set_ftrace_filter", "-T", &options->functions, err) ||
	    want_names(instance, "set_ftrace_notrace", "-N", &options->skipped_functions, err))
		return -1;
	if (strcmp(tracer, GRAPH_TRACER) != 0)
		return options->depth || options->threshold_us || options->graphs.count || options->skipped_graphs.count
		               ? error__set(err, "-G, -g, depth and thresh are for the " GRAPH_TRACER
		                                 " tracer. Add -t " GRAPH_TRACER ", or leave them out.")
		               : 0;
	want_number(instance, "max_graph_depth", "depth", (u64)options->depth);
	want_number(instance, "tracing_thresh", "thresh", (u64)options->threshold_us);
	return want_names(instance, "set_graph_function", "-G", &options->graphs, err)
	               ?: want_names(instance, "set_graph_notrace", "-g", &options->skipped_graphs, err);
}
