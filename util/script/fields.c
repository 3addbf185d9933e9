#include "util/script/fields.h"

#include "arch/arch.h"
#include "util/base/text.h"
#include "util/event/data-source.h"
#include "util/script/frame-text.h"
#include "util/script/rare-fields.h"

static void format_task(const struct script_line *line, s32 pid, s32 tid, struct outbuf *out)
{
	if (line->flags & FIELD_COMM) {
		const size_t start = out->size;

		outbuf__put_name(out, line->event->task->comm);
		if (line->flags & STYLE_NARROW)
			out->size = start + text_clip(outbuf__string(out) + start, out->size - start, 8);
		outbuf__pad(out, start, line->flags & STYLE_NARROW ? 8 : line->flags & STYLE_CHAIN ? 0 : 16);
		outbuf__putc(out, ' ');
	}
	if ((line->flags & FIELD_PID) && (line->flags & FIELD_TID)) {
		outbuf__printf(out, "%7d/%-7d ", pid, tid);
	} else if (line->flags & (FIELD_PID | FIELD_TID)) {
		outbuf__put_signed(out, line->flags & FIELD_PID ? pid : tid, 7);
		outbuf__putc(out, ' ');
	}
}

/* The text is the same for all of a thread's samples. */
static void put_task(struct script_line *line)
{
	const struct event *event = line->event;
	const struct sample *sample = line->sample;
	struct task_text *task = &line->tasks[(u32)sample->tid % CACHED_TASKS];

	if (unlikely(event->record->type != PERF_RECORD_SAMPLE)) {
		const bool has_ids = event->evsel->trailer_tid_offset;

		format_task(line, has_ids ? sample->pid : event->task->pid, has_ids ? sample->tid : event->task->tid,
		            line->out);
		return;
	}
	if (task->serial != event->task->serial || task->evsel != event->evsel || sample->pid != event->task->pid) {
		task->serial = sample->pid == event->task->pid ? event->task->serial : 0;
		task->evsel = event->evsel;
		task->text.size = 0;
		format_task(line, sample->pid, sample->tid, &task->text);
	}
	outbuf__put(line->out, task->text.data, task->text.size);
}

static void put_cpu(struct script_line *line)
{
	outbuf__putc(line->out, '[');
	if (line->sample->cpu < 0)
		outbuf__printf(line->out, "%03d", line->sample->cpu);
	else
		outbuf__put_unsigned(line->out, (u64)line->sample->cpu, 3, '0');
	outbuf__puts(line->out, "] ");
}

static void put_time(struct script_line *line)
{
	outbuf__put_time(line->out, line->sample->time, 5, line->flags & STYLE_NANOSECONDS);
	outbuf__puts(line->out, ": ");
}

static void put_period(struct script_line *line)
{
	outbuf__put_unsigned(line->out, line->sample->period, 10, ' ');
	outbuf__putc(line->out, ' ');
}

static void put_place(struct script_line *line)
{
	struct resolver *resolver = line->worker->resolver;
	const struct event *event = line->event;
	const u32 style = line->flags & FRAME_STYLES;
	const struct chain_entry sampled = { .ip = line->sample->ip, .cpumode = line->sample->cpumode };
	struct outbuf *out = line->out;
	struct frame *leaf;
	u32 offset;

	if (!(style & STYLE_CHAIN)) {
		if (style__goes_by_function(style) &&
		    (leaf = resolver__function(resolver, event->task, sampled, style & STYLE_INLINES, &offset)))
			put_function(resolver, leaf, sampled.ip, offset, style, out);
		else
			put_frame(resolver, resolver__sample_frame(resolver, event->task, line->sample), sampled.ip,
			          style, out);
		return;
	}

	struct stack_iterator each = stack_iterator__start(resolver, event->task, event->layout, line->sample,
	                                                   line->flags & FIELD_CUT ? STACK_MARKED : 0);

	outbuf__putc(out, '\n');
	if (style__goes_by_function(style) &&
	    (leaf = stack_iterator__take_function(&each, style & STYLE_INLINES, &offset)))
		put_function(resolver, leaf, each.address, offset, style, out);
	while (stack_iterator__next_frame(&each))
		put_frame(resolver, each.frame, each.address, style, out);
}

