#include "util/cmd/kvm/exits.h"

#define NAME_WIDTH 40

#define TABLE_ROW struct kvm_row
const struct table_column kvm_columns[] = {
	TABLE_COLUMN("name", name, PLAIN, "", NAME_WIDTH, ""),
	TABLE_COLUMN("sample", times.count, PLAIN, " ", 10, ""),
	TABLE_COLUMN("percent_sample", sample_share, PLAIN, " ", 8, "%"),
	TABLE_COLUMN("percent_time", time_share, PLAIN, " ", 8, "%"),
	CSV_COLUMN("total", times.sum),
	TABLE_COLUMN("min", times.min, MICROSECONDS, " ", 9, "us"),
	TABLE_COLUMN("max", times.max, MICROSECONDS, " ", 9, "us"),
	TABLE_COLUMN("time", mean, MICROSECONDS, " ", 9, "us"),
	TABLE_COLUMN("stddev", stddev, PLAIN, " ( +-", 7, "% )"),
	{ 0 },
};

static int by_count(const void *left, const void *right)
{
	const struct kvm_row *a = left, *b = right;

	return COMPARE(b->times.count, a->times.count) ?: strcmp(a->name, b->name);
}

static void format_heading(const struct kvm_options *options, struct outbuf *out)
{
	static const char *const subjects[] = {
		[KVM_VMEXIT] = "VM-EXIT", [KVM_MMIO] = "MMIO Access", [KVM_IOPORT] = "IO Port Access"
	};

	outbuf__puts(out, "\n\nAnalyze events for ");
	if (options->pid_list)
		outbuf__printf(out, "pid(s) %s, ", options->pid_list);
	else
		outbuf__puts(out, "all VMs, ");
	if (options->vcpu == ALL_VCPUS)
		outbuf__puts(out, "all VCPUs:\n\n");
	else
		outbuf__printf(out, "VCPU %d:\n\n", options->vcpu);
	outbuf__printf(out, "%*s    Samples  Samples%%     Time%%    Min Time    Max Time         Avg time \n\n",
	               NAME_WIDTH, subjects[options->subject]);
}

void kvm_exits__format(const struct kvm_exits *exits, struct outbuf *out)
{
	const struct text_table table = { .columns = kvm_columns,
		                          .style = exits->options->style,
		                          .break_tie = by_count };
	auto_vec VEC(struct kvm_row) rows = { 0 };
	struct accumulator all = { 0 };

	vec_for_each(row, &exits->rows)
		accumulator__merge(&all, &row->times);
	vec_for_each(row, &exits->rows) {
		const struct accumulator *times = &row->times;

		if (times->count)
			vec_push(&rows, (struct kvm_row){ row->name, *times, percent_of(times->count, all.count),
			                                  percent_of(times->sum, all.sum), accumulator__mean(times),
			                                  accumulator__error_percent(times) });
	}
	text_table__sort(&table, &rows);
	if (table.style.separator) {
		text_table__put_csv(&table, rows.items, rows.count, sizeof(TABLE_ROW), out);
		return;
	}
	format_heading(exits->options, out);
	vec_for_each(row, &rows)
		text_table__put_row(&table, row, out);
	outbuf__printf(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n\n", all.count,
	               (double)all.sum / NSEC_PER_USEC);
}
