#include "util/cmd/kvm/exits.h"

#define NAME_WIDTH 40

static double microseconds(double ns)
{
	return ns / (double)NSEC_PER_USEC;
}

static double mean_ns(const struct kvm_row *row)
{
	return (double)row->total_ns / (double)row->times.count;
}

static int by_count(const void *left, const void *right)
{
	const struct kvm_row *a = left, *b = right;

	return COMPARE(b->times.count, a->times.count) ?: strcmp(a->name, b->name);
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(mean_ns(right), mean_ns(left)) ?: by_count(left, right);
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

static void format_row(const struct kvm_row *row, const struct kvm_row *sum, struct outbuf *out)
{
	outbuf__put_name_padded(out, row->name, NAME_WIDTH);
	outbuf__printf(out, " %10" PRIu64 " %8.2f%% %8.2f%% %9.2fus %9.2fus %9.2fus ( +-%7.2f%% )\n", row->times.count,
	               percent_of(row->times.count, sum->times.count), percent_of(row->total_ns, sum->total_ns),
	               microseconds((double)row->min_ns), microseconds((double)row->max_ns), microseconds(mean_ns(row)),
	               spread__percent(&row->times));
}

void kvm_exits__format(const struct kvm_exits *exits, struct outbuf *out)
{
	VEC(struct kvm_row) rows = { 0 };
	struct kvm_row sum = { 0 };

	vec_for_each(row, &exits->rows) {
		if (row->times.count)
			vec_push(&rows, *row);
		sum.times.count += row->times.count;
		sum.total_ns += row->total_ns;
	}
	vec_sort(&rows, exits->options->by_time ? by_time : by_count);
	format_heading(exits->options, out);
	vec_for_each(row, &rows)
		format_row(row, &sum, out);
	outbuf__printf(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n\n", sum.times.count,
	               microseconds((double)sum.total_ns));
	vec_free(&rows);
}
