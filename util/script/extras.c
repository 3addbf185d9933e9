#include "util/script/extras.h"

#include "arch/arch.h"
#include "util/event/data-source.h"
#include "util/script/frame-text.h"

void put_misc_flags(const struct record *record, struct outbuf *out)
{
	static const char modes[PERF_RECORD_MISC_CPUMODE_MASK + 1][2] = { "", "K", "U", "H", "G", "g" };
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

static void put_data_address(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields)
{
	outbuf__put_hex(worker->out, sample->addr, 16, ' ');
	if (!evsel__is_page_fault(event->evsel) || !(fields & (FIELD_SYM | FIELD_DSO)))
		return;

	const struct frame *frame = resolver__any_frame(worker->resolver, event->task, sample->addr, sample->time);

	if (fields & FIELD_SYM) {
		outbuf__putc(worker->out, ' ');
		put_symbol(frame->symbol, frame, fields, worker->out);
	}
	if (fields & FIELD_DSO)
		put_dso(frame, fields, worker->out);
}

void put_fields_before_ip(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields,
                          size_t *data_src_width)
{
	struct outbuf *out = worker->out;

	if (fields & FIELD_ADDR)
		put_data_address(worker, event, sample, fields);
	if (fields & FIELD_DATA_SRC) {
		const size_t start = out->size;

		outbuf__put_hex(out, sample->data_src, 16, ' ');
		outbuf__putc(out, ' ');
		data_source__format(sample->data_src, out);
		*data_src_width = MAX(*data_src_width, out->size - start);
		outbuf__fill(out, ' ', (s64)(start + *data_src_width - out->size));
	}
	if (fields & FIELD_WEIGHT)
		outbuf__put_unsigned(out, sample->weight, 16, ' ');
	if (fields & FIELD_INS_LAT)
		outbuf__put_unsigned(out, sample->instruction_latency, 16, ' ');
	if (fields & FIELD_RETIRE_LAT)
		outbuf__put_unsigned(out, sample->retire_latency, 16, ' ');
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

static void put_branch_end(struct worker *worker, const struct event *event, const struct sample *sample, u64 address,
                           u32 fields)
{
	const bool needs_frame = (fields & (FIELD_DSO | FIELD_BRSTACK)) != FIELD_BRSTACK;
	const struct frame *frame =
		needs_frame ? resolver__any_frame(worker->resolver, event->task, address, sample->time) : NULL;
	struct outbuf *out = worker->out;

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

static void put_branches(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields)
{
	static const char *const speculation[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
		                                   "SPEC_CORRECT_PATH" };
	const bool by_name = (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
	struct outbuf *out = worker->out;

	for (const struct branch *branch = sample->branches; branch && branch < sample->branches + sample->branch_count;
	     branch++) {
		const char flags[] = {
			'/', (char)(branch->mispredicted ? 'M' : branch->predicted ? 'P' : '-'),
			'/', branch->in_transaction ? 'X' : '-',
			'/', branch->aborted ? 'A' : '-',
			'/',
		};

		outbuf__fill(out, ' ', !by_name);
		put_branch_end(worker, event, sample, branch->from, fields);
		outbuf__putc(out, '/');
		put_branch_end(worker, event, sample, branch->to, fields);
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
	const char *unit = "BKMG";

	for (; size >= KIB && unit[1]; unit++)
		size /= KIB;
	if (size)
		outbuf__printf(out, " %" PRIu64 "%c", size, *unit);
	else
		outbuf__puts(out, " N/A");
}

void put_fields_after_ip(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields)
{
	if (fields & FIELD_IREGS)
		put_registers(worker->session, &sample->interrupt_regs, worker->out);
	if (fields & FIELD_UREGS)
		put_registers(worker->session, &sample->user_regs, worker->out);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF))
		put_branches(worker, event, sample, fields);
	if (fields & FIELD_PHYS_ADDR)
		outbuf__put_hex(worker->out, sample->phys_addr, 16, ' ');
	if (fields & FIELD_DATA_PAGE_SIZE)
		put_page_size(sample->data_page_size, worker->out);
	if (fields & FIELD_CODE_PAGE_SIZE)
		put_page_size(sample->code_page_size, worker->out);
}
