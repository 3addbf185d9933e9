#include <ctype.h>

#include "util/base/text.h"
#include "util/dwarf/cfi-entries.h"
#include "util/event/data-source.h"
#include "util/profile/blockers.h"
#include "util/profile/memory-keys.h"

#define SUM(name, expression)                                                                                          \
	static u64 name(const struct row_sums *sums)                                                                   \
	{                                                                                                              \
		return expression;                                                                                     \
	}
#define VALUE(name, expression)                                                                                        \
	static u64 name(const struct sample_source *source, UNUSED enum key_id key)                                    \
	{                                                                                                              \
		return expression;                                                                                     \
	}

/* The text that `format` makes of `origin`, which is made only once. */
static u64 text_of(const struct sample_source *source, enum key_id key, u64 origin,
                   void (*format)(u64 origin, struct outbuf *out))
{
	struct collector *collector = source->collector;
	union hashmap_value *text = hashmap__slot(&collector->texts, key, origin);

	if (!text->number) {
		collector->scratch.size = 0;
		format(origin, &collector->scratch);
		text->number = collector__intern_scratch(collector);
	}
	return text->number;
}

static void format_string(u64 string, struct outbuf *out)
{
	outbuf__puts(out, (const char *)(uintptr_t)string);
}

static u64 constant_text(const struct sample_source *source, enum key_id key, const char *text)
{
	return text_of(source, key, (uintptr_t)text, format_string);
}

static void format_code_symbol(u64 origin, struct outbuf *out)
{
	const struct frame *frame = (const struct frame *)(uintptr_t)origin;
	const u32 inside = frame->symbol ? 0 : dso__unnamed_offset(frame->dso, frame->offset, false);

	outbuf__printf(out, "[%c] ", cpumode_level(frame->cpumode));
	location__format_symbol(&(struct location){ .symbol = frame->symbol, .offset = frame->offset - inside }, out);
}

static void format_data_symbol(u64 origin, struct outbuf *out)
{
	const struct frame *frame = (const struct frame *)(uintptr_t)origin;

	format_code_symbol(origin, out);
	if (frame->symbol)
		outbuf__printf(out, "+0x%x", frame->symbol_offset);
}

static void format_place(const struct location *location, struct outbuf *out)
{
	outbuf__printf(out, "[%c] ", cpumode_level(location->cpumode));
	if (!location->symbol) {
		format_bare_address(location->offset, out);
		return;
	}
	location__format_symbol(location, out);
	if (!(location->symbol->flags & SYMBOL_INLINED))
		outbuf__printf(out, "+0x%x", location->symbol_offset);
}

static struct location location_of(u64 origin)
{
	const struct frame *frame = (const struct frame *)(uintptr_t)origin;

	return (struct location){ .dso = frame->dso,
		                  .symbol = frame->symbol,
		                  .offset = frame->offset,
		                  .symbol_offset = frame->symbol_offset,
		                  .cpumode = frame->cpumode };
}

static void format_frame_place(u64 origin, struct outbuf *out)
{
	const struct location location = location_of(origin);

	format_place(&location, out);
}

static void format_frame_line(u64 origin, struct outbuf *out)
{
	struct source_frame functions[MAX_SOURCE_FRAMES];
	struct location location = location_of(origin);

	frame__read_source((const struct frame *)(uintptr_t)origin, true, functions);
	location.file = functions[0].file;
	location.line = functions[0].line;
	location__format_line(&location, out);
}

static void format_without_digits(u64 origin, struct outbuf *out)
{
	for (const char *at = (const char *)(uintptr_t)origin; *at; at++) {
		if (!isdigit((u8)*at))
			outbuf__putc(out, *at);
		else if (!isdigit((u8)at[1]))
			outbuf__puts(out, "<N>");
	}
}

static void format_dso(u64 origin, struct outbuf *out)
{
	outbuf__puts(out,
	             location__dso_name(&(struct location){ .dso = ((const struct frame *)(uintptr_t)origin)->dso }));
}

static u64 frame_at(const struct sample_source *source, u64 address)
{
	return (uintptr_t)resolver__any_frame(source->worker->resolver, source->event->task, address,
	                                      source->sample->time);
}

