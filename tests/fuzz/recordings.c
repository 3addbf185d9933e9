/* perf.data through whole commands, and its tracing data alone. */
#include <fcntl.h>
#include <stdio.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/checksum.h"
#include "util/tracepoint/tracepoints.h"
#include "util/tracepoint/tracing-data.h"

#define PIPE_CAPACITY MIB

/* The seeds' programs are in root/. The machine's own libraries and kernel would take most of the time. */
#define NAMES " --symfs root --kallsyms kallsyms"

struct thread_reading {
	const char *line;
	const char *needs; /* a text without which the command would only refuse the input */
};

static const struct thread_reading general_readings[] = {
	{ "report --stdio --jobs 1" NAMES, "" },
	{ "report --stdio --jobs 2 --group -n --show-total-period -g fractal,0,callee" NAMES, "" },
	{ "report --stdio --jobs 1 --no-children -H -s pid,time,dso,srcline,parent -g folded" NAMES, "" },
	{ "report --stdio --jobs 1 --mem-mode" NAMES, "" },
	{ "report --stdio --jobs 1 --latency --time 10%-90%" NAMES, "" },
	{ "report --stdio --jobs 1 --threads" NAMES, "" },
	{ "report --stdio --jobs 1 -v -s comm_nodigit,cgroup_id,symoff,dso,sym --ignore-callees ." NAMES, "" },
	{ "report --stdio --jobs 1 --branch-history" NAMES, "" },
	{ "report --stats", "" },
	{ "report --mmaps", "" },
	{ "report --header-only", "" },
	{ "report -D" NAMES, "" },
	{ "script --jobs 2 --header" NAMES, "" },
	{ "script --jobs 1 --ns --show-mmap-events --show-task-events --show-switch-events --show-lost-events "
	  "--show-namespace-events --show-cgroup-events --show-round-events -F +srcline,+misc" NAMES,
	  "" },
	{ "script --jobs 1 -F +addr,+data_src,+weight,+brstack,+brstacksym,+iregs,+uregs" NAMES, "" },
	{ "script --jobs 1 -I --deltatime --show-bpf-events --show-text-poke-events -F +insn,+srccode" NAMES, "" },
	{ "script report stackcollapse --jobs 1 --include-tid --tidy-java" NAMES, "" },
	{ "mem report --stdio --jobs 1 -F overhead,weight,op,cache,dtlb,dcacheline" NAMES, "" },
	{ "c2c report --stdio --jobs 2 -NN --show-all" NAMES, "" },
	{ "evlist -v", "" },
	{ "evlist -g", "" },
	{ "buildid-list --with-hits", "" },
	{ "inject -o injected.data", "" },
	{ "inject -B -o injected.data", "" },
	{ "inject -s -o injected.data", "" },
	{ "flame --jobs 1 -o flame.html" NAMES, "" },
	{ "data convert -f --jobs 1 --to-pprof exported" NAMES, "" },
	{ "data convert -f --jobs 1 --to-firefox exported" NAMES, "" },
	{ "data convert -f --jobs 1 --to-perfetto exported" NAMES, "" },
	{ "data convert -f --jobs 1 --all --to-ctf exported.ctf" NAMES, "" },
	{ "data convert -f --jobs 1 --to-json exported" NAMES, "" },
	{ 0 },
};

static const struct thread_reading analysis_readings[] = {
	{ "sched latency", "sched_switch" },
	{ "sched timehist -S -w -M -n -V --state --show-prio" NAMES, "sched_switch" },
	{ "sched timehist --idle-hist -S" NAMES, "sched_switch" },
	{ "sched map", "sched_switch" },
	{ "sched map --compact", "sched_switch" },
	{ "timechart -o chart.svg --topology" NAMES, "sched_switch" },
	{ "timechart -o chart.svg" NAMES, "sys_enter_read" },
	{ "kmem stat --slab --page --caller --alloc --kallsyms kallsyms", "kmalloc" },
	{ "kmem stat --page --live --caller --alloc --kallsyms kallsyms", "mm_page_alloc" },
	{ "kwork report -S --kallsyms kallsyms", "softirq_entry" },
	{ "kwork timehist -g --kallsyms kallsyms", "softirq_entry" },
	{ "sched stats report", "a domain" },
	{ "lock contention --kallsyms kallsyms", "contention_begin" },
	{ "lock contention -t --kallsyms kallsyms", "contention_begin" },
	{ "lock contention -l --kallsyms kallsyms", "contention_begin" },
	{ "lock report -c --kallsyms kallsyms", "contention_begin" },
	{ "lock info --kallsyms kallsyms", "contention_begin" },
	{ "lock contention --user --symfs root", "lock-wait" },
	{ "kvm stat report --stdio", "kvm_exit" },
	{ "kvm stat report --stdio --event mmio", "kvm_mmio" },
	{ "kvm stat report --stdio --event ioport", "kvm_pio" },
	{ "script report failed-syscalls-by-pid --jobs 1", "sys_exit" },
	{ "trace --symfs root", "sys_enter" },
	{ "trace -S --errno-summary -T --symfs root", "sys_enter" },
	{ "script --jobs 1" NAMES, "print fmt" },
	{ "report --stdio --jobs 1 -s trace" NAMES, "print fmt" },
	{ "report --stdio --jobs 1 -s trace_fields --weight common_pid" NAMES, "print fmt" },
	{ 0 },
};

