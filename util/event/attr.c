#include "util/event/attr.h"

#include <byteswap.h>

#define UPSTREAM_6_1_ATTR_SIZE 128

static u8 reverse_bits(u8 byte)
{
	u8 reversed = 0;

	for (int bit = 0; bit < 8; bit++)
		reversed = (u8)(reversed << 1 | (byte >> bit & 1));
	return reversed;
}

static void swap_attr(union attr_storage *storage)
{
	const struct perf_event_attr old = storage->attr;
	const size_t flags_offset = offsetof(struct perf_event_attr, read_format) + sizeof(u64);
	struct perf_event_attr *attr = &storage->attr;

	for (size_t i = 0; i < ARRAY_SIZE(storage->words); i++)
		storage->words[i] = bswap_64(storage->words[i]);

	/* Compilers lay out bit fields from the other end of each byte. */
	for (size_t i = flags_offset; i < flags_offset + sizeof(u64); i++)
		((u8 *)storage)[i] = reverse_bits(((const u8 *)&old)[i]);

	attr->type = bswap_32(old.type);
	attr->size = bswap_32(old.size);
	attr->wakeup_events = bswap_32(old.wakeup_events);
	attr->bp_type = bswap_32(old.bp_type);
	attr->sample_stack_user = bswap_32(old.sample_stack_user);
	attr->clockid = (s32)bswap_32((u32)old.clockid);
	attr->aux_watermark = bswap_32(old.aux_watermark);
	attr->sample_max_stack = bswap_16(old.sample_max_stack);
	attr->__reserved_2 = 0;
	attr->aux_sample_size = bswap_32(old.aux_sample_size);
}

void attr__read(union attr_storage *storage, const void *bytes, size_t size, bool swap)
{
	memset(storage, 0, sizeof(*storage));
	memcpy(storage, bytes, MIN(size, sizeof(*storage)));
	if (swap)
		swap_attr(storage);
}

u32 attr__needed_size(const union attr_storage *storage)
{
	size_t words = ARRAY_SIZE(storage->words);

	while (words * sizeof(u64) > UPSTREAM_6_1_ATTR_SIZE && !storage->words[words - 1])
		words--;
	return (u32)(words * sizeof(u64));
}

/* In the order of the bits in linux/perf_event.h. */
static const char *const sample_bits[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
	NULL,
};
static const char *const read_bits[] = { "TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL };
static const char *const branch_bits[] = {
	"USER",     "KERNEL",    "HV",        "ANY",      "ANY_CALL",   "ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",     "NO_TX",     "COND",     "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",  "COUNTERS",   NULL,
};

/* precise_ip takes two bits, so its second has no name. */
static const char *const flag_bits[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	NULL,
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
};

const char *sample_type_name(u64 bit)
{
	const size_t index = (size_t)__builtin_ctzll(bit);

	return index < ARRAY_SIZE(sample_bits) - 1 ? sample_bits[index] : "UNKNOWN";
}

struct field_printer {
	struct outbuf *out;
	const char *assign, *separator;
	bool started;
};

static void begin_field(struct field_printer *printer, const char *name)
{
	outbuf__printf(printer->out, "%s%s%s", printer->started ? printer->separator : "", name, printer->assign);
	printer->started = true;
}

static void put_number(struct field_printer *printer, const char *name, u64 value, bool hex)
{
	if (!value)
		return;
	begin_field(printer, name);
	outbuf__printf(printer->out, hex ? "%#" PRIx64 : "%" PRIu64, value);
}

static void put_bits(struct field_printer *printer, const char *name, u64 value, const char *const *bit_names)
{
	if (!value)
		return;
	begin_field(printer, name);
	for (u64 bit = 1; *bit_names; bit_names++, bit <<= 1) {
		if (value & bit)
			outbuf__printf(printer->out, "%s%s", *bit_names, (value &= ~bit) ? "|" : "");
	}
	if (value)
		outbuf__printf(printer->out, "%#" PRIx64, value);
}

void attr__format(const struct perf_event_attr *attr, const char *assign, const char *separator, struct outbuf *out)
{
	struct field_printer printer = { .out = out, .assign = assign, .separator = separator };

	put_number(&printer, "type", attr->type, false);
	put_number(&printer, "size", attr->size, false);
	put_number(&printer, "config", attr->config, true);
	put_number(&printer, "{ sample_period, sample_freq }", attr->sample_period, false);
	put_bits(&printer, "sample_type", attr->sample_type, sample_bits);
	put_bits(&printer, "read_format", attr->read_format, read_bits);
	for (size_t bit = 0; bit < ARRAY_SIZE(flag_bits); bit++) {
		const bool two_bits = bit + 1 < ARRAY_SIZE(flag_bits) && !flag_bits[bit + 1];

		if (flag_bits[bit])
			put_number(&printer, flag_bits[bit], attr__flags(attr) >> bit & (two_bits ? 3 : 1), false);
	}
	put_number(&printer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events, false);
	put_number(&printer, "bp_type", attr->bp_type, false);
	put_number(&printer, "{ bp_addr, config1 }", attr->config1, true);
	put_number(&printer, "{ bp_len, config2 }", attr->config2, true);
	put_bits(&printer, "branch_sample_type", attr->branch_sample_type, branch_bits);
	put_number(&printer, "sample_regs_user", attr->sample_regs_user, true);
	put_number(&printer, "sample_stack_user", attr->sample_stack_user, false);
	put_number(&printer, "clockid", (u32)attr->clockid, false);
	put_number(&printer, "sample_regs_intr", attr->sample_regs_intr, true);
	put_number(&printer, "aux_watermark", attr->aux_watermark, false);
	put_number(&printer, "sample_max_stack", attr->sample_max_stack, false);
	put_number(&printer, "aux_sample_size", attr->aux_sample_size, false);
	put_number(&printer, "sig_data", attr->sig_data, true);
}