static void put_misc(struct script_line *line)
{
	static const char modes[PERF_RECORD_MISC_CPUMODE_MASK + 1][2] = { "", "K", "U", "H", "G", "g" };
	const struct record *record = line->event->record;
	struct outbuf *out = line->out;
	const u32 type = record->type;
	const char *detail = "";
	const size_t start = out->size;

	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) && (record->misc & PERF_RECORD_MISC_MMAP_DATA))
		detail = "M";
	else if (type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		detail = "E";
	else if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	         (record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		detail = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	outbuf__printf(out, "%s%s", modes[record__cpumode(record)], detail);
	outbuf__fill(out, ' ', 6 - (s64)(out->size - start));
}

bool evsel__is_page_fault(const struct evsel *evsel)
{
	return evsel__is_software(evsel, PERF_COUNT_SW_PAGE_FAULTS) ||
	       evsel__is_software(evsel, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       evsel__is_software(evsel, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct frame *frame_at(const struct script_line *line, u64 address)
{
	return resolver__any_frame(line->worker->resolver, line->event->task, address, line->sample->time);
}

static void put_data_address(struct script_line *line)
{
	outbuf__put_hex(line->out, line->sample->addr, 16, ' ');
	if (!evsel__is_page_fault(line->event->evsel) || !(line->flags & (FIELD_SYM | FIELD_DSO)))
		return;

	const struct frame *frame = frame_at(line, line->sample->addr);

	if (line->flags & FIELD_SYM) {
		outbuf__putc(line->out, ' ');
		put_symbol(frame->symbol, frame, line->flags, line->out);
	}
	if (line->flags & FIELD_DSO)
		put_dso(frame, line->flags, line->out);
}

static void put_data_source(struct script_line *line)
{
	struct outbuf *out = line->out;
	const size_t start = out->size;

	outbuf__put_hex(out, line->sample->data_src, 16, ' ');
	outbuf__putc(out, ' ');
	data_source__format(line->sample->data_src, out);
	line->data_src_width = MAX(line->data_src_width, out->size - start);
	outbuf__fill(out, ' ', (s64)(start + line->data_src_width - out->size));
}

void format_registers(const struct session *session, const struct sample_regs *regs, struct outbuf *out)
{
	const struct arch *arch = arch__find(session->header->arch);
	u64 value;

	for (unsigned int number = 0; number < 64; number++) {
		const char *name = arch__register_name(arch, number);

		if (sample_regs__get(regs, number, &value))
			outbuf__printf(out, "%5s:0x%" PRIx64 " ", name ? name : "unknown", value);
	}
}

static void put_registers(const struct session *session, const struct sample_regs *regs, struct outbuf *out)
{
	if (!regs->abi)
		return;
	outbuf__printf(out, " ABI:%" PRIu64 " ", regs->abi);
	format_registers(session, regs, out);
}

static void put_branch_end(const struct script_line *line, u64 address)
{
	const u32 fields = line->flags;
	const bool needs_frame = (fields & (FIELD_DSO | FIELD_BRSTACK)) != FIELD_BRSTACK;
	const struct frame *frame = needs_frame ? frame_at(line, address) : NULL;
	struct outbuf *out = line->out;

	if (frame && !(fields & FIELD_BRSTACK) && (fields & FIELD_BRSTACKSYM)) {
		put_symbol(frame->symbol, frame, FIELD_SYMOFF, out);
	} else {
		if (frame && frame->dso && !(fields & FIELD_BRSTACK))
			address = frame->offset -
			          (frame->dso->identity.kind == DSO_KERNEL ? frame->dso->identity.load_address : 0);
		outbuf__puts(out, "0x");
		outbuf__put_hex(out, address, 0, '0');
	}
	if (frame && (fields & FIELD_DSO))
		put_dso(frame, fields, out);
}

static const char *branch_type_name(const struct branch *branch)
{
	static const char *const names[16] = {
		[PERF_BR_COND] = "COND",         [PERF_BR_UNCOND] = "UNCOND",     [PERF_BR_IND] = "IND",
		[PERF_BR_CALL] = "CALL",         [PERF_BR_IND_CALL] = "IND_CALL", [PERF_BR_RET] = "RET",
		[PERF_BR_SYSCALL] = "SYSCALL",   [PERF_BR_SYSRET] = "SYSRET",     [PERF_BR_COND_CALL] = "COND_CALL",
		[PERF_BR_COND_RET] = "COND_RET", [PERF_BR_ERET] = "ERET",         [PERF_BR_IRQ] = "IRQ",
		[PERF_BR_SERROR] = "SERROR",     [PERF_BR_NO_TX] = "NO_TX",
	};

	return names[branch->type] ? names[branch->type] : "";
}

static void put_branches(struct script_line *line)
{
	static const char *const speculation[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
		                                   "SPEC_CORRECT_PATH" };
	const struct sample *sample = line->sample;
	const bool by_name = (line->flags & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
	struct outbuf *out = line->out;

	for (const struct branch *branch = sample->branches; branch && branch < sample->branches + sample->branch_count;
	     branch++) {
		const char flags[] = {
			'/', (char)(branch->mispredicted ? 'M' : branch->predicted ? 'P' : '-'),
			'/', branch->in_transaction ? 'X' : '-',
			'/', branch->aborted ? 'A' : '-',
			'/',
		};

		outbuf__fill(out, ' ', !by_name);
		put_branch_end(line, branch->from);
		outbuf__putc(out, '/');
		put_branch_end(line, branch->to);
		outbuf__put(out, flags, sizeof(flags));
		outbuf__put_unsigned(out, branch->cycles, 0, ' ');
		outbuf__putc(out, '/');
		outbuf__puts(out, branch_type_name(branch));
		outbuf__putc(out, '/');
		outbuf__puts(out, speculation[branch->speculation]);
		outbuf__putc(out, ' ');
	}
}

static void put_page_size(u64 size, struct outbuf *out)
{
	outbuf__putc(out, ' ');
	format_page_size(size, out);
}

static void put_cgroup(struct script_line *line)
{
	outbuf__put_name_between(line->out, " ",
	                         session__cgroup(line->worker->session, line->event, line->sample) ?: "unknown", "");
}

#define PUT(name, call)                                                                                                \
	static void name(struct script_line *line)                                                                     \
	{                                                                                                              \
		call;                                                                                                  \
	}

/* clang-format off */
PUT(put_narrow_cpu, outbuf__printf(line->out, "%3d ", line->sample->cpu))
PUT(put_event, outbuf__put(line->out, line->event_name->data, line->event_name->size))
PUT(put_trace, worker__format_trace(line->worker, line->event, line->sample, line->out))
PUT(put_weight, outbuf__put_unsigned(line->out, line->sample->weight, 16, ' '))
PUT(put_instruction_latency, outbuf__put_unsigned(line->out, line->sample->instruction_latency, 16, ' '))
PUT(put_retire_latency, outbuf__put_unsigned(line->out, line->sample->retire_latency, 16, ' '))
PUT(put_interrupt_registers, put_registers(line->worker->session, &line->sample->interrupt_regs, line->out))
PUT(put_user_registers, put_registers(line->worker->session, &line->sample->user_regs, line->out))
PUT(put_physical_address, outbuf__put_hex(line->out, line->sample->phys_addr, 16, ' '))
PUT(put_data_page_size, put_page_size(line->sample->data_page_size, line->out))
PUT(put_code_page_size, put_page_size(line->sample->code_page_size, line->out))

#define ALL (BIT(CLASS_COUNT) - 1)
#define SAMPLED (ALL & ~BIT(CLASS_TRACEPOINT))
#define RAW BIT(CLASS_RAW)

const struct script_field script_fields[MAX_FIELDS] = {
	{ "comm", put_task, 0, ALL, FIELD_COMM, .is_heading = true },
	{ "pid", put_task, PERF_SAMPLE_TID, 0, FIELD_PID, .is_heading = true },
	{ "tid", put_task, PERF_SAMPLE_TID, ALL, FIELD_TID, .is_heading = true },
	{ "cpu", put_cpu, PERF_SAMPLE_CPU, ALL, .is_heading = true },
	{ "misc", put_misc, .is_heading = true },
	{ "tod", put_time_of_day, PERF_SAMPLE_TIME, 0, FIELD_TOD, .is_heading = true },
	{ "time", put_time, PERF_SAMPLE_TIME, ALL, FIELD_TIME, .is_heading = true },
	{ "period", put_period, .classes = SAMPLED },
	{ "event", put_event, .classes = ALL },
	{ "trace", put_trace, .classes = BIT(CLASS_TRACEPOINT) },
	{ "addr", put_data_address, PERF_SAMPLE_ADDR, .classes = RAW },
	{ "data_src", put_data_source, PERF_SAMPLE_DATA_SRC, RAW, .flag = FIELD_DATA_SRC },
	{ "weight", put_weight, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, .classes = RAW },
	{ "ins_lat", put_instruction_latency, PERF_SAMPLE_WEIGHT_STRUCT, .classes = RAW },
	{ "retire_lat", put_retire_latency, PERF_SAMPLE_WEIGHT_STRUCT, .classes = RAW },
	{ "cgroup", put_cgroup, .needs = PERF_SAMPLE_CGROUP },
	{ "ip", put_place, PERF_SAMPLE_IP, SAMPLED, .flag = FIELD_IP },
	{ "sym", .classes = SAMPLED, .flag = FIELD_SYM },
	{ "symoff", .classes = SAMPLED, .flag = FIELD_SYMOFF },
	{ "dso", .classes = SAMPLED, .flag = FIELD_DSO },
	{ "dsoff", .flag = FIELD_DSOFF },
	{ "srcline", .flag = FIELD_SRCLINE },
	{ "cut", .flag = FIELD_CUT },
	{ "iregs", put_interrupt_registers, .needs = PERF_SAMPLE_REGS_INTR },
	{ "uregs", put_user_registers, .needs = PERF_SAMPLE_REGS_USER },
	{ "brstack", put_branches, PERF_SAMPLE_BRANCH_STACK, .flag = FIELD_BRSTACK },
	{ "brstacksym", put_branches, PERF_SAMPLE_BRANCH_STACK, .flag = FIELD_BRSTACKSYM },
	{ "brstackoff", put_branches, .needs = PERF_SAMPLE_BRANCH_STACK },
	{ "insnlen", put_instruction, PERF_SAMPLE_IP, .flag = FIELD_INSNLEN },
	{ "insn", put_instruction, PERF_SAMPLE_IP, .flag = FIELD_INSN },
	{ "disasm", put_instruction, PERF_SAMPLE_IP, .flag = FIELD_DISASM },
	{ "phys_addr", put_physical_address, PERF_SAMPLE_PHYS_ADDR, .classes = RAW },
	{ "data_page_size", put_data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE, .classes = RAW },
	{ "code_page_size", put_code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE, .classes = RAW },
	{ "srccode", put_source_code, PERF_SAMPLE_IP, .flag = FIELD_SRCCODE },
};
/* clang-format on */

put_field_fn *script_field__function(const struct script_field *field, u32 flags)
{
	if (field->put == put_time && (flags & (STYLE_RELATIVE_TIME | STYLE_DELTA_TIME)))
		return put_relative_time;
	if (field->put == put_place && (flags & STYLE_STOPS) && (flags & STYLE_CHAIN))
		return put_chain_to_stop;
	return field->put == put_cpu && (flags & STYLE_NARROW) ? put_narrow_cpu : field->put;
}