static void format_pmu(u64 origin, struct outbuf *out)
{
	const struct evsel *evsel = (const struct evsel *)(uintptr_t)origin;
	const u32 type = evsel->attr.type;
	const size_t length = strcspn(evsel->name, "/");

	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT)
		outbuf__puts(out, type == PERF_TYPE_SOFTWARE     ? "software"
		                  : type == PERF_TYPE_TRACEPOINT ? "tracepoint"
		                                                 : "breakpoint");
	else
		outbuf__printf(out, "%.*s", (int)length, evsel->name[length] ? evsel->name : "cpu");
}

static u64 task_id(const struct sample_source *source, enum key_id key)
{
	const struct task_view *task = source->event->task;
	const bool is_leader = key != KEY_TGID || task->pid == task->tid;

	/* Only some of a thread's samples come here, and their times order no names but its own. */
	const struct thread_name name = { is_leader ? source->sample->time : 0, is_leader, source->comm };
	const u32 id = (u32)(key == KEY_TGID ? task->pid : task->tid);

	aggregate__name_thread(&source->collector->aggregate, key, id, &name);
	return id;
}

static u64 trace(const struct sample_source *source, enum key_id key)
{
	struct outbuf *text = &source->collector->scratch;

	text->size = 0;
	worker__format_trace(source->worker, source->event, source->sample, text);
	return text->size ? collector__intern_scratch(source->collector) : constant_text(source, key, "N/A");
}

static void format_task(const struct profile *profile, enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__put_signed(out, (s32)value, 7);
	outbuf__putc(out, ':');
	outbuf__put_name(out, profile__thread_name(profile, key, value));
}

static void format_number(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__put_unsigned(out, value, 0, ' ');
}

static void format_cycles(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__printf(out, value ? "%" PRIu64 : "-", value);
}

static void format_cpu(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__printf(out, "%.3d", (int)value);
}

static void format_time(const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__put_time(out, value, 0, profile->options.nanoseconds || profile->options.time_quantum % NSEC_PER_USEC);
}

static void format_address(UNUSED const struct profile *profile, UNUSED enum key_id key, u64 value, struct outbuf *out)
{
	outbuf__printf(out, "0x%" PRIx64, value);
}

static void format_symbol_size(const struct location *location, struct outbuf *out)
{
	const struct symbol *function = location__function(location);

	if (function && !(function->flags & SYMBOL_INLINED))
		outbuf__put_unsigned(out, function->size, 0, ' ');
	else
		outbuf__puts(out, "unknown");
}

static void format_source_file(const struct location *location, struct outbuf *out)
{
	outbuf__puts(out, location->file ? dso__source_name(location->dso, location->file) : "[unknown]");
}

