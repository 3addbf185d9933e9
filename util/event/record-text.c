#include "util/event/record-text.h"

#include <sys/mman.h>

#include "util/base/cursor.h"

static void format_mapping(const struct record *record, struct outbuf *out)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct mapping map;

	record__read_mapping(record, &map);
	outbuf__printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (s32)map.pid, (s32)map.tid, map.start,
	               map.length, map.pgoff);
	if (record->type == PERF_RECORD_MMAP) {
		outbuf__printf(out, "]: %c ", map.prot & PROT_EXEC ? 'x' : 'r');
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			outbuf__printf(out, " <%s>", build_id__format(&map.build_id, id));
		else
			outbuf__printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map.major, map.minor, map.inode,
			               map.inode_generation);
		outbuf__printf(out, "]: %c%c%c%c ", map.prot & PROT_READ ? 'r' : '-', map.prot & PROT_WRITE ? 'w' : '-',
		               map.prot & PROT_EXEC ? 'x' : '-', map.flags & MAP_SHARED ? 's' : 'p');
	}
	outbuf__put_name(out, map.path);
}

static void format_comm(const struct comm_record *comm, struct outbuf *out)
{
	outbuf__put_name_between(out, comm->header.misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ", comm->comm,
	                         "");
	outbuf__printf(out, ":%d/%d", (s32)comm->pid, (s32)comm->tid);
}

static void format_task(const struct task_record *task, struct outbuf *out)
{
	outbuf__printf(out, "(%d:%d):(%d:%d)", (s32)task->pid, (s32)task->tid, (s32)task->ppid, (s32)task->ptid);
}

static void format_switch(const struct record *record, struct outbuf *out)
{
	const struct switch_cpu_wide_record *wide = (const void *)record;
	const bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const bool preempted = leaving && (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

	outbuf__printf(out, " %-11s", preempted ? "OUT preempt" : leaving ? "OUT" : "IN");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		outbuf__printf(out, "  %s pid/tid: %5d/%-5d", leaving ? "next" : "prev", (s32)wide->other_pid,
		               (s32)wide->other_tid);
}

static void format_namespaces(const struct namespaces_record *record, struct outbuf *out)
{
	static const char *const names[] = {
		[NET_NS_INDEX] = "net",   [UTS_NS_INDEX] = "uts", [IPC_NS_INDEX] = "ipc",       [PID_NS_INDEX] = "pid",
		[USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt", [CGROUP_NS_INDEX] = "cgroup",
	};

	outbuf__printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", (s32)record->pid, (s32)record->tid,
	               record->count);
	for (u32 i = 0; i < record->count; i++)
		outbuf__printf(out, "%s%u/%s: %" PRIu64 "/%#" PRIx64,
		               !i      ? ""
		               : i % 4 ? ", "
		                       : ", \n\t\t ",
		               i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", record->links[i].device,
		               record->links[i].inode);
	outbuf__putc(out, ']');
}

static void format_ksymbol(const struct ksymbol_record *ksymbol, struct outbuf *out)
{
	outbuf__printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", ksymbol->start, ksymbol->length,
	               ksymbol->type, ksymbol->flags);
	outbuf__put_name(out, ksymbol->name);
}

static void format_cgroup(const struct cgroup_record *cgroup, struct outbuf *out)
{
	outbuf__printf(out, " cgroup: %" PRIu64 " ", cgroup->id);
	outbuf__put_name(out, cgroup->path);
}

static void format_bpf_event(struct cursor body, struct outbuf *out)
{
	const u16 type = cursor__u16(&body), flags = cursor__u16(&body);

	outbuf__printf(out, " type %u, flags %u, id %u", type, flags, cursor__u32(&body));
}

static void format_text_poke(struct cursor body, struct outbuf *out)
{
	const u64 address = cursor__u64(&body);
	const u16 old_length = cursor__u16(&body), lengths[] = { old_length, cursor__u16(&body) };

	outbuf__printf(out, " %" PRIx64 " old len %u new len %u", address, lengths[0], lengths[1]);
	for (size_t side = 0; side < ARRAY_SIZE(lengths); side++) {
		for (u32 i = 0; i < lengths[side] && cursor__left(&body); i++) {
			if (i % 16 == 0)
				outbuf__printf(out, "\n%21s:", side ? "New bytes" : "Old bytes");
			outbuf__printf(out, " %02x", cursor__u8(&body));
		}
	}
}