static const struct thread_reading stat_readings[] = {
	{ "stat report", "" },
	{ "stat report -A", "" },
	{ "stat report --metric-only", "" },
	{ "stat report --per-core", "" },
	{ "stat report --per-die", "" },
	{ "stat report --per-socket", "" },
	{ "stat report --per-node", "" },
	{ "script" NAMES, "" },
	{ "report -D" NAMES, "" },
	{ 0 },
};

static int filled_pipe(const struct fuzz_input *input)
{
	int ends[2];

	require(!pipe2(ends, O_CLOEXEC) && !fcntl(ends[1], F_SETFL, O_NONBLOCK));
	fcntl(ends[1], F_SETPIPE_SZ, (int)MIN(input->size, PIPE_CAPACITY));
	require(write(ends[1], input->bytes, input->size) >= 0);
	close(ends[1]);
	return ends[0];
}

static void read_with(const struct thread_reading *reading, const struct fuzz_input *input, bool as_stream)
{
	auto_close const int fd = as_stream ? filled_pipe(input) : memory_file(input->bytes, input->size);
	auto_free char *line = as_stream ? xasprintf("%s -i -", reading->line)
	                                 : xasprintf("%s -i /proc/self/fd/%d", reading->line, fd);

	if (as_stream)
		dup2(fd, STDIN_FILENO);
	fprintf(stderr, "perf %s\n", line);
	run_command_line(line, NULL);
}

/* The input's checksum picks the command, so that any mutation tries another and a crash is still repeatable. */
static void read_recording(const struct thread_reading *readings, const struct fuzz_input *input, bool as_stream)
{
	VEC(const struct thread_reading *) fitting = { 0 };

	for (const struct thread_reading *reading = readings; reading->line; reading++) {
		if (memmem(input->bytes, input->size, reading->needs, strlen(reading->needs)))
			vec_push(&fitting, reading);
	}
	for (size_t i = 0; i < fitting.count; i++) {
		if (input->is_thorough || i == checksum__crc32(input->bytes, input->size) % fitting.count)
			read_with(fitting.items[i], input, as_stream);
	}
	vec_free(&fitting);
}

static void fuzz_file(const struct fuzz_input *input)
{
	read_recording(general_readings, input, false);
}

static void fuzz_pipe(const struct fuzz_input *input)
{
	read_recording(general_readings, input, true);
}

static void fuzz_analyses(const struct fuzz_input *input)
{
	read_recording(analysis_readings, input, false);
}

static void fuzz_stat(const struct fuzz_input *input)
{
	read_recording(stat_readings, input, false);
}

static void print_payload(const struct tracepoint *tracepoint, const u8 *bytes, size_t size)
{
	auto_free u8 *raw = xmemdup(bytes, size);
	const struct sample sample = { .raw = raw, .raw_size = (u32)size };
	struct outbuf out = { 0 };
	size_t count, length;
	const struct tracepoint_field *fields = tracepoint__fields(tracepoint, &count);

	tracepoint__format(tracepoint, raw, size, NULL, NULL, &out);
	require(!out.size || !memchr(out.data, '\033', out.size));
	for (size_t i = 0; i < count; i++) {
		const char *text = field__text(&fields[i], &sample, &length);

		outbuf__put_escaped(&out, text, length);
		outbuf__printf(&out, "%" PRIu64, field__number(&fields[i], &sample));
	}
	outbuf__free(&out);
}

/* A bare format gets a container, so that its length can change. */
static void contain(const struct fuzz_input *input, struct outbuf *out)
{
	static const char label[] = "name: ", strings[] = "0x1 : \"constant\"\n";
	struct tracing_data data = { .long_size = 8, .printk_formats = cursor__over(strings, strlen(strings), false) };

	if (input->size < strlen(label) || memcmp(input->bytes, label, strlen(label)) != 0) {
		outbuf__put(out, input->bytes, input->size);
		return;
	}
	vec_push(&data.formats, (struct event_format){ "system", cursor__over(input->bytes, input->size, false) });
	tracing_data__write(&data, out);
	vec_free(&data.formats);
}

/* The input's last bytes are also the payload. */
static void fuzz_tracing_data(const struct fuzz_input *input)
{
	static const u8 zeros[128];
	const size_t size = MIN(input->size, sizeof(zeros));
	struct error err;
	struct outbuf container = { 0 };

	contain(input, &container);

	struct tracepoints *tracepoints =
		tracepoints__new(cursor__over(container.data, container.size, false), NULL, &err);

	for (const u8 *at = input->bytes, *end = at + input->size; (at = memmem(at, (size_t)(end - at), "ID: ", 4));
	     at++) {
		auto_free char *digits = xstrndup((const char *)at + 4, MIN((size_t)(end - at) - 4, 8));
		const struct tracepoint *tracepoint = tracepoints__find(tracepoints, strtoull(digits, NULL, 0));

		if (!tracepoint)
			continue;
		print_payload(tracepoint, end - size, size);
		print_payload(tracepoint, end - size, size / 8);
		print_payload(tracepoint, zeros, sizeof(zeros));
	}
	tracepoints__delete(tracepoints);
	outbuf__free(&container);
}

const struct fuzz_target recording_targets[] = {
	{ "file", fuzz_file, true },
	{ "pipe", fuzz_pipe, true },
	{ "analyses", fuzz_analyses, true },
	{ "stat", fuzz_stat, true },
	{ "tracing-data", fuzz_tracing_data, false },
	{ 0 },
};