/* clang-format off */
SUM(children, sums->children)
SUM(overhead, sums->overhead)
SUM(in_kernel, sums->kernel)
SUM(in_user_code, sums->self.period - sums->kernel)
SUM(samples, sums->self.count)
SUM(period, sums->self.period)
VALUE(comm, (uintptr_t)source->comm)
VALUE(comm_pattern, text_of(source, key, (uintptr_t)source->comm, format_without_digits))
VALUE(cgroup, constant_text(source, key, session__cgroup(source->worker->session, source->event, source->sample) ?: (source->sample->cgroup ? "unknown" : "N/A")))
VALUE(cgroup_namespace, constant_text(source, key, session__cgroup_namespace(source->worker->session, source->event) ?: "0/0x0"))
VALUE(socket_number, (u64)(s64)sample_source__socket(source))
VALUE(sampled_address, source->sample->ip)
VALUE(wait_kind, constant_text(source, key, wait_kind_names[source->wait]))
VALUE(host, (uintptr_t)source->collector->host)
VALUE(cpu, (u64)(s64)source->sample->cpu)
VALUE(pmu, text_of(source, key, (uintptr_t)source->event->evsel, format_pmu))
VALUE(time_step, source->sample->time - source->sample->time % source->collector->profile->options.time_quantum)
VALUE(parent, constant_text(source, key, source->parent ?: "[other]"))
VALUE(parallelism, sample_source__parallelism(source))
VALUE(data_line, text_of(source, key, frame_at(source, source->sample->addr & -header__cache_line_size(source->worker->session->header)), format_frame_place))
VALUE(code_place, text_of(source, key, (uintptr_t)resolver__sample_frame(source->worker->resolver, source->event->task, source->sample), format_frame_place))
VALUE(memory_level, text_of(source, key, source->sample->data_src, data_source__format_level))
VALUE(snoop, text_of(source, key, source->sample->data_src, data_source__format_snoop))
VALUE(tlb, text_of(source, key, source->sample->data_src, data_source__format_tlb))
VALUE(locked, text_of(source, key, source->sample->data_src, data_source__format_lock))
VALUE(blocked, text_of(source, key, source->sample->data_src, data_source__format_blocked))
VALUE(data_symbol, text_of(source, key, frame_at(source, source->sample->addr), format_data_symbol))
VALUE(data_dso, text_of(source, key, frame_at(source, source->sample->addr), format_dso))
VALUE(dso_from, text_of(source, key, frame_at(source, source->branch->from), format_dso))
VALUE(dso_to, text_of(source, key, frame_at(source, source->branch->to), format_dso))
VALUE(symbol_from, text_of(source, key, frame_at(source, source->branch->from), format_code_symbol))
VALUE(symbol_to, text_of(source, key, frame_at(source, source->branch->to), format_code_symbol))
VALUE(address_from, text_of(source, key, frame_at(source, source->branch->from), format_frame_place))
VALUE(address_to, text_of(source, key, frame_at(source, source->branch->to), format_frame_place))
VALUE(line_from, text_of(source, key, frame_at(source, source->branch->from), format_frame_line))
VALUE(line_to, text_of(source, key, frame_at(source, source->branch->to), format_frame_line))
VALUE(mispredicted, constant_text(source, key, source->branch->predicted ? "N" : source->branch->mispredicted ? "Y" : "N/A"))
VALUE(aborted, constant_text(source, key, source->branch->aborted ? "A" : "."))
VALUE(in_transaction, constant_text(source, key, source->branch->in_transaction ? "T" : "."))
VALUE(cycles, source->branch->cycles)

#define NEEDS(bits, option) .needs = (bits), .how_to_record = (option)
#define WEIGHT NEEDS(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W"), .format = format_number
#define ADDRESS NEEDS(PERF_SAMPLE_ADDR, "-d")
#define SOURCE NEEDS(PERF_SAMPLE_DATA_SRC, "-d")
#define BRANCHES NEEDS(PERF_SAMPLE_BRANCH_STACK, "-b")

