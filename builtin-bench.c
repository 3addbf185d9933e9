#include "bench/bench.h"
#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/completion.h"
#include "util/cli/ignored-options.h"

#define EVERY "all"

static const struct benchmark *const benchmarks[] = {
	&sched_messaging_benchmark, &sched_pipe_benchmark, &syscall_basic_benchmark, &mem_memcpy_benchmark,
	&mem_memset_benchmark,      &futex_hash_benchmark, &futex_wake_benchmark,    &epoll_wait_benchmark,
};

static int choose_format(void *target, const char *value, struct error *err)
{
	struct bench_settings *settings = target;

	settings->simple = !strcmp(value, "simple");
	if (!settings->simple && strcmp(value, "default") != 0)
		return error__set(err, "'%s' is not a format. Choose default or simple.", value);
	return 0;
}

#define OPTION_STRUCT struct bench_settings
static const struct option bench_options[] = {
	OPT_CALLBACK('f', "format", REQUIRED, choose_format, "default|simple", "simple prints only the main figure"),
	OPT_INT('r', "repeat", repeat, 1, "n", "run each benchmark this many times"),
	OPT_END,
};

static bool selects(const char *word, const char *name)
{
	return !word || !strcmp(word, EVERY) || !strcmp(word, name);
}

static bool is_selected(const struct benchmark *benchmark, const char *collection, const char *name)
{
	return selects(collection, benchmark->collection) && selects(name, benchmark->name);
}

/* The nearest way for one of upstream's other benchmarks, or NULL. */
static const char *lacking_benchmark(const char *collection, const char *name)
{
	static const struct {
		const char *collection, *names, *nearest; /* without names, the whole collection */
	} lacking[] = {
		{ "sched", " seccomp-notify ", "'perf bench sched pipe' times the switches between two tasks." },
		{ "syscall", " getpgid fork execve ",
		  "Run 'perf bench syscall basic', or time a program's start with 'perf stat -r 100 true'." },
		{ "mem", " find_bit mmap ", "'perf bench mem memset' measures writing to memory." },
		{ "futex", " wake-parallel requeue lock-pi ",
		  "Run 'perf bench futex wake' or 'perf bench futex hash'." },
		{ "epoll", " ctl ", "Run 'perf bench epoll wait'." },
		{ "numa", NULL, "Run 'perf bench mem memcpy' under numactl." },
		{ "internals", NULL, "It times upstream's own code; time a command of this perf with 'perf stat'." },
		{ "breakpoint", NULL, "Time a program with and without one, as in 'perf stat -e mem:SYMBOL:w'." },
		{ "uprobe", NULL,
		  "'perf ftrace latency -n -x FILE -T FUNCTION' on a short function shows a probe's cost." },
	};
	auto_free char *word = xasprintf(" %s ", name ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (!strcmp(collection, lacking[i].collection) && (!lacking[i].names || strstr(lacking[i].names, word)))
			return lacking[i].nearest;
	}
	return NULL;
}

static int check_names(const char *collection, const char *name, struct error *err)
{
	auto_free char *typed = xasprintf("%s%s%s", collection, name ? " " : "", name ?: "");
	struct suggestion suggestion = { .typed = typed };

	for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++) {
		if (is_selected(benchmarks[i], collection, name))
			return 0;
		suggestion__consider(&suggestion, benchmarks[i]->collection);
		suggestion__consider(&suggestion, after_prefix(benchmarks[i]->command.name, "bench "));
	}
	error__format(err, 0, "there is no benchmark '%s'; 'perf bench' lists them.", typed);
	suggestion__append_to(&suggestion, err);
	return -1;
}

static int list_benchmarks(const char *collection)
{
	struct outbuf out = { 0 };

	outbuf__puts(&out, "\n Benchmarks ('" EVERY "' in place of a word runs each):\n");
	for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++) {
		if (selects(collection, benchmarks[i]->collection))
			outbuf__printf(&out, "    %-17s %s\n", after_prefix(benchmarks[i]->command.name, "bench "),
			               benchmarks[i]->command.summary);
	}
	outbuf__putc(&out, '\n');
	return command__print(&out);
}

static int run_benchmark(const struct benchmark *benchmark, const struct bench_settings *settings, struct cli *cli,
                         int argc, char **argv)
{
	auto_free void *options = xmemdup(benchmark->defaults, benchmark->options_size);
	const int runs = benchmark->repeats_itself ? 1 : MAX(settings->repeat, 1);
	auto_outbuf struct outbuf out = { 0 };
	struct error err;

	if (command__parse(&benchmark->command, cli, options, argc, argv) < 0)
		return EXIT_USAGE;
	if (!settings->simple)
		outbuf__printf(&out, "# Running '%s/%s' benchmark:\n", benchmark->collection, benchmark->name);
	for (int i = 0; i < runs; i++) {
		if (outbuf__flush(&out, STDOUT_FILENO, &err) || benchmark->run(options, settings, &out, &err))
			return command__fail(&err);
	}
	return command__print(&out);
}

static int run_bench(struct cli *cli, int argc, char **argv)
{
	struct bench_settings settings = { 0 };
	struct error err;
	int status = 0;

	argc = command__parse(&bench_command, cli, &settings, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;

	const char *collection = argv[0], *name = argc > 1 ? argv[1] : NULL;
	const bool runs_many = collection && (!strcmp(collection, EVERY) || (name && !strcmp(name, EVERY)));
	const int words = MIN(argc, 2);

	if (collection && lacking_benchmark(collection, name)) {
		pr_error("this perf lacks the benchmark '%s%s%s'. %s", collection, name ? " " : "", name ?: "",
		         lacking_benchmark(collection, name));
		return EXIT_USAGE;
	}
	if (collection && check_names(collection, name, &err))
		return command__usage_error(&bench_command, "%s", err.text);
	warn_about_ignored(cli,
	                   { !name && !runs_many, "--format --repeat", "on the list of benchmarks. Name one to run." });
	if (!name && !runs_many)
		return list_benchmarks(collection);
	if (runs_many && argc > words)
		return command__usage_error(&bench_command, "'" EVERY "' takes no options. Name one benchmark.");
	for (size_t i = 0; i < ARRAY_SIZE(benchmarks) && !status; i++) {
		if (is_selected(benchmarks[i], collection, name))
			status = run_benchmark(benchmarks[i], &settings, cli, argc - words, argv + words);
	}
	return status;
}

/* No subcommands, because a benchmark's -f and -r mean other things than those before its name. */
static void offer_benchmarks(struct completion *completion)
{
	const char *const *typed = completion->operands.items;
	const size_t count = completion->operands.count;

	if (count < 2)
		completion__offer(completion, EVERY, "");
	for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++) {
		const struct benchmark *each = benchmarks[i];

		if (!count && (!i || strcmp(each->collection, benchmarks[i - 1]->collection) != 0))
			completion__offer(completion, each->collection, "");
		else if (count == 1 && !strcmp(typed[0], each->collection))
			completion__offer(completion, each->name, each->command.summary);
		else if (count > 1 && is_selected(each, typed[0], typed[1]))
			completion__offer_options(completion, each->command.options);
	}
}

const struct command bench_command = {
	.name = "bench",
	.summary = "Run a benchmark of the kernel or of memory",
	.usage = "bench [<options>] [<collection> [<benchmark> [<benchmark's options>]]]",
	.options = bench_options,
	.runs_workload = true,
	.max_operands = -1,
	.offer_operands = offer_benchmarks,
	.run = run_bench,
};