void record__format(const struct record *record, struct outbuf *out)
{
	const char *name = record_type_name(record->type);
	const void *body = record;

	outbuf__printf(out, "PERF_RECORD_%s", name ? name : "UNKNOWN");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		format_mapping(record, out);
		break;
	case PERF_RECORD_COMM:
		format_comm(body, out);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		format_task(body, out);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		format_switch(record, out);
		break;
	case PERF_RECORD_LOST:
		outbuf__printf(out, " lost %" PRIu64, ((const struct lost_record *)body)->lost);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		outbuf__printf(out, " lost samples %" PRIu64, ((const struct lost_samples_record *)body)->lost);
		break;
	case PERF_RECORD_NAMESPACES:
		format_namespaces(body, out);
		break;
	case PERF_RECORD_KSYMBOL:
		format_ksymbol(body, out);
		break;
	case PERF_RECORD_BPF_EVENT:
		format_bpf_event(cursor__over(record + 1, record->size - sizeof(*record), false), out);
		break;
	case PERF_RECORD_TEXT_POKE:
		format_text_poke(cursor__over(record + 1, record->size - sizeof(*record), false), out);
		break;
	case PERF_RECORD_CGROUP:
		format_cgroup(body, out);
		break;
	default:
		break;
	}
	outbuf__putc(out, '\n');
}

static void format_regs(const char *title, const struct sample_regs *regs, const char *const names[64],
                        struct outbuf *out)
{
	u64 value;

	outbuf__printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s\n", title, regs->mask,
	               regs->abi == PERF_SAMPLE_REGS_ABI_64 ? "64-bit"
	               : regs->abi                          ? "32-bit"
	                                                    : "none");
	for (unsigned int number = 0; number < 64; number++) {
		if (!sample_regs__get(regs, number, &value))
			continue;
		if (names[number])
			outbuf__printf(out, ".... %-5s 0x%016" PRIx64 "\n", names[number], value);
		else
			outbuf__printf(out, ".... %-5u 0x%016" PRIx64 "\n", number, value);
	}
}

static void format_arrays(const struct sample *sample, const struct evsel *evsel, struct outbuf *out)
{
	const u64 type = evsel->attr.sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		outbuf__printf(out, "... FP chain: nr:%u\n", sample->chain_length);
	for (u32 i = 0; i < sample->chain_length; i++)
		outbuf__printf(out, "..... %2u: %016" PRIx64 "\n", i, sample->chain[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		outbuf__printf(out, "... branch stack: nr:%u\n", sample->branch_count);
	for (u32 i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		outbuf__printf(out, "..... %2u: %016" PRIx64 " -> %016" PRIx64 " %u cycles %s\n", i, branch->from,
		               branch->to, (unsigned int)branch->cycles,
		               branch->mispredicted ? "M"
		               : branch->predicted  ? "P"
		                                    : "-");
	}
	for (u32 i = 0; i < sample->counter_count; i++) {
		const struct counter_value counter = sample__counter(sample, evsel, i);

		outbuf__printf(out, "..... id %016" PRIx64 ", value %016" PRIx64 "\n", counter.id, counter.value);
	}
}

void sample__format(const struct sample *sample, const struct evsel *evsel, const char *const register_names[64],
                    struct outbuf *out)
{
	const u64 type = evsel->attr.sample_type;

	outbuf__printf(out,
	               "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
	               sample->misc, sample->pid, sample->tid, sample->ip, sample->period, sample->addr);
	format_arrays(sample, evsel, out);
	if (type & PERF_SAMPLE_REGS_USER)
		format_regs("user", &sample->user_regs, register_names, out);
	if (type & PERF_SAMPLE_REGS_INTR)
		format_regs("intr", &sample->interrupt_regs, register_names, out);
	if (type & PERF_SAMPLE_STACK_USER)
		outbuf__printf(out, "... ustack: size %u, room %u\n", sample->stack_size, sample->stack_capacity);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		outbuf__printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		outbuf__printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		outbuf__printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->phys_addr);
	if (type & PERF_SAMPLE_TRANSACTION)
		outbuf__printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
}

void format_hex_dump(const void *bytes, size_t size, struct outbuf *out)
{
	for (size_t line = 0; line < size; line += 16) {
		const u8 *at = (const u8 *)bytes + line;
		const size_t count = MIN(size - line, (size_t)16);

		outbuf__puts(out, ".  ");
		outbuf__put_hex(out, line, 4, '0');
		outbuf__puts(out, ": ");
		for (size_t i = 0; i < count; i++) {
			outbuf__putc(out, ' ');
			outbuf__put_hex(out, at[i], 2, '0');
		}
		outbuf__fill(out, ' ', (s64)(2 + 3 * (16 - count)));
		for (size_t i = 0; i < count; i++)
			outbuf__putc(out, (char)(at[i] >= 0x20 && at[i] < 0x7f ? at[i] : '.'));
		outbuf__fill(out, ' ', (s64)(16 - count));
		outbuf__putc(out, '\n');
	}
}