const struct key keys[MAX_KEYS] = {
	[KEY_CHILDREN] = { "overhead_children", "children", "Children", .sum = children },
	[KEY_OVERHEAD] = { "overhead", "self", "Overhead", .sum = overhead },
	[KEY_LATENCY] = { "latency", NULL, "Latency", .sum = period },
	[KEY_OVERHEAD_SYS] = { "overhead_sys", NULL, "sys", .sum = in_kernel },
	[KEY_OVERHEAD_US] = { "overhead_us", NULL, "usr", .sum = in_user_code },
	[KEY_SAMPLES] = { "samples", "sample", "Samples", .sum = samples, .is_count = true },
	[KEY_PERIOD] = { "period", NULL, "Period", .sum = period, .is_count = true },
	[KEY_DSO] = { "dso", .title = "Shared Object" },
	[KEY_SYMBOL] = { "symbol", "sym", "Symbol", .is_function = true },
	[KEY_SRCLINE] = { "srcline", NULL, "Source:Line", .place = location__format_line, .needs_lines = true },
	[KEY_COMM] = { "comm", NULL, "Command", .value = comm, .follows_thread = true },
	[KEY_PID] = { "pid", NULL, "    Pid:Command", .value = task_id, .format = format_task, .follows_thread = true },
	[KEY_TID] = { "tid", NULL, "    Tid:Command", .value = task_id, .format = format_task, .follows_thread = true },
	[KEY_TGID] = { "tgid", NULL, "   Tgid:Command", .value = task_id, .format = format_task, .follows_thread = true },
	[KEY_HOST] = { "host", NULL, "Host", .value = host, .follows_thread = true },
	[KEY_PMU] = { "pmu", NULL, "PMU", .value = pmu, .follows_thread = true },
	[KEY_TIME] = { "time", NULL, "Time", .value = time_step, .format = format_time, NEEDS(PERF_SAMPLE_TIME, "-T") },
	[KEY_PARENT] = { "parent", NULL, "Parent symbol", .value = parent,
	                 NEEDS(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER, "-g") },
	[KEY_PARALLELISM] = { "parallelism", NULL, "Parallelism", .value = parallelism, .format = format_number },
	[KEY_SYMBOL_FROM] = { "symbol_from", "sym_from", "Source Symbol", .value = symbol_from, .is_function = true, BRANCHES },
	[KEY_LATENCY_CHILDREN] = { "latency_children", NULL, "Latency", .sum = children },
	[KEY_WAIT] = { "wait", NULL, "Wait", .value = wait_kind },
	[KEY_TRACE] = { "trace", NULL, "Trace output", .value = trace, NEEDS(PERF_SAMPLE_RAW, "a tracepoint") },
	[KEY_SYMOFF] = { "symoff", NULL, "Symbol Offset", .place = format_place, .is_function = true, .needs_addresses = true },

	{ "symbol_size", NULL, "Symbol size", .place = format_symbol_size, .has_numbers = true },
	{ "addr", NULL, "Address", .value = sampled_address, .format = format_address },
	{ "comm_nodigit", NULL, "CommandNoDigit", .value = comm_pattern, .follows_thread = true },
	{ "cgroup", NULL, "Cgroup", .value = cgroup, NEEDS(PERF_SAMPLE_CGROUP, "--all-cgroups") },
	{ "cgroup_id", NULL, "cgroup id (dev/inode)", .value = cgroup_namespace },
	{ "socket", NULL, "Socket", .value = socket_number, .format = format_cpu, NEEDS(PERF_SAMPLE_CPU, "--sample-cpu") },
	{ "srcfile", NULL, "Source File", .place = format_source_file, .needs_lines = true },
	{ "cpu", NULL, "CPU", .value = cpu, .format = format_cpu },
	{ "local_weight", NULL, "Local Weight", .value = weight_of_sample, WEIGHT },
	{ "mem", NULL, "Memory access", .value = memory_level, SOURCE },
	{ "symbol_daddr", NULL, "Data Symbol", .value = data_symbol, ADDRESS },
	{ "dso_daddr", NULL, "Data Object", .value = data_dso, ADDRESS },
	{ "snoop", NULL, "Snoop", .value = snoop, SOURCE },
	{ "tlb", NULL, "TLB access", .value = tlb, SOURCE },
	{ "locked", NULL, "Locked", .value = locked, SOURCE },
	{ "blocked", NULL, "Blocked", .value = blocked, SOURCE },
	{ "local_ins_lat", NULL, "Local INSTR Latency", .value = instruction_latency_of_sample, WEIGHT },
	{ "local_retire_lat", "local_p_stage_cyc", "Local Retire Latency", .value = retire_latency_of_sample, WEIGHT },
	{ "dcacheline", NULL, "Data Cacheline", .value = data_line, ADDRESS },
	{ "symbol_iaddr", NULL, "Code Symbol", .value = code_place, .is_function = true },
	MEMORY_KEYS,
	{ "dso_from", NULL, "Source Shared Object", .value = dso_from, BRANCHES },
	{ "dso_to", NULL, "Target Shared Object", .value = dso_to, BRANCHES },
	{ "symbol_to", "sym_to", "Target Symbol", .value = symbol_to, .is_function = true, BRANCHES },
	{ "addr_from", NULL, "Source Address", .value = address_from, .is_function = true, BRANCHES },
	{ "addr_to", NULL, "Target Address", .value = address_to, .is_function = true, BRANCHES },
	{ "srcline_from", NULL, "From Source:Line", .value = line_from, BRANCHES },
	{ "srcline_to", NULL, "To Source:Line", .value = line_to, BRANCHES },
	{ "mispredict", NULL, "Branch Mispredicted", .value = mispredicted, BRANCHES },
	{ "abort", NULL, "Transaction abort", .value = aborted, BRANCHES },
	{ "in_tx", NULL, "Branch in transaction", .value = in_transaction, BRANCHES },
	{ "cycles", NULL, "Basic Block Cycles", .value = cycles, .format = format_cycles, BRANCHES },

	[KEY_FIRST_FIELD ... MAX_KEYS - 1] = { .value = field_key_value, .has_numbers = true },
};
/* clang-format on */
